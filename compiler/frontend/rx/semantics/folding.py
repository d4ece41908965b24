"""Operators and casts on constant scalars. Unlike at run time, overflow fails."""

import math
import operator
from collections.abc import Callable
from typing import Any

from compiler.frontend.rx import typed
from compiler.frontend.rx.semantics.literals import to_f32
from compiler.frontend.rx.types import BOOL, F32, Float, Int, Type
from compiler.support.diagnostics import Diagnostic

Number = int | float


class NotConstantError(Exception):
    """Without a diagnostic, the cause has been reported already."""

    def __init__(self, diagnostic: Diagnostic | None = None) -> None:
        self.diagnostic = diagnostic


class RunTimeOnlyError(NotConstantError):
    """For what Rust allows in a constant and only the runtime can make, such as `Vec::new()`."""


def refusal(at: typed.Node, reason: str, help: str = "") -> NotConstantError:
    message = f"cannot evaluate this constant: {reason}"
    return NotConstantError(Diagnostic(message, at.span, help=help))


def _divide(a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    if b:
        return a / b
    if not a or math.isnan(a):
        return math.nan
    return math.copysign(math.inf, a) * math.copysign(1, b)


def _remainder(a: Number, b: Number) -> Number:
    if isinstance(a, int):
        return a - b * _divide(a, b)
    return math.fmod(a, b) if b and not math.isinf(a) else math.nan


_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": _remainder,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def unary(expr: typed.Unary, value: Number, type_: Type, wraps: bool) -> Number:
    if type_ is BOOL:
        return 1 - value
    if not isinstance(type_, Int):
        return -value
    return type_.wrap(~int(value)) if expr.op == "!" else _fitted(expr, -int(value), type_, wraps)


def binary(
    at: typed.Node, op: str, left: Number, right: Number, type_: Type, wraps: bool
) -> Number:
    """`type_` is the result's. The library's arithmetic `wraps`, as it does at run time."""
    if isinstance(type_, Float):
        return cast(_OPERATORS[op](left, right), type_)
    if not isinstance(type_, Int):
        return int(_OPERATORS[op](left, right))
    if op in ("/", "%"):
        if not right:
            raise refusal(at, "division by zero")
        _fitted(at, int(_divide(left, right)), type_, wraps)
    if op in ("<<", ">>"):
        if not wraps and not 0 <= right < type_.bits:
            raise refusal(at, f"a shift by {right} overflows `{type_}`")
        return type_.wrap(_OPERATORS[op](left, right % type_.bits))
    return _fitted(at, _OPERATORS[op](left, right), type_, wraps)


def _fitted(at: typed.Node, value: int, type_: Int, wraps: bool) -> int:
    if not wraps and not type_.low <= value <= type_.high:
        raise refusal(at, f"the result, {value}, overflows `{type_}`")
    return type_.wrap(value)


def cast(value: Number, type_: Type) -> Number:
    if type_ is F32:
        return to_f32(float(_sticky(value)))
    if isinstance(type_, Float):
        return float(value)
    if not isinstance(type_, Int):
        return value
    if isinstance(value, int):
        return type_.wrap(value)
    return 0 if math.isnan(value) else int(max(type_.low, min(type_.high, value)))


def _sticky(value: Number) -> Number:
    """An integer cut to an `f64`'s digits, such that rounding it to an `f32` gives the same."""
    if isinstance(value, float) or (extra := abs(value).bit_length() - 53) <= 0:
        return value
    kept, rest = divmod(abs(value), 1 << extra)
    return math.copysign((kept | bool(rest)) << extra, value)
