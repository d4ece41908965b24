"""Runs LLVM in a throw-away child that cannot open files.

LLVM aborts the process on some IR, and its options are process-wide, so users' IR never meets it
anywhere else.
"""

import fcntl
import os
import pickle
import resource
import select
import signal
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, partial
from typing import NamedTuple

import llvmlite.binding as llvm

from compiler.llvm.bridge.failures import final_error, ran_out_of_memory
from compiler.llvm.bridge.streams import Stream, buffered, can_buffer
from compiler.support.isolation import seccomp
from compiler.support.isolation.child import Child, lower_limit, write_all
from compiler.support.isolation.memory_file import scratch_file
from compiler.support.limits import MIB

_FILE_BYTES = 320 * MIB  # an object may hold all the globals that a program is allowed
_PIECE_BYTES = 120 << 10  # `malloc` would ask the system for each larger one
_ERROR_BYTES = 32 << 10  # so much of what has been read is kept, to find an error in
_PAUSE_MILLISECONDS = 2


class Task(NamedTuple):
    work: Callable[[], bytes]
    flags: Sequence[str] = ()
    buffered: Sequence[Stream] = ()


class Output(NamedTuple):
    result: bytes
    log: str  # what LLVM wrote to standard error


class LlvmError(Exception):
    """LLVM refused its input, or crashed on it."""


class Running:
    """A child. Its descriptor 0 is a line to us, on which it says when it has succeeded: it then
    takes as long to exit as a small task does. Its log is a pipe, since that may be very long."""

    def __init__(self, work: Callable[[], object]) -> None:
        _initialize()
        self._has_succeeded = False
        self._unread: deque[bytes] = deque()
        self._last_read = b""
        with ExitStack() as stack, ExitStack() as far_ends:
            self._result = stack.enter_context(scratch_file("llvm"))
            self._line, line = socket.socketpair()
            self._log, log = os.pipe()
            stack.enter_context(self._line)
            stack.callback(os.close, self._log)
            far_ends.enter_context(line)
            far_ends.callback(os.close, log)
            os.set_blocking(self._log, False)
            with suppress(AttributeError, OSError):  # only Linux has it, and not without end
                fcntl.fcntl(log, fcntl.F_SETPIPE_SZ, MIB)
            descriptors = [line.fileno(), self._result.fileno(), log]
            self._child = stack.enter_context(Child(work, descriptors))
            self.close = stack.pop_all().close

    def has_succeeded(self) -> bool:
        return self._has_ended(0) and self._has_succeeded

    def follow_log(self) -> Iterator[str]:
        """Whole lines, as they are written. Raises LlvmError at the end of a log that broke off."""
        unfinished: list[bytes] = []
        while self._unread or self._read_log():
            piece = self._unread.popleft()
            self._last_read = self._last_read[-_ERROR_BYTES:] + piece[-_ERROR_BYTES:]
            lines, newline, rest = piece.rpartition(b"\n")
            if newline:
                yield b"".join([*unfinished, lines, newline]).decode(errors="replace")
                unfinished.clear()
            unfinished.append(rest)
        self._check()
        if rest := b"".join(unfinished):
            yield rest.decode(errors="replace")

    def result(self) -> bytes:
        """Waits for it. Raises LlvmError."""
        self._check()
        self._result.seek(0)
        return self._result.read()

    def output(self) -> Output:
        return Output(self.result(), b"".join(self._unread).decode(errors="replace"))

    def _check(self) -> None:
        while self._read_log():
            pass
        if not self._has_succeeded:
            status = self._child.wait()
            log = b"".join([self._last_read, *self._unread]).decode(errors="replace")
            if ran_out_of_memory(status, log):
                raise MemoryError  # the child has our limit, so this is as if we had met it
            raise LlvmError(final_error(log) or f"LLVM crashed (status {status})")

    def _read_log(self) -> bool:
        """Waits for one more piece; false if there is none. Not on the pipe, which would wake us
        for each few lines."""
        pause = 0
        while True:
            has_ended = self._has_ended(pause)
            with suppress(BlockingIOError):
                if piece := os.read(self._log, _PIECE_BYTES):
                    self._unread.append(piece)
                    return True
            if has_ended:
                return False
            pause = _PAUSE_MILLISECONDS

    def _has_ended(self, milliseconds: int) -> bool:
        if self._has_succeeded:
            return True
        poll = select.poll()
        poll.register(self._line, select.POLLIN)
        if not poll.poll(milliseconds):
            return False
        with suppress(ConnectionError):
            self._has_succeeded = bool(self._line.recv(1))
        return True


class _Standby(Running):
    """A child that has rehearsed one kind of task, and waits to be sent one."""

    def __init__(self, rehearsal: Task) -> None:
        super().__init__(partial(_stand_by, rehearsal, seccomp.compute_filter()))
        self._kind: object = _kind(rehearsal)

    def takes(self, task: Task) -> bool:
        # A process settles which passes are filtered when it runs its first.
        if _kind(task) is not self._kind or any("-filter-passes" in flag for flag in task.flags):
            return False
        self._kind = None
        try:
            self._line.sendall(pickle.dumps((task, resource.getrlimit(resource.RLIMIT_AS))))
        except ConnectionError:  # it died while it waited
            return False
        return True

    def kill(self) -> None:
        self._child.send(signal.SIGKILL)


_standbys: list[_Standby] = []


def start_ahead(rehearsals: Iterable[Task]) -> None:
    """Starting a child, copying its pages and ending it cost as much as a small task does. These
    have done the first two by the time that their tasks come, and last until `dismiss`."""
    can_buffer()  # for them to inherit the answer
    _standbys.extend(map(_Standby, rehearsals))


def dismiss() -> None:
    for each in _standbys:
        each.kill()
    while _standbys:
        _standbys.pop().close()


def run(*tasks: Task) -> list[Output]:
    with running(*tasks) as started:
        return [each.output() for each in started]


@contextmanager
def running(*tasks: Task) -> Iterator[list[Running]]:
    """Each task gets a child of its own, which runs beside the caller."""
    with ExitStack() as stack:

        def start(task: Task) -> Running:
            work = partial(_work, task, seccomp.compute_filter())
            standby = next((each for each in _standbys if each.takes(task)), None)
            return standby or stack.enter_context(closing(Running(work)))

        yield [*map(start, tasks)]


def _kind(task: Task) -> object:
    return task.work.func if isinstance(task.work, partial) else task.work


@cache
def _initialize() -> None:
    """Once, for every child to inherit."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()


def _stand_by(rehearsal: Task, confinement: bytes | None) -> None:
    rehearsal.work()
    with open(0, "rb", closefd=False) as line:
        task, limit = pickle.load(line)
        resource.setrlimit(resource.RLIMIT_AS, limit)
        _work(task, confinement)
        line.read()


def _work(task: Task, confinement: bytes | None) -> None:
    for flag in task.flags:
        llvm.set_option("phiscope", flag)
    lower_limit(resource.RLIMIT_FSIZE, _FILE_BYTES)
    if confinement:
        seccomp.installer(confinement)()
    with buffered(task.buffered):
        result = task.work()
    write_all(1, result)
    write_all(0, b"!")
