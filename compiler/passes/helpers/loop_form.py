"""Preheaders, and building code in them.

A loop's *preheader* is the only block that enters the loop, and it leads nowhere else. Code placed
there runs once each time the loop is entered, and not otherwise.
"""

from collections.abc import Container

from compiler.analysis.intervals import bits_of
from compiler.analysis.loops import Loop, LoopForest, entries, loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr, origins_of
from compiler.ir.ops import Op
from compiler.ir.types import IntType, Type
from compiler.ir.values import Value
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.cloning import place_after
from compiler.passes.helpers.simplify import simplified


def preheader(loop: Loop[Block]) -> Block:
    """For a loop that `with_preheaders` has given."""
    return entries(loop)[0]


def with_preheaders(function: Function, ctx: Context) -> LoopForest[Block]:
    """The function's loops, each entered only from a block that always goes on to it."""
    remove_unreachable(function, ctx)
    # Outer loops first, or they would take an inner one's new block for an entry.
    for loop in reversed(loops(function).loops):
        if block := _add_preheader(loop):
            ctx.remark(
                block, f"added {block.ref}, which runs once before the loop {loop.header.ref}"
            )
    return loops(function)


def _add_preheader(loop: Loop[Block]) -> Block | None:
    header, preds = loop.header, entries(loop)
    if len(preds) == 1 and not preds[0].terminator.args:
        return None
    block = Block(header.function, f"{header.name}.pre")
    block.span, block.origins = header.span, origins_of(header)
    place_after(preds[-1], [block])
    builder = Builder(block, preds[-1].terminator)
    for phi in header.phis():
        if len(preds) == 1:
            phi.replace_block(preds[0], block)
            continue
        values = [phi.incoming(pred) for pred in preds]
        value = values[0]
        if values.count(value) < len(values):
            value = builder.copy(phi, values, preds)
        phi.add_incoming(value, block)
        for pred in preds:
            phi.remove_incoming(pred)
    builder.jump(header)
    for pred in preds:
        pred.terminator.replace_block(header, block)
    return block


def at_latch(latch: Block, source: Instr) -> Builder:
    """Where a variable's next value goes: last, but not between a comparison and its branch."""
    ends_in_test = len(latch.instrs) > 1 and latch.instrs[-2].op is Op.ICMP
    return Builder.before(latch.instrs[-2] if ends_in_test else latch.terminator, source)


class BeforeLoop:
    """Builds simplified code in a loop's preheader, which it adds if there is none."""

    def __init__(self, loop: Loop[Block], source: Instr | None = None) -> None:
        _add_preheader(loop)
        self.loop = loop
        self.block = preheader(loop)
        self.builder = Builder.before(self.block.terminator, source)
        self._firsts: dict[Value, Value] = {}

    def binary(self, op: Op, left: Value, right: Value) -> Value:
        return simplified(self.builder.binary(op, left, right))

    def icmp(self, predicate: str, left: Value, right: Value) -> Value:
        return simplified(self.builder.icmp(predicate, left, right))

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return simplified(self.builder.select(condition, if_true, if_false))

    def cast(self, op: Op, value: Value, type_: Type) -> Value:
        return value if value.type is type_ else simplified(self.builder.cast(op, value, type_))

    def resize(self, value: Value, type_: IntType) -> Value:
        return self.cast(Op.SEXT if bits_of(value) < type_.bits else Op.TRUNC, value, type_)

    def first(self, value: Value, as_signed: Container[Value] = ()) -> Value:
        """Compute here what a value of the loop is in the first iteration.

        It must be a short computation from invariants and the header's phis. The `zext`s in
        `as_signed` become `sext`s.
        """
        if type(value) is not Instr or value.block not in self.loop.blocks:
            return value
        if value.op is Op.PHI:
            return value.incoming(self.block)
        if value not in self._firsts:
            copy = self.builder.copy(value, [self.first(arg, as_signed) for arg in value.args])
            copy.op = Op.SEXT if value in as_signed else copy.op
            copy.variable = ""
            self._firsts[value] = simplified(copy)
        return self._firsts[value]
