"""Values as Python data: a number or pointer is its bits as an int, anything else a tuple."""

from collections.abc import Callable
from typing import Any

from compiler.ir.arith import bits_of
from compiler.ir.layout import Layout
from compiler.ir.types import (
    PTR,
    NumberType,
    Type,
    VectorType,
    is_aggregate,
    member_count,
    member_type,
)
from compiler.ir.values import (
    ConstAddress,
    ConstAggregate,
    Constant,
    ConstBytes,
    ConstFloat,
    ConstInt,
    ConstZero,
    Symbol,
    const_member,
)

Datum = Any


def is_scalar(type_: Type) -> bool:
    return type_ is PTR or isinstance(type_, NumberType)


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
    if isinstance(constant, ConstInt | ConstFloat):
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
