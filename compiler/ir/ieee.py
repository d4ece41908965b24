"""IEEE 754 arithmetic on bit patterns: the operations that round, for 32 and 64 bits.

Each takes the operands' width, the result's width, then the operands, and rounds to nearest, ties
to even. A result that is not a number is always the canonical NaN, as on RISC-V.

Python's floats are doubles. Computing a `float` sum, product, quotient or root as a double and
rounding again is exact, since 53 >= 2 * 24 + 2. That does not hold for `fma` or for conversions
from integers, which round a fraction once.
"""

import math
import struct
from collections.abc import Callable
from fractions import Fraction

FRACTION_BITS = {32: 23, 64: 52}
INFINITY = {32: 0xFF << 23, 64: 0x7FF << 52}
NAN = {32: 0x1FF << 22, 64: 0xFFF << 51}

_FORMATS = {32: struct.Struct("<f"), 64: struct.Struct("<d")}


def decode(bits: int, pattern: int) -> float:
    number: float = _FORMATS[bits].unpack(pattern.to_bytes(bits >> 3, "little"))[0]
    return number


def encode(bits: int, number: float) -> int:
    if number != number:
        return NAN[bits]
    try:
        return int.from_bytes(_FORMATS[bits].pack(number), "little")
    except OverflowError:
        return (number < 0) << bits - 1 | INFINITY[bits]


def nearest(bits: int, exact: Fraction | int) -> int:
    """The pattern nearest to an exact number."""
    if not exact:
        return 0
    size, fraction_bits = abs(Fraction(exact)), FRACTION_BITS[bits]
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    if size < Fraction(2) ** exponent:
        exponent -= 1
    lowest = 1 - (INFINITY[bits] >> fraction_bits + 1)  # below this, numbers are subnormal
    exponent = max(exponent, lowest)
    # The significand's leading one, and any carry from rounding, add to the exponent's field.
    significand = round(size * Fraction(2) ** (fraction_bits - exponent))
    magnitude = (exponent - lowest << fraction_bits) + significand
    return (exact < 0) << bits - 1 | min(magnitude, INFINITY[bits])


def _add(bits: int, _: int, a: int, b: int) -> int:
    return encode(bits, decode(bits, a) + decode(bits, b))


def _mul(bits: int, _: int, a: int, b: int) -> int:
    return encode(bits, decode(bits, a) * decode(bits, b))


def _div(bits: int, _: int, a: int, b: int) -> int:
    x, y = decode(bits, a), decode(bits, b)
    return encode(bits, x / y if y else x * math.copysign(math.inf, y))


def _rem(bits: int, _: int, a: int, b: int) -> int:
    """C's `fmod`, not IEEE's remainder."""
    x, y = decode(bits, a), decode(bits, b)
    return encode(bits, math.fmod(x, y)) if y and math.isfinite(x) else NAN[bits]


def _sqrt(bits: int, _: int, a: int) -> int:
    x = decode(bits, a)
    return encode(bits, math.sqrt(x)) if x >= 0 else NAN[bits]


def _fma(bits: int, _: int, a: int, b: int, c: int) -> int:
    x, y, z = decode(bits, a), decode(bits, b), decode(bits, c)
    if not (x and y and math.isfinite(x) and math.isfinite(y)):
        return encode(bits, x * y + z)  # the product is exact
    if not math.isfinite(z):
        return encode(bits, z)
    return nearest(bits, Fraction(x) * Fraction(y) + Fraction(z))


def _to_integral(choose: Callable[[float], int]) -> Callable[..., int]:
    def operation(bits: int, _: int, a: int) -> int:
        x = decode(bits, a)
        return encode(bits, math.copysign(choose(x), x) if math.isfinite(x) else x)

    return operation


def _half_away_from_zero(x: float) -> int:
    fraction, whole = math.modf(abs(x))
    return int(whole) + (fraction >= 0.5)


def _to_integer(a: float, low: int, high: int) -> int:
    """Towards zero. Out of range gives the nearest end, and a NaN gives 0."""
    return 0 if a != a else int(min(max(a, low), high)) & high - low


OPERATIONS: dict[str, Callable[..., int]] = {
    "add": _add,
    "mul": _mul,
    "div": _div,
    "rem": _rem,
    "sqrt": _sqrt,
    "fma": _fma,
    "floor": _to_integral(math.floor),
    "ceil": _to_integral(math.ceil),
    "trunc": _to_integral(math.trunc),
    "round": _to_integral(_half_away_from_zero),
    "rint": _to_integral(round),
    "convert": lambda old, new, a: encode(new, decode(old, a)),
    "from_unsigned": lambda _, new, a: _from_integer(new, a),
    "from_signed": lambda old, new, a: _from_integer(new, a - (a >> old - 1 << old)),
    "to_unsigned": lambda old, new, a: _to_integer(decode(old, a), 0, (1 << new) - 1),
    "to_signed": lambda old, new, a: _to_integer(decode(old, a), -1 << new - 1, (1 << new - 1) - 1),
}


def _from_integer(bits: int, value: int) -> int:
    return encode(bits, float(value)) if abs(value) < 1 << 53 else nearest(bits, value)
