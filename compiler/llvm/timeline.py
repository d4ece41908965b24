"""Sorts LLVM's `-print-changed` log into stages.

LLVM takes one function through many passes before it starts on the next, and one loop through
several. A stage is one pass over all functions, so we count how far down the pipeline each
function is, and gather the dumps made at the same point. Every function's own history keeps its
order; only an inlined callee looks further along in its caller than it is by itself.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

_BANNER = re.compile(r"^\*\*\* IR (.*) \*\*\*$", re.MULTILINE)
_PASS = re.compile(r"Dump After (.*?) on (.*?)( omitted because no change)?")
_MACHINE_PASS = re.compile(r"(.*) \(([\w-]+)\)")


class Step(NamedTuple):
    name: str
    title: str  # LLVM's longer name, if it has one
    functions: dict[str, str]  # the text of those that changed
    module: str | None = None  # or of everything, after a pass on the whole module


def steps(log: str, split: Callable[[str], Iterable[tuple[str, str]]]) -> list[Step]:
    """`split` gives the name and text of each function in a dump."""
    found: dict[tuple[int, int, int, str], Step] = {}
    era = 0  # module passes so far
    position: Counter[str] = Counter()  # function passes since
    inner: dict[str, tuple[int, str]] = {}  # loop and call-graph passes since, and the last one
    pieces = _BANNER.split(log)
    for banner, text in zip(pieces[1::2], pieces[2::2], strict=True):
        if not (event := _PASS.fullmatch(banner)):
            continue
        title, unit, unchanged = event.groups()
        if unit == "[module]":
            era += 1
            position.clear()
            inner.clear()
            if not unchanged:
                found[era, 0, 0, title] = Step(*_names(title), {}, text)
            continue
        nested = unit.startswith(("(", "loop %"))
        if not nested:
            position[unit] += 1
            inner.pop(unit, None)
        for function, body in () if unchanged else split(text):
            count, last = inner.get(function, (0, ""))
            if nested:
                count += title != last
                inner[function] = (count, title)
            key = (era, position[function] + 1, count, title)
            if key not in found:
                found[key] = Step(*_names(title), {})
            found[key].functions[function] = body
    return [found[key] for key in sorted(found)]


def _names(title: str) -> tuple[str, str]:
    if named := _MACHINE_PASS.fullmatch(title):
        return named[2], named[1]
    if " " in title and "<" not in title:
        return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-"), title
    return re.split(r"\W", title.removeprefix("llvm::"))[0].removesuffix("Pass"), ""
