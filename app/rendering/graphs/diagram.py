"""What a graph shows, before it has any geometry: boxes of lines, arrows, and groups of boxes."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.trace.rows import BlockRows, Row

Link = tuple[int, int]  # an edge, as the ids of its two blocks

# In pixels. The font is monospaced, so sizes need no measuring.
CHARACTER, LABEL_CHARACTER, LINE, HEAD, PADDING = 7.2, 6.3, 17, 22, 12


class Line(NamedTuple):
    text: str
    style: str = ""  # CSS classes, here and below
    row: Row | None = None  # what it shows, perhaps shortened
    note: str = ""  # stands at the right


@dataclass
class Box:
    key: int
    title: str
    block: BlockRows | None = None
    lines: list[Line] = field(default_factory=list)
    style: str = ""
    aside: str = ""  # at the right of the title
    tag: str = ""  # on the border, taking no room, so that it may change and move nothing
    leads_to: int | None = None  # a stub stands for this block, which is elsewhere or left out
    width: float = 0
    height: float = 0

    def __post_init__(self) -> None:
        widths = [len(line.text) + len(line.note) + 2 * bool(line.note) for line in self.lines]
        head = len(self.title) + len(self.aside) + 2 * bool(self.aside)
        self.width = round(max(head, *widths, 5) * CHARACTER + 2 * PADDING)
        self.height = HEAD + (len(self.lines) * LINE + 8 if self.lines else 0)


class Arrow(NamedTuple):
    source: int
    target: int
    label: str = ""
    style: str = ""
    back: bool = False


class Group(NamedTuple):
    """A loop. An inner one comes after the one around it."""

    boxes: list[int]  # those in no inner group
    parent: int | None  # by position


@dataclass
class Diagram:
    title: str
    function: str
    boxes: list[Box]
    arrows: list[Arrow]
    groups: list[Group] = field(default_factory=list)

    def make_room_for(self, other: "Diagram") -> None:
        """Grow each box to its size in the other diagram, so that all steps share one layout."""
        sizes = {box.key: (box.width, box.height) for box in other.boxes}
        for box in self.boxes:
            width, height = sizes.get(box.key, (0, 0))
            box.width, box.height = max(box.width, width), max(box.height, height)


class Marks:
    """What a view adds to the bare graph, by the ids of blocks and rows."""

    def __init__(self) -> None:
        self.styles: defaultdict[int | Link, list[str]] = defaultdict(list)
        self.tags: defaultdict[int, list[str]] = defaultdict(list)
        self.notes: dict[int | Link, str] = {}  # beside a row, a block's name or an edge's label
        self.phis: dict[int, Line] = {}  # that a block does not have yet
        # Asked for only those blocks that are shown: a large function has large sets.
        self.live_in: Callable[[int], list[Line]] = lambda _: []
        self.live_out: Callable[[int], list[Line]] = lambda _: []

    def mark(self, block: int, style: str, tag: str = "") -> None:
        """Tag the block too, so that colour is never the only sign."""
        self.styles[block].append(style)
        if tag:
            self.tags[block].append(tag)

    def style(self, key: int | Link) -> str:
        return " ".join(self.styles.get(key, ()))
