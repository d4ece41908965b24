"""Patterns that are values: literals, ranges and named constants."""

import math

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.semantics.advice import shown
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.semantics.unify import resolved
from compiler.frontend.rx.typed import Expr, Pattern
from compiler.frontend.rx.types import (
    CHAR,
    ERROR,
    F32,
    HAS_PARAM,
    STR,
    U8,
    Adt,
    Array,
    Int,
    Ref,
    Slice,
    Type,
    handle_name,
    known,
    substitute,
)
from compiler.frontend.rx.values import Borrowed, Parts, Value
from compiler.support.diagnostics import Span

_LAST_CHARACTER = 0x10FFFF


def constant_pattern(cx: Checker, expr: Expr, type_: Type) -> Pattern:
    span = expr.span
    if isinstance(expr, typed.Constant) and isinstance(expr.value, bytes):
        is_slice = isinstance(type_, Ref) and isinstance(known(type_.inner), Slice)
        expr.type = Ref(Slice(U8)) if is_slice else expr.type
    if expr.type is ERROR:
        return typed.Wildcard(span, ERROR)
    if not cx.unify(type_, expr.type):
        is_text = handle_name(type_) == "String" and expr.type is Ref(STR)
        cx.mismatch(span, type_, expr.type, "match on `….as_str()`" if is_text else "")
        return typed.Wildcard(span, ERROR)
    if isinstance(expr, typed.Constant) and not isinstance(expr.value, bytes):
        pattern = typed.ConstantPattern(span, expr.type, expr.value)
        if isinstance(expr.value, float):  # which is rounded once its type is known
            cx.last_checks.append(lambda: setattr(pattern, "value", expr.value))
        return pattern
    value = _value(cx, expr)
    return typed.Wildcard(span, ERROR) if value is None else _pattern(cx, span, value, expr.type)


def _value(cx: Checker, expr: Expr) -> Value | bytes | None:
    if isinstance(expr, typed.Constant):
        return None if expr.type is ERROR else expr.value
    value = None
    if isinstance(expr, typed.NamedConstant):
        args = tuple(map(resolved, expr.type_args))
        if not any(arg.flags & HAS_PARAM for arg in args):
            found = cx.crate.instances.member(expr.definition, args)
            value = cx.crate.constants.value(*found)  # type: ignore[arg-type]
    if value is None and not cx.report.errors:
        cx.error(
            expr.span, "this cannot be a pattern", help="compare with it in a guard: `x if x == …`"
        )
    return value


def _pattern(cx: Checker, span: Span, value: Value | bytes, type_: Type) -> Pattern:
    type_ = known(type_)
    if isinstance(value, int | float | str):
        return typed.ConstantPattern(span, type_, value)
    if isinstance(value, bytes | Borrowed):
        inner = Parts(list(value), 0) if isinstance(value, bytes) else value.referent
        return typed.DerefPattern(span, type_, _pattern(cx, span, inner, type_.args[0]))
    if not isinstance(value, Parts):
        cx.error(span, "this constant cannot be a pattern")
        return typed.Wildcard(span, ERROR)
    if isinstance(type_, Array | Slice):
        elements = [_pattern(cx, span, part, type_.inner) for part in value.parts]
        return typed.SlicePattern(span, type_, elements, None, [])
    types = list(type_.args)
    if isinstance(type_, Adt):
        types = [substitute(f.type, type_.args) for f in type_.head.variants[value.variant].fields]
    fields = [_pattern(cx, span, *pair) for pair in zip(value.parts, types, strict=True)]
    return typed.VariantPattern(span, type_, value.variant, fields)


def range_pattern(cx: Checker, syntax: tree.RangePattern, type_: Type) -> Pattern:
    ends = [cx.expect(end, type_) if end else None for end in (syntax.low, syntax.high)]
    pattern = typed.RangePattern(syntax.span, type_, 0, 0)
    cx.last_checks.append(lambda: _finish_range(cx, pattern, ends, syntax.inclusive))
    return pattern


def _finish_range(
    cx: Checker, pattern: typed.RangePattern, ends: list[Expr | None], inclusive: bool
) -> None:
    type_ = known(pattern.type)
    limits: tuple[int | float, int | float] = (-math.inf, math.inf)
    if isinstance(type_, Int):
        limits = type_.low, type_.high
    elif type_ is CHAR:
        limits = 0, _LAST_CHARACTER
    elif "Number" not in cx.markers(type_):
        if type_ is not ERROR:
            cx.error(pattern.span, f"a range pattern is of numbers or `char`, not {shown(type_)}")
        return
    low, high = (_value(cx, e) if e else limit for e, limit in zip(ends, limits, strict=True))
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        return
    if ends[1] and not inclusive:
        high = high - 1 if isinstance(high, int) else _float_below(high, type_)
    if low > high:
        cx.error(pattern.span, "this range pattern is empty: its start lies past its end")
    pattern.low, pattern.high = low, high


def _float_below(value: float, type_: Type) -> float:
    if type_ is not F32:
        return math.nextafter(value, -math.inf)
    step = max(math.ulp(math.nextafter(value, -math.inf)) * 2.0**29, 2.0**-149)
    return value - step
