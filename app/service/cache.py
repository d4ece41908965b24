"""An LRU cache whose capacity is in bytes."""

from collections.abc import Callable
from typing import Any, TypeVar

from cachetools import LRUCache

_T = TypeVar("_T")

_ENTRY_BYTES = 512  # what the key and the bookkeeping cost


def byte_cache(capacity: int, size_of: Callable[[_T], int]) -> LRUCache[Any, _T]:
    """cachetools refuses a value larger than the cache. Someone is looking at that value, so it
    counts as exactly filling the cache instead."""
    capacity = max(capacity, 1)
    return LRUCache(capacity, lambda value: min(size_of(value) + _ENTRY_BYTES, capacity))
