"""Rules for fields, indexing, dereferences and borrows, and for who may write to a place."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.report import listed
from compiler.frontend.rx.semantics import builtins
from compiler.frontend.rx.semantics.checker import Checker, Rules, follow, shown
from compiler.frontend.rx.semantics.inference import is_integer
from compiler.frontend.rx.semantics.resolve import fields_of
from compiler.frontend.rx.tree import Expr
from compiler.frontend.rx.types import (
    ERROR,
    NEVER,
    STR,
    STRING,
    UNIT,
    USIZE,
    Array,
    Box,
    Lanes,
    Record,
    Ref,
    Type,
    Unknown,
    Vec,
    known,
)
from compiler.support.diagnostics import did_you_mean

_SPELLED_STEPS = 12  # a message does not quote a longer place


def _auto_deref(cx: Checker, base: Expr) -> Expr:
    cx.infer(base)
    while isinstance(base.type, Ref | Box):
        base = cx.dereferenced(base)
    return base


def _field(cx: Checker, expr: tree.Field, _: Type | None) -> Type:
    expr.base = base = _auto_deref(cx, expr.base)
    expr.is_place, expr.access = True, base.access
    name = expr.field.text
    fields = fields_of(cx.program, base.type) if isinstance(base.type, Record) else {}
    if name in fields or base.type is ERROR:
        return fields.get(name, ERROR)
    if name in cx.program.members.get(base.type, {}) or name in builtins.names_of(base.type):
        advice = f"`{name}` is a method: call it with `.{name}(…)`"
    else:
        advice = did_you_mean(name, fields) or (f"it has {listed(fields)}" if fields else "")
    return cx.error(expr.field.span, f"no field `{name}` on type `{base.type}`", help=advice)


def _index(cx: Checker, expr: tree.Index, _: Type | None) -> Type:
    expr.base = base = _auto_deref(cx, expr.base)
    if not cx.program.dialect:
        expr.index = cx.expect(expr.index, USIZE)
    elif not is_integer(cx.infer(expr.index)):
        cx.coerce(expr.index, USIZE)
    expr.is_place, expr.access = True, base.access
    container, index = base.type, expr.index
    if isinstance(container, Array):
        if isinstance(index, tree.IntLiteral) and index.value >= container.length:
            what = f"index {index.value}, which is out of bounds for length {container.length}"
            cx.report.not_in(2025, expr.span, what)
        inner = known(container.inner)
        return cx.unknown_elements(base) if type(inner) is Unknown else inner
    if isinstance(container, Vec):
        if base.access == "immutable":
            expr.access = "frozen"
        return container.inner
    if isinstance(container, Lanes):
        return container.scalar
    if container is ERROR:
        return ERROR
    advice = "text cannot be indexed: use an array of `char`" if container in (STR, STRING) else ""
    return cx.error(base.span, f"cannot index into {shown(container)}", help=advice)


def _deref(cx: Checker, expr: tree.Deref, _: Type | None) -> Type:
    pointer = cx.infer(expr.operand)
    if isinstance(pointer, Ref | Box):
        return follow(expr)
    expr.is_place = True
    if pointer is ERROR:
        return ERROR
    return cx.error(expr.span, f"{shown(pointer)} cannot be dereferenced", "not a reference or box")


def _borrow(cx: Checker, expr: tree.Borrow, expected: Type | None) -> Type:
    operand = expr.operand
    wanted = expected.inner if isinstance(expected, Ref) else UNIT
    # The operand may still need dereferencing, so only an array must be what is wanted as it is.
    passes_on = (
        isinstance(operand, tree.ArrayLiteral | tree.ArrayRepeat) and cx.report.edition != 2026
    )
    if cx.infer(operand, wanted if passes_on else None) is NEVER:
        expr.operand = operand = cx.coerce(operand, UNIT if wanted is STR else wanted)
    if is_lane(operand):
        return cx.error(expr.span, "a lane has no address", help="copy it into a variable first")
    if expr.mutable:
        require_mutable(cx, operand)
    inner = UNIT if operand.type is NEVER else operand.type
    return ERROR if inner is ERROR else Ref(inner, expr.mutable)


def is_lane(expr: Expr) -> bool:
    return isinstance(expr, tree.Index) and isinstance(expr.base.type, Lanes)


def require_mutable(cx: Checker, place: Expr, *, assigning: bool = False) -> None:
    if place.access == "mutable" or (assigning and place.access == "late"):
        return
    steps = tree.steps_to_root(place)
    subject = _spelled(steps)
    action = f"cannot assign to {subject}" if assigning else f"cannot borrow {subject} as mutable"
    for step in steps[1:]:
        if isinstance(step.type, Ref) and not step.type.mutable:
            is_self = isinstance(step, tree.Path) and step.name == "self"
            advice = "take `&mut self`" if is_self else f"use `&mut {step.type.inner}`"
            cx.error(place.span, f"{action}, which is behind a `&` reference", help=advice)
            return
    name = steps[-1].name if isinstance(steps[-1], tree.Path) else "it"
    message = f"{action}, as `{name}` is not declared as mutable"
    cx.error(place.span, message, "not mutable", f"declare it as `mut {name}`")


def _spelled(steps: list[Expr]) -> str:
    *outer, root = steps
    if not isinstance(root, tree.Path) or len(outer) > _SPELLED_STEPS:
        return "this place"
    stars, path = "", root.name
    for step in reversed(outer):
        if isinstance(step, tree.Deref):
            stars += "*"
        else:  # a field or an index dereferences by itself
            stars = ""
            path += f".{step.field.text}" if isinstance(step, tree.Field) else "[_]"
    return f"`{stars}{path}`"


RULES: Rules = {
    tree.Field: _field,
    tree.Index: _index,
    tree.Deref: _deref,
    tree.Borrow: _borrow,
}
