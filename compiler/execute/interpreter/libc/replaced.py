"""C++'s forms of `new` and `delete` call one another, so a program may replace just one."""

from compiler.ir.nodes import Function, Module

_ALIGNED = "St11align_val_t"
_UNALIGNED = {"_Znam": "_Znwm", "_ZdaPvm": "_ZdaPv", "_ZdaPv": "_ZdlPv", "_ZdlPvm": "_ZdlPv"}
_CALLS = {
    **_UNALIGNED,
    **{caller + _ALIGNED: callee + _ALIGNED for caller, callee in _UNALIGNED.items()},
    "_Znwm": "malloc",
    "_ZdlPv": "free",
}


def replacement(module: Module, name: str) -> Function | None:
    """The program's function in which the library's `name` ends, if there is one.

    It takes the first argument, and the last if that is an alignment.
    """
    while name := _CALLS.get(name, ""):
        function = module.functions.get(name)
        if function and function.blocks and not function.internal:
            return function
    return None
