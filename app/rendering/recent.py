"""Memoises a function of a trace's chunks. A result counts as large as the chunks it came from."""

from collections.abc import Callable
from operator import itemgetter
from threading import Lock
from typing import TypeVar, TypeVarTuple, cast

from cachetools import cached

from app.service.cache import byte_cache
from compiler.support.limits import MIB

_Chunks = TypeVarTuple("_Chunks")
_T = TypeVar("_T")

_PACKED_BYTES = MIB  # rows take some twenty times the room of their chunk


def keep_recent(function: Callable[[*_Chunks], _T]) -> Callable[[*_Chunks], _T]:
    """Each argument is a chunk or None."""

    # The lock is for slow views, which run in threads.
    @cached(byte_cache(_PACKED_BYTES, itemgetter(1)), lock=Lock())
    def with_size(*chunks: *_Chunks) -> tuple[_T, int]:
        return function(*chunks), sum(len(cast(bytes, chunk)) for chunk in chunks if chunk)

    return lambda *chunks: with_size(*chunks)[0]
