"""The rule for `as`. Whether a cast is allowed is decided last, when both types are known."""

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.semantics import coercion
from compiler.frontend.rx.semantics.advice import shown
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.unify import is_unknown
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    BOOL,
    CHAR,
    ERROR,
    I32,
    NEVER,
    U8,
    U32,
    U64,
    Adt,
    Float,
    Int,
    Ref,
    Type,
    known,
)


def _cast(cx: Checker, expr: tree.Cast, _: Type | None) -> Expr:
    target = cx.written(expr.to)
    is_numeric = "Scalar" in cx.markers(target) or is_unknown(target)
    operand = cx.infer(expr.operand, _literal_type(expr.operand, target) if is_numeric else target)
    if operand.type is NEVER:
        operand = cx.coerce(operand, I32 if is_numeric else target)
    if cx.crate.dialect and _is_address_cast(cx, known(operand.type), target):
        return typed.Cast(expr.span, target, operand)
    if not is_numeric and not cx.edition and (coerced := coercion.coerce(cx, operand, target)):
        return typed.Block(expr.span, target, [], coerced)
    cast = typed.Cast(expr.span, target, operand)
    cx.last_checks.append(lambda: _check(cx, cast))
    return cast


def _literal_type(operand: tree.Expr, target: Type) -> Type | None:
    """A bare literal takes the cast's type, if that can hold its kind of value."""
    if isinstance(operand, tree.FloatLiteral):
        return target if isinstance(target, Float) else None
    if not isinstance(operand, tree.IntLiteral):
        return None
    if operand.negated:
        return target if isinstance(target, Int) and target.signed else None
    return U8 if target is CHAR else target if isinstance(target, Int) else None


def _is_address_cast(cx: Checker, source: Type, target: Type) -> bool:
    if isinstance(source, Ref):
        return target in (U32, U64)
    return isinstance(target, Ref) and (source is U32 or cx.unify(source, U64))


def _check(cx: Checker, cast: typed.Cast) -> None:
    source, target = known(cast.operand.type), known(cast.type)
    if source is ERROR or target is ERROR or _is_allowed(cx, source, target):
        return
    advice = "`as` goes between numbers, and from `bool`, `char` or an enum to an integer"
    if target is BOOL and "Integer" in cx.markers(source):
        advice = "compare it: `… != 0`"
    elif cx.edition:
        advice = "`as` goes from an integer, `bool` or `char` to an integer"
    elif target is CHAR:
        advice = "only a `u8` can be cast to `char`: use `char::from_u32`"
    elif isinstance(source, Ref):
        advice = "dereference it with `*`"
    cx.error(cast.span, f"cannot cast {shown(source)} as `{target}`", help=advice)


def _is_allowed(cx: Checker, source: Type, target: Type) -> bool:
    have, want = cx.markers(source), cx.markers(target)
    if cx.edition:
        return "Scalar" in have and "Integer" in want
    if isinstance(source, Adt):
        return source.head.is_fieldless_enum and "Integer" in want
    if "Scalar" not in have or "Scalar" not in want:
        return False
    if cx.crate.is_library or source is target or (source is U8 and target is CHAR):
        return True
    return "Integer" in want or "Number" in have & want


RULES: Rules = {tree.Cast: _cast}
