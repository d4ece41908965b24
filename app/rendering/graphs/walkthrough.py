"""An algorithm as a series of frames on one graph."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from app.rendering.graphs.diagram import Marks

_MOST_NAMES = 12


@dataclass
class Frame:
    caption: str  # with code between backticks
    marks: Marks
    focus: int | None = None
    facts: dict[str, list[str]] = field(default_factory=dict)  # the algorithm's own lists


class Walkthrough(Protocol):
    def __len__(self) -> int: ...

    def frame(self, number: int) -> Frame:
        """No frame's boxes may be larger than the last one's."""
        ...


def listed(names: Iterable[str], nothing: str = "nothing") -> str:
    """As in "`a`, `b` and `c`"."""
    words = [f"`{name}`" for name in names]
    if len(words) > _MOST_NAMES:
        words[_MOST_NAMES:] = [f"{len(words) - _MOST_NAMES:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or nothing
