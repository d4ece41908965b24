"""What the back end attaches to its stages about registers and frames.

Links store these for good: add a field only with a default, and never change a field's meaning.
"""

from typing import Literal

from msgspec import Struct

# Of the `regalloc` stage. ALLOCATION is there only for a function that is being explained.
ALLOCATION, SPILLS, LOCATIONS = "allocation", "spills", "homes"
FRAME = "frame"  # of the `frame` stage

Action = Literal["assign", "split", "join", "simplify", "restart"]
SlotKind = Literal["outgoing", "saved", "spill", "local", "incoming"]

Locations = dict[int, str]  # where each IR value ended, by its id: "s1", "stack slot spill2"


class LiveInterval(Struct, array_like=True):
    """Positions count the rows of `phi-elim`: row `i` reads at `2i` and writes at `2i + 1`."""

    names: list[str]  # of the virtual registers that it stands for
    variable: str  # the source's name for it; for a constant, its value
    ranges: list[int]  # start, end, start, end, …
    points: list[int]
    whole: int  # the index of the interval that it is a piece of, or its own
    parent: int  # the one whose split made it, or its own
    register: str  # empty if it was split
    slot: str  # where a split value is spilled; empty for a constant, which is rematerialised
    reason: str
    cost: float | None  # estimated cycles that a split adds; None if it cannot be split
    register_class: str = ""  # intervals of different classes never compete for a register


class Step(Struct, array_like=True):
    action: Action
    interval: int
    register: str
    reason: str


class Allocation(Struct):
    registers: list[str]  # that the allocator could give out
    intervals: list[LiveInterval]
    steps: list[Step]
    moves: tuple[str, ...] = ("mv",)  # the opcodes that copy a register


class Spills(Struct):
    values: int  # that were spilled
    stores: int
    loads: int
    copies: int  # that were left between two different registers
    registers: int  # in use


class FrameSlot(Struct, array_like=True):
    kind: SlotKind
    name: str
    offset: int
    size: int
    holds: list[str]


class Frame(Struct):
    size: int
    base: str  # the register that offsets count from
    slots: list[FrameSlot]
