"""Linear function test replacement: end a loop by a pointer that it steps, not by its counter.

The loop must access memory through the pointer in every iteration. So the pointer stays in one
object, and no run is long enough for a counter of 32 bits to wrap.
"""

from typing import NamedTuple

from compiler.analysis.cfg import is_fault
from compiler.analysis.dominators import dominators
from compiler.analysis.induction import Counter, always_ends
from compiler.analysis.intervals import bits_of
from compiler.analysis.loops import Loop, exits
from compiler.analysis.relations import Relations
from compiler.driver.context import Context
from compiler.ir.facts import NO_WRAP
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, I32, int_type
from compiler.ir.values import ConstInt, Value, const, splat
from compiler.passes.helpers.loop_copies import instrs_of
from compiler.passes.helpers.loop_form import BeforeLoop
from compiler.passes.helpers.patterns import rewrite
from compiler.passes.helpers.trip_counts import back_edges_taken, is_countable, starts_in_range


class Pointer(NamedTuple):
    phi: Instr
    next: Instr
    step: int


def compare_next_value(counter: Counter, ctx: Context) -> None:
    """`while (n--)` tests the old value, which then needs a register beside the new one."""
    (phi, _, _, following), bound, branch = (
        counter.induction,
        counter.bound,
        counter.block.terminator,
    )
    test = branch.args[0]
    assert isinstance(test, Instr)
    if not isinstance(bound, ConstInt) or test.args != [phi, bound] or len(test.users) > 1:
        return
    moved = const(bound.type, bound.signed + counter.step)
    is_exact = following.fact is NO_WRAP and moved.signed == bound.signed + counter.step
    is_same = counter.predicate == "ne" or (counter.predicate[0] == "s" and is_exact)
    if is_same and dominators(phi.function).dominates(following.block, counter.block):
        test.move_before(branch)
        test.set_args([following, moved])
        ctx.remark(test, f"tests {following.ref} instead, so that {phi.ref} need not outlive it")


def replace_exit_test(
    counter: Counter, pointer: Pointer, before: BeforeLoop, relations: Relations, ctx: Context
) -> bool:
    """Test the pointer instead of the counter, and delete the counter. Whether that worked."""
    (phi, _, _, following), loop, branch = counter.induction, before.loop, counter.block.terminator
    test = branch.args[0]
    assert isinstance(test, Instr)
    # The pointer's next value is computed in the latch, so the test must be there too.
    if counter.block is not pointer.next.block:
        return False
    # A counter that has other uses must stay, so nothing would be saved.
    if not {*phi.users, *following.users} <= {phi, following, test}:
        return False
    if len(test.users) > 1:  # it moves to the end of the latch, perhaps past its other users
        return False
    if not (distance := _distance(counter, pointer.step, before, relations)):
        return False
    end = before.builder.gep(I8, pointer.phi.args[0], [distance], "end")
    test.move_before(branch)
    predicate = "ne" if branch.blocks[0] in loop.blocks else "eq"
    rewrite(test, Op.ICMP, pointer.next, end, predicate=predicate)
    ctx.remark(test, f"tests {pointer.phi.ref} instead, so the loop needs no {phi.ref}")
    phi.function.erase_all([phi, following])
    return True


def _distance(
    counter: Counter, step: int, before: BeforeLoop, relations: Relations
) -> Value | None:
    """How far the pointer has gone after the iteration in which the counter's test fails."""
    phi, start, _, following = counter.induction
    word = int_type(8 * phi.function.module.layout.pointer_bytes)
    # If the loop has no other way out, it goes the whole distance, which is then a short one.
    is_short = _has_one_way_out(before.loop) and bits_of(phi) >= I32.bits
    most = counter.trips or 1 << bits_of(phi)
    if not is_short and most * abs(step) >= 1 << word.bits:
        return None  # a far end might wrap round to an address on the way

    def widened(count: Value) -> Value:
        if is_short or bits_of(count) >= word.bits:  # RV64 extends signs for free
            return before.resize(count, word)
        return before.cast(Op.ZEXT, count, word)

    if counter.trips:
        return const(word, counter.trips * step)
    if any(block is not counter.block and not is_fault(to) for block, to in exits(before.loop)):
        return None  # a search may stop at once, and computing the end would not pay
    if counter.predicate == "ne" and counter.tested is following and bits_of(phi) >= I32.bits:
        if step % abs(counter.step):
            return None
        ends = (counter.bound, start) if counter.step > 0 else (start, counter.bound)
        count, step = widened(before.binary(Op.SUB, *ends)), step // abs(counter.step)
    elif is_countable(counter):
        is_guarded = starts_in_range(counter, relations)
        if before.loop.parent and not is_guarded:  # its count takes a branch, each time it starts
            return None
        taken = back_edges_taken(counter, before, is_guarded)
        is_exact = is_short or (counter.is_strict and counter.tested is following)
        if is_exact and bits_of(phi) >= I32.bits:
            count = widened(before.binary(Op.ADD, taken, splat(phi.type, 1)))
        else:
            count = before.binary(Op.ADD, widened(taken), const(word, 1))
    else:
        return None
    return before.binary(Op.MUL, count, const(word, step))


def _has_one_way_out(loop: Loop[Block]) -> bool:
    return (
        len(exits(loop)) == 1
        and not any(instr.op is Op.CALL and instr.has_effect for instr in instrs_of(loop))
        and all(always_ends(loop.header.function, inner.blocks) for inner in loop.children)
    )
