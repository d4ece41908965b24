"""What each operation computes, written once over an abstract word.

A *word* is an unbounded integer: a Python `int`, or any object with the same operators, the same
`bit_length` and `bit_count`, and a method `choose`. The kind of word decides what running a meaning
does. On `int`s it folds constants, on the interpreter's words it writes Python source, and on Z3's
it builds a formula. So a meaning never tests a word with `if`: it calls `choose`.

Operands and results are unsigned, and fit their types. A vector, array or struct is a tuple.
`//` and `%` are only given words that are not negative; on `int`s, a zero divisor raises
ZeroDivisionError.

A shift by the width or more is poison in LLVM. Here it has some value, which may differ between
engines, and never faults; these meanings shift all the bits out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any

from compiler.ir.types import VectorType

if TYPE_CHECKING:
    from compiler.ir.nodes import Instr

Word = Any
Meaning = Callable[..., Any]


class Widths:
    """The widths of one lane of an operation: `bits` is the operands', `mask` the result's."""

    __slots__ = ("bits", "mask", "sign_bit")

    def __init__(self, bits: int, result_bits: int) -> None:
        self.bits = bits
        self.sign_bit = 1 << bits - 1
        self.mask = (1 << result_bits) - 1

    def signed(self, operand: Word) -> Word:
        """The operand read as two's complement."""
        return (operand ^ self.sign_bit) - self.sign_bit

    def wrap(self, exact: Word) -> Word:
        """As many low bits as the result has."""
        return exact & self.mask


widths = lru_cache(maxsize=256)(Widths)


def choose(condition: Word, if_true: Word, if_false: Word) -> Word:
    if isinstance(condition, int):
        return if_true if condition else if_false
    return condition.choose(if_true, if_false)


def _min(a: Word, b: Word) -> Word:
    return choose(a < b, a, b)


# The meanings of one lane. Each takes the widths, then the operands.


def add(w: Widths, a: Word, b: Word) -> Word:
    return w.wrap(a + b)


def sub(w: Widths, a: Word, b: Word) -> Word:
    return w.wrap(a - b)


def mul(w: Widths, a: Word, b: Word) -> Word:
    return w.wrap(a * b)


def udiv(_: Widths, a: Word, b: Word) -> Word:
    return a // b


def urem(_: Widths, a: Word, b: Word) -> Word:
    return a % b


def sdiv(w: Widths, a: Word, b: Word) -> Word:
    """Rounds towards zero. The quotient is negative if the signs differ."""
    quotient = abs(w.signed(a)) // abs(w.signed(b))
    return w.wrap(choose((a ^ b) < w.sign_bit, quotient, -quotient))


def srem(w: Widths, a: Word, b: Word) -> Word:
    """The remainder has the dividend's sign."""
    remainder = abs(w.signed(a)) % abs(w.signed(b))
    return w.wrap(choose(a < w.sign_bit, remainder, -remainder))


def and_(_: Widths, a: Word, b: Word) -> Word:
    return a & b


def or_(_: Widths, a: Word, b: Word) -> Word:
    return a | b


def xor(_: Widths, a: Word, b: Word) -> Word:
    return a ^ b


def shl(w: Widths, a: Word, amount: Word) -> Word:
    return w.wrap(a << _min(amount, w.bits))


def lshr(w: Widths, a: Word, amount: Word) -> Word:
    return a >> _min(amount, w.bits)


def ashr(w: Widths, a: Word, amount: Word) -> Word:
    return w.wrap(w.signed(a) >> _min(amount, w.bits))


def resize(w: Widths, a: Word) -> Word:
    """Drops high bits, or adds zeros."""
    return w.wrap(a)


def sext(w: Widths, a: Word) -> Word:
    return w.wrap(w.signed(a))


def select(_: Widths, condition: Word, if_true: Word, if_false: Word) -> Word:
    return choose(condition, if_true, if_false)


COMPARISONS: dict[str, Meaning] = {
    "eq": lambda _, a, b: a == b,
    "ne": lambda _, a, b: a != b,
    "ult": lambda _, a, b: a < b,
    "ule": lambda _, a, b: a <= b,
    "ugt": lambda _, a, b: a > b,
    "uge": lambda _, a, b: a >= b,
    "slt": lambda w, a, b: w.signed(a) < w.signed(b),
    "sle": lambda w, a, b: w.signed(a) <= w.signed(b),
    "sgt": lambda w, a, b: w.signed(a) > w.signed(b),
    "sge": lambda w, a, b: w.signed(a) >= w.signed(b),
}


# The pure intrinsics, also for one lane


def umin(_: Widths, a: Word, b: Word) -> Word:
    return choose(a < b, a, b)


def umax(_: Widths, a: Word, b: Word) -> Word:
    return choose(a > b, a, b)


def smin(w: Widths, a: Word, b: Word) -> Word:
    return choose(w.signed(a) < w.signed(b), a, b)


def smax(w: Widths, a: Word, b: Word) -> Word:
    return choose(w.signed(a) > w.signed(b), a, b)


def ucmp(w: Widths, a: Word, b: Word) -> Word:
    return w.wrap((a > b) - (a < b))


def scmp(w: Widths, a: Word, b: Word) -> Word:
    return ucmp(w, w.signed(a), w.signed(b))


def abs_(w: Widths, a: Word, _poison_flag: Word = 0) -> Word:
    return abs(w.signed(a))


def ctpop(_: Widths, a: Word) -> Word:
    return a.bit_count()


def ctlz(w: Widths, a: Word, _poison_flag: Word = 0) -> Word:
    return w.bits - a.bit_length()


def cttz(w: Widths, a: Word, _poison_flag: Word = 0) -> Word:
    """`a & -a` is the lowest set bit, so one less has a one for each trailing zero."""
    return w.wrap((a & -a) - 1).bit_count()


def reverse(field_bits: int, w: Widths, a: Word) -> Word:
    """Reverses the order of the fields: swaps neighbours, then neighbouring pairs, and so on."""
    swaps, padding = _swaps(field_bits, w.bits)
    for distance, lower in swaps:
        a = (a & lower) << distance | (a >> distance) & lower
    return w.wrap(a >> padding)


@lru_cache(maxsize=64)
def _swaps(field_bits: int, bits: int) -> tuple[list[tuple[int, int]], int]:
    """Each swap's distance and mask, and the bits that round the width up to a power of two."""
    steps = (bits - 1).bit_length()
    padded = 1 << steps
    distances = [1 << step for step in range(steps) if 1 << step >= field_bits]
    return [(d, ((1 << padded) - 1) // ((1 << d) + 1)) for d in distances], padded - bits


def fshl(w: Widths, high: Word, low: Word, amount: Word) -> Word:
    return w.wrap((high << w.bits | low) << amount % w.bits >> w.bits)


def fshr(w: Widths, high: Word, low: Word, amount: Word) -> Word:
    return w.wrap((high << w.bits | low) >> amount % w.bits)


def unsigned_saturating(operator: Meaning, w: Widths, a: Word, b: Word) -> Word:
    exact = operator(a, b)
    return choose(exact < 0, 0, _min(exact, w.mask))


def signed_saturating(operator: Meaning, w: Widths, a: Word, b: Word) -> Word:
    exact = operator(w.signed(a), w.signed(b))
    return w.wrap(choose(exact < -w.sign_bit, -w.sign_bit, _min(exact, w.sign_bit - 1)))


def unsigned_with_overflow(operator: Meaning, w: Widths, a: Word, b: Word) -> tuple[Word, Word]:
    exact = operator(a, b)
    result = w.wrap(exact)
    return result, result != exact


def signed_with_overflow(operator: Meaning, w: Widths, a: Word, b: Word) -> tuple[Word, Word]:
    exact = operator(w.signed(a), w.signed(b))
    result = w.wrap(exact)
    return result, w.signed(result) != exact


# The meanings of whole values. Each takes the instruction, then the operands.


def bitcast(instr: Instr, value: Word) -> Word:
    """The same bits, with lane 0 lowest."""
    old, new = instr.args[0].type, instr.type
    if isinstance(old, VectorType):
        value = sum(lane << index * old.element.bits for index, lane in enumerate(value))
    if not isinstance(new, VectorType):
        return value
    return tuple(value >> index * new.element.bits & new.element.mask for index in range(new.count))


def extractvalue(instr: Instr, aggregate: Word) -> Word:
    return reduce(lambda outer, index: outer[index], instr.indices, aggregate)


def insertvalue(instr: Instr, aggregate: Word, value: Word) -> Word:
    return _replace(aggregate, instr.indices, value)


def _replace(aggregate: Word, path: Sequence[int], value: Word) -> Word:
    index = path[0]
    member = _replace(aggregate[index], path[1:], value) if path[1:] else value
    return (*aggregate[:index], member, *aggregate[index + 1 :])


def extractelement(_: Instr, vector: Word, index: Word) -> Word:
    """Past the end, where LLVM gives poison, zero."""
    if isinstance(index, int) and index < len(vector):  # a known index needs no search
        return vector[index]
    return sum(choose(index == at, lane, 0) for at, lane in enumerate(vector))


def insertelement(_: Instr, vector: Word, value: Word, index: Word) -> Word:
    """Past the end, where LLVM gives poison, the vector unchanged."""
    if isinstance(index, int) and index < len(vector):
        return _replace(vector, (index,), value)
    return tuple(choose(index == at, value, lane) for at, lane in enumerate(vector))


def shufflevector(instr: Instr, left: Word, right: Word) -> Word:
    return tuple(map((left + right).__getitem__, instr.indices))
