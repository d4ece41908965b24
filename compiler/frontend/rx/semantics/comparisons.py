"""The rule for binary operators, and the part of it that compares."""

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import Bound, Predicate
from compiler.frontend.rx.semantics import advice, autoderef, coercion, operators
from compiler.frontend.rx.semantics.advice import shown
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.operators import is_primitive
from compiler.frontend.rx.semantics.solver import OnFailure, Selected
from compiler.frontend.rx.semantics.unify import is_unknown
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    BOOL,
    ERROR,
    I32,
    I64,
    NEVER,
    STR,
    Adt,
    Lanes,
    Ref,
    Simd,
    Type,
    Variable,
    handle_name,
    known,
)
from compiler.support.diagnostics import Span

_METHODS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_EQUALITIES = ("==", "!=")


def _binary(cx: Checker, expr: tree.Binary, _: Type | None) -> Expr:
    if expr.op in _METHODS:
        return _comparison(cx, expr)
    if expr.op not in ("&&", "||"):
        return operators.arithmetic(cx, expr)
    left = cx.expect(expr.left, BOOL)
    diverges = cx.diverges
    right = cx.expect(expr.right, BOOL)
    cx.diverges = diverges
    return typed.Binary(expr.span, BOOL, expr.op, left, right)


def _comparison(cx: Checker, expr: tree.Binary) -> Expr:
    op, span = expr.op, expr.span
    trait = "PartialEq" if op in _EQUALITIES else "PartialOrd"
    left = cx.infer(expr.left)
    left, right = operators.without_never(cx, left, _right(cx, expr, trait, left))
    if cx.edition and not _have_one_type(cx, left, right):
        return _mismatch(cx, span, left, right)
    if op not in _EQUALITIES and not cx.edition:
        right = _like_left(cx, left, right)
    written = left, right
    while isinstance(left.type, Ref) and isinstance(right.type, Ref):
        left, right = autoderef.dereferenced(cx, left), autoderef.dereferenced(cx, right)
    a, b = known(left.type), known(right.type)
    if a is ERROR or b is ERROR:
        cx.unify(a, b)
        return _unknown_truth(cx, span)
    if op not in _EQUALITIES and (isinstance(a, Lanes) or (cx.edition and not is_primitive(cx, a))):
        help = "only integers, `bool` and `char` have an order"
        if isinstance(a, Simd):
            help = "`simd_lt`, `simd_le`, `simd_gt` and `simd_ge` compare lane by lane"
        cx.error(span, f"cannot order `{a}` with `{op}`", help=help)
        return _unknown_truth(cx, span)
    if is_primitive(cx, a) and (is_primitive(cx, b) or is_unknown(b) or isinstance(b, Ref)):
        return (
            typed.Binary(span, BOOL, op, left, right)
            if cx.unify(a, b)
            else _mismatch(cx, span, *written)
        )
    bound = cx.bound(trait, a, b)
    if not cx.solver.require(bound, _blame(cx, span, op, bound, *written)):
        return _unknown_truth(cx, span)
    if op in _EQUALITIES and _compares_discriminants(cx, bound):
        assert isinstance(a, Adt)
        wide = I32 if all(I32.low <= n <= I32.high for n in a.head.discriminants) else I64
        numbers = [typed.Cast(side.span, wide, side, True) for side in (left, right)]
        return typed.Binary(span, BOOL, op, *numbers)
    args = [autoderef.borrowed(left, False), autoderef.borrowed(right, False)]
    return cx.lang_call(span, bound, _METHODS[op], args, BOOL)


def _right(cx: Checker, expr: tree.Binary, trait: str, left: Expr) -> Expr:
    """A type with one `impl` of the trait tells the right operand what to be, as in `x == None`."""
    if isinstance(left.type, Lanes):
        return cx.infer(expr.right, left.type)
    if (
        cx.edition
        or left.type is NEVER
        or not isinstance(expr.right, tree.Call | tree.TupleLiteral)
    ):
        return cx.infer(expr.right)
    operand = Variable()
    if not isinstance(left.type, Ref) and not is_primitive(cx, left.type):
        cx.solver.require(cx.bound(trait, left.type, operand), lambda _: None)
    right = cx.infer(expr.right, operand)
    if right.type is not NEVER:
        cx.unify(operand, right.type)
    return right


def _like_left(cx: Checker, left: Expr, right: Expr) -> Expr:
    """References have one `impl PartialOrd`, so Rust coerces the `&&T` of `a < &b` to a `&T`."""
    if not isinstance(left.type, Ref) or not isinstance(right.type, Ref):
        return right
    if cx.solver.holds(cx.bound("PartialOrd", left.type.inner, right.type.inner)):
        return right
    return coercion.coerce(cx, right, left.type) or right


def _have_one_type(cx: Checker, left: Expr, right: Expr) -> bool:
    a, b = known(left.type), known(right.type)
    if isinstance(a, Ref) and isinstance(b, Ref) and not a.mutable:
        b = Ref(b.inner)
    return cx.unify(a, b)


def _compares_discriminants(cx: Checker, bound: Bound) -> bool:
    """A derived `==` on an enum without data needs no call."""
    own = known(bound.args[0])
    if (
        not isinstance(own, Adt)
        or own is not known(bound.args[1])
        or not own.head.is_fieldless_enum
    ):
        return False
    selected = cx.crate.instances.select(Bound(bound.trait, (own, own))) if not own.args else None
    return isinstance(selected, Selected) and selected.impl.is_derived


def _unknown_truth(cx: Checker, span: Span) -> Expr:
    cx.has_failed = True
    return typed.Constant(span, BOOL, 0)


def _mismatch(cx: Checker, span: Span, left: Expr, right: Expr) -> Expr:
    a, b = known(left.type), known(right.type)
    message = f"mismatched types: cannot compare {shown(a)} with {shown(b)}"
    label, help = f"expected {shown(a)}, found {shown(b)}", ""
    cores = {str(advice.innermost(a)), handle_name(advice.innermost(b)) or str(advice.innermost(b))}
    if "Number" in cx.markers(a) & cx.markers(b):
        help = advice.conversion(cx, right, a)
    elif cx.edition and cores == {str(STR), "String"}:
        help = "call `.as_str()` on the `String`"
    elif isinstance(a, Ref) != isinstance(b, Ref):
        help = "dereference the reference with `*`"
    cx.error(right.span, message, label, help)
    return _unknown_truth(cx, span)


def _blame(cx: Checker, span: Span, op: str, bound: Bound, left: Expr, right: Expr) -> OnFailure:
    def report(failed: Predicate | None) -> None:
        a, b = bound.args
        if failed is None:
            cx.needs_annotation(span, f"cannot tell the types of the operands of `{op}`")
        elif not cx.solver.can_unify((a,), (b,)):
            _mismatch(cx, span, left, right)
        else:
            cx.unify(a, b)
            lacking = failed if isinstance(failed, Bound) else bound
            lacking = Bound(bound.trait, (advice.innermost(lacking.args[0]),))
            verb = "compare" if op in _EQUALITIES else "order"
            cx.error(
                span, f"cannot {verb} `{a}` with `{op}`", help=advice.how_to_implement(lacking)
            )

    return report


RULES: Rules = {tree.Binary: _binary}
