"""What the user has selected, as static/src/core/selection.js writes it: `IDS@SPAN@VALUE`."""

from contextlib import suppress
from typing import NamedTuple, Self

from compiler.trace.rows import BlockRows, Row


class Selection(NamedTuple):
    function: str  # ids count per function
    ids: tuple[int, ...] = ()  # the row or block, then what it was made from
    line: int | None = None  # in the source
    value: str = ""  # as the listing spells it

    @classmethod
    def parse(cls, text: str, function: str) -> Self:
        ids, span, value = [*text.split("@", 2), "", ""][:3]
        line = next(iter(_numbers(span.split(":"))), None)
        return cls(function, _numbers(ids.split(",")), line, value)

    def is_origin_of(self, item: Row | BlockRows) -> bool:
        return any(name == self.function and id_ in self.ids for name, id_ in item.origins)

    def covers(self, row: Row) -> bool:
        if self.ids:
            return row.id in self.ids or self.is_origin_of(row)
        return row.span is not None and row.span.line == self.line


def _numbers(words: list[str]) -> tuple[int, ...]:
    found = []
    for word in words:
        with suppress(ValueError):  # such as an id of the other target's listing
            found.append(int(word))
    return tuple(found)
