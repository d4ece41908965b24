"""Variable arguments. They all go in memory, in slots of 8 bytes, as if no register were left.

The code that reads them is the program's own, so the `va_list` is that of the module's ABI.
"""

from collections.abc import Iterator, Sequence

from compiler.execute.interpreter.memory import Memory
from compiler.execute.interpreter.values import Datum, encode
from compiler.ir.layout import Layout, align_up
from compiler.ir.nodes import Instr

_SLOT = 8
# System V's list starts with its offsets into the saved registers. These say that all are used.
_NO_REGISTERS = 48 | 176 << 32
_OVERFLOW_AREA = 8


def pack(call: Instr, extra: Sequence[Datum], memory: Memory, layout: Layout) -> bytes:
    """The call's last arguments, whose values are `extra`, as they lie in memory."""
    first, area = len(call.args) - len(extra), b""
    for arg, attrs, value in zip(call.args[first:], call.attrs[first:], extra, strict=True):
        type_ = attrs.byval or arg.type
        size, align = layout.size(type_), attrs.align or layout.align(type_)
        area = area.ljust(align_up(len(area), align), b"\0")
        if attrs.byval:
            area += memory.read(value, size)
        else:
            area += encode(type_, value, layout).to_bytes(size, "little")
        area = area.ljust(align_up(len(area), _SLOT), b"\0")
    return area


def start(memory: Memory, layout: Layout, list_: int, area: int = 0) -> None:
    """`llvm.va_start`."""
    if layout.va_list == "struct":
        memory.store(list_, 3 * _SLOT, _NO_REGISTERS | area << 8 * _OVERFLOW_AREA)
    else:
        memory.store(list_, _SLOT, area)


def remaining(memory: Memory, layout: Layout, list_: int) -> Iterator[int]:
    """The slots of a `va_list` that was passed as an argument, as it is to `vprintf`."""
    at = memory.load(list_ + _OVERFLOW_AREA, _SLOT) if layout.va_list == "struct" else list_
    while True:
        yield memory.load(at, _SLOT)
        at += _SLOT
