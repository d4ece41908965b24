"""Checks one body: a function's, a constant's, or an array's length. Each is checked once."""

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import ConstDef, Function, OpaqueDef, Signature
from compiler.frontend.rx.semantics import (
    calls,
    casts,
    closures,
    comparisons,
    control,
    editions,
    literals,
    names,
    operators,
    places,
)
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.collect import nested_items
from compiler.frontend.rx.semantics.finishing import finish
from compiler.frontend.rx.semantics.observer import ObservedChecker
from compiler.frontend.rx.semantics.scopes import Scope
from compiler.frontend.rx.semantics.signatures import opened
from compiler.frontend.rx.semantics.unify import resolved
from compiler.frontend.rx.types import UNIT, Opaque, Type, parts

RULES: Rules = {
    **literals.RULES,
    **names.RULES,
    **places.RULES,
    **operators.RULES,
    **comparisons.RULES,
    **casts.RULES,
    **calls.RULES,
    **closures.RULES,
    **control.RULES,
}


def check_body(definition: Function | ConstDef) -> typed.Body | None:
    item, crate = definition.item, definition.outer.crate
    syntax = item.body if isinstance(item, tree.FnItem) else item.value
    if syntax is None:
        return None
    if definition.is_library:
        nested_items(item, definition.scope)
    errors = len(crate.report.errors)
    cx = Checker(definition.scope, RULES, definition.predicates)
    if isinstance(definition, Function) and definition.symbol in crate.explained:
        cx = observed = ObservedChecker(definition, RULES)
        body = _function(cx, definition, syntax)
        crate.scope_steps[definition.symbol] = observed.steps()
    elif isinstance(definition, Function):
        body = _function(cx, definition, syntax)
    else:
        body = _constant(cx, syntax, cx.normalize(definition.type, item.span))
    if cx.has_failed or len(crate.report.errors) > errors:
        crate.failed.add(definition)
    return body


def check_constant(syntax: tree.Expr, type_: Type, scope: Scope) -> typed.Body | None:
    """For a length or a discriminant. None after an error."""
    cx = Checker(scope, RULES)
    body = _constant(cx, syntax, type_)
    return None if cx.has_failed else body


def _constant(cx: Checker, syntax: tree.Expr, type_: Type) -> typed.Body:
    if not editions.allows_constant(cx.report, syntax):
        return typed.Body(syntax.span, [], cx.failed(syntax.span))
    body = typed.Body(syntax.span, [], cx.expect(syntax, type_))
    finish(cx, body)
    return body


def _function(cx: Checker, function: Function, syntax: tree.Expr) -> typed.Body:
    item = function.item
    if function is cx.crate.main and isinstance(syntax, tree.Block):
        _check_main(cx, function, syntax)
    declared, result = function.signature
    params = [cx.normalize(type_, p.span) for type_, p in zip(declared, item.params, strict=True)]
    span = item.returns.span if item.returns else item.span
    result, hidden, promised = opened(result)
    for predicate in promised:
        cx.solver.require(predicate, cx.blame(span, predicate))
    result = cx.normalize(result, span)
    body = closures.function_body(
        cx, item.span, item.params, Signature(tuple(params), result), syntax
    )
    finish(cx, body)
    for opaque, type_ in hidden.items():
        opaque.head.hidden = resolved(type_)
        if _hides_itself(opaque.head):
            advice = "return a `Box<dyn Trait>`"
            cx.error(function.span, f"the `{opaque}` of this function contains itself", help=advice)
    return body


def _hides_itself(opaque: OpaqueDef) -> bool:
    """Also by way of other functions' results, of which the last to be checked finds the cycle."""
    reached: dict[OpaqueDef, None] = {}
    work = [opaque]
    while work:
        for part in parts(work.pop().hidden):
            if isinstance(part, Opaque) and part.head not in reached:
                reached[part.head] = None
                work.append(part.head)
    return opaque in reached


def _check_main(cx: Checker, main: Function, body: tree.Block) -> None:
    item, result = main.item, main.signature.result
    if main.generics:
        cx.error(main.span, "`main` cannot be generic")
    elif item.generics:
        what = "lifetime parameters or a `where` clause on `main`"
        cx.report.not_in(2026, item.generics.span, what, "write `fn main() { … }`")
    if item.params:
        cx.error(item.params[0].span, "`main` takes no parameters", help="read standard input")
    if item.returns and result is not UNIT:
        if cx.edition:
            cx.error(
                item.returns.span, "`main` must return `()`", help="set the status with `exit`"
            )
        else:
            bound = cx.bound("Termination", result)
            cx.solver.require(bound, cx.blame(item.returns.span, bound))
    statement = body.statements[-1] if body.statements else None
    last = body.tail or (statement.expr if isinstance(statement, tree.Statement) else None)
    callee = last.callee if isinstance(last, tree.Call) else None
    if isinstance(callee, tree.Path) and callee.name == "exit" and len(callee.segments) == 1:
        cx.final_exit = last
    else:
        what = "a `main` that does not end with a call to `exit`"
        cx.report.not_in(2025, item.name.span, what, "make `exit(0);` its last statement")
