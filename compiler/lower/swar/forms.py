"""The forms that a vector takes while it is rewritten, and the ways from one to another.

Most operations want packed words; some are cheaper on separate lanes. Each takes its operands in
the form that it needs and leaves its result unconverted, so nothing is converted without need.
"""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from compiler.ir.types import Type, VectorType
from compiler.ir.values import ConstAggregate, Constant
from compiler.lower.legalize.emitter import Emitter, bits_of, known
from compiler.lower.legalize.words import WORD_BITS, Word, Words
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
    words: Words | None = None
    stride: int = 0
    lanes: Words | None = None
    splat: Word | None = None
    bits: Words | None = None  # in the layout of memory, if it was loaded or bitcast

    def __post_init__(self) -> None:
        self.stride = self.stride or self.type.element.bits

    @property
    def packing(self) -> Packing:
        return Packing(self.stride, self.type.count)


Operand = Form | Word


def vectors_among(operands: list[Operand]) -> list[Form]:
    return [operand for operand in operands if isinstance(operand, Form)]


def scalars_among(operands: list[Operand]) -> Words:
    return [operand for operand in operands if isinstance(operand, Word)]


class Converter:
    def __init__(self, emit: Emitter, target: VectorTarget) -> None:
        self.emit = emit
        self.target = target
        self.registers = Registers(emit, target)

    def constant(self, vector: Constant) -> Form:
        assert isinstance(vector, ConstAggregate) and isinstance(vector.type, VectorType)
        form = Form(vector.type, lanes=[self.emit.word(lane) for lane in vector.elements])
        if known(vector) is not None:
            form.splat = self.lane(form, 0)
        if not self.target.scalarises(form.type):
            form.words = self.words(form)
        return form

    def from_words(self, type_: VectorType, words: Words, stride: int = 0) -> Form:
        form = Form(type_, words, stride)
        for word, m in zip(words, form.packing.words, strict=True):
            self.emit.assume(word, m.high if type_.element.bits == 1 else m.all)
        return form

    # Words and lanes

    def words(self, form: Form, stride: int = 0) -> Words:
        width = form.type.element.bits
        packing = Packing(stride or width, form.type.count)
        if form.words and form.stride == packing.stride:
            return form.words
        if form.lanes:
            words = [self.emit.number(0)] * len(packing.words)
            for index, lane in enumerate(form.lanes):
                word, bit = packing.position(index)
                words[word] |= self.emit.resize(lane, WORD_BITS) << (bit + packing.stride - width)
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
            chunk, skip = divmod(index * width, WORD_BITS)
            straddles = skip + width > WORD_BITS
            rest = form.bits[chunk + 1] << (WORD_BITS - skip) if straddles else 0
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
            return Form(type_, lanes=parts)
        return self.from_words(type_, self.registers.split(parts))

    # Strings of bits, as `bitcast` and memory see them

    def bitcast(self, source: Operand, type_: Type) -> Operand:
        bits = self.to_bits(source)
        if isinstance(type_, VectorType):
            return self.from_bits(type_, bits)
        pieces = [self.emit.resize(w, bits_of(type_)) << WORD_BITS * i for i, w in enumerate(bits)]
        integer: Word = reduce(or_, pieces)
        return integer

    def to_bits(self, value: Operand) -> Words:
        """Its bits with no padding among them, 64 to a word."""
        if isinstance(value, Word):
            starts = range(0, bits_of(value.value.type), WORD_BITS)
            return [self.emit.resize(value >> start, WORD_BITS) for start in starts]
        if value.bits:
            return value.bits
        sizes = Packing.of(value.type).sizes
        total = sum(sizes)
        chunks = [min(WORD_BITS, total - start) for start in range(0, total, WORD_BITS)]
        return recut(self.words(value), sizes, chunks)

    def from_bits(self, type_: VectorType, bits: Words) -> Form:
        """Any bits beyond the vector's are ignored."""
        sizes = Packing.of(type_).sizes
        form = self.from_words(type_, recut(bits, [WORD_BITS] * len(bits), sizes))
        form.bits = bits
        return form
