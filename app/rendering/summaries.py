"""Small facts about a trace's chunks, kept for as long as the trace itself is."""

from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

from compiler.trace.chunks import ChunkId
from compiler.trace.manifest import Trace

_T = TypeVar("_T")


def summary(summarise: Callable[[bytes], _T]) -> Callable[[Trace, ChunkId], _T]:
    """Turns a function of a chunk's bytes into one of a trace and a chunk's id."""
    by_trace: WeakKeyDictionary[Trace, dict[ChunkId, _T]] = WeakKeyDictionary()

    def recall(trace: Trace, chunk: ChunkId) -> _T:
        known = by_trace.setdefault(trace, {})
        if chunk not in known:
            known[chunk] = summarise(trace.chunks[chunk])
        return known[chunk]

    return recall
