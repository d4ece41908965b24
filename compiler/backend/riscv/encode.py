"""Machine code to bytes. Branches are resolved here; references to symbols go to the linker."""

from struct import pack

from compiler.backend.mir import MFunction, MInstr
from compiler.backend.riscv.expand import block_offsets
from compiler.backend.riscv.isa import (
    BRANCHES,
    IMMEDIATE_OPS,
    LOADS,
    RA,
    REGISTER_OPS,
    SCRATCH,
    STORES,
    ZERO,
    split_immediate,
)
from compiler.link.objects import CodeRow, Definition, Relocation, Safepoint, Section

_LUI, _AUIPC, _JAL, _JALR, _UNIMP = 0x37, 0x17, 0x6F, 0x67, 0xC0001073
_I_TYPE = IMMEDIATE_OPS | LOADS
_RELOCATIONS = {
    **dict.fromkeys(_I_TYPE, "R_RISCV_LO12_I"),
    **dict.fromkeys(STORES, "R_RISCV_LO12_S"),
    **dict.fromkeys(("jal", "j"), "R_RISCV_JAL"),
    **dict.fromkeys(("call", "jump"), "R_RISCV_CALL_PLT"),
    "lui": "R_RISCV_HI20",
}


def _i_type(bits: int, rd: int, rs1: int, imm: int) -> int:
    assert -2048 <= imm < 2048, imm
    return bits | rd << 7 | rs1 << 15 | (imm & 0xFFF) << 20


def _s_type(bits: int, rs1: int, rs2: int, imm: int) -> int:
    assert -2048 <= imm < 2048, imm
    return bits | (imm & 0x1F) << 7 | rs1 << 15 | rs2 << 20 | (imm >> 5 & 0x7F) << 25


def _b_type(bits: int, rs1: int, rs2: int, imm: int) -> int:
    low, high = imm & 0x1E | imm >> 11 & 1, imm >> 5 & 0x3F | (imm >> 12 & 1) << 6
    return bits | low << 7 | rs1 << 15 | rs2 << 20 | high << 25


def _j_type(rd: int, imm: int) -> int:
    scattered = imm >> 12 & 0xFF | (imm >> 11 & 1) << 8 | (imm >> 1 & 0x3FF) << 9
    return _JAL | rd << 7 | scattered << 12 | (imm >> 20 & 1) << 31


def _far(rd: int, through: int, distance: int) -> list[int]:
    high, low = split_immediate(distance)
    return [_AUIPC | through << 7 | high & 0xFFFFF000, _i_type(_JALR, rd, through, low)]


def encode(instr: MInstr, distance: int) -> list[int]:
    """`distance` is to the instruction's target block, if it has one."""
    op, defs, uses = instr.op, instr.defs, instr.uses
    imm = 0 if instr.symbol else instr.imm
    if op in _I_TYPE:
        return [_i_type(_I_TYPE[op], defs[0], uses[0], imm)]
    if op in REGISTER_OPS:
        return [REGISTER_OPS[op] | defs[0] << 7 | uses[0] << 15 | uses[1] << 20]
    if op in BRANCHES:
        return [_b_type(BRANCHES[op], uses[0], uses[1], distance)]
    if op in STORES:
        return [_s_type(STORES[op], uses[0], uses[1], imm)]
    if op in ("mv", "li"):
        return [_i_type(IMMEDIATE_OPS["addi"], defs[0], uses[0] if uses else ZERO, imm)]
    if op == "lui":
        return [_LUI | defs[0] << 7 | imm << 12]
    if op in ("j", "jal"):
        return [_j_type(RA if op == "jal" else ZERO, distance)]
    if op == "jump":
        return _far(ZERO, SCRATCH, distance)
    if op == "call":
        return _far(RA, RA, 0) if instr.symbol else [_i_type(_JALR, RA, RA, 0)]
    return [{"ret": _i_type(_JALR, ZERO, RA, 0), "unimp": _UNIMP}[op]]


class Text:
    """The text section, as functions are added to it."""

    def __init__(self) -> None:
        self.words: list[int] = []
        self.symbols: dict[str, Definition] = {}
        self.relocations: list[Relocation] = []
        self.rows: list[CodeRow] = []

    def add(self, function: MFunction, safepoints: dict[MInstr, Safepoint]) -> None:
        start = here = 4 * len(self.words)
        offsets, size = block_offsets(function)
        self.symbols[function.name] = Definition("text", start, size, function.exported, True)
        for block in function.blocks:
            for instr in block.instrs:
                words = encode(instr, start + offsets[instr.target] - here if instr.target else 0)
                self.words += words
                if instr.symbol:
                    kind = _RELOCATIONS[instr.op]
                    self.relocations.append(Relocation("text", here, kind, instr.symbol, instr.imm))
                span, size = instr.source.span, 4 * len(words)
                self.rows.append(
                    CodeRow(here, size, function.name, instr.id, span[0] if span else 0)
                )
                here += size
                if instr in safepoints:
                    safepoints[instr].offset = here

    def section(self) -> Section:
        return Section(pack(f"<{len(self.words)}I", *self.words), 4 * len(self.words), 4)
