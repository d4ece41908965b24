"""A confined child that runs one stage on one input, and then answers questions about the run.

It keeps nothing but the run and its checkpoints, so it is only a cache: any answer is the same from
a new one. It ends itself when it has not been asked for a while.
"""

import gc
import os
import select
import signal
import socket
import struct
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar

import msgspec

from compiler.execute.sim import on_alarm
from compiler.execute.supervisor import Transcript
from compiler.support.diagnostics import CannotRunError, UsageError
from compiler.support.isolation import clock, seccomp
from compiler.support.isolation.child import Child, lift_memory_limit, write_all
from compiler.support.limits import Limits
from compiler.tools.debug.landmarks import Whereabouts, go_to_same_place, whereabouts
from compiler.tools.debug.moves import Arrival, go_to_call, run_to_breakpoint, take_step
from compiler.tools.debug.run import Run
from compiler.tools.debug.states import Answer, Call, Continue, LastWrite, Question, Step
from compiler.tools.debug.variables import Variables
from compiler.tools.debug.window import answer
from compiler.tools.debug.writes import go_to_write

_T = TypeVar("_T")

_IDLE_SECONDS = 120
_GRACE_SECONDS = 5.0  # beyond the time limit, to sum up a stopped run or to answer
_REMINDER_SECONDS = 0.05
_LENGTH = struct.Struct("<I")


class GoneError(Exception):
    """The child ended before it answered."""


class _Ask(msgspec.Struct, tag=True):
    question: Question
    place: Whereabouts | None  # in another stage's run, to go to


class _Locate(msgspec.Struct, tag=True):
    step: int | None


class _Reply(msgspec.Struct):
    result: msgspec.Raw = msgspec.Raw(msgspec.msgpack.encode(None))
    refusal: str = ""
    failure: str = ""


class Replayer:
    def __init__(self, run: Run, variables: Variables, stdin: bytes, limits: Limits) -> None:
        self._limits, confinement = limits, seccomp.compute_filter()
        self._resources = ExitStack()
        ours, theirs = socket.socketpair()
        self._channel = self._resources.enter_context(ours)
        with theirs, open(os.devnull, "r+b") as nothing:
            child = Child(
                lambda: _serve(run, variables, Transcript(stdin, limits), confinement),
                [*[nothing.fileno()] * 3, theirs.fileno()],
            )
        self._child = self._resources.enter_context(child)
        try:
            self._await_recording()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._resources.close()

    def ask(self, question: Question, place: Whereabouts | None = None) -> Answer:
        return self._exchange(_Ask(question, place), Answer)

    def locate(self, step: int | None) -> Whereabouts:
        return self._exchange(_Locate(step), Whereabouts)

    def _await_recording(self) -> None:
        if not self._answers_within(self._limits.run_seconds):
            deadline = clock.now() + _GRACE_SECONDS
            while not self._answers_within(_REMINDER_SECONDS):
                self._child.send(signal.SIGALRM if clock.now() < deadline else signal.SIGKILL)
        self._result(type(None))

    def _exchange(self, request: _Ask | _Locate, type_: type[_T]) -> _T:
        seconds = self._limits.run_seconds
        with suppress(ConnectionError):  # then no reply comes either
            self._channel.sendall(_framed(request))
        if not self._answers_within(seconds and seconds + _GRACE_SECONDS):
            self._child.send(signal.SIGKILL)
            self._child.wait()
            raise UsageError(f"that move took longer than the limit of {seconds:g} s (run_seconds)")
        return self._result(type_)

    def _answers_within(self, seconds: float | None) -> bool:
        poll, started = select.poll(), clock.now()
        poll.register(self._channel, select.POLLIN)
        while seconds is not None and (left := started + seconds - clock.now()) > 0:
            if poll.poll(left * 1000):
                return True
        return seconds is None

    def _result(self, type_: type[_T]) -> _T:
        data = _receive(self._channel.fileno())
        if data is None:
            raise GoneError(f"the debugger's process ended with status {self._child.wait()}")
        reply = msgspec.msgpack.decode(data, type=_Reply)
        if reply.refusal:
            raise UsageError(reply.refusal)
        if reply.failure:
            raise RuntimeError(f"the debugger failed: {reply.failure}")
        return msgspec.msgpack.decode(reply.result, type=type_)


def _framed(message: object) -> bytes:
    data = msgspec.msgpack.encode(message)
    return _LENGTH.pack(len(data)) + data


def _receive(descriptor: int) -> bytes | None:
    """None if the other side has hung up."""
    header = _read(descriptor, _LENGTH.size)
    return header and _read(descriptor, *_LENGTH.unpack(header))


def _read(descriptor: int, size: int) -> bytes | None:
    data = bytearray()
    with suppress(ConnectionError):
        while len(data) < size and (more := os.read(descriptor, size - len(data))):
            data += more
    return bytes(data) if len(data) == size else None


# In the child


def _serve(
    run: Run, variables: Variables, transcript: Transcript, confinement: bytes | None
) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    os.nice(5)  # as for any run
    if run.bounds_its_memory:
        lift_memory_limit()
    _reply(partial(_record, run, transcript, confinement))
    # From here on only the garbage of answers is collected, not the parent's or the recording.
    gc.freeze()
    gc.enable()
    questions = select.poll()
    questions.register(3, select.POLLIN)
    while questions.poll(_IDLE_SECONDS * 1000) and (data := _receive(3)):
        request = msgspec.msgpack.decode(data, type=_Ask | _Locate)
        _reply(partial(_handle, run, variables, request))


def _reply(work: Callable[[], object]) -> None:
    try:
        reply = _Reply(msgspec.Raw(msgspec.msgpack.encode(work())))
    except (CannotRunError, UsageError) as error:
        reply = _Reply(refusal=str(error))
    except MemoryError:
        reply = _Reply(refusal="the debugger ran out of memory for this run")
    except Exception as error:
        reply = _Reply(failure=f"{type(error).__name__}: {error}")
    write_all(3, _framed(reply))


def _record(run: Run, transcript: Transcript, confinement: bytes | None) -> None:
    confine = seccomp.installer(confinement) if confinement else lambda: False
    run.load(transcript)
    on_alarm(run.recording.interrupt, confine)
    confine()
    run.recording.record()
    if not run.recording.length:
        reason = run.recording.result.message or "it ended"
        raise CannotRunError(f"none of the program's own code ran: {reason}")


def _handle(run: Run, variables: Variables, request: _Ask | _Locate) -> Answer | Whereabouts:
    if isinstance(request, _Locate):
        return whereabouts(run, _start(run, request.step))
    question = request.question
    start = _start(run, question.step)
    match move := question.move:
        case Step():
            arrival = take_step(run, start, move)
        case Continue():
            arrival = run_to_breakpoint(run, start, move)
        case LastWrite():
            arrival = go_to_write(run, variables, start, move)
        case Call():
            arrival = go_to_call(run, start, move)
        case _:
            arrival = go_to_same_place(run, request.place) if request.place else Arrival(start)
    found = answer(run, variables, arrival.step, question)
    found.notice = arrival.notice
    return found


def _start(run: Run, step: int | None) -> int:
    last = run.recording.length - 1
    if step is None:
        return last if run.recording.result.outcome == "fault" else 0
    return min(max(step, 0), last)
