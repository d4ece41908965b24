"""Tidy the control-flow graph: settled branches, dead blocks, empty blocks and straight chains.

None of this saves much by itself. It makes blocks longer and joins fewer, so that the other passes
see more at once.
"""

from compiler.analysis.cfg import block_order
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.passes.helpers.algebra import only_value
from compiler.passes.helpers.branches import fold_branch, fold_branches


def run(function: Function, ctx: Context) -> None:
    again = True
    while again:
        fold_branches(function, ctx)
        again = False
        blocks, gone = block_order(function)[1:], []
        for block in blocks:
            again |= _remove_trivial_phis(block, ctx)
            if _merge_into_pred(block, ctx):
                gone.append(block)
        for block in reversed(blocks):  # so that a chain of empty blocks is crossed in one step
            if block.instrs and _only_jumps(block):
                again |= _bypass(block, ctx)
                if not block.preds:
                    _detach(block)
                    gone.append(block)
        function.remove_blocks(gone)


def _remove_trivial_phis(block: Block, ctx: Context) -> bool:
    """Whether that may have settled a branch or another phi."""
    if block.instrs[0].op is not Op.PHI:
        return False
    trivial = []
    again = False
    for phi in block.phis():
        if value := only_value(phi):
            ctx.remark(phi, f"{phi.ref} is {value.ref} on every path", by=value)
            again |= any(user.op is Op.PHI or user.op.is_terminator for user in phi.users)
            phi.replace_uses(value)
            trivial.append(phi)
    block.function.erase_all(trivial)
    return again


def _merge_into_pred(block: Block, ctx: Context) -> bool:
    if len(block.preds) != 1:
        return False
    (pred,) = block.preds
    jump = pred.instrs[-1]
    if jump.args:
        return False
    ctx.remark(block, f"merged {block.ref} into {pred.ref}, the only way in")
    pred.instrs.pop().unlink()
    pred.take_tail(block)
    return True


def _only_jumps(block: Block) -> bool:
    """Whether all it does is hand values on to the phis of another block."""
    *phis, jump = block.instrs[-2:]
    if jump.op is not Op.BR or jump.args or (phis and phis[0].op is not Op.PHI):
        return False
    target = jump.blocks[0]
    return target is not block and all(
        user.op is Op.PHI
        and user.block is target
        and user.args.count(phi) == 1
        and user.incoming(block) is phi
        for phi in block.instrs[:-1]
        for user in phi.users
    )


def _bypass(block: Block, ctx: Context) -> bool:
    """Send the predecessors of a block that only jumps straight on. Whether any went."""
    target = block.succs[0]
    phis, own = target.phis(), block.phis()
    version = block.function.version
    for pred in list(block.preds):
        passed: dict[Value, Value] = {phi: phi.incoming(pred) for phi in own}
        values = [passed.get(value := phi.incoming(block), value) for phi in phis]
        if pred not in target.preds:
            for phi, value in zip(phis, values, strict=True):
                phi.add_incoming(value, pred)
        elif values != [phi.incoming(pred) for phi in phis]:
            continue  # the phis tell the two ways from `pred` apart by this block
        ctx.remark(pred.terminator, f"goes straight to {target.ref}: {block.ref} only jumps there")
        for phi in own:
            phi.remove_incoming(pred)
        pred.terminator.replace_block(block, target)
        fold_branch(pred, ctx)
    return block.function.version != version


def _detach(block: Block) -> None:
    """Cut the jump of a bypassed block at once, so that it is no predecessor of anything."""
    for phi in block.succs[0].phis():
        phi.remove_incoming(block)
    block.terminator.erase()
