"""Unrolling for a trip count that is only known at run time.

Before:
    loop:
    %i = phi i32 [ 0, %guard ], [ %next, %loop ]
    ...
    %more = icmp slt i32 %next, %n
    br i1 %more, label %loop, label %done
After:
    %v21 = and i32 %n, -4        <- the iterations that make whole groups of four
    ...
    %unrolled = icmp ne i32 %next.50, %v21        <- one test for four bodies
    ...
    %rest = and i32 %n, 3        <- the old loop does what is left

The trip count is computed before the loop. A new loop with several copies of the body then needs
only one test for them all, and the counters' steps merge. The old loop stays, for the last few
iterations and for a count that is too small. That doubles the code again, so only short loops that
run often are worth it.
"""

from itertools import pairwise

from compiler.analysis.calls import CallGraph
from compiler.analysis.cfg import is_fault
from compiler.analysis.induction import Counter, counters
from compiler.analysis.loops import Loop, exits, loops
from compiler.analysis.relations import Relations
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import make_jump, split_block
from compiler.ir.nodes import Block, Function, Module
from compiler.ir.ops import Op
from compiler.ir.values import splat
from compiler.passes.helpers.branches import remove_all_unreachable, remove_unreachable
from compiler.passes.helpers.cloning import SsaRepair, place_after
from compiler.passes.helpers.loop_copies import (
    WHY_NOT_COPIED,
    blocks_of,
    can_be_copied,
    chain,
    copies_of,
    growth_budget,
    instr_count,
    instrs_of,
    size_of,
)
from compiler.passes.helpers.loop_form import BeforeLoop, with_preheaders
from compiler.passes.helpers.trip_counts import back_edges_taken, is_countable, starts_in_range
from compiler.passes.scalar import constfold, dce

COPIES = 4
LARGEST_BODY = 12  # instructions. In a longer one, the test is too small a part to matter
GROWTH_SHARE, GROWTH_FLOOR = 0.02, 100  # the module may grow by this share of itself, plus this


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    depths = CallGraph(module).depths
    budget = growth_budget(instr_count(module), GROWTH_SHARE, GROWTH_FLOOR)
    found = [
        (depths[function] + loop.depth, loop)
        for function in depths
        for loop in loops(function).loops
        if not loop.children
    ]
    chosen: dict[Function, set[Block]] = {}
    for depth, loop in sorted(found, key=lambda pair: -pair[0]):  # the deepest get the budget
        header, growth = loop.header, COPIES * len(instrs_of(loop))
        if not (counter := _counter(loop)) or counter.trips:
            continue
        too_much = f"it would add {growth} instructions, and the module has room for {budget}"
        if why := _obstacle(loop, depth) or too_much * (growth > budget):
            ctx.decline(header, f"kept the loop {header.ref}: {why}")
        else:
            budget -= growth
            chosen.setdefault(header.function, set()).add(header)
    for function, headers in chosen.items():
        _unroll_in(function, headers, ctx)


def _counter(loop: Loop[Block]) -> Counter | None:
    at_end = (counter for counter in counters(loop) if [counter.block] == loop.latches)
    return next(filter(is_countable, at_end), None)


def _obstacle(loop: Loop[Block], depth: int) -> str:
    if not can_be_copied(loop):
        return WHY_NOT_COPIED
    if size_of(loop) > LARGEST_BODY:
        return "its body is too long to gain from fewer tests"
    if any(instr.op is Op.CALL and instr.has_effect for instr in instrs_of(loop)):
        return "beside its call, the tests cost little"
    if any(block not in loop.latches and not is_fault(to) for block, to in exits(loop)):
        return "it may well stop after a few iterations"
    return "no loop surrounds it, so it is seldom entered" if depth < 2 else ""


def _unroll_in(function: Function, headers: set[Block], ctx: Context) -> None:
    forest = with_preheaders(function, ctx)
    relations, repair = Relations(function), SsaRepair(function)
    plans = [
        (loop, counter, starts_in_range(counter, relations))
        for loop in forest.loops
        if loop.header in headers and (counter := _counter(loop))
    ]
    for loop, counter, is_guarded in plans:
        header = loop.header
        ctx.remark(
            header, f"a loop of {COPIES} bodies now runs first, and {header.ref} ends the work"
        )
        _unroll(loop, counter, is_guarded, repair)
    remove_unreachable(function, ctx)
    repair.finish()
    quiet = Context(ctx.options)  # remarks on tidying the copies would bury the one that matters
    constfold.run(function, quiet)
    dce.run(function, quiet)


def _unroll(loop: Loop[Block], counter: Counter, is_guarded: bool, repair: SsaRepair) -> None:
    header, latch, test = loop.header, counter.block, counter.block.terminator
    phi, start, step, following = counter.induction
    before, type_ = BeforeLoop(loop, test), phi.type
    taken = back_edges_taken(counter, before, is_guarded)
    trips = before.binary(Op.ADD, taken, splat(type_, 1))
    grouped = before.binary(Op.AND, trips, splat(type_, -COPIES))
    stop = before.binary(Op.ADD, before.binary(Op.MUL, grouped, step), start)
    # If the count has wrapped to 0, the old loop does it all.
    is_long = before.icmp("ne", grouped, splat(type_, 0))

    carried = {each: each.incoming(latch) for each in header.phis()}
    stay_index = test.blocks.index(header)
    first, *_, last = bodies = copies_of(loop, COPIES, repair)
    place_after(before.block, blocks_of(bodies))
    chain(loop, list(pairwise([*bodies, first])))
    for body in bodies[:-1]:
        make_jump(body.blocks[latch], body.instr(test).blocks[stay_index])

    # The last copy's own test moves out of the new loop, to say whether any iterations are left.
    end, last_test, top = last.blocks[latch], last.instr(test), first.blocks[header]
    rest = split_block(last_test, f"{header.name}.rest")
    builder = Builder(end, test)
    builder.branch(builder.icmp("ne", last.of(following), stop, "unrolled"), top, rest)
    builder = Builder.before(last_test)
    left = builder.binary(Op.AND, trips, splat(type_, COPIES - 1), "rest")
    last_test.set_arg(0, builder.icmp("eq" if stay_index else "ne", left, splat(type_, 0)))
    last_test.replace_block(top, header)
    for each, value in carried.items():
        first.instr(each).replace_block(rest, end)
        first.instr(each).add_incoming(each.incoming(before.block), before.block)
        each.add_incoming(stop if each is phi else last.of(value), rest)
    before.block.terminator.erase()
    Builder(before.block, test).branch(is_long, top, header)
