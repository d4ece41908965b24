"""Checks a call against its callee. They may differ if it uses a pointer or a wrong declaration."""

import inspect
from collections.abc import Iterable

from compiler.execute.interpreter.library import Builtin
from compiler.execute.interpreter.values import is_scalar
from compiler.ir.arith import bits_of
from compiler.ir.layout import Layout
from compiler.ir.nodes import ParamAttrs
from compiler.ir.types import VOID, FunctionType, Type


def fits_definition(call: FunctionType, defined: FunctionType, layout: Layout) -> bool:
    """As old C does, allows extra or narrower arguments, and any scalar as the result."""

    def fits(given: Type, wanted: Type) -> bool:
        if is_scalar(given) and is_scalar(wanted):
            return bits_of(given, layout) <= bits_of(wanted, layout)
        return given is wanted

    result = call.result
    result_fits = result in (VOID, defined.result) or _are_scalars(result, defined.result)
    enough = len(call.params) >= len(defined.params)
    return result_fits and enough and all(map(fits, call.params, defined.params))


def byval_positions(attrs: Iterable[ParamAttrs]) -> tuple[int, ...]:
    """A call and its callee must agree on these: x86-64 passes the bytes, not their address."""
    return tuple(position for position, each in enumerate(attrs) if each.byval)


def fits_builtin(call: FunctionType, builtin: Builtin) -> bool:
    try:
        inspect.signature(builtin).bind(*call.params)
    except TypeError:
        return False
    return _are_scalars(call.result, *call.params)


def _are_scalars(*types: Type) -> bool:
    return all(type_ is VOID or is_scalar(type_) for type_ in types)
