"""Operators, casts and assignment. Conditions become branches without a `bool` in between."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.lowering import derived
from compiler.frontend.rx.lowering.arithmetic import arithmetic, is_signed
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, lane_of
from compiler.frontend.rx.lowering.literals import fill
from compiler.frontend.rx.lowering.places import checked_index, from_lane
from compiler.frontend.rx.lowering.unit import is_aggregate, is_scalar
from compiler.frontend.rx.tree import Expr
from compiler.frontend.rx.types import BOOL, CHAR, STR, Array, Enum, Int, Lanes, Ref
from compiler.ir.nodes import Block
from compiler.ir.ops import Op
from compiler.ir.types import I1
from compiler.ir.values import FALSE, TRUE, Value, splat, zero

_PREDICATES = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_LAZY = {"&&": "and", "||": "or"}


def branch(e: Emitter, condition: Expr, if_true: Block, if_false: Block) -> None:
    if isinstance(condition, tree.Binary) and condition.op in _LAZY:
        _short_circuit(e, condition, if_false if condition.op == "&&" else if_true)
        branch(e, condition.right, if_true, if_false)
    elif isinstance(condition, tree.Unary):
        branch(e, condition.operand, if_false, if_true)
    elif isinstance(condition, tree.BoolLiteral):
        e.b.jump(if_true if condition.value else if_false)
    else:
        outer, e.b.span = e.b.span, condition.span
        e.b.branch(e.value(condition), if_true, if_false)
        e.b.span = outer


def _short_circuit(e: Emitter, expr: tree.Binary, decided: Block) -> None:
    """The left side of `&&` or `||`: jump to `decided` if it gives the result, else go on."""
    right = e.block(f"{_LAZY[expr.op]}.right")
    right.span = expr.right.span
    if expr.op == "&&":
        branch(e, expr.left, right, decided)
    else:
        branch(e, expr.left, decided, right)
    e.start(right)


def _lazy(e: Emitter, expr: tree.Binary) -> Value:
    end = e.block(f"{_LAZY[expr.op]}.end")
    _short_circuit(e, expr, end)
    right, last = e.value(expr.right), e.b.block
    e.fall_into(end)
    result, short_circuited = e.b.phi(I1), FALSE if expr.op == "&&" else TRUE
    result.set_args(right if pred is last else short_circuited for pred in end.preds)
    result.set_blocks(end.preds)
    return result


def _binary(e: Emitter, expr: tree.Binary, _: None) -> Value:
    if expr.op in _LAZY:
        return _lazy(e, expr)
    if expr.op in _PREDICATES:
        return _comparison(e, expr)
    return arithmetic(e, expr.op, expr.type, e.value(expr.left), e.value(expr.right))


def _comparison(e: Emitter, expr: tree.Binary) -> Value:
    type_, predicate = expr.left.type, _PREDICATES[expr.op]
    if isinstance(type_, Int | Enum) or type_ is BOOL or type_ is CHAR:
        sign = "" if predicate in ("eq", "ne") else "s" if is_signed(type_) else "u"
        return e.b.icmp(sign + predicate, e.value(expr.left), e.value(expr.right))
    if is_scalar(type_) and type_ is not STR:
        same = derived.equal(e, type_, e.value(expr.left), e.value(expr.right))
    else:
        same = derived.equal_at(e, type_, e.place(expr.left), e.place(expr.right))
    return same if predicate == "eq" else e.b.binary(Op.XOR, same, TRUE)


def _unary(e: Emitter, expr: tree.Unary, _: None) -> Value:
    operand = e.value(expr.operand)
    if expr.op == "-":
        return e.b.binary(Op.SUB, zero(operand.type), operand)
    return e.b.binary(Op.XOR, operand, splat(operand.type, -1))


def _cast(e: Emitter, expr: tree.Cast, _: None) -> Value:
    value, target = e.value(expr.operand), e.unit.ir_type(expr.type)
    if isinstance(expr.operand.type, Ref):
        return e.b.cast(Op.PTRTOINT, value, target)
    if isinstance(expr.type, Ref):
        return e.b.cast(Op.INTTOPTR, value, target)
    return e.resize(value, target, is_signed(expr.operand.type))


def _assign(e: Emitter, expr: tree.Assign, _: None) -> None:
    """The right side runs first."""
    target, type_ = expr.target, expr.target.type
    if not is_scalar(type_):
        _assign_aggregate(e, target, expr.value)
        return
    value = e.value(expr.value)
    if isinstance(target, tree.Index) and isinstance(target.base.type, Lanes):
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
    is_flat = isinstance(type_, Array) and not is_aggregate(type_.inner) and e.size(type_)
    if is_flat and isinstance(source, tree.ArrayRepeat):
        element = e.value(source.element)
        fill(e, type_, element, e.place(target, writing=True))
    elif e.unit.constant_value(source) is not None:
        e.into(source, e.place(target, writing=True))
    else:
        address = e.temporary(source) if target.has_effects else e.place(source)
        e.copy(type_, address, e.place(target, writing=True))


def _assign_lane(e: Emitter, op: str, target: tree.Index, vector: Lanes, value: Value) -> None:
    address = e.place(target.base, writing=True)
    index = checked_index(e, target.index, vector.length)
    lanes = e.load(vector, address)
    if op:
        old = from_lane(e, vector, e.b.extract_element(lanes, index))
        value = arithmetic(e, op, target.type, old, value)
    lane = e.resize(value, lane_of(lanes.type), signed=False)
    e.store(e.b.insert_element(lanes, lane, index), address)


RULES: Rules = {tree.Binary: _binary, tree.Unary: _unary, tree.Cast: _cast, tree.Assign: _assign}
