"""RV64IM's registers and instructions, and what each instruction costs.

Besides the real instructions, machine code uses `phi`, `mv`, `li` (any constant), `la` (a symbol's
address), `j`, `call`, `tail`, `ret` and `unimp`.
"""

from compiler.link import stackmaps

REGISTER_NAMES = stackmaps.REGISTER_NAMES["riscv64"]  # DWARF numbers them as the ISA does
FIRST_VIRTUAL = len(REGISTER_NAMES)


def registers(names: str) -> tuple[int, ...]:
    return tuple(REGISTER_NAMES.index(name) for name in names.split())


# SCRATCH is never allocated: far addresses, far jumps and long constants are built in it.
ZERO, RA, SP, FP, SCRATCH = registers("zero ra sp s0 t6")
ARGUMENTS = registers("a0 a1 a2 a3 a4 a5 a6 a7")
TEMPORARIES = registers("t0 t1 t2 t3 t4 t5")
CALLEE_SAVED = registers("s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 s0")

WORD = 8
STACK_ALIGN = 16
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
