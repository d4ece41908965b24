"""Formulas on words, written with Python's operators and independent of what evaluates them.

A `Machine` gives the operators their meaning. The one in emitter.py emits IR; given constants, it
computes values. The tests have one that builds Z3 terms, so the formula that is proved is the one
that is compiled.
"""

from __future__ import annotations

from typing import Any, Protocol

from compiler.ir.ops import Op

BYTE_WIDTHS = (8, 16, 32, 64)  # those that machines load, store and compute in
INLINE_WORDS = 4  # beyond this many, products and shifts go through memory to stay short


def ones(bits: int) -> int:
    return (1 << bits) - 1


def word_count(bits: int, word_bits: int) -> int:
    return -(-bits // word_bits)


class Mask(int):
    """A constant that can tell a reader what it selects."""

    name: str

    def __new__(cls, value: int, name: str) -> Mask:
        mask = super().__new__(cls, value)
        mask.name = name
        return mask


class Machine(Protocol):
    def constant(self, value: int, like: Any) -> Any:
        """`value`, wrapped to the type of `like`."""

    def binary(self, op: Op, left: Any, right: Any) -> Any: ...

    def name(self, value: Any, name: str) -> None: ...


class Word:
    """An unsigned integer of a machine. Arithmetic wraps, and `>>` shifts zeros in."""

    __slots__ = ("machine", "value")

    def __init__(self, machine: Machine, value: Any) -> None:
        self.machine = machine
        self.value = value

    def like(self, other: Word | int) -> Word:
        """`other` as a word of this one's machine and type."""
        if isinstance(other, Word):
            return other
        return Word(self.machine, self.machine.constant(other, self.value))

    def apply(self, op: Op, other: Word | int) -> Word:
        return Word(self.machine, self.machine.binary(op, self.value, self.like(other).value))

    def named(self, name: str) -> Word:
        self.machine.name(self.value, name)
        return self

    def __add__(self, other: Word | int) -> Word:
        return self.apply(Op.ADD, other)

    def __sub__(self, other: Word | int) -> Word:
        return self.apply(Op.SUB, other)

    def __mul__(self, other: Word | int) -> Word:
        return self.apply(Op.MUL, other)

    def __and__(self, other: Word | int) -> Word:
        return self.apply(Op.AND, other)

    def __or__(self, other: Word | int) -> Word:
        return self.apply(Op.OR, other)

    def __xor__(self, other: Word | int) -> Word:
        return self.apply(Op.XOR, other)

    def __lshift__(self, other: Word | int) -> Word:
        return self.apply(Op.SHL, other)

    def __rshift__(self, other: Word | int) -> Word:
        return self.apply(Op.LSHR, other)

    def __invert__(self) -> Word:
        return self.apply(Op.XOR, -1)

    def ashr(self, other: Word | int) -> Word:
        return self.apply(Op.ASHR, other)


Words = list[Word]


def reverse_fields(word: Word, size: int, count: int) -> Word:
    """Reverse `count` fields of `size` bits: swap the halves, then the halves of each half, …"""
    starts = [0]
    while count > 1:
        half = count // 2
        distance = (count - half) * size
        lower = Mask(sum(ones(half * size) << start for start in starts), "lower halves")
        swapped = (word & lower) << distance | (word >> distance) & lower
        starts += [start + distance for start in starts]
        # The middle field of an odd count is in its place already.
        middle = ones(max(starts) + half * size) & ~(lower | lower << distance)
        word = (swapped | word & Mask(middle, "lanes in place")).named("swapped")
        count = half
    return word
