"""Applies the opcodes' meanings to values: one number at a time, or whole vectors and structs."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from compiler.ir import float_meanings
from compiler.ir.intrinsics import INTRINSICS
from compiler.ir.layout import Layout
from compiler.ir.meanings import COMPARISONS, Meaning, Widths, widths
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import NumberType, StructType, Type, VectorType
from compiler.ir.typing_rules import lane_type

Operation = Callable[..., Any]

BINARY: dict[Op, Callable[[Widths, int, int], int]] = {
    op: op.meaning for op in Op.BY_NAME.values() if op.is_binary and op.meaning
}


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def binary(op: Op, a: int, b: int, bits: int) -> int:
    return BINARY[op](widths(bits, bits), a, b)


def compare(predicate: str, a: int, b: int, bits: int) -> bool:
    return bool(COMPARISONS[predicate](widths(bits, 1), a, b))


def cast(op: Op, value: int, from_bits: int, to_bits: int) -> int:
    assert op.meaning, op
    return int(op.meaning(widths(from_bits, to_bits), value))


def bits_of(type_: Type, layout: Layout) -> int:
    """The width of a number, a pointer or a vector's lane."""
    lane = lane_type(type_)
    return lane.bits if isinstance(lane, NumberType) else 8 * layout.pointer_bytes


def lane_meaning(instr: Instr) -> Meaning | None:
    """What computes one lane of the result, if the instruction works lane by lane."""
    if instr.op is Op.FCMP:
        return float_meanings.COMPARISONS[instr.predicate]
    return COMPARISONS[instr.predicate] if instr.op is Op.ICMP else instr.op.meaning


def operation(instr: Instr, layout: Layout) -> Operation:
    """What a pure instruction or intrinsic computes from its operands (a call's callee aside)."""
    if instr.op.whole_meaning:
        return partial(instr.op.whole_meaning, instr)
    intrinsic = INTRINSICS.get(instr.intrinsic or "")
    meaning = intrinsic.meaning if intrinsic else lane_meaning(instr)
    assert meaning, instr.op
    operand = instr.args[1 if instr.op in (Op.CALL, Op.SELECT) else 0].type
    # An intrinsic that reports overflow gives a pair, whose first member is like its operands.
    gives_pair = intrinsic and isinstance(instr.type, StructType)
    result = operand if gives_pair else instr.type
    one_lane = partial(meaning, widths(bits_of(operand, layout), bits_of(result, layout)))
    if not isinstance(operand, VectorType):
        return one_lane
    if intrinsic and intrinsic.reduces:
        return partial(reduce, one_lane)
    if gives_pair:  # a vector of pairs becomes a pair of vectors
        return lambda a, b: tuple(zip(*map(one_lane, a, b), strict=True))
    return partial(_lane_by_lane, one_lane, operand.count)


def _lane_by_lane(one_lane: Operation, count: int, *operands: Any) -> tuple[Any, ...]:
    """A scalar operand, such as the condition of a `select`, serves every lane."""
    return tuple(map(one_lane, *(o if isinstance(o, tuple) else (o,) * count for o in operands)))
