"""A forked child that has only the descriptors it is given, and never outlives its parent."""

import ctypes
import faulthandler
import fcntl
import gc
import os
import resource
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import NoReturn

libc = ctypes.CDLL(None, use_errno=True)

RAISED = 70  # the status of a child whose work raised; the exception is on its descriptor 2

_PR_SET_PDEATHSIG = 1


class Child:
    """Runs `work` with `descriptors` as its 0, 1, 2, …; leaving the `with` block ends it."""

    def __init__(self, work: Callable[[], object], descriptors: Sequence[int]) -> None:
        self._status: int | None = None
        self._pid = os.fork()
        if self._pid == 0:
            _run(work, descriptors)

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.send(signal.SIGKILL)
        self.wait()

    def send(self, number: signal.Signals) -> None:
        if self._status is None:
            os.kill(self._pid, number)

    def poll(self) -> int | None:
        """As `wait`, but None while it runs."""
        if self._status is None and (ended := os.waitpid(self._pid, os.WNOHANG))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def wait(self) -> int:
        """Its exit status, or minus the signal that ended it."""
        if self._status is None:
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._status


def lower_limit(kind: int, value: int) -> None:
    """Set a resource limit irreversibly, as far as the hard limit allows."""
    _, hard = resource.getrlimit(kind)
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(kind, (value, value))


def lift_memory_limit() -> None:
    """For a child that bounds its own memory: the parent's soft limit was meant for compiling."""
    _, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (hard, hard))


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]


def _run(work: Callable[[], object], descriptors: Sequence[int]) -> NoReturn:
    status = RAISED
    try:
        gc.disable()  # the parent's garbage must not be finalised here: it owns descriptors
        faulthandler.disable()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        if sys.platform == "linux":
            libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        lower_limit(resource.RLIMIT_CORE, 0)
        _keep_only(descriptors)
        work()
        status = 0
    except BaseException as error:
        write_all(2, "".join(traceback.format_exception_only(error)).encode())
    finally:
        os._exit(status)


def _keep_only(descriptors: Sequence[int]) -> None:
    count = len(descriptors)
    copies = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, count) for descriptor in descriptors]
    for number, copy in enumerate(copies):
        os.dup2(copy, number)
    os.closerange(count, min(os.sysconf("SC_OPEN_MAX"), 1 << 20))
