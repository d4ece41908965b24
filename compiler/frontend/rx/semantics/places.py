"""Rules for fields, indexing, dereferences and borrows."""

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.report import listed
from compiler.frontend.rx.semantics import autoderef, missing_members
from compiler.frontend.rx.semantics.advice import shown
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.mutability import require_mutable
from compiler.frontend.rx.semantics.unify import is_unknown, resolved
from compiler.frontend.rx.semantics.vectors import is_lane
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    ERROR,
    HAS_ERROR,
    NEVER,
    STR,
    UNIT,
    USIZE,
    Adt,
    Array,
    Const,
    Lanes,
    Ref,
    Slice,
    Tuple,
    Type,
    Variable,
    handle_name,
    is_unsized,
    known,
)
from compiler.support.diagnostics import did_you_mean

# A reference to one of these is just what is expected, where another may yet be dereferenced.
_BUILT_IN_PLACE = (tree.ArrayLiteral, tree.ArrayRepeat, tree.TupleLiteral, tree.Closure)


def _field(cx: Checker, expr: tree.Field, _: Type | None) -> Expr:
    base, name = cx.infer(expr.base), expr.field.text
    layers: list[Type] = []
    is_private = False
    for layer in autoderef.layers(cx, cx.certain(base)):
        if isinstance(layer, Tuple) and name.isdigit() and int(name) < len(layer.args):
            base = autoderef.dereferenced(cx, base, len(layers))
            return typed.Field(expr.span, layer.args[int(name)], base, int(name), name)
        if (index := _positions(layer).get(name)) is not None:
            field = layer.head.variants[0].fields[index]
            if field.public or cx.scope.is_within(layer.head.outer.module):
                type_ = cx.instantiated(field.type, layer.args, expr.span)
                base = autoderef.dereferenced(cx, base, len(layers))
                return typed.Field(expr.span, type_, base, index, name)
            is_private = is_private or not layer.head.is_library
        layers.append(layer)
    _no_field(cx, layers, expr.field, is_private)
    return cx.failed(expr.span)


def _positions(type_: Type) -> dict[str, int]:
    is_struct = isinstance(type_, Adt) and not type_.head.is_enum
    return type_.head.variants[0].positions if is_struct else {}


def _no_field(cx: Checker, layers: list[Type], field: tree.Name, is_private: bool) -> None:
    name, own = field.text, next(each for each in layers if not autoderef.is_pointer(each))
    if is_unknown(layers[-1]):
        cx.needs_annotation(field.span, "the type that has this field must be known here")
    elif is_private:
        message = f"field `{name}` of struct `{own}` is private"
        cx.error(field.span, message, "private field", "declare it with `pub`")
    elif not resolved(own).flags & HAS_ERROR:
        fields = {} if isinstance(own, Adt) and own.head.is_library else _positions(own)
        if any(name in missing_members.member_names(cx, layer) for layer in layers):
            advice = f"`{name}` is a method: call it with `.{name}(…)`"
        else:
            advice = did_you_mean(name, fields) or (f"it has {listed(fields)}" if fields else "")
        cx.error(field.span, f"no field `{name}` on type `{own}`", help=advice)


def _index(cx: Checker, expr: tree.Index, _: Type | None) -> Expr:
    base = cx.infer(expr.base)
    type_ = cx.certain(base)
    is_literal = type(expr.index) is tree.IntLiteral and _is_sequence(type_)
    index = cx.infer(expr.index, USIZE if cx.edition or is_literal else None)
    is_position = cx.edition or "Integer" in cx.markers(index.type) or _is_open(index.type)
    last = type_
    for times, last in enumerate(autoderef.layers(cx, type_)):
        if is_position and _is_sequence(last):
            return _element(cx, expr, autoderef.dereferenced(cx, base, times), index)
        if (
            not cx.edition
            and not autoderef.is_pointer(last)
            and not is_unknown(last)
            and (found := _overloaded(cx, expr, base, times, last, index))
        ):
            return found
    if is_unknown(last):
        cx.needs_annotation(base.span, "the type of this must be known here")
    elif _is_sequence(last):
        cx.coerce(index, USIZE)
    elif last is not ERROR:
        advice = ""
        if isinstance(last, Tuple):
            advice = "a tuple's parts are fields: write `.0`"
        elif last is STR or handle_name(last) == "String":
            instead = "an array of `char`" if cx.edition else "`chars().nth(i)` or `as_bytes()[i]`"
            advice = f"text cannot be indexed by position: use {instead}"
        cx.error(
            base.span, f"cannot index into {shown(type_)} with {shown(index.type)}", help=advice
        )
    return cx.failed(expr.span)


def _is_open(type_: Type) -> bool:
    return is_unknown(type_) or type_ is NEVER or type_ is ERROR


def _is_sequence(type_: Type) -> bool:
    return isinstance(type_, Array | Slice | Lanes) or handle_name(type_) == "Vec"


def _element(cx: Checker, expr: tree.Index, base: Expr, index: Expr) -> Expr:
    container = known(base.type)
    if not cx.crate.dialect or "Integer" not in cx.markers(index.type):
        index = cx.coerce(index, USIZE)
    if isinstance(container, Array) and isinstance(expr.index, tree.IntLiteral):
        length = known(container.args[1])
        if isinstance(length, Const) and expr.index.value >= length.value:
            what = f"index {expr.index.value}, which is out of bounds for length {length}"
            cx.report.not_in(2025, expr.span, what)
    element = container.scalar if isinstance(container, Lanes) else container.args[0]
    return typed.Index(expr.span, element, base, index)


def _overloaded(
    cx: Checker, expr: tree.Index, base: Expr, times: int, layer: Type, index: Expr
) -> Expr | None:
    """`*Index::index(&base, index)`, if this layer has an `impl` for it."""
    owners = [layer, Slice(layer.inner)] if isinstance(layer, Array) else [layer]
    keys = [index.type, Variable()] if isinstance(index.type, Ref) else [index.type]
    bounds = (cx.bound("Index", owner, key) for key in keys for owner in owners)
    bound = next(filter(cx.solver.holds, bounds), None)
    if bound is None:
        return None
    cx.solver.require(bound, cx.blame(expr.span, bound))
    owner, key = bound.args
    receiver = autoderef.borrowed(autoderef.dereferenced(cx, base, times), False)
    if owner is not layer:
        receiver = typed.Coerce(base.span, Ref(owner), receiver, "unsize")
    args, element = [receiver, cx.coerce(index, key)], cx.output(bound)
    call = cx.lang_call(expr.span, bound, "index", args, Ref(element))
    cx.overloaded.add(call)
    return typed.Deref(expr.span, element, call, True)


def _deref(cx: Checker, expr: tree.Deref, _: Type | None) -> Expr:
    operand = cx.infer(expr.operand)
    pointer = cx.certain(operand)
    if autoderef.target(cx, pointer):
        place = autoderef.dereferenced(cx, operand, implicit=False)
        place.span = expr.span
        return place
    if pointer is ERROR:
        return cx.failed(expr.span)
    return cx.fail(expr.span, f"{shown(pointer)} cannot be dereferenced", "not a reference or box")


def _borrow(cx: Checker, expr: tree.Borrow, expected: Type | None) -> Expr:
    wanted = known(expected.inner) if isinstance(expected, Ref) else None
    passes_on = isinstance(expr.operand, _BUILT_IN_PLACE) and cx.edition != 2026
    operand = cx.infer(expr.operand, wanted if passes_on else None)
    if operand.type is NEVER:
        inner = UNIT if wanted is None or is_unsized(wanted) else wanted
        operand = typed.Coerce(operand.span, inner, operand, "never")
    if is_lane(operand):
        return cx.fail(expr.span, "a lane has no address", help="copy it into a variable first")
    if operand.type is ERROR:
        return operand
    if expr.mutable:
        require_mutable(cx, operand)
    return typed.Borrow(expr.span, Ref(operand.type, expr.mutable), operand, expr.mutable)


RULES: Rules = {
    tree.Field: _field,
    tree.Index: _index,
    tree.Deref: _deref,
    tree.Borrow: _borrow,
}
