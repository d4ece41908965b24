"""Wraps a laid-out image as an ELF file, with a symbol table for objdump and gdb."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from compiler.link.executable import IMAGE_BASE, PAGE, Segment
from compiler.link.objects import Definition
from compiler.targets import Target

FILE_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")
SECTION_HEADER = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")

PROGBITS, SYMTAB, STRTAB, NOBITS = 1, 2, 3, 8
WRITE, ALLOC, EXECUTE = 1, 2, 4
OBJECT, FUNCTION = 1, 2

HEADER_BYTES = FILE_HEADER.size + 4 * PROGRAM_HEADER.size

_LOAD, _GNU_STACK = 1, 0x6474E551
_R, _W, _X = 4, 2, 1
_SECTION_INDEX = {"rodata": 1, "text": 2, "data": 3, "bss": 4}


class Segments(NamedTuple):
    rodata: Segment  # starts with the file's headers
    text: Segment
    data: Segment


class Strings(bytearray):
    def add(self, name: str) -> int:
        start = len(self)
        self.extend(name.encode(errors="backslashreplace") + b"\0")
        return start


def write_elf(
    image: bytearray,
    target: Target,
    entry: int,
    segments: Segments,
    symbols: Iterable[tuple[str, int, Definition]],
) -> bytes:
    """`image` has room for the headers at its start."""
    strings, table = Strings(1), bytearray(SYMBOL.size)
    for name, address, symbol in symbols:
        kind = FUNCTION if symbol.is_function else OBJECT
        index = _SECTION_INDEX[symbol.section]
        table += SYMBOL.pack(strings.add(name), kind, 0, index, address, symbol.size)
    body = image + bytes(-len(image) % 8)
    sections = _section_headers(segments, strings, len(body), len(table))
    body += table + strings + bytes(-len(strings) % 8)
    count, machine, flags = len(sections), target.linking.elf_machine, target.linking.elf_flags
    header = FILE_HEADER.pack(
        *(b"\x7fELF\x02\x01\x01", 2, machine, 1, entry, FILE_HEADER.size, len(body), flags),
        *(FILE_HEADER.size, PROGRAM_HEADER.size, 4, SECTION_HEADER.size, count, count - 1),
    )
    body[:HEADER_BYTES] = header + _program_headers(segments)
    return bytes(body) + b"".join(sections)


def _program_headers(segments: Segments) -> bytes:
    loads = [
        PROGRAM_HEADER.pack(
            _LOAD, flags, s.address - IMAGE_BASE, s.address, s.address, s.file_size, s.size, PAGE
        )
        for s, flags in zip(segments, (_R, _R | _X, _R | _W), strict=True)
    ]
    # Without this entry Linux would let the stack be executed.
    return b"".join(loads) + PROGRAM_HEADER.pack(_GNU_STACK, _R | _W, 0, 0, 0, 0, 0, 16)


def _section_headers(
    segments: Segments, strings: Strings, table_offset: int, table_size: int
) -> list[bytes]:
    rodata, text, data = segments
    loaded = [
        (".rodata", PROGBITS, ALLOC, rodata.address + HEADER_BYTES, rodata.size - HEADER_BYTES),
        (".text", PROGBITS, ALLOC | EXECUTE, text.address, text.size),
        (".data", PROGBITS, ALLOC | WRITE, data.address, data.file_size),
        (".bss", NOBITS, ALLOC | WRITE, data.address + data.file_size, data.size - data.file_size),
    ]
    headers = [bytes(SECTION_HEADER.size)] + [
        SECTION_HEADER.pack(strings.add(name), kind, flags, at, at - IMAGE_BASE, size, 0, 0, 1, 0)
        for name, kind, flags, at, size in loaded
    ]
    symtab, strtab = strings.add(".symtab"), strings.add(".strtab")
    links = (len(headers) + 1, table_size // SYMBOL.size, 8, SYMBOL.size)
    return [
        *headers,
        SECTION_HEADER.pack(symtab, SYMTAB, 0, 0, table_offset, table_size, *links),
        SECTION_HEADER.pack(
            strtab, STRTAB, 0, 0, table_offset + table_size, len(strings), 0, 0, 1, 0
        ),
    ]
