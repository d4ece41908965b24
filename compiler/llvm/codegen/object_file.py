"""Reads the ELF object that LLVM emits into our linker's four sections."""

import re
from io import BytesIO

from elftools.elf import sections as elf
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection

from compiler.frontend.llvm_ir.linkage import may_be_null
from compiler.link.objects import Definition, ObjectCode, Relocation, Section, SectionName
from compiler.link.relocations import kinds_of
from compiler.targets import TARGETS, TargetName

_STACK_MAPS = ".llvm_stackmaps"
_DROPPED = (".eh_frame", ".gcc_except_table", _STACK_MAPS)  # only the C++ library unwinds
_INDIRECT_FUNCTION = "STT_LOOS"  # how pyelftools names STT_GNU_IFUNC, which has the same number
_CALL_TABLE = re.compile(r"\.(preinit_array|init_array|fini_array|ctors|dtors)(?:\.(\d{1,9}))?")
_LAST_PRIORITY = 65535


class ObjectFile:
    """`code` is the object; `stack_maps` LLVM's table, with `stack_map_functions` its offsets."""

    def __init__(self, data: bytes, target: TargetName) -> None:
        self._target = TARGETS[target]
        self._sections = list(ELFFile(BytesIO(data)).iter_sections())
        self._places: dict[int, tuple[SectionName, int]] = {}
        self.code = ObjectCode(target, {}, {}, [], elf=data)
        self.stack_maps = b""
        self.stack_map_functions: list[int] = []
        self._merge_sections()
        self._list_constructors()
        self._read_relocations(self._read_symbols())

    def _merge_sections(self) -> None:
        pieces: dict[SectionName, bytearray] = {}
        for index, part in enumerate(self._sections):
            name, flags, size = part.name, part["sh_flags"], part["sh_size"]
            if name == _STACK_MAPS:
                self.stack_maps = part.data()
            if not flags & SH_FLAGS.SHF_ALLOC or name.startswith(_DROPPED):
                continue
            if flags & SH_FLAGS.SHF_TLS:
                self.code.needs_library = True
            if name in (".init", ".fini"):
                self.code.unrunnable = f"the runtime does not run the section `{name}`"
            home, align = _output_section(part), part["sh_addralign"]
            section = self.code.sections.setdefault(home, Section(b"", 0, 1))
            start = section.size + -section.size % max(align, 1)
            self._places[index] = (home, start)
            section.size, section.align = start + size, max(section.align, align)
            if home != "bss":
                piece = pieces.setdefault(home, bytearray())
                piece += bytes(start - len(piece)) + part.data()
        for home, piece in pieces.items():
            self.code.sections[home].data = bytes(piece)

    def _list_constructors(self) -> None:
        """In GNU ld's order: by priority, and `.ctors` and `.dtors` each from their end."""
        tables, pointer = [], self._target.pointer_bytes
        for index, (home, start) in self._places.items():
            part = self._sections[index]
            table = _CALL_TABLE.fullmatch(part.name)
            if not table or home == "bss":
                continue
            slots = [(home, start + i * pointer) for i in range(part["sh_size"] // pointer)]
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
        (table,) = [part for part in self._sections if isinstance(part, elf.SymbolTableSection)]
        names: list[str] = []
        for symbol in table.iter_symbols():
            binding, kind = symbol["st_info"]["bind"], symbol["st_info"]["type"]
            exported, index = binding != "STB_LOCAL", symbol["st_shndx"]
            named = exported or kind in ("STT_FUNC", "STT_OBJECT", _INDIRECT_FUNCTION)
            name = symbol.name if named else f"\0{len(names)}"
            names.append(name)
            if kind == _INDIRECT_FUNCTION:
                self.code.unrunnable = f"the runtime does not resolve the `ifunc` `{name}`"
            if index == "SHN_UNDEF" and binding == "STB_WEAK" and may_be_null(name):
                self.code.weak.append(name)
            if index in self._places:
                home, start = self._places[index]
                self.code.symbols[name] = Definition(
                    home,
                    start + symbol["st_value"],
                    symbol["st_size"],
                    exported,
                    kind == "STT_FUNC",
                )
        return names

    def _read_relocations(self, symbols: list[str]) -> None:
        kinds = {kind.number: name for name, kind in kinds_of(self.code.target).items()}
        for part in self._sections:
            if not isinstance(part, RelocationSection):
                continue
            patched = part["sh_info"]
            if patched in self._places:
                home, start = self._places[patched]
                for entry in part.iter_relocations():
                    number, name = entry["r_info_type"], symbols[entry["r_info_sym"]]
                    kind, at = kinds.get(number, f"ELF type {number}"), start + entry["r_offset"]
                    self._relocate(Relocation(home, at, kind, name, entry["r_addend"]), number)
            elif self._sections[patched].name == _STACK_MAPS:
                for entry in part.iter_relocations():
                    if function := self.code.symbols.get(symbols[entry["r_info_sym"]]):
                        self.stack_map_functions.append(function.offset + entry["r_addend"])

    def _relocate(self, new: Relocation, number: int) -> None:
        """On RISC-V a table's entry `target - table` comes as a sum and then a difference. The
        entry lies at a known distance from its table, so one relative relocation says the same.
        """
        relocations, table = self.code.relocations, self.code.symbols.get(new.symbol)
        relative = self._target.linking.differences.get(number)
        if relative and table and table.section == new.section:
            sum_ = relocations[-1]
            sum_.kind = relative
            sum_.addend += new.offset - table.offset - new.addend
        else:
            relocations.append(new)


def _output_section(part: elf.Section) -> SectionName:
    if part["sh_flags"] & SH_FLAGS.SHF_EXECINSTR:
        return "text"
    if part["sh_type"] == "SHT_NOBITS":
        return "bss"
    return "data" if part["sh_flags"] & SH_FLAGS.SHF_WRITE else "rodata"
