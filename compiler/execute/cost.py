"""The cost model: each instruction's class, its memory accesses and, on RV64, its cycles."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from compiler.llvm.codegen.x86 import disassemble
from compiler.support.options import TargetName

CLASSES = ("arithmetic", "multiply", "divide", "load", "store", "branch", "jump", "system")


class Cost(NamedTuple):
    kind: str  # one of CLASSES
    accesses: int = 0
    cycles: int = 0


# An estimate: every access hits the cache and every branch is predicted.
_RISCV_OPCODES = {
    0x03: Cost("load", 1, 4),
    0x23: Cost("store", 1, 4),
    0x63: Cost("branch", 0, 2),
    0x67: Cost("jump", 0, 2),
    0x6F: Cost("jump", 0, 1),
    0x73: Cost("system", 0, 1),
}
_ARITHMETIC = Cost("arithmetic", 0, 1)
_MULTIPLY = Cost("multiply", 0, 4)
_DIVIDE = Cost("divide", 0, 20)


def riscv_cost(word: int) -> Cost:
    opcode = word & 0x7F
    if opcode in (0x33, 0x3B) and word >> 25 == 1:  # the M extension
        return _DIVIDE if word >> 14 & 1 else _MULTIPLY
    return _RISCV_OPCODES.get(opcode, _ARITHMETIC)


def x86_cost(mnemonic: str, operands: str) -> Cost:
    """An instruction that computes with memory keeps its class, and has its accesses counted."""
    accesses = 0 if mnemonic in ("lea", "nop") else operands.count("[")
    writes = "[" in operands.partition(",")[0]
    if mnemonic in ("push", "pop", "leave"):
        return Cost("store" if mnemonic == "push" else "load", accesses + 1)
    if mnemonic in ("call", "ret", "jmp"):
        return Cost("jump", accesses + (mnemonic != "jmp"))
    if mnemonic.startswith("j"):
        return Cost("branch")
    if mnemonic in ("syscall", "ud2", "int3"):
        return Cost("system")
    if "div" in mnemonic or "mul" in mnemonic:
        return Cost("divide" if "div" in mnemonic else "multiply", accesses)
    if accesses and mnemonic.startswith(("mov", "rep", "set")):
        return Cost("store" if writes else "load", accesses)
    rewrites = accesses and writes and mnemonic not in ("cmp", "test", "bt")
    return Cost("arithmetic", accesses + bool(rewrites))


def decode(target: TargetName, code: bytes) -> Iterator[tuple[int, int, Cost]]:
    """The offset, size and cost of each instruction."""
    if target == "riscv64":
        for index, word in enumerate(struct.unpack_from(f"<{len(code) // 4}I", code)):
            yield 4 * index, 4, riscv_cost(word)
    else:
        for offset, size, mnemonic, operands in disassemble(code):
            yield offset, size, x86_cost(mnemonic, operands)
