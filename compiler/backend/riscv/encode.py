"""Machine code to bytes. Branches are resolved here; references to symbols go to the linker."""

from collections.abc import Sequence
from struct import pack

from compiler.backend.machine.mir import MFunction, MInstr
from compiler.backend.riscv.expand import block_offsets
from compiler.backend.riscv.isa import (
    ATOMIC_OPS,
    BRANCHES,
    CSR_OPS,
    FIRST_FLOAT,
    FLOAT_OPS,
    IMMEDIATE_OPS,
    JAL,
    JALR,
    LOADS,
    RA,
    REGISTER_OPS,
    SCRATCH,
    SIGN_OPS,
    STORES,
    SYSTEM_OPS,
    TO_INTEGER,
    UPPER_OPS,
    ZERO,
    split_immediate,
)
from compiler.link.objects import CodeRow, Definition, Relocation, Safepoint, Section
from compiler.link.relocations import (
    b_immediate,
    i_immediate,
    j_immediate,
    s_immediate,
)

_I_TYPE = IMMEDIATE_OPS | LOADS | {"jalr": JALR}
_FIXED_BITS = {
    **(_I_TYPE | REGISTER_OPS | STORES | BRANCHES | UPPER_OPS | FLOAT_OPS),
    **(SYSTEM_OPS | CSR_OPS | ATOMIC_OPS),
    "jal": JAL,
}
_NOP = 0x13
_RELOCATIONS = {
    **dict.fromkeys(_I_TYPE, "R_RISCV_LO12_I"),
    **dict.fromkeys(STORES, "R_RISCV_LO12_S"),
    **dict.fromkeys(("jal", "j"), "R_RISCV_JAL"),
    **dict.fromkeys(("call", "jump"), "R_RISCV_CALL_PLT"),
    "lui": "R_RISCV_HI20",
}


def word(
    op: str, defs: Sequence[int], uses: Sequence[int], imm: int = 0, mode: int | None = None
) -> int:
    """One real instruction. `imm` is also a jump's distance, and `mode` a float's rounding.

    The opcode says which operands are float registers, so each register takes five bits.
    """
    bits = _FIXED_BITS[op] | (defs[0] % FIRST_FLOAT << 7 if defs else 0)
    for use, place in zip(uses, (15, 20, 27), strict=False):
        bits |= use % FIRST_FLOAT << place
    if op in _I_TYPE or op in STORES:
        assert -2048 <= imm < 2048, imm
        return bits | (s_immediate(imm) if op in STORES else i_immediate(imm))
    if op in BRANCHES:
        return bits | b_immediate(imm)
    if op == "jal":
        return bits | j_immediate(imm)
    if op in UPPER_OPS:
        return bits | imm << 12
    if op in CSR_OPS or op == "fence":
        return bits | imm << 20
    return bits if mode is None else bits & ~(7 << 12) | mode << 12


def _far(rd: int, through: int, distance: int) -> list[int]:
    high, low = split_immediate(distance)
    return [word("auipc", [through], [], high >> 12 & 0xFFFFF), word("jalr", [rd], [through], low)]


def encode(instr: MInstr, distance: int) -> list[int]:
    """`distance` is to the instruction's target block, if it has one."""
    op, defs, uses = instr.op, instr.defs, instr.uses
    imm = 0 if instr.symbol else instr.imm
    if op in ("mv", "li"):
        return [word("addi", defs, uses or [ZERO], imm)]
    if op in SIGN_OPS:
        return [word(SIGN_OPS[op], defs, uses * 2)]
    if op in ("j", "jal"):
        return [word("jal", [RA if op == "jal" else ZERO], [], distance)]
    if op == "jump":
        return _far(ZERO, SCRATCH, distance)
    if op == "call":
        return _far(RA, RA, 0) if instr.symbol else [word("jalr", [RA], [RA])]
    if op in ("ret", "jr"):
        return [word("jalr", [ZERO], uses if op == "jr" else [RA])]
    if op == "unimp":
        return [word(op, [], [])]
    mode = imm if op in TO_INTEGER else None
    return [word(op, defs, uses, distance if op in BRANCHES else imm, mode)]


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
