"""The types that each opcode needs. A rule gives what is wrong, or None; ops.py assigns them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from compiler.ir import float_meanings
from compiler.ir.meanings import COMPARISONS
from compiler.ir.types import (
    DOUBLE,
    FLOAT,
    I1,
    I32,
    PTR,
    VOID,
    FloatType,
    FunctionType,
    IntType,
    NumberType,
    StructType,
    Type,
    VectorType,
    is_aggregate,
    member_count,
    member_type,
    vector_type,
)
from compiler.ir.values import ConstInt, Value

if TYPE_CHECKING:
    from compiler.ir.nodes import Instr, ParamAttrs


def lane_type(type_: Type) -> Type:
    """A vector's element; any other type itself."""
    return type_.element if isinstance(type_, VectorType) else type_


def is_float(type_: Type) -> bool:
    """Whether it is `float`, `double` or a vector of either."""
    return isinstance(lane_type(type_), FloatType)


def _lane_count(type_: Type) -> int:
    """Zero for what is not a vector."""
    return type_.count if isinstance(type_, VectorType) else 0


def mask_type(type_: Type) -> Type:
    """What comparing two values of this type gives."""
    return vector_type(I1, type_.count) if isinstance(type_, VectorType) else I1


def _expect(instr: Instr, operands: Sequence[Type], result: Type) -> str | None:
    if len(instr.args) != len(operands):
        return f"expected {len(operands)} operands, found {len(instr.args)}"
    for position, arg in enumerate(instr.args):
        if arg.type is not (wanted := operands[position]):
            return f"expected {wanted}, found {arg.ref} of type {arg.type}"
    return None if instr.type is result else f"the result is {result}, not {instr.type}"


def binary(instr: Instr) -> str | None:
    if not isinstance(lane_type(instr.type), IntType):
        return f"{instr.op} needs integers, not {instr.type}"
    return _expect(instr, (instr.type, instr.type), instr.type)


def icmp(instr: Instr) -> str | None:
    type_ = instr.args[0].type
    if instr.predicate not in COMPARISONS:
        return f"`{instr.predicate}` is not a comparison"
    if is_aggregate(type_) or is_float(type_):
        return f"icmp needs integers or pointers, not {type_}"
    return _expect(instr, (type_, type_), mask_type(type_))


def float_arithmetic(instr: Instr) -> str | None:
    if not is_float(instr.type):
        return f"{instr.op} needs floats, not {instr.type}"
    return _expect(instr, [instr.type] * len(instr.args), instr.type)


def fcmp(instr: Instr) -> str | None:
    type_ = instr.args[0].type
    if instr.predicate not in float_meanings.COMPARISONS:
        return f"`{instr.predicate}` is not a comparison of floats"
    if not is_float(type_):
        return f"fcmp needs floats, not {type_}"
    return _expect(instr, (type_, type_), mask_type(type_))


def select(instr: Instr) -> str | None:
    condition = I1 if instr.args[0].type is I1 else mask_type(instr.type)
    return _expect(instr, (condition, instr.type, instr.type), instr.type)


def _bits(type_: Type) -> int:
    """Of a number or a whole vector; zero for any other type."""
    lane = lane_type(type_)
    return lane.bits * (_lane_count(type_) or 1) if isinstance(lane, NumberType) else 0


def _converts(old: Type, old_kind: type[Type], new: Type, new_kind: type[Type]) -> bool:
    kinds_fit = isinstance(lane_type(old), old_kind) and isinstance(lane_type(new), new_kind)
    return kinds_fit and _lane_count(old) == _lane_count(new)


def _widens(narrow: Type, wide: Type) -> bool:
    return _converts(narrow, IntType, wide, IntType) and _bits(narrow) < _bits(wide)


def _cast(instr: Instr, valid: bool) -> str | None:
    return None if valid else f"{instr.op} cannot turn {instr.args[0].type} into {instr.type}"


def extension(instr: Instr) -> str | None:
    return _cast(instr, _widens(instr.args[0].type, instr.type))


def trunc(instr: Instr) -> str | None:
    return _cast(instr, _widens(instr.type, instr.args[0].type))


def _doubles(narrow: Type, wide: Type) -> bool:
    same_lanes = _lane_count(narrow) == _lane_count(wide)
    return same_lanes and lane_type(narrow) is FLOAT and lane_type(wide) is DOUBLE


def fpext(instr: Instr) -> str | None:
    return _cast(instr, _doubles(instr.args[0].type, instr.type))


def fptrunc(instr: Instr) -> str | None:
    return _cast(instr, _doubles(instr.type, instr.args[0].type))


def float_to_int(instr: Instr) -> str | None:
    return _cast(instr, _converts(instr.args[0].type, FloatType, instr.type, IntType))


def int_to_float(instr: Instr) -> str | None:
    return _cast(instr, _converts(instr.args[0].type, IntType, instr.type, FloatType))


def bitcast(instr: Instr) -> str | None:
    old, new = instr.args[0].type, instr.type
    return _cast(instr, old is new is PTR or 0 < _bits(old) == _bits(new))


def ptrtoint(instr: Instr) -> str | None:
    return _cast(instr, instr.args[0].type is PTR and isinstance(instr.type, IntType))


def inttoptr(instr: Instr) -> str | None:
    return _cast(instr, isinstance(instr.args[0].type, IntType) and instr.type is PTR)


def alloca(instr: Instr) -> str | None:
    if instr.element is VOID or not all(isinstance(arg.type, IntType) for arg in instr.args):
        return "alloca needs a type with a size, and an integer count"
    return None


def load(instr: Instr) -> str | None:
    return "void cannot be loaded" if instr.type is VOID else _expect(instr, (PTR,), instr.type)


def store(instr: Instr) -> str | None:
    return _expect(instr, (instr.args[0].type, PTR), VOID)


def gep(instr: Instr) -> str | None:
    return gep_error(instr.element, instr.args[0], instr.args[1:])


def gep_error(type_: Type, base: Value, indices: Sequence[Value]) -> str | None:
    if base.type is not PTR:
        return f"the base must be a pointer, not {base.type}"
    if type_ is VOID or isinstance(type_, FunctionType):
        return f"{type_} has no size to step by"
    for position, index in enumerate(indices):
        if not isinstance(index.type, IntType):
            return f"an index must be an integer, not {index.type}"
        if not position:
            continue
        if isinstance(type_, StructType):
            if not isinstance(index, ConstInt) or index.type is not I32:
                return f"a field of {type_} is chosen by an i32 constant"
            if index.value >= len(type_.fields):
                return f"{type_} has no field {index.signed}"
            type_ = type_.fields[index.value]
        elif is_aggregate(type_) or isinstance(type_, VectorType):
            type_ = member_type(type_, 0)
        else:
            return f"{type_} has no parts to index"
    return None


def attrs_error(result: Type, params: Sequence[Type], attrs: Sequence[ParamAttrs]) -> str | None:
    """`attrs` starts with the result's."""
    for position, (type_, own) in enumerate(zip((result, *params), attrs, strict=True)):
        if own.extend and not isinstance(type_, IntType):
            return f"`{own.extend}` is for integers, not {type_}"
        if (own.byval or own.sret) and (type_ is not PTR or (own.byval and own.sret)):
            return "`byval` and `sret` are for pointers, one at a time"
        if own.sret and (result is not VOID or position > 2):
            return "`sret` is for the first or second parameter of a function that returns void"
    return None


def call(instr: Instr) -> str | None:
    signature = instr.element
    if not isinstance(signature, FunctionType) or len(instr.attrs) != len(instr.args):
        return "a call needs a function type, and attributes for the result and each argument"
    if problem := attrs_error(instr.type, [arg.type for arg in instr.args[1:]], instr.attrs):
        return problem
    extra = instr.args[1 + len(signature.params) :] if signature.variadic else []
    return _expect(instr, (PTR, *signature.params, *(a.type for a in extra)), signature.result)


def phi(instr: Instr) -> str | None:
    return _expect(instr, [instr.type] * len(instr.blocks), instr.type)


def _member(instr: Instr, inserts: bool) -> str | None:
    aggregate = type_ = instr.args[0].type
    for index in instr.indices or (-1,):
        if not is_aggregate(type_) or not 0 <= index < member_count(type_):
            return f"{type_} has no member {index}"
        type_ = member_type(type_, index)
    if inserts:
        return _expect(instr, (aggregate, type_), aggregate)
    return _expect(instr, (aggregate,), type_)


def _element(instr: Instr, inserts: bool) -> str | None:
    vector, index = instr.args[0].type, instr.args[-1].type
    if not isinstance(vector, VectorType) or not isinstance(index, IntType):
        return f"{instr.op} needs a vector and an integer index"
    if inserts:
        return _expect(instr, (vector, vector.element, index), vector)
    return _expect(instr, (vector, index), vector.element)


extractvalue, insertvalue = partial(_member, inserts=False), partial(_member, inserts=True)
extractelement, insertelement = partial(_element, inserts=False), partial(_element, inserts=True)


def shufflevector(instr: Instr) -> str | None:
    vector = instr.args[0].type
    if not isinstance(vector, VectorType):
        return f"shufflevector needs vectors, not {vector}"
    if not all(0 <= index < 2 * vector.count for index in instr.indices):
        return f"the mask must choose among {2 * vector.count} lanes"
    return _expect(instr, (vector, vector), vector_type(vector.element, len(instr.indices)))


def br(instr: Instr) -> str | None:
    if len(instr.blocks) not in (1, 2):
        return "br has one target or two"
    return _expect(instr, [I1] * (len(instr.blocks) - 1), VOID)


def switch(instr: Instr) -> str | None:
    value, *cases = instr.args
    if not isinstance(value.type, IntType) or not all(isinstance(c, ConstInt) for c in cases):
        return "switch needs an integer and constant cases"
    if len(set(cases)) != len(cases):
        return "a case appears twice"
    return _expect(instr, [value.type] * len(instr.blocks), VOID)


def ret(instr: Instr) -> str | None:
    result = instr.function.signature.result
    found = instr.args[0].type if instr.args else VOID
    return None if found is result else f"the function returns {result}, not {found}"


def no_result(instr: Instr) -> str | None:
    return _expect(instr, (), VOID)


def type_error(instr: Instr) -> str | None:
    """What is wrong with the instruction's operands or types, if anything."""
    op, count = instr.op, len(instr.args)
    if count not in op.operand_counts:
        return f"expected the operands ({', '.join(op.operands)}), found {count}"
    for arg in instr.args:
        if arg.type is VOID:
            return "an operand has no value"
    return op.rule(instr)
