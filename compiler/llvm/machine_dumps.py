"""Reads the machine IR that LLVM dumps after each pass of its code generator."""

import re
from collections.abc import Iterator
from functools import lru_cache

from compiler.llvm.identities import Dumped, DumpedBlock, Line
from compiler.llvm.origins import FILE
from compiler.llvm.x86 import WHOLE

_HEADER = re.compile(r"^# Machine code for function (.*):[^:\n]*$", re.MULTILINE)
_SLOT_INDEX = re.compile(r"^\d+B?\t|^\t", re.MULTILINE)
# True, but of interest only to LLVM itself, and changed by many passes that do nothing else.
_NOISE = re.compile(
    r",? debug-location !\d+|\b(?:killed|renamable|dead|nofpexcept) |\(tied-def \d+\)"
    r"|, implicit(?:-def)? (?:dead )?\$ssp|target-flags\(x86-plt\) |(?<=<regmask) [^>]*"
    r"|, debug-instr-number \d+"
)
_BLOCK = re.compile(r"(bb\.\d+)(?:\.(.*?))?(?: \(.*\))?:")
_BLOCK_REFERENCE = re.compile(r"%(bb\.\d+)")
_INSTRUCTION = re.compile(r"(?:([%$e].*?|undef .*?) = )?(?:[a-z-]+ )*([A-Z]\w*)(.*)")
_REGISTER = re.compile(r"(implicit-def |undef )?(%\d+|\$(?!noreg)\w+)")
_SILENT = ("CFI_INSTRUCTION", "DBG_VALUE", "DBG_LABEL")


def split_functions(text: str) -> Iterator[tuple[str, str]]:
    if header := _HEADER.search(text):
        yield header[1], text[header.end() :]


def read_function(name: str, text: str) -> Dumped:
    blocks: list[DumpedBlock] = []
    for raw in _NOISE.sub("", _SLOT_INDEX.sub("", text)).split("\n"):
        if raw.startswith("bb.") and (block := _BLOCK.fullmatch(raw)):
            blocks.append(DumpedBlock(block[1], [], [], block[2] or ""))
        elif blocks and raw.startswith("  successors:"):
            targets = dict.fromkeys(_BLOCK_REFERENCE.findall(raw))
            blocks[-1].edges.extend((target, "") for target in targets)
        elif blocks and raw.startswith("  ") and (line := _read_line(raw)):
            blocks[-1].lines.append(line)
    for each in blocks:
        _label_edges(each)
    return Dumped(name, f"{name}:" if name.isprintable() else f"{name!r}:", blocks)


@lru_cache(1 << 14)
def _read_line(raw: str) -> Line | None:
    text, _, source = raw.strip().partition(f"; {FILE}:")
    parts = _INSTRUCTION.fullmatch(text)
    if not parts or parts[2] in _SILENT:
        return None
    defs = [register for _, register in _REGISTER.findall(parts[1] or "")]
    uses = []
    for flag, register in _REGISTER.findall(parts[3].partition(" :: ")[0]):
        if flag != "undef ":
            (defs if flag else uses).append(register)
    number = re.match(r"\d+", source)
    return Line(text, parts[2], _whole(defs), _whole(uses), int(number[0]) if number else 0)


def _whole(registers: list[str]) -> tuple[str, ...]:
    """`$eax` is a part of `$rax`, and liveness must see them as one."""
    return tuple(f"${WHOLE[name[1:]]}" if name[1:] in WHOLE else name for name in registers)


def _label_edges(block: DumpedBlock) -> None:
    """Of two ways out, the one that the first branch names is the true one."""
    branches = (line for line in block.lines if line.opcode != "PHI")
    named = [target for line in branches for target in _BLOCK_REFERENCE.findall(line.text)]
    if len(block.edges) == 2 and named:
        block.edges[:] = [(to, "true" if to == named[0] else "false") for to, _ in block.edges]
