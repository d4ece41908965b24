"""Reads an instruction's operands, and says what is wrong with those that fit none of its forms."""

import re
from collections.abc import Sequence
from functools import lru_cache

from compiler.backend.riscv import isa
from compiler.backend.riscv.assembler.forms import OPERAND_NAMES
from compiler.frontend.assembly.expressions import Expression, parse
from compiler.frontend.assembly.statements import AssemblyError, quoted

REGISTERS = {name: number for number, name in enumerate(isa.REGISTER_NAMES)} | {"fp": isa.FP}
REGISTERS |= {f"x{n}": n for n in range(32)} | {f"f{n}": isa.FIRST_FLOAT + n for n in range(32)}

_BASE = re.compile(r"\(\s*+(\w++)\s*+\)$")
_MODIFIED = re.compile(r"%(\w+)\s*(\(.*)")
_LIKE_A_REGISTER = re.compile(r"[%$]?(?:f?[ast]|[xfr])\d+|[%$]?(?:zero|ra|sp|fp)", re.IGNORECASE)


def memory_operand(text: str) -> tuple[str, int] | None:
    """The offset and the base of `offset(base)`."""
    found = _BASE.search(text)
    if not found or REGISTERS.get(found[1], isa.FIRST_FLOAT) >= isa.FIRST_FLOAT:
        return None
    offset = text[: found.start()].strip()
    return None if re.fullmatch(r"%\w+", offset) else (offset or "0", REGISTERS[found[1]])


@lru_cache(maxsize=4096)
def letters_for(text: str) -> str:
    """Those of the forms that this operand can stand for. A label may have a register's name."""
    if text in REGISTERS:
        return "dsl" if REGISTERS[text] < isa.FIRST_FLOAT else "DSl"
    if memory := memory_operand(text):
        return "ma" if memory[0] == "0" else "m"
    if text.startswith("%"):
        return "t" if text.startswith("%tprel_add") else "iu" * bool(_MODIFIED.match(text))
    if text.endswith(")") and re.search(r"[\w)]\s*\(", text):
        return ""  # an address whose base is no register
    extra = "r" * (text in isa.ROUNDING) + "p" * bool(re.fullmatch("i?o?r?w?", text))
    return f"ihuznlc{extra}" if text else ""


def fits(form: str, operands: Sequence[str]) -> bool:
    return len(form) == len(operands) and all(
        map(str.__contains__, map(letters_for, operands), form)
    )


def immediate(text: str) -> tuple[str, Expression]:
    """The modifier, if there is one, and what it applies to: `lo` and `x + 4` for `%lo(x + 4)`."""
    found = _MODIFIED.match(text)
    return (found[1], parse(found[2])) if found else ("", parse(text))


def mismatch(op: str, forms: Sequence[str], operands: Sequence[str]) -> AssemblyError:
    shown = [form for form in forms if "t" not in form]
    spelled = (
        f"`{op} {', '.join(OPERAND_NAMES[each] for each in form)}".rstrip() for form in shown
    )
    hint = f"write {'` or '.join(spelled)}`"
    same_length = [form for form in shown if len(form) == len(operands)]
    if not same_length:
        counts = " or ".join(map(str, sorted({len(form) for form in shown})))
        if any(re.search(r"[\w)]\s+[\w(]", each) for each in operands):
            hint = "operands are separated by commas"
        noun = "operand" if counts == "1" else "operands"
        return AssemblyError(f"`{op}` takes {counts} {noun}, not {len(operands)}", hint)
    misfits = [
        [
            (text, each)
            for text, each in zip(operands, form, strict=True)
            if each not in letters_for(text)
        ]
        for form in same_length
    ]
    text, letter = min(misfits, key=len)[0]
    base = _BASE.search(text)
    name = base[1] if base and letter in "ma" else text
    if name not in REGISTERS and _LIKE_A_REGISTER.fullmatch(name):
        return AssemblyError(
            f"there is no register {quoted(name)}",
            "they are a0 to a7, s0 to s11, t0 to t6, ra, sp, gp, tp and zero, or x0 to x31",
        )
    if letter == "s" and re.fullmatch(r"-?\d\w*", text):
        hint = "put the number in a register with `li`"
    found = quoted(text) if text else "nothing"
    return AssemblyError(f"`{op}` needs {_WANTED.get(letter, 'a number')} here, not {found}", hint)


_WANTED = {
    **dict.fromkeys("ds", "an integer register"),
    **dict.fromkeys("DS", "a float register"),
    "m": "an address such as `8(sp)`",
    "a": "an address such as `(a0)`",
    "l": "a label",
    "r": f"a rounding mode ({', '.join(isa.ROUNDING)})",
    "p": "some of the letters `iorw`",
}
