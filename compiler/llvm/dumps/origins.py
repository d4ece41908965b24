"""Carries rows' identities through LLVM, disguised as debug line numbers.

Each instruction goes in with a line number of its own. LLVM keeps it on whatever it makes of that
instruction, and prints it in dumps and in `.loc` directives, from which we know the row again.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from itertools import count, repeat
from typing import NamedTuple

from compiler.ir.nodes import Module
from compiler.trace.rows import Listing, Origin, Row

FILE = "row"  # what LLVM prints before the number
_FIRST_NODE = 10_000_000  # clear of the metadata that the module has already
_FIRST_MACHINE_ID = 10_000_000  # no function within the limits has as many rows
_DEEPEST_INLINING = 8
_INLINED = re.compile(r"^(!\d+)( = (?:distinct )?!DILocation\(.*inlinedAt: )(!\d+)", re.MULTILINE)


class Source(NamedTuple):
    function: str
    row: Row

    @property
    def origins(self) -> tuple[Origin, ...]:
        """Those of something made from this row."""
        return ((self.function, self.row.id), *self.row.origins)


class Sources:
    """The rows that went in, by line number. Line 0 means that LLVM knows none.

    `latest` has each function's IR as it last was. New rows draw their ids from here.

    The `unnumbered` functions, a library's, go in without numbers. When LLVM inlines such code it
    gives it the number of the call, and so a line of the user's.
    """

    def __init__(self, listings: Iterable[Listing], unnumbered: Iterable[str] = ()) -> None:
        self._unnumbered = set(unnumbered)
        self._listings = list(listings)
        self.latest = {listing.name: listing for listing in self._listings}
        self._real_names: dict[str, str] = {}
        self._first_lines: dict[str, int] = {}
        self._rows: list[Source | None] = [None]
        self._next_ids: dict[str, int] = {}
        self._first_id = 1
        for name, listing in self.latest.items():
            self._first_lines[name] = len(self._rows)
            self._rows += [Source(name, row) for row in listing.rows()]
            ids = [row.id for row in (*listing.params, *listing.rows())]
            ids += [block.id for block in listing.blocks]
            self._next_ids[name] = max(ids) + 1

    def __getitem__(self, line: int) -> Source | None:
        return self._rows[line] if line < len(self._rows) else None

    def lines(self, function: str) -> Iterator[int]:
        """The number of each of its rows in turn."""
        return repeat(0) if function in self._unnumbered else count(self._first_lines[function])

    def is_numbered(self, function: str) -> bool:
        return function not in self._unnumbered

    def adopt(self, module: Module, aliases: Mapping[str, str]) -> None:
        """The listings are this module's, some of whose functions LLVM knows by an alias."""
        self._next_ids |= {function.name: function.next_id for function in module.definitions()}
        self._real_names = {alias: name for name, alias in aliases.items()}

    def real_name(self, symbol: str) -> str:
        return self._real_names.get(symbol, symbol)

    def new_id(self, function: str) -> int:
        id_ = self._next_ids.get(function, self._first_id)
        self._next_ids[function] = id_ + 1
        return id_

    def for_machine_passes(self) -> "Sources":
        """With ids of their own to give out, so that the assembly's do not depend on whether those
        passes were dumped."""
        other = copy(self)
        other._next_ids, other._first_id = {}, _FIRST_MACHINE_ID
        return other

    def text(
        self,
        header: Callable[[Listing], str],
        instruction: Callable[[Listing, Row, int], str],
    ) -> str:
        """The functions, numbered. The callbacks spell each line; an empty one is left out."""
        unit, file, flag, type_ = (f"!{_FIRST_NODE + i}" for i in range(4))
        lines, nodes, number = [], [], 0
        for index, listing in enumerate(self._listings):
            scope = f"!{_FIRST_NODE + 4 + index}"
            nodes.append(
                f'{scope} = distinct !DISubprogram(name: "f", file: {file}, unit: {unit}, '
                f"type: {type_}, spFlags: DISPFlagDefinition)"
            )
            numbered = listing.name not in self._unnumbered
            lines.append(f"{header(listing)}{f' !dbg {scope}' * numbered} {{")
            for block in listing.blocks:
                lines.append(f"{block.label}:")
                for row in block.rows:
                    number += 1
                    if text := instruction(listing, row, number):
                        location = f", !dbg !DILocation(line: {number}, scope: {scope})"
                        lines.append(f"  {text}{location * numbered}")
            lines.append("}")
        nodes += [
            f"{unit} = distinct !DICompileUnit(language: DW_LANG_C, file: {file}, "
            "emissionKind: DebugDirectivesOnly)",
            f'{file} = !DIFile(filename: "{FILE}", directory: "")',
            f'{flag} = !{{i32 2, !"Debug Info Version", i32 3}}',
            f"{type_} = !DISubroutineType(types: !{{}})",
            f"!llvm.dbg.cu = !{{{unit}}}",
            f"!llvm.module.flags = !{{{flag}}}",
        ]
        return "\n".join([*lines, *nodes, ""])


def shorten_inlining(module: str) -> str:
    """Make what was inlined through very many calls look as if the outermost had inlined it.

    We read only a location's own line, but LLVM's dumps spell out every call that led to it.
    """
    call_of = {match[1]: match[3] for match in _INLINED.finditer(module)}

    def shortened(match: re.Match[str]) -> str:
        call, depth = match[3], 1
        while call in call_of:
            call, depth = call_of[call], depth + 1
        return f"{match[1]}{match[2]}{call}" if depth > _DEEPEST_INLINING else match[0]

    return _INLINED.sub(shortened, module)
