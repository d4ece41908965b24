"""Variable arguments. They all go in memory, in slots of a word, as if no register were left.

The code that reads them is the program's own, so the `va_list` is that of the module's ABI.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from compiler.execute.interpreter.memory import Memory
from compiler.execute.interpreter.pairs import Word, words_before
from compiler.execute.interpreter.values import Datum, encode
from compiler.ir.layout import Layout, align_up
from compiler.ir.nodes import Instr

# System V's list starts with its offsets into the saved registers. These say that all are used.
_NO_REGISTERS = 48 | 176 << 32
_OVERFLOW_AREA = 8


def pack(call: Instr, extra: Sequence[Datum], memory: Memory, layout: Layout) -> tuple[bytes, int]:
    """The call's last arguments, whose values are `extra`, in memory; and where they start."""
    first, slot = len(call.args) - len(extra), layout.pointer_bytes
    # On RV32 `legalize` has padded them for the registers that the named ones leave.
    named = tuple(arg.type for arg in call.args[1:first])
    skipped = slot * (words_before(named) % 2) if slot == 4 else 0
    area = bytes(skipped)
    for arg, attrs, value in zip(call.args[first:], call.attrs[first:], extra, strict=True):
        type_ = attrs.byval or arg.type
        size, align = layout.size(type_), attrs.align or layout.align(type_)
        area = area.ljust(align_up(len(area), align), b"\0")
        if attrs.byval:
            area += memory.read(value, size)
        else:
            area += encode(type_, value, layout).to_bytes(size, "little")
        area = area.ljust(align_up(len(area), slot), b"\0")
    return area, skipped


def start(memory: Memory, layout: Layout, list_: int, area: int = 0) -> None:
    """`llvm.va_start`."""
    if layout.va_list == "struct":
        memory.store(list_, 24, _NO_REGISTERS | area << 8 * _OVERFLOW_AREA)
    else:
        memory.store(list_, layout.pointer_bytes, area)


def remaining(memory: Memory, layout: Layout, list_: int) -> Iterator[int]:
    """The slots of a `va_list` that was passed as an argument, as it is to `vprintf`."""
    at = memory.load(list_ + _OVERFLOW_AREA, 8) if layout.va_list == "struct" else list_
    for address in count(at, layout.pointer_bytes):
        value = memory.load(address, layout.pointer_bytes)
        yield Word.at(address // 4, value) if layout.pointer_bytes == 4 else value
