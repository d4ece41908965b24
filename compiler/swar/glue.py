"""The instructions that take a vector apart and put one together, between the stages.

After `swar-rewrite` the operations work on words while phis, calls and results still have vector
types. Glue bridges the two, so that the stage is a valid program. `swar-legalize` changes those
types too, and then the glue has nothing left to do. Only around SSE2's own vectors does it stay.
"""

from dataclasses import dataclass, field
from itertools import islice

from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import I32, I64, Type, VectorType, int_type, vector_type
from compiler.ir.values import Value, const, zero
from compiler.legalize.emitter import bits_of
from compiler.legalize.words import WORD_BITS
from compiler.swar.packing import Packing
from compiler.swar.target import WORD_PAIR, VectorTarget


@dataclass
class Glue:
    """What `swar-legalize` may drop, and what the instructions at its two ends stand for."""

    instrs: set[Instr] = field(default_factory=set)
    part_of: dict[Value, tuple[Value, int]] = field(default_factory=dict)
    made_of: dict[Value, list[Value]] = field(default_factory=dict)


def take_apart(builder: Builder, target: VectorTarget, vector: Value) -> list[Value]:
    type_ = vector.type
    assert isinstance(type_, VectorType)
    if target.scalarises(type_):
        return _elements(builder, vector)
    sizes = Packing.of(type_).sizes
    registers = target.registers(len(sizes))
    whole = builder.cast(Op.BITCAST, vector, _flat_type(sizes))
    if registers == (whole.type,):
        return [whole]
    if isinstance(whole.type, VectorType):
        words = _elements(builder, whole)
    else:
        words, start = [], 0
        for size in sizes:
            piece = _resize(builder, _shift(builder, Op.LSHR, whole, start), size)
            words.append(_resize(builder, piece, WORD_BITS))
            start += size
    rest = iter(words)
    return [
        _vector_of(builder, WORD_PAIR, list(islice(rest, 2))) if part is WORD_PAIR else next(rest)
        for part in registers
    ]


def put_together(
    builder: Builder, target: VectorTarget, type_: VectorType, parts: list[Value]
) -> Value:
    if target.scalarises(type_):
        return _vector_of(builder, type_, parts)
    sizes = Packing.of(type_).sizes
    flat = _flat_type(sizes)
    if parts[0].type is flat:
        return builder.cast(Op.BITCAST, parts[0], type_)
    words = [
        w for part in parts for w in ([part] if part.type is I64 else _elements(builder, part))
    ]
    if isinstance(flat, VectorType):
        return builder.cast(Op.BITCAST, _vector_of(builder, flat, words), type_)
    whole, start = _resize(builder, words[0], sum(sizes)), sizes[0]
    for word, size in zip(words[1:], sizes[1:], strict=True):
        piece = _shift(builder, Op.SHL, _resize(builder, word, sum(sizes)), start)
        whole, start = builder.binary(Op.OR, whole, piece), start + size
    return builder.cast(Op.BITCAST, whole, type_)


def _flat_type(sizes: list[int]) -> Type:
    """The vector's bits as whole words if they are, else as one integer."""
    if len(sizes) > 1 and sum(sizes) == WORD_BITS * len(sizes):
        return vector_type(I64, len(sizes))
    return int_type(sum(sizes))


def _elements(builder: Builder, vector: Value) -> list[Value]:
    assert isinstance(vector.type, VectorType)
    return [builder.extract_element(vector, const(I32, i)) for i in range(vector.type.count)]


def _vector_of(builder: Builder, type_: VectorType, elements: list[Value]) -> Value:
    vector: Value = zero(type_)
    for index, element in enumerate(elements):
        vector = builder.insert_element(vector, element, const(I32, index))
    return vector


def _resize(builder: Builder, value: Value, bits: int) -> Value:
    old = bits_of(value.type)
    if old == bits:
        return value
    return builder.cast(Op.ZEXT if bits > old else Op.TRUNC, value, int_type(bits))


def _shift(builder: Builder, op: Op, value: Value, distance: int) -> Value:
    amount = const(int_type(bits_of(value.type)), distance)
    return builder.binary(op, value, amount) if distance else value
