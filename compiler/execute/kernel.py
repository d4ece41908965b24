"""The simulator's system calls: those that the native sandbox allows, with the same answers."""

import errno
import os
import select
import struct
import time
from collections.abc import Callable

import unicorn

from compiler.execute.processors import ADDRESS_SPACES, Processor
from compiler.link.executable import PAGE, Executable
from compiler.targets import TARGETS

_READ_WRITE = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
_PRIVATE_ANONYMOUS, _NO_RESERVE = 0x22, 0x4000
_SET_FS = 0x1002
_LONGEST_TRANSFER = 1 << 16  # as with a pipe, a read or a write may be short
_MOST_MAPPINGS = 512
_GAP = 1 << 24  # after the globals, so that running off their end is a fault
_MOST_PIECES = 1024  # of a `readv` or `writev`
_POLL_MILLISECONDS = 50  # how often a wait for input checks whether it should stop
# By Linux's numbers: the real time, then the monotonic, the process's and the thread's; the raw
# monotonic, the two coarse ones, and that since booting.
_CLOCKS = (
    *(time.time_ns, time.monotonic_ns, time.process_time_ns, time.process_time_ns),
    *(time.monotonic_ns, time.time_ns, time.monotonic_ns, time.monotonic_ns),
)


class Kernel:
    def __init__(
        self,
        cpu: unicorn.Uc,
        processor: Processor,
        executable: Executable,
        mappable: int,
        stopping: Callable[[], bool],
    ) -> None:
        self._cpu, self._processor, self._stopping = cpu, processor, stopping
        self.read_clock = False
        self.on_print: Callable[[int], None] | None = None  # hears of bytes for standard output
        self._mappable = mappable
        self._mappings: dict[int, int] = {}  # sizes, by address
        self._word = TARGETS[executable.target].word_bytes
        self._area = ADDRESS_SPACES[self._word].mappings
        end = executable.data.address + executable.data.size
        self._next_mapping = max(self._area.start, end + -end % PAGE + _GAP)

    def call(self, name: str | None, arguments: list[int], has_library: bool) -> int | None:
        """The result, or None if the call is not allowed."""
        try:
            result = self._basic_call(name, *arguments)
            if result is None and has_library:
                return self._library_call(name, *arguments[:3])
        except unicorn.UcError:
            return -errno.EFAULT
        return result

    def _basic_call(self, name: str | None, a: int, b: int, c: int, d: int) -> int | None:
        match name:
            case "read" if a == 0:
                return self._read([(b, c)])
            case "write" if a in (1, 2):
                return self._write(a, [(b, c)])
            case "mmap" if not c & ~_READ_WRITE and d & ~_NO_RESERVE == _PRIVATE_ANONYMOUS:
                return self._map(a, b)
        return None

    def _library_call(self, name: str | None, a: int, b: int, c: int) -> int:
        match name:
            case "readv" if a == 0:
                return self._read(self._pieces(b, c))
            case "writev" if a in (1, 2):
                return self._write(a, self._pieces(b, c))
            case "munmap":
                return self._unmap(a, b)
            case "clock_gettime":
                return self._tell_time(a, b)
            case "set_tid_address":
                return 1  # the one thread's number
            case "arch_prctl" if a == _SET_FS:
                self._cpu.reg_write(self._processor.thread_pointer, b)
                return 0
        return -errno.EPERM

    def _pieces(self, address: int, count: int) -> list[tuple[int, int]]:
        table = self._cpu.mem_read(address, 2 * self._word * min(count, _MOST_PIECES))
        return list(struct.iter_unpack("<2I" if self._word == 4 else "<2Q", table))

    def _write(self, descriptor: int, pieces: list[tuple[int, int]]) -> int:
        data = bytearray()
        for address, size in pieces:
            if size := min(size, _LONGEST_TRANSFER - len(data)):
                data += self._cpu.mem_read(address, size)
        return self._send(descriptor, bytes(data))

    def _send(self, descriptor: int, data: bytes) -> int:
        written = os.write(descriptor, data)
        if self.on_print and descriptor == 1:
            self.on_print(written)
        return written

    def _receive(self, size: int) -> bytes | None:
        """None if the run was stopped during the wait."""
        keyboard = select.poll()
        keyboard.register(0, select.POLLIN)
        while not keyboard.poll(_POLL_MILLISECONDS):
            if self._stopping():
                return None
        return os.read(0, size)

    def _read(self, pieces: list[tuple[int, int]]) -> int:
        data = self._receive(min(sum(size for _, size in pieces), _LONGEST_TRANSFER))
        if data is None:
            return -errno.EINTR
        rest = data
        for address, size in pieces:
            if rest[:size]:
                self._cpu.mem_write(address, rest[:size])
            rest = rest[size:]
        return len(data)

    def _map(self, hint: int, size: int) -> int:
        size += -size % PAGE
        if not 0 < size <= self._mappable or len(self._mappings) == _MOST_MAPPINGS:
            return -errno.ENOMEM
        is_stack = hint and not self._mappings  # the first, for which `_start` names a place
        address = hint - hint % PAGE if is_stack else self._next_mapping
        if not is_stack and address + size > self._area.stop:
            return -errno.ENOMEM
        try:
            self._cpu.mem_map(address, size, _READ_WRITE)
        except unicorn.UcError:
            return -errno.ENOMEM
        self._mappable -= size
        self._mappings[address] = size
        self._next_mapping += 0 if is_stack else size
        return address

    def _unmap(self, address: int, size: int) -> int:
        """Only a whole mapping is given back. A part of one stays, which no program can rely on."""
        if address % PAGE or not size:
            return -errno.EINVAL
        size += -size % PAGE
        if self._mappings.get(address) == size:
            self._cpu.mem_unmap(address, self._mappings.pop(address))
            self._mappable += size
        return 0

    def _tell_time(self, clock: int, address: int) -> int:
        if clock >= len(_CLOCKS):
            return -errno.EINVAL
        self.read_clock = True
        self._cpu.mem_write(address, struct.pack("<2Q", *divmod(self._time(clock), 10**9)))
        return 0

    def _time(self, clock: int) -> int:
        return _CLOCKS[clock]()
