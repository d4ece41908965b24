"""Wraps a laid-out image as an ELF file, with a symbol table for objdump and gdb."""

from collections.abc import Iterable
from typing import NamedTuple

from compiler.link.elf_records import ElfClass, elf_class
from compiler.link.executable import IMAGE_BASE, PAGE, Segment
from compiler.link.objects import Definition, ObjectCode
from compiler.targets import TARGETS, Target

PROGBITS, SYMTAB, STRTAB, NOBITS = 1, 2, 3, 8
WRITE, ALLOC, EXECUTE = 1, 2, 4
OBJECT, FUNCTION = 1, 2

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


def header_bytes(target: Target) -> int:
    elf = elf_class(target)
    return elf.file_header.size + 4 * elf.program_header.size


def uses_floats(code: ObjectCode) -> bool:
    """Whether it needs a float unit. Only some targets have a variant without one."""
    opcodes, text = TARGETS[code.target].linking.float_opcodes, code.sections.get("text")
    first_bytes = set(text.data[::4]) if text else set()
    return not opcodes or any(byte & 0x7F in opcodes for byte in first_bytes)


def write_elf(
    image: bytearray,
    program: ObjectCode,
    entry: int,
    segments: Segments,
    symbols: Iterable[tuple[str, int, Definition]],
) -> bytes:
    """`image` has room for the headers at its start."""
    target = TARGETS[program.target]
    elf = elf_class(target)
    strings, table = Strings(1), bytearray(elf.symbol.size)
    for name, address, symbol in symbols:
        kind = FUNCTION if symbol.is_function else OBJECT
        index = _SECTION_INDEX[symbol.section]
        table += elf.symbol.pack(strings.add(name), kind, 0, index, address, symbol.size)
    body = image + bytes(-len(image) % 8)
    sections = _section_headers(target, segments, strings, len(body), len(table))
    body += table + strings + bytes(-len(strings) % 8)
    count, machine = len(sections), target.linking.elf_machine
    flags = target.linking.elf_flags if uses_floats(program) else 0
    header = elf.file_header.pack(
        *(elf.magic, 2, machine, 1, entry, elf.file_header.size, len(body), flags),
        *(
            elf.file_header.size,
            elf.program_header.size,
            4,
            elf.section_header.size,
            count,
            count - 1,
        ),
    )
    body[: header_bytes(target)] = header + _program_headers(elf, segments)
    return bytes(body) + b"".join(sections)


def _program_headers(elf: ElfClass, segments: Segments) -> bytes:
    loads = [
        elf.program_header.pack(
            _LOAD, flags, s.address - IMAGE_BASE, s.address, s.address, s.file_size, s.size, PAGE
        )
        for s, flags in zip(segments, (_R, _R | _X, _R | _W), strict=True)
    ]
    # Without this entry Linux would let the stack be executed.
    return b"".join(loads) + elf.program_header.pack(_GNU_STACK, _R | _W, 0, 0, 0, 0, 0, 16)


def _section_headers(
    target: Target, segments: Segments, strings: Strings, table_offset: int, table_size: int
) -> list[bytes]:
    rodata, text, data = segments
    elf, skipped = elf_class(target), header_bytes(target)
    loaded = [
        (".rodata", PROGBITS, ALLOC, rodata.address + skipped, rodata.size - skipped),
        (".text", PROGBITS, ALLOC | EXECUTE, text.address, text.size),
        (".data", PROGBITS, ALLOC | WRITE, data.address, data.file_size),
        (".bss", NOBITS, ALLOC | WRITE, data.address + data.file_size, data.size - data.file_size),
    ]
    headers = [bytes(elf.section_header.size)] + [
        elf.section_header.pack(
            strings.add(name), kind, flags, at, at - IMAGE_BASE, size, 0, 0, 1, 0
        )
        for name, kind, flags, at, size in loaded
    ]
    symtab, strtab = strings.add(".symtab"), strings.add(".strtab")
    links = (len(headers) + 1, table_size // elf.symbol.size, 8, elf.symbol.size)
    return [
        *headers,
        elf.section_header.pack(symtab, SYMTAB, 0, 0, table_offset, table_size, *links),
        elf.section_header.pack(
            strtab, STRTAB, 0, 0, table_offset + table_size, len(strings), 0, 0, 1, 0
        ),
    ]
