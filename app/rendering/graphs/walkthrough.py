"""An algorithm as a series of frames on one picture, with its tables beside it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from app.rendering.graphs.diagram import Diagram, Marks

_T = TypeVar("_T")

_MOST_NAMES, _MOST_ROWS = 12, 60

Piece = tuple[str, str]  # a text and its CSS classes


class TableRow(NamedTuple):
    cells: list[str]
    style: str = ""


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[TableRow]
    left_out: int = 0


class ComputedSet(NamedTuple):
    """The set that a step of a dataflow analysis works out for its block."""

    title: str  # as in "its live-in"
    names: Sequence[str]  # of all that it could hold
    bits: int


@dataclass
class Frame:
    caption: str  # with code between backticks
    marks: Marks = field(default_factory=Marks)
    focus: int | None = None
    facts: dict[str, list[str]] = field(default_factory=dict)  # the algorithm's own lists
    tables: list[Table] = field(default_factory=list)
    computed: ComputedSet | None = None
    # For an algorithm that does not work on the function's blocks:
    diagram: Diagram | None = None
    tokens: list[tuple[Piece, str]] = field(default_factory=list)  # each with a note below it
    source: dict[int, list[Piece]] = field(default_factory=dict)  # by line number


class Walkthrough(Protocol):
    def __len__(self) -> int: ...

    def frame(self, number: int) -> Frame:
        """No frame's boxes may be larger than the last one's."""
        ...


def table(
    title: str, columns: list[str], items: Sequence[_T], row: Callable[[_T], TableRow], at: int = 0
) -> Table:
    """A long one has only the rows around the item `at`."""
    first = max(0, min(at - _MOST_ROWS // 2, len(items) - _MOST_ROWS))
    rows = [row(item) for item in items[first : first + _MOST_ROWS]]
    return Table(title, columns, rows, len(items) - len(rows))


def listed(names: Iterable[str], nothing: str = "nothing") -> str:
    """As in "`a`, `b` and `c`"."""
    words = [f"`{name}`" for name in names]
    if len(words) > _MOST_NAMES:
        words[_MOST_NAMES:] = [f"{len(words) - _MOST_NAMES:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or nothing
