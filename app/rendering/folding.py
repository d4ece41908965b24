"""Chooses the lines of a long listing that are sent at first; the others load on request."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

PAGE = 80  # lines in one answer: a few screens
_CONTEXT = 3
_SHORT = 70  # a listing no longer than this is never folded
_SMALLEST_FOLD = 5


class Segment(NamedTuple):
    """`same` and `earlier` lines load on a click, and `later` ones when scrolled to."""

    kind: Literal["lines", "same", "earlier", "later"]
    start: int
    end: int


def fold(
    window: range, notable: Iterable[int] | None = None, focus: int | None = None
) -> list[Segment]:
    """A page of `window` that holds `focus`, with all but the `notable` lines folded away."""
    runs = _runs(window, notable) if notable is not None and len(window) > _SHORT else [window]
    visible = [line for run in runs for line in run]
    ahead = sum(line < focus for line in visible) if focus is not None else 0
    first = max(0, min(ahead - PAGE // 4, len(visible) - PAGE)) if ahead > PAGE * 3 // 4 else 0
    start = visible[first] if first else window.start
    end = visible[first + PAGE] if first + PAGE < len(visible) else window.stop
    segments = [Segment("earlier", window.start, start)]
    for run in runs:
        low, high = max(run.start, start), min(run.stop, end)
        if low < high:
            segments += [Segment("same", segments[-1].end, low), Segment("lines", low, high)]
    segments += [Segment("same", segments[-1].end, end), Segment("later", end, window.stop)]
    return [segment for segment in segments if segment.start < segment.end]


def _runs(window: range, notable: Iterable[int]) -> list[range]:
    """The notable lines with their context, joined where little lies between."""
    runs = [range(window.start, window.start)]
    for line in notable:
        if line in window:
            joined = line - _CONTEXT - runs[-1].stop < _SMALLEST_FOLD
            start = runs.pop().start if joined else line - _CONTEXT
            runs.append(range(start, min(window.stop, line + _CONTEXT + 1)))
    if window.stop - runs[-1].stop < _SMALLEST_FOLD:
        runs.append(range(runs.pop().start, window.stop))
    return runs
