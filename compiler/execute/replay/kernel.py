"""A kernel whose answers are the same on every replay, and whose state can be put back."""

from collections.abc import Callable
from copy import copy
from typing import Any, cast

import unicorn

from compiler.execute.kernel import Kernel
from compiler.execute.processors import Processor
from compiler.execute.supervisor import Transcript
from compiler.link.executable import Executable

_REAL_TIME_CLOCKS = (0, 5)
_START_OF_2000 = 946_684_800 * 10**9
_NANOSECONDS_PER_READING = 10**6  # so that a program that waits for the clock gets on


class WatchedCpu:
    """Tells of the kernel's changes to memory, which Unicorn's hooks do not see."""

    def __init__(
        self, cpu: unicorn.Uc, on_write: Callable[[range], None], on_unmap: Callable[[range], None]
    ) -> None:
        self._cpu, self._on_write, self._on_unmap = cpu, on_write, on_unmap

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cpu, name)

    def mem_write(self, address: int, data: bytes) -> None:
        self._cpu.mem_write(address, data)
        self._on_write(range(address, address + len(data)))

    def mem_unmap(self, address: int, size: int) -> None:
        self._cpu.mem_unmap(address, size)
        self._on_unmap(range(address, address + size))


class ReplayKernel(Kernel):
    """Input comes from the transcript, and output goes there the first time that it is written."""

    def __init__(
        self,
        cpu: WatchedCpu,
        processor: Processor,
        executable: Executable,
        mappable: int,
        transcript: Transcript,
    ) -> None:
        super().__init__(cast(unicorn.Uc, cpu), processor, executable, mappable, lambda: False)
        self._transcript = transcript
        self._consumed = self._nanoseconds = 0
        self.printed = {1: 0, 2: 0}  # bytes, by descriptor

    def save(self) -> dict[str, Any]:
        return _copied(vars(self))

    def restore(self, saved: dict[str, Any]) -> None:
        vars(self).update(_copied(saved))

    def _receive(self, size: int) -> bytes:
        data = bytes(self._transcript.stdin[self._consumed : self._consumed + size])
        self._consumed += len(data)
        return data

    def _send(self, descriptor: int, data: bytes) -> int:
        transcript = self._transcript
        stream = transcript.stdout if descriptor == 1 else transcript.stderr
        if self.printed[descriptor] == len(stream):
            transcript.output(descriptor, data)
        self.printed[descriptor] += len(data)
        return len(data)

    def _time(self, clock: int) -> int:
        self._nanoseconds += _NANOSECONDS_PER_READING
        return self._nanoseconds + _START_OF_2000 * (clock in _REAL_TIME_CLOCKS)


def _copied(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: copy(v) if isinstance(v, dict | list) else v for name, v in fields.items()}
