"""Reads what follows each opcode. Phis are read in body.py, and calls in calls.py."""

from collections.abc import Callable
from functools import partial

from compiler.frontend.llvm_ir import pointer_vectors
from compiler.frontend.llvm_ir.atomics import read_ordering_and_alignment
from compiler.frontend.llvm_ir.calls import read_call
from compiler.frontend.llvm_ir.constants import (
    address_steps,
    read_element_and_pointer,
    read_predicate,
)
from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.frontend.llvm_ir.pointer_vectors import gather, lane_by_lane, lanes_of
from compiler.frontend.llvm_ir.tokens import Cursor, read_name
from compiler.ir import float_meanings
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import FLOAT_BINARY, Op
from compiler.ir.types import (
    I32,
    I64,
    PTR,
    Type,
    VectorType,
    is_aggregate,
    member_count,
    member_type,
    vector_type,
)
from compiler.ir.typing_rules import lane_type
from compiler.ir.values import ConstAggregate, ConstInt, Value, const


def read_instruction(r: OperandReader, op: Op) -> Value | None:
    if read := _READERS.get(op):
        return read(r)
    if op.is_binary or op in FLOAT_BINARY:
        return r.builder.binary(op, *r.pair(), r.name)
    return _cast(r, op)


def _volatile(cursor: Cursor) -> bool:
    """An atomic access is read as volatile: with one thread, that is all that it needs."""
    return cursor.accept("atomic") | cursor.accept("volatile")


def _cast(r: OperandReader, op: Op) -> Value:
    value = r.typed()
    r.cursor.expect("to")
    target = r.types.sized()
    if value.type is target and op in (Op.BITCAST, Op.PTRTOINT, Op.INTTOPTR):
        return value  # a cast between pointer types, which are all `ptr` here
    lanes = r.types.lane_count(target)
    if op in (Op.PTRTOINT, Op.INTTOPTR) and lanes and lanes == r.types.lane_count(value.type):
        wanted = PTR if target in r.types.pointer_lanes else lane_type(target)
        return lane_by_lane(r, lambda lane: r.builder.cast(op, lane, wanted), value)
    if op is Op.BITCAST and r.types.pointer_lanes.keys() & {value.type, target}:
        r.cursor.unsupported("a `bitcast` of a vector of addresses", r.start)
    return r.builder.cast(op, value, target, r.name)


def _compare(r: OperandReader) -> Value:
    predicate, (left, right) = read_predicate(r.cursor), r.pair()
    if left.type in r.types.pointer_lanes:
        return lane_by_lane(r, partial(r.builder.icmp, predicate), left, right)
    return r.builder.icmp(predicate, left, right, r.name)


def _compare_floats(r: OperandReader) -> Value:
    return r.builder.fcmp(read_predicate(r.cursor, float_meanings.PREDICATES), *r.pair(), r.name)


def _select(r: OperandReader) -> Value:
    condition, if_true, if_false = r.typed(), r.next_typed(), r.next_typed()
    if if_true.type in r.types.pointer_lanes and isinstance(condition.type, VectorType):
        return lane_by_lane(r, r.builder.select, condition, if_true, if_false)
    return r.builder.select(condition, if_true, if_false, r.name)


def _alloca(r: OperandReader) -> Value:
    if r.cursor.peek() == "inalloca":
        r.cursor.unsupported("`inalloca`")
    r.cursor.accept("swifterror")
    element = r.types.sized()
    count = r.typed() if r.more() else None
    if isinstance(count, ConstInt) and count.value < 1 << 32:
        if count.value != 1:
            element = r.types.array(element, count.value, r.start)
        count = None
    instr = r.builder.alloca(element, r.name, read_ordering_and_alignment(r.cursor))
    if count:
        instr.set_args([count])
    if (r.cursor.peek(), r.cursor.peek(1)) == (",", "addrspace"):
        r.cursor.unsupported("an address space")
    return instr


def _load(r: OperandReader) -> Value:
    volatile = _volatile(r.cursor)
    type_, pointer = read_element_and_pointer(r.cursor, r.types)
    address, align = r.operand(pointer), read_ordering_and_alignment(r.cursor)
    if pointer_vectors.is_padded(r, type_):
        return gather(r, _marked(pointer_vectors.load_lanes(r, type_, address), volatile))
    load = r.builder.load(type_, address, r.name, align)
    load.volatile = volatile
    return load


def _store(r: OperandReader) -> Value:
    volatile = _volatile(r.cursor)
    value, address, align = r.typed(), r.next_typed(), read_ordering_and_alignment(r.cursor)
    if pointer_vectors.is_padded(r, value.type):
        return _marked(pointer_vectors.store_lanes(r, value, address), volatile)[0]
    store = r.builder.store(value, address, align)
    store.volatile = volatile
    return store


def _marked(accesses: list[Instr], volatile: bool) -> list[Instr]:
    for access in accesses:
        access.volatile = volatile
    return accesses


def _gep(r: OperandReader) -> Value:
    element, pointer = read_element_and_pointer(r.cursor, r.types)
    base, indices = r.operand(pointer), []
    while r.more():
        indices.append(r.typed())
    if not indices:
        return base

    def address(at: Value, *written: Value, name: str = "") -> Value:
        *first, (type_, last) = address_steps(r.types, element, written)
        for outer, path in first:
            at = r.builder.gep(outer, at, path, "vector.at")
        return r.builder.gep(type_, at, last, name)

    for operand in (base, *indices):
        if r.types.lane_count(operand.type):
            return lane_by_lane(r, address, base, *indices)
    return address(base, *indices, name=r.name)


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


def _vector(r: OperandReader) -> Value:
    at, type_ = r.cursor.position, r.types.sized()
    if not r.types.lane_count(type_):
        r.cursor.fail(f"expected a vector, found `{type_}`", at)
    return r.operand(type_)


def _extract_element(r: OperandReader) -> Value:
    vector, index = _vector(r), r.next_typed()
    if vector.type in r.types.pointer_lanes:
        return pointer_vectors.extract_pointer(r, vector, index)
    return r.builder.extract_element(vector, index, r.name)


def _insert_element(r: OperandReader) -> Value:
    vector, lane, index = _vector(r), r.next_typed(), r.next_typed()
    if vector.type in r.types.pointer_lanes:
        return pointer_vectors.insert_pointer(r, vector, lane, index)
    return r.builder.insert_element(vector, lane, index, r.name)


def _shuffle(r: OperandReader) -> Value:
    """The mask is read apart from other types: its 32-bit lanes may pass the limit on vectors."""
    cursor = r.cursor
    left, right = _vector(r), r.next_typed()
    for token in (",", "<"):
        cursor.expect(token)
    count = cursor.integer()
    if count < 1:
        cursor.fail("a mask needs at least one lane", cursor.position - 1)
    lane_bits = left.type.element.bits if isinstance(left.type, VectorType) else 32
    cursor.check_vector_bits(count * lane_bits, r.start)
    for token in ("x", "i32", ">"):
        cursor.expect(token)
    mask = r.outer.constants.read(vector_type(I32, count))
    if not isinstance(mask, ConstAggregate):
        cursor.fail("a mask must be a constant", r.start)
    lanes = [lane.value for lane in mask.elements if isinstance(lane, ConstInt)]
    if isinstance(left.type, VectorType):
        return r.builder.shuffle(left, right, lanes, r.name)
    pointers = lanes_of(r, left) + lanes_of(r, right)
    if right.type is not left.type or max(lanes) >= len(pointers):
        cursor.fail("the mask must choose among the lanes of two vectors of one type", r.start)
    return gather(r, [pointers[lane] for lane in lanes])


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


def read_indirect_branch(r: OperandReader) -> Value:
    """A block's address is a small number here, so a computed `goto` is a `switch`."""
    cursor, address = r.cursor, r.typed()
    cursor.expect(",")
    cursor.expect("[")
    cases: dict[ConstInt, Block] = {}
    for _ in cursor.items("]"):
        label = read_name(cursor.peek(1)[1:])
        cases[const(I64, r.outer.constants.label_number(r.function_name, label))] = r.label()
    if not cases:
        return r.builder.unreachable()
    _, last = cases.popitem()
    return r.builder.switch(r.builder.cast(Op.PTRTOINT, address, I64, "label"), last, cases)


def _return(r: OperandReader) -> Value:
    if r.cursor.peek() == "void" and r.cursor.peek(1) != "(":
        r.cursor.take()
        return r.builder.ret()
    return r.builder.ret(r.typed())


_READERS: dict[Op, Callable[[OperandReader], Value | None]] = {
    Op.ICMP: _compare,
    Op.FCMP: _compare_floats,
    Op.FNEG: lambda r: r.builder.fneg(r.typed(), r.name),
    Op.SELECT: _select,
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
