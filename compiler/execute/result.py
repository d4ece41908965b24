"""What a run gives back, on any engine. A figure that an engine cannot know is None.

Links store these for good: add a field only with a default, and never change a field's meaning.
"""

from typing import Literal, Self, get_args

from msgspec import Struct, field

from compiler.link.executable import Part
from compiler.support.options import Engine, TargetName

Outcome = Literal["exit", "fault", "limit"]
Stall = Literal["l1_misses", "l2_misses", "mispredictions"]
STALLS: tuple[Stall, ...] = get_args(Stall)

FAULT_STATUS = 101  # of every run that does not end in `exit`


class GcFigures(Struct, kw_only=True):
    collections: int | None = None
    peak_heap_bytes: int | None = None


class Timing(Struct, kw_only=True):
    """Seconds from `main` to exit, over repeats of a native run; process start is left out."""

    minimum: float
    median: float
    repeats: int


class FunctionProfile(Struct, kw_only=True):
    """One function's share of a run. Rows are those of the `asm` stage; zeros are left out."""

    instructions: int = 0
    cycles: int | None = None
    rows: dict[int, int] = {}  # how often each row ran
    taken: dict[int, int] = {}  # how often a conditional branch jumped


class StallProfile(Struct, kw_only=True):
    """Where the program's own code suffered one kind of miss; zeros are left out."""

    lines: dict[int, int] = {}
    rows: dict[str, dict[int, int]] = {}  # by function, then by row of the `asm` stage


class Profile(Struct, kw_only=True):
    functions: dict[str, FunctionProfile] = {}
    lines: dict[int, int] = {}  # instructions executed, by source line
    runtime_instructions: int = 0  # spent outside the program's own functions
    library: dict[str, int] = {}  # those of them in each function of the C and C++ libraries
    stalls: dict[Stall, StallProfile] = {}  # under the cost model `caches`


class ModelFigures(Struct, kw_only=True):
    """What the cost model `caches` saw, in the runtime and the libraries too."""

    data_accesses: int = 0
    l1_misses: int = 0
    l2_misses: int = 0
    branches: int = 0  # conditional ones
    mispredictions: int = 0


class PartCost(Struct, kw_only=True):
    """What was spent in the program's own code, in the runtime, or in the C and C++ libraries."""

    instructions: int = 0
    cycles: int | None = None

    def add(self, instructions: int, cycles: int) -> None:
        self.instructions += instructions
        if self.cycles is not None:
            self.cycles += cycles


class RunResult(Struct, kw_only=True):
    outcome: Outcome
    exit_code: int
    stdout: str = ""
    stderr: str = ""
    engine: Engine
    instructions: int | None = None
    cycles: int | None = None  # RISC-V only, and an estimate
    seconds: float | None = None  # native only: `timing.minimum`
    gc: GcFigures = field(default_factory=GcFigures)
    message: str = ""  # why the run ended, unless by `exit`
    line: int | None = None  # where in the source it ended, unless by `exit`
    target: TargetName | None = None
    classes: dict[str, int] | None = None  # instructions by class: "load", "branch", …
    memory_accesses: int | None = None
    code_bytes: int | None = None  # the program's own, without the runtime
    timing: Timing | None = None
    profile: Profile | None = None
    watched: bytes | None = None  # what a Watcher reported
    notices: list[str] = []
    binary_output: tuple[bytes, bytes] | None = None  # both streams, if either is not UTF-8
    costs: dict[Part, PartCost] | None = None  # they add up to `instructions` and `cycles`
    read_clock: bool | None = None  # if so, another run may go differently
    model: ModelFigures | None = None

    def set_output(self, stdout: bytes, stderr: bytes) -> Self:
        self.stdout, self.stderr = stdout.decode(errors="replace"), stderr.decode(errors="replace")
        exact = (self.stdout.encode(), self.stderr.encode()) == (stdout, stderr)
        self.binary_output = None if exact else (stdout, stderr)
        return self

    @property
    def stdout_bytes(self) -> bytes:
        return self.binary_output[0] if self.binary_output else self.stdout.encode()

    @property
    def stderr_bytes(self) -> bytes:
        return self.binary_output[1] if self.binary_output else self.stderr.encode()
