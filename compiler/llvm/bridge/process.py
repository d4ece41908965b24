"""Runs LLVM in a throw-away child that cannot open files.

LLVM aborts the process on some IR, and its options are process-wide, so users' IR never meets it
anywhere else.
"""

import os
import re
import resource
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import IO, NamedTuple

import llvmlite.binding as llvm

from compiler.support.isolation import seccomp
from compiler.support.isolation.child import RAISED, Child, lower_limit, write_all
from compiler.support.isolation.memory_file import scratch_file
from compiler.support.limits import MIB

_FILE_BYTES = 320 * MIB  # an object may hold all the globals that a program is allowed
_MESSAGE_LINES = 6
_PAUSE_SECONDS = 0.002
_PROGRESS = re.compile(r"(?m)^(?:OptDisable: | Running pass |remark: |UNREACHABLE executed ).*\n")
_SENTENCE = re.compile(r"(?m)^(?!define |declare |attributes |ptr |label )[A-Za-z]+ \w.*")


class Task(NamedTuple):
    work: Callable[[], bytes]
    flags: Sequence[str] = ()


class Output(NamedTuple):
    result: bytes
    log: str  # what LLVM wrote to standard error


class LlvmError(Exception):
    """LLVM refused its input, or crashed on it."""


class Running:
    """A task in its child."""

    def __init__(self, child: Child, result: IO[bytes], log: IO[bytes]) -> None:
        self._child, self._result, self._log = child, result, log

    def has_succeeded(self) -> bool:
        return self._child.poll() == 0

    def follow_log(self) -> Iterator[str]:
        """Whole lines, as they are written. After a pause with none, the text is empty."""
        offset, ended = 0, False
        while not ended:
            ended = self._child.poll() is not None
            data = self._log_from(offset)
            if not ended and not (data := data[: data.rfind(b"\n") + 1]):
                time.sleep(_PAUSE_SECONDS)
            offset += len(data)
            yield data.decode(errors="replace")

    def _log_from(self, offset: int) -> bytes:
        # Not by `seek`: the child writes at the position that it shares with us.
        log = self._log.fileno()
        return os.pread(log, os.fstat(log).st_size - offset, offset)

    def result(self) -> bytes:
        """Waits for it. Raises LlvmError."""
        if status := self._child.wait():
            log = self._log_from(0).decode(errors="replace")
            if _ran_out_of_memory(status, log):
                raise MemoryError  # the child has our limit, so this is as if we had met it
            raise LlvmError(final_error(log) or f"LLVM crashed (status {status})")
        self._result.seek(0)
        return self._result.read()

    def output(self) -> Output:
        return Output(self.result(), self._log_from(0).decode(errors="replace"))


def run(*tasks: Task) -> list[Output]:
    with running(*tasks) as started:
        return [each.output() for each in started]


@contextmanager
def running(*tasks: Task) -> Iterator[list[Running]]:
    """Each task gets a child of its own, which runs beside the caller."""
    _initialize()
    confinement = seccomp.compute_filter()
    with ExitStack() as stack:
        started = []
        for task in tasks:
            result, log = (stack.enter_context(scratch_file("llvm")) for _ in range(2))
            descriptors = [result.fileno(), result.fileno(), log.fileno()]
            child = Child(partial(_work, task, confinement), descriptors)
            started.append(Running(stack.enter_context(child), result, log))
        yield started


@cache
def _initialize() -> None:
    """Once, for every child to inherit."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()


def _work(task: Task, confinement: bytes | None) -> None:
    for flag in task.flags:
        llvm.set_option("phiscope", flag)
    lower_limit(resource.RLIMIT_FSIZE, _FILE_BYTES)
    if confinement:
        seccomp.installer(confinement)()
    write_all(1, task.work())


def _ran_out_of_memory(status: int, log: str) -> bool:
    if status == -signal.SIGKILL:  # how the kernel ends a process when the machine runs out
        return True
    last_lines = log[-200:].splitlines()
    if status == RAISED:
        return last_lines[-1:] == ["MemoryError"]
    return status < 0 and any(line.endswith(("out of memory", "bad_alloc")) for line in last_lines)


def final_error(log: str) -> str:
    """The error at the end of a log that may begin with megabytes of dumps."""
    log = _PROGRESS.sub("", log)
    start = max(log.rfind(marker) for marker in ("LLVM ERROR: ", "RuntimeError: ", "\nerror: "))
    if start < 0 and "IR Dump" in log:
        return ""
    error = log[max(start, 0) :].partition("\n*** IR ")[0].strip().removeprefix("RuntimeError: ")
    if error.startswith("LLVM ERROR: Broken "):  # the verifier has said why, above its listing
        said = _SENTENCE.findall(log[max(start - 4000, 0) : start].rpartition("\n*** IR ")[2])
        error = f"the IR is invalid: {said[-1]}" if said else error
    return "\n".join(error.splitlines()[:_MESSAGE_LINES])
