"""The one way in which an outside program is started.

It has limits on time, memory and output, none of our environment and no network. Where the kernel
has Landlock, it can open no file but the toolchain's own and those of the folders that it is given.
"""

import os
import re
import resource
import select
import signal
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from compiler.support.isolation import clock, landlock, seccomp
from compiler.support.isolation.child import RAISED, Child, lower_limit
from compiler.support.isolation.memory_file import scratch_file
from compiler.support.limits import MIB
from compiler.toolchain import ROOT, ZIG

_PATIENCE = 20  # a program that waits, and so uses no processor, is given this many times as long
_OUT_OF_MEMORY = re.compile(
    rb"^(?:libc\+\+abi: .*bad_alloc|LLVM ERROR: out of memory|error: OutOfMemory)", re.MULTILINE
)


class Command(NamedTuple):
    arguments: Sequence[str]  # of `zig`: ["clang", …] or ["ld.lld", …]
    folder: Path  # where it starts; it may read and write there
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    environment: Mapping[str, str] = {}
    seconds: int = 20  # of processor time, for each process
    memory_bytes: int = 2048 * MIB
    file_bytes: int = 320 * MIB  # of each file that it writes, and of its output


class Finished(NamedTuple):
    status: int  # or minus the signal that ended it
    output: bytes
    log: str  # its standard error


class ToolLimitError(Exception):
    """The program was stopped. The message completes a sentence that starts with its name."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="phiscope-") as folder:
        yield Path(folder).resolve()


def run(command: Command) -> Finished:
    """Raises ToolLimitError at a limit. Any other failure, a crash too, is in the status."""
    with start(command) as running:
        return running.finish()


class Running:
    def __init__(self, command: Command, child: Child, files: list[IO[bytes]], alive: int) -> None:
        self._command, self._child, self._files, self._alive = command, child, files, alive
        self._deadline = clock.now() + command.seconds * _PATIENCE

    def wait(self, seconds: float) -> bool:
        """Whether it ended within that time."""
        poll = select.poll()
        poll.register(self._alive, select.POLLIN)
        return bool(poll.poll(seconds * 1000))

    def finish(self) -> Finished:
        while not self.wait(1):
            if clock.now() > self._deadline:
                raise _over_time(self._command)
        status = self._child.wait()
        output, log = map(_contents, self._files)
        _check_limits(self._command, status, max(len(output), len(log)), log)
        text = log.decode(errors="replace")
        if status == RAISED and "error: " not in text:  # LLVM's fatal errors have that status too
            raise OSError(f"the toolchain could not be started: {text.strip()}")
        return Finished(status, output, text)


@contextmanager
def start(command: Command) -> Iterator[Running]:
    """For work beside the program's. Leaving the `with` block ends it."""
    with ExitStack() as stack:
        nothing = stack.enter_context(open(os.devnull, "rb"))
        files = [stack.enter_context(scratch_file("toolchain")) for _ in range(2)]
        alive, held = os.pipe()  # it closes when the program and its children have ended
        stack.callback(os.close, alive)
        try:
            descriptors = [nothing.fileno(), *(file.fileno() for file in files), held]
            child = Child(partial(_become, command, seccomp.offline_filter()), descriptors)
        finally:
            os.close(held)
        yield Running(command, stack.enter_context(child), files, alive)


def _become(command: Command, offline: bytes | None) -> None:
    os.chdir(command.folder)
    if landlock.version():
        writable = [command.folder, Path(os.devnull), *command.writable]
        landlock.restrict([ROOT, *command.readable], writable)
    if offline:
        seccomp.installer(offline)()
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # Python ignores it, and that would be inherited
    lower_limit(resource.RLIMIT_FSIZE, command.file_bytes)
    # With both limits alike the kernel would send SIGKILL, which does not tell the cause.
    lower_limit(resource.RLIMIT_CPU, command.seconds + 1)
    hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (min(command.seconds, hard), hard))
    arguments, environment = [str(ZIG), *command.arguments], dict(command.environment)
    with suppress(ValueError, OSError):  # macOS has no such limit
        lower_limit(resource.RLIMIT_AS, command.memory_bytes)
    os.execve(ZIG, arguments, environment)


def _contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _check_limits(command: Command, status: int, written: int, log: bytes) -> None:
    if status == 0:
        return
    if status == -signal.SIGXCPU:
        raise _over_time(command)
    if status == -signal.SIGXFSZ or written >= command.file_bytes:
        raise ToolLimitError(f"wrote more than its output limit of {command.file_bytes // MIB} MiB")
    if status == -signal.SIGKILL or _OUT_OF_MEMORY.search(log[-2000:]):
        limit = command.memory_bytes // MIB
        raise ToolLimitError(f"needed more than its memory limit of {limit} MiB")


def _over_time(command: Command) -> ToolLimitError:
    return ToolLimitError(f"took longer than its time limit of {command.seconds} s")
