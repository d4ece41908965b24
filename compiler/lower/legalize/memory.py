"""Loads and stores of any number of bytes as little-endian words, touching no other byte."""

from typing import NamedTuple

from compiler.ir.layout import Layout
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, Type, int_type
from compiler.ir.values import Value, const
from compiler.lower.legalize.emitter import Emitter
from compiler.lower.legalize.words import Word, Words


class Place(NamedTuple):
    """`offset` bytes past `base`, which is a multiple of `align`."""

    base: Value
    align: int
    offset: int = 0
    volatile: bool = False

    @classmethod
    def of(cls, access: Instr, layout: Layout) -> "Place":
        type_ = access.type if access.op is Op.LOAD else access.args[0].type
        return cls(access.args[-1], access.align or layout.align(type_), 0, access.volatile)

    def plus(self, offset: int) -> "Place":
        return self._replace(offset=self.offset + offset)

    def address(self, emit: Emitter) -> Value:
        if not self.offset:
            return self.base
        return emit.builder.gep(I8, self.base, [const(emit.word_type, self.offset)])

    def load(self, emit: Emitter, type_: Type) -> Word:
        return emit.word(self._mark(emit.builder.load(type_, self.address(emit))))

    def store(self, emit: Emitter, word: Word) -> None:
        self._mark(emit.builder.store(word.value, self.address(emit)))

    def _mark(self, access: Instr) -> Instr:
        either = self.align | self.offset
        access.align, access.volatile = either & -either, self.volatile
        return access


def _pieces(size: int) -> list[tuple[int, int]]:
    """The offsets and sizes of at most two accesses that cover 1 to 8 bytes; for 7 they overlap."""
    first = 1 << (size.bit_length() - 1)
    if first == size:
        return [(0, size)]
    second = 1 << (size - first - 1).bit_length()
    return [(0, first), (size - second, second)]


def load_words(emit: Emitter, place: Place, size: int) -> Words:
    words, step = [], emit.word_bits // 8
    for start in range(0, size, step):
        word = emit.number(0)
        for offset, length in _pieces(min(step, size - start)):
            piece = place.plus(start + offset).load(emit, int_type(8 * length))
            word |= emit.to_word(piece) << 8 * offset
        words.append(word)
    return words


def store_words(emit: Emitter, place: Place, size: int, words: Words) -> None:
    step = emit.word_bits // 8
    for start, word in zip(range(0, size, step), words, strict=True):
        for offset, length in _pieces(min(step, size - start)):
            place.plus(start + offset).store(emit, emit.resize(word >> 8 * offset, 8 * length))
