"""Replacing an instruction at a join by a phi of its values on the edges into that join."""

from collections.abc import Mapping

from compiler.ir.builder import Builder
from compiler.ir.edit import split_edge
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.passes.helpers.simplify import simplified

_STEPS = (Op.GEP, Op.ADD)


def is_translatable(value: Value, block: Block, depth: int = 3) -> bool:
    """Whether a few cheap steps compute it from the block's phis and from what comes before."""
    if type(value) is not Instr or value.block is not block or value.op is Op.PHI:
        return True
    return (
        value.op in _STEPS
        and depth > 0
        and all(is_translatable(a, block, depth - 1) for a in value.args)
    )


class EdgeJoiner:
    """It remembers the edges that it has split, so that all plans can be made before any edit."""

    def __init__(self) -> None:
        self._middles: dict[tuple[Block, Block], Block] = {}

    def join(self, instr: Instr, known: Mapping[Block, Value]) -> Instr:
        """A phi of the known values. Each other edge gets a copy of the instruction."""
        block = instr.block
        values = {self._middles.get((pred, block), pred): value for pred, value in known.items()}
        for pred in [pred for pred in block.preds if pred not in values]:
            home = pred
            if len(pred.succs) > 1:  # the other successor must not pay for it
                home = self._middles[pred, block] = split_edge(pred, block)
            builder = Builder.before(home.terminator)
            values[home] = copy = builder.copy(
                instr, [_on_edge(a, block, builder) for a in instr.args]
            )
            copy.fact = instr.fact
        phi = Builder(block, instr).phi(instr.type, instr.name)
        for pred, value in values.items():
            phi.add_incoming(value, pred)
        return phi


def _on_edge(value: Value, block: Block, builder: Builder) -> Value:
    if type(value) is not Instr or value.block is not block:
        return value
    if value.op is Op.PHI:
        return value.incoming(builder.block)
    return simplified(builder.copy(value, [_on_edge(arg, block, builder) for arg in value.args]))
