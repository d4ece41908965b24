"""Where the LP64D and ILP32D calling conventions put each argument and result.

Floats take fa0 to fa7, and everything else a0 to a7. A float goes as its bits in an integer
register if the eight are taken, or if it is a variadic argument. What finds no register takes the
next word of the stack. Structs and wide integers are already words here: clang and `legalize`
flatten them. That leaves RV32's `double`, whose bits take two words. They start at an even word if
they are variadic, or wholly on the stack.
"""

from collections.abc import Sequence
from typing import NamedTuple

from compiler.backend.machine.description import NO_REGISTER
from compiler.backend.riscv.isa import ARGUMENTS, FLOAT_ARGUMENTS, STACK_ALIGN
from compiler.ir.layout import align_up
from compiler.ir.nodes import Instr
from compiler.ir.types import DOUBLE, VOID, FloatType, FunctionType, StructType, Type

ON_STACK = NO_REGISTER


class Location(NamedTuple):
    """Of an argument, or of one of its halves."""

    register: int
    word: int = 0  # how many words of a0 to a7, and then of the stack, come before it

    @property
    def stack_word(self) -> int:
        return self.word - len(ARGUMENTS)


def locate_arguments(types: Sequence[Type], named: int, word_bytes: int) -> list[list[Location]]:
    """The arguments after the first `named` are variadic."""
    floats, word, located = iter(FLOAT_ARGUMENTS), 0, []
    for index, type_ in enumerate(types):
        if index < named and isinstance(type_, FloatType) and (register := next(floats, None)):
            located.append([Location(register)])
            continue
        count = 8 // word_bytes if type_ is DOUBLE else 1
        if index >= named or word >= len(ARGUMENTS):
            word = align_up(word, count)
        words = range(word, word + count)
        located.append(
            [Location(ARGUMENTS[w] if w < len(ARGUMENTS) else ON_STACK, w) for w in words]
        )
        word += count
    return located


def locations_of_call(call: Instr, word_bytes: int) -> list[list[Location]]:
    assert isinstance(call.element, FunctionType)
    types = [arg.type for arg in call.args[1:]]
    return locate_arguments(types, len(call.element.params), word_bytes)


def words_taken(located: list[list[Location]]) -> int:
    """Of a0 to a7 and the stack, together."""
    last = (own[-1] for own in located if own[-1].register not in FLOAT_ARGUMENTS)
    return max((location.word + 1 for location in last), default=0)


def result_types(type_: Type) -> Sequence[Type]:
    return type_.fields if isinstance(type_, StructType) else () if type_ is VOID else (type_,)


def result_registers(types: Sequence[Type]) -> list[int]:
    """At most two results come back, in the registers that they would take as arguments."""
    integers, floats = iter(ARGUMENTS), iter(FLOAT_ARGUMENTS)
    return [next(floats if isinstance(type_, FloatType) else integers) for type_ in types]


def stack_words(call: Instr, word_bytes: int) -> int:
    if len(call.args) - 1 <= len(ARGUMENTS) // 2:
        return 0
    return max(0, words_taken(locations_of_call(call, word_bytes)) - len(ARGUMENTS))


def outgoing_bytes(calls: list[Instr], word_bytes: int) -> int:
    most = max((stack_words(call, word_bytes) for call in calls), default=0)
    return align_up(most * word_bytes, STACK_ALIGN)
