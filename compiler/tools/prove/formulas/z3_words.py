"""A word that builds Z3 terms, so that proofs can read the opcodes' meanings."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import z3

from compiler.ir import ieee
from compiler.ir.meanings import Meaning, widths

BitVector = Any
_Operator = Callable[[Any, Any], Any]
_Method = Callable[["Z3Word", "Z3Word | int"], "Z3Word"]


def _size(low: int, high: int) -> int:
    """The bits that hold every number in the range: in two's complement, if any is negative."""
    return max(high.bit_length(), 1) if low >= 0 else max(high, ~low, 0).bit_length() + 1


def _word(value: Z3Word | int) -> Z3Word:
    if isinstance(value, Z3Word):
        return value
    number = int(value)
    return Z3Word(number, number, lambda size: z3.BitVecVal(number, size))


def _common_size(*words: Z3Word) -> int:
    return _size(min(word.low for word in words), max(word.high for word in words))


def _arithmetic(apply: _Operator) -> _Method:
    def method(a: Z3Word, other: Z3Word | int) -> Z3Word:
        b = _word(other)
        corners = [apply(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
        return Z3Word(min(corners), max(corners), lambda size: apply(a.bits(size), b.bits(size)))

    return method


def _bitwise(apply: _Operator) -> _Method:
    def method(a: Z3Word, other: Z3Word | int) -> Z3Word:
        b = _word(other)
        size, masks = _common_size(a, b), [word.high for word in (a, b) if word.low >= 0]
        if apply is operator.and_ and masks:
            low, high = 0, min(masks)
        else:
            low = 0 if len(masks) == 2 else -(1 << size - 1)
            high = low + (1 << size) - 1
        return Z3Word(low, high, lambda size: apply(a.bits(size), b.bits(size)))

    return method


def _division(apply: _Operator) -> _Method:
    def method(a: Z3Word, other: Z3Word | int) -> Z3Word:
        b = _word(other)
        assert a.low >= 0 and b.low >= 0
        size = _common_size(a, b)
        high = min(a.high, max(b.high - 1, 0)) if apply is z3.URem else a.high
        return _exactly(0, high, apply(a.bits(size), b.bits(size)))

    return method


def _comparison(signed: _Operator, unsigned: _Operator) -> _Method:
    def method(a: Z3Word, other: Z3Word | int) -> Z3Word:
        b = _word(other)
        size, apply = _common_size(a, b), signed if min(a.low, b.low) < 0 else unsigned
        truth = apply(a.bits(size), b.bits(size))
        word = _exactly(0, 1, z3.If(truth, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1)))
        word.less = (a, b) if signed is operator.lt else None
        return word

    return method


def _exactly(low: int, high: int, term: BitVector) -> Z3Word:
    """The word whose whole value is in `term`."""
    width = term.size()

    def bits(size: int) -> BitVector:
        if size <= width:
            return term if size == width else z3.Extract(size - 1, 0, term)
        return (z3.SignExt if low < 0 else z3.ZeroExt)(size - width, term)

    return Z3Word(low, high, bits)


class Z3Word:
    """An unbounded integer from `low` to `high`; `bits(n)` is a bit-vector of its low n bits.

    The low bits of a sum or product need only the operands' low bits, so a wrapped `add` becomes
    Z3's own. Division, right shifts and comparisons take as many bits as the ranges need.
    """

    less: tuple[Z3Word, Z3Word] | None = None  # the two sides, if it is the result of `<`

    def __init__(self, low: int, high: int, bits: Callable[[int], BitVector]) -> None:
        self.low, self.high, self.bits = low, high, cache(bits)

    __add__ = __radd__ = _arithmetic(operator.add)
    __sub__ = _arithmetic(operator.sub)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __and__ = __rand__ = _bitwise(operator.and_)
    __or__ = __ror__ = _bitwise(operator.or_)
    __xor__ = __rxor__ = _bitwise(operator.xor)
    __floordiv__ = _division(z3.UDiv)
    __mod__ = _division(z3.URem)
    __eq__ = _comparison(operator.eq, operator.eq)  # type: ignore[assignment]
    __ne__ = _comparison(operator.ne, operator.ne)  # type: ignore[assignment]
    __lt__ = _comparison(operator.lt, z3.ULT)
    __le__ = _comparison(operator.le, z3.ULE)
    __gt__ = _comparison(operator.gt, z3.UGT)
    __ge__ = _comparison(operator.ge, z3.UGE)

    def __bool__(self) -> bool:
        raise TypeError("a meaning must use `choose`, not `if`")

    def __rsub__(self, other: int) -> Z3Word:
        return _word(other) - self

    def __rfloordiv__(self, other: int) -> Z3Word:
        return _word(other) // self

    def __rmod__(self, other: int) -> Z3Word:
        return _word(other) % self

    def __rlshift__(self, other: int) -> Z3Word:
        return _word(other) << self

    def __rrshift__(self, other: int) -> Z3Word:
        return _word(other) >> self

    def __neg__(self) -> Z3Word:
        return 0 - self

    def __abs__(self) -> Z3Word:
        return Z3Word(0, max(self.high, -self.low), (self < 0).choose(-self, self).bits)

    def __lshift__(self, other: Z3Word | int) -> Z3Word:
        amount = _word(other)

        def bits(size: int) -> BitVector:
            wide = max(size, _common_size(amount))
            return z3.Extract(size - 1, 0, self.bits(wide) << amount.bits(wide))

        return Z3Word(min(self.low, 0) << amount.high, max(self.high, 0) << amount.high, bits)

    def __rshift__(self, other: Z3Word | int) -> Z3Word:
        amount = _word(other)
        size, shift = _common_size(self, amount), operator.rshift if self.low < 0 else z3.LShR
        term = shift(self.bits(size), amount.bits(size))
        return _exactly(min(self.low, 0), max(self.high, 0), term)

    def bit_count(self) -> Z3Word:
        return _word(sum(self >> bit & 1 for bit in range(self.high.bit_length())))

    def bit_length(self) -> Z3Word:
        return _word(sum(self >> bit != 0 for bit in range(self.high.bit_length())))

    def choose(self, if_true: Z3Word | int, if_false: Z3Word | int) -> Z3Word:
        a, b = _word(if_true), _word(if_false)
        low, high = min(a.low, b.low), max(a.high, b.high)
        # A minimum is no larger than either side. That bounds the amounts of shifts.
        if self.less and self.less[0] is a and self.less[1].low == self.less[1].high == b.high:
            high = b.high
        return Z3Word(low, high, lambda size: z3.If(self.bits(1) == 1, a.bits(size), b.bits(size)))

    def ieee(self, name: str, bits: int, result_bits: int, *operands: Z3Word | int) -> Z3Word:
        """One of `ieee.OPERATIONS`, in Z3's theory of floats."""
        term = _rounded(name, bits, result_bits, [_word(each).bits(bits) for each in operands])
        return _exactly(0, (1 << result_bits) - 1, term)


def _format(bits: int) -> Any:
    return z3.Float32() if bits == 32 else z3.Float64()


def _fmod(a: Any, b: Any) -> Any:
    """IEEE's remainder rounds the quotient to nearest, so it may be one divisor too small."""
    size, divisor = z3.fpAbs(a), z3.fpAbs(b)
    rest = z3.fpRem(size, divisor)
    rest = z3.fpAbs(z3.If(z3.fpLT(rest, 0.0), z3.fpAdd(z3.RNE(), rest, divisor), rest))
    return z3.If(z3.fpIsNegative(a), z3.fpNeg(rest), rest)


_ARITHMETIC = {
    "add": z3.fpAdd,
    "mul": z3.fpMul,
    "div": z3.fpDiv,
    "sqrt": z3.fpSqrt,
    "fma": z3.fpFMA,
}
_TO_INTEGRAL = {"floor": z3.RTN, "ceil": z3.RTP, "trunc": z3.RTZ, "round": z3.RNA, "rint": z3.RNE}


def _rounded(name: str, bits: int, result_bits: int, operands: list[BitVector]) -> BitVector:
    if name in ("from_signed", "from_unsigned"):
        convert = z3.fpSignedToFP if name == "from_signed" else z3.fpUnsignedToFP
        return z3.fpToIEEEBV(convert(z3.RNE(), operands[0], _format(result_bits)))
    numbers = [z3.fpBVToFP(each, _format(bits)) for each in operands]
    if name in ("to_signed", "to_unsigned"):
        return _to_integer(numbers[0], result_bits, name == "to_signed")
    if name == "convert":
        result = z3.fpFPToFP(z3.RNE(), numbers[0], _format(result_bits))
    elif name == "rem":
        result = _fmod(*numbers)
    elif name in _TO_INTEGRAL:
        result = z3.fpRoundToIntegral(_TO_INTEGRAL[name](), numbers[0])
    else:
        result = _ARITHMETIC[name](z3.RNE(), *numbers)
    nan = z3.BitVecVal(ieee.NAN[result_bits], result_bits)
    return z3.If(z3.fpIsNaN(result), nan, z3.fpToIEEEBV(result))


def _to_integer(number: Any, bits: int, signed: bool) -> BitVector:
    low, end = (-1 << bits - 1, 1 << bits - 1) if signed else (0, 1 << bits)
    width = number.ebits() + number.sbits()
    first, past = (
        z3.fpBVToFP(z3.BitVecVal(ieee.nearest(width, limit), width), number.sort())
        for limit in (low, end)
    )
    inside = (z3.fpToSBV if signed else z3.fpToUBV)(z3.RTZ(), number, z3.BitVecSort(bits))
    clamped = z3.If(z3.fpGEQ(number, past), z3.BitVecVal(end - 1, bits), inside)
    clamped = z3.If(z3.fpLEQ(number, first), z3.BitVecVal(low, bits), clamped)
    return z3.If(z3.fpIsNaN(number), z3.BitVecVal(0, bits), clamped)


def unsigned(term: BitVector) -> Z3Word:
    """A bit-vector as a word."""
    if z3.is_bv_value(term):
        return _word(term.as_long())
    return _exactly(0, (1 << term.size()) - 1, term)


def on_bit_vectors(meaning: Meaning, *operands: BitVector, result_bits: int = 0) -> Any:
    """What a lane's meaning gives for these operands: a bit-vector, or a pair with a flag."""
    bits = operands[-1].size()
    result_bits = result_bits or bits
    result = meaning(widths(bits, result_bits), *map(unsigned, operands))
    if isinstance(result, tuple):
        return result[0].bits(result_bits), result[1].bits(1)
    return result.bits(result_bits)
