"""Code sinking: move a computation down to the branch that needs it, so that other paths skip it.

Before:
    %old = load i32, ptr @cell        <- cannot move past the store
    store i32 %x, ptr @cell
    %square = mul i32 %x, %x
    %sum = add i32 %square, %old
    br i1 %c, label %rare, label %common

After:
    br i1 %c, label %rare, label %common
    rare:
    %square = mul i32 %x, %x
    %sum = add i32 %square, %old
    ret i32 %sum

It goes to the deepest block of the dominator tree that dominates all its uses, but never into a
loop, where it would run more often. A load moves only into a successor of its block.

A loop's `i + 1` also moves down, to the latch. An iterator computes it first, and then `i` and
`i + 1` would each hold a register throughout the body.
"""

from compiler.analysis.dominators import DominatorTree, dominators
from compiler.analysis.loops import Loop, LoopForest, loops
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import ALLOCATES, WRITES, Op
from compiler.ir.values import Constant
from compiler.passes.helpers.branches import remove_unreachable

MOST_USERS = 8  # a value with more is seldom needed on one path only
_FURTHEST = 12  # steps down the dominator tree

_STEPS = (Op.ADD, Op.SUB, Op.GEP)
_STAYS = {Op.PHI} | {op for op in Op.BY_NAME.values() if op.effects & (ALLOCATES | WRITES)}


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    tree, forest = dominators(function), loops(function)
    for loop in forest.loops:
        _delay_steps(loop, ctx)
    for block in reversed(tree.order):  # users first, so that their operands can follow them
        if len(block.instrs[-1].blocks) < 2:  # without a branch, no path would skip anything
            continue
        writes_follow = False
        for instr in block.instrs[-2::-1]:
            if instr.op in _STAYS or instr.volatile:
                writes_follow = True
            elif target := _target(instr, tree, forest):
                if instr.op is Op.LOAD:
                    while tree.idom[target] is not block:
                        target = tree.idom[target]
                    if writes_follow:  # the rest of this block may change what it reads
                        continue
                    if len(target.preds) > 1:  # and so may another path to the target
                        continue
                ctx.remark(instr, f"moved {instr.ref} down: only paths through {target.ref} use it")
                instr.move_before(target.instrs[len(target.phis())])


def _delay_steps(loop: Loop[Block], ctx: Context) -> None:
    latch, *others = loop.latches
    for phi in () if others else loop.header.phis():
        step = phi.incoming(latch)
        if type(step) is not Instr or step.op not in _STEPS or step.args[0] is not phi:
            continue
        if (
            not all(isinstance(arg, Constant) for arg in step.args[1:])
            or len(step.users) > MOST_USERS
        ):
            continue
        if any(block is not latch for block in _blocks_using(step)):
            continue
        body = latch.instrs[len(latch.phis()) :]
        anchor = next((instr for instr in body if instr in step.users), body[-1])
        if step.block is not latch or _is_read_between(phi, step, anchor):
            ctx.remark(step, f"moved {step.ref} to the loop's end, where {phi.ref} is done with")
            step.move_before(anchor)


def _is_read_between(value: Instr, first: Instr, last: Instr) -> bool:
    instrs = first.block.instrs
    return any(value in i.args for i in instrs[instrs.index(first) + 1 : instrs.index(last)])


def _blocks_using(instr: Instr) -> list[Block]:
    """A phi uses a value at the end of the block that it comes from."""
    uses: list[Block] = []
    for user in instr.users:
        if user.op is Op.PHI:
            uses += [pred for arg, pred in zip(user.args, user.blocks, strict=True) if arg is instr]
        else:
            uses.append(user.block)
    return uses


def _target(instr: Instr, tree: DominatorTree[Block], forest: LoopForest[Block]) -> Block | None:
    home = instr.block
    if not 0 < len(instr.users) <= MOST_USERS:
        return None
    uses = _blocks_using(instr)
    if home in uses:
        return None
    block, best, loop = home, None, forest.innermost.get(home)
    for _ in range(_FURTHEST):
        below = (c for c in tree.children[block] if all(tree.dominates(c, use) for use in uses))
        child = next(below, None)
        if child is None:
            break
        block, there = child, forest.innermost.get(child)
        if there is not loop and there and home not in there.blocks:  # it would enter a loop
            break
        if len(block.preds) == 1:  # moving to where paths join again would save nothing
            best = block
    return best
