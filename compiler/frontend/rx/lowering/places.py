"""Addresses of variables, fields and elements, and reading from them.

The address of a slice, a `str` or a `dyn` is a wide pointer.
"""

from compiler.frontend.rx import typed
from compiler.frontend.rx.lowering import guards, heap
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, as_value, i32
from compiler.frontend.rx.lowering.enums import field
from compiler.frontend.rx.lowering.layouts import Wide, is_void
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import Array, Int, Lanes, Simd, Slice
from compiler.ir.types import I32
from compiler.ir.values import Constant, Value

_EFFECTS = (typed.Call, typed.CallValue, typed.LaneCall, typed.Assign, typed.Let)
_JUMPS = (typed.Break, typed.Continue, typed.Return)


def has_effects(expr: Expr) -> bool:
    """Whether a call, an assignment or a jump is somewhere inside."""
    return any(isinstance(node, _EFFECTS + _JUMPS) for node in typed.walk(expr))


def place(e: Emitter, expr: Expr, writing: bool) -> Value:
    if isinstance(expr, typed.Variable):
        if slot := e.slots.get(expr.local):
            return e.may_move(slot)
    elif isinstance(expr, typed.Deref):
        return e.value(expr.operand)
    elif isinstance(expr, typed.Field):
        return field(e, expr.base.type, e.place(expr.base, writing=writing), 0, expr.index)
    elif isinstance(expr, typed.Index) and not isinstance(expr.base.type, Lanes):
        return _element(e, expr, writing)
    elif isinstance(expr, typed.Static):
        return e.unit.data.static(expr.definition)
    elif isinstance(expr, typed.NamedConstant):
        init = None if writing else _initializer(e, expr)  # to write to it is to write to a copy
        if init:
            return e.unit.data.global_of(init, expr.definition.name)
    return e.temporary(expr)


def _element(e: Emitter, expr: typed.Index, writing: bool) -> Value:
    container = expr.base.type
    if isinstance(container, Array):
        e.size(container)
        base = e.place(expr.base, writing=writing)
        return e.member(container, base, checked_index(e, expr.index, container.length))
    if isinstance(container, Slice):
        slice_, index = e.place(expr.base), e.value(expr.index)
        assert isinstance(slice_, Wide)
        e.check_index(index, slice_.extra)
        return heap.element(e, expr.type, slice_.pointer, index)
    vec, index = e.value(expr.base), e.value(expr.index)
    if e.unit.checked:
        e.check_index(index, heap.length_of(e, vec))
    return heap.element(e, expr.type, heap.elements_of(e, vec), index)


def checked_index(e: Emitter, expr: Expr, length: int) -> Value:
    index = e.value(expr)
    if isinstance(expr.type, Int) and expr.type.bits < I32.bits:
        index = e.resize(index, I32, signed=False)
    e.check_index(index, i32(length))
    return index


def _read(e: Emitter, expr: Expr, destination: Value | None) -> Value | None:
    return e.read(expr.type, place(e, expr, writing=False), destination)


def _variable(e: Emitter, expr: typed.Variable, destination: Value | None) -> Value | None:
    return e.operands.get(expr.local) or e.read(
        expr.type, e.may_move(e.slots[expr.local]), destination
    )


def _initializer(e: Emitter, expr: typed.NamedConstant) -> Constant | None:
    constant, value = (
        expr.definition,
        e.unit.program.constant_value(expr.definition, expr.type_args),
    )
    span = e.b.span or e.origin if constant.is_library else constant.span
    return None if value is None else e.unit.data.initializer(value, expr.type, span)


def _named_constant(
    e: Emitter, expr: typed.NamedConstant, destination: Value | None
) -> Value | None:
    if init := _initializer(e, expr):
        if e.is_aggregate(expr.type):
            return _read(e, expr, destination)
        return None if is_void(expr.type) else as_value(init, expr.type)
    key = e.unit.program.resolve_constant(expr.definition, expr.type_args)
    outer, e.in_library = e.in_library, True  # its code belongs to the line that uses it
    result = e.lower(e.unit.instances.constants[key].value, destination)
    e.in_library = outer
    return result


def _index(e: Emitter, expr: typed.Index, destination: Value | None) -> Value | None:
    vector = expr.base.type
    if not isinstance(vector, Lanes):
        return _read(e, expr, destination)
    lanes = e.value(expr.base)
    lane = e.b.extract_element(lanes, checked_index(e, expr.index, vector.length))
    return from_lane(e, vector, lane)


def from_lane(e: Emitter, vector: Lanes, lane: Value) -> Value:
    return e.resize(lane, I32, vector.lane.signed) if isinstance(vector, Simd) else lane


def _borrow(e: Emitter, expr: typed.Borrow, _: None) -> Value:
    operand = expr.operand
    if guards.is_counted(operand, e):
        return guards.hold(e, operand, e.slot(operand.type, "guard"))
    stays = expr.implicit or not expr.mutable  # through a `&mut` it could be replaced
    if stays and isinstance(operand, typed.Variable) and operand.local in e.slots:
        return e.slots[operand.local]
    # As in Rust, `&5`, `&[&1, &2]` and `&[1, 2][0]` outlive the function.
    writing = expr.mutable or e.unit.layouts.holds_cell(operand.type)
    value = None if writing or _has_address(operand) else e.unit.data.value_of(expr)
    if value is None:
        return e.place(operand, writing=writing)
    return as_value(e.unit.data.constant(value, expr.type), expr.type)


def _has_address(expr: Expr) -> bool:
    """Whether it is a variable or a named constant, lies behind a pointer, or is part of such."""
    while isinstance(expr, typed.Field | typed.Index):
        expr = expr.base
    return isinstance(expr, typed.Variable | typed.Static | typed.NamedConstant | typed.Deref)


RULES: Rules = {
    typed.Variable: _variable,
    typed.Static: _read,
    typed.NamedConstant: _named_constant,
    typed.Field: _read,
    typed.Deref: _read,
    typed.Index: _index,
    typed.Borrow: _borrow,
}
