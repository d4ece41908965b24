"""A cache that holds at most so many bytes, and forgets what was used longest ago."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

_T = TypeVar("_T")

_ENTRY_BYTES = 512  # what the key and the bookkeeping cost


class Cache(Generic[_T]):
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, tuple[_T, int]] = OrderedDict()
        self.size = 0

    def get(self, key: Hashable) -> _T | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: _T, size: int) -> None:
        """The newest entry stays even if it is too large: someone is looking at it."""
        self.size -= self._entries.pop(key, (None, 0))[1]
        self._entries[key] = (value, size + _ENTRY_BYTES)
        self.size += size + _ENTRY_BYTES
        while self.size > self._capacity and len(self._entries) > 1:
            self.size -= self._entries.popitem(last=False)[1][1]
