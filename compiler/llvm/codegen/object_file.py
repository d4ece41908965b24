"""Reads the ELF object that LLVM emits into our linker's four sections."""

import re
import struct
from typing import NamedTuple

from compiler.frontend.llvm_ir.linkage import may_be_null
from compiler.link import elf
from compiler.link.objects import Definition, ObjectCode, Relocation, Section, SectionName
from compiler.support.options import TargetName

_RELOCATION = struct.Struct("<QIIq")
_KINDS: dict[TargetName, dict[int, str]] = {
    "x86_64": {1: "64", 2: "PC32", 4: "PLT32", 10: "32", 11: "32S", 24: "PC64"},
    "riscv64": {
        1: "32",
        2: "64",
        16: "BRANCH",
        17: "JAL",
        18: "CALL",
        19: "CALL_PLT",
        26: "HI20",
        27: "LO12_I",
        28: "LO12_S",
        35: "ADD32",
        39: "SUB32",
        57: "32_PCREL",
    },
}
_PREFIXES = {"x86_64": "R_X86_64_", "riscv64": "R_RISCV_"}
_STACK_MAPS = ".llvm_stackmaps"
_DROPPED = (".eh_frame", ".gcc_except_table", _STACK_MAPS)  # nothing here unwinds
_THREAD_LOCAL, _WEAK, _INDIRECT_FUNCTION = 0x400, 2, 10
_CALL_TABLE = re.compile(r"\.(preinit_array|init_array|fini_array|ctors|dtors)(?:\.(\d{1,9}))?")
_LAST_PRIORITY = 65535


class _Header(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    align: int
    entry_size: int


class ObjectFile:
    """`code` is the object; `stack_maps` LLVM's table, with `stack_map_functions` its offsets."""

    def __init__(self, data: bytes, target: TargetName) -> None:
        self._data = data
        header = elf.FILE_HEADER.unpack_from(data)
        table, count, names = header[6], header[12], header[13]
        self._headers = [
            _Header(*elf.SECTION_HEADER.unpack_from(data, table + i * elf.SECTION_HEADER.size))
            for i in range(count)
        ]
        self._names = [self._string(names, header.name) for header in self._headers]
        self._places: dict[int, tuple[SectionName, int]] = {}
        self.code = ObjectCode(target, {}, {}, [])
        self.stack_maps = b""
        self.stack_map_functions: list[int] = []
        self._merge_sections()
        self._list_constructors()
        self._read_relocations(self._read_symbols())

    def _contents(self, header: _Header) -> bytes:
        return self._data[header.offset : header.offset + header.size]

    def _string(self, table: int, offset: int) -> str:
        start = self._headers[table].offset + offset
        return self._data[start : self._data.index(b"\0", start)].decode(errors="replace")

    def _merge_sections(self) -> None:
        pieces: dict[SectionName, bytearray] = {}
        for index, (name, header) in enumerate(zip(self._names, self._headers, strict=True)):
            if name == _STACK_MAPS:
                self.stack_maps = self._contents(header)
            if not header.flags & elf.ALLOC or name.startswith(_DROPPED):
                continue
            if header.flags & _THREAD_LOCAL:
                self.code.unrunnable = "the runtime does not support thread-local variables"
            if name in (".init", ".fini"):
                self.code.unrunnable = f"the runtime does not run the section `{name}`"
            home = _home(header)
            section = self.code.sections.setdefault(home, Section(b"", 0, 1))
            start = section.size + -section.size % max(header.align, 1)
            self._places[index] = (home, start)
            section.size, section.align = start + header.size, max(section.align, header.align)
            if home != "bss":
                piece = pieces.setdefault(home, bytearray())
                contents = b"" if header.kind == elf.NOBITS else self._contents(header)
                piece += bytes(start - len(piece)) + contents.ljust(header.size, b"\0")
        for home, piece in pieces.items():
            self.code.sections[home].data = bytes(piece)

    def _list_constructors(self) -> None:
        """In GNU ld's order: by priority, and `.ctors` and `.dtors` each from their end."""
        tables = []
        for index, (home, start) in self._places.items():
            table = _CALL_TABLE.fullmatch(self._names[index])
            if not table or home == "bss":
                continue
            slots = [(home, start + at) for at in range(0, self._headers[index].size - 7, 8)]
            priority = int(table[2]) if table[2] else _LAST_PRIORITY + 1
            if table[1] in ("ctors", "dtors"):
                slots.reverse()
                priority = _LAST_PRIORITY - priority if table[2] else priority
            tables.append((-1 if table[1] == "preinit_array" else priority, table[1], slots))
        for _, kind, slots in sorted(tables):
            if kind in ("fini_array", "dtors"):
                self.code.destructors[:0] = reversed(slots)
            else:
                self.code.constructors += slots

    def _read_symbols(self) -> list[str]:
        """The symbols' names, by number. Sections and labels get ones that no program can spell:
        LLVM calls every label of a RISC-V jump table `.L0 `.
        """
        (table,) = [header for header in self._headers if header.kind == elf.SYMTAB]
        names: list[str] = []
        for at, info, _, index, value, size in elf.SYMBOL.iter_unpack(self._contents(table)):
            exported, kind = info >> 4 != 0, info & 15
            named = exported or kind in (elf.FUNCTION, elf.OBJECT, _INDIRECT_FUNCTION)
            name = self._string(table.link, at) if named else f"\0{len(names)}"
            names.append(name)
            if kind == _INDIRECT_FUNCTION:
                self.code.unrunnable = f"the runtime does not resolve the `ifunc` `{name}`"
            if index == 0 and info >> 4 == _WEAK and may_be_null(name):
                self.code.weak.append(name)
            if index in self._places:
                home, start = self._places[index]
                is_function = kind == elf.FUNCTION
                self.code.symbols[name] = Definition(
                    home, start + value, size, exported, is_function
                )
        return names

    def _read_relocations(self, symbols: list[str]) -> None:
        target = self.code.target
        for header in self._headers:
            entries = self._contents(header) if header.kind == elf.RELA else b""
            for offset, number, symbol, addend in _RELOCATION.iter_unpack(entries):
                name = symbols[symbol]
                if header.info in self._places:
                    home, start = self._places[header.info]
                    kind = f"{_PREFIXES[target]}{_KINDS[target].get(number, f'({number})')}"
                    self._relocate(Relocation(home, start + offset, kind, name, addend))
                elif self._names[header.info] == _STACK_MAPS and name in self.code.symbols:
                    self.stack_map_functions.append(self.code.symbols[name].offset + addend)

    def _relocate(self, new: Relocation) -> None:
        """On RISC-V a table's entry `target - table` comes as a sum and then a difference. The
        entry lies at a known distance from its table, so one relative relocation says the same.
        """
        relocations, table = self.code.relocations, self.code.symbols.get(new.symbol)
        if new.kind == "R_RISCV_SUB32" and table and table.section == new.section:
            sum_ = relocations[-1]
            sum_.kind = "R_RISCV_32_PCREL"
            sum_.addend += new.offset - table.offset - new.addend
        else:
            relocations.append(new)


def _home(header: _Header) -> SectionName:
    if header.flags & elf.EXECUTE:
        return "text"
    if header.kind == elf.NOBITS:
        return "bss"
    return "data" if header.flags & elf.WRITE else "rodata"
