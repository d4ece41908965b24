"""Induction variables, which change by a fixed step in each iteration of a loop, and trip counts.

loop:
  %i = phi [ 0, %entry ], [ %next, %loop ]     an Induction, with start 0 and step 2
  %next = add %i, 2
  %more = icmp slt %next, 10                   with this test it is a Counter
  br %more, %loop, %done                       whose trip count is 5
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from compiler.analysis.dominators import dominators
from compiler.analysis.loops import Loop, is_invariant, loops, on_every_iteration
from compiler.ir import arith
from compiler.ir.facts import NO_WRAP
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import NEGATED, SWAPPED, Op
from compiler.ir.types import IntType
from compiler.ir.values import ConstInt, Value


class Induction(NamedTuple):
    """`phi` is `start` on entry, and `next`, which is `phi + step`, on every back edge."""

    phi: Instr
    start: Value
    step: Value
    next: Instr


class Counter(NamedTuple):
    """An induction variable that ends its loop, which goes on while `tested predicate bound`.

    The test is in `block`, which every iteration passes through.
    """

    induction: Induction
    step: int
    tested: Instr  # the phi, or its next value
    predicate: str
    bound: Value
    block: Block

    @property
    def trips(self) -> int | None:
        """The trip count, if constant: how often the test runs if no other exit is taken."""
        start, bound, step = self.induction.start, self.bound, self.step
        if not isinstance(start, ConstInt) or not isinstance(bound, ConstInt):
            return None
        type_ = start.type
        first = (start.value + step * (self.tested is self.induction.next)) & type_.mask
        if not arith.compare(self.predicate, first, bound.value, type_.bits):
            return 1
        distance = (bound.value - first) * (1 if step > 0 else -1) & type_.mask
        # A step that does not divide the distance would jump over the bound.
        if self.predicate == "ne":
            return None if distance % abs(step) else distance // abs(step) + 1
        if not self.heads_for_bound:
            return None
        passes = (distance - self.is_strict) // abs(step) + 1
        last = (first + passes * step) & type_.mask
        # The value that should fail the test may have wrapped around, and so pass it.
        wraps = arith.compare(self.predicate, last, bound.value, type_.bits)
        return None if wraps else passes + 1

    @property
    def ends(self) -> bool:
        """Whether it must stop. `i <= n` need not, if `i` may wrap: `n` may be the largest."""
        stops_at_bound = self.predicate == "ne" or (self.heads_for_bound and self.is_strict)
        is_exact = (stops_at_bound and abs(self.step) == 1) or self.trips is not None
        return is_exact or (self.induction.next.fact is NO_WRAP and self.heads_for_signed_bound)

    @property
    def heads_for_signed_bound(self) -> bool:
        return self.predicate[0] == "s" and self.heads_for_bound

    @property
    def is_strict(self) -> bool:
        return self.predicate.endswith(("lt", "gt"))

    @property
    def heads_for_bound(self) -> bool:
        return self.predicate[1] == ("l" if self.step > 0 else "g")


def inductions(loop: Loop[Block]) -> dict[Value, Induction]:
    return {phi: found for phi in loop.header.phis() if (found := induction_of(phi, loop))}


def induction_of(phi: Instr, loop: Loop[Block]) -> Induction | None:
    if phi.op is not Op.PHI or phi.block is not loop.header or not isinstance(phi.type, IntType):
        return None
    entries = list(zip(phi.args, phi.blocks, strict=True))
    starts = {value for value, pred in entries if pred not in loop.blocks}
    nexts = {value for value, pred in entries if pred in loop.blocks}
    if len(starts) != 1 or len(nexts) != 1:
        return None
    following = nexts.pop()
    if type(following) is not Instr or following.op is not Op.ADD or phi not in following.args:
        return None
    step = following.args[following.args[0] is phi]
    return Induction(phi, starts.pop(), step, following) if is_invariant(step, loop) else None


def counters(loop: Loop[Block]) -> list[Counter]:
    """In the order in which an iteration meets their tests."""
    return list(_counters_from_last(loop))[::-1]


def _counters_from_last(loop: Loop[Block]) -> Iterator[Counter]:
    by_value = inductions(loop)
    if not by_value:
        return
    by_value |= {induction.next: induction for induction in by_value.values()}
    for block in on_every_iteration(loop, dominators(loop.header.function)):
        branch = block.terminator
        stays = [target in loop.blocks for target in branch.blocks]
        test = branch.args[0] if branch.op is Op.BR and not all(stays) else None
        if type(test) is not Instr or test.op is not Op.ICMP:
            continue
        predicate = test.predicate if stays[0] else NEGATED[test.predicate]
        tested, bound = test.args
        if bound in by_value:
            tested, bound, predicate = bound, tested, SWAPPED[predicate]
        induction = by_value.get(tested)
        if (
            induction
            and isinstance(tested, Instr)
            and isinstance(step := induction.step, ConstInt)
            and step.value
            and is_invariant(bound, loop)
        ):
            yield Counter(induction, step.signed, tested, predicate, bound, block)


def always_ends(function: Function, blocks: Collection[Block]) -> bool:
    """Whether every cycle among these blocks is a loop with a counter that must stop."""
    tree, forest = dominators(function), loops(function)
    seen = set()
    for block in blocks:  # in reverse postorder, so only a cycle leads to a block already seen
        seen.add(block)
        for succ in block.succs:
            if succ in seen and not (
                tree.dominates(succ, block)
                and any(counter.ends for counter in _counters_from_last(forest.innermost[succ]))
            ):
                return False
    return True
