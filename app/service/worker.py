"""A worker process. It serves one compilation in its life: the compile, then jobs on it.

So no visitor's program can leave anything behind for another's, a run finds its executable ready,
and memory is given back by exiting, which is much cheaper than collecting a cyclic IR.
"""

import gc
import importlib
import resource
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

import compiler
from app.errors import RefusalError
from app.service import protocol
from app.service.compiled import unbundle
from app.service.jobs import JOBS
from app.service.progress import Progress
from app.service.subject import Subject
from app.service.warming import dismiss, rehearse
from compiler.execute.result import RunResult
from compiler.llvm import disassemble
from compiler.support.diagnostics import CannotRunError, SourceError, UsageError
from compiler.support.isolation import clock
from compiler.support.limits import MIB
from compiler.toolchain import libraries

_MOST_REUSABLE_BYTES = 256 * MIB  # a worker that has grown beyond this is not used again
# A safeguard against a task that makes cyclic garbage without end: no usual compile reaches it.
_OBJECTS_BETWEEN_COLLECTIONS = 3_000_000


class _LibraryMissing(BaseException):
    """Ends a job, whatever it catches. The wait then takes no worker, nor the job's time."""

    def __init__(self, library: libraries.Library) -> None:
        self.library = library


def _give_up(library: libraries.Library) -> None:
    raise _LibraryMissing(library)


class Worker:
    _subject: Subject

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel

    def serve(self) -> None:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        incoming = self._channel.makefile("rb")
        while task := _read_task(incoming):
            if isinstance(task, protocol.Rehearsal):
                rehearse(task)
                continue
            if not isinstance(task, protocol.CompileTask):
                dismiss()
            self._send(self._perform(task))
            dismiss()

    def _perform(self, task: protocol.Task) -> protocol.Answer:
        try:
            if isinstance(task, protocol.JobTask):
                done = self._run_job(task)
            elif isinstance(task, protocol.BitcodeTask):
                with _memory_limit(task.limits.compile_bytes):
                    text = disassemble(task.bitcode, task.limits)
                return protocol.Done(text.encode(), over_memory=True)  # it holds no compilation
            else:
                done = self._compile(task)
        except (CannotRunError, RefusalError, SourceError, UsageError) as error:
            return protocol.Failed(str(error), refused=True)
        except _LibraryMissing as missing:
            return protocol.Failed("a library is missing", awaits=missing.library)
        except MemoryError:
            return protocol.Failed("", out_of_memory=True)
        except Exception as error:
            return protocol.Failed(f"{type(error).__name__}: {error}")
        return replace(done, over_memory=_peak_memory() > _MOST_REUSABLE_BYTES)

    def _compile(self, task: protocol.CompileTask) -> protocol.Done:
        progress = Progress(self._send)
        with ExitStack() as stack:
            stack.callback(progress.flush)  # also when memory has run out
            stack.enter_context(_memory_limit(task.limits.compile_bytes))
            compilation = compiler.compile(
                task.request.source,
                task.request.options,
                language=task.request.language,
                limits=task.limits,
                on_start=progress.on_start,
                on_work=progress.on_work,
                on_stage=progress.on_stage,
            )
        progress.send(compilation.trace)
        self._subject = Subject(task.request, task.limits, compilation.trace, compilation)
        return protocol.Done()

    def _run_job(self, task: protocol.JobTask) -> protocol.Done:
        if task.load:
            self._subject = Subject(task.load.request, task.load.limits, unbundle(task.load.trace))
        importlib.import_module(task.module)
        job, limits = JOBS[task.name], self._subject.limits
        parameter = msgspec.msgpack.decode(task.parameter, type=job.parameter_type)
        started = clock.now()
        with _memory_limit(limits.compile_bytes), libraries.obtained_by(_give_up):
            result = job.function(self._subject, parameter)
        if isinstance(result, RunResult):
            provisional = _was_stopped(result) or bool(result.read_clock)
        else:  # it does not say how its runs ended, but only a slow job can have met the limit
            provisional = job.runs > 0 and clock.now() - started >= limits.run_seconds
        return protocol.Done(job.encode(result), provisional)

    def _send(self, answer: protocol.Answer) -> None:
        self._channel.sendall(protocol.frame(answer))


def _read_task(incoming: BinaryIO) -> protocol.Task | protocol.Rehearsal | None:
    """None once the web process has hung up, which it may do in the middle of a task."""
    header = incoming.read(protocol.LENGTH.size)
    if len(header) < protocol.LENGTH.size:
        return None
    (length,) = protocol.LENGTH.unpack(header)
    body = incoming.read(length)
    return protocol.TASKS.decode(body) if len(body) == length else None


def _was_stopped(run: RunResult) -> bool:
    """By a limit, or from outside: the program's own faults have a line."""
    return run.outcome == "limit" or (run.outcome == "fault" and run.line is None)


@contextmanager
def _memory_limit(more: int) -> Iterator[None]:
    """Allow `more` bytes beyond those mapped now. Only the soft limit: a run sets its own."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    with suppress(OSError, ValueError):  # macOS has neither /proc nor this limit
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + more, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def _peak_memory() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
