"""The registers and instructions of RV64IMFD, and what each costs. RV32 has a part of them.

Besides the real instructions, machine code uses `phi`, `mv`, `li` (any constant), `li.s` and `li.d`
(any float, by its bits), `la` (a symbol's address), `j`, `jr`, `call`, `tail`, `ret` and `unimp`.
"""

from collections.abc import Iterable

from compiler.targets.riscv64 import RISCV64

# Numbered as in DWARF: the ISA's number, plus 32 for a float register.
REGISTER_NAMES = RISCV64.general.registers + RISCV64.floating.registers
FIRST_FLOAT = len(RISCV64.general.registers)
FIRST_VIRTUAL = len(REGISTER_NAMES)


def registers(names: Iterable[str]) -> tuple[int, ...]:
    return tuple(map(REGISTER_NAMES.index, names))


# SCRATCH is never allocated: far addresses, far jumps and long constants are built in it.
ZERO, RA, SP, FP, SCRATCH = registers(("zero", "ra", "sp", "s0", "t6"))
ARGUMENTS = registers(RISCV64.abi.arguments)
TEMPORARIES = tuple(r for r in registers(RISCV64.abi.temporaries) if r != SCRATCH)
CALLEE_SAVED = registers(RISCV64.abi.callee_saved)
FLOAT_ARGUMENTS = registers(RISCV64.abi.float_arguments)
FLOAT_TEMPORARIES = registers(RISCV64.abi.float_temporaries)
FLOAT_CALLEE_SAVED = registers(RISCV64.abi.float_callee_saved)

STACK_ALIGN = RISCV64.abi.stack_align
MEMORY_CYCLES, MULTIPLY_CYCLES, BRANCH_CYCLES = 4, 4, 2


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
LOADS = _family(0x03, "lb lh lw ld lbu lhu lwu") | _family(0x07, "- - flw fld")
STORES = _family(0x23, "sb sh sw sd") | _family(0x27, "- - fsw fsd")
BRANCHES = _family(0x63, "beq bne - - blt bge bltu bgeu")
UPPER_OPS = {"lui": 0x37, "auipc": 0x17}
JAL, JALR = 0x6F, 0x67

# Of the rest, the back end makes only `unimp`: assembly that users write may have any.
SYSTEM_OPS = {"ecall": 0x73, "ebreak": 0x100073, "unimp": 0xC0001073, "fence.i": 0x100F}
SYSTEM_OPS |= {"fence": 0x0F, "fence.tso": 0x8330000F}
CSR_OPS = _family(0x73, "- csrrw csrrs csrrc - csrrwi csrrsi csrrci")
_ATOMICS = {"amoadd": 0, "amoswap": 1, "lr": 2, "sc": 3, "amoxor": 4, "amoor": 8, "amoand": 12}
_ATOMICS |= {"amomin": 16, "amomax": 20, "amominu": 24, "amomaxu": 28}
ATOMIC_OPS = {
    f"{name}.{size}{order}": funct5 << 27 | ordering << 25 | funct3 << 12 | 0x2F
    for name, funct5 in _ATOMICS.items()
    for size, funct3 in (("w", 2), ("d", 3))
    for ordering, order in enumerate(("", ".rl", ".aq", ".aqrl"))
}

# To nearest with ties to even, toward zero, down, up, to nearest with ties away, and as `frm` says.
ROUNDING = {"rne": 0, "rtz": 1, "rdn": 2, "rup": 3, "rmm": 4, "dyn": 7}


def _float_family(f: str) -> dict[str, int]:
    """The fixed bits of the instructions on singles (`s`) or doubles (`d`)."""
    format_, other, raw = (0, "d", "w") if f == "s" else (1, "s", "d")
    dynamic = ROUNDING["dyn"]
    widening = 0 if f == "d" else dynamic  # a double holds these exactly, so no mode is needed
    rows = [  # the name, and the fields funct5, funct3 and rs2
        *((f"{op}.{f}", n, dynamic, 0) for n, op in enumerate(("fadd", "fsub", "fmul", "fdiv"))),
        *((f"{op}.{f}", 0x04, n, 0) for n, op in enumerate(("fsgnj", "fsgnjn", "fsgnjx"))),
        *((f"{op}.{f}", 0x05, n, 0) for n, op in enumerate(("fmin", "fmax"))),
        *((f"{op}.{f}", 0x14, n, 0) for n, op in enumerate(("fle", "flt", "feq"))),
        (f"fsqrt.{f}", 0x0B, dynamic, 0),
        (f"fcvt.{f}.{other}", 0x08, widening, 1 - format_),
        (f"fclass.{f}", 0x1C, 1, 0),
        (f"fmv.x.{raw}", 0x1C, 0, 0),
        (f"fmv.{raw}.x", 0x1E, 0, 0),
    ]
    for n, integer in enumerate(("w", "wu", "l", "lu")):
        rows.append((f"fcvt.{integer}.{f}", 0x18, 0, n))
        rows.append((f"fcvt.{f}.{integer}", 0x1A, widening if n < 2 else dynamic, n))
    table = {op: f5 << 27 | format_ << 25 | rs2 << 20 | f3 << 12 | 0x53 for op, f5, f3, rs2 in rows}
    fused = enumerate(("fmadd", "fmsub", "fnmsub", "fnmadd"))
    return table | {f"{op}.{f}": format_ << 25 | dynamic << 12 | 0x43 + 4 * n for n, op in fused}


FLOAT_OPS = _float_family("s") | _float_family("d")
# The conversions to an integer. Their `imm` is a mode of ROUNDING.
TO_INTEGER = frozenset(op for op in FLOAT_OPS if op.startswith(("fcvt.w", "fcvt.l")))
FLOAT_COMPARISONS = frozenset(op for op in FLOAT_OPS if op.startswith(("fle", "flt", "feq")))
# These copy a float but for its sign: each is an instruction that names its operand twice.
SIGN_OPS = {
    f"{name}.{f}": f"{real}.{f}"
    for name, real in (("fmv", "fsgnj"), ("fneg", "fsgnjn"), ("fabs", "fsgnjx"))
    for f in "sd"
}
# `fmv.d` copies a single too, which a register holds with 32 ones above it.
MOVES = frozenset({"mv", "fmv.d"})

OPPOSITE = {"beq": "bne", "blt": "bge", "bltu": "bgeu"}
OPPOSITE |= {second: first for first, second in OPPOSITE.items()}

# These work on the low 32 bits of their operands and sign-extend their result.
WORD_OPS = frozenset(op for op in (*REGISTER_OPS, *IMMEDIATE_OPS) if op.endswith("w"))
FLOAT_CONSTANTS = frozenset({"li.s", "li.d"})
CONSTANT_OPS = frozenset({"li", "la", "lui", *FLOAT_CONSTANTS})
# These only compute a value; not even division traps.
ARITHMETIC = (
    frozenset({*REGISTER_OPS, *IMMEDIATE_OPS, *CONSTANT_OPS, *FLOAT_OPS, *SIGN_OPS}) - MOVES
)
# Control never passes from these to the next instruction.
BLOCK_ENDS = frozenset({"j", "jr", "jump", "ret", "tail", "unimp"})


def fits_immediate(value: int) -> bool:
    return -2048 <= value < 2048


def split_immediate(value: int) -> tuple[int, int]:
    """A multiple of 4096 and a signed 12-bit rest that add up to `value`."""
    low = (value + 2048) % 4096 - 2048
    return value - low, low
