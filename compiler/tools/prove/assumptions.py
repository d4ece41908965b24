"""What a proof may take for granted of the earlier function, in the words that a verdict lists.

All are from "What the passes assume" in docs/internals/passes.md. callers.py has the rest.
"""

from collections.abc import Iterator

from compiler.ir import intrinsics
from compiler.ir.facts import IN_ARRAY
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import PTR, StructType, Type, member_type
from compiler.ir.values import ConstInt, Value

OBJECTS = "Every load, store and copy lies inside its object, and none writes to a constant"
DIVISION = "No division is by zero, or of the least integer by -1"
REACHABLE = "No run comes to `unreachable`"
BOOLEANS = "An `i1` in memory is 0 or 1"
PADDING = "The padding after an `i1` holds nothing"
FIELDS = "An index that is marked `!inarray` stays in its array"
EXACT = "Arithmetic that is marked `!nowrap` does not overflow"
REFERENCES = "An address that is marked `!notnull` is not null"
TYPES = "No load that is marked `!holds` reads what was stored as another type"
RESULTS = "The memory behind an `sret` parameter holds nothing on entry"
LANES = "Lane numbers, and the amounts by which vectors and wide integers shift, are in range"


def is_marked(gep: Instr) -> bool:
    return gep.fact is IN_ARRAY and descends(gep, gep.element)


def descends(gep: Instr, type_: Type) -> bool:
    """Whether it picks a part of a value of this type, and does not step to another such value."""
    first = gep.args[1] if len(gep.args) > 1 else None
    return gep.element is type_ and isinstance(first, ConstInt) and not first.value


def type_reached(gep: Instr) -> Type:
    type_ = gep.element
    for index in gep.args[2:]:
        is_field = isinstance(type_, StructType) and isinstance(index, ConstInt)
        type_ = member_type(type_, getattr(index, "value", 0) if is_field else 0)
    return type_


def accessed(instr: Instr) -> list[tuple[int, int]]:
    """For each address that it reads or writes a fixed size at: which operand, and that size."""
    if instr.op in (Op.LOAD, Op.STORE):
        type_ = instr.type if instr.op is Op.LOAD else instr.args[0].type
        return [(len(instr.args) - 1, instr.function.module.layout.store_size(type_))]
    if instr.intrinsic in intrinsics.MEMORY and isinstance(length := instr.args[3], ConstInt):
        return [(at, length.value) for at in (1, 2) if instr.args[at].type is PTR and length.value]
    return []


def marked_steps(pointer: Value, size: int) -> Iterator[Instr]:
    """The `getelementptr`s marked `!inarray` whose elements an access here is at or in."""
    inner: Instr | None = None
    seen = set()  # in a block that never runs, an address may be computed from itself
    while isinstance(pointer, Instr) and pointer.op is Op.GEP and pointer not in seen:
        seen.add(pointer)
        reached = type_reached(pointer)
        if inner and not descends(inner, reached):
            return
        if is_marked(pointer) and size <= pointer.function.module.layout.size(reached):
            yield pointer
        inner, pointer = pointer, pointer.args[0]
