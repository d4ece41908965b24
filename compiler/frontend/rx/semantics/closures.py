"""The rule for closures, and what they share with functions: parameters and a body."""

from collections.abc import Sequence

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import Bound, ClosureDef, Equality, Signature
from compiler.frontend.rx.report import counted
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.patterns import PatternChecker
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import ERROR, Closure, Dyn, FnPointer, Tuple, Type, Variable, known
from compiler.support.diagnostics import Span


def function_body(
    cx: Checker, span: Span, params: Sequence[tree.Param], signature: Signature, body: tree.Expr
) -> typed.Body:
    outer = cx.result, cx.targets, cx.diverges, cx.open_scope("parameters", body)
    cx.result, cx.targets, cx.diverges = signature.result, [], False
    patterns = PatternChecker(cx, "parameter")
    locals_: list[typed.Local] = []
    unpacking: list[typed.Let | Expr] = []
    for param, type_ in zip(params, signature.params, strict=True):
        pattern = patterns.irrefutable(param.pattern, type_)
        if isinstance(pattern, typed.Bind) and not pattern.by_reference and not pattern.inner:
            locals_.append(pattern.local)
            continue
        is_ignored = isinstance(pattern, typed.Wildcard)
        locals_.append(typed.Local(param.span, type_, "_" if is_ignored else "argument"))
        if not is_ignored:
            whole = typed.Variable(param.span, type_, locals_[-1])
            unpacking.append(typed.Let(param.span, pattern, whole))
    patterns.declare()
    value = cx.sized(cx.expect(body, signature.result))
    if unpacking:
        value = typed.Block(value.span, value.type, unpacking, value)
    cx.result, cx.targets, cx.diverges, mark = outer
    cx.forget(mark)
    return typed.Body(span, locals_, value)


def _closure(cx: Checker, syntax: tree.Closure, expected: Type | None) -> Expr:
    owner, count = cx.scope.owner, len(syntax.params)
    if owner is None:
        return cx.fail(syntax.span, "a closure cannot stand here")
    given, result = _expected_signature(cx, expected)
    if given is not None and len(given) != count:
        wanted = counted(len(given), "argument")
        cx.error(syntax.span, f"this closure should take {wanted}, but it takes {count}")
        given, result = [ERROR] * count, ERROR
    params = [cx.written(p.annotation) if p.annotation else Variable() for p in syntax.params]
    for param, type_, wanted_type in zip(syntax.params, params, given or (), strict=False):
        if not cx.unify(type_, wanted_type):
            cx.mismatch(param.span, wanted_type, type_)
            result = ERROR
    is_wrong = result is ERROR
    result = cx.written(syntax.returns) if syntax.returns else result or Variable()
    definition = ClosureDef(syntax.span, Signature(tuple(params), result), syntax.is_move)
    body = function_body(cx, syntax.span, syntax.params, definition.signature, syntax.body)
    if is_wrong:
        return cx.failed(syntax.span)
    node = typed.Construct(syntax.span, Closure(definition, owner.generics), 0, [], [])
    cx.closures.append((node, body))
    return node


def _expected_signature(
    cx: Checker, expected: Type | None
) -> tuple[Sequence[Type] | None, Type | None]:
    """From a pointer's or a `dyn`'s type, or from the `Fn` bounds that wait on a variable."""
    if expected is ERROR:
        return None, ERROR
    if isinstance(expected, FnPointer):
        return expected.params, expected.result
    if isinstance(expected, Dyn) and expected.head.is_callable:
        return known(expected.args[0]).args, expected.args[1]
    params, result = None, None
    for predicate in cx.solver.waiting_on(expected) if isinstance(expected, Variable) else ():
        if isinstance(predicate, Equality):
            projection = predicate.projection
            if projection.head.parent.is_callable and known(projection.args[0]) is expected:
                result = predicate.type
        elif _is_call_bound(predicate, expected):
            params = known(predicate.args[1]).args
    return params, result


def _is_call_bound(bound: Bound, own: Type | None) -> bool:
    if not bound.trait.is_callable:
        return False
    return known(bound.args[0]) is own and isinstance(known(bound.args[1]), Tuple)


RULES: Rules = {tree.Closure: _closure}
