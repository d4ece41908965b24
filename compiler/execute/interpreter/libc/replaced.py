"""C++'s forms of `new` and `delete` call one another, so a program may replace just one."""

import re

from compiler.ir.nodes import Function, Module

_ALIGNED = "St11align_val_t"
_UNALIGNED = {"_Znam": "_Znwm", "_ZdaPvm": "_ZdaPv", "_ZdaPv": "_ZdlPv", "_ZdlPvm": "_ZdlPv"}
_CALLS = {
    **_UNALIGNED,
    **{caller + _ALIGNED: callee + _ALIGNED for caller, callee in _UNALIGNED.items()},
    "_Znwm": "malloc",
    "_ZdlPv": "free",
}


def with_narrow_size(name: str) -> str:
    """The name of that `new` or `delete` where `size_t` is an `unsigned int`. Others stay."""
    return re.sub(r"^(_Zn[wa]|_Zd[la]Pv)m", r"\1j", name)


_NARROW_CALLS = {with_narrow_size(one): with_narrow_size(other) for one, other in _CALLS.items()}


def replacement(module: Module, name: str) -> Function | None:
    """The program's function in which the library's `name` ends, if there is one.

    It takes the first argument, and the last if that is an alignment.
    """
    calls = _NARROW_CALLS if module.layout.pointer_bytes == 4 else _CALLS
    while name := calls.get(name, ""):
        function = module.functions.get(name)
        if function and function.blocks and not function.internal:
            return function
    return None
