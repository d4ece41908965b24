"""Lines up two versions of a function.

Within one compilation a row keeps its id, so matching is exact: the longest run of ids that kept
their order is the backbone, and any other surviving row has moved. Two compilations share no ids,
so they are matched by text with the names of values left out.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from app.rendering.markup import Syntax, is_label, tokens
from compiler.trace.rows import Row

Kind = Literal["same", "changed", "added", "removed", "moved"]
Match = tuple[int, int]  # positions before and after

_LARGEST_GAP = 100_000  # rows before times rows after; difflib is quadratic
_LOCAL_NAME = re.compile(r'%(?:"[^"]*"|[-\w.$]+)|\.L[\w.$]+')


class Pair(NamedTuple):
    """A line of a diff. A moved row makes two: one where it was and one where it is."""

    kind: Kind
    before: Row | None
    after: Row | None


def align_by_id(before: list[Row], after: list[Row], function: str) -> list[Pair]:
    was = {row.id: position for position, row in enumerate(before)}
    now = {row.id for row in after}
    survivors = [(was[row.id], position) for position, row in enumerate(after) if row.id in was]
    pairs = []
    for old, new, match in _walk(before, after, _longest_in_order(survivors)):
        if old or new:
            gone = {row.id: position for position, row in enumerate(old) if row.id not in now}
            for left, right, heir in _walk(old, new, _replacements(gone, new, was, function)):
                pairs += [Pair("moved" if row.id in now else "removed", row, None) for row in left]
                pairs += [Pair("moved" if row.id in was else "added", None, row) for row in right]
                pairs += [Pair("changed", *heir)] if heir else []
        if match:
            is_same = match[0].text.lstrip() == match[1].text.lstrip()  # at any depth of a tree
            pairs.append(Pair("same" if is_same else "changed", *match))
    return pairs


def _replacements(
    gone: dict[int, int], rows: list[Row], old_ids: Container[int], function: str
) -> list[Match]:
    """New rows that stand where the row that they were made from stood."""
    matches = []
    for position, row in enumerate(rows if gone else ()):
        sources = [id_ for name, id_ in row.origins if name == function and id_ in gone]
        if sources and row.id not in old_ids:
            matches.append((gone.pop(sources[0]), position))
    return _longest_in_order(matches)


def align_by_text(before: list[Row], after: list[Row]) -> list[Pair]:
    old, new = [_shape(row) for row in before], [_shape(row) for row in after]
    matches: list[Match] = []
    i = j = 0
    for next_i, next_j in [*_landmarks(old, new), (len(old), len(new))]:
        if 0 < (next_i - i) * (next_j - j) <= _LARGEST_GAP:
            gap = SequenceMatcher(None, old[i:next_i], new[j:next_j], autojunk=False)
            for a, b, size in gap.get_matching_blocks():
                matches += [(i + a + n, j + b + n) for n in range(size)]
        matches.append((next_i, next_j))
        i, j = next_i + 1, next_j + 1
    pairs = []
    for left, right, match in _walk(before, after, matches[:-1]):
        pairs += [Pair("changed", a, b) for a, b in zip(left, right, strict=False)]
        pairs += [Pair("removed", row, None) for row in left[len(right) :]]
        pairs += [Pair("added", None, row) for row in right[len(left) :]]
        if match:
            pairs.append(Pair("same", *match))
    return pairs


def changed_tokens(
    before: Row, after: Row, syntax: Syntax, *, ignore_names: bool = False
) -> tuple[frozenset[int], frozenset[int]]:
    """The positions of the tokens that only `before` has, and of those that only `after` has."""
    old, new = (
        [_LOCAL_NAME.sub("%", text) if ignore_names else text for _, text in tokens(row, syntax)]
        for row in (before, after)
    )
    if len(old) == len(new):
        differing = frozenset(i for i, text in enumerate(old) if text != new[i])
        return differing, differing
    edits = [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    return (
        frozenset(i for _, start, end, _, _ in edits for i in range(start, end)),
        frozenset(i for _, _, _, start, end in edits for i in range(start, end)),
    )


def _shape(row: Row) -> str:
    return ":" if is_label(row) else _LOCAL_NAME.sub("%", row.text)


def _landmarks(old: list[str], new: list[str]) -> list[Match]:
    """Anchors for the diff: the runs of three lines that occur exactly once on each side."""
    if old == new:
        return [(i, i) for i in range(len(old))]
    if len(old) * len(new) <= _LARGEST_GAP:
        return []
    was, now = _unique_runs(old), _unique_runs(new)
    return _longest_in_order([(was[run], j) for run, j in now.items() if run in was])


def _unique_runs(lines: list[str]) -> dict[tuple[str, str, str], int]:
    runs = list(zip(lines, lines[1:], lines[2:], strict=False))
    counts = Counter(runs)
    return {run: position for position, run in enumerate(runs) if counts[run] == 1}


def _longest_in_order(matches: list[Match]) -> list[Match]:
    """The longest subsequence of matches that is in order on both sides (patience sorting)."""
    if matches == sorted(matches):
        return matches
    tops: list[int] = []
    top_indices = [-1]
    previous = []
    for index, (position, _) in enumerate(matches):
        pile = bisect_left(tops, position)
        previous.append(top_indices[pile])
        tops[pile : pile + 1] = [position]
        top_indices[pile + 1 : pile + 2] = [index]
    chain, index = [], top_indices[-1]
    while index >= 0:
        chain.append(matches[index])
        index = previous[index]
    return chain[::-1]


def _walk(
    before: list[Row], after: list[Row], matches: Sequence[Match]
) -> Iterator[tuple[list[Row], list[Row], tuple[Row, Row] | None]]:
    """Each match with the unmatched rows ahead of it, then the rows after the last match."""
    i = j = 0
    for next_i, next_j in matches:
        yield before[i:next_i], after[j:next_j], (before[next_i], after[next_j])
        i, j = next_i + 1, next_j + 1
    yield before[i:], after[j:], None
