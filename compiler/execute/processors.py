"""The two simulated processors: their registers, traps and system-call conventions."""

from typing import NamedTuple

import unicorn
from unicorn import riscv_const as rv
from unicorn import x86_const as x86

from compiler.execute.ending import Cause
from compiler.support.options import TargetName


class Processor(NamedTuple):
    """Registers are given by Unicorn's numbers."""

    architecture: int
    mode: int
    pc: int
    sp: int
    by_dwarf_number: tuple[int, ...]
    arguments: tuple[int, ...]
    syscall_number: int
    syscall_arguments: tuple[int, ...]
    syscall_result: int
    syscalls: dict[int, str]
    exceptions: dict[int, Cause]  # any other is a trap
    initial: dict[int, int]  # the registers that Linux does not start a process with at zero


def _x86(names: str) -> tuple[int, ...]:
    return tuple(getattr(x86, f"UC_X86_REG_{name.upper()}") for name in names.split())


_RISCV = tuple(rv.UC_RISCV_REG_X0 + number for number in range(32))
RISCV_ECALL = 8  # the exception that `ecall` raises

PROCESSORS: dict[TargetName, Processor] = {
    "riscv64": Processor(
        unicorn.UC_ARCH_RISCV,
        unicorn.UC_MODE_RISCV64,
        pc=rv.UC_RISCV_REG_PC,
        sp=rv.UC_RISCV_REG_SP,
        by_dwarf_number=_RISCV,
        arguments=_RISCV[10:18],
        syscall_number=rv.UC_RISCV_REG_A7,
        syscall_arguments=_RISCV[10:14],
        syscall_result=rv.UC_RISCV_REG_A0,
        syscalls={63: "read", 64: "write", 93: "exit", 94: "exit", 222: "mmap"},
        exceptions=dict.fromkeys((0, 1, 4, 5, 6, 7, 12, 13, 15), "protection"),
        initial={},
    ),
    "x86_64": Processor(
        unicorn.UC_ARCH_X86,
        unicorn.UC_MODE_64,
        pc=x86.UC_X86_REG_RIP,
        sp=x86.UC_X86_REG_RSP,
        by_dwarf_number=_x86("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15"),
        arguments=_x86("rdi rsi rdx rcx r8 r9"),
        syscall_number=x86.UC_X86_REG_RAX,
        syscall_arguments=_x86("rdi rsi rdx r10"),
        syscall_result=x86.UC_X86_REG_RAX,
        syscalls={0: "read", 1: "write", 60: "exit", 231: "exit", 9: "mmap"},
        exceptions={0: "division", 13: "protection", 14: "protection", 0x80: "syscall"},
        # Full precision, rounding to nearest, every exception masked, and an empty x87 stack.
        initial=dict(zip(_x86("fpcw fptag mxcsr"), (0x037F, 0xFFFF, 0x1F80), strict=True)),
    ),
}
