"""Reads a linked program's RISC-V code: which functions call which, and which registers are live.

It works on the bytes, so it is the same for our own code, LLVM's and a student's.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from compiler.ir.arith import signed
from compiler.link.executable import IMAGE_BASE, Executable

RA, SP, S0, A0 = 1, 2, 8, 10
CALLEE_SAVED = sum(1 << number for number in (S0, 9, *range(18, 28)))
CALLER_SAVED = sum(1 << number for number in (5, 6, 7, *range(10, 18), *range(28, 32)))

_LOADS, _STORES = (0x03, 0x07), (0x23, 0x27)
_AUIPC, _BRANCH, _JALR, _JAL, _FLOAT = 0x17, 0x63, 0x67, 0x6F, 0x53
_READS_ONE = (*_LOADS, 0x13, 0x1B, 0x27, _JALR)
_READS_TWO = (0x23, 0x2F, 0x33, 0x3B, _BRANCH)
_WRITES = (0x03, 0x13, _AUIPC, 0x1B, 0x2F, 0x33, 0x37, 0x3B, _JALR, _JAL)
_FLOAT_TO_INTEGER, _INTEGER_TO_FLOAT = (0x14, 0x18, 0x1C), (0x1A, 0x1E)  # by the top five bits


class Instruction(NamedTuple):
    kind: Literal["", "load", "store", "branch", "jump", "call", "return"]
    reads: int  # general registers, a bit for each
    writes: int
    base: int  # of a load or store
    target: int | None  # None if it is in a register


def _decode(word: int, previous: int, address: int) -> Instruction:
    opcode, rd, rs1, rs2 = word & 0x7F, word >> 7 & 31, word >> 15 & 31, word >> 20 & 31
    reads = 1 << rs1 | 1 << rs2 if opcode in _READS_TWO else (opcode in _READS_ONE) << rs1
    writes = (opcode in _WRITES) << rd
    if opcode == _FLOAT:
        reads = (word >> 27 in _INTEGER_TO_FLOAT) << rs1
        writes = (word >> 27 in _FLOAT_TO_INTEGER) << rd
    plain = Instruction("", reads & ~1, writes & ~1, rs1, None)
    if opcode in _LOADS or opcode in _STORES:
        return plain._replace(kind="load" if opcode in _LOADS else "store")
    if opcode == _BRANCH:
        offset = word >> 31 << 12 | (word & 0x80) << 4 | word >> 20 & 0x7E0 | word >> 7 & 0x1E
        return plain._replace(kind="branch", target=address + signed(offset, 13))
    if opcode == _JAL:
        offset = word >> 31 << 20 | word & 0xFF000 | word >> 9 & 0x800 | word >> 20 & 0x7FE
        return plain._replace(kind="call" if rd else "jump", target=address + signed(offset, 21))
    if opcode == _JALR and previous & 0xFFF == rs1 << 7 | _AUIPC:
        target = address - 4 + signed(previous & ~0xFFF, 32) + signed(word >> 20, 12)
        return plain._replace(kind="call" if rd else "jump", target=target)
    if opcode == _JALR:
        return plain._replace(kind="call" if rd else "return" if rs1 == RA else "jump")
    return plain


class Code:
    """`declared` says how many parameters the functions outside the program have, where known."""

    def __init__(self, executable: Executable, declared: Mapping[str, int] | None = None) -> None:
        self.executable = executable
        self.functions: dict[str, range] = {}  # the addresses of their instructions
        for row in executable.rows:
            start = (
                self.functions[row.function].start if row.function in self.functions else row.offset
            )
            self.functions[row.function] = range(start, row.offset + row.size, 4)
        self._starting = {extent.start: name for name, extent in self.functions.items()}
        outside = executable.runtime_symbols
        self._taken = {outside[n]: count for n, count in (declared or {}).items() if n in outside}
        self._live: dict[str, dict[int, int]] = {}
        self._written: dict[str, int] = {}

    @cached_property
    def instructions(self) -> dict[int, Instruction]:
        elf, decoded = self.executable.elf, {}
        for extent in self.functions.values():
            previous = 0
            for address in extent:
                word = int.from_bytes(
                    elf[address - IMAGE_BASE : address - IMAGE_BASE + 4], "little"
                )
                decoded[address], previous = _decode(word, previous, address), word
        return decoded

    def callees(self, function: str) -> Counter[str]:
        """How many places in it call each of the program's functions, or jump to another."""
        made = (self.instructions[address] for address in self.functions[function])
        named = ((each.kind, self._starting.get(each.target or 0)) for each in made)
        return Counter(
            name for kind, name in named if name and (kind == "call" or name != function)
        )

    def written(self, function: str) -> int:
        """The registers that it, or a function of the program that it calls, may write."""
        if function not in self._written:
            self._written[function] = 0
            for address in self.functions[function]:
                instruction = self.instructions[address]
                self._written[function] |= (
                    instruction.writes | self._of_call(instruction, function)[1]
                )
        return self._written[function]

    def frame_registers(self, function: str) -> tuple[int, ...]:
        """`sp`, and `s0` if it is set from `sp` and `sp` is later set from it or it is set once."""
        made = [self.instructions[address] for address in self.functions[function]]
        sets = [each for each in made if each.writes == 1 << S0 and each.kind != "load"]
        return (SP, S0) if sets and all(each.reads == 1 << SP for each in sets) else (SP,)

    def live_at(self, address: int) -> int:
        """The registers whose values here may be read. Saving one for the caller does not count."""
        row = self.executable.row_at(address)
        if row and row.function not in self._live:
            self._solve(row.function)
        return self._live[row.function].get(address, 0) if row else 0

    def _of_call(self, instruction: Instruction, function: str) -> tuple[int, int]:
        """What the callee reads and writes, if this is a call or a tail call."""
        target = instruction.target
        leaves = target is not None and target not in self.functions[function]
        if instruction.kind != "call" and not leaves:
            return 0, 0
        if target and (callee := self._starting.get(target)):
            return self.live_at(target) & ~(1 << RA), self.written(callee) & CALLER_SAVED
        return (1 << min(self._taken.get(target or 0, 0), 8)) - 1 << A0, CALLER_SAVED

    def _solve(self, function: str) -> None:
        extent, code = self.functions[function], self.instructions
        live = self._live[function] = dict.fromkeys(extent, 0)
        cases = [at + 4 for at in extent[:-1] if code[at].kind in ("jump", "return")]
        reads, unwritten = {}, CALLEE_SAVED
        for at in extent:
            is_save = code[at].kind == "store" and code[at].base == SP
            reads[at] = code[at].reads & ~unwritten if is_save else code[at].reads
            unwritten &= ~code[at].writes
        changed = True
        while changed:
            changed = False
            for at in reversed(extent):
                kind, _, writes, _, target = code[at]
                after = 0 if kind in ("jump", "return") else live.get(at + 4, 0)
                if kind in ("jump", "branch"):
                    for successor in cases if target is None else [target]:
                        after |= live.get(successor, 0)
                taken, destroyed = self._of_call(code[at], function) if kind else (0, 0)
                before = live[at] | reads[at] | (taken | after & ~destroyed) & ~writes
                changed |= before != live[at]
                live[at] = before
