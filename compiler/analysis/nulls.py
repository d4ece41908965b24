"""Which pointers cannot be null."""

from compiler.analysis.locations import path_of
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
    return "a stack slot is never at null" if _is_in_slot(pointer) else None


def _is_in_slot(pointer: Instr) -> bool:
    if pointer.op is not Op.GEP:
        return pointer.op is Op.ALLOCA
    path = path_of(pointer, layout := pointer.function.module.layout)
    slot = path.base
    if type(slot) is not Instr or slot.op is not Op.ALLOCA or slot.args or path.terms:
        return False
    return 0 <= path.offset < layout.size(slot.element)
