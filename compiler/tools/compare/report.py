"""What a comparison gives back.

Links store these for good: add a field only with a default, and never change a field's meaning.
"""

from typing import Literal

from msgspec import Struct

from compiler.execute.result import Outcome

Kind = Literal["arguments", "call", "result", "memory", "output", "register", "ending"]


class Run(Struct, kw_only=True):
    outcome: Outcome
    exit_code: int
    message: str = ""
    instructions: int | None = None
    cycles: int | None = None
    notices: list[str] = []


class OutputDifference(Struct):
    """The first line that differs. A side is None where its output has ended."""

    line: int
    a: str | None
    b: str | None


class Location(Struct, kw_only=True):
    """A line of one program, and a call for the debugger: the `number`th of `function`, from 1."""

    line: int | None
    text: str  # of that line
    function: str
    number: int
    stage: str  # the one that makes the calls which were counted


class Finding(Struct, kw_only=True):
    """The first call that went differently. `function` is the one to look at, by its name in B."""

    kind: Kind
    function: str
    message: str
    a: Location | None
    b: Location | None
    callers: list[str] = []  # in B, the nearest first


class Spent(Struct, kw_only=True):
    """Counts of what ran. `spills` are those loads and stores that address the function's frame."""

    cycles: int | None = None
    instructions: int = 0
    loads: int = 0
    stores: int = 0
    spills: int | None = None
    branches: int = 0


class FunctionCost(Struct):
    function: str
    a: Spent | None
    b: Spent | None


class Comparison(Struct, kw_only=True):
    """Programs are `alike` if they print the same, and both fault or exit with the same status."""

    alike: bool
    summary: str
    a: Run
    b: Run
    output: OutputDifference | None = None
    first: Finding | None = None
    notes: list[str] = []  # why no call is blamed, or what could not be compared
    costs: list[FunctionCost] = []  # if they are alike; where B loses most comes first
    outside: FunctionCost | None = None  # the runtime's and libraries' cycles and instructions
