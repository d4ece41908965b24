"""The operand and result types that each opcode needs."""

from collections.abc import Callable, Sequence

from compiler.ir.nodes import Instr, ParamAttrs
from compiler.ir.ops import PREDICATES, Op
from compiler.ir.types import (
    I1,
    I32,
    PTR,
    VOID,
    FunctionType,
    IntType,
    StructType,
    Type,
    VectorType,
    is_aggregate,
    member_count,
    member_type,
    vector_type,
)
from compiler.ir.values import ConstInt, Value


def lane_type(type_: Type) -> Type:
    """A vector's element; any other type itself."""
    return type_.element if isinstance(type_, VectorType) else type_


def _lanes(type_: Type) -> int:
    return type_.count if isinstance(type_, VectorType) else 0


def mask_type(type_: Type) -> Type:
    """What comparing two values of this type gives."""
    return vector_type(I1, type_.count) if isinstance(type_, VectorType) else I1


def _expect(instr: Instr, operands: Sequence[Type], result: Type) -> str | None:
    if len(instr.args) != len(operands):
        return f"expected {len(operands)} operands, found {len(instr.args)}"
    for arg, wanted in zip(instr.args, operands, strict=True):
        if arg.type is not wanted:
            return f"expected {wanted}, found {arg.ref} of type {arg.type}"
    return None if instr.type is result else f"the result is {result}, not {instr.type}"


def _binary(instr: Instr) -> str | None:
    if not isinstance(lane_type(instr.type), IntType):
        return f"{instr.op} needs integers, not {instr.type}"
    return _expect(instr, (instr.type, instr.type), instr.type)


def _icmp(instr: Instr) -> str | None:
    type_ = instr.args[0].type
    if instr.predicate not in PREDICATES:
        return f"`{instr.predicate}` is not a comparison"
    if is_aggregate(type_):
        return f"icmp needs integers or pointers, not {type_}"
    return _expect(instr, (type_, type_), mask_type(type_))


def _select(instr: Instr) -> str | None:
    condition = I1 if instr.args[0].type is I1 else mask_type(instr.type)
    return _expect(instr, (condition, instr.type, instr.type), instr.type)


def _cast(instr: Instr) -> str | None:
    op, source, target = instr.op, instr.args[0].type, instr.type
    old, new = lane_type(source), lane_type(target)
    if op is Op.PTRTOINT:
        valid = source is PTR and isinstance(target, IntType)
    elif op is Op.INTTOPTR:
        valid = isinstance(source, IntType) and target is PTR
    elif not (isinstance(old, IntType) and isinstance(new, IntType)):
        valid = op is Op.BITCAST and source is target is PTR
    elif op is Op.BITCAST:
        valid = old.bits * (_lanes(source) or 1) == new.bits * (_lanes(target) or 1)
    else:
        ordered = old.bits > new.bits if op is Op.TRUNC else old.bits < new.bits
        valid = ordered and _lanes(source) == _lanes(target)
    return None if valid else f"{op} cannot turn {source} into {target}"


def _alloca(instr: Instr) -> str | None:
    if instr.element is VOID or not all(isinstance(arg.type, IntType) for arg in instr.args):
        return "alloca needs a type with a size, and an integer count"
    return None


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


def _call(instr: Instr) -> str | None:
    signature = instr.element
    if not isinstance(signature, FunctionType) or len(instr.attrs) != len(instr.args):
        return "a call needs a function type, and attributes for the result and each argument"
    if problem := attrs_error(instr.type, [arg.type for arg in instr.args[1:]], instr.attrs):
        return problem
    extra = instr.args[1 + len(signature.params) :] if signature.variadic else []
    return _expect(instr, (PTR, *signature.params, *(a.type for a in extra)), signature.result)


def _member(instr: Instr) -> str | None:
    aggregate = type_ = instr.args[0].type
    for index in instr.indices or (-1,):
        if not is_aggregate(type_) or not 0 <= index < member_count(type_):
            return f"{type_} has no member {index}"
        type_ = member_type(type_, index)
    if instr.op is Op.EXTRACTVALUE:
        return _expect(instr, (aggregate,), type_)
    return _expect(instr, (aggregate, type_), aggregate)


def _lane(instr: Instr) -> str | None:
    vector, index = instr.args[0].type, instr.args[-1].type
    if not isinstance(vector, VectorType) or not isinstance(index, IntType):
        return f"{instr.op} needs a vector and an integer index"
    if instr.op is Op.EXTRACTELEMENT:
        return _expect(instr, (vector, index), vector.element)
    return _expect(instr, (vector, vector.element, index), vector)


def _shuffle(instr: Instr) -> str | None:
    vector = instr.args[0].type
    if not isinstance(vector, VectorType):
        return f"shufflevector needs vectors, not {vector}"
    if not all(0 <= index < 2 * vector.count for index in instr.indices):
        return f"the mask must choose among {2 * vector.count} lanes"
    return _expect(instr, (vector, vector), vector_type(vector.element, len(instr.indices)))


def _branch(instr: Instr) -> str | None:
    if len(instr.blocks) not in (1, 2):
        return "br has one target or two"
    return _expect(instr, [I1] * (len(instr.blocks) - 1), VOID)


def _switch(instr: Instr) -> str | None:
    value, *cases = instr.args
    if not isinstance(value.type, IntType) or not all(isinstance(c, ConstInt) for c in cases):
        return "switch needs an integer and constant cases"
    if len(set(cases)) != len(cases):
        return "a case appears twice"
    return _expect(instr, [value.type] * len(instr.blocks), VOID)


def _return(instr: Instr) -> str | None:
    result = instr.function.signature.result
    found = instr.args[0].type if instr.args else VOID
    return None if found is result else f"the function returns {result}, not {found}"


_RULES: dict[Op, Callable[[Instr], str | None]] = {
    **{op: _binary for op in Op.BY_NAME.values() if op.is_binary},
    **{op: _cast for op in Op.BY_NAME.values() if op.is_cast},
    Op.ICMP: _icmp,
    Op.SELECT: _select,
    Op.ALLOCA: _alloca,
    Op.LOAD: lambda i: "void cannot be loaded" if i.type is VOID else _expect(i, (PTR,), i.type),
    Op.STORE: lambda i: _expect(i, (i.args[0].type, PTR), VOID),
    Op.GEP: lambda i: gep_error(i.element, i.args[0], i.args[1:]),
    Op.CALL: _call,
    Op.PHI: lambda i: _expect(i, [i.type] * len(i.blocks), i.type),
    Op.EXTRACTVALUE: _member,
    Op.INSERTVALUE: _member,
    Op.EXTRACTELEMENT: _lane,
    Op.INSERTELEMENT: _lane,
    Op.SHUFFLEVECTOR: _shuffle,
    Op.BR: _branch,
    Op.SWITCH: _switch,
    Op.RET: _return,
    Op.UNREACHABLE: lambda i: _expect(i, (), VOID),
}


def type_error(instr: Instr) -> str | None:
    """What is wrong with the instruction's types, if anything."""
    if any(arg.type is VOID for arg in instr.args):
        return "an operand has no value"
    return _RULES[instr.op](instr)
