"""Simplify the control-flow graph.

Before:
    entry:
    switch i32 2, label %never [ i32 2, label %test ]
    ...
    test:
    br i1 %c, label %left, label %right
    left:
    br label %join
    right:
    br label %join

After:
    entry:
    br i1 %c, label %join, label %right
    right:                        <- stays: without it, the phi could not tell the edges apart
    br label %join
    join:
    %x = phi i32 [ 2, %right ], [ 1, %entry ]

These steps repeat until none applies:

- A branch on a constant becomes a jump, and unreachable blocks are removed.
- A phi with only one value is replaced by that value.
- A block is merged into its only predecessor, if that has no other successor.
- A block that only jumps is bypassed, unless it is a loop's preheader, which the loop passes need.

None saves much by itself. They leave longer blocks and fewer joins, so other passes see more at
once.
"""

from compiler.analysis.cfg import block_order
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.passes.helpers.branches import fold_branch, fold_branches, merge_into_pred
from compiler.passes.helpers.simplify import only_value


def run(function: Function, ctx: Context) -> None:
    again = True
    while again:
        fold_branches(function, ctx)
        again = False
        blocks, gone = block_order(function)[1:], []
        for block in blocks:
            again |= _remove_trivial_phis(block, ctx)
            if merge_into_pred(block, ctx):
                gone.append(block)
        order = {block: index for index, block in enumerate(blocks)}
        for block in reversed(blocks):  # so that a chain of empty blocks is crossed in one step
            if block.instrs and _only_jumps(block) and not _is_preheader(block, order):
                again |= _bypass(block, ctx)
                if not block.preds:
                    _detach(block)
                    gone.append(block)
        function.remove_blocks(gone)


def _remove_trivial_phis(block: Block, ctx: Context) -> bool:
    """Returns whether that may have made a branch constant, or another phi trivial."""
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


def _only_jumps(block: Block) -> bool:
    """Whether the block is just a jump, with at most phis that feed the phis of its target."""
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


def _is_preheader(block: Block, order: dict[Block, int]) -> bool:
    """Whether it is the one way into a loop. Every other way to its target is then a back edge."""
    header = block.succs[0]
    position = order.get(header, 0)
    if order[block] > position or len(header.preds) == 1:
        return False
    return all(pred is block or order.get(pred, -1) >= position for pred in header.preds)


def _bypass(block: Block, ctx: Context) -> bool:
    """Redirect the predecessors of a block that only jumps. Returns whether any changed."""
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
            continue  # two edges from `pred` would need different values in one phi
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
