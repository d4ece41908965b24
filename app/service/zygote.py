"""The process that workers are forked from, with the compiler imported and warmed up.

For each worker the web process sends two sockets: the worker's channel, and a lifeline that stays
here. When a lifeline closes, for whatever reason, the worker and its children are killed. So not
even `kill -9` of the server leaves a process behind. A byte on the lifeline pauses or resumes them.
"""

import ctypes
import gc
import importlib
import os
import selectors
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import NoReturn

import msgspec

import compiler
from app.service import protocol
from app.service.warming import warm_up
from app.service.worker import Worker
from compiler.support.isolation import clock
from compiler.toolchain.runner import remove_scratch_folders

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_NICENESS = 5  # pages and links stay quick while every core compiles


class _Group:
    """A worker and its children."""

    def __init__(self, pid: int, pauses: clock.PauseCounter) -> None:
        self._pid, self._pauses = pid, pauses
        self._paused_at = 0.0

    def pause(self) -> None:
        self._send(signal.SIGSTOP)
        self._paused_at = monotonic()

    def resume(self) -> None:
        self._pauses.add(monotonic() - self._paused_at)
        self._send(signal.SIGCONT)

    def kill(self) -> None:
        self._send(signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:  # the worker, and the children that it leaves to us
                os.waitpid(-self._pid, 0)
        remove_scratch_folders(self._pid)

    def _send(self, number: signal.Signals) -> None:
        with suppress(OSError):
            os.killpg(self._pid, number)


class Zygote:
    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._workers: dict[int, _Group] = {}  # by lifeline
        self._selector = selectors.PollSelector()
        self._selector.register(control, selectors.EVENT_READ)

    def serve(self) -> None:
        try:
            self._control.send(b"!")
            while self._step():
                pass
        except ConnectionError:
            pass
        finally:
            for lifeline in list(self._workers):
                self._end(lifeline)

    def _step(self) -> bool:
        for key, _ in self._selector.select():
            if key.fd in self._workers:
                self._read_lifeline(key.fd)
                continue
            message, descriptors, _, _ = socket.recv_fds(self._control, 1, 2)
            if not message:
                return False
            self._control.sendall(protocol.RECEIPT.pack(self._start(*descriptors)))
        return True

    def _read_lifeline(self, lifeline: int) -> None:
        match os.read(lifeline, 1):
            case protocol.PAUSE:
                self._workers[lifeline].pause()
            case protocol.RESUME:
                self._workers[lifeline].resume()
            case _:
                self._end(lifeline)

    def _start(self, channel: int, lifeline: int) -> int:
        try:
            pauses = clock.PauseCounter()
            pid = os.fork()
        except OSError:  # no room for a process: its task finds it dead, and the others go on
            os.close(channel)
            os.close(lifeline)
            return 0
        if pid == 0:
            for descriptor in (self._control.detach(), lifeline, *self._workers):
                os.close(descriptor)
            clock.count_pauses_in(pauses)
            _become_worker(channel)
        with suppress(OSError):  # both sides do it, so that neither can be late
            os.setpgid(pid, pid)
        os.close(channel)
        self._workers[lifeline] = _Group(pid, pauses)
        self._selector.register(lifeline, selectors.EVENT_READ)
        return pid

    def _end(self, lifeline: int) -> None:
        self._workers.pop(lifeline).kill()
        self._selector.unregister(lifeline)
        os.close(lifeline)


def _become_worker(channel: int) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.nice(_NICENESS)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        os.set_inheritable(channel, False)
        with socket.socket(fileno=channel) as connection, suppress(ConnectionError):
            connection.setblocking(True)
            Worker(connection).serve()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def main() -> None:
    gc.disable()
    # A container may have no init, and a killed worker's children would stay there as zombies.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    control, modules, plugins = msgspec.json.decode(
        sys.argv[1], type=tuple[int, list[str], list[str]]
    )
    for module in modules:
        importlib.import_module(module)
    for plugin in plugins:
        compiler.load_plugin(Path(plugin))
    warm_up()
    # No collection first: a worker would fill the holes, and so have to copy each of their pages.
    gc.freeze()
    Zygote(socket.socket(fileno=control)).serve()
    os._exit(0)


if __name__ == "__main__":
    main()
