"""Edits of the control-flow graph that keep the phis right."""

from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Instr, origins_of
from compiler.ir.ops import Op


def split_block(before: Instr, name: str) -> Block:
    """Move `before` and all that follows it to a new block. The old one is left unterminated."""
    head = before.block
    tail = head.function.add_block(name, after=head)
    tail.span, tail.origins = head.span, origins_of(head)
    tail.take_tail(head, head.index(before))
    return tail


def split_edge(pred: Block, succ: Block, name: str = "edge") -> Block:
    """Put a new block, which only jumps, on every edge from `pred` to `succ`."""
    middle = pred.function.add_block(name, after=pred)
    middle.span, middle.origins = pred.terminator.span, origins_of(pred)
    Builder(middle, pred.terminator).jump(succ)
    pred.terminator.replace_block(succ, middle)
    for phi in succ.phis():
        phi.replace_block(pred, middle)
    return middle


def make_jump(block: Block, target: Block) -> None:
    """Turn a branch or switch into a jump to one of its own targets."""
    for succ in block.succs:
        if succ is not target:
            for phi in succ.phis():
                phi.remove_incoming(block)
    terminator = block.terminator
    terminator.op = Op.BR
    terminator.set_args([])
    terminator.set_blocks([target])
