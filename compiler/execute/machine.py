"""A simulated computer: Unicorn's processor, an executable in its memory, and a small kernel."""

import ctypes
from collections.abc import Callable
from typing import Any

import unicorn
from unicorn.unicorn_py3.unicorn import uclib

from compiler.execute.ending import Cause, Fault
from compiler.execute.kernel import Kernel
from compiler.execute.processors import ADDRESS_SPACES, Processor
from compiler.execute.watch import Machine
from compiler.link.elf_records import class_of_file
from compiler.link.executable import IMAGE_BASE, PAGE, Executable
from compiler.link.host import FILE_PENDING_END, FILE_PENDING_START, HOST_BYTES, Host
from compiler.support.limits import MIB
from compiler.targets import TARGETS

_READ, _WRITE, _EXECUTE = unicorn.UC_PROT_READ, unicorn.UC_PROT_WRITE, unicorn.UC_PROT_EXEC
_NEVER = 1  # the address at which to stop: were it 0, a call through null would look like an exit
_AT_PHDR, _AT_PHENT, _AT_PHNUM, _AT_PAGESZ = 3, 4, 5, 6


class SimulatedMachine:
    # The address of `uc_reg_read`, by which a compiled hook reads a register.
    REGISTER_READER = ctypes.cast(uclib.uc_reg_read, ctypes.c_void_p).value or 0

    def __init__(self, executable: Executable, processor: Processor, host: Host) -> None:
        self._executable = executable
        self._processor = processor
        target, registers = TARGETS[executable.target], processor.by_dwarf_number
        self._sp = registers[target.stack_pointer_number]
        self._arguments = [registers[target.register_number(name)] for name in target.abi.arguments]
        self._word, self._word_mask = target.word_bytes, (1 << target.word_bits) - 1
        self._cpu = cpu = unicorn.Uc(processor.architecture, processor.mode)
        cpu.ctl_set_tcg_buffer_size(32 * MIB)  # it would reserve 1 GiB
        self._ending: Fault | int | None = None
        self._stop_requested = False
        self.kernel = Kernel(
            cpu, processor, executable, host.mappable_bytes, self._stop_if_requested
        )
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
        cpu.mem_write(executable.runtime_symbols["rx.host"], host.pack(self._word))
        page = ADDRESS_SPACES[self._word].arguments  # `_start` maps the real stack
        cpu.mem_map(page, PAGE, _READ | _WRITE)
        cpu.mem_write(page, _initial_stack(executable, page, self._word))
        cpu.reg_write(self._sp, page)

    def on_block(self, function: int, argument: int) -> None:
        """Have the machine code at `function` called on entry to each basic block."""
        self._hook(unicorn.UC_HOOK_BLOCK, function, argument)

    def on_instruction(self, function: int, argument: int) -> None:
        """Have the machine code at `function` called before each instruction."""
        self._hook(unicorn.UC_HOOK_CODE, function, argument)

    def _hook(self, kind: int, function: int, argument: int, within: range | None = None) -> None:
        text = self._executable.text
        within = within or range(text.address, text.address + text.size)
        status = uclib.uc_hook_add(
            self._cpu._uch,
            ctypes.byref(ctypes.c_size_t()),
            kind,
            ctypes.c_void_p(function),
            ctypes.c_void_p(argument),
            ctypes.c_uint64(within.start),
            ctypes.c_uint64(within.stop - 1),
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

    def host(self) -> Host:
        words = self.read(self._executable.runtime_symbols["rx.host"], HOST_BYTES)
        return Host.unpack(words, self._word)

    def pending_output(self, host: Host) -> bytes:
        """What the program has printed but not yet written."""
        start, size = host.output_address, host.output_pending
        try:
            if host.c_stdout:
                start, end = (
                    int.from_bytes(
                        self.read(host.c_stdout + field * self._word, self._word), "little"
                    )
                    for field in (FILE_PENDING_START, FILE_PENDING_END)
                )
                size = max(end - start, 0)
            return self.read(start, min(size, MIB))
        except unicorn.UcError:
            return b""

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
        name, arguments = processor.syscalls.get(number), processor.syscall_arguments
        if name == "exit":
            return self._end(self._get(arguments[0]) & 0xFF)
        has_library = self._executable.library is not None
        result = self.kernel.call(name, list(map(self._get, arguments)), has_library)
        if result is None:
            return self._crash("syscall", number=number, back=back)
        self._cpu.reg_write(processor.syscall_result, result & self._word_mask)
        return None

    def _stop_if_requested(self) -> bool:
        if self._stop_requested:
            self._crash("stopped")
        return self._stop_requested


def _initial_stack(executable: Executable, page: int, word: int) -> bytes:
    """argc, argv, no environment, and the auxiliary vector, by which C's library finds its
    thread-local variables and the unwinder its tables.
    """
    records = class_of_file(executable.elf)
    count = records.file_header.unpack_from(executable.elf)[10]
    headers = [
        _AT_PHDR,
        IMAGE_BASE + records.file_header.size,
        _AT_PHENT,
        records.program_header.size,
    ]
    auxiliary = [*headers, _AT_PHNUM, count, _AT_PAGESZ, PAGE, 0, 0]
    name = page + word * (4 + len(auxiliary))
    words = [each.to_bytes(word, "little") for each in (1, name, 0, 0, *auxiliary)]
    return b"".join(words) + b"program\0"
