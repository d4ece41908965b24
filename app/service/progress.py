"""What a worker tells the web process while it compiles."""

from collections.abc import Callable
from time import monotonic

from msgspec.structs import replace

from app.service import protocol
from compiler.trace.manifest import Trace

_LONGEST_WAIT_SECONDS = 0.03


class Progress:
    """Each stage is announced and sent at once, so that a crash has a culprit and loses nothing.

    LLVM's stages are work that it has already done, and they come dozens at a time. Waking the web
    process for each would take longer than recording it, so they go when LLVM is next waited for,
    or when so much time has passed that a limit would lose real work.
    """

    def __init__(self, send: Callable[[protocol.Answer], None]) -> None:
        self._send = send
        self._sent_stages: list[object] = []
        self._sent_chunks: set[str] = set()
        self._is_llvms = False
        self._unsent: Trace | None = None
        self._due = 0.0

    def on_work(self, name: str) -> None:
        self.flush()
        self._is_llvms = name.startswith("llvm-")
        self._send(protocol.Began(name))

    def on_start(self, key: str) -> None:
        if not self._is_llvms:
            self._send(protocol.Began(key))

    def on_stage(self, trace: Trace) -> None:
        if not self._unsent:
            self._due = monotonic() + _LONGEST_WAIT_SECONDS
        self._unsent = trace
        if not self._is_llvms or monotonic() > self._due:
            self.send(trace)

    def flush(self) -> None:
        if self._unsent:
            self.send(self._unsent)

    def send(self, trace: Trace) -> None:
        stages = trace.manifest.stages
        # The list starts anew when the compiler hands the program over to LLVM's pipeline.
        kept = sum(old is new for old, new in zip(self._sent_stages, stages, strict=False))
        chunks = {key: trace.chunks[key] for key in trace.chunks.keys() - self._sent_chunks}
        self._send(
            protocol.Recorded(replace(trace.manifest, stages=[]), kept, stages[kept:], chunks)
        )
        self._sent_stages, self._unsent = list(stages), None
        self._sent_chunks.update(chunks)
