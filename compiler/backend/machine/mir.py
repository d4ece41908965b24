"""Machine IR: a target's instructions on registers, in blocks with explicit edges.

A register is an int: a real one below the machine's `first_virtual`, and a virtual one from there
on. Each belongs to one register class. Until `phi-elim` every virtual register has one definition.
Until `peephole.2` every block ends in a jump (perhaps through a table), a return, a tail call or a
trap, and a conditional branch stands right before a jump. Only `phi` is an opcode of all targets.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from compiler.analysis.dominators import DominatorTree
from compiler.analysis.loops import LoopForest
from compiler.backend.machine.description import Machine, RegisterClass
from compiler.driver.context import Context
from compiler.ir.nodes import Function
from compiler.ir.types import Type
from compiler.support.diagnostics import Span
from compiler.trace.allocation import SlotKind
from compiler.trace.rows import BlockRows, Origin, Row


class Source(NamedTuple):
    """Where an instruction or a block came from."""

    span: Span | None = None
    origins: tuple[Origin, ...] = ()
    variable: str = ""


@dataclass(eq=False, slots=True)
class Slot:
    """A piece of the stack frame. `frame` gives it its offset from the frame's base."""

    kind: SlotKind
    name: str
    size: int
    align: int
    offset: int = 0  # for an incoming argument, at first its distance above the frame
    element: Type | None = None  # what a local holds
    holds: list[str] = field(default_factory=list)  # the source's names for that


@dataclass(eq=False, slots=True)
class CallSite:
    clobbers: int  # the mask of registers that the call may overwrite
    returns: bool = True
    returns_twice: bool = False  # as `setjmp` does, by an edge that the graph does not show
    collects: bool = False  # whether the garbage collector may run during it
    # What the collector must see: locals that hold pointers, and where each live pointer is.
    locals: list[Slot] = field(default_factory=list)
    roots: list[tuple[int | Slot, str]] = field(default_factory=list)


class JumpTable(NamedTuple):
    """Where a jump through a register may go. Its block has each of them once as a successor."""

    symbol: str
    entries: list[MBlock]


class MInstr:
    """The first use of a load or store is its base. With `slot` or `symbol`, `imm` adds to that."""

    __slots__ = (
        "call",
        "comment",
        "defs",
        "id",
        "imm",
        "op",
        "row",
        "slot",
        "source",
        "symbol",
        "table",
        "target",
        "uses",
        "volatile",
    )

    def __init__(
        self,
        id_: int,
        source: Source,
        op: str,
        defs: tuple[int, ...] = (),
        uses: tuple[int, ...] = (),
        imm: int = 0,
    ) -> None:
        self.id = id_
        self.source = source
        self.op = op
        self.defs = defs
        self.uses = uses
        self.imm = imm
        self.slot: Slot | None = None
        self.symbol = ""
        self.target: MBlock | None = None
        self.table: JumpTable | None = None
        self.call: CallSite | None = None
        self.volatile = False
        self.comment = ""
        self.row: Row | None = None  # the printer's cache: whoever edits a field clears it

    def become(self, op: str, uses: tuple[int, ...], imm: int = 0) -> None:
        self.op, self.uses, self.imm, self.row = op, uses, imm, None

    @property
    def spill_slot(self) -> Slot | None:
        """Set for spill code only: a reload, which has `defs`, or a store, which has none."""
        slot = self.slot
        return slot if slot and slot.kind == "spill" else None


def rename_uses(instr: MInstr, new: dict[int, int]) -> None:
    for use in instr.uses:
        if use in new:
            instr.become(instr.op, tuple([new.get(use, use) for use in instr.uses]), instr.imm)
            return


class MBlock:
    """A phi's uses line up with `preds`. With a conditional branch, its target is `succs[0]`."""

    __slots__ = (
        "cold",
        "frequency",
        "id",
        "instrs",
        "listing",
        "name",
        "phis",
        "preds",
        "source",
        "succs",
        "taken",
    )

    def __init__(self, id_: int, name: str, source: Source) -> None:
        self.id = id_
        self.name = name
        self.source = source
        self.phis: list[MInstr] = []
        self.instrs: list[MInstr] = []
        self.preds: list[MBlock] = []
        self.succs: list[MBlock] = []
        self.listing: BlockRows | None = None  # the printer's cache
        self.cold = False
        self.frequency = 1.0  # estimated executions per call of the function
        self.taken = 1.0  # the estimated chance of going to `succs[0]`

    @property
    def branch(self) -> MInstr | None:
        instrs = self.instrs
        return instrs[-2] if len(instrs) > 1 and instrs[-2].target else None

    @property
    def table(self) -> JumpTable | None:
        return self.instrs[-1].table if self.instrs else None

    def edge_frequency(self, succ: MBlock) -> float:
        if self.table:
            return self.frequency / len(self.succs)
        return self.frequency * (self.taken if succ is self.succs[0] else 1 - self.taken)

    def insert_before_exit(self, instrs: list[MInstr]) -> None:
        at = -2 if self.branch else -1
        self.instrs[at:at] = instrs

    def retarget(self, old: MBlock, new: MBlock) -> None:
        """Send the edge to `old` to `new` instead. The caller must update their `preds`."""
        self.succs = [new if succ is old else succ for succ in self.succs]
        for instr in self.instrs[-2:]:
            if instr.target is old:
                instr.target, instr.row = new, None
        if table := self.table:
            table.entries[:] = [new if entry is old else entry for entry in table.entries]
            self.succs = list(dict.fromkeys(self.succs))


class MFunction:
    def __init__(self, function: Function, number: int, machine: Machine, ctx: Context) -> None:
        self.machine = machine
        self.ctx = ctx
        self.name = function.name
        self.number = number  # keeps its labels apart from other functions'
        self.exported = not function.internal
        self.weak = function.weak
        self.align = function.align
        self.span = function.span
        self.new_id = function.new_id
        self._new_name = function.new_name
        self.blocks: list[MBlock] = []
        self.names = list(machine.register_names)  # how each register is printed
        self.classes = list(machine.class_of)  # the class of each register
        self.variables: dict[int, str] = {}  # the source's name for what a register holds
        self.values: dict[int, int] = {}  # the register of each IR value, by the value's id
        self.pointers: set[int] = set()  # what the collector must see; empty if it cannot run
        self.slots: list[Slot] = []
        self.outgoing_bytes = 0
        # Slots count from it. It is the frame pointer if run-time allocas move the stack pointer.
        self.base = machine.stack_pointer
        self.frame_size = 0
        self.saved: dict[int, Slot] = {}  # the registers that the prologue saves, and where
        self.prologue_frequency = 1.0
        self.split_copies: set[MInstr] = set()  # these split a live range: never coalesce them
        self._tree: DominatorTree[MBlock] | None = None
        self._loops: LoopForest[MBlock] | None = None

    @property
    def spill_slots(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.kind == "spill"]

    def blocks_and_next(self) -> Iterator[tuple[MBlock, MBlock | None]]:
        return zip(self.blocks, [*self.blocks[1:], None], strict=True)

    def remark(
        self, at: MInstr | MBlock | None, message: str, kind: Literal["done", "note"] = "done"
    ) -> None:
        """Say what was done to an instruction, a block or the whole function, and why."""
        id_, span = (at.id, at.source.span) if at else (None, self.span)
        self.ctx.remark_row(self.name, id_, message, span, kind)

    @property
    def next_number(self) -> int:
        """What the next temporary will be called: they count on from the integer registers."""
        return len(self.names) - self.machine.first_virtual + self.machine.classes[0].members.stop

    def new_register(self, register_class: RegisterClass | None = None) -> int:
        """A new virtual register; without a class, one for an integer or a pointer."""
        self.classes.append(register_class or self.machine.classes[0])
        self.names.append(f"%{self.next_number}")
        return len(self.names) - 1

    def register_like(self, model: int, suffix: str) -> int:
        """A new register for the value that `model` holds."""
        register = self.new_register(self.classes[model])
        self.names[register] = f"{self.names[model]}'{suffix}"
        if model in self.variables:
            self.variables[register] = self.variables[model]
        if model in self.pointers:
            self.pointers.add(register)
        return register

    def unplaced_block(self, name: str, source: Source) -> MBlock:
        id_ = self.new_id()
        return MBlock(id_, self._new_name(f"{name}.{id_}", id_)[0], source)

    def new_block(self, name: str, source: Source) -> MBlock:
        block = self.unplaced_block(name, source)
        self.blocks.append(block)
        self.edges_changed()
        return block

    def instr(
        self,
        source: Source,
        op: str,
        defs: tuple[int, ...] = (),
        uses: tuple[int, ...] = (),
        imm: int = 0,
    ) -> MInstr:
        return MInstr(self.new_id(), source, op, defs, uses, imm)

    def copy(self, source: Source, target: int, value: int) -> MInstr:
        return self.instr(source, self.classes[target].move, (target,), (value,))

    def clone(self, model: MInstr, defs: tuple[int, ...]) -> MInstr:
        span, origins, variable = model.source
        source = Source(span, ((self.name, model.id), *origins), variable)
        copy = self.instr(source, model.op, defs, model.uses, model.imm)
        copy.slot, copy.symbol, copy.target = model.slot, model.symbol, model.target
        copy.volatile, copy.comment = model.volatile, model.comment
        return copy

    def link(self, block: MBlock, target: MBlock, source: Source, op: str = "", *uses: int) -> None:
        """Append a jump, or the conditional branch `op`, to `block`, and add the edge."""
        instr = self.instr(source, op or self.machine.jump, (), uses)
        instr.target = target
        block.instrs.append(instr)
        block.succs.append(target)
        target.preds.append(block)

    def split_edge(self, pred: MBlock, succ: MBlock, index: int) -> MBlock:
        """Put an empty block on the edge from `pred`, which is `succ.preds[index]`."""
        middle = self.new_block("edge", pred.instrs[-1].source)
        middle.frequency, middle.cold = pred.edge_frequency(succ), succ.cold
        self.link(middle, succ, middle.source)
        succ.preds[index] = succ.preds.pop()
        pred.retarget(succ, middle)
        middle.preds.append(pred)
        return middle

    def finish_renaming(self, new: dict[int, int]) -> None:
        """After a walk that renamed uses: phis may use what is defined later, so they come last."""
        if new:
            for block in self.blocks:
                for phi in block.phis:
                    rename_uses(phi, new)
            self.values = {id_: new.get(old, old) for id_, old in self.values.items()}

    def edges_changed(self) -> None:
        self._tree = self._loops = None

    @property
    def dominators(self) -> DominatorTree[MBlock]:
        if self._tree is None:
            # Visiting the last successor first puts the first one first in reverse postorder.
            self._tree = DominatorTree(self.blocks[0], lambda block: block.succs[::-1])
        return self._tree

    @property
    def loops(self) -> LoopForest[MBlock]:
        if self._loops is None:
            self._loops = LoopForest(self.dominators)
        return self._loops
