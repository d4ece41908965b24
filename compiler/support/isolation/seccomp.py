"""Filters of system calls. Each is compiled once, in the parent, and installed by a child."""

import ctypes
import errno
import mmap
import os
import struct
import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from compiler.support.isolation.child import libc

PR_SET_SECCOMP, MODE_FILTER = 22, 2
_PR_SET_NO_NEW_PRIVS = 38
_MAP_NORESERVE = 0x4000


class Allow(NamedTuple):
    """A system call, if `arguments[index] & mask == value` for each condition."""

    name: str
    conditions: tuple[tuple[int, int, int], ...] = ()


_ALL = (1 << 32) - 1
_PROGRAM = (
    Allow("read", ((0, _ALL, 0),)),
    *(Allow("write", ((0, _ALL, descriptor),)) for descriptor in (1, 2, 3)),
    Allow(
        "mmap",
        (
            (2, _ALL & ~(mmap.PROT_READ | mmap.PROT_WRITE), 0),
            (3, _ALL & ~_MAP_NORESERVE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS),
        ),
    ),
    Allow("clock_gettime"),
    Allow("exit"),
    Allow("exit_group"),
)
_SET_FS = 0x1002
# The C library's stdio, memory and start-up, which sets the thread pointer and asks for its number.
_C_LIBRARY = (
    Allow("readv", ((0, _ALL, 0),)),
    *(Allow("writev", ((0, _ALL, descriptor),)) for descriptor in (1, 2)),
    Allow("munmap"),
    Allow("arch_prctl", ((0, _ALL, _SET_FS),)),
    Allow("set_tid_address"),
)
_LAUNCH = ("execveat", "sigaltstack", "rt_sigaction", "brk", "munmap")
_COMPUTE = (
    *("read", "write", "writev", "lseek", "fstat", "close", "poll", "ppoll", "exit", "exit_group"),
    *("brk", "mmap", "munmap", "mremap", "mprotect", "madvise", "futex", "sched_yield"),
    *("rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "clock_gettime", "getpid", "gettid"),
    "rt_sigtimedwait",  # the simulator's alarm thread waits in it
    "restart_syscall",  # how the kernel goes on with a wait after the process was paused
)


@cache
def launch_filter(has_library: bool = False) -> bytes | None:
    """In force from before a native program's first byte: it must allow the exec and `_start`."""
    narrow = Allow("prctl", ((0, _ALL, PR_SET_SECCOMP),))
    rules = [*_PROGRAM, *_C_LIBRARY * has_library, *map(Allow, _LAUNCH), narrow]
    return _compile(rules, trap=not has_library)


@cache
def program_filter(has_library: bool = False) -> bytes | None:
    """What `_start` adds: the program's own pipes, memory that cannot be executed, the clock.

    With the C library any other call just fails, so that `fopen` returns null as C says it may.
    """
    return _compile([*_PROGRAM, *_C_LIBRARY * has_library], trap=not has_library)


@cache
def compute_filter() -> bytes | None:
    """For LLVM and the simulator: no file, socket or process can be opened or made."""
    return _compile(map(Allow, _COMPUTE), trap=False)


@cache
def offline_filter() -> bytes | None:
    """For the toolchain, which needs files and processes: no socket can be made."""
    if not (pyseccomp := _library()):
        return None
    rule_set = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in ("socket", "io_uring_setup"):  # a ring can make sockets too
        rule_set.add_rule(pyseccomp.ERRNO(errno.EPERM), name)
    return _export(rule_set)


def _library() -> Any:
    if sys.platform != "linux":
        return None
    try:
        import pyseccomp  # imported here, since it fails without libseccomp
    except (ImportError, RuntimeError, OSError):
        return None
    return pyseccomp


def _compile(rules: Iterable[Allow], *, trap: bool) -> bytes | None:
    """BPF code, or None on a system without libseccomp. Other calls raise SIGSYS or just fail."""
    if not (pyseccomp := _library()):
        return None
    rule_set = pyseccomp.SyscallFilter(pyseccomp.TRAP if trap else pyseccomp.ERRNO(errno.EPERM))
    for name, conditions in rules:
        tests = [pyseccomp.Arg(i, pyseccomp.MASKED_EQ, mask, v) for i, mask, v in conditions]
        rule_set.add_rule(pyseccomp.ALLOW, name, *tests)
    return _export(rule_set)


def _export(rule_set: Any) -> bytes:
    # A pipe needs no room on a disk, and holds far more than these few hundred bytes.
    reading, writing = os.pipe()
    with open(reading, "rb") as code:
        with open(writing, "wb") as file:
            rule_set.export_bpf(file)
        return code.read()


def filter_header(code: bytes, address: int) -> bytes:
    """The kernel's `sock_fprog` for `code` at `address`."""
    return struct.pack("<QQ", len(code) // 8, address)


def installer(code: bytes) -> Callable[[], bool]:
    """A function that installs the filter, needing no memory, and says if the kernel took it.

    It confines only the thread that calls it.
    """
    buffer = ctypes.create_string_buffer(code, len(code))
    prctl = libc.prctl
    zero = ctypes.c_ulong(0)
    header = filter_header(code, ctypes.addressof(buffer))

    def install(_keep_alive: object = buffer) -> bool:
        return not (
            prctl(_PR_SET_NO_NEW_PRIVS, ctypes.c_ulong(1), zero, zero, zero)
            or prctl(PR_SET_SECCOMP, ctypes.c_ulong(MODE_FILTER), header, zero, zero)
        )

    return install
