"""What one instruction costs. Each processor of processors/ prices its own instructions."""

from typing import NamedTuple

CLASSES = ("arithmetic", "multiply", "divide", "load", "store", "branch", "jump", "system")


class Cost(NamedTuple):
    kind: str  # one of CLASSES
    accesses: int = 0
    cycles: int = 0
