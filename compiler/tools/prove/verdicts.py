"""What the prover answers, as plain data.

Links store these for good: add a field only with a default, and never change a field's meaning.
"""

from typing import Literal

from msgspec import Struct

Verdict = Literal["proved", "bounded", "differs", "unknown"]


class Named(Struct, frozen=True):
    """An argument such as `%x`, or a piece of memory such as `object1[8..12]`, with its value."""

    name: str
    value: str


class Outcome(Struct, kw_only=True):
    """How one side ran on the counterexample."""

    result: str  # how it ended: `returns -3`, `exits with status 1`, `faults: …`
    output: str = ""
    memory: list[Named] = []  # the places where the two sides leave different bytes
    # By row id, parameters included. A row that ran more than once has the value that it had when
    # the sides parted; one that had not run by then has its first.
    values: dict[int, str] = {}
    wrong_row: int | None = None  # the first row that goes wrong, or that stands for it here


class Counterexample(Struct, kw_only=True):
    """An input on which the interpreter has run both sides, with different results."""

    arguments: list[Named]
    memory: list[Named] = []  # on entry; bytes that are not listed are zero
    stdin: str = ""
    before: Outcome
    after: Outcome


class Proof(Struct, kw_only=True):
    stage: str  # its key; empty when two programs are compared
    function: str
    verdict: Verdict
    detail: str  # one sentence
    seconds: float = 0.0  # of CPU time
    assumptions: list[str] = []  # for `proved` and `bounded`
    bound: int | None = None  # for `bounded`: the trips of each loop
    counterexample: Counterexample | None = None  # for `differs`


class ProofLimits(Struct, frozen=True, kw_only=True):
    seconds: float = 10.0  # of CPU time, so that a busy machine gives the same verdicts
    memory_bytes: int = 1 << 30


DEFAULT_PROOF_LIMITS = ProofLimits()


class UnmodelledError(Exception):
    """The function has a construct that the prover does not model. The message names it."""
