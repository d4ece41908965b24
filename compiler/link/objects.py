"""Relocatable code: what both back ends make and the linker takes."""

from typing import Literal

from msgspec import Struct

from compiler.support.options import TargetName

SectionName = Literal["text", "rodata", "data", "bss"]
# Which caller-saved registers a call destroys: all of them, as the standard says, or those that the
# callee writes, which is what a compiler counts on if it allocates registers across functions.
Convention = Literal["standard", "interprocedural"]


class Section(Struct):
    data: bytes  # empty for bss
    size: int
    align: int


class Definition(Struct):
    """A symbol of this object. Its own references find it first; others' only if it is exported."""

    section: SectionName
    offset: int
    size: int = 0
    exported: bool = False
    is_function: bool = False


class Relocation(Struct, array_like=True):
    section: SectionName
    offset: int
    kind: str  # the ELF name: "R_RISCV_CALL_PLT", "R_X86_64_PC32"
    symbol: str
    addend: int = 0


class CodeRow(Struct, array_like=True):
    """Ties the bytes of the text section to the row of the `asm` stage that they encode."""

    offset: int
    size: int
    function: str
    row: int
    line: int = 0  # in the source; 0 if unknown


class Root(Struct, array_like=True, frozen=True):
    """Where a live pointer is: in register `register`, or at `offset` from the address in it.

    Registers have their DWARF numbers. A stack array that holds pointers is one root with
    `count` of them, `stride` bytes apart.
    """

    kind: Literal["register", "stack"]
    register: int
    offset: int = 0
    count: int = 1
    stride: int = 0
    name: str = ""  # the source's variable, else the IR value


class Safepoint(Struct):
    """A return address at which a collection can be under way, and the frame at that moment.

    On RV64 `frame_size`, `return_address` and `saved` count from the register `base`. x86-64
    frames are walked by `rbp` instead and save no roots in registers.
    """

    offset: int  # of the return address, in the text section
    function: str
    row: int  # the call's row in the `asm` stage
    frame_size: int
    roots: list[Root]
    return_address: int = 0  # where this frame keeps its own return address
    saved: dict[int, int] = {}  # where it keeps its caller's callee-saved registers
    line: int = 0
    base: int = 2  # sp; s0 in a frame that grows at run time


class ObjectCode(Struct):
    target: TargetName
    sections: dict[SectionName, Section]
    symbols: dict[str, Definition]
    relocations: list[Relocation]
    rows: list[CodeRow] = []
    safepoints: list[Safepoint] = []
    unrunnable: str = ""  # why this code can be read but must not be run
    refusals: dict[str, str] = {}  # the same by engine, if only some lack its processor
    weak: list[str] = []  # undefined symbols that are null if the runtime lacks them too
    # Where the addresses lie of the functions to call before and after `main`, in that order.
    constructors: list[tuple[SectionName, int]] = []
    destructors: list[tuple[SectionName, int]] = []
    elf: bytes = b""  # the file that LLVM made, if it did: it has more than our linker takes
    needs_library: bool = False  # whatever its symbols: it has thread-local variables
    convention: Convention | None = None  # set if a run must check it, as for users' assembly
    first_uses: dict[str, int] = {}  # in users' assembly, a line for each undefined symbol

    def exports(self) -> list[str]:
        return [name for name, symbol in self.symbols.items() if symbol.exported]

    def undefined(self) -> list[str]:
        wanted = dict.fromkeys(relocation.symbol for relocation in self.relocations)
        return [name for name in wanted if name not in self.symbols]
