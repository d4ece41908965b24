"""`String`, `Box` and `Vec`. Each points to an object laid out as in docs/internals/runtime.md."""

from compiler.analysis import heap
from compiler.frontend.rx.lowering.emitter import Emitter, i32
from compiler.frontend.rx.types import Box, Type, Vec
from compiler.ir.ops import Op
from compiler.ir.types import I8, I32, I64, PTR, VOID
from compiler.ir.types import Type as IrType
from compiler.ir.values import FALSE, Value, const

_VEC_FIELDS = ("elements", "length", "capacity")


def _descriptor(e: Emitter, type_: IrType, name: str, *, array: bool = False) -> Value:
    return heap.descriptor(e.unit.module, type_, name, e.line, array=array)


def _allocate(e: Emitter, type_: IrType, name: str) -> Value:
    size = const(I64, e.unit.module.layout.size(type_))
    return e.call_runtime("rx.alloc", PTR, _descriptor(e, type_, name), size)


def new_string(e: Emitter, how: str, *args: Value) -> Value:
    return e.call_runtime(f"rx.string.{how}", PTR, _descriptor(e, heap.STRING, "String"), *args)


def text_of(e: Emitter, string: Value) -> Value:
    return e.b.load(PTR, string, "text")


def append(e: Emitter, string: Value, text: Value) -> None:
    e.call_runtime("rx.string.append", VOID, _descriptor(e, I8, "str"), string, text)


def new_box(e: Emitter, box: Box) -> Value:
    e.size(box.inner)
    return _allocate(e, e.unit.ir_type(box.inner), str(box))


def new_vec(e: Emitter, vec: Vec) -> Value:
    e.size(vec.inner)
    return _allocate(e, heap.VEC, str(vec))


def _field(e: Emitter, vec: Value, name: str) -> Value:
    index = _VEC_FIELDS.index(name)
    return e.b.gep(heap.VEC, vec, (i32(0), i32(index))) if index else vec


def length_of(e: Emitter, vec: Value) -> Value:
    return e.b.load(I32, _field(e, vec, "length"), "length")


def elements_of(e: Emitter, vec: Value) -> Value:
    return e.b.load(PTR, _field(e, vec, "elements"), "elements")


def element(e: Emitter, type_: Type, elements: Value, index: Value) -> Value:
    return e.b.gep(e.unit.ir_type(type_), elements, (index,))


def _buffer_descriptor(e: Emitter, type_: Type) -> Value:
    return _descriptor(e, e.unit.ir_type(type_), f"[{type_}]", array=True)


def _bytes(e: Emitter, type_: Type, count: Value) -> Value:
    return e.b.binary(Op.MUL, e.resize(count, I64, signed=False), const(I64, e.size(type_)))


def move_elements(e: Emitter, type_: Type, source: Value, target: Value, count: Value) -> None:
    args = [target, source, _bytes(e, type_, count), FALSE]
    e.b.intrinsic("memmove", VOID, args, (PTR, PTR, I64))


def fill_with_zeros(e: Emitter, type_: Type, vec: Value, length: Value) -> Value:
    """Give an empty vector `length` zeroed elements, and return their address."""
    descriptor = _buffer_descriptor(e, type_)
    elements = e.call_runtime("rx.alloc", PTR, descriptor, _bytes(e, type_, length))
    for name, value in zip(_VEC_FIELDS, (elements, length, length), strict=True):
        e.store(value, _field(e, vec, name))
    return elements


def push(e: Emitter, type_: Type, vec: Value, operand: Value) -> None:
    length = length_of(e, vec)
    capacity = e.b.load(I32, _field(e, vec, "capacity"), "capacity")
    with e.when(e.b.icmp("eq", length, capacity), "grow"):
        e.call_runtime("rx.vec.grow", VOID, _buffer_descriptor(e, type_), vec, i32(e.size(type_)))
    e.put(type_, operand, element(e, type_, elements_of(e, vec), length))
    e.store(e.b.binary(Op.ADD, length, i32(1)), _field(e, vec, "length"))


def remove(e: Emitter, type_: Type, vec: Value, index: Value, result: Value | None) -> Value | None:
    length = length_of(e, vec)
    e.check_index(index, length)
    elements = elements_of(e, vec)
    gap = element(e, type_, elements, index)
    removed = e.read(type_, gap, result)
    last = e.b.binary(Op.SUB, length, i32(1))
    with e.when(e.b.icmp("ne", index, last), "shift"):
        following = element(e, type_, gap, i32(1))
        move_elements(e, type_, following, gap, e.b.binary(Op.SUB, last, index))
    # The collector traces the whole buffer, so a stale handle would keep its object alive.
    e.clear(type_, element(e, type_, elements, last))
    e.store(last, _field(e, vec, "length"))
    return removed
