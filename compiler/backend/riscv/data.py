"""Global variables: their bytes and relocations, and the directives that say the same to GNU as."""

from itertools import groupby

from msgspec.structs import replace

from compiler.backend.riscv.printer import address_text, symbol_text
from compiler.ir.layout import Layout, align_up
from compiler.ir.types import I32, ArrayType, VectorType
from compiler.ir.values import (
    ConstAddress,
    ConstAggregate,
    Constant,
    ConstBytes,
    ConstFloat,
    ConstInt,
    Global,
    Symbol,
    zero,
)
from compiler.link.objects import Definition, Relocation, Section, SectionName

_DIRECTIVES = {1: ".byte", 2: ".half", 4: ".word", 8: ".dword"}
_PER_LINE = 16


class CodeAddress(Constant):
    """An entry of a jump table: the 32-bit address of a label, `offset` bytes into a function."""

    def __init__(self, label: str, function: str, offset: int) -> None:
        self.type, self.ref, self.function, self.offset = I32, label, function, offset


class Data:
    def __init__(self, layout: Layout, variables: list[Global], tables: dict[Global, str]) -> None:
        """`tables` are arrays of functions, each with the ELF section that says when they run."""
        self.layout = layout
        self._tables = tables
        self.sections: dict[SectionName, Section] = {}
        self.symbols: dict[str, Definition] = {}
        self.relocations: list[Relocation] = []
        self._lines: list[str] = []
        self._items: list[tuple[str, str]] = []  # a directive and an operand
        self._bytes = bytearray()
        self._section: SectionName = "data"
        by_section: dict[SectionName, list[Global]] = {"rodata": [], "data": [], "bss": []}
        for variable in (*variables, *tables):
            if variable.init is not None:
                by_section[section_of(variable)].append(variable)
        for section, members in by_section.items():
            if members:
                self._add_section(section, members)

    def directives(self, weak: list[str], has_floats: bool) -> str:
        declared = [f"  .weak {symbol_text(name)}" for name in weak]
        # The calls here keep some caller-saved registers, which an assembler of ours must be told.
        origin = [f"  {architecture(self.layout.pointer_bytes, has_floats)}", '  .ident "phiscope"']
        return "\n".join([*origin, *declared, *self._lines, "  .text", "  .option norelax", ""])

    def slots(self, elf_section: str) -> list[tuple[SectionName, int]]:
        """Where the entries of that table lie."""
        tables = [self.symbols[t.name] for t, name in self._tables.items() if name == elf_section]
        step = self.layout.pointer_bytes
        return [(t.section, t.offset + at) for t in tables for at in range(0, t.size, step)]

    def _add_section(self, section: SectionName, variables: list[Global]) -> None:
        self._section, self._bytes = section, bytearray()
        self._lines.append(f"  .section .{self._section}")
        end, strictest = 0, 1
        for variable in variables:
            assert variable.init
            size = self.layout.size(variable.value_type)
            align = max(variable.align, self.layout.align(variable.value_type))
            offset, name = align_up(end, align), symbol_text(variable.name)
            end, strictest = offset + size, max(strictest, align)
            self.symbols[variable.name] = Definition(
                self._section, offset, size, not variable.internal
            )
            if variable in self._tables:
                self._lines.append(f'  .section {self._tables[variable]}, "aw"')
            if not variable.internal:
                self._lines.append(f"  {'.weak' if variable.weak else '.globl'} {name}")
            self._lines += [f"  .balign {align}", f"{name}:"]
            if self._section == "bss":
                self._lines += [f"  .zero {size}"] if size else []
                continue
            self._bytes += bytes(offset - len(self._bytes))
            self._add(variable.init)
            self._pad_to(end)
            self._flush()
        self.sections[self._section] = Section(bytes(self._bytes), end, strictest)

    def _add(self, value: Constant) -> None:
        """Append a constant. Zeros and padding are left for whatever comes next to fill in."""
        type_ = value.type
        if isinstance(value, ConstInt | ConstFloat):
            self._add_integer(value.value, self.layout.store_size(type_))
        elif isinstance(value, ConstBytes):
            self._bytes += value.data
            self._items.append((".ascii", _quoted(value.data)))
        elif isinstance(value, CodeAddress):
            self._add_address(value.function, value.offset, value.ref)
        elif isinstance(value, Symbol):
            self._add_address(value.name, 0)
        elif isinstance(value, ConstAddress) and value.symbol:
            self._add_address(value.symbol.name, value.offset)
        elif isinstance(value, ConstAddress):
            size = self.layout.pointer_bytes
            self._add_integer(value.offset % (1 << 8 * size), size)
        elif isinstance(value, ConstAggregate) and isinstance(type_, VectorType):
            lanes = [x.value for x in value.elements if isinstance(x, ConstInt | ConstFloat)]
            packed = sum(lane << index * type_.element.bits for index, lane in enumerate(lanes))
            self._add_integer(packed, self.layout.store_size(type_))
        elif isinstance(value, ConstAggregate):
            start, index = len(self._bytes), 0
            for element, run in groupby(value.elements):
                count = len(list(run))
                if count > _PER_LINE and isinstance(type_, ArrayType):
                    self._pad_to(start + self.layout.offset(type_, index))
                    self._add_repeated(element, count)
                else:
                    for each in range(index, index + count):
                        self._pad_to(start + self.layout.offset(type_, each))
                        self._add(element)
                index += count

    def _add_repeated(self, element: Constant, count: int) -> None:
        if element is zero(element.type):
            return
        start, size, known = len(self._bytes), self.layout.size(element.type), len(self.relocations)
        self._items.append((".rept", str(count)))
        self._add(element)
        self._pad_to(start + size)
        self._items.append((".endr", ""))
        self._bytes += self._bytes[start:] * (count - 1)
        self.relocations += [
            replace(relocation, offset=relocation.offset + copy * size)
            for relocation in self.relocations[known:]
            for copy in range(1, count)
        ]

    def _add_integer(self, value: int, size: int) -> None:
        data = value.to_bytes(size, "little")
        self._bytes += data
        if size in _DIRECTIVES:
            self._items.append((_DIRECTIVES[size], str(value)))
        else:
            self._items += [(".byte", str(byte)) for byte in data]

    def _add_address(self, symbol: str, offset: int, label: str = "") -> None:
        here, size = len(self._bytes), 4 if label else self.layout.pointer_bytes
        kind = f"R_RISCV_{8 * size}"
        self.relocations.append(Relocation(self._section, here, kind, symbol, offset))
        self._bytes += bytes(size)
        self._items.append((_DIRECTIVES[size], label or address_text(symbol, offset)))

    def _pad_to(self, offset: int) -> None:
        if missing := offset - len(self._bytes):
            self._bytes += bytes(missing)
            self._items.append((".zero", str(missing)))

    def _flush(self) -> None:
        for directive, items in groupby(self._items, lambda item: item[0]):
            operands = [operand for _, operand in items]
            step = _PER_LINE if directive in _DIRECTIVES.values() else 1
            for start in range(0, len(operands), step):
                listed = ", ".join(operands[start : start + step])
                self._lines.append(f"  {directive} {listed}".rstrip())
        self._items = []


def architecture(word_bytes: int, has_floats: bool = True) -> str:
    return f'.attribute arch, "rv{8 * word_bytes}{"imafd" if has_floats else "im"}"'


def section_of(variable: Global) -> SectionName:
    if variable.constant:
        return "rodata"
    return "bss" if variable.init is zero(variable.value_type) else "data"


def _quoted(data: bytes) -> str:
    text = "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in data)
    return f'"{text}"'
