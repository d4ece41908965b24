"""Conversions between floats and integers of any width, from those to and from an i64."""

from math import inf

from compiler.ir.ieee import FRACTION_BITS
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, I64, FloatType, Type
from compiler.ir.values import Value, const_float, splat
from compiler.lower.legalize.emitter import Emitter, bits_of
from compiler.lower.legalize.intrinsics import leading_zeros, min_or_max, negate_if, sign_mask
from compiler.lower.legalize.words import WORD_BITS, Word, ones

_BIAS = {32: 127, 64: 1023}  # of the exponent; also the largest exponent


def to_float(emit: Emitter, integer: Value, type_: Type, signed: bool) -> Value:
    """The top 64 bits are converted, and then scaled, which is exact. So it rounds only once."""
    assert isinstance(type_, FloatType)
    builder, word, bits = emit.builder, emit.word(integer), bits_of(integer.type)
    if bits <= WORD_BITS:
        return builder.cast(Op.SITOFP, emit.resize(word, WORD_BITS, signed).value, type_)
    sign = sign_mask(word) if signed else word.like(0)
    size = negate_if(sign, word)
    upper = emit.resize(size >> WORD_BITS, bits - WORD_BITS)
    zeros = emit.resize(leading_zeros(emit, upper), WORD_BITS)
    dropped = (zeros.like(bits - WORD_BITS) - zeros).named("dropped")
    top = size >> emit.resize(dropped, bits)
    # Of the bits that were dropped, rounding only needs to know whether any was a one.
    sticky = emit.compare("ne", top << emit.resize(dropped, bits), size).named("sticky")
    kept = emit.resize(top, WORD_BITS) | emit.resize(sticky, WORD_BITS)
    bias = _BIAS[type_.bits]
    if bits - WORD_BITS > bias:  # the largest scale already makes it infinite
        dropped = min_or_max(emit, "umin", dropped, dropped.like(bias))
    scale = emit.resize(dropped + bias, type_.bits) << FRACTION_BITS[type_.bits]
    scale |= emit.resize(sign, type_.bits) << (type_.bits - 1)
    factor = builder.cast(Op.BITCAST, scale.value, type_)
    return builder.binary(Op.FMUL, builder.cast(Op.UITOFP, kept.value, type_), factor)


def to_integer(emit: Emitter, x: Value, type_: Type, signed: bool) -> Value:
    """A float beyond 2⁵² has no fraction: it is its significand, shifted left."""
    builder, bits, fraction = emit.builder, bits_of(type_), FRACTION_BITS[64]
    small = emit.word(builder.cast(Op.FPTOSI, x, I64))
    result = emit.resize(small, bits, signed)
    if bits > WORD_BITS:
        double = x if x.type is DOUBLE else builder.cast(Op.FPEXT, x, DOUBLE)
        raw = emit.word(builder.cast(Op.BITCAST, double, I64))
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
