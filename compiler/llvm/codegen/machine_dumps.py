"""Reads the machine IR that LLVM dumps after each pass of its code generator."""

import re
from collections.abc import Iterator
from functools import lru_cache

from compiler.llvm.codegen.x86 import WHOLE
from compiler.llvm.dumps.dumped import Dumped, DumpedBlock, Line
from compiler.llvm.dumps.origins import FILE

_HEADER = re.compile(r"^# Machine code for function (.*):[^:\n]*$", re.MULTILINE)
_SLOT_INDEX = re.compile(r"\n\d*B?\t")
_LOCATION = re.compile(r" debug-location !\d+")
# Flags that matter only to LLVM itself. Many passes change nothing else, so they are hidden.
_FLAGS = (" killed ", " renamable ", " dead ", " nofpexcept ")
_NOISE = re.compile(
    r",(?= ::|;|$)|\(tied-def \d+\)"
    r"|, implicit(?:-def)? \$ssp|target-flags\(x86-plt\) |(?<=<regmask) [^>]*"
    r"|, debug-instr-number \d+"
)
_BLOCK = re.compile(r"(\d+)(?:\.(.*?))?(?: \(.*\))?:")
_SUCCESSORS = re.compile(r"\n  successors:.*")
_BLOCK_REFERENCE = re.compile(r"%(bb\.\d+)")
_INSTRUCTION = re.compile(r"(?:([%$e].*?|undef .*?) = )?(?:[a-z-]+ )*([A-Z]\w*)(.*)")
_REGISTER = re.compile(r"%\d+|\$(?!noreg)\w+")
_FLAGGED_REGISTER = re.compile(rf"(implicit-def |undef )?({_REGISTER.pattern})")
_NUMBER = re.compile(r"\d+")
_FINAL_CODE = re.compile(r"(?m)^# \*\*\* IR Dump .*\) \*\*\*:\n((?:.*\n)*?)# End machine code .*\n")
_LOWER_HALF = re.compile(r"\$w(?=\d+$)")  # of an AArch64 register
_SILENT = ("CFI_INSTRUCTION", "DBG_VALUE", "DBG_LABEL")


def split_functions(text: str) -> Iterator[tuple[str, str]]:
    if header := _HEADER.search(text):
        yield header[1], text[header.end() :]


def split_off_final_code(log: str) -> tuple[str, dict[str, Dumped]]:
    """The log without the dumps that `FINAL_CODE` asks for, and those by function."""
    dumps = (each for text in _FINAL_CODE.findall(log) for each in split_functions(text))
    return _FINAL_CODE.sub("", log), {name: read_function(name, text) for name, text in dumps}


def read_function(name: str, text: str) -> Dumped:
    _, *pieces = (_SLOT_INDEX.sub("\n", text) if "\t" in text else text).split("\nbb.")
    blocks = [block for piece in pieces if (block := _read_block(piece))]
    return Dumped(name, f"{name}:" if name.isprintable() else f"{name!r}:", blocks)


@lru_cache(1 << 12)
def _read_block(text: str) -> DumpedBlock | None:
    """Most blocks are unchanged since the last pass."""
    first, *rest = text.split("\n")
    if not (head := _BLOCK.fullmatch(first)):
        return None
    lines = [*filter(None, map(_read_line, rest))]
    successors = _SUCCESSORS.search(text)
    targets = [*dict.fromkeys(_BLOCK_REFERENCE.findall(successors[0]))] if successors else []
    return DumpedBlock(f"bb.{head[1]}", lines, _edges(targets, lines), head[2] or "")


@lru_cache(1 << 14)
def _read_line(raw: str) -> Line | None:
    if not raw.startswith("  "):
        return None
    code, _, place = raw.partition(f"; {FILE}:")
    for flag in _FLAGS:
        code = code.replace(flag, " ")
    code = _LOCATION.sub("", code)
    parts, number = _read_instruction(code), _NUMBER.match(place)
    return parts and Line(*parts, int(number[0]) if number else 0)


@lru_cache(1 << 14)
def _read_instruction(code: str) -> tuple[str, str, tuple[str, ...], tuple[str, ...]] | None:
    """Its text, its opcode, and the registers that it writes and reads."""
    text = _NOISE.sub("", code).strip()
    parts = _INSTRUCTION.fullmatch(text)
    if not parts or parts[2] in _SILENT:
        return None
    results, opcode, operands = parts.groups("")
    defs, uses = _REGISTER.findall(results), _REGISTER.findall(operands.partition(" :: ")[0])
    if "implicit-def " in operands or "undef " in operands:
        flagged = _FLAGGED_REGISTER.findall(operands.partition(" :: ")[0])
        defs += [register for flag, register in flagged if flag == "implicit-def "]
        uses = [register for flag, register in flagged if not flag]
    return text, opcode, tuple(map(_whole, defs)), tuple(map(_whole, uses))


@lru_cache(1 << 12)
def _whole(register: str) -> str:
    """`$eax` is a part of `$rax`, and liveness must see them as one."""
    name = register[1:]
    return f"${WHOLE[name]}" if name in WHOLE else _LOWER_HALF.sub("$x", register)


def _edges(targets: list[str], lines: list[Line]) -> list[tuple[str, str]]:
    """Of two successors, the one that the first branch names gets the true edge."""
    if len(targets) == 2:
        branches = [line.text for line in lines if line.opcode != "PHI"]
        if named := _BLOCK_REFERENCE.search("\n".join(branches)):
            return [(target, "true" if target == named[1] else "false") for target in targets]
    return [(target, "") for target in targets]
