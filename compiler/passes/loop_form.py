"""The shape that loop passes count on: one way in, through a block that does nothing else."""

from compiler.analysis.loops import Loop, LoopForest, loops
from compiler.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, origins_of
from compiler.passes.cfg_clean import remove_unreachable
from compiler.passes.cloning import place_after


def entries(loop: Loop[Block]) -> list[Block]:
    return [pred for pred in loop.header.preds if pred not in loop.blocks]


def preheader(loop: Loop[Block]) -> Block:
    """For a loop that `with_preheaders` has given."""
    return entries(loop)[0]


def with_preheaders(function: Function, ctx: Context) -> LoopForest[Block]:
    """The function's loops, each entered only from a block that always goes on to it."""
    remove_unreachable(function, ctx)
    for loop in reversed(
        loops(function).loops
    ):  # outer first: an inner one's new block is no entry
        ways_in = entries(loop)
        if len(ways_in) > 1 or ways_in[0].terminator.args:
            block = _gather(loop.header, ways_in)
            ctx.remark(
                block, f"added {block.ref}, which runs once before the loop {loop.header.ref}"
            )
    return loops(function)


def _gather(header: Block, preds: list[Block]) -> Block:
    block = Block(header.function, f"{header.name}.pre")
    block.span, block.origins = header.span, origins_of(header)
    place_after(preds[-1], [block])
    builder = Builder(block, preds[-1].terminator)
    for phi in header.phis():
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
