"""The one way in which an outside program is started.

It has limits on time, memory and output, none of our environment and no network. Where the kernel
has Landlock, it can open no file but the toolchain's own and those of the folders that it is given.
"""

import os
import re
import resource
import secrets
import select
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, NamedTuple

from compiler.support.isolation import clock, landlock, seccomp
from compiler.support.isolation.memory_file import scratch_file
from compiler.support.limits import MIB
from compiler.toolchain import ROOT, ZIG

_PATIENCE = 20  # a program that waits, and so uses no processor, is given this many times as long
_FAMILY = secrets.token_hex(4)  # containers that share a folder have the same process ids
_LATER = "@/proc/self/fd/0"  # clang reads more arguments from there
_SPECIAL = re.compile(rb"""[\s\\'"]""")  # in such a file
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
    one_stream: bool = False  # its output joins its log, in the order of writing


class Finished(NamedTuple):
    status: int  # or minus the signal that ended it
    output: bytes
    log: str  # its standard error


class ToolLimitError(Exception):
    """The program was stopped. The message completes a sentence that starts with its name."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_scratch_prefix(os.getpid())) as folder:
        yield Path(folder).resolve()


def remove_scratch_folders(pid: int) -> None:
    """Those of a forked child that was killed."""
    with suppress(OSError):
        for folder in Path(tempfile.gettempdir()).glob(f"{_scratch_prefix(pid)}*"):
            shutil.rmtree(folder, ignore_errors=True)


def _scratch_prefix(pid: int) -> str:
    return f"phiscope-{_FAMILY}-{pid}-"


def run(command: Command) -> Finished:
    """Raises ToolLimitError at a limit. Any other failure, a crash too, is in the status."""
    with start(command) as running:
        return running.finish()


class Running:
    def __init__(
        self, command: Command, process: "Popen[bytes]", files: list[IO[bytes]], alive: int
    ) -> None:
        self._command, self._process, self._files, self._alive = command, process, files, alive
        self._deadline = clock.now() + command.seconds * _PATIENCE

    def proceed(self, command: Command) -> None:
        """Gives a program of `start_ahead` its limits and the rest of its arguments."""
        assert self._process.stdin
        assert command.arguments[:1] == self._command.arguments[:1]
        self._command, self._deadline = command, clock.now() + command.seconds * _PATIENCE
        _limit(command, partial(resource.prlimit, self._process.pid))
        words = (_SPECIAL.sub(rb"\\\g<0>", os.fsencode(each)) for each in command.arguments[1:])
        with suppress(BrokenPipeError), self._process.stdin as arguments:
            arguments.write(b" ".join(words))

    def wait(self, seconds: float) -> bool:
        """Whether it ended within that time."""
        poll = select.poll()
        poll.register(self._alive, select.POLLIN)
        return bool(poll.poll(seconds * 1000))

    def finish(self) -> Finished:
        while not self.wait(1):
            if clock.now() > self._deadline:
                raise _over_time(self._command)
        status = self._process.wait()
        output, log = map(_contents, self._files)
        _check_limits(self._command, status, max(len(output), len(log)), log)
        return Finished(status, output, log.decode(errors="replace"))


@contextmanager
def start(command: Command) -> Iterator[Running]:
    """For work beside the program's. Leaving the `with` block ends it."""
    with ExitStack() as stack:
        files = [stack.enter_context(scratch_file("toolchain")) for _ in range(2)]
        alive, held = os.pipe()  # it closes when the program and its children have ended
        stack.callback(os.close, alive)
        # Landlock and seccomp confine one thread and what it starts. With a thread to spare for
        # that we need not fork, which in a process of our size takes as long as clang does.
        try:
            with ThreadPoolExecutor(1) as thread:
                process = thread.submit(_spawn, command, files, held).result()
        finally:
            os.close(held)
        stack.enter_context(process)
        stack.callback(process.kill)
        yield Running(command, process, files, alive)


def can_start_ahead() -> bool:
    return hasattr(resource, "prlimit") and os.path.isdir("/proc/self/fd")


def start_ahead(command: Command) -> AbstractContextManager[Running]:
    """Loading clang is a third of a short run. This one has its folders, and waits to `proceed`."""
    return start(command._replace(arguments=[*command.arguments, _LATER]))


def _spawn(command: Command, files: list[IO[bytes]], held: int) -> "Popen[bytes]":
    if offline := seccomp.offline_filter():
        seccomp.installer(offline)()
    if landlock.version():
        writable = [command.folder, Path(os.devnull), *command.writable]
        landlock.restrict([ROOT, *command.readable], writable)
    waits = command.arguments[-1] == _LATER
    from_outside = hasattr(resource, "prlimit")  # Linux
    process = Popen(
        [ZIG, *command.arguments],
        stdin=PIPE if waits else DEVNULL,
        stdout=files[1] if command.one_stream else files[0],
        stderr=files[1],
        pass_fds=[held],
        cwd=command.folder,
        env=command.environment,
        preexec_fn=None if from_outside else partial(_limit, command, resource.setrlimit),
    )
    if from_outside and not waits:  # while the program is still loading
        _limit(command, partial(resource.prlimit, process.pid))
    return process


def _limit(command: Command, set_limit: Callable[[int, tuple[int, int]], object]) -> None:
    for kind, soft, margin in (
        (resource.RLIMIT_AS, command.memory_bytes, 0),
        (resource.RLIMIT_FSIZE, command.file_bytes, 0),
        (resource.RLIMIT_CORE, 0, 0),
        (resource.RLIMIT_CPU, command.seconds, 1),  # the hard limit's SIGKILL does not tell why
    ):
        ours = resource.getrlimit(kind)[1]
        hard = soft + margin if ours == resource.RLIM_INFINITY else min(soft + margin, ours)
        with suppress(ValueError, ProcessLookupError):  # macOS has no limit on memory
            set_limit(kind, (min(soft, hard), hard))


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
