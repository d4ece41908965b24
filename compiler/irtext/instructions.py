"""Reads what follows each opcode. Phis are read in body.py, and calls in calls.py."""

from collections.abc import Callable

from compiler.ir.nodes import Block
from compiler.ir.ops import Op
from compiler.ir.types import (
    I32,
    PTR,
    Type,
    VectorType,
    is_aggregate,
    member_count,
    member_type,
    vector_type,
)
from compiler.ir.values import ConstAggregate, ConstInt, Value
from compiler.irtext.attributes import read_alignment
from compiler.irtext.calls import read_call
from compiler.irtext.constants import read_element_and_pointer, read_predicate
from compiler.irtext.operands import OperandReader
from compiler.irtext.tokens import Cursor

_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")


def read_instruction(r: OperandReader, op: Op) -> Value | None:
    if op.is_binary:
        return r.builder.binary(op, *r.pair(), r.name)
    return _cast(r, op) if op.is_cast else _READERS[op](r)


def _alignment(cursor: Cursor) -> int:
    if cursor.accept("syncscope"):
        cursor.skip_group()
    if cursor.peek() in _ORDERINGS:
        cursor.take()
    if (cursor.peek(), cursor.peek(1)) != (",", "align"):
        return 0
    cursor.position += 2
    return read_alignment(cursor)


def _volatile(cursor: Cursor) -> bool:
    """With one thread, an atomic access only has to stay where it is."""
    return cursor.accept("atomic") | cursor.accept("volatile")


def _cast(r: OperandReader, op: Op) -> Value:
    value = r.typed()
    r.cursor.expect("to")
    target = r.types.sized()
    if value.type is target and op not in (Op.ZEXT, Op.SEXT, Op.TRUNC):
        return value  # between two kinds of pointer, which are one kind here
    if isinstance(target, VectorType) and op in (Op.PTRTOINT, Op.INTTOPTR):
        r.cursor.unsupported("a vector of addresses", r.start)
    return r.builder.cast(op, value, target, r.name)


def _alloca(r: OperandReader) -> Value:
    element = r.types.sized()
    count = r.typed() if r.more() else None
    if isinstance(count, ConstInt) and count.value < 1 << 32:
        if count.value != 1:
            element = r.types.array(element, count.value, r.start)
        count = None
    instr = r.builder.alloca(element, r.name, _alignment(r.cursor))
    if count:
        instr.set_args([count])
    return instr


def _load(r: OperandReader) -> Value:
    volatile = _volatile(r.cursor)
    type_, pointer = read_element_and_pointer(r.cursor, r.types)
    instr = r.builder.load(type_, r.operand(pointer), r.name, _alignment(r.cursor))
    instr.volatile = volatile
    return instr


def _store(r: OperandReader) -> Value:
    volatile = _volatile(r.cursor)
    instr = r.builder.store(r.typed(), r.next_typed(), _alignment(r.cursor))
    instr.volatile = volatile
    return instr


def _gep(r: OperandReader) -> Value:
    element, pointer = read_element_and_pointer(r.cursor, r.types)
    base, indices = r.operand(pointer), []
    while r.more():
        indices.append(r.typed())
    if any(isinstance(index.type, VectorType) for index in indices):
        r.cursor.unsupported("a vector of addresses", r.start)
    return r.builder.gep(element, base, indices, r.name) if indices else base


def _path(r: OperandReader, type_: Type) -> list[int]:
    path = []
    while r.more():
        index = r.cursor.integer()
        if not is_aggregate(type_) or not 0 <= index < member_count(type_):
            r.cursor.fail(f"`{type_}` has no member {index}", r.cursor.position - 1)
        type_ = member_type(type_, index)
        path.append(index)
    return path


def _extract_value(r: OperandReader) -> Value:
    aggregate = r.typed()
    return r.builder.extract_value(aggregate, _path(r, aggregate.type), r.name)


def _insert_value(r: OperandReader) -> Value:
    aggregate, value = r.typed(), r.next_typed()
    return r.builder.insert_value(aggregate, value, _path(r, aggregate.type), r.name)


def _vector(r: OperandReader) -> tuple[Value, VectorType, bool]:
    at, type_ = r.cursor.position, r.types.sized()
    pointer_lanes = r.types.pointer_lanes
    if not isinstance(type_, VectorType):
        r.cursor.fail(f"expected a vector, found `{type_}`", at)
    return r.operand(type_), type_, pointer_lanes


def _extract_element(r: OperandReader) -> Value:
    vector, _, pointer_lanes = _vector(r)
    lane = r.builder.extract_element(vector, r.next_typed(), "word" if pointer_lanes else r.name)
    return r.builder.cast(Op.INTTOPTR, lane, PTR, r.name) if pointer_lanes else lane


def _insert_element(r: OperandReader) -> Value:
    vector, type_, pointer_lanes = _vector(r)
    lane = r.next_typed()
    if pointer_lanes:
        lane = r.builder.cast(Op.PTRTOINT, lane, type_.element, "word")
    return r.builder.insert_element(vector, lane, r.next_typed(), r.name)


def _shuffle(r: OperandReader) -> Value:
    """The mask is read apart from other types: its 32-bit lanes may pass the limit on vectors."""
    cursor = r.cursor
    (left, type_, _), right = _vector(r), r.next_typed()
    for token in (",", "<"):
        cursor.expect(token)
    count = cursor.integer()
    if count < 1:
        cursor.fail("a mask needs at least one lane", cursor.position - 1)
    cursor.check_vector_bits(count * type_.element.bits, r.start)
    for token in ("x", "i32", ">"):
        cursor.expect(token)
    mask = r.outer.constants.read(vector_type(I32, count))
    if not isinstance(mask, ConstAggregate):
        cursor.fail("a mask must be a constant", r.start)
    lanes = [lane.value for lane in mask.elements if isinstance(lane, ConstInt)]
    return r.builder.shuffle(left, right, lanes, r.name)


def _branch(r: OperandReader) -> Value:
    if r.cursor.peek() == "label":
        return r.builder.jump(r.label())
    return r.builder.branch(r.typed(), r.next_label(), r.next_label())


def _switch(r: OperandReader) -> Value:
    value, default = r.typed(), r.next_label()
    r.cursor.expect("[")
    cases: dict[ConstInt, Block] = {}
    while not r.cursor.accept("]"):
        at, case = r.cursor.position, r.outer.constants.typed()
        if not isinstance(case, ConstInt) or case in cases:
            r.cursor.fail("each case must be a different integer constant", at)
        cases[case] = r.next_label()
    return r.builder.switch(value, default, cases)


def _return(r: OperandReader) -> Value:
    if r.cursor.peek() == "void" and r.cursor.peek(1) != "(":
        r.cursor.take()
        return r.builder.ret()
    return r.builder.ret(r.typed())


_READERS: dict[Op, Callable[[OperandReader], Value | None]] = {
    Op.ICMP: lambda r: r.builder.icmp(read_predicate(r.cursor), *r.pair(), r.name),
    Op.SELECT: lambda r: r.builder.select(r.typed(), r.next_typed(), r.next_typed(), r.name),
    Op.ALLOCA: _alloca,
    Op.LOAD: _load,
    Op.STORE: _store,
    Op.GEP: _gep,
    Op.CALL: read_call,
    Op.EXTRACTVALUE: _extract_value,
    Op.INSERTVALUE: _insert_value,
    Op.EXTRACTELEMENT: _extract_element,
    Op.INSERTELEMENT: _insert_element,
    Op.SHUFFLEVECTOR: _shuffle,
    Op.BR: _branch,
    Op.SWITCH: _switch,
    Op.RET: _return,
    Op.UNREACHABLE: lambda r: r.builder.unreachable(),
}
