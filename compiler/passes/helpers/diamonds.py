"""Diamonds and triangles: a branch whose two ways meet again at once, and how to flatten one."""

from collections.abc import Callable
from typing import NamedTuple

from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Instr, made_by
from compiler.ir.ops import NONE, Op
from compiler.ir.types import I1
from compiler.ir.values import Value, splat
from compiler.passes.helpers.simplify import simplified

# These take one cycle and cannot fault.
_ARITHMETIC = {op for op in Op.BY_NAME.values() if op.is_binary or op.is_cast}
CHEAP = {op for op in _ARITHMETIC if op.effects is NONE} - {Op.MUL} | {Op.ICMP}


class Diamond(NamedTuple):
    """In a triangle one way is empty, and reaches the join straight from the branch's block."""

    branch: Instr
    join: Block
    sources: list[Block]  # the join's predecessor on the true way, and on the false one

    @property
    def condition(self) -> Value:
        return self.branch.args[0]

    @property
    def arms(self) -> list[Block]:
        return [source for source in self.sources if source is not self.branch.block]

    def work(self, holds: bool) -> list[Instr]:
        """What runs only if the condition holds, or only if it does not."""
        source = self.sources[not holds]
        return [] if source is self.branch.block else source.instrs[:-1]

    @property
    def all_work(self) -> list[Instr]:
        return self.work(True) + self.work(False)

    def choices(self) -> list[Instr]:
        """The phis whose value depends on the way."""
        one, other = self.sources
        return [phi for phi in self.join.phis() if phi.incoming(one) is not phi.incoming(other)]


def diamond_below(head: Block) -> Diamond | None:
    branch = head.terminator
    if branch.op is not Op.BR or len(head.succs) != 2:
        return None
    join, other = (way.succs[0] if _is_arm(way) else way for way in branch.blocks)
    if join is not other or join is head:  # in a triangle, the join may look like an arm itself
        return None
    return Diamond(branch, join, [head if way is join else way for way in branch.blocks])


def _is_arm(block: Block) -> bool:
    return len(block.preds) == 1 and not block.terminator.args and bool(block.succs)


def flatten(diamond: Diamond, on_choice: Callable[[Instr, Value], None]) -> None:
    """Do the work of both ways, and select. The caller removes the arms, which are left empty."""
    branch, join, sources = diamond
    for instr in diamond.all_work:
        instr.move_before(branch)
    for phi in join.phis():
        value, other = (phi.incoming(source) for source in sources)
        if value is not other:
            value = choose(Builder.before(branch, phi), diamond.condition, value, other, phi.name)
            on_choice(phi, value)
        for source in sources:
            phi.remove_incoming(source)
        phi.add_incoming(value, branch.block)
    for arm in diamond.arms:
        arm.terminator.erase()
    branch.set_args([])
    branch.set_blocks([join])


def choose(
    builder: Builder, condition: Value, chosen: Value, other: Value, name: str = ""
) -> Value:
    """`if c { n += 1 }` needs no choice: it adds the condition."""
    step = made_by(chosen, Op.ADD)
    if step and step.args == [other, splat(step.type, 1)] and step.type is not I1:
        return builder.binary(Op.ADD, other, builder.cast(Op.ZEXT, condition, other.type), name)
    return simplified(builder.select(condition, chosen, other, name))
