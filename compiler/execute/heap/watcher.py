"""Stops the simulated program twice in each collection: before the sweep, and after it."""

from collections.abc import Callable, Container, Mapping
from contextlib import suppress

import msgspec

from compiler.execute.heap.memory import HeapMemory
from compiler.execute.heap.report import Collection, HeapReport, Reason, Sample
from compiler.execute.heap.snapshot import STRINGS, Snapshot
from compiler.execute.result import RunResult
from compiler.execute.watch import Machine
from compiler.link.executable import Executable

_REASONS: tuple[Reason, ...] = ("poll", "allocation", "request")
_SAMPLES = 256  # at twice this many, every other sample is dropped


class HeapWatcher:
    """Samples the run's collections, and records those in `detailed` (they count from 1) whole."""

    def __init__(
        self, executable: Executable, detailed: Container[int], most_strings: int = STRINGS
    ) -> None:
        self._executable = executable
        self._safepoints = dict(executable.safepoints)
        self._detailed = detailed
        self._most_strings = most_strings  # that are listed, of each fate
        self._samples: list[Sample] = []
        self._details: list[Collection] = []
        self._every = 1
        self._count = 0
        self._freed = 0
        self._open: Sample | None = None

    def breakpoints(self) -> Mapping[int, Callable[[Machine], None]]:
        symbols = self._executable.runtime_symbols
        return {
            symbols["rx.gc.sweep"]: self._before_sweep,
            symbols["rx.gc.plan"]: self._after_sweep,
        }

    def _before_sweep(self, machine: Machine) -> None:
        memory = HeapMemory(self._executable, machine)
        self._count += 1
        rows = (self._executable.row_at(registers[0] - 1) for registers in memory.frame_registers())
        self._open = sample = Sample(
            number=self._count,
            reason=_REASONS[machine.argument(0) % len(_REASONS)],
            line=next((row.line for row in rows if row), 0),
            allocated=self._freed + memory.used,
            before=memory.used,
            heap=memory.heap_bytes,
        )
        if (self._count - 1) % self._every == 0:
            self._samples.append(sample)
            if len(self._samples) == 2 * _SAMPLES:
                self._samples, self._every = self._samples[::2], 2 * self._every
        if self._count in self._detailed:
            held = machine.argument(1), machine.argument(2)
            # An IR program can hand the collector any descriptor, or corrupt the heap.
            with suppress(Exception):
                snapshot = Snapshot(self._executable, self._safepoints, memory)
                self._details.append(snapshot.take(sample, held, self._most_strings))

    def _after_sweep(self, machine: Machine) -> None:
        if self._open:
            self._open.after = machine.argument(0)
            self._freed += self._open.before - self._open.after
            self._open = None

    def report(self, machine: Machine) -> bytes:
        memory = HeapMemory(self._executable, machine)
        used = memory.used - memory.unused_in_holes()
        report = HeapReport(
            collections=self._count,
            samples=self._samples,
            allocated=self._freed + used,
            used=used,
            details=self._details,
        )
        return msgspec.msgpack.encode(report)


def heap_report(result: RunResult) -> HeapReport | None:
    """What a HeapWatcher saw of this run."""
    return msgspec.msgpack.decode(result.watched, type=HeapReport) if result.watched else None
