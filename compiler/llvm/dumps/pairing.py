"""Finds for each line of a dump the line before the pass that is most like it.

That is one with the same text from the same source row, else the same name, else the same opcode
from the same source row, else in machine code the same virtual register.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

from compiler.llvm.dumps.dumped import NUMBERED, DumpedBlock, Line
from compiler.trace.rows import Row

# Neither a number, which LLVM gives out anew, nor a physical register, which many lines write.
_NAMED = re.compile(r"%(?!\d+$)")
_VIRTUAL = re.compile(r"%\d+:")  # with its class; unlike a value of IR, it keeps its number
_UNPAIRED = Row(0, "")

_without_numbers = lru_cache(1 << 14)(partial(NUMBERED.sub, ""))

# Many blocks have lines that read the same. Each looks in its own block first, or it would seem
# to have moved.
_HOME_FIRST, _ANYWHERE = (True, False), (False,)
_LIKENESSES: tuple[tuple[Callable[[Line], Hashable], tuple[bool, ...]], ...] = (
    (attrgetter("source", "text"), _HOME_FIRST),
    (lambda line: (line.source, _without_numbers(line.text)), _HOME_FIRST),
    (lambda line: line.defs if line.defs and _NAMED.match(line.defs[0]) else None, _ANYWHERE),
    (lambda line: (line.source, line.opcode) if line.source else None, _ANYWHERE),
    (lambda line: line.source or None, _ANYWHERE),
    (lambda line: line.defs[:1] if _VIRTUAL.match(line.text) else None, _ANYWHERE),
)


class Known(NamedTuple):
    """A block with a row for each line."""

    dumped: DumpedBlock
    rows: list[Row]


_Old = tuple[str, Line, Row]  # the first is its block's home


def inherit_rows(
    gone: list[Known], blocks: list[DumpedBlock], make_row: Callable[[Line, Row | None], Row]
) -> list[Known]:
    """`blocks` replace those that are `gone`. A line that is as it was keeps its row; for another,
    `make_row` is given the row of the line that it is most like."""
    by_home: defaultdict[str, list[Known]] = defaultdict(list)
    for known in reversed(gone):
        by_home[known.dumped.home].append(known)
    after = [Known(block, _unchanged_rows(block, by_home[block.home])) for block in blocks]
    places = [(new, at) for new in after for at, row in enumerate(new.rows) if row is _UNPAIRED]
    if not places:
        return after
    kept = {row.id for new in after for row in new.rows if row is not _UNPAIRED}
    olds = [
        (known.dumped.home, line, row)
        for known in gone
        for line, row in zip(known.dumped.lines, known.rows, strict=True)
        if row.id not in kept
    ]
    news = [(new.dumped.home, new.dumped.lines[at]) for new, at in places]
    for (new, at), (_, line), old in zip(places, news, _pair_up(olds, news), strict=True):
        new.rows[at] = old[2] if old and old[1] == line else make_row(line, old[2] if old else None)
    return after


def _unchanged_rows(block: DumpedBlock, forerunners: list[Known]) -> list[Row]:
    """Most lines are still in their block, and this finds them many times as fast as `_pair_up`."""
    if not forerunners:
        return [_UNPAIRED] * len(block.lines)
    old = forerunners.pop()
    rows = dict(zip(old.dumped.lines, old.rows, strict=True))
    if len(rows) == len(old.rows):
        return [*map(rows.pop, block.lines, repeat(_UNPAIRED))]
    twins: defaultdict[Line, list[Row]] = defaultdict(list)
    for line, row in zip(reversed(old.dumped.lines), reversed(old.rows), strict=True):
        twins[line].append(row)
    return [each.pop() if each else _UNPAIRED for each in map(twins.get, block.lines)]


def _pair_up(olds: list[_Old], news: list[tuple[str, Line]]) -> list[_Old | None]:
    found: list[_Old | None] = [None] * len(news)
    waiting, unmatched = [*range(len(news))], dict(enumerate(reversed(olds)))
    for likeness, searches in _LIKENESSES:
        if not (waiting and unmatched):
            break
        keys = {at: key for at, old in unmatched.items() if (key := likeness(old[1]))}
        offered = {*keys.values()}
        hopeful = [
            (index, key) for index in waiting if (key := likeness(news[index][1])) in offered
        ]
        for at_home in searches:
            if not hopeful:
                break
            candidates: defaultdict[Hashable, list[int]] = defaultdict(list)
            for at, key in keys.items():
                if at in unmatched:
                    candidates[(unmatched[at][0], key) if at_home else key].append(at)
            for index, key in hopeful:
                if alike := candidates.get((news[index][0], key) if at_home else key):
                    found[index] = unmatched.pop(alike.pop())
            hopeful = [each for each in hopeful if not found[each[0]]]
        waiting = [index for index in waiting if not found[index]]
    return found
