"""The forms that a vector takes while it is rewritten, and the ways from one to another.

Most operations want packed words; some are cheaper on separate lanes. Each takes its operands in
the form that it needs and leaves its result unconverted, so nothing is converted without need.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import count
from operator import or_

from compiler.ir.types import Type, VectorType, int_type
from compiler.ir.values import ConstAggregate, Constant
from compiler.lower.legalize.emitter import Emitter, bits_of, known
from compiler.lower.legalize.words import Word, Words, word_count
from compiler.lower.swar.moves import recut, restride
from compiler.lower.swar.packing import Packing
from compiler.lower.swar.registers import Registers
from compiler.lower.swar.target import VectorTarget


@dataclass
class Form:
    """A vector as words, as lanes, or as both.

    A mask (`<N x i1>`) keeps the layout of the vectors that were compared: its words are flags, a
    wider `stride` apart. `splat` is the value of every lane, if they are known to be the same.
    """

    type: VectorType
    word_bits: int
    words: Words | None = None
    stride: int = 0
    lanes: Words | None = None
    splat: Word | None = None
    bits: Words | None = None  # in the layout of memory, if it was loaded or bitcast

    def __post_init__(self) -> None:
        self.stride = self.stride or self.type.element.bits

    @property
    def packing(self) -> Packing:
        return Packing(self.stride, self.type.count, self.word_bits)


Operand = Form | Word


def vectors_among(operands: list[Operand]) -> list[Form]:
    return [operand for operand in operands if isinstance(operand, Form)]


def scalars_among(operands: list[Operand]) -> Words:
    return [operand for operand in operands if isinstance(operand, Word)]


class Converter:
    def __init__(self, emit: Emitter, target: VectorTarget) -> None:
        self.emit = emit
        self.target = target
        self.word_bits = emit.word_bits
        self.registers = Registers(emit, target)

    def constant(self, vector: Constant) -> Form:
        assert isinstance(vector, ConstAggregate) and isinstance(vector.type, VectorType)
        form = Form(
            vector.type, self.word_bits, lanes=[self.emit.word(lane) for lane in vector.elements]
        )
        if known(vector) is not None:
            form.splat = self.lane(form, 0)
        if not self.target.scalarises(form.type):
            form.words = self.words(form)
        return form

    def from_words(self, type_: VectorType, words: Words, stride: int = 0) -> Form:
        form = Form(type_, self.word_bits, words, stride)
        for word, m in zip(words, form.packing.words, strict=True):
            self.emit.assume(word, m.high if type_.element.bits == 1 else m.all)
        return form

    # Words and lanes

    def words(self, form: Form, stride: int = 0) -> Words:
        width = form.type.element.bits
        packing = Packing(stride or width, form.type.count, self.word_bits)
        if form.words and form.stride == packing.stride:
            return form.words
        if form.lanes:
            words = [self.emit.number(0)] * len(packing.words)
            for index, lane in enumerate(form.lanes):
                word, bit = packing.position(index)
                words[word] |= self.emit.to_word(lane) << (bit + packing.stride - width)
            return words
        moved = restride(self.low_aligned(form), width, form.packing, packing)
        return [word << (packing.stride - width) for word in moved]

    def low_aligned(self, form: Form) -> Words:
        """Words in the form's own packing, with a mask's flags moved to the bottom of the lane."""
        gap = form.stride - form.type.element.bits
        return [word >> gap for word in self.words(form, form.stride)]

    def lane(self, form: Form, index: int) -> Word:
        if form.splat:
            return form.splat
        if form.lanes:
            return form.lanes[index]
        width, (word, bit) = form.type.element.bits, form.packing.position(index)
        if form.bits:
            chunk, skip = divmod(index * width, self.word_bits)
            straddles = skip + width > self.word_bits
            rest = form.bits[chunk + 1] << (self.word_bits - skip) if straddles else 0
            return self.emit.resize(form.bits[chunk] >> skip | rest, width)
        shifted = self.words(form, form.stride)[word] >> (bit + form.stride - width)
        return self.emit.resize(shifted, width)

    def lanes(self, form: Form) -> Words:
        return form.lanes or [self.lane(form, index) for index in range(form.type.count)]

    # The parts that phis and calls pass on

    def parts(self, form: Form) -> Words:
        """What stands for the vector once its type is gone."""
        if self.target.scalarises(form.type):
            return self.lanes(form)
        return self.registers.join(self.words(form))

    def from_parts(self, type_: VectorType, parts: Words) -> Form:
        if self.target.scalarises(type_):
            return Form(type_, self.word_bits, lanes=parts)
        return self.from_words(type_, self.registers.split(parts))

    # Strings of bits, as `bitcast` and memory see them

    def bitcast(self, source: Operand, type_: Type) -> Operand:
        bits = self.to_bits(source)
        if isinstance(type_, VectorType):
            return self.from_bits(type_, bits)
        pieces = [
            self.emit.resize(w, bits_of(type_)) << self.word_bits * i for i, w in enumerate(bits)
        ]
        integer: Word = reduce(or_, pieces)
        return integer

    def to_bits(self, value: Operand) -> Words:
        """Its bits with no padding among them, in whole words."""
        if isinstance(value, Word):
            starts = range(0, bits_of(value.value.type), self.word_bits)
            return [self.emit.to_word(value >> start) for start in starts]
        if value.bits:
            return value.bits
        if value.type.element.bits > self.word_bits:
            return self._regroup(self.lanes(value), self.word_bits)
        sizes = self.target.packing(value.type).sizes
        total = sum(sizes)
        chunks = [min(self.word_bits, total - start) for start in range(0, total, self.word_bits)]
        return recut(self.words(value), sizes, chunks)

    def from_bits(self, type_: VectorType, bits: Words) -> Form:
        """Any bits beyond the vector's are ignored."""
        if type_.element.bits > self.word_bits:
            lanes = self._regroup(bits, type_.element.bits)[: type_.count]
            return Form(type_, self.word_bits, lanes=lanes)
        sizes = self.target.packing(type_).sizes
        form = self.from_words(type_, recut(bits, [self.word_bits] * len(bits), sizes))
        form.bits = bits
        return form

    def _regroup(self, integers: Words, new: int) -> Words:
        """The same string of bits, in integers of another width."""
        old, resize = bits_of(integers[0].value.type), self.emit.resize
        result = [self.emit.number(0, int_type(new))] * word_count(old * len(integers), new)
        for start, integer in zip(count(0, old), integers):
            for index in range(start // new, word_count(start + old, new)):
                ahead = start - index * new
                result[index] |= resize(integer >> max(0, -ahead), new) << max(0, ahead)
        return result
