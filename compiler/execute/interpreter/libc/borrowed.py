"""Calls functions of the real C library on a simulated processor, with copies of their arguments.

Two correct libraries differ in the last bit of `sin`, in what `rand` gives and in the order in
which `qsort` leaves equal keys. `bisect` would take any such difference for a fault of a pass.
Only the library's code runs here, never the program's.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast

import unicorn
from unicorn import riscv_const as rv

from compiler.execute.interpreter.libc.pure_functions import SIGNATURES
from compiler.execute.processors.riscv import RV64
from compiler.link.executable import PAGE
from compiler.link.lld import Functions, link_functions
from compiler.support.disk_cache import kept_on_disk
from compiler.support.limits import MIB
from compiler.targets import TargetName
from compiler.targets.riscv64 import RISCV64

_OTHERS = """
    __init_libc __errno_location qsort snprintf strerror rand srand random srandom drand48 srand48
    strtod strtof strtol strtoul"""
_TARGET = cast(TargetName, RISCV64.name)
_RETURN, _COMPARE = PAGE, PAGE + 4  # where the processor stops; no code is there
_STACK_TOP = _SCRATCH = 1 << 32
_STACK_BYTES, SCRATCH_BYTES = MIB, 64 * MIB
_BOX = 0xFFFFFFFF << 32  # fills the upper half of a register that holds a `float`


@cache
def functions() -> Functions:
    names = [*SIGNATURES, *_OTHERS.split()]
    return kept_on_disk("borrowed", Functions, lambda: link_functions(names, _TARGET))


class BorrowedLibrary:
    def __init__(self) -> None:
        linked = functions()
        self._addresses = linked.addresses
        self._cpu = cpu = unicorn.Uc(RV64.architecture, RV64.mode)
        cpu.ctl_set_tcg_buffer_size(8 * MIB)
        cpu.mem_map(_RETURN, PAGE)
        cpu.mem_map(linked.base, len(linked.image) + -len(linked.image) % PAGE)
        cpu.mem_write(linked.base, linked.image)
        cpu.mem_map(_STACK_TOP - _STACK_BYTES, _STACK_BYTES + SCRATCH_BYTES)
        cpu.ctl_exits_enabled(True)
        cpu.ctl_set_exits([_RETURN, _COMPARE])
        for register, value in RV64.initial.items():
            cpu.reg_write(register, value)
        # The one system call is at the start, and asks for the thread's number.
        cpu.hook_add(unicorn.UC_HOOK_INTR, lambda *_: cpu.reg_write(RV64.syscall_result, 1))
        self._stack, self._scratch = _STACK_TOP, _SCRATCH  # both move on during a `qsort`
        self.call("__init_libc", "i:ll", _SCRATCH, 0)  # no environment, no auxiliary vector
        self._errno = self.call("__errno_location", "l:")

    def call(self, name: str, signature: str, *arguments: int) -> int:
        """`signature` is as in `SIGNATURES`. Numbers are bit patterns, as in the interpreter."""
        self._start(name, signature, arguments)
        if signature[0] in "fd":
            bits = self._get(rv.UC_RISCV_REG_F10)
            return bits if signature[0] == "d" else bits & 0xFFFFFFFF
        return self._get(rv.UC_RISCV_REG_A0)

    def put(self, data: bytes, offset: int = 0) -> int:
        """The address of a copy, which lasts until the next is made."""
        self._cpu.mem_write(self._scratch + offset, data)
        return self._scratch + offset

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size)) if size else b""

    def take_errno(self) -> int:
        number = int.from_bytes(self.read(self._errno, 4), "little")
        self._cpu.mem_write(self._errno, bytes(4))
        return number

    def sorted_order(self, count: int, compare: Callable[[int, int], int]) -> Sequence[int]:
        """The indices as `qsort` leaves them. `compare` may itself borrow a function."""
        if 4 * count > _SCRATCH + SCRATCH_BYTES // 2 - self._scratch:
            raise MemoryError
        cpu, before = self._cpu, (self._stack, self._scratch)
        table = self.put(struct.pack(f"<{count}I", *range(count)))
        try:
            self._scratch += 4 * count
            self._start("qsort", "i:llll", (table, count, 4, _COMPARE))
            while self._get(RV64.pc) == _COMPARE:
                pointers = map(self._get, RV64.syscall_arguments[:2])
                a, b = (int.from_bytes(self.read(each, 4), "little") for each in pointers)
                paused, self._stack = cpu.context_save(), self._get(rv.UC_RISCV_REG_SP)
                order = compare(a, b)
                cpu.context_restore(paused)
                cpu.reg_write(rv.UC_RISCV_REG_A0, _widened(order))
                cpu.emu_start(self._get(rv.UC_RISCV_REG_RA), 0)
        finally:
            self._stack, self._scratch = before
        return struct.unpack(f"<{count}I", self.read(table, 4 * count))

    def _start(self, name: str, signature: str, arguments: Sequence[int]) -> None:
        write: Any = self._cpu.reg_write
        general, floating = rv.UC_RISCV_REG_A0, rv.UC_RISCV_REG_F10
        for kind, value in zip(signature[2:], arguments, strict=True):
            if kind in "fd":
                write(floating, value if kind == "d" else value | _BOX)
                floating += 1
            else:
                write(general, _widened(value) if kind == "i" else value)
                general += 1
        write(rv.UC_RISCV_REG_SP, self._stack)
        write(rv.UC_RISCV_REG_RA, _RETURN)
        self._cpu.emu_start(self._addresses[name], 0)

    def _get(self, register: int) -> int:
        return int(self._cpu.reg_read(register))


def _widened(value: int) -> int:
    """An `int` as a register holds it."""
    return value | _BOX if value >> 31 & 1 else value & 0xFFFFFFFF
