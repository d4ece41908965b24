"""What we need to know of the RV64 instructions that LLVM prints: sizes and registers."""

import re

Registers = tuple[str, ...]

ARGUMENTS = tuple(f"a{number}" for number in range(8))
RESULTS = ("a0", "a1")

_REGISTER = re.compile(r"(?<![\w.$\"])(?<!%hi\()(?<!%lo\()(?:ra|sp|[ast]\d{1,2})(?![\w.$\"])")
_PAIRS = ("call", "tail", "jump")  # auipc and jalr
_ONLY_READS = ("sb", "sh", "sw", "sd", "jr", "jalr")


def size(instruction: str) -> int:
    return 8 if instruction.partition(" ")[0] in _PAIRS else 4


def effects(instruction: str) -> tuple[Registers, Registers]:
    """The registers that an instruction writes and reads."""
    mnemonic, _, operands = instruction.partition(" ")
    named = () if mnemonic in _PAIRS else tuple(_REGISTER.findall(operands))
    if mnemonic in _ONLY_READS or mnemonic.startswith("b"):
        return (), named
    return named[:1], named[1:]
