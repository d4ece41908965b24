"""Each vector instruction on packed words."""

from functools import partial, reduce
from operator import and_, or_, xor

from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import VectorType
from compiler.lower.legalize.emitter import known
from compiler.lower.legalize.words import Mask, Word, ones
from compiler.lower.swar import formulas
from compiler.lower.swar.find import REDUCE, operation
from compiler.lower.swar.forms import Converter, Form, Operand, scalars_among, vectors_among
from compiler.lower.swar.moves import restride, route
from compiler.lower.swar.packing import Packing
from compiler.lower.swar.reductions import reduce_words


def power_of_two_divisor(name: str, divisor: Form) -> int | None:
    """The divisor, if this is an unsigned division by one power of two in every lane."""
    value = known(divisor.splat.value) if divisor.splat and name in ("udiv", "urem") else None
    return value if value and value.bit_count() == 1 else None


class ByWord:
    def __init__(self, converter: Converter) -> None:
        self.convert = converter
        self.emit = converter.emit
        self.registers = converter.registers
        self.packing = converter.target.packing

    def lower(self, instr: Instr, operands: list[Operand]) -> Operand:
        op, name, type_ = instr.op, operation(instr), instr.type
        vectors = vectors_among(operands)
        scalars = scalars_among(operands)
        if name.startswith(REDUCE):
            return self._reduce(name.removeprefix(REDUCE), vectors[0])
        if op is Op.EXTRACTELEMENT:
            return self._extract(vectors[0], scalars[0])
        if op is Op.INSERTELEMENT:
            return self._insert(vectors[0], *scalars)
        assert isinstance(type_, VectorType)
        if op is Op.SHUFFLEVECTOR:
            return self._shuffle(type_, instr.indices, *vectors)
        if op.is_cast:
            return self._cast(op, vectors[0], type_)
        if op is Op.ICMP:
            formula = partial(formulas.compare, instr.predicate)
            return self._apply(formula, type_, vectors, vectors[0].type.element.bits)
        if op is Op.SELECT:
            return self._apply(formulas.select, type_, vectors, type_.element.bits)
        return self._lanewise(name, type_, vectors)

    def _apply(
        self, formula: formulas.Formula, type_: VectorType, operands: list[Form], stride: int
    ) -> Form:
        words = [self.convert.words(operand, stride) for operand in operands]
        results = self.registers.apply(
            formula, Packing(stride, type_.count, self.emit.word_bits), *words
        )
        return self.convert.from_words(type_, results, stride)

    def _lanewise(self, name: str, type_: VectorType, operands: list[Form]) -> Form:
        stride = type_.element.bits
        if name in ("and", "or", "xor"):  # these work on a comparison's flags without repacking
            stride = max(operand.stride for operand in operands)
        if name == "mul" and operands[0].splat:
            operands = operands[::-1]
        splat = operands[-1].splat
        scalar = self.emit.to_word(splat) if splat else None
        packing = self.packing(type_)
        if divisor := power_of_two_divisor(name, operands[-1]):
            if name == "urem":
                pairs = zip(self.convert.words(operands[0]), packing.words, strict=True)
                kept = [word & m.each(divisor - 1, "bits below the divisor") for word, m in pairs]
                return self.convert.from_words(type_, kept)
            name, scalar = "lshr", self.emit.number(divisor.bit_length() - 1)
        if scalar and name in formulas.BY_SCALAR and stride > 1:
            words = self.convert.words(operands[0])
            results = self.registers.apply(formulas.BY_SCALAR[name], packing, words, scalar=scalar)
            return self.convert.from_words(type_, results)
        return self._apply(formulas.FORMULAS[name], type_, operands, stride)

    def _cast(self, op: Op, source: Form, type_: VectorType) -> Form:
        old, new = source.type.element.bits, type_.element.bits
        if new == 1:  # a mask, which may stay in this layout
            pairs = zip(self.convert.words(source), source.packing.words, strict=True)
            return self.convert.from_words(type_, [w << (old - 1) & m.high for w, m in pairs], old)
        packing = self.packing(type_)
        words = restride(self.convert.low_aligned(source), min(old, new), source.packing, packing)
        if op is Op.SEXT:
            words = self.registers.apply(partial(formulas.extend_sign, old), packing, words)
        return self.convert.from_words(type_, words)

    def _reduce(self, name: str, vector: Form) -> Word:
        width = vector.type.element.bits
        if width == 1 and name in ("or", "umax", "smin"):  # signed, a set bit is -1
            return self.emit.compare(
                "ne", reduce(or_, self.convert.words(vector, vector.stride)), 0
            )
        if width == 1 and name in ("and", "umin", "smax", "mul"):
            return self._all(vector)
        words = self.convert.words(vector)
        if width == 1 and self.convert.target.has_sse:  # x86-64 has a parity flag
            return self.emit.resize(self.emit.intrinsic("ctpop", reduce(xor, words)), 1)
        return self.emit.resize(reduce_words(name, self.packing(vector.type), words), width)

    def _all(self, mask: Form) -> Word:
        """Whether every flag is set. Words with equally many lanes share one comparison."""
        common: dict[int, Word] = {}
        for word, m in zip(self.convert.words(mask, mask.stride), mask.packing.words, strict=True):
            common[m.high] = word & common.get(m.high, word)
        return reduce(and_, [self.emit.compare("eq", word, full) for full, word in common.items()])

    def _shuffle(self, type_: VectorType, picks: tuple[int, ...], left: Form, right: Form) -> Form:
        packing, count = self.packing(type_), left.type.count
        if len(set(picks)) == 1:
            lane = self.convert.lane((left, right)[picks[0] // count], picks[0] % count)
            scalar = self.emit.to_word(lane)
            copies = [
                scalar * m.low if m.width > 1 else (scalar.like(0) - scalar) & m.all
                for m in packing.words
            ]
            form = self.convert.from_words(type_, copies)
            form.splat = lane
            return form
        old, lefts = self.packing(left.type), self.convert.words(left)
        places = [(pick // count, *old.position(pick % count)) for pick in picks]
        sources = [(side * len(lefts) + word, bit) for side, word, bit in places]
        words = route(lefts + self.convert.words(right), old.stride, sources, packing)
        return self.convert.from_words(type_, words)

    def _extract(self, vector: Form, index: Word) -> Word:
        width, index = vector.type.element.bits, self.emit.to_word(index)
        words, packing = self.convert.low_aligned(vector), vector.packing
        word, within = words[0], index
        for number, other in enumerate(words[1:], 1):
            first = number * packing.per_word
            is_past = self.emit.compare("uge", index, first)
            word = self.emit.select(is_past, other, word).named("word")
            within = self.emit.select(is_past, index - first, within)
        if packing.per_word.bit_count() == 1:
            within = index & (packing.per_word - 1)
        return self.emit.resize(word >> (within * packing.stride).named("position"), width)

    def _insert(self, vector: Form, lane: Word, index: Word) -> Form:
        packing, words = self.packing(vector.type), list(self.convert.words(vector))
        index, lane = self.emit.to_word(index), self.emit.to_word(lane)
        constant = known(index.value)
        for number, m in enumerate(packing.words):
            if constant is None or constant // packing.per_word == number:
                within, word = index - number * packing.per_word, words[number]
                is_here = self.emit.compare("ult", within, m.filled).named("is.here")
                position = (within * m.width).named("position")
                hole = word.like(Mask(ones(m.width), "one lane")) << position
                words[number] = self.emit.select(is_here, word & ~hole | lane << position, word)
        return self.convert.from_words(vector.type, words)
