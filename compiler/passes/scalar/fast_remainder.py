"""Avoid the division in a remainder whose dividend grows by small steps.

Before:
    %next = add i32 %i, 1
    %slot = srem i32 %next, %n

After:
    %below = icmp ult i32 %next, %v12        <- %v12 is %n, or 0 if that is negative
    br i1 %below, label %wrapped, label %wrap
    wrap:
    %slot = srem i32 %next, %n
    br label %wrapped
    wrapped:
    %slot.15 = phi i32 [ %next, %entry ], [ %slot, %wrap ]

In `(i + 1) % n`, as in ring buffers and hash probes, the sum is usually below `n` already, and a
branch skips the division. The test takes a tenth of a division's time, so it pays even where that
guess is poor.

The remainder of a loop's counter needs no division at all. It becomes a second counter, which wraps
around when it reaches `n`.
"""

from compiler.analysis.dominators import dominators
from compiler.analysis.induction import counters, inductions
from compiler.analysis.intervals import bits_of, is_number
from compiler.analysis.linear import linear_form
from compiler.analysis.loops import Loop, entries, is_invariant, loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block
from compiler.ir.nodes import Block, Function, Instr, made_by
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, Value, splat, zero
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.loop_form import at_latch
from compiler.passes.helpers.simplify import is_only_tested_for_zero

LARGEST_STEP = 4
SMALLEST_CONSTANT = 7  # a smaller divisor wraps too often to beat strength-reduce's multiplication


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    remainders = [i for i in function.instrs() if i.op in (Op.SREM, Op.UREM) and is_number(i)]
    if not remainders:
        return
    forest = loops(function)
    induction_phis = {phi for loop in forest.loops for phi in inductions(loop)}
    for remainder in remainders:
        if loop := forest.innermost.get(remainder.block):
            _replace_by_counter(remainder, loop, ctx)
    for remainder in reversed(remainders):
        if not remainder.erased and _is_ring_step(remainder, induction_phis):
            _guard(remainder, ctx)


def _replace_by_counter(remainder: Instr, loop: Loop[Block], ctx: Context) -> None:
    """Keep the remainder of a loop's counter in a variable of its own, which wraps at `size`."""
    value, size = remainder.args
    if len(loop.latches) > 1 or len(entries(loop)) > 1:  # the new phi has just two edges
        return
    if not is_invariant(size, loop):  # the last remainder would say nothing about the next
        return
    steps = _first_and_step(value, loop)
    if steps is None:
        return
    (first, step), latch, type_ = steps, loop.latches[0], remainder.type
    if isinstance(size, ConstInt):
        if not dominators(remainder.function).dominates(remainder.block, latch):
            return  # the counter would be stepped more often than the remainder is needed
        if size.value.bit_count() == 1 or is_only_tested_for_zero(remainder):
            return  # strength-reduce has a cheaper way
        if not 2 < size.signed < 1 << (size.type.bits - 2):
            return  # `phi + step` can be nearly twice the size, and must not overflow
        first, step = first % size.value, step % size.value
    elif steps != (0, 1):  # any other start or step would itself need dividing by `size`
        return
    elif remainder.op is Op.SREM:  # a negative divisor gives the same remainders
        builder = Builder.before(entries(loop)[0].terminator, remainder)
        sign = builder.binary(Op.ASHR, size, splat(type_, bits_of(size) - 1))
        size = builder.binary(Op.SUB, builder.binary(Op.XOR, size, sign), sign)
    builder = at_latch(latch, remainder)
    phi = builder.phi(type_, remainder.name, loop.header)
    grown = builder.binary(Op.ADD, phi, splat(type_, step))
    wrapped = zero(type_) if step == 1 else builder.binary(Op.SUB, grown, size)
    phi.add_incoming(splat(type_, first), entries(loop)[0])
    phi.add_incoming(builder.select(builder.icmp("ult", grown, size), grown, wrapped), latch)
    why = f"{value.ref} grows by a fixed step, so no division is needed"
    ctx.remark(remainder, f"{remainder.ref} is now a counter that wraps around: {why}", by=phi)
    remainder.replace_with(phi)


def _first_and_step(value: Value, loop: Loop[Block]) -> tuple[int, int] | None:
    """For a value that starts at 0 or more, rises by a constant step and never overflows."""
    for counter in counters(loop):
        phi, start, _, _ = counter.induction
        form = linear_form(value, loop, [phi]) if value.type is phi.type else None
        if form and list(form.terms) == [phi] and isinstance(start, ConstInt):
            first = start.signed * form.terms[phi] + form.constant
            step = counter.step * form.terms[phi]
            if trips := counter.trips:
                fits = first + step * trips < 1 << (form.type.bits - 1)
            else:
                # With steps of one, `i < n` stops the counter before it can overflow.
                fits = value is phi and step == 1 and counter.predicate == "slt"
                fits = fits and first < 1 << (form.type.bits - 2)
            if first >= 0 and step > 0 and fits:
                return first, step
    return None


def _is_ring_step(remainder: Instr, induction_phis: set[Value]) -> bool:
    """Whether it looks like `(position + 1) % size`. A wrong guess costs only time."""
    stepped, size = made_by(remainder.args[0], Op.ADD), remainder.args[1]
    if not stepped or not isinstance(step := stepped.args[1], ConstInt):
        return False
    position = stepped.args[0]
    if not 0 < step.signed <= LARGEST_STEP or stepped.block is not remainder.block:
        return False
    # A position is kept in a variable. A computed value, such as a hash, is rarely below the size.
    if type(position) is Instr and position.op not in (Op.PHI, Op.LOAD):
        return False
    if isinstance(size, ConstInt):
        # strength-reduce does better for these: a loop's counter, for one, soon outgrows the size.
        is_mask = size.value.bit_count() == 1
        if size.signed < SMALLEST_CONSTANT or is_mask or position in induction_phis:
            return False
    return not is_only_tested_for_zero(remainder)


def _guard(remainder: Instr, ctx: Context) -> None:
    """Branch around the remainder when its dividend is in `0..size`, and so is the result."""
    head, (value, size) = remainder.block, remainder.args
    after = split_block(head.instrs[head.instrs.index(remainder) + 1], "wrapped")
    Builder(head, remainder).jump(after)
    slow = split_block(remainder, "wrap")
    builder = Builder(head, remainder)
    limit = size
    if remainder.op is Op.SREM and not isinstance(size, ConstInt):
        limit = _at_least_zero(size, remainder)
    builder.branch(builder.icmp("ult", value, limit, "below"), after, slow)
    result = builder.phi(remainder.type, remainder.name, after)
    ctx.remark(remainder, f"the division is skipped if {value.ref} is below {size.ref}", by=result)
    remainder.replace_uses(result)
    result.add_incoming(value, head)
    result.add_incoming(remainder, slow)


def _at_least_zero(size: Value, remainder: Instr) -> Instr:
    """`max(size, 0)`. It is computed where `size` is, which is usually outside the loop."""
    home = size.block if type(size) is Instr else remainder.function.entry
    builder = (
        Builder.before(home.terminator, remainder)
        if home.is_terminated
        else Builder(home, remainder)
    )
    sign = builder.binary(Op.ASHR, size, splat(size.type, bits_of(size) - 1))
    return builder.binary(Op.AND, size, builder.binary(Op.XOR, sign, splat(size.type, -1)))
