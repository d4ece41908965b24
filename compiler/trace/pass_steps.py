"""The steps of some passes, attached to their stages for a view that walks through them.

Blocks and instructions are named by id, and values are spelled as the IR prints them.
"""

from typing import Literal

from msgspec import Struct

MEM2REG_STEPS = "mem2reg-steps"  # the attachment is a list[SlotSteps]
SCCP_STEPS = "sccp-steps"  # the attachment is a list[LatticeStep]
GVN_STEPS = "gvn-steps"  # a list[NumberingStep]
INLINE_STEPS = "inline-steps"  # a list[CallerSteps] for the whole module, in the inliner's order

Method = Literal["unused", "single-store", "single-block", "frontiers"]
RenameAction = Literal["phi", "store", "load", "edge", "leave"]
NumberingAction = Literal["enter", "new", "found", "overwritten", "simplified"]


class FrontierStep(Struct, frozen=True):
    """One block taken off the worklist."""

    block: int
    frontier: list[int]
    placed: list[int]  # the frontier's blocks that get a phi now
    dead: list[int]  # those that get none, because the slot is not live there
    worklist: list[int]  # what is left afterwards


class RenameStep(Struct, frozen=True):
    """One event of the walk down the dominator tree; `stack` is the state after it, top last.

    `phi` and `store` push `value`, `load` is replaced by it, `edge` hands it to the phi `instr` of
    a successor, and `leave` pops what `block` pushed.
    """

    action: RenameAction
    block: int
    instr: int | None
    value: str
    stack: list[str]


class SlotSteps(Struct):
    """How one stack slot became values. Only the method `frontiers` has steps."""

    slot: int
    name: str
    method: Method
    defining_blocks: list[int]
    frontier_steps: list[FrontierStep] = []
    phis: list[tuple[int, int]] = []  # a block and its new phi
    rename_steps: list[RenameStep] = []


class LatticeStep(Struct, frozen=True):
    """`instr` in `block` was evaluated, and its lattice value fell or an edge became executable.

    A state is `unknown`, a constant such as `42`, or `varying`.
    """

    block: int
    instr: int
    why: str
    value: str = ""  # the value's name; empty for an edge
    before: str = ""
    after: str = ""
    edge_to: int | None = None


class NumberingStep(Struct, frozen=True):
    """`gvn` entered a block, or dealt with the instruction `instr`, whose result is `value`.

    `new` adds the row `entry` to the table, `found` replaces the value by that row's leader, and
    `overwritten` makes it the row's leader. `simplified` leaves the table alone.
    """

    action: NumberingAction
    block: int
    instr: int | None = None
    value: str = ""
    expression: str = ""  # with the operands that it has by now
    entry: int | None = None
    remarks: list[str] = []


class CallSite(Struct, frozen=True):
    callee: str
    line: int | None
    inlined: bool
    remark: str


class CallerSteps(Struct, frozen=True):
    """One function's turn. Its calls are in the order in which they were weighed."""

    name: str
    recursive: bool
    cost_before: int
    cost_after: int
    calls: list[CallSite]
