"""Whether a call fits its callee. Through a pointer or a wrong declaration, it may not."""

import inspect
from collections.abc import Iterable

from compiler.execute.interpreter.library import Builtin
from compiler.execute.interpreter.values import bits_of, is_scalar
from compiler.ir.layout import Layout
from compiler.ir.nodes import ParamAttrs
from compiler.ir.types import VOID, FunctionType, Type


def fits_definition(call: FunctionType, defined: FunctionType, layout: Layout) -> bool:
    """Old C is lax: it passes spare arguments and narrow ones, and takes any word as the result."""

    def fits(given: Type, wanted: Type) -> bool:
        if is_scalar(given) and is_scalar(wanted):
            return bits_of(given, layout) <= bits_of(wanted, layout)
        return given is wanted

    result_fits = call.result in (VOID, defined.result) or _words(call.result, defined.result)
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
    return _words(call.result, *call.params)


def _words(*types: Type) -> bool:
    return all(type_ is VOID or is_scalar(type_) for type_ in types)
