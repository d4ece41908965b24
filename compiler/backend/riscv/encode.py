"""Machine code to bytes. Branches are resolved here; references to symbols go to the linker."""

from struct import pack

from compiler.backend.machine.mir import MFunction, MInstr
from compiler.backend.riscv.expand import block_offsets
from compiler.backend.riscv.isa import (
    BRANCHES,
    FIRST_FLOAT,
    FLOAT_OPS,
    IMMEDIATE_OPS,
    LOADS,
    RA,
    REGISTER_OPS,
    SCRATCH,
    SIGN_OPS,
    STORES,
    ZERO,
    split_immediate,
)
from compiler.link.objects import CodeRow, Definition, Relocation, Safepoint, Section
from compiler.link.relocations import (
    b_immediate,
    i_immediate,
    j_immediate,
    s_immediate,
    u_immediate,
)

_LUI, _AUIPC, _JAL, _JALR, _UNIMP = 0x37, 0x17, 0x6F, 0x67, 0xC0001073
_I_TYPE = IMMEDIATE_OPS | LOADS
_NOP = 0x13
_RELOCATIONS = {
    **dict.fromkeys(_I_TYPE, "R_RISCV_LO12_I"),
    **dict.fromkeys(STORES, "R_RISCV_LO12_S"),
    **dict.fromkeys(("jal", "j"), "R_RISCV_JAL"),
    **dict.fromkeys(("call", "jump"), "R_RISCV_CALL_PLT"),
    "lui": "R_RISCV_HI20",
}


def _i_type(bits: int, rd: int, rs1: int, imm: int) -> int:
    assert -2048 <= imm < 2048, imm
    return bits | rd << 7 | rs1 << 15 | i_immediate(imm)


def _far(rd: int, through: int, distance: int) -> list[int]:
    low = split_immediate(distance)[1]
    return [_AUIPC | through << 7 | u_immediate(distance), _i_type(_JALR, rd, through, low)]


def encode(instr: MInstr, distance: int) -> list[int]:
    """`distance` is to the instruction's target block, if it has one."""
    op, defs, uses = instr.op, instr.defs, instr.uses
    if op[0] == "f":  # the opcode says which operands are float registers, so each takes five bits
        defs, uses = (tuple([r % FIRST_FLOAT for r in each]) for each in (defs, uses))
    imm = 0 if instr.symbol else instr.imm
    if op in _I_TYPE:
        return [_i_type(_I_TYPE[op], defs[0], uses[0], imm)]
    if op in REGISTER_OPS:
        return [REGISTER_OPS[op] | defs[0] << 7 | uses[0] << 15 | uses[1] << 20]
    if op in BRANCHES:
        return [BRANCHES[op] | uses[0] << 15 | uses[1] << 20 | b_immediate(distance)]
    if op in STORES:
        assert -2048 <= imm < 2048, imm
        return [STORES[op] | uses[0] << 15 | uses[1] << 20 | s_immediate(imm)]
    if op in ("mv", "li"):
        return [_i_type(IMMEDIATE_OPS["addi"], defs[0], uses[0] if uses else ZERO, imm)]
    if op in SIGN_OPS:
        op, uses = SIGN_OPS[op], uses * 2
    if op in FLOAT_OPS:
        sources = sum(use << place for use, place in zip(uses, (15, 20, 27), strict=False))
        return [FLOAT_OPS[op] | defs[0] << 7 | sources | imm << 12]
    if op == "lui":
        return [_LUI | defs[0] << 7 | imm << 12]
    if op in ("j", "jal"):
        return [_JAL | (RA if op == "jal" else ZERO) << 7 | j_immediate(distance)]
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
        self._align = 4

    def add(self, function: MFunction, safepoints: dict[MInstr, Safepoint]) -> None:
        if function.align:
            self._align = max(self._align, function.align)
            self.words += [_NOP] * (-len(self.words) % (function.align // 4))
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
                    CodeRow(here, size, function.name, instr.id, span.line if span else 0)
                )
                here += size
                if instr in safepoints:
                    safepoints[instr].offset = here

    def section(self) -> Section:
        return Section(pack(f"<{len(self.words)}I", *self.words), 4 * len(self.words), self._align)
