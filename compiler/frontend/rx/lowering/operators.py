"""Operators, casts and assignment. Conditions become branches without a `bool` in between."""

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.lowering import derived
from compiler.frontend.rx.lowering.arithmetic import arithmetic, convert, is_signed
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, i32, lane_of
from compiler.frontend.rx.lowering.enums import check_cell_header
from compiler.frontend.rx.lowering.indirect import function_pointer
from compiler.frontend.rx.lowering.layouts import Wide, is_enum, is_void
from compiler.frontend.rx.lowering.literals import fill
from compiler.frontend.rx.lowering.places import checked_index, from_lane, has_effects
from compiler.frontend.rx.mono.instances import is_pointer
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import Array, Float, Lanes, Ref
from compiler.ir.nodes import Block
from compiler.ir.ops import Op
from compiler.ir.types import I1, PTR
from compiler.ir.values import FALSE, TRUE, Value, splat, zero

_PREDICATES = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_LAZY = {"&&": "and", "||": "or"}


def branch(e: Emitter, condition: Expr, if_true: Block, if_false: Block) -> None:
    if isinstance(condition, typed.Binary) and condition.op in _LAZY:
        _short_circuit(e, condition, if_false if condition.op == "&&" else if_true)
        branch(e, condition.right, if_true, if_false)
    elif isinstance(condition, typed.Unary):
        branch(e, condition.operand, if_false, if_true)
    elif isinstance(condition, typed.Constant):
        e.b.jump(if_true if condition.value else if_false)
    else:
        with e.at(condition):
            with e.scope():
                holds = e.value(condition)
            e.b.branch(holds, if_true, if_false)


def _short_circuit(e: Emitter, expr: typed.Binary, decided: Block) -> None:
    """The left side of `&&` or `||`: jump to `decided` if it gives the result, else go on."""
    right = e.block(f"{_LAZY[expr.op]}.right")
    right.span = e.span_of(expr.right)
    if expr.op == "&&":
        branch(e, expr.left, right, decided)
    else:
        branch(e, expr.left, decided, right)
    e.start(right)


def _lazy(e: Emitter, expr: typed.Binary) -> Value:
    end = e.block(f"{_LAZY[expr.op]}.end")
    _short_circuit(e, expr, end)
    with e.scope():
        right = e.value(expr.right)
    last = e.b.block
    e.fall_into(end)
    result, short_circuited = e.b.phi(I1), FALSE if expr.op == "&&" else TRUE
    result.set_args(right if pred is last else short_circuited for pred in end.preds)
    result.set_blocks(end.preds)
    return result


def _binary(e: Emitter, expr: typed.Binary, _: None) -> Value:
    if expr.op in _LAZY:
        return _lazy(e, expr)
    if expr.op in _PREDICATES:
        return _comparison(e, expr)
    return arithmetic(e, expr.op, expr.type, e.value(expr.left), e.value(expr.right))


def _comparison(e: Emitter, expr: typed.Binary) -> Value:
    type_, predicate = expr.left.type, _PREDICATES[expr.op]
    if isinstance(type_, Float):  # only `!=` holds of a NaN
        ordered = "une" if predicate == "ne" else f"o{predicate}"
        return e.b.fcmp(ordered, e.value(expr.left), e.value(expr.right))
    if isinstance(type_, types.Atom | types.FnPointer) or is_enum(type_):
        signed = is_signed(type_) or is_enum(type_)
        sign = "" if predicate in ("eq", "ne") else "s" if signed else "u"
        return e.b.icmp(sign + predicate, e.value(expr.left), e.value(expr.right))
    same = derived.equal(e, type_, e.value(expr.left), e.value(expr.right))
    return same if predicate == "eq" else e.b.binary(Op.XOR, same, TRUE)


def _unary(e: Emitter, expr: typed.Unary, _: None) -> Value:
    operand = e.value(expr.operand)
    if isinstance(expr.type, Float):
        return e.b.fneg(operand)
    if expr.op == "-":
        return e.b.binary(Op.SUB, zero(operand.type), operand)
    return e.b.binary(Op.XOR, operand, splat(operand.type, -1))


def _cast(e: Emitter, expr: typed.Cast, _: None) -> Value:
    source, value = expr.operand.type, e.value(expr.operand)
    if source is expr.type:
        return value
    if isinstance(source, Ref):
        address = value.pointer if isinstance(value, Wide) else value
        return e.b.cast(Op.PTRTOINT, address, e.unit.ir_type(expr.type))
    if isinstance(expr.type, Ref):
        return e.b.cast(Op.INTTOPTR, value, PTR)
    return convert(e, value, is_signed(source) or is_enum(source), expr.type)


def _coerce(e: Emitter, expr: typed.Coerce, destination: Value | None) -> Value | None:
    if expr.kind == "unsize":
        return _unsize(e, expr, destination)
    e.discard(expr.operand)
    if expr.kind == "pointer":
        return function_pointer(e.unit, expr.operand.type, e)
    return e.zero(expr.type) if e.is_scalar(expr.type) else None


def _unsize(e: Emitter, expr: typed.Coerce, destination: Value | None) -> Value | None:
    """A struct that only wraps a pointer, as `Rc` does, has that pointer's layout."""
    source, target = map(e.unit.instances.pointee, (expr.operand.type, expr.type))
    if isinstance(source, types.Dyn):
        return e.lower(expr.operand, destination)
    check_cell_header(e, expr.operand.type)
    is_bare = is_pointer(expr.type)
    pointer = e.value(expr.operand) if is_bare else e.b.load(PTR, e.place(expr.operand))
    if isinstance(source, Array) and isinstance(target, types.Slice):
        wide = Wide(pointer, i32(source.length))
    else:
        wide = Wide(pointer, e.unit.data.vtable(target, source, e))
    if is_bare:
        return wide
    assert destination
    e.store(wide, destination)
    return None


def _assign(e: Emitter, expr: typed.Assign, _: None) -> None:
    """The right side runs first."""
    target, type_ = expr.target, expr.target.type
    if is_void(type_):
        e.discard(expr.value)
        e.place(target)
        return
    if e.is_aggregate(type_):
        _assign_aggregate(e, target, expr.value)
        return
    value = e.value(expr.value)
    if isinstance(target, typed.Index) and isinstance(target.base.type, Lanes):
        _assign_lane(e, expr.op, target, target.base.type, value)
        return
    address = e.place(target, writing=True)
    if expr.op:
        value = arithmetic(e, expr.op, type_, e.load(type_, address), value)
    e.store(value, address)


def _assign_aggregate(e: Emitter, target: Expr, source: Expr) -> None:
    """The source may read the target, as in `a = S { x: a.y, y: a.x }`, so in general it is built
    apart and then copied. Two places of one type are the same or disjoint, and need only the copy.
    """
    type_ = target.type
    is_flat = isinstance(type_, Array) and not e.is_aggregate(type_.inner) and e.size(type_)
    if is_flat and isinstance(source, typed.ArrayRepeat):
        element = e.value(source.element)
        fill(e, type_, element, e.place(target, writing=True))
    elif e.unit.data.value_of(source) is not None:
        e.into(source, e.place(target, writing=True))
    else:
        address = e.temporary(source) if has_effects(target) else e.place(source)
        e.copy(type_, address, e.place(target, writing=True))


def _assign_lane(e: Emitter, op: str, target: typed.Index, vector: Lanes, value: Value) -> None:
    address = e.place(target.base, writing=True)
    index = checked_index(e, target.index, vector.length)
    lanes = e.load(vector, address)
    if op:
        old = from_lane(e, vector, e.b.extract_element(lanes, index))
        value = arithmetic(e, op, target.type, old, value)
    lane = e.resize(value, lane_of(lanes.type), signed=False)
    e.store(e.b.insert_element(lanes, lane, index), address)


RULES: Rules = {
    typed.Binary: _binary,
    typed.Unary: _unary,
    typed.Cast: _cast,
    typed.Coerce: _coerce,
    typed.Assign: _assign,
}
