"""Makes equal types, and equal constants, one object."""

from typing import Any, TypeVar
from weakref import WeakValueDictionary

_T = TypeVar("_T")
# Weak, so that a long-lived worker frees the types and constants of earlier programs.
_interned: WeakValueDictionary[tuple[Any, ...], Any] = WeakValueDictionary()


def intern(kind: type[_T], *parts: Any) -> _T:
    """`kind(*parts)`, or the equal object that exists already."""
    key = (kind, *parts)
    found: _T | None = _interned.get(key)
    if found is None:
        found = _interned[key] = kind(*parts)
    return found
