"""What the functions that a module only declares may do to the memory that the program sees."""

import re
from typing import NamedTuple

from compiler.analysis.heap import RETURNS_NEW_OBJECT
from compiler.ir import intrinsics, startup
from compiler.ir.facts import Fact, holds
from compiler.ir.nodes import Instr, Module
from compiler.ir.types import PTR
from compiler.ir.values import ConstBytes, Global


class Effect(NamedTuple):
    """What may be read or written is the arguments' objects, globals and all that has escaped.

    A function that may write may also let its arguments escape.
    """

    reads: bool
    writes: bool


NO_MEMORY, READS, ANYTHING = Effect(False, False), Effect(True, False), Effect(True, True)

_MATH = {name + suffix for name in intrinsics.MATH_LIBRARY for suffix in ("", "f")}
_KNOWN = {
    **dict.fromkeys(("printInt", "printlnInt", "print_i32", "println_i32", "putchar"), NO_MEMORY),
    **dict.fromkeys(("getInt", "get_i32", "getchar", "malloc", "calloc"), NO_MEMORY),
    **dict.fromkeys(("exit", "abort", "rx.fault.index", "rx.fault.divide"), NO_MEMORY),
    **dict.fromkeys(("rx.str.print", "rx.str.println", "rx.str.equal", "rx.gc.collect"), READS),
    **dict.fromkeys(("print", "println", "puts", "printf", "strlen", "strcmp", "memcmp"), READS),
    **dict.fromkeys(("rx.text.print", "rx.text.println", "rx.write", "rx.write.str"), READS),
    **dict.fromkeys(("rx.bytes.compare", "rx.parse.float", "rx.fault.panic"), READS),
    **dict.fromkeys((f"rx.write.{kind}" for kind in ("char", "int", "wide", "float")), NO_MEMORY),
    **dict.fromkeys(("rx.scratch.mark", "rx.read.line", "rx.fault.formatted"), NO_MEMORY),
    **dict.fromkeys(("rx.udiv", "rx.sdiv", "rx.urem", "rx.srem"), NO_MEMORY),
    **dict.fromkeys(RETURNS_NEW_OBJECT, READS),  # a collection reads `gcroot` slots
    **dict.fromkeys(_MATH, NO_MEMORY),
}
# These depend only on their arguments and the bytes that those point at, and always return.
_ONLY_COMPUTE = {"strlen", "strcmp", "memcmp", "rx.bytes.compare", *_MATH}
# These register code of the program's own, which `exit` or `abort` then runs.
_SETS_A_HANDLER = ("atexit", "__cxa_atexit", "__cxa_thread_atexit", "signal", "sigaction")
_STORES_A_COUNT = re.compile(rb"%[-+ #'*.$0-9hljzt]*n")


def external_effect(call: Instr) -> Effect:
    """For a call that is not of a function defined here, nor of `memcpy`, `memmove` or `memset`."""
    callee = call.callee
    if callee is None:
        return ANYTHING
    if callee.intrinsic in intrinsics.PURE or callee.intrinsic == "trap":
        return NO_MEMORY
    if callee.name in ("exit", "abort") and _has_handlers(callee.module):
        return ANYTHING
    if callee.name == "printf" and _may_store_a_count(call):
        return ANYTHING
    return _KNOWN.get(callee.name, ANYTHING)


def only_computes(call: Instr) -> bool:
    return bool((callee := call.callee) and callee.name in _ONLY_COMPUTE)


def is_math(call: Instr) -> bool:
    """Whether it is one of C's functions of numbers alone, which cannot fault."""
    return bool((callee := call.callee) and not callee.blocks and callee.name in _MATH)


def is_allocation(instr: Instr) -> bool:
    """Whether it gives an object that no earlier pointer can reach."""
    callee = instr.callee
    return bool(callee and not callee.blocks and callee.name in ("malloc", "calloc", "rx.alloc"))


def stored_types(call: Instr) -> tuple[Fact | None, ...]:
    """As what it may write to memory that was there before. None stands for any type."""
    if (callee := call.callee) and callee.name == "rx.vec.grow":
        return holds("Vec.elements"), holds("Vec.capacity")
    return (None,)


def _has_handlers(module: Module) -> bool:
    return startup.DESTRUCTORS in module.globals or any(
        name in module.functions for name in _SETS_A_HANDLER
    )


def _may_store_a_count(printf: Instr) -> bool:
    """Whether its format may have a `%n`, which writes through a pointer."""
    if not any(arg.type is PTR for arg in printf.args[2:]):
        return False
    format_ = printf.args[1]
    if isinstance(format_, Global) and format_.constant and isinstance(format_.init, ConstBytes):
        return bool(_STORES_A_COUNT.search(format_.init.data))
    return True
