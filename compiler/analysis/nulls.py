"""Which pointers cannot be null."""

from compiler.ir.facts import NOT_NULL
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.values import Value


def why_not_null(pointer: Value) -> str | None:
    if type(pointer) is not Instr:
        return None
    if pointer.fact is NOT_NULL:
        return "a reference is never null"
    if (callee := pointer.callee) and callee.name == "rx.alloc" and not callee.blocks:
        return "an allocation that fails ends the program"
    return "a stack slot is never at null" if pointer.op is Op.ALLOCA else None
