"""Writes our object code as a relocatable ELF file, which is what lld takes."""

from collections.abc import Mapping

from compiler.link.elf import (
    ALLOC,
    EXECUTE,
    FUNCTION,
    NOBITS,
    OBJECT,
    PROGBITS,
    STRTAB,
    SYMTAB,
    WRITE,
    Strings,
)
from compiler.link.elf_records import elf_class
from compiler.link.objects import Definition, ObjectCode, Relocation, Section, SectionName
from compiler.link.relocations import kinds_of
from compiler.targets import TARGETS

LOCAL, GLOBAL, WEAK = 0, 1, 2

_RELOCATIONS, _INIT_ARRAY, _FINI_ARRAY = 4, 14, 15
_KINDS: dict[SectionName, tuple[int, int]] = {
    "text": (PROGBITS, ALLOC | EXECUTE),
    "rodata": (PROGBITS, ALLOC),
    "data": (PROGBITS, ALLOC | WRITE),
    "bss": (NOBITS, ALLOC | WRITE),
}
_SYMBOL_TABLE = 1  # its section's number; the strings' is next, and then come those of `_KINDS`
_NUMBERS = {name: number for number, name in enumerate(_KINDS, 3)}


def base_symbol(label: str, section: SectionName) -> str:
    """The symbol that marks where a section of the object `label` went."""
    return f"rx.base.{label}.{section}"


def write_relocatable(
    code: ObjectCode,
    label: str,
    exports: Mapping[str, str],
    binding: int = WEAK,
    imports: Mapping[str, str] = {},
) -> bytes:
    """`exports` says which symbols other objects see, and as what; `imports` renames those that
    it lacks. Its references to its own symbols stay its own, whatever else is linked.
    """
    writer = _Writer(code)
    for section in _KINDS:
        writer.define(base_symbol(label, section), Definition(section, 0), LOCAL)
    for name, symbol in code.symbols.items():
        if symbol.size or symbol.is_function:
            writer.define(name, symbol, LOCAL)
    writer.mark_pairs()
    first_global = writer.symbol_count
    for name, public in exports.items():
        writer.define(public, code.symbols[name], binding)
    for name in code.undefined():
        writer.declare(name, imports.get(name, name), WEAK if name in code.weak else GLOBAL)
    writer.add_contents()
    writer.add_call_table(".init_array", _INIT_ARRAY, code.constructors)
    writer.add_call_table(".fini_array", _FINI_ARRAY, code.destructors[::-1])  # run from the end
    return writer.finish(first_global)


class _Writer:
    def __init__(self, code: ObjectCode) -> None:
        self._code, self._kinds = code, kinds_of(code.target)
        self._elf = elf_class(TARGETS[code.target])
        self._strings, self._symbols = Strings(1), bytearray(self._elf.symbol.size)
        self._undefined: dict[str, int] = {}
        self._body = bytearray(self._elf.file_header.size)
        self._pairs: dict[str, int] = {}
        self._headers: list[bytes] = []

    @property
    def symbol_count(self) -> int:
        return len(self._symbols) // self._elf.symbol.size

    def define(self, name: str, symbol: Definition, binding: int) -> None:
        info = binding << 4 | (FUNCTION if symbol.is_function else OBJECT)
        where = (_NUMBERS[symbol.section], symbol.offset, symbol.size)
        self._symbols += self._elf.symbol.pack(self._strings.add(name), info, 0, *where)

    def declare(self, name: str, public: str, binding: int) -> None:
        self._undefined[name] = self.symbol_count
        self._symbols += self._elf.symbol.pack(self._strings.add(public), binding << 4, 0, 0, 0, 0)

    def mark_pairs(self) -> None:
        """lld finds the other half of a pair only by a symbol that is exactly at it."""
        for each in self._code.relocations:
            if self._kinds[each.kind].paired and each.symbol not in self._pairs:
                self._pairs[each.symbol] = self.symbol_count
                self.define(".Lpair", self._code.symbols[each.symbol], LOCAL)

    def add_contents(self) -> None:
        for name, (kind, flags) in _KINDS.items():
            section = self._code.sections.get(name) or Section(b"", 0, 1)
            self._headers.append(self._section(f".{name}", kind, flags, section))
        for name, number in _NUMBERS.items():
            own = [each for each in self._code.relocations if each.section == name]
            self._add_relocations(f".{name}", number, [(each.offset, each) for each in own])

    def add_call_table(self, name: str, kind: int, slots: list[tuple[SectionName, int]]) -> None:
        if not slots:
            return
        by_place = {(each.section, each.offset): each for each in self._code.relocations}
        filled = [by_place[slot] for slot in slots if slot in by_place]
        word = TARGETS[self._code.target].pointer_bytes
        table = Section(bytes(word * len(filled)), word * len(filled), word)
        self._headers.append(self._section(name, kind, ALLOC | WRITE, table))
        entries = [(word * index, each) for index, each in enumerate(filled)]
        self._add_relocations(name, len(self._headers) + 2, entries)

    def _add_relocations(self, name: str, to: int, entries: list[tuple[int, Relocation]]) -> None:
        table = bytearray()
        for offset, each in entries:
            if self._kinds[each.kind].paired:
                symbol, addend = self._pairs[each.symbol], 0
            elif own := self._code.symbols.get(each.symbol):  # counted from its section's base
                symbol, addend = _NUMBERS[own.section] - 2, own.offset + each.addend
            else:
                symbol, addend = self._undefined[each.symbol], each.addend
            info = symbol << self._elf.symbol_shift | self._kinds[each.kind].number
            table += self._elf.relocation.pack(offset, info, addend)
        section, links = (
            Section(bytes(table), len(table), 8),
            (_SYMBOL_TABLE, to, self._elf.relocation.size),
        )
        self._headers.append(self._section(f".rela{name}", _RELOCATIONS, 0, section, links))

    def _section(
        self,
        name: str,
        kind: int,
        flags: int,
        section: Section,
        links: tuple[int, int, int] = (0, 0, 0),
    ) -> bytes:
        """Appends the contents, and returns the header."""
        self._body += bytes(-len(self._body) % 8)
        place = (0, len(self._body), section.size)
        self._body += section.data
        link, info, entry_bytes = links
        tail = (link, info, max(section.align, 1), entry_bytes)
        return self._elf.section_header.pack(self._strings.add(name), kind, flags, *place, *tail)

    def finish(self, first_global: int) -> bytes:
        table = Section(bytes(self._symbols), len(self._symbols), 8)
        links = (_SYMBOL_TABLE + 1, first_global, self._elf.symbol.size)
        symbols = self._section(".symtab", SYMTAB, 0, table, links)
        text = bytes(self._strings) + b".strtab\0"  # with the name that `_section` is about to add
        strings = self._section(".strtab", STRTAB, 0, Section(text, len(text), 1))
        headers = [bytes(self._elf.section_header.size), symbols, strings, *self._headers]
        body, linking = self._body, TARGETS[self._code.target].linking
        body += bytes(-len(body) % 8)
        body[: self._elf.file_header.size] = self._elf.file_header.pack(
            *(self._elf.magic, 1, linking.elf_machine, 1, 0, 0, len(body)),
            *(
                linking.elf_flags,
                self._elf.file_header.size,
                0,
                0,
                self._elf.section_header.size,
                len(headers),
                2,
            ),
        )
        return bytes(body) + b"".join(headers)
