"""The records of an ELF file, in its 32-bit and its 64-bit class.

The classes have the same fields, but in places in another order. Here all have the 64-bit order.
"""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from compiler.targets import Target


class Record:
    def __init__(self, format_: str, order: tuple[int, ...] = ()) -> None:
        """`order` says which of our fields stands at each place in the file."""
        self._struct = struct.Struct(format_)
        self.size = self._struct.size
        self._order = order
        self._places = [order.index(field) for field in range(len(order))]

    def pack(self, *fields: Any) -> bytes:
        return self._struct.pack(*([fields[field] for field in self._order] or fields))

    def unpack_from(self, data: bytes | bytearray, offset: int = 0) -> tuple[Any, ...]:
        return next(self.iter_unpack(data[offset : offset + self.size]))

    def iter_unpack(self, data: bytes | bytearray) -> Iterator[tuple[Any, ...]]:
        records = self._struct.iter_unpack(data)
        if not self._order:
            return records
        return (tuple([record[place] for place in self._places]) for record in records)


class ElfClass(NamedTuple):
    magic: bytes
    file_header: Record
    program_header: Record  # type, flags, offset, address twice, size in file and memory, align
    section_header: Record
    symbol: Record  # name, info, other, section, address, size
    relocation: Record  # offset, the symbol's number above the kind, addend
    symbol_shift: int  # how far above


_ELF32 = ElfClass(
    b"\x7fELF\x01\x01\x01",
    Record("<16sHHIIIIIHHHHHH"),
    Record("<8I", (0, 2, 3, 4, 5, 6, 1, 7)),
    Record("<10I"),
    Record("<IIIBBH", (0, 4, 5, 1, 2, 3)),
    Record("<IIi"),
    symbol_shift=8,
)
_ELF64 = ElfClass(
    b"\x7fELF\x02\x01\x01",
    Record("<16sHHIQQQIHHHHHH"),
    Record("<IIQQQQQQ"),
    Record("<IIQQQQIIQQ"),
    Record("<IBBHQQ"),
    Record("<QQq"),
    symbol_shift=32,
)


def elf_class(target: Target) -> ElfClass:
    return _ELF32 if target.pointer_bytes == 4 else _ELF64


def class_of_file(contents: bytes | bytearray) -> ElfClass:
    return _ELF32 if contents.startswith(_ELF32.magic) else _ELF64
