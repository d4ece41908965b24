"""The Heap tab's work in a worker. Links keep these results: add fields only with defaults."""

from collections.abc import Container
from contextlib import suppress

from msgspec import Struct

from app.errors import InvalidError
from app.service.jobs import job
from app.service.subject import Subject
from app.tabs.heap.frames import MappedFrame, mapped_frame
from compiler.execute.engines import execute
from compiler.execute.heap import HeapReport, HeapWatcher, heap_report
from compiler.execute.heap.snapshot import STRINGS
from compiler.support.diagnostics import CannotRunError
from compiler.support.options import RunOptions, TargetName
from compiler.trace.rows import Listing

BATCH = 12  # collections that one run records in detail
_LISTINGS = ("gc-safepoints", "asm")


class Watch(Struct, frozen=True, kw_only=True):
    stdin: str = ""
    gc_stress: bool = False
    heap_limit: int | None = None
    limits: dict[str, float] = {}
    batch: int = 0  # a run is repeatable, so any collection can be had by running again


class WatchedRun(Struct, kw_only=True):
    report: HeapReport | None = None
    message: str = ""  # why the run ended, unless by `exit`
    peak_heap_bytes: int | None = None


class MapsOf(Struct, frozen=True):
    function: str
    target: TargetName


class MappedFunction(Struct):
    ir: Listing
    assembly: Listing
    frames: list[MappedFrame]


@job("heap", runs=1)
def watch_heap(subject: Subject, watch: Watch) -> WatchedRun:
    first = watch.batch * BATCH + 1
    return run_watched(subject, watch, range(first, first + BATCH))


def run_watched(
    subject: Subject, watch: Watch, detailed: Container[int], most_strings: int = STRINGS
) -> WatchedRun:
    try:
        executable = subject.compilation().executable()
    except CannotRunError as error:
        return WatchedRun(message=str(error))
    result = execute(
        executable,
        watch.stdin.encode(),
        RunOptions(gc_stress=watch.gc_stress, heap_limit=watch.heap_limit),
        subject.limits.lowered(watch.limits),
        HeapWatcher(executable, detailed, most_strings),
    )
    return WatchedRun(
        report=heap_report(result),
        message=result.message,
        peak_heap_bytes=result.gc.peak_heap_bytes,
    )


@job("stack-maps")
def stack_maps(subject: Subject, wanted: MapsOf) -> MappedFunction | None:
    compilation = subject.compilation(wanted.target)
    code, text_address = compilation.code, None
    if code is None:
        raise InvalidError("The program does not compile for this target.")
    ir, assembly = (compilation.trace.listing(key, wanted.function) for key in _LISTINGS)
    if not (ir and assembly):
        return None
    with suppress(CannotRunError):  # a program that does not link has maps, but no addresses
        linked = compilation.executable().symbols[wanted.function]
        text_address = linked - code.symbols[wanted.function].offset
    frames = [
        mapped_frame(safepoint, wanted.target, text_address)
        for safepoint in code.safepoints
        if safepoint.function == wanted.function
    ]
    return MappedFunction(ir, assembly, frames) if frames else None
