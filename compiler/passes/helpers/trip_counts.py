"""Code that computes, before a loop starts, how often it will go round.

    for (i = start; i < n; i += 2)        takes its back edge (n - (start + 2) + 1) / 2 times

That is one less than the trip count, and unlike the trip count it always fits the counter's type.
It is what the counter's own test gives: another exit may end the loop sooner.
"""

from compiler.analysis.induction import Counter
from compiler.analysis.relations import Relations
from compiler.ir.ops import Op
from compiler.ir.values import Value, splat
from compiler.passes.helpers.loop_form import BeforeLoop


def is_countable(counter: Counter) -> bool:
    """Whether the counter must get to its bound, by steps that a shift can count."""
    if counter.trips:
        return True
    return counter.ends and abs(counter.step).bit_count() == 1


def back_edges_taken(counter: Counter, before: BeforeLoop, is_guarded: bool) -> Value:
    """For a counter that `is_countable`. `is_guarded` is what `starts_in_range` said."""
    type_, size, start = counter.bound.type, abs(counter.step), counter.induction.start
    if counter.trips:
        return splat(type_, counter.trips - 1)
    is_next = counter.tested is counter.induction.next
    # Counted from the start if that would pass the test, and else from the first tested value.
    skips = is_next and (is_guarded or counter.predicate == "ne")
    origin = start if skips else before.first(counter.tested)
    ends = (counter.bound, origin) if counter.step > 0 else (origin, counter.bound)
    distance = before.binary(Op.SUB, *ends)
    if counter.predicate == "ne" or counter.is_strict:
        distance = before.binary(Op.ADD, distance, splat(type_, -1))
    count = before.binary(Op.LSHR, distance, splat(type_, size.bit_length() - 1))
    if skips:
        return count
    count = before.binary(Op.ADD, count, splat(type_, 1))
    if counter.predicate == "ne" or is_guarded:
        return count
    passes = before.icmp(counter.predicate, origin, counter.bound)
    return before.select(passes, count, splat(type_, 0))


def starts_in_range(counter: Counter, relations: Relations) -> bool:
    """Whether the counter's start would pass its test, as the guard of a rotated loop shows."""
    phi = counter.induction.phi
    ways_in = [
        p for v, p in zip(phi.args, phi.blocks, strict=True) if v is not counter.induction.next
    ]
    return counter.predicate != "ne" and all(
        relations.holds(counter.predicate, counter.induction.start, counter.bound, block)
        for block in ways_in
    )
