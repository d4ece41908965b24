"""Runs an x86-64 executable on this processor, in a fresh process, and times it.

The launcher sets resource limits and a seccomp allow-list, then executes the file from memory
with no environment and no descriptor but its pipes. That filter has to allow the exec itself, so
the launcher leaves `_start` a list of system calls that adds a second, narrower one.
"""

import ctypes
import os
import platform
import resource
import signal
import struct
from math import ceil
from statistics import median
from typing import IO

from msgspec.structs import replace

from compiler.execute.ending import Cause, Fault, conclude
from compiler.execute.result import RunResult, Timing
from compiler.execute.sim import simulate
from compiler.execute.supervisor import Streams, Transcript, supervise
from compiler.link.executable import Executable
from compiler.link.host import HOST_BYTES, SETUP_BYTES, SIGNAL_STACK_BYTES, Host
from compiler.support.isolation import clock, seccomp
from compiler.support.isolation.child import libc, lower_limit
from compiler.support.isolation.memory_file import memory_file
from compiler.support.limits import Limits
from compiler.targets import NATIVE_TARGET, TARGETS

MAX_REPEATS = 7
_REPEAT_SECONDS = 0.25  # no repeat starts that would end later than this after the first began
_REPLAY_SECONDS = 1.0

_REFUSED = 125  # the status of a launch that never reached the program
_PROGRAM_DESCRIPTOR = 4
_RT_SIGACTION, _SIGALTSTACK, _PRCTL, _CLOCK_GETTIME, _EXECVEAT = 13, 131, 157, 228, 322
_SA_SIGINFO_ONSTACK_RESTORER = 0x0C00_0004
_AT_EMPTY_PATH, _CLOCK_MONOTONIC, _SI_KERNEL = 0x1000, 1, 0x80

_CAUSES: dict[int, Cause] = {
    signal.SIGSEGV: "memory",
    signal.SIGBUS: "protection",
    signal.SIGFPE: "division",
    signal.SIGILL: "trap",
    signal.SIGTRAP: "trap",
    signal.SIGSYS: "syscall",
    signal.SIGALRM: "stopped",
}


class NoSandboxError(Exception):
    """The sandbox is not available, so nothing was run. The message says why."""


def run_native(
    executable: Executable, stdin: bytes | Streams, host: Host, limits: Limits
) -> RunResult:
    native = TARGETS[NATIVE_TARGET]
    if executable.target != native.name:
        raise NoSandboxError(f"only {native.title} code runs natively")
    if (platform.system(), platform.machine()) != ("Linux", native.name):
        raise NoSandboxError(f"this machine is not {native.title} Linux")
    has_library = executable.library is not None
    first, second = seccomp.launch_filter(has_library), seccomp.program_filter(has_library)
    if not first or not second:
        raise NoSandboxError("libseccomp, which the sandbox needs, is not installed")
    patches = {"rx.host": host._replace(reports=1).pack(), "rx.setup": _setup(executable, second)}
    memory = executable.data.address + executable.data.size + host.mappable_bytes
    with _program_file(executable.patched(patches)) as file:

        def once(stdin: bytes | Streams) -> tuple[Transcript, RunResult]:
            paused = clock.paused_seconds()
            transcript = supervise(
                lambda: _launch(first, memory, limits), stdin, limits, [file.fileno()]
            )
            result = _conclude(executable, transcript)
            paused = clock.paused_seconds() - paused
            if (
                result.seconds and result.seconds > paused
            ):  # the program's own clock ran during the pause
                result.seconds = round(result.seconds - paused, 9)
            return transcript, result

        started = clock.now()
        transcript, result = once(stdin)
        times = [] if result.seconds is None else [result.seconds]
        while result.outcome == "exit" and 0 < len(times) < MAX_REPEATS:
            if (clock.now() - started) * (1 + 1 / len(times)) > _REPEAT_SECONDS:
                break
            _, again = once(bytes(transcript.stdin))
            if again.seconds is None or again.stdout != result.stdout:
                break
            times.append(again.seconds)
    if times:
        result.seconds = min(times)
        result.timing = Timing(minimum=min(times), median=median(times), repeats=len(times))
    if result.outcome == "fault" and not result.line:
        _find_line(result, executable, bytes(transcript.stdin), host, limits)
    return result


def _find_line(
    result: RunResult, executable: Executable, stdin: bytes, host: Host, limits: Limits
) -> None:
    """The processor does not say which call led to a fault in a library, but the simulator does.
    It is believed only if it goes the same way.
    """
    again = simulate(executable, stdin, host, replace(limits, run_seconds=_REPLAY_SECONDS))
    alike = (again.outcome, again.stdout, again.stderr) == ("fault", result.stdout, result.stderr)
    before, called, _ = again.message.partition(", called from ")
    if alike and again.line and result.message.startswith(before):
        caller = again.message.removeprefix(before).partition(": ")[0] if called else ""
        result.line = again.line
        result.message = before + caller + result.message.removeprefix(before)


def _program_file(contents: bytes) -> IO[bytes]:
    try:
        return memory_file("program", contents)
    except OSError as error:
        raise NoSandboxError(f"the kernel refused a memory file ({error.strerror})") from error


def _launch(launch_filter: bytes, memory: int, limits: Limits) -> None:
    """In the child. Allocates everything first: under the limits Python gets no more memory."""
    install = seccomp.installer(launch_filter)
    arguments = (ctypes.c_char_p * 2)(b"program", None)
    environment = (ctypes.c_char_p * 1)(None)
    syscall = libc.syscall
    os.set_inheritable(_PROGRAM_DESCRIPTOR, False)
    if limits.run_seconds is not None:  # a backstop, in case the supervisor is delayed
        lower_limit(resource.RLIMIT_CPU, ceil(limits.run_seconds) + 2)
    for kind in (resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE):
        lower_limit(kind, 0)
    lower_limit(resource.RLIMIT_AS, memory)
    if install():
        syscall(_EXECVEAT, _PROGRAM_DESCRIPTOR, b"", arguments, environment, _AT_EMPTY_PATH)
    os._exit(_REFUSED)


def _setup(executable: Executable, program_filter: bytes) -> bytes:
    """`rx.setup`: system calls of five words each, a zero, and then what they point to."""
    symbols = executable.runtime_symbols
    calls, data = [], bytearray()
    data_offset = SETUP_BYTES // 2

    def put(contents: bytes) -> int:
        data.extend(contents)
        return symbols["rx.setup"] + data_offset + len(data) - len(contents)

    stack = put(struct.pack("<3Q", symbols["rx.signal_stack"], 0, SIGNAL_STACK_BYTES))
    handler = symbols["rx.signal"]
    action = put(struct.pack("<3Qq", handler, _SA_SIGINFO_ONSTACK_RESTORER, handler, -1))
    header = put(seccomp.filter_header(program_filter, put(program_filter)))
    calls.append((_SIGALTSTACK, stack, 0, 0, 0))
    calls += [(_RT_SIGACTION, number, action, 0, 8) for number in _CAUSES]
    calls.append((_PRCTL, seccomp.PR_SET_SECCOMP, seccomp.MODE_FILTER, header, 0))
    start = symbols["rx.host"] + Host.offset("start_seconds")
    calls.append((_CLOCK_GETTIME, _CLOCK_MONOTONIC, start, 0, 0))
    assert len(data) <= SETUP_BYTES - data_offset
    return b"".join(struct.pack("<5Q", *call) for call in calls).ljust(data_offset, b"\0") + data


def _conclude(executable: Executable, transcript: Transcript) -> RunResult:
    status, report = transcript.status, bytes(transcript.report)
    if len(report) < HOST_BYTES:
        if status == _REFUSED:
            raise NoSandboxError("the kernel refused the sandbox")
        cause: Cause = "syscall" if status == -signal.SIGSYS else "killed"
        lost = Fault(cause=cause, number=None if cause == "syscall" else -status)
        return conclude(executable, "native", transcript, None, lost if status < 0 else status)
    host = Host.unpack(report)
    transcript.output(1, report[HOST_BYTES : HOST_BYTES + host.output_pending])
    ending = _fault(host) if host.signal or status < 0 else status
    result = conclude(executable, "native", transcript, host, ending)
    nanoseconds = host.end_nanoseconds - host.start_nanoseconds
    result.seconds = round(host.end_seconds - host.start_seconds + nanoseconds / 1e9, 9)
    return result


def _fault(host: Host) -> Fault:
    cause = _CAUSES.get(host.signal, "killed")
    if cause == "memory" and host.signal_code == _SI_KERNEL:  # the processor names no address
        cause = "protection"
    return Fault(
        cause=cause,
        pc=host.signal_pc - (cause == "syscall"),
        sp=host.signal_sp,
        address=host.signal_address,
        number=host.signal_syscall if cause == "syscall" else host.signal,
    )
