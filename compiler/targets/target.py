"""What the rest of the compiler may know about a machine that it compiles for.

A record is plain data, so reading it loads neither LLVM nor Unicorn. A part that
is code is given as "module:name", which its reader loads with `pkgutil.resolve_name`.
"""

from typing import Literal

from msgspec import Struct

Registers = tuple[str, ...]
VaList = Literal["pointer", "struct"]  # one pointer into the stack, or System V's four fields


def registers(names: str) -> Registers:
    return tuple(names.split())


class RegisterClass(Struct, frozen=True):
    """Registers that can stand in for each other."""

    name: str
    registers: Registers  # in the order of their DWARF numbers
    bytes: int  # of each


class Abi(Struct, frozen=True, kw_only=True):
    """The calling convention."""

    arguments: Registers
    results: Registers
    temporaries: Registers  # caller-saved, besides the arguments
    callee_saved: Registers  # in the order in which to allocate them
    # The same for floats, and for vectors if the target keeps those in its float registers.
    float_arguments: Registers
    float_results: Registers
    float_temporaries: Registers
    float_callee_saved: Registers = ()
    stack_pointer: str
    frame_pointer: str
    return_address: str | None  # None if a call pushes it
    stack_align: int
    va_list: VaList
    byval_on_stack: bool  # a `byval` argument is passed as its bytes, not as their address


class Assembly(Struct, frozen=True, kw_only=True):
    """How instructions are written and encoded."""

    dialects: tuple[str, ...] = ()  # the values of the option `syntax`, if it has any effect
    memory_operand: str  # a format with the fields `base` and `offset`
    instruction_bytes: int | None  # None if their lengths vary
    glossary: str  # the table of tools/explain/opcodes.toml that explains the mnemonics
    suffixes: bool  # whether a mnemonic may end in a condition or a size: `jne`, `addl`


class Llvm(Struct, frozen=True, kw_only=True):
    """How to ask LLVM for this target's code, and how to read what it prints."""

    triple: str
    cpu: str
    features: str = ""
    abi: str = ""
    lacking_conventions: str  # names a pattern for the calling conventions that it cannot compile
    decoder: str  # names the function that finds each instruction's size and registers


class Linking(Struct, frozen=True, kw_only=True):
    elf_machine: int  # e_machine in the file's header
    elf_flags: int = 0  # e_flags
    relocations: str  # names the table of those that the linker can apply
    # By the number of a relocation that subtracts: the relative one that can replace its pair.
    differences: dict[int, str]
    # The relocation for each way in which link/start/NAME.s refers to a symbol, and their addend.
    startup_relocations: dict[str, str]
    library_cpu: str  # the processor that the C library is built for, as Zig spells it
    library_on_demand: bool = False  # `phiscope prepare` leaves it until a program needs it
    startup_addend: int = 0
    # If given, code with none of these in an instruction's low seven bits gets no `elf_flags`.
    float_opcodes: frozenset[int] = frozenset()


class Target(Struct, frozen=True, kw_only=True):
    name: str  # as in `--target`, and in what is stored
    title: str  # as on the page
    family: str  # the title without the word size
    beside: str  # the target whose code the page shows next to this one's
    word_bytes: int
    pointer_bytes: int
    data_layout: str  # in LLVM's notation
    general: RegisterClass
    floating: RegisterClass
    vector: RegisterClass | None
    vector_isa: str  # the instruction set in which vectors are computed
    has_conditional_move: bool = False
    abi: Abi
    assembly: Assembly
    # The code generator: names the description for our back end, or None to leave it to LLVM.
    machine: str | None
    chains_frames: bool  # the collector walks frame pointers, instead of adding frame sizes
    llvm: Llvm
    linking: Linking
    processor: str  # names the simulator's set-up
    counts_cycles: bool  # whether the cost model gives each instruction a time

    @property
    def word_bits(self) -> int:
        return 8 * self.word_bytes

    @property
    def own_back_end(self) -> bool:
        return self.machine is not None

    @property
    def stack_pointer_number(self) -> int:
        return self.register_number(self.abi.stack_pointer)

    def register_number(self, name: str) -> int:
        """A general register's DWARF number, by which stack maps refer to it."""
        return self.general.registers.index(name)
