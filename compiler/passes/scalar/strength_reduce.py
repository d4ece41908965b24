"""Strength reduction: replace multiplications and divisions by cheaper operations.

Before:
    %tenth = sdiv i32 %x, 10
    %low = urem i32 %tenth, 16

After:
    %v14 = sext i32 %x to i64
    %v15 = mul i64 %v14, 1717986919        <- 2^34 / 10, rounded up
    %v16 = ashr i64 %v15, 34
    %v17 = trunc i64 %v16 to i32
    %v18 = lshr i32 %x, 31                 <- 1 if %x is negative, to round towards zero
    %v19 = add i32 %v17, %v18
    %v20 = and i32 %v19, 15

A power of two needs only a shift or a mask. For another constant `d`, `x / d` becomes `x * m >> s`,
where `m / 2^s` is a little above `1 / d` (Granlund and Montgomery): a division takes five times as
long as a multiplication. The interval of `x` says how close that has to be, and whether negative
values need their rounding corrected.
"""

from compiler.analysis.calls import CallGraph
from compiler.analysis.dominators import dominators
from compiler.analysis.intervals import DIVISIONS, Interval, bits_of, is_number, unsigned
from compiler.analysis.ranges import Ranges, ranges_of
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import I32, I64, int_type
from compiler.ir.values import ConstInt, Value, const, splat, zero
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.patterns import rewrite
from compiler.passes.helpers.simplify import is_only_tested_for_zero

_QUOTIENT_OF = {Op.SREM: Op.SDIV, Op.UREM: Op.UDIV}


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    graph = CallGraph(module)
    dividing = [f for f in graph.functions if not DIVISIONS.isdisjoint([i.op for i in f.instrs()])]
    known = {ranges.function: ranges for ranges in ranges_of(dividing, graph)}
    for function in reversed(graph.bottom_up):
        if function in known:
            _reduce_divisions(known[function], ctx)
        for instr in function.instrs():
            if instr.op is Op.MUL:
                _reduce_product(instr, ctx)


def _reduce_product(product: Instr, ctx: Context) -> None:
    value, factor = product.args
    if type(factor) is ConstInt and factor.value.bit_count() == 1:
        shift = const(factor.type, factor.value.bit_length() - 1)
        ctx.remark(product, f"multiplying by {factor.ref} is shifting left by {shift.ref}")
        rewrite(product, Op.SHL, value, shift)


def _reduce_divisions(ranges: Ranges, ctx: Context) -> None:
    divisions = [i for i in ranges.operands if i.op in DIVISIONS and is_number(i)]
    quotients = {(i.op, *i.args): i for i in reversed(divisions)}
    for instr in divisions:
        dividend, divisor = instr.args
        interval = ranges.operands[instr][0]
        assert interval
        if isinstance(divisor, ConstInt):
            _Division(instr, divisor, interval).reduce(ctx)
        elif quotient := quotients.get((_QUOTIENT_OF.get(instr.op), dividend, divisor)):
            _share(instr, quotient, ctx)
        else:
            ctx.decline(instr, f"kept the division: {divisor.ref} is not a constant")


def _share(remainder: Instr, quotient: Instr, ctx: Context) -> None:
    """Compute `x % d` as `x - (x / d) * d` from a quotient that is needed anyway.

    Both fault on the same operands, so the quotient may move up within its block.
    """
    tree, block = dominators(remainder.function), remainder.block
    if not tree.dominates(quotient.block, block):
        return
    if block is quotient.block and block.instrs.index(remainder) < block.instrs.index(quotient):
        quotient.move_before(remainder)
    product = Builder.before(remainder).binary(Op.MUL, quotient, remainder.args[1])
    ctx.remark(remainder, f"the remainder is now computed from the quotient {quotient.ref}")
    rewrite(remainder, Op.SUB, remainder.args[0], product)


def magic(divisor: int, largest: int, least_shift: int) -> tuple[int, int]:
    """`m` and `s` such that `x * m >> s` is `x // divisor` for all `x` up to `largest`."""
    shift = least_shift
    while True:
        multiplier = (1 << shift) // divisor + 1
        if (multiplier * divisor - (1 << shift)) * largest < 1 << shift:
            return multiplier, shift
        shift += 1


class _Division:
    """A division or remainder by a constant. `low` and `high` bound the dividend `x`."""

    def __init__(self, instr: Instr, divisor: ConstInt, interval: Interval) -> None:
        self.instr, self.x, self.bits = instr, instr.args[0], divisor.type.bits
        self.is_signed = instr.op is Op.SDIV or instr.op is Op.SREM
        self.divisor = divisor.signed if self.is_signed else divisor.value
        self.size = abs(self.divisor)
        self.low, self.high = interval if self.is_signed else unsigned(interval, self.bits)
        self.builder = Builder.before(instr)
        self.word_bits = 8 * instr.function.module.layout.pointer_bytes

    def emit(self, op: Op, left: Value, right: Value | int) -> Instr:
        if isinstance(right, int):
            right = const(int_type(bits_of(left)), right)
        return self.builder.binary(op, left, right)

    def reduce(self, ctx: Context) -> None:
        instr, size = self.instr, self.size
        is_power = size.bit_count() == 1
        # A reciprocal needs a product twice as wide, which we have for up to 32 bits, and for 64.
        if size < 2 or not (is_power or self.bits <= 32 or self.bits == 64):
            why = (
                "it divides by zero"
                if not size
                else "no cheaper way is known for this divisor and width"
            )
            ctx.decline(instr, f"kept the division: {why}")
            return
        is_remainder = instr.op in _QUOTIENT_OF
        has_test = is_power or size & 1 or self.bits <= 32 < self.word_bits
        if is_remainder and has_test and is_only_tested_for_zero(instr):
            ctx.remark(instr, f"only whether {size} divides {self.x.ref} matters, which is cheaper")
            self._test_divisibility()
            return
        if is_power:
            result = self._by_power_of_two(is_remainder)
            how = "a mask" if is_remainder else "a shift"
        elif is_remainder and self.low >= 0 and size <= self.high < 2 * size:
            is_below = self.builder.icmp("ult", self.x, splat(instr.type, size))
            result = self.builder.select(is_below, self.x, self.emit(Op.SUB, self.x, size))
            how = "one subtraction at most"
        else:
            result, how = self._by_magic()
            if is_remainder:
                result = self.emit(Op.SUB, self.x, self.emit(Op.MUL, result, size))
        if self.divisor < 0 and not is_remainder:
            result = self.emit(Op.SUB, zero(instr.type), result)
        sign = (
            "with a correction for negative values"
            if self.low < 0
            else f"as {self.x.ref} needs no sign correction"
        )
        ctx.remark(instr, f"{instr.op.name} by {self.divisor} becomes {how}, {sign}", by=result)
        instr.replace_with(result)

    def _by_power_of_two(self, is_remainder: bool) -> Instr:
        x, size, shift = self.x, self.size, self.size.bit_length() - 1
        if self.low >= 0:
            return self.emit(Op.AND, x, size - 1) if is_remainder else self.emit(Op.LSHR, x, shift)
        # A shift rounds down and division towards zero, so a negative x gets size - 1 added.
        signs = self.emit(Op.ASHR, x, self.bits - 1) if shift > 1 else x
        biased = self.emit(Op.ADD, x, self.emit(Op.LSHR, signs, self.bits - shift))
        if is_remainder:
            return self.emit(Op.SUB, x, self.emit(Op.AND, biased, -size))
        return self.emit(Op.ASHR, biased, shift)

    def _by_magic(self) -> tuple[Instr, str]:
        """The quotient, by the narrowest multiplication that cannot overflow, and it in words."""
        x, largest = self.x, max(-self.low, self.high)
        multiplier, shift = magic(self.size, largest, 1)
        shift_op = Op.ASHR if self.low < 0 else Op.LSHR
        if multiplier * max(largest, 1) < 1 << (self.bits - 1) and shift < self.bits:
            result = self.emit(shift_op, self.emit(Op.MUL, x, multiplier), shift)
        elif self.bits >= self.word_bits:
            multiplier, shift = magic(self.size, largest, self.bits)
            result = self._wide_quotient(x, multiplier, shift)
        elif self.word_bits == 32:
            multiplier, shift = magic(self.size, largest, 32)
            word = self.builder.cast(Op.SEXT if self.is_signed else Op.ZEXT, x, I32)
            result = self.builder.cast(
                Op.TRUNC, self._wide_quotient(word, multiplier, shift), x.type
            )
        else:
            multiplier, shift = magic(self.size, largest, 32)
            if multiplier * largest < 1 << (64 - (self.low < 0)) and shift < 64:
                wide = self.emit(shift_op, self.emit(Op.MUL, self._widened(), multiplier), shift)
            else:
                multiplier, shift = magic(self.size, largest, 64)
                wide = self._high_product(self._widened(), multiplier, Op.ZEXT)
            result = self.builder.cast(Op.TRUNC, wide, x.type)
        if self.low < 0:
            result = self.emit(Op.ADD, result, self.emit(Op.LSHR, x, self.bits - 1))
        return result, f"a multiplication by {multiplier} and a shift by {shift}"

    def _widened(self) -> Value:
        """RV64 keeps 32-bit values sign-extended, so that extension is the free one."""
        op = Op.SEXT if self.high < 1 << (self.bits - 1) else Op.ZEXT
        return self.builder.cast(op, self.x, I64)

    def _high_product(self, value: Value, multiplier: int, extend: Op) -> Instr:
        bits = bits_of(value)
        product = self.emit(
            Op.MUL, self.builder.cast(extend, value, int_type(2 * bits)), multiplier
        )
        return self.builder.cast(Op.TRUNC, self.emit(Op.LSHR, product, bits), value.type)

    def _wide_quotient(self, x: Value, multiplier: int, shift: int) -> Instr:
        """By a product's upper half. If the multiplier has a bit too many, add `x` in its place."""
        bits, is_negative = bits_of(x), self.low < 0
        too_long = multiplier >> (bits - is_negative)
        extend = Op.SEXT if is_negative else Op.ZEXT
        result = self._high_product(x, multiplier - (too_long << bits), extend)
        if too_long and is_negative:
            result = self.emit(Op.ADD, result, x)
        elif too_long:  # halved first, or the sum could overflow
            half = self.emit(Op.LSHR, self.emit(Op.SUB, x, result), 1)
            result, shift = self.emit(Op.ADD, half, result), shift - 1
        if shift == bits:
            return result
        return self.emit(Op.ASHR if is_negative else Op.LSHR, result, shift - bits)

    def _test_divisibility(self) -> None:
        """Map the multiples of the divisor, and nothing else, to the values up to `most`."""
        x, size = self.x, self.size
        if size.bit_count() == 1:
            self.instr.replace_with(self.emit(Op.AND, x, size - 1))
            return
        below = max(0, -self.low) // size
        if size & 1:  # multiplying by its inverse turns k * size into k, and is one to one
            mapped = self.emit(Op.MUL, x, pow(size, -1, 1 << self.bits))
            mapped = self.emit(Op.ADD, mapped, below) if below else mapped
            most = below + max(self.high, 0) // size
        else:  # the product's low bits are the fraction of x / size (Lemire, Kaser and Kurz)
            wide = self._widened()
            bias = -(min(self.low, 0) // size) * size
            wide = self.emit(Op.ADD, wide, bias) if bias else wide
            shift = (self.high + bias).bit_length() + size.bit_length()
            multiplier = ((1 << shift) // size + 1) << (64 - shift)
            mapped, most = self.emit(Op.MUL, wide, multiplier), multiplier - 1
        limit = const(int_type(bits_of(mapped)), most)
        for test in list(self.instr.users):
            predicate = "ule" if test.predicate == "eq" else "ugt"
            rewrite(test, Op.ICMP, mapped, limit, predicate=predicate)
        self.instr.erase()
