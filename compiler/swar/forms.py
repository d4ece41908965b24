"""The forms that a vector takes while it is rewritten, and the ways from one to another.

Most operations want packed words; some are cheaper on separate lanes. Each takes its operands in
the form that it wants and leaves its result as it comes, so nothing is converted without need.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import islice
from operator import or_

from compiler.ir.types import I32, I64, IntType, VectorType
from compiler.ir.values import ConstAggregate, Constant, Value, const, const_aggregate, zero
from compiler.legalize.emitter import Emitter, bits_of, known
from compiler.legalize.memory import Place, load_words, store_words
from compiler.legalize.words import WORD_BITS, Word, ones
from compiler.swar.formulas import Formula
from compiler.swar.moves import recut, restride
from compiler.swar.packing import Packing
from compiler.swar.target import BYTE_WIDTHS, WORD_PAIR, VectorTarget

Words = list[Word]

# More would not find registers to wait in, so further lanes are cut from their word when needed.
_MOST_LOADED_LANES = 12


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
    bits: Words | None = None  # as it lay in memory, if it came from there

    def __post_init__(self) -> None:
        self.stride = self.stride or self.type.element.bits

    @property
    def packing(self) -> Packing:
        return Packing(self.stride, self.type.count)


def _chunk_sizes(bits: int) -> list[int]:
    return [min(WORD_BITS, bits - start) for start in range(0, bits, WORD_BITS)]


class Converter:
    def __init__(self, emit: Emitter, target: VectorTarget) -> None:
        self.emit = emit
        self.target = target
        self._halves: dict[Value, Words] = {}
        self._joined: dict[tuple[Value, ...], Word] = {}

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
        if form.splat or form.lanes:
            return form.splat or self.lanes(form)[index]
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

    # Words and registers

    def join(self, words: Words) -> Words:
        """The registers that hold these words."""
        rest = iter(words)
        return [
            self._pair(*islice(rest, 2)) if register is WORD_PAIR else next(rest)
            for register in self.target.registers(len(words))
        ]

    def split(self, registers: Words) -> Words:
        return [word for register in registers for word in self._unpair(register)]

    def _pair(self, *halves: Word) -> Word:
        values = tuple(half.value for half in halves)
        if all(isinstance(value, Constant) for value in values):
            return self.emit.word(const_aggregate(WORD_PAIR, values))
        pair = self._joined.get(values)
        if pair is None:
            vector: Value = zero(WORD_PAIR)
            for index, value in enumerate(values):
                vector = self.emit.builder.insert_element(vector, value, const(I32, index))
            pair, self._halves[vector] = self.emit.word(vector), list(halves)
        return self.emit.assume(pair, reduce(or_, map(self.emit.possible, values)))

    def _unpair(self, register: Word) -> Words:
        value = register.value
        if value.type is I64:
            return [register]
        if isinstance(value, ConstAggregate):
            return [self.emit.word(half) for half in value.elements]
        if value in self._halves:
            return self._halves[value]
        halves = tuple(self.emit.builder.extract_element(value, const(I32, i)) for i in (0, 1))
        self._joined[halves] = register
        return [self.emit.word(half) for half in halves]

    def parts(self, form: Form) -> Words:
        """What stands for the vector once its type is gone."""
        return (
            self.lanes(form) if self.target.scalarises(form.type) else self.join(self.words(form))
        )

    def from_parts(self, type_: VectorType, parts: Words) -> Form:
        if self.target.scalarises(type_):
            return Form(type_, lanes=parts)
        return self.from_words(type_, self.split(parts))

    def apply(
        self, formula: Formula, packing: Packing, *operands: Words, scalar: Word | None = None
    ) -> Words:
        """Run a formula on each register, with `scalar` as a last operand that all words share.

        Two words in one register use the masks of the fuller, so the other's padding is computed
        too. It is cleared again, unless the formula makes zero of zeros.
        """
        if scalar:
            operands = (*operands, [scalar] * len(packing.words))
        zeros = [self.emit.number(0)] * len(operands)
        results, layouts = [], iter(packing.words)
        for registers in zip(*map(self.join, operands), strict=True):
            own = list(islice(layouts, 2 if registers[0].value.type is WORD_PAIR else 1))
            result = formula(own[0], *registers)
            if own[0] != own[-1] and (scalar or known(formula(own[0], *zeros).value) != 0):
                result &= self._pair(*(self.emit.number(m.all) for m in own))
            results.append(result)
        return self.split(results)

    # Strings of bits, as `bitcast` and memory see them

    def to_bits(self, value: Form | Word) -> Words:
        """Its bits with no padding among them, 64 to a word."""
        if isinstance(value, Word):
            starts = range(0, bits_of(value.value.type), WORD_BITS)
            return [self.emit.resize(value >> start, WORD_BITS) for start in starts]
        sizes = Packing.of(value.type).sizes
        return value.bits or recut(self.words(value), sizes, _chunk_sizes(sum(sizes)))

    def integer_from_bits(self, type_: IntType, bits: Words) -> Word:
        pieces = [self.emit.resize(w, type_.bits) << WORD_BITS * i for i, w in enumerate(bits)]
        return reduce(or_, pieces)

    def from_bits(self, type_: VectorType, bits: Words) -> Form:
        """Any bits beyond the vector's are ignored."""
        sizes = Packing.of(type_).sizes
        form = self.from_words(type_, recut(bits, [WORD_BITS] * len(bits), sizes))
        form.bits = bits
        return form

    def load(self, type_: VectorType, place: Place) -> Form:
        """Loads it in every form that memory offers; what nothing uses is swept away."""
        size, in_pairs = self._extent(type_)
        chunks = load_words(self.emit, place, size)
        for offset in () if place.volatile else in_pairs:
            halves = tuple(chunk.value for chunk in chunks[offset // 8 : offset // 8 + 2])
            self._joined[halves] = place.plus(offset).load(self.emit, WORD_PAIR)
        form = self.from_bits(type_, chunks)
        if type_.element.bits in BYTE_WIDTHS and not place.volatile:
            offsets = range(0, size, size // type_.count)[:_MOST_LOADED_LANES]
            lanes = [place.plus(offset).load(self.emit, type_.element) for offset in offsets]
            form.lanes = lanes + [self.lane(form, i) for i in range(len(lanes), type_.count)]
        return form

    def store(self, form: Form, place: Place) -> None:
        size, in_pairs = self._extent(form.type)
        by_lane = self.target.no_swar or not form.words
        if by_lane and form.type.element.bits in BYTE_WIDTHS:
            for index, lane in enumerate(self.lanes(form)):
                place.plus(index * size // form.type.count).store(self.emit, lane)
            return
        *chunks, last = self.to_bits(form)
        bits = form.type.element.bits * form.type.count
        if form.bits and bits % 8:  # the rest of the last byte came from memory too
            last &= ones(bits % WORD_BITS)
        chunks.append(last)
        for offset, pair in zip(in_pairs, self.join(chunks[: 2 * len(in_pairs)]), strict=True):
            place.plus(offset).store(self.emit, pair)
        rest = chunks[2 * len(in_pairs) :]
        store_words(self.emit, place.plus(in_pairs.stop), size - in_pairs.stop, rest)

    def _extent(self, type_: VectorType) -> tuple[int, range]:
        """Its bytes in memory, and the offsets at which those are an SSE register's as they lie."""
        size = self.emit.function.module.layout.store_size(type_)
        is_dense = self.target.has_sse and WORD_BITS % type_.element.bits == 0
        return size, range(0, size // 16 * 16 if is_dense else 0, 16)
