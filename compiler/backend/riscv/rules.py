"""The peephole rules: each names the opcodes that it looks at, and says why it pays.

A rule edits the instruction in place and returns whether it did. What it leaves unused is deleted
afterwards. `code.definition` gives the instruction that computes a virtual register.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

from compiler.backend.machine.description import Machine
from compiler.backend.machine.mir import MBlock, MInstr
from compiler.backend.riscv.isa import (
    BRANCHES,
    FLOAT_COMPARISONS,
    LOADS,
    MOVES,
    OPPOSITE,
    STORES,
    WORD_OPS,
    ZERO,
    fits_immediate,
)


class Code(Protocol):
    definition: dict[int, MInstr]  # empty once registers are allocated
    carried: set[int]  # the registers that phis read
    machine: Machine
    block: MBlock
    next_block: MBlock | None

    def number(self, value: int) -> int:
        """A register that holds `value` at the current instruction."""


class Rule(NamedTuple):
    name: str
    opcodes: Collection[str]
    apply: Callable[[MInstr, Code], bool]
    why: str


DELETED = "deleted"  # the opcode of an instruction that a rule removed

_COMPARISONS = {"slt": "blt", "sltu": "bltu", "slti": "blt", "sltiu": "bltu"}
_WORD_FORM = {"add": "addw", "sub": "subw", "mul": "mulw", "addi": "addiw"}


def _made_by(code: Code, register: int, *opcodes: str) -> MInstr | None:
    """The definition, if it has one of these opcodes."""
    found = code.definition.get(register)
    return found if found and found.op in opcodes else None


def _add_zero(instr: MInstr, code: Code) -> bool:
    if instr.imm or instr.slot or instr.symbol:
        return False  # a slot or a symbol adds an offset that is not known yet
    instr.become("mv", instr.uses)
    return True


def _fold_address(instr: MInstr, code: Code) -> bool:
    add = _made_by(code, instr.uses[0], "addi")
    if not add or code.machine.constant(add):
        return False  # selection made that address a shared base, as its slot may be out of reach
    if instr.uses[0] in code.carried and instr.op != "addi":
        return False  # a loop's old pointer would outlive the new one, which takes a copy
    if instr.slot or not fits_immediate(instr.imm + add.imm):
        return False  # an instruction has room for one slot and a 12-bit offset
    instr.slot = add.slot
    instr.become(instr.op, (add.uses[0], *instr.uses[1:]), instr.imm + add.imm)
    return True


def _is_flag(code: Code, register: int) -> bool:
    value = _made_by(code, register, "andi", *_COMPARISONS, *FLOAT_COMPARISONS)
    return value is not None and (value.op != "andi" or value.imm == 1)


def _fuse_comparison(instr: MInstr, code: Code) -> bool:
    test = code.definition.get(instr.uses[0])
    if not test or instr.uses[1] != ZERO:
        return False  # only a branch on whether a result is zero can take over its comparison
    op, first = test.op, test.uses[0] if test.uses else ZERO
    if (op, test.imm) == ("sltiu", 1) or ((op, test.imm) == ("xori", 1) and _is_flag(code, first)):
        fused, uses = "beq", (first, ZERO)
    elif op == "sltu" and first == ZERO:
        fused, uses = "bne", (test.uses[1], ZERO)
    elif op in _COMPARISONS or op in ("xor", "xori"):
        second = test.uses[1] if len(test.uses) == 2 else code.number(test.imm)
        fused, uses = _COMPARISONS.get(op, "bne"), (first, second)
    else:
        return False
    instr.become(fused if instr.op == "bne" else OPPOSITE[fused], uses)
    return True


def _compare_with_zero(instr: MInstr, code: Code) -> bool:
    """`x < 1` is `0 >= x`, and `-1 < x` is `x >= 0`."""
    left, right = instr.uses
    for operand, value, uses in ((right, 1, (ZERO, left)), (left, -1, (right, ZERO))):
        number = _made_by(code, operand, "li")
        if number and number.imm == value:
            instr.become(OPPOSITE[instr.op], uses)
            return True
    return False


def _is_sign_extended(value: MInstr) -> bool:
    op = value.op
    return (
        op in WORD_OPS
        or op in _COMPARISONS
        or (op in LOADS and op not in ("ld", "lwu"))
        or (op == "srai" and value.imm >= 32)
        or (op == "srli" and value.imm > 32)
        or (op == "andi" and value.imm >= 0)
    )


def _drop_sign_extension(instr: MInstr, code: Code) -> bool:
    value = code.definition.get(instr.uses[0])
    if instr.imm or not value:
        return False  # only `addiw` with 0 is a plain sign extension
    if _is_sign_extended(value):
        instr.become("mv", instr.uses)
    elif value.op in _WORD_FORM and not value.slot:
        instr.become(_WORD_FORM[value.op], value.uses, value.imm)
    elif value.op == "srli" and value.imm == 32:
        instr.become("srai", value.uses, 32)
    else:
        return False
    return True


def _use_low_half(instr: MInstr, code: Code) -> bool:
    """A store's first operand is skipped: it is an address, and all 64 bits of it matter."""
    for index in range(instr.op in STORES, len(instr.uses)):
        extension = code.definition.get(instr.uses[index])
        if extension and extension.op == "addiw" and not extension.imm:
            uses = list(instr.uses)
            uses[index] = extension.uses[0]
            instr.become(instr.op, tuple(uses), instr.imm)
            return True
    return False


def _drop_mask(instr: MInstr, code: Code) -> bool:
    if instr.op == "sb":
        mask = _made_by(code, instr.uses[1], "andi")
        if not mask or ~mask.imm & 0xFF:
            return False
        instr.become("sb", (instr.uses[0], mask.uses[0]), instr.imm)
        return True
    shift = _made_by(code, instr.uses[0], "srli", "srliw")
    if not shift or not shift.imm:
        return False
    bits = 32 if shift.op == "srliw" else code.machine.word_bits
    if ~instr.imm & ((1 << bits - shift.imm) - 1):
        return False
    instr.become("mv", instr.uses)
    return True


def _scale_extended(instr: MInstr, code: Code) -> bool:
    """A zero-extended index is scaled by a shorter shift right: `x << 32 >> 30`."""
    down = _made_by(code, instr.uses[0], "srli")
    up = down and _made_by(code, down.uses[0], "slli")
    if not (down and up and up.imm == down.imm >= instr.imm):
        return False
    instr.become("srli", down.uses, down.imm - instr.imm)
    return True


def _add_shifts(instr: MInstr, code: Code) -> bool:
    first = _made_by(code, instr.uses[0], instr.op)
    if not first or first.imm + instr.imm >= (
        32 if instr.op in WORD_OPS else code.machine.word_bits
    ):
        return False  # the sum would not fit in the instruction's shift amount
    instr.become(instr.op, first.uses, first.imm + instr.imm)
    return True


def _add_negation(instr: MInstr, code: Code) -> bool:
    subtract = instr.op.replace("add", "sub")
    for other, negated in instr.uses, instr.uses[::-1]:
        negation = _made_by(code, negated, subtract)
        if negation and negation.uses[0] == ZERO and negation.uses[1] >= code.machine.first_virtual:
            instr.become(subtract, (other, negation.uses[1]))
            return True
    return False


def _test_of_flag(instr: MInstr, code: Code) -> bool:
    if instr.uses[0] != ZERO or not _is_flag(code, instr.uses[1]):
        return False
    instr.become("mv", instr.uses[1:])
    return True


def _self_move(instr: MInstr, code: Code) -> bool:
    if instr.defs != instr.uses:
        return False
    instr.op = DELETED
    return True


def _jump_to_next(instr: MInstr, code: Code) -> bool:
    if instr.target is not code.next_block:
        return False
    instr.op = DELETED
    return True


def _branch_over_jump(instr: MInstr, code: Code) -> bool:
    if instr.target is not code.next_block:
        return False
    jump = code.block.instrs[-1]
    if jump.target is instr.target:
        instr.op = DELETED
    else:
        instr.target, jump.target = jump.target, instr.target
        instr.become(OPPOSITE[instr.op], instr.uses)
    return True


_ADD_ZERO = Rule("add-zero", {"addi", "ori", "xori", "srli"}, _add_zero, "the zero changes nothing")

ON_VIRTUAL_REGISTERS = (
    _ADD_ZERO,
    Rule(
        "fold-address",
        {*LOADS, *STORES, "addi"},
        _fold_address,
        "the constant part of the address fits in this instruction's offset",
    ),
    Rule(
        "fuse-comparison",
        {"beq", "bne"},
        _fuse_comparison,
        "the branch can compare by itself, without a flag in a register",
    ),
    Rule(
        "compare-with-zero",
        {"blt", "bge"},
        _compare_with_zero,
        "zero has a register of its own, so no constant is needed",
    ),
    Rule(
        "drop-sign-extension",
        {"addiw"},
        _drop_sign_extension,
        "the instruction that computes the value can leave it sign-extended",
    ),
    Rule(
        "use-low-half",
        {*WORD_OPS, "sw", "sh", "sb"},
        _use_low_half,
        "only the low 32 bits are read, so they need no extension",
    ),
    Rule("drop-mask", {"sb", "andi"}, _drop_mask, "the bits that the mask clears do not matter"),
    Rule(
        "scale-extended",
        {"slli"},
        _scale_extended,
        "the zero extension can shift right by less instead",
    ),
    Rule(
        "add-shifts",
        {"slli", "srli", "srai", "slliw", "srliw", "sraiw"},
        _add_shifts,
        "one shift does the work of two",
    ),
    Rule("add-negation", {"add", "addw"}, _add_negation, "a + -b is a - b"),
    Rule("test-of-flag", {"sltu"}, _test_of_flag, "the value is 0 or 1 already"),
)

ON_REAL_REGISTERS = (
    _ADD_ZERO,
    Rule("self-move", MOVES, _self_move, "the value is already in that register"),
    Rule(
        "branch-over-jump",
        BRANCHES,
        _branch_over_jump,
        "with the opposite condition, one way falls through to the next block",
    ),
    Rule("jump-to-next", {"j"}, _jump_to_next, "control falls through to the next block"),
)
