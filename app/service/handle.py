"""The web process's end of one worker: give it a task, pause it, end it."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress

import msgspec
import psutil

from app.service import protocol
from compiler.support.limits import MIB

_LARGEST_ANSWER = 512 * MIB
_COPIED_BYTES = 32 * MIB  # about what a worker copies of the zygote's pages by writing to them


class WorkerDiedError(Exception):
    pass


class WorkerHandle:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, lifeline: socket.socket
    ) -> None:
        self._reader, self._writer, self._lifeline = reader, writer, lifeline
        self.loaded = False  # it holds a compilation, and can take another task on it
        self.pid = 0  # until the zygote reports it
        self._paused = False
        self._growth: int | None = None  # measured once in each pause
        self._deadline: asyncio.Timeout | None = None  # of the current task
        self._seconds_left = 0.0  # while it is paused

    @property
    def alive(self) -> bool:
        return not self._reader.at_eof() and not self._reader.exception()

    async def perform(
        self,
        task: protocol.Task,
        seconds: float,
        on_progress: Callable[[protocol.Began | protocol.Recorded], None] = lambda _: None,
    ) -> protocol.Done | protocol.Failed:
        """Raises TimeoutError or WorkerDiedError. A pause does not count towards `seconds`."""
        self.loaded = False
        self._writer.write(protocol.frame(task))
        self._seconds_left = seconds
        try:
            async with asyncio.timeout(None if self._paused else seconds) as self._deadline:
                while isinstance(answer := await self._read(), protocol.Began | protocol.Recorded):
                    on_progress(answer)
        finally:
            self._deadline = None
        self.loaded = isinstance(answer, protocol.Done) and not answer.over_memory
        return answer

    def rehearse(self, rehearsal: protocol.Rehearsal) -> None:
        self._writer.write(protocol.frame(rehearsal))

    def pause(self) -> None:
        self._set_paused(True)

    def resume(self) -> None:
        self._set_paused(False)

    def paused_bytes(self) -> int:
        """The memory that it and its children hold beyond the zygote's."""
        if self._growth is None and self.pid:
            with suppress(psutil.Error):  # one has just ended: the next call measures again
                worker = psutil.Process(self.pid)
                inherited = _resident_bytes(psutil.Process(worker.ppid()))
                sizes = [_resident_bytes(each) for each in (worker, *worker.children())]
                self._growth = sum(max(size - inherited, 0) for size in sizes)
        return _COPIED_BYTES + (self._growth or 0)

    def _set_paused(self, paused: bool) -> None:
        if paused == self._paused:
            return
        self._paused, self._growth = paused, None
        with suppress(OSError):  # the task finds it dead
            self._lifeline.send(protocol.PAUSE if paused else protocol.RESUME)
        if self._deadline and not self._deadline.expired():
            now = asyncio.get_running_loop().time()
            if paused:
                self._seconds_left = (self._deadline.when() or now) - now
            self._deadline.reschedule(None if paused else now + self._seconds_left)

    async def _read(self) -> protocol.Answer:
        try:
            (length,) = protocol.LENGTH.unpack(await self._reader.readexactly(protocol.LENGTH.size))
            if length > _LARGEST_ANSWER:
                raise WorkerDiedError
            return protocol.ANSWERS.decode(await self._reader.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError, msgspec.DecodeError) as error:
            raise WorkerDiedError from error

    def end(self) -> None:
        self._lifeline.close()
        self._writer.transport.abort()


def _resident_bytes(process: psutil.Process) -> int:
    """Without mapped files such as LLVM, where the system tells them apart."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)
