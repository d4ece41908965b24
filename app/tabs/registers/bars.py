"""Live intervals as bars, for some lines of a listing. Heights count lines."""

from typing import NamedTuple

from app.rendering.markup import label_row
from app.tabs.registers.replay import Replay, label_of, names_of
from compiler.trace.rows import Listing, Row

Stretch = tuple[float, float]  # top and bottom


class Bar(NamedTuple):
    whole: int
    stretches: list[Stretch]
    kind: str  # "register", "stack", "unspilled", "rebuilt", "waiting" or "hole"
    colour: int = 0
    text: str = ""
    tip: str = ""
    is_current: bool = False


class Column(NamedTuple):
    title: str
    whole: int | None  # None for a register's column
    bars: list[Bar]
    marks: list[tuple[float, bool]]  # where it is read, or with True written


class Window:
    """Some lines of a listing, labels included, and the positions that fall on them."""

    def __init__(self, listing: Listing, around: int | None, first: int, size: int) -> None:
        """Start at line `first`; or, given the position `around`, a little above that."""
        lines: list[Row] = []
        self.line_of: list[int] = []  # by the index of an instruction
        for block in listing.blocks:
            lines.append(label_row(block))
            self.line_of += range(len(lines), len(lines) + len(block.rows))
            lines += block.rows
        if around is not None:
            first = self.line_of[around >> 1] // (size // 2) * (size // 2) - 4
        self.total = len(lines)
        self.first = 0 if self.total <= size else max(0, min(first, self.total - size))
        self.lines = lines[self.first : self.first + size]

    def height(self, position: int) -> float:
        """A row reads in its upper half and writes in its lower half."""
        return self.line_of[position >> 1] - self.first + (position & 1) / 2

    def stretches(self, ranges: list[int]) -> list[Stretch]:
        found: list[Stretch] = []
        for index in range(0, len(ranges), 2):
            top = max(self.height(ranges[index]), 0)
            bottom = min(self.height(ranges[index + 1] - 1) + 0.5, len(self.lines))
            if top < bottom and ranges[index] < ranges[index + 1]:
                joins = index and found and ranges[index - 1] == ranges[index]
                found.append((found.pop()[0] if joins else top, bottom))
        return found

    def marks(self, points: list[int]) -> list[tuple[float, bool]]:
        marks = [(self.height(point) + 0.25, bool(point & 1)) for point in dict.fromkeys(points)]
        return [mark for mark in marks if 0 <= mark[0] < len(self.lines)]


def _bar(replay: Replay, index: int, window: Window, text: str) -> Bar:
    interval, register = replay.intervals[index], replay.register.get(index)
    fate = f"in {register}: {replay.reason[index]}" if register else "has no register yet"
    return Bar(
        interval.whole,
        window.stretches(interval.ranges),
        "register" if register else "waiting",
        replay.colour(index),
        text,
        f"{names_of(interval)} {fate}",
        replay.step is not None and replay.step.interval == index,
    )


def _in_memory(replay: Replay, whole: int, window: Window, text: str = "") -> Bar:
    interval = replay.intervals[whole]
    if interval.slot:
        kind = "unspilled" if interval.slot in replay.removed_slots else "stack"
        where = f"in {replay.slot_of(interval)}".replace("`", "")
    else:
        kind, where = "rebuilt", "recomputed at each use"
    return Bar(
        whole,
        window.stretches(interval.ranges),
        kind,
        text=text,
        tip=f"{names_of(interval)} {where}: {replay.reason[whole]}",
        is_current=replay.step is not None and replay.step.interval == whole,
    )


def by_value(replay: Replay, window: Window) -> list[Column]:
    columns = {}
    for index, interval in enumerate(replay.intervals):
        if interval.whole == index and window.stretches(interval.ranges):
            bars = [Bar(index, window.stretches(interval.ranges[1:-1]), "hole")]
            if index in replay.split:
                bars.append(_in_memory(replay, index, window))
            columns[index] = Column(label_of(interval), index, bars, window.marks(interval.points))
    for index in replay.current:
        if column := columns.get(replay.intervals[index].whole):
            column.bars.append(_bar(replay, index, window, replay.register.get(index, "")))
    return list(columns.values())


def by_register(replay: Replay, window: Window) -> list[Column]:
    """A column for each register, then one for each stack slot."""
    bars: dict[str, list[Bar]] = {register: [] for register in replay.allocation.registers}
    for index, register in replay.register.items():
        bars[register].append(_bar(replay, index, window, label_of(replay.intervals[index])))
    for index in sorted(replay.split):
        interval = replay.intervals[index]
        if interval.whole == index and interval.slot:
            bar = _in_memory(replay, index, window, label_of(interval))
            bars.setdefault(interval.slot, []).append(bar)
    shown = {title: [bar for bar in column if bar.stretches] for title, column in bars.items()}
    return [Column(title, None, column, []) for title, column in shown.items() if column]
