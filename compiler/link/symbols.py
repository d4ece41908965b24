"""Reads the symbols of ELF files and archives, and keeps a program's apart from the library's."""

from collections.abc import Container, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from compiler.link.elf import FUNCTION, SYMTAB, Strings
from compiler.link.elf_records import class_of_file
from compiler.link.relocatable import LOCAL

# What a program defines in order that the library use it. So are names that start with `_`.
_SHARED = """
    aligned_alloc calloc free malloc malloc_usable_size memalign posix_memalign realloc valloc
    environ optarg opterr optind optopt signgam"""
_INDEX_START = 68  # after an archive's magic and its first member's header


class Symbol(NamedTuple):
    name: str
    address: int
    size: int
    is_function: bool
    is_defined: bool
    is_local: bool


def _tables(elf: bytes | bytearray) -> tuple[tuple[int, ...], tuple[int, ...], int]:
    """The headers of the symbols' section and of their names', and where the second lies."""
    records = class_of_file(elf)
    header = records.file_header.unpack_from(elf)
    first, count = header[6], header[12]
    sections = list(
        records.section_header.iter_unpack(elf[first : first + count * records.section_header.size])
    )
    symbols = next(each for each in sections if each[1] == SYMTAB)
    return symbols, sections[symbols[6]], first + symbols[6] * records.section_header.size


def symbols_of(elf: bytes | bytearray) -> Iterator[Symbol]:
    """pyelftools would take longer over a C++ program's symbols than lld does to link it."""
    (_, _, _, _, start, size, *_), (_, _, _, _, strings, *_), _ = _tables(elf)
    symbols = class_of_file(elf).symbol.iter_unpack(elf[start : start + size])
    for name, info, _, section, address, length in symbols:
        text = elf[strings + name : elf.index(0, strings + name)].decode(errors="replace")
        yield Symbol(text, address, length, info & 15 == FUNCTION, section != 0, info >> 4 == LOCAL)


@cache
def names_in(archive: Path) -> frozenset[str]:
    """What it defines. Its first member has a count, an offset for each name, then the names."""
    with archive.open("rb") as file:
        index = file.read(int(file.read(_INDEX_START)[-12:-2]))
    return frozenset(index[4 + 4 * int.from_bytes(index[:4]) :].decode().split("\0")) - {""}


def kept_apart(elf: bytes, library: Container[str]) -> bytes:
    """The object, with `.own` after each name that both it and the library define.

    Otherwise `printf` would call a student's `strnlen`, or jump to a variable called `wctomb`.
    """
    (_, _, _, _, table, *_), header, header_at = _tables(elf)
    start, size = header[4:6]
    records = class_of_file(elf)
    symbols = list(symbols_of(elf))
    taken = {each.name for each in symbols}
    result, strings = bytearray(elf), Strings(elf[start : start + size])
    for index, each in enumerate(symbols):
        name = each.name
        clashes = name in library and each.is_defined and not each.is_local
        if clashes and not name.startswith("_") and name not in _SHARED.split():
            while name in taken:
                name += ".own"
            at = table + index * records.symbol.size
            result[at : at + 4] = strings.add(name).to_bytes(4, "little")
    if len(strings) == size:
        return elf
    moved = records.section_header.pack(*header[:4], len(elf), len(strings), *header[6:])
    result[header_at : header_at + len(moved)] = moved
    return bytes(result + strings)
