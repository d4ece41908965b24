"""Reads the collector's data structures, as compiler/runtime/*.rx lays them out."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from compiler.execute.watch import Machine
from compiler.link.executable import Executable
from compiler.targets import TARGETS

PAGE_BYTES = 4096
FIRST_OBJECT, HEADER_BYTES = 8, 4
COLOUR_BITS = 3

_CELLS, _LARGE = 2, 3  # kinds of page
_PAGE = struct.Struct("<8I")
_CLASSES = 256
_RUN = struct.Struct("<3I")
_LOGGED_FRAMES = 64
_LONGEST_NAME = 80


class _Records(NamedTuple):
    """Those that hold words."""

    pages: struct.Struct
    heap: struct.Struct
    size_class: struct.Struct
    descriptor: struct.Struct
    registers: struct.Struct


_RECORDS = {
    4: _Records(*map(struct.Struct, ("<7I", "<3I", "<4I", "<4I", "<32I"))),
    8: _Records(*map(struct.Struct, ("<3Q4I", "<2QI", "<3QI4x", "<Q3I", "<32Q"))),
}


class Descriptor(NamedTuple):
    name: str
    line: int
    stride: int
    runs: list[tuple[int, int, int]]  # offset, number, step


class Cells(NamedTuple):
    """A page of small objects, or the pages of one large object."""

    first: int
    size: int
    number: int


class HeapMemory:
    """The heap at one moment. Make a new one each time that the program stops."""

    def __init__(self, executable: Executable, machine: Machine) -> None:
        self.read = machine.read
        self._executable = executable
        self.word_bytes = TARGETS[executable.target].word_bytes
        self._records = records = _RECORDS[self.word_bytes]
        self._symbols = executable.runtime_symbols
        self._descriptors: dict[int, Descriptor] = {0: Descriptor("bytes", 0, 0, [])}
        self._base, self._table, _, self._top, _, _, pages = self._static("rx.pages", records.pages)
        self.heap_bytes = pages * PAGE_BYTES
        self.used, _, self.unreached = self._static("rx.heap", records.heap)

    def _static(self, symbol: str, layout: struct.Struct, offset: int = 0) -> tuple[int, ...]:
        return layout.unpack(self.read(self._symbols[symbol] + offset, layout.size))

    def word(self, address: int, size: int = 0) -> int:
        return int.from_bytes(self.read(address, size or self.word_bytes), "little")

    def unused_in_holes(self) -> int:
        """The free bytes left in the size classes' current holes, which `used` already counts."""
        classes = self.read(self._symbols["rx.classes"], self._records.size_class.size * _CLASSES)
        return sum(
            end - next_ for next_, end, _, _ in self._records.size_class.iter_unpack(classes)
        )

    def frames_walked(self) -> int:
        return self.word(self._symbols["rx.walk"])

    def frame_registers(self) -> Iterator[tuple[int, ...]]:
        """The registers that the walker worked out for each frame; the first is its address."""
        record = self._records.registers
        for index in range(min(self.frames_walked(), _LOGGED_FRAMES)):
            yield self._static("rx.walk", record, self.word_bytes + index * record.size)

    def global_roots(self) -> Iterator[tuple[int, Descriptor]]:
        entry = self.word(self._symbols["rx.global_roots"])
        while entry and self.word(entry):
            yield self.word(entry), self.descriptor(self.word(entry + self.word_bytes))
            entry += 2 * self.word_bytes

    def all_cells(self) -> Iterator[Cells]:
        table = self.read(self._table, self._top * _PAGE.size)
        for index, record in enumerate(_PAGE.iter_unpack(table)):
            if record[1] == index and (cells := self._cells(index, record)):
                yield cells

    def _cells(self, index: int, record: tuple[int, ...]) -> Cells | None:
        kind, _, length, _, _, cell, _, _ = record
        first = self._base + index * PAGE_BYTES + FIRST_OBJECT
        if kind == _CELLS and cell:
            return Cells(first, cell, (PAGE_BYTES - FIRST_OBJECT) // cell)
        return Cells(first, length * PAGE_BYTES, 1) if kind == _LARGE else None

    def headers(self, cells: Cells) -> list[int]:
        data = self.read(cells.first - HEADER_BYTES, (cells.number - 1) * cells.size + HEADER_BYTES)
        return memoryview(data).cast("I")[:: cells.size // HEADER_BYTES].tolist()

    def object_at(self, pointer: int) -> tuple[int, int] | None:
        """The address and size of the object that `pointer` points into."""
        index = (pointer - self._base) // PAGE_BYTES
        if not 0 < index < self._top:
            return None
        kind, first, *_ = self._page(index)
        cells = self._cells(first, self._page(first)) if kind in (_CELLS, _LARGE) else None
        if not cells or not 0 <= pointer - cells.first < cells.size * cells.number:
            return None
        address = pointer - (pointer - cells.first) % cells.size
        return (address, cells.size) if self.header(address) else None

    def _page(self, index: int) -> tuple[int, ...]:
        return _PAGE.unpack(self.read(self._table + index * _PAGE.size, _PAGE.size))

    def header(self, address: int) -> int:
        return self.word(address - HEADER_BYTES, HEADER_BYTES)

    def descriptor(self, header: int) -> Descriptor:
        address = header & ~COLOUR_BITS
        if address not in self._descriptors:
            record = self._records.descriptor
            name, line, stride, count = record.unpack(self.read(address, record.size))
            runs = self.read(address + record.size, count * _RUN.size) if count else b""
            self._descriptors[address] = Descriptor(
                self._name(name), line, stride, list(_RUN.iter_unpack(runs))
            )
        return self._descriptors[address]

    def _name(self, address: int) -> str:
        name = bytearray()
        while address and len(name) < _LONGEST_NAME and (byte := self.word(address + len(name), 1)):
            name.append(byte)
        return name.decode(errors="replace") or "object"
