"""Literals. Arrays and structs are built where they are wanted, without a copy."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, i32
from compiler.frontend.rx.lowering.unit import is_aggregate, is_scalar
from compiler.frontend.rx.semantics.evaluate import weight
from compiler.frontend.rx.types import Array, Record, Type
from compiler.ir.types import I8, I32
from compiler.ir.values import ConstInt, Value, const

# A constant array of more elements is copied from a global. A shorter one is stored element by
# element, which lets the optimiser split it into scalars.
_STORED_ELEMENTS = 8


def _integer(e: Emitter, literal: tree.IntLiteral | tree.BoolLiteral, _: None) -> Value:
    return const(e.unit.int_type(literal.type), literal.value)


def _struct(e: Emitter, literal: tree.StructLiteral, destination: Value) -> None:
    record = literal.type
    assert isinstance(record, Record)
    for init in literal.fields:
        name = init.field.text
        _part(e, literal, init.value, destination, e.unit.field_index(record, name), name)


def _array(e: Emitter, literal: tree.ArrayLiteral, destination: Value) -> None:
    is_long = e.size(literal.type) > _STORED_ELEMENTS * I32.bits // 8
    # A `[x; N]` inside is shorter as a loop than as data.
    is_flat = not any(isinstance(element, tree.ArrayRepeat) for element in literal.elements)
    value = e.unit.constant_value(literal) if is_long and is_flat else None
    if value is None:
        for index, element in enumerate(literal.elements):
            _part(e, literal, element, destination, index)
    elif weight(value):
        source = e.unit.data(e.unit.constant(value, literal.type), "array")
        e.copy(literal.type, source, destination)
    else:
        e.clear(literal.type, destination)


def _part(
    e: Emitter, whole: tree.Expr, part: tree.Expr, base: Value, index: int, name: str = ""
) -> None:
    e.open_literals += 1
    if is_scalar(part.type):
        e.store(e.value(part), e.member(whole.type, base, i32(index), name))
    else:
        e.into(part, e.member(whole.type, base, i32(index), name))
    e.open_literals -= 1


def _repeat(e: Emitter, literal: tree.ArrayRepeat, destination: Value) -> None:
    array, element = literal.type, literal.element
    assert isinstance(array, Array)
    if not e.size(array):
        e.discard(element)
    elif not is_aggregate(array.inner):
        fill(e, array, e.value(element), destination)
    elif (value := e.unit.constant_value(element)) is not None and not weight(value):
        e.clear(array, destination)
    else:
        e.into(element, destination)
        if array.length > 1:
            with e.counting(1, i32(array.length), "repeat") as index:
                e.copy(array.inner, destination, e.member(array, destination, index))


def fill(e: Emitter, array: Type, scalar: Value, destination: Value) -> None:
    """`[scalar; N]` is a memset if all its bytes are alike, and otherwise a loop."""
    assert isinstance(array, Array)
    if isinstance(scalar, ConstInt):
        distinct = set(scalar.value.to_bytes(e.size(array.inner), "little"))
        if len(distinct) == 1:
            e.b.memset(destination, const(I8, distinct.pop()), e.size(array))
            return
    with e.counting(0, i32(array.length), "repeat") as index:
        e.store(scalar, e.member(array, destination, index))


RULES: Rules = {
    tree.IntLiteral: _integer,
    tree.BoolLiteral: _integer,
    tree.CharLiteral: lambda _, literal, __: i32(ord(literal.value)),
    tree.StrLiteral: lambda e, literal, _: e.unit.text(literal.value),
    tree.UnitLiteral: lambda *_: None,
    tree.StructLiteral: _struct,
    tree.ArrayLiteral: _array,
    tree.ArrayRepeat: _repeat,
}
