"""What we need to know of the RISC-V instructions that LLVM prints: sizes and registers."""

import re
from collections.abc import Callable

from compiler.frontend.llvm_ir.vocabulary import OTHER_CONVENTIONS
from compiler.targets.target import Registers

LACKING_CONVENTIONS = "|".join([*sorted(OTHER_CONVENTIONS), "coldcc", r"cc ?\d+"])

_REGISTER = re.compile(
    r"(?<![\w.$\"])(?<!%hi\()(?<!%lo\()(?:ra|sp|(?:f?[ast]|v)\d{1,2})(?![\w.$\"])"
)
_BRANCH_OR_VECTOR_STORE = re.compile(r"b(?:eq|ne|[lg][te])|vs(?:s?e\d|[uo]x|s?seg|m\.|\dr)")
_PAIRS = ("call", "tail", "jump")  # auipc and jalr
_ONLY_READS = ("sb", "sh", "sw", "sd", "fsw", "fsd", "jr", "jalr")


def decoder(_code: bytes) -> Callable[[int, str], tuple[int, Registers, Registers]]:
    """An instruction's text tells all, so its bytes are not needed."""
    return _decode


def _decode(_offset: int, instruction: str) -> tuple[int, Registers, Registers]:
    mnemonic, _, operands = instruction.partition(" ")
    if mnemonic in _PAIRS:
        return 8, (), ()
    named = tuple(_REGISTER.findall(operands))
    if mnemonic in _ONLY_READS or _BRANCH_OR_VECTOR_STORE.match(mnemonic):
        return 4, (), named
    return 4, named[:1], named[1:]
