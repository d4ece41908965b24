"""Rules for expressions that name memory, and for who may write to it."""

from compiler.diagnostics import did_you_mean
from compiler.frontend import tree
from compiler.frontend.report import listed
from compiler.frontend.semantics import builtins
from compiler.frontend.semantics.checker import Checker, Rules, follow, shown
from compiler.frontend.semantics.inference import is_integer, known
from compiler.frontend.semantics.resolve import constant_type, fields_of, resolve_type
from compiler.frontend.syntax.absent import absent
from compiler.frontend.tree import Expr
from compiler.frontend.types import (
    ERROR,
    NEVER,
    STR,
    STRING,
    UNIT,
    USIZE,
    Array,
    Box,
    Enum,
    Lanes,
    Record,
    Ref,
    Type,
    Vec,
)

_ABSENT_VALUES = {
    **dict.fromkeys(("Some", "None", "Ok", "Err"), "Rx has no `Option` or `Result`"),
    **dict.fromkeys(("null", "NULL", "nullptr"), "Rx has no null: use an empty `Vec` or an index"),
    **dict.fromkeys(("printf", "puts"), 'print with `println("text")` and `printlnInt(n)`'),
    "True": "write `true`",
    "False": "write `false`",
}


def _path(cx: Checker, path: tree.Path, _: Type | None) -> Type:
    if path.arguments:
        return cx.error(path.span, f"`{path.name}` takes no type arguments")
    if path.owner:
        return _associated(cx, path, resolve_type(cx.program, path.owner, cx.scope, sized=False))
    if variable := cx.scope.variables.get(path.name):
        path.target, path.is_place, path.access = variable, True, variable.access
        return variable.type
    found = cx.scope.self_type if path.name == "Self" else cx.scope.find_value(path.name)
    if isinstance(found, tree.ConstItem):
        path.target, path.is_place = found, found.is_static
        return constant_type(cx.program, found)
    if isinstance(found, Record) and found.is_unit:
        return found
    if isinstance(found, tree.FnItem) or path.name in builtins.FUNCTIONS:
        return _function_value(cx, path)
    return not_found(cx, path, "value")


def _associated(cx: Checker, path: tree.Path, owner: Type) -> Type:
    if isinstance(owner, Enum) and path.name in owner.variants:
        return owner
    member = cx.program.members.get(owner, {}).get(path.name)
    if isinstance(member, tree.ConstItem):
        path.target = member
        return constant_type(cx.program, member)
    if member or path.name in builtins.names_of(owner):
        return _function_value(cx, path)
    return no_member(cx, path, owner)


def _function_value(cx: Checker, path: tree.Path) -> Type:
    error = absent("function values", path.span)
    return cx.error(path.span, error.message, f"write `{path.name}(…)` to call it", error.help)


def no_member(cx: Checker, path: tree.Path, owner: Type) -> Type:
    if owner is ERROR:
        return ERROR
    variants = owner.variants if isinstance(owner, Enum) else {}
    names = [*variants, *cx.program.members.get(owner, {}), *builtins.names_of(owner)]
    what = "variant or associated item" if variants else "associated item"
    message = f"no {what} named `{path.name}` found for `{owner}`"
    return cx.error(path.span, message, "not found", did_you_mean(path.name, names))


def not_found(cx: Checker, path: tree.Path, what: str) -> Type:
    name, scope = path.name, cx.scope
    own = scope.self_type
    if name == "self":
        advice = "a method takes `self`, `&self` or `&mut self` as its first parameter"
    elif name in scope.declared:
        advice = f"the `{name}` declared earlier lives only to the end of its block"
    elif any(name in outer.declared or name in outer.variables for outer in scope.outwards()):
        advice = "an item cannot see the variables around it: pass the value as a parameter"
    elif scope.find_type(name) or name == "Self":
        advice = f"`{name}` is a type: write `{name} {{ … }}` or `{name}::…`"
    elif isinstance(own, Record) and what == "value" and name in own.fields:
        advice = f"did you mean `self.{name}`?"
    elif own and name in cx.program.members.get(own, {}):
        advice = f"did you mean `Self::{name}`?"
    else:
        items = [item for outer in scope.outwards() for item in outer.values]
        names = [*items, *(scope.variables if what == "value" else builtins.FUNCTIONS)]
        advice = _ABSENT_VALUES.get(name) or did_you_mean(name, names)
    return cx.error(path.span, f"cannot find {what} `{name}` in this scope", "not found", advice)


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
        return container.inner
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
    is_array = isinstance(operand, tree.ArrayLiteral | tree.ArrayRepeat)
    passes_on = is_array and (cx.report.edition != 2026 or not tree.children(operand))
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
    subject = _spelled(place)
    action = f"cannot assign to {subject}" if assigning else f"cannot borrow {subject} as mutable"
    root = place
    while isinstance(root, tree.Field | tree.Index | tree.Deref):
        root = root.operand if isinstance(root, tree.Deref) else root.base
        pointer = known(root.type)
        if isinstance(pointer, Ref) and not pointer.mutable:
            is_self = isinstance(root, tree.Path) and root.name == "self"
            advice = "take `&mut self`" if is_self else f"use `&mut {pointer.inner}`"
            cx.error(place.span, f"{action}, which is behind a `&` reference", help=advice)
            return
    name = root.name if isinstance(root, tree.Path) else "it"
    message = f"{action}, as `{name}` is not declared as mutable"
    cx.error(place.span, message, "not mutable", f"declare it as `mut {name}`")


def _spelled(place: Expr) -> str:
    suffix = ""
    while not isinstance(place, tree.Path) and len(suffix) < 60:
        if isinstance(place, tree.Field):
            suffix, place = f".{place.field.text}{suffix}", place.base
        elif isinstance(place, tree.Index):
            place, suffix = place.base, f"[_]{suffix}"
        elif isinstance(place, tree.Deref) and (suffix or isinstance(place.operand, tree.Path)):
            place = place.operand
            if not suffix and isinstance(place, tree.Path):
                return f"`*{place.name}`"
        else:
            break
    return f"`{place.name}{suffix}`" if isinstance(place, tree.Path) else "this place"


RULES: Rules = {
    tree.Path: _path,
    tree.Field: _field,
    tree.Index: _index,
    tree.Deref: _deref,
    tree.Borrow: _borrow,
}
