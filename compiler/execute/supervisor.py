"""Tends a running child: feeds its input, collects its output, and stops it at a limit.

Both engines' children look alike from here. They read descriptor 0, write 1 and 2, answer SIGALRM
by stopping, and end by writing a report to 3.
"""

import os
import select
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal, NamedTuple

from compiler.isolation.child import Child, write_all
from compiler.limits import Limits

LimitName = Literal["run_seconds", "output_bytes", "stdin_bytes"]

_CHUNK = 1 << 16
_GRACE_SECONDS = 5.0  # between asking a child to stop and killing it
_REMINDER_SECONDS = 0.05
_REPORT_BYTES = 1 << 26


class Streams(NamedTuple):
    """Descriptors to join a run to. Input is passed on as it comes and output as it is written."""

    stdin: int
    stdout: int
    stderr: int


@dataclass
class Transcript:
    """All that passed between a child and us."""

    limits: Limits
    echo: Streams | None
    stdin: bytearray
    stdout: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    report: bytearray = field(default_factory=bytearray)
    exceeded: LimitName | None = None
    status: int = 0  # the child's, or minus the signal that ended it

    def exceed(self, limit: LimitName) -> None:
        self.exceeded = self.exceeded or limit

    def output(self, descriptor: int, data: bytes) -> None:
        room = self.limits.output_bytes - len(self.stdout) - len(self.stderr)
        if len(data) > room:
            self.exceed("output_bytes")
        (self.stdout if descriptor == 1 else self.stderr).extend(data[:room])
        if self.echo:
            write_all(self.echo[descriptor], data[:room])


def supervise(
    work: Callable[[], object], stdin: bytes | Streams, limits: Limits, extra: Sequence[int] = ()
) -> Transcript:
    """Run `work` in a child. `extra` descriptors become its 4 and up."""
    streams = stdin if isinstance(stdin, Streams) else None
    transcript = Transcript(limits, streams, bytearray(b"" if streams else stdin))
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
        _tend(child, transcript, feeder, outputs)
        transcript.status = child.wait()
    return transcript


class _Feeder:
    """Passes input on no faster than the child takes it, and never waits for it."""

    def __init__(self, transcript: Transcript, pipe: int, close: Callable[[], None]) -> None:
        os.set_blocking(pipe, False)
        self._transcript = transcript
        self._pipe: int | None = pipe
        self._close = close
        self._source = transcript.echo.stdin if transcript.echo else None
        self._sent = 0

    def wants(self) -> tuple[int, int] | None:
        """The descriptor and event that it waits for."""
        if self._pipe is None:
            return None
        if self._sent < len(self._transcript.stdin):
            return self._pipe, select.POLLOUT
        if self._source is not None:
            return self._source, select.POLLIN
        self._finish()
        return None

    def step(self) -> None:
        stdin = self._transcript.stdin
        if self._pipe is not None and self._sent < len(stdin):
            try:
                self._sent += os.write(self._pipe, stdin[self._sent : self._sent + _CHUNK])
            except BrokenPipeError:
                self._finish()
        elif self._source is not None:
            try:
                data = os.read(self._source, _CHUNK)
            except OSError:  # closed, or not readable: that is the end of input
                data = b""
            stdin += data
            if not data:
                self._source = None
            elif len(stdin) > self._transcript.limits.stdin_bytes:
                self._transcript.exceed("stdin_bytes")

    def _finish(self) -> None:
        self._close()
        self._pipe = None


def _tend(child: Child, transcript: Transcript, feeder: _Feeder, outputs: dict[int, int]) -> None:
    seconds = transcript.limits.run_seconds
    deadline = None if seconds is None else monotonic() + seconds
    stopped_at = None
    while outputs:
        now = monotonic()
        if deadline is not None and now >= deadline:
            transcript.exceed("run_seconds")
        wait = None if deadline is None else deadline - now
        if transcript.exceeded:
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
