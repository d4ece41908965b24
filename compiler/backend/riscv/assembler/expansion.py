"""From one instruction of the text to the real ones that GNU as would make of it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from compiler.backend.riscv import isa
from compiler.backend.riscv.assembler.forms import CSRS, ONLY_64_BITS, PSEUDO, REAL
from compiler.backend.riscv.assembler.operands import (
    REGISTERS,
    fits,
    immediate,
    memory_operand,
    mismatch,
)
from compiler.frontend.assembly.expressions import Expression, parse
from compiler.frontend.assembly.program import Instruction, Program
from compiler.frontend.assembly.statements import AssemblyError, quoted, split_operands
from compiler.ir.arith import signed
from compiler.support.diagnostics import did_you_mean

_OTHER_EXTENSIONS = {
    r"c\.\w+": "compressed instructions: leave out the `c.`",
    r"v[a-z]+\d*\..*|vseti?vli?": "vector instructions",
    r"sh[123]add.*|\w+\.uw|andn|orn|xnor|c[lt]zw?|cpopw?|m(?:in|ax)u?|ro[lr]i?w?|rev8|orc\.b"
    r"|b(?:set|clr|inv|ext)i?|czero\.\w+": "the bit-manipulation extensions",
    r"[ms]ret|wfi|sfence\.vma": "privileged instructions",
    r"(?:mov|push|pop|lea|jmp|cmp|test)[bwlq]?|retq|endbr64|ld[rp]|st[rp]|adrp|syscall": "other"
    " processors' instructions: this is an assembler for RISC-V",
}


class Step(NamedTuple):
    """A real instruction, or an `li` whose number is not known yet."""

    op: str
    defs: tuple[int, ...] = ()
    uses: tuple[int, ...] = ()
    value: Expression = 0
    field: str = ""  # the letter of the operand that `value` is; see forms.py
    modifier: str = ""  # such as `hi`, for `%hi(value)`
    mode: int | None = None  # of rounding


class Needs64BitsError(AssemblyError):
    pass


def expand(instruction: Instruction, program: Program, bits: int) -> list[Step]:
    statement = instruction.statement
    op, operands = statement.name.lower(), split_operands(statement.operands)
    if any(re.match("%[A-Z]", operand) for operand in operands):
        raise AssemblyError("a modifier such as `%lo` is written in lower case")
    if op in ("li", "la") and not fits(form := "dn" if op == "li" else "dl", operands):
        raise mismatch(op, [form], operands)
    if op in ("li", "la"):
        register, value = REGISTERS[operands[0]], parse(operands[1])
        if (number := program.number(value)) is not None:
            return load_constant(register, number, bits)
        if op == "li":
            return [Step("li", (register,), (), value, "n")]
        op = "lga" if instruction.position_independent else "lla"
    steps = _expand(op, operands, program, bits)
    if bits == 32 and any(_needs_64_bits(step) for step in steps):
        what = "a shift by 32 or more" if steps[0].field == "h" and op[-1] != "w" else f"`{op}`"
        raise Needs64BitsError(f"RV32 does not have {what}")
    return steps


def _needs_64_bits(step: Step) -> bool:
    is_long_shift = step.field == "h" and isinstance(step.value, int) and 32 <= step.value < 64
    return is_long_shift or step.op in ONLY_64_BITS


def _expand(op: str, operands: list[str], program: Program, bits: int) -> list[Step]:
    real, pseudo = REAL.get(op, ()), PSEUDO.get(op, {})
    for form in real:
        if fits(form, operands):
            return [_step(op, form, operands, program)]
    for form, template in pseudo.items():
        if fits(form, operands):
            steps, load = [], "ld" if bits == 64 else "lw"
            for line in template.split("; "):
                name, *parts = (
                    part.format(*operands, bits=bits, load=load)
                    for part in line.replace(" ", ", ", 1).split(", ")
                )
                steps += _expand(name, parts, program, bits)
            return steps
    raise mismatch(op, [*real, *pseudo], operands) if real or pseudo else _unknown(op, operands)


def _step(op: str, form: str, operands: Sequence[str], program: Program) -> Step:
    defs: list[int] = []
    uses: list[int] = []
    value: Expression = 0
    field, modifier, mode = "", "", isa.ROUNDING["dyn"] if op in isa.TO_INTEGER else None
    for letter, text in zip(form, operands, strict=True):
        if letter in "dDsS":
            (defs if letter in "dD" else uses).append(REGISTERS[text])
        elif letter in "ma" and (memory := memory_operand(text)):
            uses.insert(0, memory[1])
            field, (modifier, value) = "i", immediate(memory[0])
        elif letter == "r":
            mode = isa.ROUNDING[text]
        elif letter == "p" and isinstance(value, int):
            value = value << 4 | sum(8 >> "iorw".index(each) for each in text)
        elif letter == "c":
            value = CSRS[text] if text in CSRS else _small(text, program, 12, "a CSR")
        elif letter == "z":  # it stands where a register's number would
            uses.append(_small(text, program, 5, "a number"))
        else:
            field, (modifier, value) = letter, immediate(text)
    number = None if field == "l" else program.number(value)
    return Step(op, (*defs,), (*uses,), value if number is None else number, field, modifier, mode)


def _small(text: str, program: Program, bits: int, what: str) -> int:
    number = program.number(parse(text))
    if number is None or not 0 <= number < 1 << bits:
        raise AssemblyError(f"{quoted(text)} is not {what} from 0 to {(1 << bits) - 1}")
    return number


def load_constant(register: int, value: int, bits: int) -> list[Step]:
    """GNU as's sequence for `li`. The back end has shorter ones, but the bytes must be GNU's."""
    if not -(1 << 63) <= value < 1 << 64:
        raise AssemblyError(f"{value} does not fit in a register")
    value = signed(value % (1 << 64), 64)
    if bits == 32 and not -(1 << 32) <= value < 1 << 32:
        raise Needs64BitsError(f"RV32 does not have registers that hold {value}")
    value = signed(value % (1 << bits), bits)
    if isa.fits_immediate(value):
        return [Step("addi", (register,), (isa.ZERO,), value)]
    return _build((register,), value, "addiw" if bits == 64 else "addi")


def _build(result: tuple[int], value: int, add_word: str) -> list[Step]:
    high, low = isa.split_immediate(value)
    if not -(1 << 31) <= value < 1 << 31:
        high = signed(high % (1 << 64), 64)
        shift = (high & -high).bit_length() - 1
        steps = [*_build(result, high >> shift, add_word), Step("slli", result, result, shift)]
        return steps + [Step("addi", result, result, low)] * bool(low)
    if not high:
        return [Step(add_word, result, (isa.ZERO,), low)]
    upper = Step("lui", result, (), high >> 12 & 0xFFFFF)
    return [upper] + [Step(add_word, result, result, low)] * bool(low)


def _unknown(op: str, operands: Sequence[str]) -> AssemblyError:
    problem = f"there is no instruction {quoted(op)}"
    for pattern, what in _OTHER_EXTENSIONS.items():
        if re.fullmatch(pattern, op):
            return AssemblyError(f"{problem} in RV32IMAFD or RV64IMAFD", f"we lack {what}")
    if op.startswith("la.tls"):
        return AssemblyError(f"{quoted(op)} needs a dynamic linker", "compile with -fno-pic")
    if op in ("subi", "subiw"):
        return AssemblyError(problem, "add the negative number, with `addi`")
    otherwise = "a comment starts with `#`" if operands else "a label ends with a colon"
    return AssemblyError(problem, did_you_mean(op, ["li", "la", *REAL, *PSEUDO]) or otherwise)
