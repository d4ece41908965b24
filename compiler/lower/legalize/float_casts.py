"""Conversions between floats and integers of any width, from those to and from a word.

Wider integers go through an i64. On RV32 that is two words itself, each of which a double holds
exactly.
"""

from math import inf

from compiler.ir.ieee import FRACTION_BITS
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, I32, I64, FloatType, Type
from compiler.ir.values import Value, const_float, splat
from compiler.lower.legalize.emitter import Emitter, bits_of
from compiler.lower.legalize.intrinsics import leading_zeros, min_or_max, negate_if, sign_mask
from compiler.lower.legalize.words import Word, ones

_BIAS = {32: 127, 64: 1023}  # of the exponent; also the largest exponent
_TWO_TO_32 = const_float(DOUBLE, 2.0**32)


def to_float(emit: Emitter, integer: Value, type_: Type, signed: bool) -> Value:
    """The top 64 bits are converted, and then scaled, which is exact. So it rounds only once."""
    assert isinstance(type_, FloatType)
    builder, word, bits = emit.builder, emit.word(integer), bits_of(integer.type)
    if bits < emit.word_bits:
        return builder.cast(Op.SITOFP, emit.to_word(word, signed).value, type_)
    if bits <= I64.bits:
        return _from_i64(emit, emit.resize(word, I64.bits, signed), type_, signed)
    sign = sign_mask(word) if signed else word.like(0)
    size = negate_if(sign, word)
    upper = emit.resize(size >> I64.bits, bits - I64.bits)
    zeros = emit.resize(leading_zeros(emit, upper), I64.bits)
    dropped = (zeros.like(bits - I64.bits) - zeros).named("dropped")
    top = size >> emit.resize(dropped, bits)
    # Of the bits that were dropped, rounding only needs to know whether any was a one.
    sticky = emit.compare("ne", top << emit.resize(dropped, bits), size).named("sticky")
    kept = emit.resize(top, I64.bits) | emit.resize(sticky, I64.bits)
    bias = _BIAS[type_.bits]
    if bits - I64.bits > bias:  # the largest scale already makes it infinite
        dropped = min_or_max(emit, "umin", dropped, dropped.like(bias))
    scale = emit.resize(dropped + bias, type_.bits) << FRACTION_BITS[type_.bits]
    scale |= emit.resize(sign, type_.bits) << (type_.bits - 1)
    factor = builder.cast(Op.BITCAST, scale.value, type_)
    return builder.binary(Op.FMUL, _from_i64(emit, kept, type_, signed=False), factor)


def _from_i64(emit: Emitter, integer: Word, type_: Type, signed: bool) -> Value:
    builder, convert = emit.builder, Op.SITOFP if signed else Op.UITOFP
    if emit.word_bits == I64.bits:
        return builder.cast(convert, integer.value, type_)
    if type_ is not DOUBLE:
        # Rounding to a double first could make a tie of what was none. So if it has over 53 bits,
        # its low ones are folded into one bit, and the double is exact.
        folded = (integer | (integer & 0x7FF) + 0x7FF) & ~0x7FF
        size = integer + (1 << 53) if signed else integer
        integer = emit.select(emit.compare("eq", size >> 53 + signed, 0), integer, folded)
    high = builder.cast(convert, emit.to_word(integer >> 32).value, DOUBLE)
    low = builder.cast(Op.UITOFP, emit.to_word(integer).value, DOUBLE)
    total = builder.binary(Op.FADD, builder.binary(Op.FMUL, high, _TWO_TO_32), low)
    return total if type_ is DOUBLE else builder.cast(Op.FPTRUNC, total, type_)


def _to_i64(emit: Emitter, x: Value, signed: bool) -> Word:
    builder = emit.builder
    if emit.word_bits == I64.bits:
        return emit.word(builder.cast(Op.FPTOSI, x, I64))
    x = _as_double(emit, x)
    size = builder.intrinsic("fabs", DOUBLE, [x]) if signed else x
    high = builder.cast(
        Op.FPTOUI, builder.binary(Op.FMUL, size, const_float(DOUBLE, 2.0**-32)), I32
    )
    above = builder.binary(Op.FMUL, builder.cast(Op.UITOFP, high, DOUBLE), _TWO_TO_32)
    low = builder.cast(Op.FPTOUI, builder.binary(Op.FSUB, size, above), I32)
    whole = emit.resize(emit.word(high), I64.bits) << 32 | emit.resize(emit.word(low), I64.bits)
    if not signed:
        return whole
    is_negative = emit.word(builder.fcmp("olt", x, const_float(DOUBLE, 0.0)))
    return negate_if(emit.resize(is_negative, I64.bits, signed=True), whole)


def _as_double(emit: Emitter, x: Value) -> Value:
    return x if x.type is DOUBLE else emit.builder.cast(Op.FPEXT, x, DOUBLE)


def to_integer(emit: Emitter, x: Value, type_: Type, signed: bool) -> Value:
    """A float beyond 2⁵² has no fraction: it is its significand, shifted left."""
    builder, bits, fraction = emit.builder, bits_of(type_), FRACTION_BITS[64]
    if bits < emit.word_bits:
        small = emit.word(builder.cast(Op.FPTOSI, x, emit.word_type))
    else:
        small = _to_i64(emit, x, signed)
    result = emit.resize(small, bits, signed)
    if bits > I64.bits:
        raw = emit.word(builder.cast(Op.BITCAST, _as_double(emit, x), I64))
        distance = ((raw >> fraction & 0x7FF) - (_BIAS[64] + fraction)).named("distance")
        significand = (raw & ones(fraction) | 1 << fraction).named("significand")
        large: Word = emit.resize(significand, bits) << emit.resize(distance, bits)
        if signed:
            large = negate_if(emit.resize(sign_mask(raw), bits, signed=True), large)
        result = emit.select(emit.compare("slt", distance, 0), result, large)
    value: Value = result.value
    return value


def saturate(emit: Emitter, x: Value, type_: Type, signed: bool) -> Value:
    """What is out of range becomes the nearest integer in range, and a NaN becomes 0."""
    assert isinstance(x.type, FloatType)
    builder, digits = emit.builder, bits_of(type_) - signed
    limit = 2.0**digits if digits <= _BIAS[x.type.bits] else inf
    result = to_integer(emit, x, type_, signed)
    cases = [("oge", limit, ones(digits)), ("ule", 0.0, 0)]
    if signed:
        cases[1:] = [("ole", -limit, 1 << digits), ("uno", 0.0, 0)]
    for predicate, bound, answer in cases:
        applies = builder.fcmp(predicate, x, const_float(x.type, bound))
        result = builder.select(applies, splat(type_, answer), result)
    return result
