"""Reads atomic updates. With one thread, each is a load, some arithmetic and a store."""

from collections.abc import Callable

from compiler.frontend.llvm_ir.attributes import read_alignment
from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.frontend.llvm_ir.tokens import Cursor
from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import I1, FloatType, IntType, struct_type
from compiler.ir.values import Value, splat, zero

_ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
_ON_INTEGERS = ("add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin")
_ON_FLOATS = ("fadd", "fsub", "fmax", "fmin")
_INTRINSICS = {"max": "smax", "min": "smin", "fmax": "maxnum", "fmin": "minnum"}


def read_ordering_and_alignment(cursor: Cursor) -> int:
    """What may end any access to memory. Only the alignment matters; 0 if there is none."""
    while (token := cursor.peek()) in _ORDERINGS or token == "syncscope":
        cursor.take()
        if token == "syncscope":
            cursor.skip_group()
    if token != "," or cursor.peek(1) != "align":
        return 0
    cursor.position += 2
    return read_alignment(cursor)


def _fence(r: OperandReader) -> None:
    read_ordering_and_alignment(r.cursor)


def _update(r: OperandReader) -> Value:
    volatile = r.cursor.accept("volatile")
    at, operation = r.cursor.position, r.cursor.take()
    address, value = r.typed(), r.next_typed()
    known = {IntType: _ON_INTEGERS, FloatType: _ON_FLOATS}.get(type(value.type), ())
    if operation not in ("xchg", *known):
        r.cursor.unsupported(f"`atomicrmw {operation}` on `{value.type}`", at)
    old = r.builder.load(value.type, address, r.name, read_ordering_and_alignment(r.cursor))
    _store_back(r, old, _combine(r.builder, operation, old, value), volatile)
    return old


def _combine(builder: Builder, operation: str, old: Value, value: Value) -> Value:
    if operation == "xchg":
        return value
    if operation == "nand":
        both = builder.binary(Op.AND, old, value, "both")
        return builder.binary(Op.XOR, both, splat(old.type, -1), "updated")
    if operation in Op.BY_NAME:
        return builder.binary(Op.BY_NAME[operation], old, value, "updated")
    base = _INTRINSICS.get(operation, operation)
    return builder.intrinsic(base, old.type, [old, value], name="updated")


def _compare_and_exchange(r: OperandReader) -> Value:
    r.cursor.accept("weak")
    volatile, builder = r.cursor.accept("volatile"), r.builder
    address, expected, wanted = r.typed(), r.next_typed(), r.next_typed()
    old = builder.load(expected.type, address, "found", read_ordering_and_alignment(r.cursor))
    equal = builder.icmp("eq", old, expected, "exchanged")
    _store_back(r, old, builder.select(equal, wanted, old, "updated"), volatile)
    pair = builder.insert_value(zero(struct_type([old.type, I1])), old, [0], "outcome")
    return builder.insert_value(pair, equal, [1], r.name)


def _store_back(r: OperandReader, load: Instr, value: Value, volatile: bool) -> None:
    store = r.builder.store(value, load.args[0], load.align)
    load.volatile = store.volatile = volatile


READERS: dict[str, Callable[[OperandReader], Value | None]] = {
    "atomicrmw": _update,
    "cmpxchg": _compare_and_exchange,
    "fence": _fence,
}
