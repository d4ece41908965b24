"""The source's frames and variables at a row of some stage."""

from collections.abc import Sequence
from typing import NamedTuple

from compiler.compilation import compile
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import LanguageName, Options


class Variable(NamedTuple):
    name: str
    type: str
    text: str
    available: bool
    where: str = ""
    registers: tuple[str, ...] = ()
    memory: tuple[tuple[int, int], ...] = ()
    values: tuple[int, ...] = ()


class SourceFrame(NamedTuple):
    function: str
    line: int | None
    inlined: bool
    variables: list[Variable]


class Frame(NamedTuple):
    function: str
    row: int
    state: object


class Described(NamedTuple):
    frames: list[list[SourceFrame]]
    globals: list[Variable]


class Variables:
    def __init__(self, lines: dict[tuple[str, int], int]) -> None:
        self._lines = lines

    def describe(self, frames: Sequence[Frame]) -> Described:
        found = [
            [SourceFrame(name, self._lines.get((name, row)), False, [])] for name, row, _ in frames
        ]
        return Described(found, [])


def find_variables(
    source: str,
    options: Options,
    key: str,
    *,
    language: LanguageName | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Variables:
    listings = compile(source, options, language=language, limits=limits).trace.listings(key)
    return Variables(
        {(each.name, row.id): row.span.line for each in listings for row in each.rows() if row.span}
    )
