"""Loop unrolling: copy the body of a loop whose trip count, its number of iterations, is known.

Before:
    loop:
    %i = phi i32 [ 1, %entry ], [ %next, %latch ]
    %value = phi i32 [ %x, %entry ], [ %grown, %latch ]
    %grown = mul i32 %value, %i
    %large = icmp sgt i32 %grown, 60
    ...
    %next = add i32 %i, 1
    %more = icmp slt i32 %next, 4
    br i1 %more, label %loop, label %done

After:
    %large = icmp sgt i32 %x, 60        <- %i is 1
    ...
    %grown.20 = mul i32 %x, 2           <- %i is 2
    ...
    %grown.30 = mul i32 %x, 6           <- %i is 3

A tiny loop is unrolled completely, as here: its counter becomes a constant in each copy, and much
of the body folds away. A short body that runs often is unrolled partly, which spreads the cost of
counting and branching. The number of copies then divides the trip count, so only the last copy
needs the test, and no iterations are left over.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from compiler.analysis.calls import CallGraph
from compiler.analysis.dominators import dominators
from compiler.analysis.induction import Counter, counters, inductions
from compiler.analysis.locations import accessed_type, path_of
from compiler.analysis.loops import Loop, loops
from compiler.analysis.ranges import Ranges
from compiler.driver.context import Context
from compiler.ir.edit import make_jump
from compiler.ir.nodes import Block, Function, Instr, Module, made_by
from compiler.ir.ops import Op
from compiler.ir.values import Constant, ConstInt, Value
from compiler.passes.helpers.branches import remove_all_unreachable, remove_unreachable
from compiler.passes.helpers.cloning import SsaRepair, place_after
from compiler.passes.helpers.loop_copies import (
    blocks_of,
    chain,
    copies_of,
    growth_budget,
    instr_count,
    instrs_of,
    itself,
    size_of,
)
from compiler.passes.memory.sroa import MOST_PIECES
from compiler.passes.scalar import constfold, dce, ranges

# Sizes are in instructions.
MOST_TRIPS = 16  # for complete unrolling
LARGEST_RESULTS = (24, 48, 120)  # of complete unrolling, by how many loops are around it
LARGEST_REPEATED, FEWEST_REPEATED_TRIPS = 40, 200  # for partial unrolling
LARGEST_RESULT_ON_SLOTS = 320  # if that lets sroa take a local array apart
COPIES = (4, 5, 3, 2)  # for partial unrolling, in order of preference
MOST_OUTER_TRIPS = 8  # for a loop with another inside
# The module may grow by this share of itself, plus this. Partial unrolling gains less, and gets
# less.
COMPLETE_GROWTH, PARTIAL_GROWTH = (0.1, 900), (0.01, 60)
_ASSUMED_TRIPS = 10  # a guess, for each loop around this one


class _Plan(NamedTuple):
    loop: Loop[Block]
    counter: Counter
    copies: int  # of the body, with the original

    @property
    def is_complete(self) -> bool:
        return self.copies == self.counter.trips


class _Estimate(NamedTuple):
    """What decides whether a loop is worth unrolling."""

    trips: int
    size: int  # of the body, less the counter's step and test
    folded_size: int  # of a copy in which the counter is a constant, less its `slot_accesses`
    slot_accesses: dict[Instr, Instr]  # those whose offset becomes constant, each with its slot
    loops_around: int  # in this function and in its callers
    always_calls: bool  # beside a call in every iteration, the saving is too small to notice


@dataclass
class _Budget:
    instrs: int

    def spend(self, instrs: int) -> bool:
        """Whether there was enough. If not, nothing is taken."""
        if instrs > self.instrs:
            return False
        self.instrs -= instrs
        return True


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    depths = CallGraph(module).depths
    unroller = _Unroller(module, ctx)
    # Functions that are called from the deepest loops get the budget first.
    for function in sorted(depths, key=lambda function: -depths[function]):
        unroller.run(function, depths[function])


class _Unroller:
    def __init__(self, module: Module, ctx: Context) -> None:
        size = instr_count(module)
        self.complete_budget = _Budget(growth_budget(size, *COMPLETE_GROWTH))
        self.partial_budget = _Budget(growth_budget(size, *PARTIAL_GROWTH))
        self.ctx = ctx
        self.seen: set[Block] = set()

    def run(self, function: Function, depth: int) -> None:
        again = True
        while again:  # unrolling its inner loops may make a loop tiny in turn
            fresh = [
                loop
                for loop in loops(function).loops
                if loop.header not in self.seen and (not loop.children or self._is_ripe(loop))
            ]
            self.seen.update(loop.header for loop in fresh)
            fresh.sort(key=lambda loop: -loop.depth)
            plans = [plan for loop in fresh if (plan := self._plan(loop, depth))]
            if plans:
                self._carry_out(function, plans)
                again = any(loop.parent or loop.children for loop in fresh)
            else:  # the loop around one that stays may now be ripe
                again = any(loop.height == 1 and loop.parent for loop in fresh)

    def _is_ripe(self, outer: Loop[Block]) -> bool:
        """Whether its one inner loop stays, but would have a known trip count in each copy."""
        inner, *others = outer.children
        if others or inner.children or inner.header not in self.seen:
            return False
        variables = {
            value for each in inductions(outer).values() for value in (each.phi, each.next)
        }

        def is_fixed(value: Value) -> bool:
            if type(value) is Instr and value.op in (Op.ADD, Op.SUB) and value not in variables:
                return all(arg in variables or isinstance(arg, Constant) for arg in value.args)
            return value in variables or isinstance(value, Constant)

        return any(0 < (each.trips or 0) <= MOST_OUTER_TRIPS for each in counters(outer)) and any(
            not each.trips and is_fixed(each.induction.start) and is_fixed(each.bound)
            for each in counters(inner)
        )

    def _plan(self, loop: Loop[Block], depth: int) -> _Plan | None:
        """How to unroll the loop, or None to leave it alone. A remark says why."""
        header = loop.header

        def keep(why: str) -> None:
            self.ctx.decline(header, f"kept the loop {header.ref}: {why}")

        counted = [(trips, counter) for counter in counters(loop) if (trips := counter.trips)]
        if not counted:
            keep("its trip count is not known")
            return None
        if len(loop.latches) > 1:  # `_unroll` chains the copies by their one back edge
            keep("it has several back edges")
            return None
        trips, counter = min(counted, key=lambda pair: pair[0])
        estimate = _estimate(loop, trips, depth)
        copies = trips if _is_tiny(estimate) else _partial_copies(loop, estimate)
        plan = _Plan(loop, counter, copies)
        budget = self.complete_budget if plan.is_complete else self.partial_budget
        measures = f"{trips} iterations of {estimate.size} instructions"
        if not copies or not budget.spend(_growth(plan, estimate)):
            keep(f"unrolling {measures} is not worth the extra code")
            return None
        how = "completely" if plan.is_complete else f"{copies} times"
        self.ctx.remark(header, f"unrolled {header.ref} {how}: it runs {measures}")
        return plan

    def _carry_out(self, function: Function, plans: list[_Plan]) -> None:
        """Unroll the loops, and fold the copies so that the loops around show their new size."""
        repair = SsaRepair(function)
        has_selects = any(plan.is_complete and _has_select(plan.loop) for plan in plans)
        for plan in plans:
            _unroll(plan, repair)
            self.seen.difference_update(inner.header for inner in plan.loop.children)
        remove_unreachable(function, self.ctx)
        repair.finish()
        constfold.run(function, self.ctx)
        if has_selects:  # with the counter's values in place, intervals may decide them
            ranges.apply(Ranges(function, {}), self.ctx)
        dce.run(function, self.ctx)  # the tests that were dropped, and what fed them


def _estimate(loop: Loop[Block], trips: int, depth: int) -> _Estimate:
    size = max(1, size_of(loop) - 2)
    constants, slot_accesses = _folding(loop) if trips <= MOST_TRIPS else (0, {})
    tree = dominators(loop.header.function)
    calls = (instr for instr in instrs_of(loop) if instr.op is Op.CALL and instr.has_effect)
    return _Estimate(
        trips=trips,
        size=size,
        folded_size=max(1, size - constants - len(slot_accesses)),
        slot_accesses=slot_accesses,
        loops_around=depth + loop.depth - 1,
        always_calls=any(tree.dominates(call.block, loop.latches[0]) for call in calls),
    )


def _is_tiny(estimate: _Estimate) -> bool:
    """Whether to unroll completely. The more often a loop runs, the larger the result may be."""
    if estimate.trips == 1:
        return True
    heat = 0 if estimate.always_calls else min(estimate.loops_around, len(LARGEST_RESULTS) - 1)
    largest = LARGEST_RESULT_ON_SLOTS if estimate.slot_accesses and heat else LARGEST_RESULTS[heat]
    return estimate.trips <= MOST_TRIPS and estimate.trips * estimate.folded_size <= largest


def _partial_copies(loop: Loop[Block], estimate: _Estimate) -> int:
    """How many copies to make of a short body that runs often; 0 for any other."""
    iterations = estimate.trips * _ASSUMED_TRIPS**estimate.loops_around
    if estimate.always_calls or loop.children or iterations < FEWEST_REPEATED_TRIPS:
        return 0
    fitting = (n for n in COPIES if n * estimate.size <= LARGEST_REPEATED)
    return next((n for n in fitting if estimate.trips % n == 0), 0)


def _growth(plan: _Plan, estimate: _Estimate) -> int:
    """About how many instructions the new copies add."""
    if plan.is_complete:
        accesses = sum(_stays_in_memory(*pair) for pair in estimate.slot_accesses.items())
        each = estimate.folded_size + accesses + len(plan.loop.blocks)  # a branch for each block
    else:
        each = len(instrs_of(plan.loop))
    return (plan.copies - 1) * each


def _has_select(loop: Loop[Block]) -> bool:
    return any(instr.op is Op.SELECT for instr in instrs_of(loop))


def _folding(loop: Loop[Block]) -> tuple[int, dict[Instr, Instr]]:
    """How many instructions complete unrolling makes constant; and the loads and stores that it
    gives a constant offset in a stack slot, so that sroa may remove them, each with its slot."""
    variables = [each for each in inductions(loop).values() if isinstance(each.start, ConstInt)]
    fixed: set[Value] = {each.phi for each in variables if isinstance(each.step, ConstInt)}
    stepping = {each.next for each in variables}  # the size leaves the counting out already
    constants, slot_accesses = 0, {}
    for instr in instrs_of(loop):
        if instr.op in (Op.LOAD, Op.STORE):
            address = instr.args[-1]
            base = path_of(address, instr.function.module.layout).base
            if address in fixed and (slot := made_by(base, Op.ALLOCA)):
                slot_accesses[instr] = slot
        elif (instr.op.is_binary or instr.op.is_cast or instr.op is Op.GEP) and all(
            arg in fixed or isinstance(arg, Constant) or made_by(arg, Op.ALLOCA)
            for arg in instr.args
        ):
            fixed.add(instr)
            constants += instr.op is not Op.GEP and instr not in stepping
    return constants, slot_accesses


def _stays_in_memory(access: Instr, slot: Instr) -> bool:
    """Whether sroa is sure to leave it, so that each copy of it adds to the code."""
    layout = access.function.module.layout
    most_bytes = MOST_PIECES * layout.size(accessed_type(access))
    return access.volatile or layout.size(slot.element) > most_bytes


def _unroll(plan: _Plan, repair: SsaRepair) -> None:
    """The loop itself becomes the first body, and each body's back edge goes to the next."""
    loop, counter, copies = plan
    exit_index = int(counter.block.terminator.blocks[0] in loop.blocks)  # which target of the test
    bodies = [itself(loop), *copies_of(loop, copies - 1, repair)]
    place_after(loop.latches[0], blocks_of(bodies[1:]))
    chain(loop, list(pairwise([*bodies, bodies[0]])))
    # The trip count decides each copy's test, except the last one of a partly unrolled loop.
    *passing, last = [blocks[counter.block] for blocks, _ in bodies]
    for test in passing:
        make_jump(test, test.terminator.blocks[1 - exit_index])
    if plan.is_complete:
        make_jump(last, last.terminator.blocks[exit_index])
