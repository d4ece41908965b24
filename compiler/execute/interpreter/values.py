"""Values as Python data: an integer or pointer is an unsigned int, anything else a tuple."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from compiler.ir import arith
from compiler.ir.layout import Layout
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import (
    PTR,
    IntType,
    StructType,
    Type,
    VectorType,
    is_aggregate,
    member_count,
    member_type,
)
from compiler.ir.typing_rules import lane_type
from compiler.ir.values import (
    ConstAddress,
    ConstAggregate,
    Constant,
    ConstBytes,
    ConstInt,
    ConstZero,
    Symbol,
    const_member,
)

Datum = Any
Operation = Callable[..., Datum]


def is_scalar(type_: Type) -> bool:
    return type_ is PTR or isinstance(type_, IntType)


def bits_of(type_: Type, layout: Layout) -> int:
    """The width of an integer, a pointer or a vector's lane."""
    lane = lane_type(type_)
    return lane.bits if isinstance(lane, IntType) else 8 * layout.pointer_bytes


def encode(type_: Type, value: Datum, layout: Layout) -> int:
    """The value's bits as they lie in memory."""
    if isinstance(type_, VectorType):
        return sum(lane << i * type_.element.bits for i, lane in enumerate(value))
    if not is_aggregate(type_):
        return int(value)
    data = bytearray(layout.size(type_))
    for index, member in enumerate(value):
        inner, at = member_type(type_, index), layout.offset(type_, index)
        size = layout.store_size(inner)
        data[at : at + size] = encode(inner, member, layout).to_bytes(size, "little")
    return int.from_bytes(data, "little")


def decode(type_: Type, bits: int, layout: Layout) -> Datum:
    if isinstance(type_, VectorType):
        lane = type_.element
        return tuple(bits >> i * lane.bits & lane.mask for i in range(type_.count))
    if not is_aggregate(type_):
        return bits & ((1 << bits_of(type_, layout)) - 1)
    data, members = bits.to_bytes(layout.size(type_), "little"), []
    for index in range(member_count(type_)):
        inner, at = member_type(type_, index), layout.offset(type_, index)
        part = int.from_bytes(data[at : at + layout.store_size(inner)], "little")
        members.append(decode(inner, part, layout))
    return tuple(members)


def constant_value(
    constant: Constant, address_of: Callable[[Symbol], int], layout: Layout
) -> Datum:
    if isinstance(constant, ConstInt):
        return constant.value
    if isinstance(constant, Symbol):
        return address_of(constant)
    if isinstance(constant, ConstAddress):
        base = address_of(constant.symbol) if constant.symbol else 0
        return (base + constant.offset) % (1 << 8 * layout.pointer_bytes)
    if isinstance(constant, ConstZero):
        return decode(constant.type, 0, layout)
    assert isinstance(constant, ConstAggregate | ConstBytes)
    members = (const_member(constant, index) for index in range(member_count(constant.type)))
    return tuple(constant_value(member, address_of, layout) for member in members)


def _lane_by_lane(scalar: Operation) -> Operation:
    def apply(*operands: Datum) -> Datum:
        count = max(len(operand) for operand in operands if isinstance(operand, tuple))
        lanes = [o if isinstance(o, tuple) else (o,) * count for o in operands]
        return tuple(map(scalar, *lanes))

    return apply


def _replace(aggregate: Datum, value: Datum, path: tuple[int, ...]) -> Datum:
    index = path[0]
    if index >= len(aggregate):  # a lane past the end, which LLVM calls poison
        return aggregate
    member = _replace(aggregate[index], value, path[1:]) if path[1:] else value
    return (*aggregate[:index], member, *aggregate[index + 1 :])


def operation(instr: Instr, layout: Layout) -> Operation:
    """What a pure instruction or intrinsic computes from its operands (a call's callee aside)."""
    op, path = instr.op, instr.indices
    if op is Op.BITCAST:
        return lambda value: decode(instr.type, encode(instr.args[0].type, value, layout), layout)
    if op is Op.EXTRACTVALUE:
        return lambda aggregate: reduce(lambda outer, index: outer[index], path, aggregate)
    if op is Op.INSERTVALUE:
        return lambda aggregate, value: _replace(aggregate, value, path)
    if op is Op.EXTRACTELEMENT:
        return lambda vector, index: vector[index] if index < len(vector) else 0
    if op is Op.INSERTELEMENT:
        return lambda vector, value, index: _replace(vector, value, (index,))
    if op is Op.SHUFFLEVECTOR:
        return lambda left, right: tuple(map((left + right).__getitem__, path))
    operand = instr.args[1 if op in (Op.CALL, Op.SELECT) else 0].type
    name, bits = instr.intrinsic or "", bits_of(operand, layout)
    if name.startswith("vector.reduce."):
        step = name.rpartition(".")[2]
        if step in Op.BY_NAME:
            return partial(reduce, partial(arith.binary, Op.BY_NAME[step], bits=bits))
        return partial(reduce, lambda a, b: arith.intrinsic(step, [a, b], bits, bits))
    scalar = _scalar_operation(instr, bits, layout)
    if not isinstance(operand, VectorType):
        return scalar
    if isinstance(instr.type, StructType):  # a vector of pairs becomes a pair of vectors
        return lambda a, b: tuple(zip(*map(scalar, a, b), strict=True))
    return _lane_by_lane(scalar)


def _scalar_operation(instr: Instr, bits: int, layout: Layout) -> Operation:
    op, name = instr.op, instr.intrinsic or ""
    if op.is_binary:
        return partial(arith.binary, op, bits=bits)
    if op is Op.ICMP:
        return partial(arith.compare, instr.predicate, bits=bits)
    if op is Op.SELECT:
        return lambda condition, if_true, if_false: if_true if condition else if_false
    if name.endswith("overflow"):
        return partial(arith.with_overflow, name, bits=bits)
    result_bits = bits_of(instr.type, layout)
    if op.is_cast:
        return partial(arith.cast, op, from_bits=bits, to_bits=result_bits)
    return lambda *operands: arith.intrinsic(name, list(operands), bits, result_bits)
