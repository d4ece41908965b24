"""Arithmetic on integers that are lists of words, least significant first."""

from functools import reduce
from itertools import pairwise
from operator import or_

from compiler.ir.ops import Op
from compiler.ir.types import I1, int_type
from compiler.ir.values import Value, const
from compiler.lower.legalize.emitter import Emitter, known, resized
from compiler.lower.legalize.memory import Place, load_words, store_words
from compiler.lower.legalize.words import Word, Words


def add(emit: Emitter, left: Words, right: Words) -> Words:
    """A sum that wrapped is less than its operands: that is the carry."""
    carry, result = emit.number(0, I1), []
    for a, b in zip(left, right, strict=True):
        carried = emit.to_word(carry)
        partial = a + b
        result.append(partial + carried)
        carry = emit.compare("ult", partial, b) | emit.compare("ult", result[-1], carried)
    return result


def subtract(emit: Emitter, left: Words, right: Words) -> Words:
    borrow, result = emit.number(0, I1), []
    for a, b in zip(left, right, strict=True):
        borrowed = emit.to_word(borrow)
        result.append(a - b - borrowed)
        borrow = emit.compare("ult", a, b) | emit.compare("ult", a - b, borrowed)
    return result


def high_product(emit: Emitter, a: Word, b: Word, signed: bool = False) -> Word:
    """The upper word of `a * b`, in the one form of two-word value that the back end takes."""
    twice = 2 * emit.word_bits
    if known(a.value) is not None:
        a, b = b, a
    if known(a.value) is not None or known(b.value) == 0:
        product = emit.resize(a, twice, signed) * emit.resize(b, twice, signed)
        return emit.to_word(product >> emit.word_bits)
    builder = emit.builder  # the emitter would fold the extensions into what came before
    x = resized(builder, a.value, twice, signed)
    is_constant = known(b.value) is not None
    y = (
        emit.resize(b, twice, signed).value
        if is_constant
        else resized(builder, b.value, twice, signed)
    )
    upper = builder.binary(
        Op.LSHR, builder.binary(Op.MUL, x, y), const(int_type(twice), emit.word_bits)
    )
    return emit.word(builder.cast(Op.TRUNC, upper, emit.word_type))


def multiply(emit: Emitter, left: Words, right: Words) -> Words:
    """Long multiplication: each word of `right` adds a row of low halves and one of high halves."""
    total = [emit.number(0)] * len(left)
    for place, b in enumerate(right):
        factors = left[: len(left) - place]
        total[place:] = add(emit, total[place:], [a * b for a in factors])
        highs = [high_product(emit, a, b) for a in factors[:-1]]
        total[place + 1 :] = add(emit, total[place + 1 :], highs)
    return total


def shift(emit: Emitter, op: Op, words: Words, amount: Word) -> Words:
    """First by less than a word, then by 1, 2, 4, … whole words for the amount's higher bits."""
    if len(words) == 1:
        return [words[0].apply(op, amount)]
    fill, result = _fill(emit, op, words), _shift_bits(emit, op, words, amount)
    # In this order, words always move towards the front of the list.
    order = -1 if op is Op.SHL else 1
    result = result[::order]
    for step in (1 << power for power in range((len(words) - 1).bit_length())):
        wanted = emit.compare("ne", amount & (step * emit.word_bits), 0)
        if known(wanted.value) != 0:
            moved = result[step:] + [fill] * step
            result = [emit.select(wanted, new, old) for new, old in zip(moved, result, strict=True)]
    return result[::order]


def shift_through_memory(emit: Emitter, op: Op, words: Words, amount: Word, buffer: Value) -> Words:
    """Store the words beside as many fill words, and load them again at an offset."""
    count, fill = len(words), [_fill(emit, op, words)] * len(words)
    stored = fill + words if op is Op.SHL else words + fill
    size = emit.word_bits // 8
    store_words(emit, Place(buffer, size), 2 * size * count, stored)
    whole = amount >> emit.word_bits.bit_length() - 1
    # Clamp the offset, or an oversized shift would read outside the buffer.
    whole = emit.select(emit.compare("ult", whole, count), whole, whole.like(count))
    start = whole.like(count) - whole if op is Op.SHL else whole
    first = emit.builder.gep(emit.word_type, buffer, [start.value])
    moved = load_words(emit, Place(first, size), size * count)
    return _shift_bits(emit, op, moved, amount)


def _fill(emit: Emitter, op: Op, words: Words) -> Word:
    return words[-1].ashr(emit.word_bits - 1) if op is Op.ASHR else emit.number(0)


def _shift_bits(emit: Emitter, op: Op, words: Words, amount: Word) -> Words:
    """By the amount, modulo the bits of a word."""
    bits = amount & (emit.word_bits - 1)
    if known(bits.value) == 0:
        return words
    order, away, back = (-1, Op.SHL, Op.LSHR) if op is Op.SHL else (1, Op.LSHR, Op.SHL)
    source = words[::order]
    result = [
        word.apply(away, bits) | _bits_shifted_in(emit, neighbour, back, bits)
        for word, neighbour in pairwise(source)
    ]
    return [*result, source[-1].apply(op, bits)][::order]


def _bits_shifted_in(emit: Emitter, neighbour: Word, op: Op, bits: Word) -> Word:
    """`neighbour` shifted by a word less `bits`: in two steps, as no shift goes by a word."""
    constant = known(bits.value)
    if constant is not None:
        return neighbour.apply(op, emit.word_bits - constant)
    return neighbour.apply(op, 1).apply(op, bits ^ (emit.word_bits - 1))


def compare(emit: Emitter, predicate: str, left: Words, right: Words) -> Word:
    """The highest words that differ decide. Only the top ones have a sign."""
    if len(left) == 1:
        return emit.compare(predicate, left[0], right[0])
    pairs = list(zip(left, right, strict=True))
    if predicate in ("eq", "ne"):
        return emit.compare(predicate, reduce(or_, [a ^ b for a, b in pairs]), 0)
    unsigned = f"u{predicate[1:]}"
    result = emit.compare(unsigned, *pairs[0])
    for index, (a, b) in enumerate(pairs[1:], 2):
        here = emit.compare(predicate if index == len(pairs) else unsigned, a, b)
        result = emit.select(emit.compare("eq", a, b), result, here)
    return result
