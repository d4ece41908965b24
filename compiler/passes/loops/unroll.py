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

from itertools import pairwise

from compiler.analysis.calls import CallGraph
from compiler.analysis.dominators import dominators
from compiler.analysis.induction import Counter, counters, inductions
from compiler.analysis.locations import accessed_type, path_of
from compiler.analysis.loops import Loop, loops
from compiler.analysis.ranges import Ranges
from compiler.driver.context import Context
from compiler.ir.edit import make_jump
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.values import Constant, ConstInt, Value
from compiler.passes.helpers.branches import remove_all_unreachable, remove_unreachable
from compiler.passes.helpers.cloning import SsaRepair, place_after
from compiler.passes.helpers.loop_copies import (
    blocks_of,
    chain,
    copies_of,
    growth_budget,
    instrs_of,
    itself,
    size_of,
)
from compiler.passes.helpers.simplify import made_by
from compiler.passes.memory.sroa import MOST_PIECES
from compiler.passes.scalar import constfold, dce, ranges

# Sizes are in instructions.
MOST_TRIPS = 16  # for complete unrolling
LARGEST_RESULTS = (24, 48, 120)  # of complete unrolling, by how many loops are around it
LARGEST_REPEATED, FEWEST_REPEATED_TRIPS = 40, 200  # for partial unrolling
LARGEST_RESULT_ON_SLOTS = 320  # if that lets sroa take a local array apart
COPIES = (4, 5, 3, 2)  # for partial unrolling, in order of preference
MOST_OUTER_TRIPS = 8
# The module may grow by this share of itself, plus this. Partial unrolling gains less, and gets
# less.
COMPLETE_GROWTH, PARTIAL_GROWTH = (0.1, 900), (0.01, 60)
_ASSUMED_TRIPS = 10  # a guess, for each loop around this one


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    depths = CallGraph(module).depths
    unroller = _Unroller(module, ctx)
    # Functions that are called from the deepest loops get the budget first.
    for function in sorted(depths, key=lambda function: -depths[function]):
        unroller.run(function, depths[function])


class _Unroller:
    def __init__(self, module: Module, ctx: Context) -> None:
        self.budgets = {
            True: growth_budget(module, *COMPLETE_GROWTH),
            False: growth_budget(module, *PARTIAL_GROWTH),
        }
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
            plans = [(loop, plan) for loop in fresh if (plan := self._plan(loop, depth))]
            if not plans:
                again = any(loop.height == 1 and loop.parent for loop in fresh)
                continue
            repair = SsaRepair(function)
            clamps = any(times == each.trips and _chooses(loop) for loop, (each, times) in plans)
            for loop, (counter, times) in plans:
                _unroll(loop, counter, times, repair)
                self.seen.difference_update(inner.header for inner in loop.children)
            remove_unreachable(function, self.ctx)
            repair.finish()
            constfold.run(function, self.ctx)
            if clamps:  # with the counter's values in place, intervals may decide them
                ranges.apply(Ranges(function, {}), self.ctx)
            dce.run(function, self.ctx)  # the tests that were dropped, and what fed them
            again = any(loop.parent or loop.children for loop in fresh)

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

    def _plan(self, loop: Loop[Block], depth: int) -> tuple[Counter, int] | None:
        """The loop's counter and how many copies of the body to have, or None to leave it alone."""
        header = loop.header
        counted = [(trips, counter) for counter in counters(loop) if (trips := counter.trips)]
        if not counted:
            self.ctx.decline(header, f"kept the loop {header.ref}: its trip count is not known")
            return None
        if len(loop.latches) > 1:  # `_unroll` chains the copies by their one back edge
            self.ctx.decline(header, f"kept the loop {header.ref}: it has several back edges")
            return None
        trips, counter = min(counted, key=lambda pair: pair[0])
        instrs = instrs_of(loop)
        size = max(1, size_of(loop) - 2)  # less the step and test
        tree = dominators(header.function)
        # Beside a call in every iteration, the saving would be too small to notice.
        has_calls = any(
            i.op is Op.CALL and i.has_effect and tree.dominates(i.block, loop.latches[0])
            for i in instrs
        )
        around = depth + loop.depth - 1
        folding, on_slots = _folding(loop) if trips <= MOST_TRIPS else (0, [])
        heat = 0 if has_calls else min(around, len(LARGEST_RESULTS) - 1)
        largest = LARGEST_RESULT_ON_SLOTS if on_slots and heat else LARGEST_RESULTS[heat]
        times, left = 0, max(1, size - folding - len(on_slots))
        if trips <= MOST_TRIPS and (trips * left <= largest or trips == 1):
            times = trips
        elif (
            not has_calls
            and not loop.children
            and trips * _ASSUMED_TRIPS**around >= FEWEST_REPEATED_TRIPS
        ):
            fitting = (n for n in COPIES if n * size <= LARGEST_REPEATED)
            times = next((n for n in fitting if trips % n == 0), 0)
        measures = f"{trips} iterations of {size} instructions"
        left += sum(map(_stays_in_memory, on_slots))
        growth = (times - 1) * (left + len(loop.blocks) if times == trips else len(instrs))
        if not times or growth > self.budgets[times == trips]:
            self.ctx.decline(
                header,
                f"kept the loop {header.ref}: unrolling {measures} is not worth the extra code",
            )
            return None
        self.budgets[times == trips] -= growth
        how = "completely" if times == trips else f"{times} times"
        self.ctx.remark(header, f"unrolled {header.ref} {how}: it runs {measures}")
        return counter, times


def _chooses(loop: Loop[Block]) -> bool:
    return any(instr.op is Op.SELECT for instr in instrs_of(loop))


def _folding(loop: Loop[Block]) -> tuple[int, list[Instr]]:
    """How much complete unrolling makes constant, and accesses to slots that sroa may remove."""
    variables = [each for each in inductions(loop).values() if isinstance(each.start, ConstInt)]
    fixed: set[Value] = {each.phi for each in variables if isinstance(each.step, ConstInt)}
    stepping = {each.next for each in variables}  # the size leaves the counting out already
    count, on_slots = 0, []
    for instr in instrs_of(loop):
        if instr.op in (Op.LOAD, Op.STORE):
            address = instr.args[-1]
            base = path_of(address, instr.function.module.layout).base
            if address in fixed and made_by(base, Op.ALLOCA):
                on_slots.append(instr)
        elif (instr.op.is_binary or instr.op.is_cast or instr.op is Op.GEP) and all(
            arg in fixed or isinstance(arg, Constant) or made_by(arg, Op.ALLOCA)
            for arg in instr.args
        ):
            fixed.add(instr)
            count += instr.op is not Op.GEP and instr not in stepping
    return count, on_slots


def _stays_in_memory(access: Instr) -> bool:
    """Whether sroa is sure to leave it, so that each copy of it adds to the code."""
    layout = access.function.module.layout
    slot = made_by(path_of(access.args[-1], layout).base, Op.ALLOCA)
    most_bytes = MOST_PIECES * layout.size(accessed_type(access))
    return access.volatile or not slot or layout.size(slot.element) > most_bytes


def _unroll(loop: Loop[Block], counter: Counter, times: int, repair: SsaRepair) -> None:
    """The loop itself becomes the first body, and each body's back edge goes to the next."""
    exit_index = int(counter.block.terminator.blocks[0] in loop.blocks)  # which target of the test
    bodies = [itself(loop), *copies_of(loop, times - 1, repair)]
    place_after(loop.latches[0], blocks_of(bodies[1:]))
    chain(loop, list(pairwise([*bodies, bodies[0]])))
    # The trip count decides each copy's test, except the last one of a partly unrolled loop.
    *passing, last = [blocks[counter.block] for blocks, _ in bodies]
    for test in passing:
        make_jump(test, test.terminator.blocks[1 - exit_index])
    if times == counter.trips:
        make_jump(last, last.terminator.blocks[exit_index])
