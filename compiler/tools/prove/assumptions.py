"""What a proof may take for granted of the earlier function, in the words that a verdict lists.

All are from "What the passes assume" in docs/internals/passes.md. callers.py has the rest.
"""

from compiler.ir.facts import IN_ARRAY
from compiler.ir.nodes import Instr
from compiler.ir.types import ArrayType

OBJECTS = "Every load, store and copy lies inside its object, and none writes to a constant"
DIVISION = "No division is by zero, or of the least integer by -1"
REACHABLE = "No run comes to `unreachable`"
BOOLEANS = "An `i1` in memory is 0 or 1"
PADDING = "The padding after an `i1` holds nothing"
FIELDS = "An index that is marked `!inarray` stays in its array"
RESULTS = "The memory behind an `sret` parameter holds nothing on entry"
LANES = "Lane numbers, and the amounts by which vectors and wide integers shift, are in range"


def array_field(access: Instr) -> tuple[int, int] | None:
    """If the address is said to stay in an array: which operand is the index, and the length."""
    gep = access.args[-1]
    if not isinstance(gep, Instr) or gep.fact is not IN_ARRAY:
        return None
    assert isinstance(gep.element, ArrayType)
    return 2, gep.element.count
