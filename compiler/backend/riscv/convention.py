"""Where the LP64D calling convention puts each argument and result.

Floats take fa0 to fa7, and everything else a0 to a7. A float goes as its bits in an integer
register if the eight are taken, or if it is a variadic argument. What finds no register takes the
next word of the stack. Structs are already scalars here: clang and `legalize` flatten them.
"""

from collections.abc import Sequence

from compiler.backend.machine.description import NO_REGISTER
from compiler.backend.riscv.isa import ARGUMENTS, FLOAT_ARGUMENTS, STACK_ALIGN, WORD
from compiler.ir.layout import align_up
from compiler.ir.nodes import Instr
from compiler.ir.types import VOID, FloatType, FunctionType, StructType, Type

ON_STACK = NO_REGISTER


def argument_registers(named: Sequence[Type], variadic: int = 0) -> list[int]:
    """A register or ON_STACK for each of the named arguments, and then for the variadic ones."""
    integers, floats = iter(ARGUMENTS), iter(FLOAT_ARGUMENTS)
    registers = [
        (isinstance(type_, FloatType) and next(floats, None)) or next(integers, ON_STACK)
        for type_ in named
    ]
    return registers + [next(integers, ON_STACK) for _ in range(variadic)]


def registers_of_call(call: Instr) -> list[int]:
    assert isinstance(call.element, FunctionType)
    named = call.element.params
    return argument_registers(named, len(call.args) - 1 - len(named))


def result_types(type_: Type) -> Sequence[Type]:
    """At most two, which come back in the registers that they would take as arguments."""
    return type_.fields if isinstance(type_, StructType) else () if type_ is VOID else (type_,)


def stack_words(call: Instr) -> int:
    is_short = len(call.args) - 1 <= len(ARGUMENTS)
    return 0 if is_short else registers_of_call(call).count(ON_STACK)


def outgoing_bytes(calls: list[Instr]) -> int:
    return align_up(max(map(stack_words, calls), default=0) * WORD, STACK_ALIGN)
