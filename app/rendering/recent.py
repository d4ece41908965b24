"""Keeps the latest results of a function of chunks, bounded by the size of those chunks."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import TypeVar, TypeVarTuple, cast

from app.service.cache import Cache
from compiler.support.limits import MIB

_Chunks = TypeVarTuple("_Chunks")
_T = TypeVar("_T")

_PACKED_BYTES = MIB  # rows take some twenty times the room of their chunk


def keep_recent(function: Callable[[*_Chunks], _T]) -> Callable[[*_Chunks], _T]:
    """Each argument is a chunk or None."""
    kept: Cache[_T] = Cache(_PACKED_BYTES)
    lock = Lock()  # slow views run in threads

    @wraps(function)
    def recall(*chunks: *_Chunks) -> _T:
        with lock:
            result = kept.get(chunks)
        if result is None:
            result = function(*chunks)
            size = sum(len(cast(bytes, chunk)) for chunk in chunks if chunk)
            with lock:
                kept.put(chunks, result, size)
        return result

    return recall
