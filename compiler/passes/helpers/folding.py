"""What an instruction computes when all its operands are constants. Vectors go lane by lane."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from compiler.ir import arith, intrinsics
from compiler.ir.address import gep_terms
from compiler.ir.layout import Layout
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import (
    I1,
    PTR,
    ArrayType,
    IntType,
    StructType,
    Type,
    VectorType,
    member_count,
)
from compiler.ir.values import (
    NULL,
    ConstAddress,
    ConstAggregate,
    Constant,
    ConstInt,
    Global,
    Symbol,
    Value,
    const,
    const_address,
    const_aggregate,
    const_member,
    zero,
)

_LARGEST_REBUILT_AGGREGATE = 64


def evaluate(instr: Instr, args: Sequence[Any]) -> Constant | None:
    """The value of `instr` on these constants, or None if it faults or only a run can tell."""
    rule = _RULES.get(instr.op)
    try:
        return rule(instr, *args) if rule else None
    except ZeroDivisionError:
        return None


def _lanes(value: Value) -> list[int]:
    if isinstance(value, ConstInt):
        return [value.value]
    assert isinstance(value, ConstAggregate)
    return [lane.value for lane in value.elements if isinstance(lane, ConstInt)]


def _lane_type(type_: Type) -> IntType:
    lane = type_.element if isinstance(type_, VectorType) else type_
    assert isinstance(lane, IntType)
    return lane


def _from_lanes(type_: Type, lanes: list[int]) -> Constant:
    if isinstance(type_, IntType):
        return const(type_, lanes[0])
    return const_aggregate(type_, [const(_lane_type(type_), lane) for lane in lanes])


def _binary(instr: Instr, left: Constant, right: Constant) -> Constant:
    bits = _lane_type(instr.type).bits
    pairs = zip(_lanes(left), _lanes(right), strict=True)
    return _from_lanes(instr.type, [arith.binary(instr.op, a, b, bits) for a, b in pairs])


def split_address(address: Value) -> tuple[Symbol | None, int]:
    """A constant pointer as a symbol and the bytes past it."""
    if isinstance(address, ConstAddress):
        return address.symbol, address.offset
    return (address if isinstance(address, Symbol) else None), 0


def _compare(instr: Instr, left: Constant, right: Constant) -> Constant | None:
    if left.type is PTR:
        if instr.predicate not in ("eq", "ne"):
            return None
        if split_address(left)[0] is split_address(right)[0] or (
            NULL in (left, right) and any(_is_defined_global(side) for side in (left, right))
        ):
            return const(I1, (left is right) == (instr.predicate == "eq"))
        return None
    bits = _lane_type(left.type).bits
    pairs = zip(_lanes(left), _lanes(right), strict=True)
    return _from_lanes(instr.type, [arith.compare(instr.predicate, a, b, bits) for a, b in pairs])


def _is_defined_global(value: Value) -> bool:
    return isinstance(value, Global) and value.init is not None


def _resize(instr: Instr, value: Constant) -> Constant:
    before, after = _lane_type(value.type).bits, _lane_type(instr.type).bits
    return _from_lanes(instr.type, [arith.cast(instr.op, v, before, after) for v in _lanes(value)])


def _bitcast(instr: Instr, value: Constant) -> Constant:
    if value.type is instr.type:
        return value
    before, after = _lane_type(value.type).bits, _lane_type(instr.type).bits
    lanes = _lanes(value)
    packed = sum(lane << (index * before) for index, lane in enumerate(lanes))
    return _from_lanes(instr.type, [packed >> at for at in range(0, len(lanes) * before, after)])


def _pointer_mask(instr: Instr) -> int:
    return (1 << 8 * instr.function.module.layout.pointer_bytes) - 1


def _pointer_to_int(instr: Instr, pointer: Constant) -> Constant | None:
    symbol, offset = split_address(pointer)
    return None if symbol else _from_lanes(instr.type, [offset & _pointer_mask(instr)])


def _int_to_pointer(instr: Instr, value: ConstInt) -> Constant:
    return const_address(None, value.value & _pointer_mask(instr))


def _address(instr: Instr, base: Constant, *indices: Constant) -> Constant:
    symbol, offset = split_address(base)
    offset += gep_terms(instr.function.module.layout, instr.element, indices)[0]
    return const_address(symbol, offset if symbol else offset & _pointer_mask(instr))


def _select(instr: Instr, condition: Constant, if_true: Constant, if_false: Constant) -> Constant:
    if isinstance(condition, ConstInt):
        return if_true if condition.value else if_false
    lanes = zip(_lanes(condition), _lanes(if_true), _lanes(if_false), strict=True)
    return _from_lanes(instr.type, [a if chosen else b for chosen, a, b in lanes])


def _extract_value(instr: Instr, aggregate: Constant) -> Constant:
    return reduce(const_member, instr.indices, aggregate)


def _with_member(aggregate: Constant, path: Sequence[int], value: Constant) -> Constant | None:
    if not path:
        return value
    count = member_count(aggregate.type)
    if path[0] >= count or (
        count > _LARGEST_REBUILT_AGGREGATE and not isinstance(aggregate.type, VectorType)
    ):
        return None
    members = [const_member(aggregate, index) for index in range(count)]
    changed = _with_member(members[path[0]], path[1:], value)
    if changed is None:
        return None
    members[path[0]] = changed
    return const_aggregate(aggregate.type, members)


def _extract_element(_: Instr, vector: ConstAggregate, index: ConstInt) -> Constant | None:
    return vector.elements[index.value] if index.value < len(vector.elements) else None


def _shuffle(instr: Instr, left: Constant, right: Constant) -> Constant:
    lanes = _lanes(left) + _lanes(right)
    return _from_lanes(instr.type, [lanes[index] for index in instr.indices])


def _call(instr: Instr, _: Constant, *args: Constant) -> Constant | None:
    name = instr.intrinsic
    if name is None or name not in intrinsics.PURE:
        return None
    bits = _lane_type(args[0].type).bits
    if name.startswith("vector.reduce."):
        return _from_lanes(instr.type, [_reduce(name.rpartition(".")[2], _lanes(args[0]), bits)])
    count = len(_lanes(args[0]))
    rows = list(zip(*(_lanes(arg) * (count // len(_lanes(arg))) for arg in args), strict=True))
    if isinstance(instr.type, StructType):
        results = zip(*(arith.with_overflow(name, a, b, bits) for a, b in rows), strict=True)
        fields = zip(instr.type.fields, results, strict=True)
        return const_aggregate(instr.type, [_from_lanes(t, list(lanes)) for t, lanes in fields])
    result_bits = _lane_type(instr.type).bits
    return _from_lanes(
        instr.type, [arith.intrinsic(name, list(r), bits, result_bits) for r in rows]
    )


def _reduce(name: str, lanes: list[int], bits: int) -> int:
    if name in Op.BY_NAME:
        return reduce(lambda a, b: arith.binary(Op.BY_NAME[name], a, b, bits), lanes)
    return reduce(lambda a, b: arith.intrinsic(name, [a, b], bits, bits), lanes)


def _load(instr: Instr, address: Constant) -> Constant | None:
    symbol, offset = split_address(address)
    if instr.volatile or not isinstance(symbol, Global) or symbol.weak:
        return None
    if symbol.constant and symbol.init:
        return constant_at(instr.function.module.layout, symbol.init, offset, instr.type)
    return None


def constant_at(layout: Layout, whole: Constant, offset: int, type_: Type) -> Constant | None:
    """The member of this type that starts `offset` bytes into a constant, if there is one."""
    while whole.type is not type_ or offset:
        outer = whole.type
        if not isinstance(outer, ArrayType | StructType) or not 0 <= offset < layout.size(outer):
            return None
        if isinstance(outer, ArrayType):
            index = offset // layout.size(outer.element)
        else:
            index = max(i for i in range(len(outer.fields)) if layout.offset(outer, i) <= offset)
        whole, offset = const_member(whole, index), offset - layout.offset(outer, index)
    return whole


def repeated_byte(byte: Value, type_: Type) -> Constant | None:
    """What a load of this type reads from memory that a `memset` has filled."""
    if not isinstance(byte, ConstInt):
        return None
    if not byte.value:
        return zero(type_)
    if isinstance(type_, IntType):
        return const(type_, int.from_bytes(bytes([byte.value]) * -(-type_.bits // 8)))
    return None


_RULES: dict[Op, Callable[..., Constant | None]] = {
    **dict.fromkeys(arith.BINARY, _binary),
    **dict.fromkeys((Op.ZEXT, Op.SEXT, Op.TRUNC), _resize),
    Op.BITCAST: _bitcast,
    Op.PTRTOINT: _pointer_to_int,
    Op.INTTOPTR: _int_to_pointer,
    Op.ICMP: _compare,
    Op.SELECT: _select,
    Op.GEP: _address,
    Op.LOAD: _load,
    Op.CALL: _call,
    Op.EXTRACTVALUE: _extract_value,
    Op.INSERTVALUE: lambda instr, whole, value: _with_member(whole, instr.indices, value),
    Op.EXTRACTELEMENT: _extract_element,
    Op.INSERTELEMENT: lambda _, vector, value, index: _with_member(vector, [index.value], value),
    Op.SHUFFLEVECTOR: _shuffle,
}
