"""What one instruction costs. Each processor of processors/ prices its own instructions."""

from typing import NamedTuple

from compiler.support.options import CostModel

CLASSES = ("arithmetic", "multiply", "divide", "load", "store", "branch", "jump", "system")


class Cost(NamedTuple):
    kind: str  # one of CLASSES
    accesses: int = 0
    cycles: int = 0  # under `weights`


class Access(NamedTuple):
    """Bytes that an instruction reads or writes, at the displacement plus the sum of the terms."""

    size: int
    displacement: int
    terms: tuple[tuple[int, int], ...]  # a register by Unicorn's number, and its scale


_REIMU = {"load": 64, "store": 64, "branch": 10, "divide": 20, "multiply": 4}


def cycles_of(cost: Cost, model: CostModel) -> int:
    """Before any penalty for a miss. REIMU prices jumps as `weights` does."""
    if model == "reimu" and cost.kind != "jump":
        return _REIMU.get(cost.kind, 1)
    return cost.cycles
