"""Words in registers: one to each on RISC-V, and on x86-64 two to an SSE register."""

from functools import reduce
from operator import or_

from compiler.ir.builder import Builder
from compiler.ir.types import I32, VectorType
from compiler.ir.values import ConstAggregate, Constant, Value, const, const_aggregate, zero
from compiler.lower.legalize.emitter import Emitter, known
from compiler.lower.legalize.words import Word, Words
from compiler.lower.swar.formulas import Formula
from compiler.lower.swar.packing import Packing
from compiler.lower.swar.target import WORD_PAIR, VectorTarget


def elements_of(builder: Builder, vector: Value) -> list[Value]:
    assert isinstance(vector.type, VectorType)
    return [builder.extract_element(vector, const(I32, i)) for i in range(vector.type.count)]


def vector_of(builder: Builder, type_: VectorType, elements: list[Value]) -> Value:
    vector: Value = zero(type_)
    for index, element in enumerate(elements):
        vector = builder.insert_element(vector, element, const(I32, index))
    return vector


class Registers:
    """Remembers which words each pair holds, so that splitting and joining again makes no code."""

    def __init__(self, emit: Emitter, target: VectorTarget) -> None:
        self.emit = emit
        self.target = target
        self._halves: dict[Value, Words] = {}
        self._pairs: dict[tuple[Value, ...], Word] = {}

    def join(self, words: Words) -> Words:
        """The registers that hold these words."""
        groups = self.target.by_register(words)
        return [self._pair(group) if len(group) == 2 else group[0] for group in groups]

    def split(self, registers: Words) -> Words:
        return [word for register in registers for word in self._words_in(register)]

    def remember(self, pair: Word, halves: Words) -> None:
        self._pairs[tuple(half.value for half in halves)] = pair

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
        layouts = self.target.by_register(packing.words)
        results = []
        for lanes, *registers in zip(layouts, *map(self.join, operands), strict=True):
            result = formula(lanes[0], *registers)
            if lanes[0] != lanes[-1] and (scalar or known(formula(lanes[0], *zeros).value) != 0):
                result &= self._pair([self.emit.number(m.all) for m in lanes])
            results.append(result)
        return self.split(results)

    def _pair(self, halves: Words) -> Word:
        values = [half.value for half in halves]
        if all(isinstance(value, Constant) for value in values):
            return self.emit.word(const_aggregate(WORD_PAIR, values))
        pair = self._pairs.get(tuple(values))
        if pair is None:
            pair = self.emit.word(vector_of(self.emit.builder, WORD_PAIR, values))
            self._halves[pair.value] = halves
        return self.emit.assume(pair, reduce(or_, map(self.emit.possible, values)))

    def _words_in(self, register: Word) -> Words:
        value = register.value
        if value.type is not WORD_PAIR:
            return [register]
        if isinstance(value, ConstAggregate):
            return [self.emit.word(half) for half in value.elements]
        if value in self._halves:
            return self._halves[value]
        halves = [self.emit.word(half) for half in elements_of(self.emit.builder, value)]
        self.remember(register, halves)
        return halves
