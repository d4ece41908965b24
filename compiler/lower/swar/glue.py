"""The instructions that take a vector apart and put one together, between the stages.

After `swar-rewrite` the operations work on words while phis, calls and results still have vector
types. Glue bridges the two, so that the stage is a valid program. `swar-legalize` changes those
types too, and then the glue has nothing left to do. Only around SSE2's own vectors does it stay.
"""

from dataclasses import dataclass, field

from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import Type, VectorType, int_type, vector_type
from compiler.ir.values import Value, const
from compiler.lower.legalize.emitter import bits_of, resized
from compiler.lower.swar.registers import elements_of, vector_of
from compiler.lower.swar.target import WORD_PAIR, VectorTarget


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
        return elements_of(builder, vector)
    sizes = target.packing(type_).sizes
    whole = builder.cast(Op.BITCAST, vector, _flat_type(sizes, target))
    if whole.type is target.word or (whole.type is WORD_PAIR and target.has_sse):
        return [whole]
    if isinstance(whole.type, VectorType):
        words = elements_of(builder, whole)
    else:
        words, start = [], 0
        for size in sizes:
            piece = resized(builder, _shift(builder, Op.LSHR, whole, start), size)
            words.append(resized(builder, piece, target.word_bits))
            start += size
    groups = target.by_register(words)
    return [vector_of(builder, WORD_PAIR, own) if len(own) == 2 else own[0] for own in groups]


def put_together(
    builder: Builder, target: VectorTarget, type_: VectorType, parts: list[Value]
) -> Value:
    if target.scalarises(type_):
        return vector_of(builder, type_, parts)
    sizes = target.packing(type_).sizes
    flat = _flat_type(sizes, target)
    if parts[0].type is flat:
        return builder.cast(Op.BITCAST, parts[0], type_)
    words = []
    for part in parts:
        words += elements_of(builder, part) if part.type is WORD_PAIR else [part]
    if isinstance(flat, VectorType):
        return builder.cast(Op.BITCAST, vector_of(builder, flat, words), type_)
    whole, start = resized(builder, words[0], sum(sizes)), sizes[0]
    for word, size in zip(words[1:], sizes[1:], strict=True):
        piece = _shift(builder, Op.SHL, resized(builder, word, sum(sizes)), start)
        whole, start = builder.binary(Op.OR, whole, piece), start + size
    return builder.cast(Op.BITCAST, whole, type_)


def _flat_type(sizes: list[int], target: VectorTarget) -> Type:
    """The vector's bits as whole words if they are, else as one integer."""
    if len(sizes) > 1 and sum(sizes) == target.word_bits * len(sizes):
        return vector_type(target.word, len(sizes))
    return int_type(sum(sizes))


def _shift(builder: Builder, op: Op, value: Value, distance: int) -> Value:
    amount = const(int_type(bits_of(value.type)), distance)
    return builder.binary(op, value, amount) if distance else value
