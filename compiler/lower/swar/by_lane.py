"""Each vector instruction as one scalar instruction per lane."""

from dataclasses import replace
from functools import partial, reduce

from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import VectorType
from compiler.lower.legalize.emitter import bits_of, known
from compiler.lower.legalize.words import Word, Words
from compiler.lower.swar.find import REDUCE, operation
from compiler.lower.swar.forms import Converter, Form, Operand, scalars_among, vectors_among

_SIGNED = ("sdiv", "srem", "ashr")


class ByLane:
    def __init__(self, converter: Converter) -> None:
        self.convert = converter
        self.emit = converter.emit

    def lower(self, instr: Instr, operands: list[Operand]) -> Operand:
        op, name = instr.op, operation(instr)
        forms = vectors_among(operands)
        if op is Op.SHUFFLEVECTOR:  # extracting a lane from its word is as cheap as loading it
            forms = [replace(form, lanes=None) if form.bits else form for form in forms]
        vectors = [self.convert.lanes(form) for form in forms]
        scalars = scalars_among(operands)
        if name.startswith(REDUCE):
            return self._reduce(name.removeprefix(REDUCE), vectors[0])
        if op is Op.EXTRACTELEMENT:
            chosen = vectors[0][0]
            for number, lane in enumerate(vectors[0][1:], 1):
                chosen = self.emit.select(self._is(scalars[0], number), lane, chosen)
            return chosen
        assert isinstance(instr.type, VectorType)
        rows = zip(*vectors, strict=True)
        if op is Op.INSERTELEMENT:
            lanes = self._insert(vectors[0], *scalars)
        elif op is Op.SHUFFLEVECTOR:
            both = vectors[0] + vectors[1]
            lanes = [both[pick] for pick in instr.indices]
        elif op.is_cast:
            lanes = [self.emit.resize(a, bits_of(instr.type), op is Op.SEXT) for a in vectors[0]]
        elif op is Op.ICMP:
            lanes = [self.emit.compare(instr.predicate, *row) for row in rows]
        elif op is Op.SELECT:
            lanes = [self.emit.select(*row) for row in rows]
        else:
            lanes = [self._scalar(name, *row, *scalars) for row in rows]
        is_splat = len({lane.value for lane in lanes}) == 1
        return Form(
            instr.type, self.emit.word_bits, lanes=lanes, splat=lanes[0] if is_splat else None
        )

    def _reduce(self, name: str, lanes: Words) -> Word:
        """A running minimum or maximum is a whole word, so that it is extended only once."""
        width = bits_of(lanes[0].value.type)
        if name not in Op.BY_NAME:
            whole = max(width, self.emit.word_bits)
            lanes = [self.emit.resize(lane, whole, name[0] == "s") for lane in lanes]
        return self.emit.resize(reduce(partial(self._scalar, name), lanes), width)

    def _insert(self, lanes: Words, new: Word, index: Word) -> Words:
        constant = known(index.value)
        if constant is not None:
            return [new if number == constant else old for number, old in enumerate(lanes)]
        return [self.emit.select(self._is(index, n), new, old) for n, old in enumerate(lanes)]

    def _is(self, index: Word, number: int) -> Word:
        return self.emit.compare("eq", self.emit.to_word(index), number)

    def _scalar(self, name: str, first: Word, *others: Word) -> Word:
        width = bits_of(first.value.type)
        if name in _SIGNED and width in (8, 16):  # extracting the lane can extend it for free
            a, b = (self.emit.to_word(word, signed=True) for word in (first, *others))
            return self.emit.resize(a.apply(Op.BY_NAME[name], b), width)
        if name in Op.BY_NAME:
            return first.apply(Op.BY_NAME[name], *others)
        return self.emit.intrinsic(name, first, *others)
