"""What a proof may take for granted of the earlier function, in the words that a verdict lists.

All are from "What the passes assume" in docs/internals/passes.md. callers.py has the rest.
"""

from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import ArrayType, StructType, Type, member_type
from compiler.ir.values import ConstInt, Value

OBJECTS = "Every load, store and copy lies inside its object, and none writes to a constant"
DIVISION = "No division is by zero, or of the least integer by -1"
REACHABLE = "No run comes to `unreachable`"
BOOLEANS = "An `i1` in memory is 0 or 1"
PADDING = "The padding after an `i1` holds nothing"
FIELDS = "An index into an array field of an Rx struct stays in that field"
RESULTS = "The memory behind an `sret` parameter holds nothing on entry"
LANES = "Lane numbers, and the amounts by which vectors and wide integers shift, are in range"


def array_field(access: Instr) -> tuple[int, int] | None:
    """If the address indexes an array field of an Rx struct: which operand, and the length."""
    gep = access.args[-1]
    if not isinstance(gep, Instr) or gep.op is not Op.GEP or len(gep.args) < 3:
        return None
    first, type_ = gep.args[1], gep.element
    stays = isinstance(first, ConstInt) and not first.value
    is_field = stays and _field_at(gep.args[0]) is type_
    for position, index in enumerate(gep.args[2:], 2):
        if not isinstance(index, ConstInt):
            return (position, type_.count) if is_field and isinstance(type_, ArrayType) else None
        is_field, type_ = _is_rx_struct(type_), member_type(type_, index.value)
    return None


def _field_at(pointer: Value) -> Type | None:
    """The type of the field of an Rx struct whose address this is."""
    if not isinstance(pointer, Instr) or pointer.op is not Op.GEP:
        return None
    is_field, type_ = False, pointer.element
    for index in pointer.args[2:]:
        is_field = _is_rx_struct(type_)
        type_ = member_type(type_, index.value if isinstance(index, ConstInt) else 0)
    return type_ if is_field else None


def _is_rx_struct(type_: Type) -> bool:
    return isinstance(type_, StructType) and (type_.name or "").startswith("rx.")
