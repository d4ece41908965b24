"""`String`, `Box` and `Vec`. Each points to an object laid out as in docs/internals/runtime.md."""

from compiler.analysis import heap
from compiler.frontend.rx.lowering.emitter import Emitter, i32
from compiler.frontend.rx.lowering.layouts import Wide
from compiler.frontend.rx.types import Type
from compiler.ir.facts import holds
from compiler.ir.ops import Op
from compiler.ir.types import I8, I32, I64, PTR, VOID
from compiler.ir.types import Type as IrType
from compiler.ir.values import FALSE, Value, const

_VEC_FIELDS = ("elements", "length", "capacity")
_LENGTH_BYTES = 4


def _descriptor(e: Emitter, type_: IrType, name: str, *, array: bool = False) -> Value:
    return heap.descriptor(e.unit.module, type_, name, e.line, array=array)


def _allocate(e: Emitter, type_: IrType, name: str) -> Value:
    size = const(I64, e.unit.module.layout.size(type_))
    return e.call_runtime("rx.alloc", PTR, _descriptor(e, type_, name), size)


def new_string(e: Emitter, how: str, *args: Value) -> Value:
    return e.call_runtime(f"rx.string.{how}", PTR, _descriptor(e, heap.STRING, "String"), *args)


def text_of(e: Emitter, string: Value) -> Value:
    return e.b.load(PTR, string, "text")


def as_str(e: Emitter, string: Value) -> Wide:
    text = text_of(e, string)
    return Wide(e.b.gep(I8, text, (i32(_LENGTH_BYTES),), "bytes"), e.b.load(I32, text, "length"))


def append(e: Emitter, string: Value, text: Value) -> None:
    e.call_runtime("rx.string.push_bytes", VOID, _descriptor(e, I8, "str"), string, text)


def new_box(e: Emitter, box: Type) -> Value:
    e.size(box.args[0])
    return _allocate(e, e.unit.ir_type(box.args[0]), str(box))


def new_vec(e: Emitter, vec: Type) -> Value:
    e.size(vec.args[0])
    return _allocate(e, heap.VEC, str(vec))


def _field(e: Emitter, vec: Value, name: str) -> Value:
    index = _VEC_FIELDS.index(name)
    return e.b.gep(heap.VEC, vec, (i32(0), i32(index))) if index else vec


def _load_field(e: Emitter, vec: Value, name: str) -> Value:
    load = e.b.load(heap.VEC.fields[_VEC_FIELDS.index(name)], _field(e, vec, name), name)
    load.fact = holds(f"Vec.{name}")  # no reference can point at it
    return load


def _store_field(e: Emitter, vec: Value, name: str, value: Value) -> None:
    e.b.store(value, _field(e, vec, name)).fact = holds(f"Vec.{name}")


def length_of(e: Emitter, vec: Value) -> Value:
    return _load_field(e, vec, "length")


def capacity_of(e: Emitter, vec: Value) -> Value:
    return _load_field(e, vec, "capacity")


def elements_of(e: Emitter, vec: Value) -> Value:
    return _load_field(e, vec, "elements")


def element(e: Emitter, type_: Type, elements: Value, index: Value) -> Value:
    return e.b.gep(e.unit.ir_type(type_), elements, (index,))


def _buffer_descriptor(e: Emitter, type_: Type) -> Value:
    return _descriptor(e, e.unit.ir_type(type_), f"[{type_}]", array=True)


def _bytes(e: Emitter, type_: Type, count: Value) -> Value:
    return e.b.binary(Op.MUL, e.resize(count, I64, signed=False), const(I64, e.size(type_)))


def move_elements(e: Emitter, type_: Type, source: Value, target: Value, count: Value) -> None:
    args = [target, source, _bytes(e, type_, count), FALSE]
    e.b.intrinsic("memmove", VOID, args, (PTR, PTR, I64))


def new_buffer(e: Emitter, type_: Type, count: Value) -> Value:
    return e.call_runtime("rx.alloc", PTR, _buffer_descriptor(e, type_), _bytes(e, type_, count))


def fill_with_zeros(e: Emitter, type_: Type, vec: Value, length: Value) -> Value:
    """Give an empty vector `length` zeroed elements, and return their address."""
    elements = new_buffer(e, type_, length)
    for name, value in zip(_VEC_FIELDS, (elements, length, length), strict=True):
        _store_field(e, vec, name, value)
    return elements


def reserve(e: Emitter, type_: Type, vec: Value, capacity: Value) -> None:
    """The old buffer is left as it is, since a reference may still point into it."""
    with e.when(e.b.icmp("ugt", capacity, capacity_of(e, vec)), "grow"):
        elements = new_buffer(e, type_, capacity)
        move_elements(e, type_, elements_of(e, vec), elements, length_of(e, vec))
        _store_field(e, vec, "elements", elements)
        _store_field(e, vec, "capacity", capacity)


def set_length(e: Emitter, type_: Type, vec: Value, length: Value) -> None:
    old = length_of(e, vec)
    with e.when(e.b.icmp("ult", length, old), "clear"):
        start = element(e, type_, elements_of(e, vec), length)
        args = [start, const(I8, 0), _bytes(e, type_, e.b.binary(Op.SUB, old, length)), FALSE]
        e.b.intrinsic("memset", VOID, args, (PTR, I64))
    _store_field(e, vec, "length", length)


def push(e: Emitter, type_: Type, vec: Value, operand: Value) -> None:
    length = length_of(e, vec)
    capacity = capacity_of(e, vec)
    with e.when(e.b.icmp("eq", length, capacity), "grow"):
        e.call_runtime("rx.vec.grow", VOID, _buffer_descriptor(e, type_), vec, i32(e.size(type_)))
    e.put(type_, operand, element(e, type_, elements_of(e, vec), length))
    _store_field(e, vec, "length", e.b.binary(Op.ADD, length, i32(1)))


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
    _store_field(e, vec, "length", last)
    return removed


def string_capacity(e: Emitter, string: Value) -> Value:
    return e.b.load(I32, e.b.gep(heap.STRING, string, (i32(0), i32(1))), "capacity")
