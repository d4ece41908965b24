"""What the functions that a module only declares may do to the memory that the program sees."""

from typing import NamedTuple

from compiler.analysis.heap import RETURNS_NEW_OBJECT
from compiler.ir import intrinsics
from compiler.ir.nodes import Instr


class Effect(NamedTuple):
    """What may be read or written is the arguments' objects, globals and all that has escaped.

    A function that may write may also let its arguments escape.
    """

    reads: bool
    writes: bool


NO_MEMORY, READS, ANYTHING = Effect(False, False), Effect(True, False), Effect(True, True)

_KNOWN = {
    **dict.fromkeys(("printInt", "printlnInt", "print_i32", "println_i32", "putchar"), NO_MEMORY),
    **dict.fromkeys(("getInt", "get_i32", "getchar", "malloc", "calloc"), NO_MEMORY),
    **dict.fromkeys(("exit", "abort", "rx.fault.index", "rx.fault.divide"), NO_MEMORY),
    **dict.fromkeys(("rx.str.print", "rx.str.println", "rx.str.equal", "rx.gc.collect"), READS),
    **dict.fromkeys(("print", "println", "puts", "printf", "strlen", "strcmp", "memcmp"), READS),
    **dict.fromkeys(RETURNS_NEW_OBJECT, READS),  # a collection reads `gcroot` slots
}


def external_effect(call: Instr) -> Effect:
    """For a call that is not of a function defined here, nor of `memcpy`, `memmove` or `memset`."""
    callee = call.callee
    if callee is None:
        return ANYTHING
    if callee.intrinsic in intrinsics.PURE or callee.intrinsic == "trap":
        return NO_MEMORY
    return _KNOWN.get(callee.name, ANYTHING)
