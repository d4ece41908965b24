"""The simulated RISC-V processor, and the cycles that each of its instructions takes."""

import struct
from collections.abc import Iterator

import unicorn
from unicorn import riscv_const as rv

from compiler.execute.cost import Access, Cost
from compiler.execute.processors import Processor

# An estimate: every access hits the cache and every branch is predicted.
_OPCODES = {
    0x03: Cost("load", 1, 4),
    0x07: Cost("load", 1, 4),  # of a float
    0x23: Cost("store", 1, 4),
    0x27: Cost("store", 1, 4),  # of a float
    0x2F: Cost("store", 1, 4),  # the atomics, which only the C library has
    **dict.fromkeys((0x43, 0x47, 0x4B, 0x4F), Cost("multiply", 0, 4)),  # fused multiply-add
    0x63: Cost("branch", 0, 2),
    0x67: Cost("jump", 0, 2),
    0x6F: Cost("jump", 0, 1),
    0x73: Cost("system", 0, 1),
}
_ARITHMETIC = Cost("arithmetic", 0, 1)
_MULTIPLY = Cost("multiply", 0, 4)
_DIVIDE = Cost("divide", 0, 20)
_ROUNDS = Cost("arithmetic", 0, 4)
# By their top five bits. The rest only move or compare bits, and take one cycle.
_FLOAT_OPERATIONS = {
    0x00: _ROUNDS,  # fadd
    0x01: _ROUNDS,  # fsub
    0x02: _MULTIPLY,
    0x03: _DIVIDE,
    0x0B: _DIVIDE,  # fsqrt
    **dict.fromkeys((0x08, 0x18, 0x1A), _ROUNDS),  # fcvt
}


def riscv_cost(word: int) -> Cost:
    opcode = word & 0x7F
    if opcode in (0x33, 0x3B) and word >> 25 == 1:  # the M extension
        return _DIVIDE if word >> 14 & 1 else _MULTIPLY
    if opcode == 0x53:
        return _FLOAT_OPERATIONS.get(word >> 27, _ARITHMETIC)
    return _OPCODES.get(opcode, _ARITHMETIC)


def _costs(code: bytes) -> Iterator[tuple[int, int, Cost]]:
    for index, word in enumerate(struct.unpack_from(f"<{len(code) // 4}I", code)):
        yield 4 * index, 4, riscv_cost(word)


def _accesses(code: bytes, address: int) -> Iterator[tuple[int, list[Access]]]:
    for index, word in enumerate(struct.unpack_from(f"<{len(code) // 4}i", code)):
        opcode, upper = word & 0x7F, word >> 20
        if opcode in (0x03, 0x07, 0x23, 0x27, 0x2F):
            stored = upper & ~31 | word >> 7 & 31
            displacement = 0 if opcode == 0x2F else stored if opcode & 0x20 else upper
            base = _REGISTERS[word >> 15 & 31]
            yield address + 4 * index, [Access(1 << (word >> 12 & 3), displacement, ((base, 1),))]


def _is_call(code: bytes) -> bool:
    """A `jal` or `jalr` that keeps its return address."""
    word = int.from_bytes(code[-4:], "little")
    return word & 0x7F in (0x67, 0x6F) and word >> 7 & 31 != 0


_REGISTERS = tuple(rv.UC_RISCV_REG_X0 + number for number in range(32))

RV64 = Processor(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV64,
    pc=rv.UC_RISCV_REG_PC,
    by_dwarf_number=_REGISTERS,
    floats=tuple(rv.UC_RISCV_REG_F0 + number for number in range(32)),
    syscall_exception=8,  # `ecall` in user mode
    syscall_instruction=None,
    syscall_number=rv.UC_RISCV_REG_A7,
    syscall_arguments=_REGISTERS[10:14],
    syscall_result=rv.UC_RISCV_REG_A0,
    syscalls={63: "read", 64: "write", 65: "readv", 66: "writev", 93: "exit", 94: "exit"}
    | {96: "set_tid_address", 113: "clock_gettime", 215: "munmap", 222: "mmap"},
    thread_pointer=rv.UC_RISCV_REG_TP,
    returns=bytes.fromhex("67800000"),
    is_call=_is_call,
    exceptions=dict.fromkeys((0, 1, 4, 5, 6, 7, 12, 13, 15), "protection"),
    overshoot=4,
    initial={rv.UC_RISCV_REG_MSTATUS: 0x6000},  # switches the float unit on
    costs=_costs,
    accesses=_accesses,
)

RV32 = RV64._replace(
    mode=unicorn.UC_MODE_RISCV32,
    syscalls={n: name for n, name in RV64.syscalls.items() if name != "clock_gettime"}
    | {403: "clock_gettime"},  # `clock_gettime64`: the 32-bit Linux has no other
)
