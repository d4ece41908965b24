"""Folding branches whose outcome is known, and removing the blocks that can then never run."""

from compiler.analysis.cfg import block_order
from compiler.driver.context import Context
from compiler.ir.edit import make_jump
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, Value


def taken_target(terminator: Instr, selector: Value) -> Block | None:
    """Where a conditional branch or a switch goes when its operand is `selector`, if known."""
    if not isinstance(selector, ConstInt):
        return None
    if terminator.op is Op.BR:
        return terminator.blocks[1 - selector.value]
    cases = terminator.args[1:]
    return terminator.blocks[cases.index(selector) + 1 if selector in cases else 0]


def fold_branch(block: Block, ctx: Context) -> None:
    terminator = block.instrs[-1]
    if not terminator.args or terminator.op is Op.RET:
        return
    selector = terminator.args[0]
    if target := taken_target(terminator, selector):
        ctx.remark(terminator, f"always goes to {target.ref}: it tests the constant {selector.ref}")
        make_jump(block, target)
    elif len(succs := block.succs) == 1:
        ctx.remark(terminator, f"now a jump: all its targets are {succs[0].ref}")
        make_jump(block, succs[0])


def fold_branches(function: Function, ctx: Context) -> None:
    """Turn each branch with a known outcome into a jump, and remove the blocks so cut off."""
    for block in block_order(function):
        fold_branch(block, ctx)
    remove_unreachable(function, ctx)


def remove_unreachable(function: Function, ctx: Context) -> None:
    order = block_order(function)
    if len(order) < len(function.blocks):
        reached = set(order)
        dead = [block for block in function.blocks if block not in reached]
        for block in dead:
            ctx.remark(block, f"removed {block.ref}: no path from the entry reaches it")
        function.remove_blocks(dead)


def remove_all_unreachable(module: Module, ctx: Context) -> None:
    """Most passes start with this: in code that never runs, a value may even be its own operand."""
    for function in module.definitions():
        remove_unreachable(function, ctx)


def merge_into_pred(block: Block, ctx: Context) -> bool:
    """Whether it could. The caller then removes the block, which is left empty."""
    if len(block.preds) != 1:
        return False
    (pred,) = block.preds
    jump = pred.instrs[-1]
    if jump.args:
        return False
    ctx.remark(block, f"merged {block.ref} into {pred.ref}, its only predecessor")
    for phi in block.phis():
        phi.replace_with(phi.args[0])
    pred.instrs.pop().unlink()
    pred.take_tail(block)
    return True
