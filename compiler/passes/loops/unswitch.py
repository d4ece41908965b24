"""Loop unswitching: test once, before a loop, a condition that is the same in every iteration.

Before:
    loop:
    ...
    br i1 %negate, label %minus, label %latch
After:
    br i1 %negate, label %loop.26, label %loop        <- a loop for each answer
    loop.26:
    ...
    br label %minus.28
    ...
    body:
    br label %latch

The loop is copied, and in each copy the branch always goes one way. If one way leaves the loop at
once, and nothing has happened before that, no copy is needed: the branch itself moves out. That is
what happens to the check of `row` in `grid[row][column]`.
"""

from compiler.analysis.calls import CallGraph
from compiler.analysis.dominators import dominators
from compiler.analysis.loops import Loop, is_invariant, loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import make_jump, split_block
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.values import Constant, Value
from compiler.passes.helpers.branches import remove_all_unreachable, remove_unreachable
from compiler.passes.helpers.cloning import SsaRepair, place_after
from compiler.passes.helpers.loop_copies import (
    WHY_NOT_COPIED,
    blocks_of,
    can_be_copied,
    copies_of,
    growth_budget,
    instr_count,
    size_of,
)
from compiler.passes.helpers.loop_form import preheader, with_preheaders

LARGEST_BODY = 40  # instructions, of a loop that is copied
GROWTH_SHARE, GROWTH_FLOOR = 0.1, 80  # the module may grow by this share of itself, plus this


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    functions = [
        function
        for function in module.definitions()
        if any(_invariant_branches(loop) for loop in loops(function).loops if not loop.children)
    ]
    if not functions:
        return
    depths = CallGraph(module).depths
    budget = growth_budget(instr_count(module), GROWTH_SHARE, GROWTH_FLOOR)
    for function in sorted(functions, key=lambda function: -depths[function]):
        _move_exits_out(function, ctx)
        budget = _copy_loops(function, budget, ctx)


def _invariant_branches(loop: Loop[Block]) -> list[Instr]:
    def is_fixed(condition: Value) -> bool:
        if type(condition) is Instr and condition.op is Op.ICMP:  # licm leaves it with its branch
            return all(is_invariant(arg, loop) for arg in condition.args)
        return is_invariant(condition, loop) and not isinstance(condition, Constant)

    ends = (block.terminator for block in loop.blocks)
    return [
        end
        for end in ends
        if end.op is Op.BR and len(end.block.succs) == 2 and is_fixed(end.args[0])
    ]


def _condition(branch: Instr, loop: Loop[Block], builder: Builder) -> Value:
    condition = branch.args[0]
    if isinstance(condition, Instr) and not is_invariant(condition, loop):
        return builder.copy(condition, list(condition.args))
    return condition


def _move_exits_out(function: Function, ctx: Context) -> None:
    inner = [loop for loop in with_preheaders(function, ctx).loops if not loop.children]
    for loop in inner:
        fixed, before = _invariant_branches(loop), preheader(loop)
        block = loop.header
        # Follow the first iteration while it does nothing, and has only one way to go.
        while not any(instr.has_effect for instr in block.instrs[:-1]):
            if block.terminator in fixed and (out := _plain_exit(block, loop)):
                before = _test_first(block.terminator, out, loop, before)
                why = "its condition is the same in every iteration"
                ctx.remark(
                    block.terminator, f"the exit to {out.ref} is tested before the loop: {why}"
                )
            block, *others = block.succs
            if others or len(block.preds) > 1 or block not in loop.blocks:
                break


def _plain_exit(block: Block, loop: Loop[Block]) -> Block | None:
    """A successor outside the loop that ends the run, and needs no value from inside."""
    outside = [succ for succ in block.succs if succ not in loop.blocks]
    if len(outside) != 1 or outside[0].succs or len(outside[0].preds) > 1:
        return None
    needs = (arg for instr in outside[0].instrs for arg in instr.args)
    return outside[0] if all(is_invariant(arg, loop) for arg in needs) else None


def _test_first(branch: Instr, out: Block, loop: Loop[Block], before: Block) -> Block:
    """Returns the loop's new preheader."""
    after = split_block(before.terminator, before.name)
    builder = Builder(before, branch)
    targets = [out if target is out else after for target in branch.blocks]
    builder.branch(_condition(branch, loop, builder), *targets)
    for phi in out.phis():
        phi.add_incoming(phi.args[0], before)
    make_jump(branch.block, branch.blocks[branch.blocks[0] is out])
    return after


def _copy_loops(function: Function, budget: int, ctx: Context) -> int:
    inner = [loop for loop in with_preheaders(function, ctx).loops if not loop.children]
    tree, repair = dominators(function), SsaRepair(function)
    plans = []
    for loop in inner:
        # The one that most iterations meet, and whose two ways both go on with the loop.
        often = (
            branch
            for branch in _invariant_branches(loop)
            if all(tree.dominates(branch.block, latch) for latch in loop.latches)
            and all(target in loop.blocks for target in branch.blocks)
        )
        if not (branch := next(often, None)):
            continue
        if why := _obstacle(loop, budget):
            ctx.decline(branch, f"kept the branch, though it always goes the same way: {why}")
            continue
        budget -= size_of(loop)
        plans.append((loop, branch))
    for loop, branch in plans:
        why = f"{branch.args[0].ref} is the same in every iteration"
        ctx.remark(branch, f"no longer tests: {why}")
        choice = _copy_for_each_answer(loop, branch, repair)
        ctx.remark(choice, f"there is now a loop for each answer: {why}")
    remove_unreachable(function, ctx)
    repair.finish()
    return budget


def _obstacle(loop: Loop[Block], budget: int) -> str:
    if not can_be_copied(loop):
        return WHY_NOT_COPIED
    if (size := size_of(loop)) > LARGEST_BODY:
        return f"a copy of the loop's {size} instructions is not worth it"
    return "the code has grown enough" if size > budget else ""


def _copy_for_each_answer(loop: Loop[Block], branch: Instr, repair: SsaRepair) -> Instr:
    """Returns the branch that chooses a loop."""
    header, before = loop.header, preheader(loop)
    (copy,) = copies_of(loop, 1, repair)
    place_after(before, blocks_of([copy]))
    for phi in header.phis():
        copy.instr(phi).add_incoming(phi.incoming(before), before)
    before.terminator.erase()
    builder = Builder(before, branch)
    builder.branch(_condition(branch, loop, builder), copy.blocks[header], header)
    make_jump(copy.blocks[branch.block], copy.instr(branch).blocks[0])
    make_jump(branch.block, branch.blocks[1])
    return before.terminator
