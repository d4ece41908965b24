"""The two functions that a proof is about, made comparable, and what is known of their modules."""

from collections.abc import Iterator
from functools import cached_property

from compiler.ir import intrinsics
from compiler.ir.address import gep_terms
from compiler.ir.builder import Builder
from compiler.ir.layout import Layout
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import (
    I1,
    I8,
    I32,
    I64,
    VOID,
    Type,
    function_type,
    is_aggregate,
    member_count,
    member_type,
)
from compiler.ir.values import ConstInt, Value, const
from compiler.support.options import DEFAULT_OPTIONS, Options
from compiler.tools.prove import assumptions
from compiler.tools.prove.callers import CallerFacts, caller_facts, remove_dead_calls
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.symbols import Pages
from compiler.tools.prove.shapes import is_same
from compiler.tools.prove.signatures import kept_positions, with_old_signature
from compiler.tools.prove.symbolic.effects import Effects
from compiler.tools.prove.variables import align_variables
from compiler.tools.prove.verdicts import UnmodelledError

_LARGEST_PADDED_SLOT = 4096


class Pair:
    def __init__(
        self, before: Function, after: Function, stage: str = "", options: Options = DEFAULT_OPTIONS
    ) -> None:
        """`stage` is the name of the one between them. Two programs have none, and share no ids."""
        self.before, self.after, self.stage, self.options = before, after, stage, options
        self.pages = Pages(before.module, after.module, share_names=bool(stage))
        self.effects = Effects(before.module), Effects(after.module)
        self.assumed: list[str] = []
        # The function to call on the later side, with the arguments of the earlier.
        self.entry = after

    def prepare(self) -> None:
        """Edits both modules, in ways that keep what they mean."""
        before, after = self.before, self.after
        if before.module.layout.pointer_bytes != after.module.layout.pointer_bytes:
            raise UnmodelledError("two sizes of pointer: compile both for one target")
        space.set_pointers(before.module.layout.pointer_bytes)
        remove_dead_calls(before.module, self.stage)
        if self.is_whole_program:
            _exit_on_return(before)
            _exit_on_return(after)
        elif not is_same(before.signature, after.signature):
            self.entry = with_old_signature(before, after, self.stage, self.options)
        if self.stage == "global-opt":
            self.assumed += align_variables(before.module, after.module)
        if self.stage == "sroa":
            _read_booleans(before, after)
            if _skip_padding(before, after):
                self.assumed.append(assumptions.PADDING)

    @property
    def is_whole_program(self) -> bool:
        return not self.stage and self.before.name == "main"

    @cached_property
    def facts(self) -> CallerFacts:
        return caller_facts(self.before, self.after, self.stage)

    def kept_arguments(self, callee: Function) -> list[int] | None:
        """For a callee of the earlier side, the positions of the arguments that it still takes."""
        later = self.after.module.functions.get(callee.name)
        is_changed = self.stage and later and not is_same(later.signature, callee.signature)
        return kept_positions(callee, later) if is_changed and later and later.blocks else None


def _exit_on_return(main: Function) -> None:
    """One program may return its status where the other calls `exit`."""
    module = main.module
    if any(main in instr.args for function in module.definitions() for instr in function.instrs()):
        raise UnmodelledError("a `main` that is called again")
    for ret in [instr for instr in main.instrs() if instr.op is Op.RET]:
        status = ret.args[0] if ret.args else const(I32, 0)
        stop = module.declare("exit", function_type(VOID, [I32]), ["noreturn"])
        if status.type is not I32 or stop.blocks or stop.signature.params != (I32,):
            raise UnmodelledError("a `main` or an `exit` of an unusual type")
        builder = Builder.before(ret)
        builder.call(stop, [status]).id = ret.id
        builder.emit(Op.UNREACHABLE, VOID, [])
        ret.erase()


def _split_copies(
    before: Function, after: Function, position: int
) -> Iterator[tuple[Instr, Instr, int, int]]:
    """Each copy or fill whose operand here is in a slot that was split, with that and the range."""
    layout, kept = before.module.layout, {instr.id for instr in after.instrs()}
    for copy in before.instrs():
        if copy.intrinsic in intrinsics.MEMORY and isinstance(length := copy.args[3], ConstInt):
            slot, start = _slot_and_offset(copy.args[position], layout)
            if slot and slot.id not in kept and layout.size(slot.element) <= _LARGEST_PADDED_SLOT:
                yield copy, slot, start, start + length.value


def _read_booleans(before: Function, after: Function) -> None:
    """Loads each `i1` that is copied into a split slot, and so assumes that it is 0 or 1."""
    for copy, slot, start, end in _split_copies(before, after, 1):
        builder = Builder.before(copy.block.instrs[copy.block.instrs.index(copy) + 1])
        builder.origins = ()
        for at, leaf in _leaves(slot.element, 0, before.module.layout):
            if leaf is I1 and start <= at < end:
                builder.load(I1, builder.gep(I8, slot, [const(I64, at)]))


def _skip_padding(before: Function, after: Function) -> bool:
    """Copies out of a slot that was split leave out the padding after each `i1`."""
    layout, changed = before.module.layout, False
    for copy, slot, start, end in _split_copies(before, after, 2):
        leaves = list(_leaves(slot.element, 0, layout))
        nexts = [at for at, _ in leaves[1:]] + [layout.size(slot.element)]
        gaps = [(at + 1, to) for (at, leaf), to in zip(leaves, nexts, strict=False) if leaf is I1]
        gaps = [(low, min(high, end)) for low, high in gaps if start < low < min(high, end)]
        if not gaps:
            continue
        builder, position, changed = Builder.before(copy), start, True
        for low, high in [*gaps, (end, end)]:
            target, source = (
                builder.gep(I8, pointer, [const(I64, position - start)])
                for pointer in copy.args[1:3]
            )
            builder.memcpy(target, source, low - position)
            position = high
        copy.erase()
    return changed


def _slot_and_offset(pointer: Value, layout: Layout) -> tuple[Instr | None, int]:
    total = 0
    while isinstance(pointer, Instr) and pointer.op is Op.GEP:
        offset, scaled = gep_terms(layout, pointer.element, pointer.args[1:])
        if scaled:
            return None, 0
        pointer, total = pointer.args[0], total + offset
    return (pointer if isinstance(pointer, Instr) and pointer.op is Op.ALLOCA else None), total


def _leaves(type_: Type, at: int, layout: Layout) -> Iterator[tuple[int, Type]]:
    if not is_aggregate(type_):
        yield at, type_
        return
    for index in range(member_count(type_)):
        yield from _leaves(member_type(type_, index), at + layout.offset(type_, index), layout)
