"""Literals. Arrays, structs and variants are built where they are wanted, without a copy."""

from compiler.frontend.rx import typed
from compiler.frontend.rx.lowering import enums
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, as_value, i32
from compiler.frontend.rx.lowering.layouts import is_enum, is_void
from compiler.frontend.rx.types import Array, Type
from compiler.ir.types import I8, I32
from compiler.ir.values import NULL, ConstFloat, ConstInt, Value, const, const_bytes

# A constant array of more elements is copied from a global. A shorter one is stored element by
# element, which lets the optimiser split it into scalars.
_STORED_ELEMENTS = 8


def _constant(e: Emitter, literal: typed.Constant, _: None) -> Value:
    if isinstance(literal.value, bytes):
        return e.unit.data.global_of(const_bytes(literal.value), "bytes")
    return as_value(e.unit.data.constant(literal.value, literal.type), literal.type)


def _construct(e: Emitter, literal: typed.Construct, destination: Value | None) -> Value | None:
    type_, variant = literal.type, literal.variant
    if is_void(type_):
        return None
    shape = e.unit.layouts[type_]
    if shape.null_variant is not None:
        return e.value(literal.values[0]) if literal.values else NULL
    if not shape.is_aggregate:
        for value in literal.values:
            e.discard(value)
        return e.unit.layouts.tag(type_, variant)
    assert destination
    if is_enum(type_):
        enums.begin_variant(e, type_, variant, destination)
    for index, value in zip(literal.indices, literal.values, strict=True):
        slot = shape.slots[variant][index] if shape.slots else index
        _part(e, literal, value, destination, slot, enums.field_name(type_, variant, index))
    if literal.base:
        e.open_literals += 1
        base = e.place(literal.base)
        e.open_literals -= 1
        for index, field in enumerate(e.unit.program.fields(type_)):
            if index not in literal.indices:
                e.copy(field, *(enums.field(e, type_, at, 0, index) for at in (base, destination)))
    return None


def _array(e: Emitter, literal: typed.ArrayLiteral, destination: Value) -> None:
    is_long = e.size(literal.type) > _STORED_ELEMENTS * I32.bits // 8
    # A `[x; N]` inside is shorter as a loop than as data.
    is_flat = not any(isinstance(element, typed.ArrayRepeat) for element in literal.elements)
    value = e.unit.data.value_of(literal) if is_long and is_flat else None
    if value is None:
        for index, element in enumerate(literal.elements):
            _part(e, literal, element, destination, index)
    elif not e.unit.data.is_zero(value, literal.type):
        source = e.unit.data.global_of(e.unit.data.constant(value, literal.type), "array")
        e.copy(literal.type, source, destination)
    else:
        e.clear(literal.type, destination)


def _part(
    e: Emitter, whole: typed.Expr, part: typed.Expr, base: Value, index: int, name: str = ""
) -> None:
    e.open_literals += 1
    if e.is_scalar(part.type):
        e.store(e.value(part), e.member(whole.type, base, i32(index), name))
    else:
        e.into(part, e.member(whole.type, base, i32(index), name))
    e.open_literals -= 1


def _repeat(e: Emitter, literal: typed.ArrayRepeat, destination: Value) -> None:
    array, element = literal.type, literal.element
    assert isinstance(array, Array)
    if not e.size(array):
        e.discard(element)
    elif not e.is_aggregate(array.inner):
        fill(e, array, e.value(element), destination)
    elif (value := e.unit.data.value_of(element)) is not None and e.unit.data.is_zero(
        value, array.inner
    ):
        e.clear(array, destination)
    else:
        e.into(element, destination)
        if array.length > 1:
            with e.counting(1, i32(array.length), "repeat") as index:
                e.copy(array.inner, destination, e.member(array, destination, index))


def fill(e: Emitter, array: Type, scalar: Value, destination: Value) -> None:
    """`[scalar; N]` is a memset if all its bytes are alike, and otherwise a loop."""
    assert isinstance(array, Array)
    if isinstance(scalar, ConstInt | ConstFloat):
        distinct = set(scalar.value.to_bytes(e.size(array.inner), "little"))
        if len(distinct) == 1:
            e.b.memset(destination, const(I8, distinct.pop()), e.size(array))
            return
    with e.counting(0, i32(array.length), "repeat") as index:
        e.store(scalar, e.member(array, destination, index))


RULES: Rules = {
    typed.Constant: _constant,
    typed.ConstParam: lambda e, expr, _: e.unit.data.constant(expr.param.head, expr.type),
    typed.FunctionValue: lambda *_: None,
    typed.Construct: _construct,
    typed.ArrayLiteral: _array,
    typed.ArrayRepeat: _repeat,
}
