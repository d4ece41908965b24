"""Files that live in memory, so that they need no folder and no room on a disk."""

import ctypes
import errno
import os
import platform
import sys
import tempfile
from typing import IO

from compiler.support.isolation.child import libc, write_all

# By number, since a Python that was built for an old C library, as conda's is, has no
# `os.memfd_create`, and the old library itself has none either.
_MEMFD_CREATE = {"x86_64": 319, "aarch64": 279, "riscv64": 279}
_MFD_CLOEXEC = 1


def memory_file(name: str, contents: bytes = b"") -> IO[bytes]:
    """Raises OSError where the system has no such files."""
    number = _MEMFD_CREATE.get(platform.machine())
    if sys.platform != "linux" or number is None:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    descriptor = libc.syscall(number, name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    try:
        write_all(descriptor, contents)
    except OSError:
        os.close(descriptor)
        raise
    return open(descriptor, "w+b")


def scratch_file(name: str) -> IO[bytes]:
    """In memory if possible, and else in the temporary folder."""
    try:
        return memory_file(name)
    except OSError:
        return tempfile.TemporaryFile()
