"""A linked program, and what the engines need to know about it."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from compiler.link.objects import CodeRow, Convention, Safepoint
from compiler.support.diagnostics import CannotRunError
from compiler.support.options import TargetName

IMAGE_BASE = 0x40_0000  # the address of the file's first byte; every other follows it
PAGE = 0x1000

Part = Literal["program", "runtime", "library"]


class Segment(Struct, frozen=True):
    address: int
    file_size: int
    size: int  # in memory: the rest is zeros


class LibraryCode(Struct):
    """Where the C and C++ libraries' code is: from `start` to the end of the text segment."""

    start: int
    functions: list[tuple[int, int, str]]  # address, size and name, in order

    def function_at(self, address: int) -> str:
        """Empty for the few helpers that have no symbol."""
        index = bisect_right(self.functions, address, key=lambda function: function[0]) - 1
        start, size, name = self.functions[max(index, 0)]
        # A function in assembly may not say how long it is.
        return name if start <= address and (address < start + size or not size) else ""


class Executable(Struct, kw_only=True):
    target: TargetName
    elf: bytes
    entry: int
    rodata: Segment
    text: Segment
    data: Segment
    symbols: dict[str, int]  # the program's; with a library, only its functions
    runtime_symbols: dict[str, int]  # all of the runtime's and the start-up code's
    rows: list[CodeRow]  # in order, each `offset` now an address
    safepoints: list[tuple[int, Safepoint]]  # by return address, the runtime's too
    code_start: int  # of the program's own code
    code_bytes: int
    global_bytes: int
    library: LibraryCode | None = None  # None if the runtime alone serves it
    convention: Convention | None = None  # set if a run checks it
    imports: dict[str, int] = {}  # with `convention`: where the symbols that it lacks were found
    refusals: dict[str, str] = {}  # by engine: why it cannot run this

    def check_engine(self, engine: str) -> None:
        if engine in self.refusals:
            raise CannotRunError(self.refusals[engine])

    def part_at(self, address: int) -> Part:
        """Whose code is at this address in the text segment."""
        if address < self.code_start:
            return "runtime"
        return "library" if self.library and address >= self.library.start else "program"

    def contents(self, segment: Segment) -> bytes:
        start = segment.address - IMAGE_BASE
        return self.elf[start : start + segment.file_size]

    def row_at(self, address: int) -> CodeRow | None:
        index = bisect_right(self.rows, address, key=lambda row: row.offset) - 1
        if index >= 0 and address < self.rows[index].offset + self.rows[index].size:
            return self.rows[index]
        return None

    def patched(self, data: Mapping[str, bytes]) -> bytes:
        """The file, with other first values at some of the runtime's symbols."""
        elf = bytearray(self.elf)
        for symbol, value in data.items():
            start = self.runtime_symbols[symbol] - IMAGE_BASE
            elf[start : start + len(value)] = value
        return bytes(elf)
