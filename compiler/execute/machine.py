"""A simulated computer: Unicorn's processor, an executable in its memory, and four system calls."""

import ctypes
import errno
import os
import select
import struct
from collections.abc import Callable
from typing import Any

import unicorn
from unicorn.unicorn_py3.unicorn import uclib

from compiler.execute.ending import Cause, Fault
from compiler.execute.processors import Processor
from compiler.execute.watch import Machine
from compiler.link.executable import PAGE, Executable
from compiler.link.host import STACK_BASE, Host
from compiler.support.limits import MIB
from compiler.targets import TARGETS

_READ, _WRITE, _EXECUTE = unicorn.UC_PROT_READ, unicorn.UC_PROT_WRITE, unicorn.UC_PROT_EXEC
_ARGUMENTS_BASE = 0x7000_0000_0000  # the page with argc and argv; `_start` maps the real stack
_MMAP_BASE = 0x6000_0000_0000
_NEVER = 1  # the address at which to stop: were it 0, a call through null would look like an exit
_LONGEST_TRANSFER = 1 << 16  # as with a pipe, a read or a write may be short
_MOST_MAPPINGS = 512
_POLL_MILLISECONDS = 50  # how often a wait for input checks whether it should stop


class SimulatedMachine:
    def __init__(self, executable: Executable, processor: Processor, host: Host) -> None:
        self._executable = executable
        self._processor = processor
        target, registers = TARGETS[executable.target], processor.by_dwarf_number
        self._sp = registers[target.stack_pointer_number]
        self._arguments = [registers[target.register_number(name)] for name in target.abi.arguments]
        self._word_mask = (1 << 8 * target.word_bytes) - 1
        self._cpu = cpu = unicorn.Uc(processor.architecture, processor.mode)
        cpu.ctl_set_tcg_buffer_size(32 * MIB)  # it would reserve 1 GiB
        self._ending: Fault | int | None = None
        self._stop_requested = False
        self._mappable = host.mappable_bytes
        self._mappings = 0
        self._next_mapping = _MMAP_BASE
        self._load(host)
        for register, value in processor.initial.items():
            cpu.reg_write(register, value)
        cpu.hook_add(unicorn.UC_HOOK_INTR, self._exception)
        cpu.hook_add(unicorn.UC_HOOK_MEM_INVALID, self._bad_access)
        if (instruction := processor.syscall_instruction) is not None:
            cpu.hook_add(unicorn.UC_HOOK_INSN, lambda *_: self._syscall(0), aux1=instruction)

    def _load(self, host: Host) -> None:
        cpu, executable = self._cpu, self._executable
        for segment, access in (
            (executable.rodata, _READ),
            (executable.text, _READ | _EXECUTE),
            (executable.data, _READ | _WRITE),
        ):
            cpu.mem_map(segment.address, segment.size + -segment.size % PAGE, access)
            cpu.mem_write(segment.address, executable.contents(segment))
        cpu.mem_write(executable.runtime_symbols["rx.host"], host.pack())
        cpu.mem_map(_ARGUMENTS_BASE, PAGE, _READ | _WRITE)
        arguments = struct.pack("<4Q", 1, _ARGUMENTS_BASE + 32, 0, 0) + b"program\0"
        cpu.mem_write(_ARGUMENTS_BASE, arguments)
        cpu.reg_write(self._sp, _ARGUMENTS_BASE)

    def on_block(self, function: int, argument: int) -> None:
        """Have the machine code at `function` called on entry to each basic block."""
        text = self._executable.text
        status = uclib.uc_hook_add(
            self._cpu._uch,
            ctypes.byref(ctypes.c_size_t()),
            unicorn.UC_HOOK_BLOCK,
            ctypes.c_void_p(function),
            ctypes.c_void_p(argument),
            ctypes.c_uint64(text.address),
            ctypes.c_uint64(text.address + text.size - 1),
        )
        if status != unicorn.UC_ERR_OK:
            raise unicorn.UcError(status)

    def on_reaching(self, address: int, callback: Callable[[Machine], None]) -> None:
        self._cpu.hook_add(unicorn.UC_HOOK_CODE, lambda *_: callback(self), None, address, address)

    def run(self) -> Fault | int:
        """The exit status, or what prevented one."""
        try:
            if not self._stop_requested:
                self._cpu.emu_start(self._executable.entry, _NEVER)
        except unicorn.UcError:
            self._crash("trap")
        self._crash("stopped" if self._stop_requested else "trap")
        assert self._ending is not None
        return self._ending

    def stop(self) -> None:
        """May be called from another thread."""
        self._stop_requested = True
        self._cpu.emu_stop()

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size))

    def read_if_mapped(self, address: int, size: int) -> bytes | None:
        try:
            return self.read(address, min(size, MIB))
        except unicorn.UcError:
            return None

    def register(self, dwarf_number: int) -> int:
        return self._get(self._processor.by_dwarf_number[dwarf_number])

    def argument(self, index: int) -> int:
        return self._get(self._arguments[index])

    def _get(self, register: int) -> int:
        return int(self._cpu.reg_read(register))

    def _end(self, ending: Fault | int) -> None:
        if self._ending is None:
            self._ending = ending
            self._cpu.emu_stop()

    def _crash(
        self, cause: Cause, *, address: int = 0, number: int | None = None, back: int = 0
    ) -> None:
        pc, sp = self._get(self._processor.pc) - back, self._get(self._sp)
        self._end(
            Fault(cause=cause, pc=pc & self._word_mask, sp=sp, address=address, number=number)
        )

    def _bad_access(self, _cpu: Any, _access: int, address: int, *_: object) -> bool:
        self._crash("memory", address=address)
        return False

    def _exception(self, _cpu: Any, number: int, _data: None) -> None:
        back = self._processor.overshoot
        if number == self._processor.syscall_exception:
            self._syscall(back)
        else:
            self._crash(self._processor.exceptions.get(number, "trap"), back=back)

    def _syscall(self, back: int) -> None:
        processor = self._processor
        number = self._get(processor.syscall_number)
        first, second, third, _ = map(self._get, processor.syscall_arguments)
        match processor.syscalls.get(number):
            case "read" if first == 0:
                result = self._read_input(second, third)
            case "write" if first in (1, 2):
                data = self.read_if_mapped(second, min(third, _LONGEST_TRANSFER))
                result = -errno.EFAULT if data is None else os.write(first, data)
            case "mmap" if not third & ~(_READ | _WRITE):
                result = self._map(first, second)
            case "exit":
                return self._end(first & 0xFF)
            case _:
                return self._crash("syscall", number=number, back=back)
        self._cpu.reg_write(processor.syscall_result, result & self._word_mask)
        return None

    def _read_input(self, address: int, size: int) -> int:
        keyboard = select.poll()
        keyboard.register(0, select.POLLIN)
        while not keyboard.poll(_POLL_MILLISECONDS):
            if self._stop_requested:
                self._crash("stopped")
                return -errno.EINTR
        data = os.read(0, min(size, _LONGEST_TRANSFER))
        try:
            self._cpu.mem_write(address, data)
        except unicorn.UcError:
            return -errno.EFAULT
        return len(data)

    def _map(self, hint: int, size: int) -> int:
        size += -size % PAGE
        if not 0 < size <= self._mappable or self._mappings == _MOST_MAPPINGS:
            return -errno.ENOMEM
        address = STACK_BASE if hint == STACK_BASE and not self._mappings else self._next_mapping
        try:
            self._cpu.mem_map(address, size, _READ | _WRITE)
        except unicorn.UcError:
            return -errno.ENOMEM
        self._mappable -= size
        self._mappings += 1
        self._next_mapping += size
        return address
