"""Constant folding: what an instruction computes when all its operands are constants."""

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
    NumberType,
    StructType,
    Type,
    member_count,
    member_type,
)
from compiler.ir.values import (
    NULL,
    ConstAddress,
    ConstAggregate,
    Constant,
    ConstFloat,
    ConstInt,
    Global,
    Symbol,
    Value,
    const,
    const_address,
    const_aggregate,
    const_bits,
    const_member,
    zero,
)

_LARGEST_REBUILT_AGGREGATE = 64


def evaluate(instr: Instr, args: Sequence[Any]) -> Constant | None:
    """The value of `instr` on these constants, or None if it faults or is not known yet."""
    rule = _RULES.get(instr.op)
    try:
        return rule(instr, *args) if rule else None
    except ZeroDivisionError:
        return None


def _by_meaning(instr: Instr, *args: Constant) -> Constant:
    """For operands that are numbers, or vectors of them."""
    operation = arith.operation(instr, instr.function.module.layout)
    return _constant(instr.type, operation(*map(_numbers, args)))


def _numbers(value: Value) -> Any:
    if isinstance(value, ConstInt | ConstFloat):
        return value.value
    assert isinstance(value, ConstAggregate)
    return tuple(map(_numbers, value.elements))


def _constant(type_: Type, numbers: Any) -> Constant:
    if isinstance(type_, NumberType):
        return const_bits(type_, numbers)
    members = [_constant(member_type(type_, at), member) for at, member in enumerate(numbers)]
    return const_aggregate(type_, members)


def split_address(address: Value) -> tuple[Symbol | None, int]:
    """A constant pointer as a symbol and the bytes past it."""
    if isinstance(address, ConstAddress):
        return address.symbol, address.offset
    return (address if isinstance(address, Symbol) else None), 0


def _compare(instr: Instr, left: Constant, right: Constant) -> Constant | None:
    if left.type is PTR:
        if instr.predicate not in ("eq", "ne"):
            return None
        # Two offsets from one symbol can be compared, and a defined global is never at null.
        if split_address(left)[0] is split_address(right)[0] or (
            NULL in (left, right) and any(_is_defined_global(side) for side in (left, right))
        ):
            return const(I1, (left is right) == (instr.predicate == "eq"))
        return None
    return _by_meaning(instr, left, right)


def _is_defined_global(value: Value) -> bool:
    return isinstance(value, Global) and value.init is not None


def _bitcast(instr: Instr, value: Constant) -> Constant:
    return value if value.type is instr.type else _by_meaning(instr, value)


def _pointer_mask(instr: Instr) -> int:
    return (1 << 8 * instr.function.module.layout.pointer_bytes) - 1


def _pointer_to_int(instr: Instr, pointer: Constant) -> Constant | None:
    symbol, offset = split_address(pointer)
    return None if symbol else _constant(instr.type, offset & _pointer_mask(instr))


def _int_to_pointer(instr: Instr, value: ConstInt) -> Constant:
    return const_address(None, value.value & _pointer_mask(instr))


def _address(instr: Instr, base: Constant, *indices: Constant) -> Constant:
    symbol, offset = split_address(base)
    offset += gep_terms(instr.function.module.layout, instr.element, indices)[0]
    return const_address(symbol, offset if symbol else offset & _pointer_mask(instr))


def _select(instr: Instr, condition: Constant, if_true: Constant, if_false: Constant) -> Constant:
    if isinstance(condition, ConstInt):
        return if_true if condition.value else if_false
    return _by_meaning(instr, condition, if_true, if_false)


def _extract_value(instr: Instr, aggregate: Constant) -> Constant:
    return reduce(const_member, instr.indices, aggregate)


def _with_member(aggregate: Constant, path: Sequence[int], value: Constant) -> Constant | None:
    if not path:
        return value
    count = member_count(aggregate.type)
    if count > _LARGEST_REBUILT_AGGREGATE:
        return None
    members = [const_member(aggregate, index) for index in range(count)]
    changed = _with_member(members[path[0]], path[1:], value)
    if changed is None:
        return None
    members[path[0]] = changed
    return const_aggregate(aggregate.type, members)


def _element(instr: Instr, vector: Constant, *rest: ConstInt) -> Constant | None:
    """Engines need not agree on an index past the end, so that is left to them."""
    in_range = rest[-1].value < member_count(vector.type)
    return _by_meaning(instr, vector, *rest) if in_range else None


def _call(instr: Instr, _: Constant, *args: Constant) -> Constant | None:
    return _by_meaning(instr, *args) if instr.intrinsic in intrinsics.PURE else None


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
    if isinstance(type_, NumberType):
        return const_bits(type_, int.from_bytes(bytes([byte.value]) * -(-type_.bits // 8)))
    return None


# A meaning works on numbers. The rules of their own are for constants that may not be numbers yet
# (a symbol's address is only known after linking), or that are too large to take apart.
_RULES: dict[Op, Callable[..., Constant | None]] = {
    **{op: _by_meaning for op in Op.BY_NAME.values() if op.meaning or op.whole_meaning},
    Op.BITCAST: _bitcast,
    Op.PTRTOINT: _pointer_to_int,
    Op.INTTOPTR: _int_to_pointer,
    Op.ICMP: _compare,
    Op.FCMP: _by_meaning,
    Op.SELECT: _select,
    Op.GEP: _address,
    Op.LOAD: _load,
    Op.CALL: _call,
    Op.EXTRACTVALUE: _extract_value,
    Op.INSERTVALUE: lambda instr, whole, value: _with_member(whole, instr.indices, value),
    Op.EXTRACTELEMENT: _element,
    Op.INSERTELEMENT: _element,
}
