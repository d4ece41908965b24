"""The interference graph, drawn on a circle. A large one is shown around one of its nodes."""

from bisect import bisect_right
from collections import defaultdict
from itertools import combinations
from math import cos, degrees, sin, tau
from typing import NamedTuple

from app.rendering.graphs.shapes import shorten
from app.tabs.registers.replay import Replay, label_of, names_of
from compiler.backend.regalloc.intervals import overlap
from compiler.trace.rows import Listing

MOST_NODES = 40
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Node(NamedTuple):
    whole: int
    x: float
    y: float
    angle: float  # in degrees, clockwise from the right
    label: str
    register: str
    colour: int
    classes: str
    tip: str


class Link(NamedTuple):
    first: Node
    second: Node
    classes: str


class Graph(NamedTuple):
    nodes: list[Node]
    links: list[Link]
    total: int  # of nodes, shown or not
    radius: int


def _busiest_position(replay: Replay) -> int:
    ranges = (replay.intervals[index].ranges for index in replay.current)
    events = sorted((at, -1 if i & 1 else 1) for each in ranges for i, at in enumerate(each))
    live, best = 0, (0, 0)
    for position, change in events:
        live += change
        best = max(best, (live, -position))
    return -best[1]


def _nearest(replay: Replay, chosen: int | None) -> list[int]:
    """The chosen value and those live closest to where it begins, or to the highest pressure."""
    intervals = replay.intervals
    centre = _busiest_position(replay) if chosen is None else intervals[chosen].ranges[0]

    def distance(index: int) -> int:
        ranges = intervals[index].ranges
        at = bisect_right(ranges, centre)
        if index == chosen or at & 1:
            return -(index == chosen)
        return min(abs(border - centre) for border in ranges[max(at - 1, 0) : at + 1]) + 1

    shown = sorted(replay.current, key=distance)[:MOST_NODES]
    return sorted(shown, key=lambda index: intervals[index].ranges[0])


def _labels(replay: Replay) -> dict[int, str]:
    """A piece has a star. Those that would share a label are numbered, the same at every step."""
    alike = defaultdict(list)
    for index, interval in sorted(enumerate(replay.intervals), key=lambda each: each[1].ranges):
        alike[shorten(label_of(interval), 8), "*" * (interval.whole != index)].append(index)
    return {
        index: name + str(number).translate(_SUBSCRIPTS) * (len(indices) > 1) + star
        for (name, star), indices in alike.items()
        for number, index in enumerate(indices, 1)
    }


def interference_graph(replay: Replay, listing: Listing, chosen: int | None) -> Graph:
    intervals, shown = replay.intervals, _nearest(replay, chosen)
    marked = {index for index in shown if chosen in (index, intervals[index].whole)}
    labels = _labels(replay)
    nodes, radius = {}, max(100, 5 * len(shown))
    for place, index in enumerate(shown):
        interval, angle = intervals[index], tau * (place / len(shown) - 0.25)
        register = replay.register.get(index, "")
        nodes[index] = Node(
            interval.whole,
            round(radius * cos(angle), 1),
            round(radius * sin(angle), 1),
            round(degrees(angle), 1),
            labels[index],
            register,
            replay.colour(index),
            " current" * (index in marked) + " aside" * (index in replay.set_aside),
            names_of(interval) + (f" in {register}: {replay.reason[index]}" if register else ""),
        )
    moves = replay.allocation.moves
    copies = {2 * index for index, row in enumerate(listing.rows()) if row.opcode in moves}
    touched = {i: {point & ~1 for point in intervals[i].points} & copies for i in shown}
    links = []
    for first, second in combinations(shown, 2):
        if intervals[first].register_class != intervals[second].register_class:
            continue
        meet = overlap(intervals[first].ranges, intervals[second].ranges)
        if meet or touched[first] & touched[second]:
            classes = "conflict" if meet else "copy"
            classes += " current" * (not marked.isdisjoint((first, second)))
            classes += " aside" * (not replay.set_aside.isdisjoint((first, second)))
            links.append(Link(nodes[first], nodes[second], classes))
    return Graph(list(nodes.values()), links, len(replay.current), radius)
