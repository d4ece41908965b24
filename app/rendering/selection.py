"""What the user has selected, as static/src/core/selection.js writes it.

That is `COMPILATION/FUNCTION/IDS@SPAN@VALUE`, with the start of the compilation's id and the
function's name percent-encoded. Without those two, as in links of format 1, the ids are of the
compilation and the function that the state chooses.
"""

from contextlib import suppress
from typing import NamedTuple, Self, get_args
from urllib.parse import unquote

from compiler.support.options import TargetName
from compiler.trace.rows import BlockRows, Row


class Selection(NamedTuple):
    function: str  # ids count per function
    ids: tuple[int, ...] = ()  # the row or block, then what it was made from
    line: int | None = None  # in the source
    value: str = ""  # as the listing spells it
    foreign: tuple[TargetName, int] | None = (
        None  # a row of the other target's code, with its own ids
    )

    @classmethod
    def parse(cls, text: str, function: str, compilation: str) -> Self:
        head, span, value = [*text.split("@", 2), "", ""][:3]
        line = next(iter(_numbers(span.split(":"))), None)
        if head.count("/") == 2:
            start, name, head = head.split("/")
            if not compilation.startswith(start):
                return cls(function, line=line)
            function = unquote(name)
        ids = head.split(",")
        return cls(function, _numbers(ids), line, value, _foreign(ids[0]))

    def seen_in(self, function: str) -> "Selection":
        """In another function the ids mean nothing, but a copy keeps its place in the source."""
        return self if function == self.function else Selection(function, line=self.line)

    def is_origin_of(self, item: Row | BlockRows) -> bool:
        return any(name == self.function and id_ in self.ids for name, id_ in item.origins)

    def covers(self, row: Row | BlockRows) -> bool:
        if self.ids:
            return row.id in self.ids or self.is_origin_of(row)
        return row.span is not None and row.span.line == self.line


def _foreign(word: str) -> tuple[TargetName, int] | None:
    space, _, number = word.partition(":")
    ids = _numbers([number])
    return next(
        ((target, ids[0]) for target in get_args(TargetName) if target == space and ids), None
    )


def _numbers(words: list[str]) -> tuple[int, ...]:
    found = []
    for word in words:
        with suppress(ValueError):  # such as an id of the other target's listing
            found.append(int(word))
    return tuple(found)
