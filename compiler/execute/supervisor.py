"""Supervises a running child: feeds its input, collects its output, and stops it at a limit.

Both engines' children look alike from here. They read descriptor 0, write 1 and 2, answer SIGALRM
by stopping, and end by writing a report to 3.
"""

import os
import select
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Literal, NamedTuple

from compiler.support.isolation import clock
from compiler.support.isolation.child import Child, write_all
from compiler.support.limits import Limits

LimitName = Literal["run_seconds", "output_bytes", "stdin_bytes"]

_CHUNK = 1 << 16
_GRACE_SECONDS = 5.0  # between asking a child to stop and killing it
_REMINDER_SECONDS = 0.05
_REPORT_BYTES = 1 << 26


class Streams(NamedTuple):
    """Descriptors to connect a run to. Input and output are passed on as they arrive."""

    stdin: int
    stdout: int
    stderr: int


class Transcript:
    """A program's input and output so far, and the first limit that it reached."""

    def __init__(self, stdin: bytes | Streams, limits: Limits) -> None:
        self.limits = limits
        self._echo = stdin if isinstance(stdin, Streams) else None
        self.source = self._echo.stdin if self._echo else None  # while more input may come
        self.stdin = bytearray(b"" if isinstance(stdin, Streams) else stdin)
        self.stdout, self.stderr, self.report = bytearray(), bytearray(), bytearray()
        self.exceeded: LimitName | None = None
        self.status = 0  # the child's, or minus the signal that ended it
        self._started = clock.now()

    def exceed(self, limit: LimitName) -> None:
        self.exceeded = self.exceeded or limit

    def seconds_left(self) -> float | None:
        """None without a time limit. Asking after the limit marks it as exceeded."""
        if self.limits.run_seconds is None:
            return None
        left = self._started + self.limits.run_seconds - clock.now()
        if left <= 0:
            self.exceed("run_seconds")
        return max(left, 0)

    def read_source(self) -> None:
        assert self.source is not None
        try:
            data = os.read(self.source, _CHUNK)
        except OSError:  # closed, or not readable: that is the end of input
            data = b""
        self.stdin += data
        if not data:
            self.source = None
        elif len(self.stdin) > self.limits.stdin_bytes:
            self.exceed("stdin_bytes")

    def output(self, descriptor: int, data: bytes) -> None:
        room = self.limits.output_bytes - len(self.stdout) - len(self.stderr)
        if len(data) > room:
            self.exceed("output_bytes")
        (self.stdout if descriptor == 1 else self.stderr).extend(data[:room])
        if self._echo:
            write_all(self._echo[descriptor], data[:room])


def supervise(
    work: Callable[[], object], stdin: bytes | Streams, limits: Limits, extra: Sequence[int] = ()
) -> Transcript:
    """Run `work` in a child. `extra` descriptors become its 4 and up."""
    transcript = Transcript(stdin, limits)
    with ExitStack() as stack:
        pipes = [
            (stack.enter_context(open(r, "rb", 0)), stack.enter_context(open(w, "wb", 0)))
            for r, w in (os.pipe() for _ in range(4))
        ]
        theirs = [pipes[0][0], *(writer for _, writer in pipes[1:])]
        child = stack.enter_context(Child(work, [*(end.fileno() for end in theirs), *extra]))
        for end in theirs:
            end.close()
        feeder = _Feeder(transcript, pipes[0][1].fileno(), pipes[0][1].close)
        outputs = {pipes[number][0].fileno(): number for number in (1, 2, 3)}
        _pump(child, transcript, feeder, outputs)
        transcript.status = child.wait()
    return transcript


class _Feeder:
    """Passes input on no faster than the child takes it, and never waits for it."""

    def __init__(self, transcript: Transcript, pipe: int, close: Callable[[], None]) -> None:
        os.set_blocking(pipe, False)
        self._transcript = transcript
        self._pipe: int | None = pipe
        self._close = close
        self._sent = 0

    def wants(self) -> tuple[int, int] | None:
        """The descriptor and event that it waits for."""
        if self._pipe is None:
            return None
        if self._sent < len(self._transcript.stdin):
            return self._pipe, select.POLLOUT
        if self._transcript.source is not None:
            return self._transcript.source, select.POLLIN
        self._finish()
        return None

    def step(self) -> None:
        stdin = self._transcript.stdin
        if self._pipe is not None and self._sent < len(stdin):
            try:
                self._sent += os.write(self._pipe, stdin[self._sent : self._sent + _CHUNK])
            except BrokenPipeError:
                self._finish()
        else:
            self._transcript.read_source()

    def _finish(self) -> None:
        self._close()
        self._pipe = None


def _pump(child: Child, transcript: Transcript, feeder: _Feeder, outputs: dict[int, int]) -> None:
    stopped_at = None
    while outputs:
        wait = transcript.seconds_left()
        if transcript.exceeded:
            now = clock.now()
            stopped_at = stopped_at or now
            child.send(signal.SIGALRM if now - stopped_at < _GRACE_SECONDS else signal.SIGKILL)
            wait = _REMINDER_SECONDS
        poll = select.poll()
        for descriptor in outputs:
            poll.register(descriptor, select.POLLIN)
        if not transcript.exceeded and (wanted := feeder.wants()):
            poll.register(*wanted)
        for descriptor, _ in poll.poll(None if wait is None else wait * 1000):
            if descriptor not in outputs:
                feeder.step()
            elif not (data := os.read(descriptor, _CHUNK)):
                del outputs[descriptor]
            elif outputs[descriptor] != 3:
                transcript.output(outputs[descriptor], data)
            elif len(transcript.report) < _REPORT_BYTES:
                transcript.report += data
