"""The pure intrinsics in plain operations of the same type: any width, scalar or vector.

Before:
    %r = call i64 @llvm.smax.i64(i64 %a, i64 %b)

After:
    %v6 = icmp sgt i64 %a, %b
    %r = select i1 %v6, i64 %a, i64 %b
"""

from collections.abc import Callable
from functools import reduce
from operator import add

from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType, VectorType
from compiler.ir.values import Value, zero
from compiler.lower.legalize.emitter import Emitter, bits_of
from compiler.lower.legalize.rewriter import Rewriter
from compiler.lower.legalize.words import INLINE_WORDS, Word, ones, reverse_fields

_KEEPS_FIRST = {"smin": "slt", "smax": "sgt", "umin": "ult", "umax": "ugt"}


def width(word: Word) -> int:
    return bits_of(word.value.type)


def _is_very_wide(emit: Emitter, word: Word) -> bool:
    """Whether it has so many words that a formula over its whole width would be too long."""
    return isinstance(word.value.type, IntType) and width(word) > INLINE_WORDS * emit.word_bits


def sign_mask(word: Word) -> Word:
    return word.ashr(width(word) - 1)


def negate_if(mask: Word, word: Word) -> Word:
    """`mask` is zero or all ones."""
    return (word ^ mask) - mask


def min_or_max(emit: Emitter, name: str, a: Word, b: Word) -> Word:
    return emit.select(emit.compare(_KEEPS_FIRST[name], a, b), a, b)


def count_ones(emit: Emitter, word: Word) -> Word:
    if isinstance(word.value.type, VectorType):  # SWAR has its own formula
        return emit.intrinsic("ctpop", word)
    bits = width(word)
    counts = [
        _count_in_word(emit.to_word(word >> start), min(emit.word_bits, bits - start))
        for start in range(0, bits, emit.word_bits)
    ]
    return emit.resize(reduce(add, counts), bits)


def _count_in_word(word: Word, bits: int) -> Word:
    """Count in each pair of bits, each nibble, each byte; one product then adds up the bytes."""
    size = -(-bits // 8) * 8
    each_byte = ones(size) // 0xFF
    word -= (word >> 1) & 0x55 * each_byte
    word = (word & 0x33 * each_byte) + ((word >> 2) & 0x33 * each_byte)
    word = (word + (word >> 4)) & 0x0F * each_byte
    return (word * each_byte >> (size - 8)) & 0xFF


def leading_zeros(emit: Emitter, word: Word) -> Word:
    """Copy the highest one into every lower bit; the zeros that remain are the leading ones."""
    if _is_very_wide(emit, word):
        return _leading_zeros_of_top_word(emit, word)
    for power in range((width(word) - 1).bit_length()):
        word |= word >> (1 << power)
    return count_ones(emit, ~word)


def _leading_zeros_of_top_word(emit: Emitter, word: Word) -> Word:
    """Those of the highest word that is not zero, and all the bits above it."""
    bits = width(word)
    top, above = emit.number(0), emit.number(bits - emit.word_bits)
    for start in range(0, bits, emit.word_bits):
        part = emit.to_word(word >> start)
        has_ones = emit.compare("ne", part, 0)
        top = emit.select(has_ones, part, top)
        above = emit.select(has_ones, above.like(bits - start - emit.word_bits), above)
    return emit.resize(above + leading_zeros(emit, top), bits)


def _reversed(emit: Emitter, word: Word, size: int) -> Word:
    """With its fields of `size` bits in the opposite order."""
    bits = width(word)
    if not _is_very_wide(emit, word):
        return reverse_fields(word, size, bits // size)
    result = word.like(0)
    for start in range(0, bits, emit.word_bits):
        length = min(emit.word_bits, bits - start)
        part = reverse_fields(emit.to_word(word >> start), size, length // size)
        result |= emit.resize(part, bits) << (bits - start - length)
    return result


def _funnel_shift(name: str, high: Word, low: Word, amount: Word) -> Word:
    bits = width(high)
    if bits == 1:
        return high if name == "fshl" else low
    amount = amount.apply(Op.UREM, bits)
    # The other shift is by `bits - amount`. It takes two steps, as a shift by `bits` is undefined.
    rest = amount.like(bits - 1) - amount
    if name == "fshl":
        return high << amount | low >> 1 >> rest
    return high << 1 << rest | low >> amount


def _product_in_its_own_width(emit: Emitter, a: Word, b: Word, signed: bool) -> tuple[Word, Word]:
    """The product and whether it overflows, without a doubled width, which the IR may not allow."""
    bits = width(a)
    if signed:
        a_sign, b_sign = sign_mask(a), sign_mask(b)
        sizes, sign = (negate_if(a_sign, a), negate_if(b_sign, b)), a_sign ^ b_sign
        size, overflow = _product_in_its_own_width(emit, *sizes, signed=False)
        largest = sign.like(ones(bits - 1)) - sign  # one more if the product is negative
        return negate_if(sign, size), overflow | emit.compare("ugt", size, largest)
    # With too few leading zeros it must overflow. With more, half the product fits.
    too_long = emit.compare("ult", leading_zeros(emit, a) + leading_zeros(emit, b), bits - 1)
    half = (a >> 1) * b
    rest = emit.select(emit.compare("ne", a & 1, 0), b, b.like(0))
    result = (half << 1) + rest
    return result, too_long | emit.compare("slt", half, 0) | emit.compare("ult", result, rest)


def _with_overflow(emit: Emitter, name: str, a: Word, b: Word) -> tuple[Word, Word]:
    signed, operation = name[0] == "s", name[1:4]
    if operation == "mul" and _is_very_wide(emit, a):
        return _product_in_its_own_width(emit, a, b, signed)
    if operation == "mul":
        bits = width(a)
        wide = max(2 * bits, emit.word_bits) if isinstance(a.value.type, IntType) else 2 * bits
        exact = emit.resize(a, wide, signed) * emit.resize(b, wide, signed)
        result = emit.resize(exact, bits)
        return result, emit.compare("ne", exact, emit.resize(result, wide, signed))
    result = a + b if operation == "add" else a - b
    if not signed:
        return result, emit.compare("ult", *((result, a) if operation == "add" else (a, b)))
    other = result ^ b if operation == "add" else a ^ b
    return result, emit.compare("slt", (result ^ a) & other, 0)


def _saturating(emit: Emitter, name: str, a: Word, b: Word) -> Word:
    result, overflow = _with_overflow(emit, name, a, b)
    if name[0] == "s":
        limit = sign_mask(a) ^ ones(width(a) - 1)
    else:
        limit = a.like(-1 if name == "uadd.sat" else 0)
    return emit.select(overflow, limit, result)


_OF_ONE_OPERAND: dict[str, Callable[[Emitter, Word], Word]] = {
    "abs": lambda _, a: negate_if(sign_mask(a), a),
    "ctpop": count_ones,
    "ctlz": leading_zeros,
    "cttz": lambda emit, a: count_ones(emit, ~a & (a - 1)),
    "bswap": lambda emit, a: _reversed(emit, a, 8),
    "bitreverse": lambda emit, a: _reversed(emit, a, 1),
}


def _expand(emit: Emitter, name: str, call: Instr, operands: list[Word]) -> Value:
    if name.endswith(".with.overflow"):
        pair: Value = zero(call.type)
        for index, member in enumerate(_with_overflow(emit, name, *operands)):
            pair = emit.builder.insert_value(pair, member.value, [index])
        return pair
    if name in _OF_ONE_OPERAND:
        result = _OF_ONE_OPERAND[name](emit, operands[0])
    elif name in _KEEPS_FIRST:
        result = min_or_max(emit, name, *operands)
    elif name.endswith(".sat"):
        result = _saturating(emit, name, *operands)
    elif name in ("scmp", "ucmp"):
        above, below = (emit.compare(name[0] + order, *operands) for order in ("gt", "lt"))
        result = emit.resize(above, bits_of(call.type)) - emit.resize(below, bits_of(call.type))
    else:
        result = _funnel_shift(name, *operands)
    value: Value = result.value
    return value


class IntrinsicExpander(Rewriter):
    def __init__(self, function: Function, ctx: Context, lacks: Callable[[Instr], bool]) -> None:
        super().__init__(function, ctx)
        self._lacks = lacks

    def rewrite(self, instr: Instr) -> bool:
        name = instr.intrinsic
        if name is None or not self._lacks(instr):
            return False
        value = _expand(self.emit, name, instr, self.operands(instr))
        self.ctx.remark(instr, f"the target has no `{name}`: written in plain operations", value)
        self.replace(instr, value)
        return True
