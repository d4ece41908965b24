"""Reads the machine IR that LLVM dumps after each pass of its code generator."""

import re
from collections.abc import Iterator
from functools import lru_cache

from compiler.llvm.codegen.x86 import WHOLE
from compiler.llvm.dumps.identities import Dumped, DumpedBlock, Line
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
_BLOCK_REFERENCE = re.compile(r"%(bb\.\d+)")
_INSTRUCTION = re.compile(r"(?:([%$e].*?|undef .*?) = )?(?:[a-z-]+ )*([A-Z]\w*)(.*)")
_REGISTER = re.compile(r"(implicit-def |undef )?(%\d+|\$(?!noreg)\w+)")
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
    """Most blocks are unchanged since the last pass, or differ only in what we hide."""
    for flag in _FLAGS:
        text = text.replace(flag, " ")
    return _read_plain_block(_LOCATION.sub("", text))


@lru_cache(1 << 12)
def _read_plain_block(text: str) -> DumpedBlock | None:
    first, *rest = text.split("\n")
    if not (head := _BLOCK.fullmatch(first)):
        return None
    block = DumpedBlock(f"bb.{head[1]}", [], [], head[2] or "")
    for raw in rest:
        if raw.startswith("  successors:"):
            targets = dict.fromkeys(_BLOCK_REFERENCE.findall(raw))
            block.edges.extend((target, "") for target in targets)
        elif raw.startswith("  ") and (line := _read_line(raw)):
            block.lines.append(line)
    if len(block.edges) == 2:
        _label_edges(block)
    return block


@lru_cache(1 << 14)
def _read_line(raw: str) -> Line | None:
    text, _, source = _NOISE.sub("", raw).strip().partition(f"; {FILE}:")
    parts = _INSTRUCTION.fullmatch(text)
    if not parts or parts[2] in _SILENT:
        return None
    defs = [register for _, register in _REGISTER.findall(parts[1] or "")]
    uses: list[str] = []
    for flag, register in _REGISTER.findall(parts[3].partition(" :: ")[0]):
        if flag != "undef ":
            (defs if flag else uses).append(register)
    number = re.match(r"\d+", source)
    return Line(text, parts[2], _whole(defs), _whole(uses), int(number[0]) if number else 0)


def _whole(registers: list[str]) -> tuple[str, ...]:
    """`$eax` is a part of `$rax`, and liveness must see them as one."""
    return tuple(map(_whole_register, registers))


@lru_cache(1 << 12)
def _whole_register(name: str) -> str:
    return f"${WHOLE[name[1:]]}" if name[1:] in WHOLE else _LOWER_HALF.sub("$x", name)


def _label_edges(block: DumpedBlock) -> None:
    """Of two successors, the one that the first branch names gets the true edge."""
    branches = (line for line in block.lines if line.opcode != "PHI")
    if named := _BLOCK_REFERENCE.search("\n".join([line.text for line in branches])):
        block.edges[:] = [(to, "true" if to == named[1] else "false") for to, _ in block.edges]
