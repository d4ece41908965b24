"""Addresses of variables, fields and elements, and reading from them."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.lowering import heap
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, i32
from compiler.frontend.rx.lowering.unit import is_aggregate, is_void
from compiler.frontend.rx.tree import Expr
from compiler.frontend.rx.types import STR, Array, Enum, Int, Lanes, Record, Simd
from compiler.ir.types import I32
from compiler.ir.values import Value


def place(e: Emitter, expr: Expr, writing: bool) -> Value:
    if isinstance(expr, tree.Path):
        target = expr.target
        if isinstance(target, tree.Binding):
            return e.slots[target]
        if target and target.is_static:
            return e.unit.statics[target]
        if target and not writing:  # to write to a constant is to write to a copy
            return e.unit.data(e.unit.initializer(target), target.name.text)
    elif isinstance(expr, tree.Deref):
        return e.value(expr.operand)
    elif isinstance(expr, tree.Field):
        record, name = expr.base.type, expr.field.text
        assert isinstance(record, Record)
        base = e.place(expr.base, writing=writing)
        return e.member(record, base, i32(e.unit.field_index(record, name)), name)
    elif isinstance(expr, tree.Index) and not isinstance(expr.base.type, Lanes):
        return _element(e, expr, writing)
    return e.temporary(expr)


def _element(e: Emitter, expr: tree.Index, writing: bool) -> Value:
    container = expr.base.type
    if isinstance(container, Array):
        e.size(container)
        base = e.place(expr.base, writing=writing)
        return e.member(container, base, checked_index(e, expr.index, container.length))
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
    address = place(e, expr, writing=False)
    return None if expr.type is STR else e.read(expr.type, address, destination)


def _path(e: Emitter, path: tree.Path, destination: Value | None) -> Value | None:
    if path.is_place or (path.target and is_aggregate(path.type)):
        return _read(e, path, destination)
    if isinstance(path.target, tree.ConstItem) and not is_void(path.type):
        return e.unit.initializer(path.target)
    return i32(path.type.variants[path.name]) if isinstance(path.type, Enum) else None


def _index(e: Emitter, expr: tree.Index, destination: Value | None) -> Value | None:
    vector = expr.base.type
    if not isinstance(vector, Lanes):
        return _read(e, expr, destination)
    lanes = e.value(expr.base)
    lane = e.b.extract_element(lanes, checked_index(e, expr.index, vector.length))
    return from_lane(e, vector, lane)


def from_lane(e: Emitter, vector: Lanes, lane: Value) -> Value:
    return e.resize(lane, I32, vector.lane.signed) if isinstance(vector, Simd) else lane


def _borrow(e: Emitter, expr: tree.Borrow, _: None) -> Value:
    # As in Rust, `&5`, `&[&1, &2]` and `&[1, 2][0]` outlive the function.
    value = None if _has_address(expr.operand) else e.unit.constant_value(expr)
    if value is None:
        return e.place(expr.operand, writing=expr.mutable)
    return e.unit.constant(value, expr.type)


def _has_address(expr: Expr) -> bool:
    """Whether it is a variable or a named constant, or is reached from one."""
    root = tree.steps_to_root(expr)[-1]
    return isinstance(root, tree.Path) and root.target is not None


RULES: Rules = {
    tree.Path: _path,
    tree.Field: _read,
    tree.Deref: _read,
    tree.Index: _index,
    tree.Borrow: _borrow,
}
