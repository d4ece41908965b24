"""RV64IM's registers and instructions, and what each instruction costs.

Besides the real instructions, machine code uses `phi`, `mv`, `li` (any constant), `la` (a symbol's
address), `j`, `call`, `tail`, `ret` and `unimp`.
"""

from collections.abc import Iterable

from compiler.targets.riscv64 import RISCV64

REGISTER_NAMES = RISCV64.general.registers  # DWARF numbers them as the ISA does
FIRST_VIRTUAL = len(REGISTER_NAMES)


def registers(names: Iterable[str]) -> tuple[int, ...]:
    return tuple(map(RISCV64.register_number, names))


# SCRATCH is never allocated: far addresses, far jumps and long constants are built in it.
ZERO, RA, SP, FP, SCRATCH = registers(("zero", "ra", "sp", "s0", "t6"))
ARGUMENTS = registers(RISCV64.abi.arguments)
TEMPORARIES = tuple(r for r in registers(RISCV64.abi.temporaries) if r != SCRATCH)
CALLEE_SAVED = registers(RISCV64.abi.callee_saved)

WORD = RISCV64.word_bytes
STACK_ALIGN = RISCV64.abi.stack_align
MEMORY_CYCLES, MULTIPLY_CYCLES = 4, 4


def _family(opcode: int, members: str, funct7: int = 0) -> dict[str, int]:
    """The fixed bits of instructions that differ only in funct3; `-` marks an unused value."""
    listed = enumerate(members.split())
    return {name: funct7 << 25 | funct3 << 12 | opcode for funct3, name in listed if name != "-"}


REGISTER_OPS = {
    **_family(0x33, "add sll slt sltu xor srl or and"),
    **_family(0x33, "sub - - - - sra", 0x20),
    **_family(0x33, "mul mulh mulhsu mulhu div divu rem remu", 1),
    **_family(0x3B, "addw sllw - - - srlw"),
    **_family(0x3B, "subw - - - - sraw", 0x20),
    **_family(0x3B, "mulw - - - divw divuw remw remuw", 1),
}
IMMEDIATE_OPS = {
    **_family(0x13, "addi slli slti sltiu xori srli ori andi"),
    **_family(0x13, "- - - - - srai", 0x20),
    **_family(0x1B, "addiw slliw - - - srliw"),
    **_family(0x1B, "- - - - - sraiw", 0x20),
}
LOADS = _family(0x03, "lb lh lw ld lbu lhu lwu")
STORES = _family(0x23, "sb sh sw sd")
BRANCHES = _family(0x63, "beq bne - - blt bge bltu bgeu")

OPPOSITE = {"beq": "bne", "blt": "bge", "bltu": "bgeu"}
OPPOSITE |= {second: first for first, second in OPPOSITE.items()}

# These work on the low 32 bits of their operands and sign-extend their result.
WORD_OPS = frozenset(op for op in (*REGISTER_OPS, *IMMEDIATE_OPS) if op.endswith("w"))
CONSTANT_OPS = frozenset({"li", "la", "lui"})
# These only compute a value; not even division traps.
ARITHMETIC = frozenset({*REGISTER_OPS, *IMMEDIATE_OPS, *CONSTANT_OPS})
# Control never passes from these to the next instruction.
BLOCK_ENDS = frozenset({"j", "jump", "ret", "tail", "unimp"})


def fits_immediate(value: int) -> bool:
    return -2048 <= value < 2048


def split_immediate(value: int) -> tuple[int, int]:
    """A multiple of 4096 and a signed 12-bit rest that add up to `value`."""
    low = (value + 2048) % 4096 - 2048
    return value - low, low
