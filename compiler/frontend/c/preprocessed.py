"""Reads the preprocessor's output, and keeps the lines that come from the user's file."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping

from compiler.frontend.c.places import Places
from compiler.support.diagnostics import Span
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import BlockRows, Listing, Row

_MARKER = re.compile(r'\n# (\d+) "(.*)"[ \d]*(?=\n)')


def preprocessed_snapshot(text: str, places: Places, functions: Mapping[str, Span]) -> Snapshot:
    """Each function has its own lines and those above it, so together they are the whole text."""
    ends: dict[int, str] = {}  # by last line; a function inside another has no listing
    reached = 0
    for symbol, span in functions.items():
        if span.end_line > reached:
            reached = span.end_line
            ends[reached] = symbol
    lines = list(_users_lines(text, places))
    if not ends:
        return Snapshot("tokens", "".join(f"{line}\n" for _, line in lines), [])
    last_lines = list(ends)
    rows: dict[str, list[Row]] = {symbol: [] for symbol in ends.values()}
    for id_, (number, line) in enumerate(lines, 1):
        owner = ends[last_lines[min(bisect_left(last_lines, number), len(ends) - 1)]]
        rows[owner].append(Row(id_, line, span=places.whole_line(number)))
    listings = [
        Listing(symbol, "", [BlockRows(0, "", own)], span=functions[symbol])
        for symbol, own in rows.items()
    ]
    return Snapshot("tokens", "", listings)


def _users_lines(text: str, places: Places) -> Iterator[tuple[int, str]]:
    _, *pieces = _MARKER.split(f"\n{text}")
    for first, file, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if places.is_users(file):
            for claimed, line in enumerate(body.split("\n")[1:], int(first)):
                if line.strip() and (number := places.line(file, claimed)):
                    yield number, line
