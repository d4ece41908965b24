"""Gives the lines of LLVM's dumps ids that last from pass to pass, so that diffs can match them.

LLVM has no such ids. A line takes that of the line before the pass that is most like it: the same
text from the same source row, else the same name, else the same opcode from the same source row.
"""

import re
from collections import deque
from collections.abc import Callable, Hashable
from typing import NamedTuple

from msgspec.structs import replace

from compiler.llvm.origins import Sources
from compiler.trace.rows import BlockRows, Edge, Listing, Row


class Line(NamedTuple):
    text: str
    opcode: str
    defs: tuple[str, ...]
    uses: tuple[str, ...]
    source: int  # see origins.py


class DumpedBlock(NamedTuple):
    label: str
    lines: list[Line]
    edges: list[tuple[str, str]]  # the target's label, and the edge's
    ir_label: str = ""  # of the block that a machine block came from


class Dumped(NamedTuple):
    name: str
    header: str
    blocks: list[DumpedBlock]
    footer: str = ""
    params: tuple[Line, ...] = ()


NUMBERED = re.compile(r"(?<=%)\d+(?![\w.$-])")

_LIKENESSES: tuple[Callable[[Line], Hashable], ...] = (
    lambda line: (line.source, line.text),
    lambda line: (line.source, NUMBERED.sub("", line.text)),
    lambda line: line.defs if line.defs and not NUMBERED.search(line.defs[0]) else None,
    lambda line: (line.source, line.opcode) if line.source else None,
    lambda line: line.source or None,
)


class Identities:
    """Remembers each function's last version. IR and machine code each need one of their own."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._lines: dict[str, dict[int, Line]] = {}
        self._blocks: dict[str, dict[Hashable, int]] = {}

    def start_from(self, listing: Listing) -> None:
        """Let the rows that went into LLVM keep their ids."""
        numbered = enumerate(listing.rows(), self._sources.first_line(listing.name))
        self._lines[listing.name] = {
            row.id: Line(row.text, row.opcode, row.defs, row.uses, number)
            for number, row in [*((0, param) for param in listing.params), *numbered]
        }
        self._blocks[listing.name] = {block.label: block.id for block in listing.blocks}

    def listing(self, dumped: Dumped) -> Listing:
        name = dumped.name
        lines = [*dumped.params, *(line for block in dumped.blocks for line in block.lines)]
        rows = iter(map(self._row, [name] * len(lines), self._match(name, lines), lines))
        before = self._sources.latest.get(name)
        span = before.span if before else None
        known = {row.id: row for row in before.params} if before else {}
        params = [_same_param(next(rows), known) for _ in dumped.params]
        bodies = [[next(rows) for _ in block.lines] for block in dumped.blocks]
        ids = self._block_ids(dumped, bodies)
        olds = {block.label: block for block in before.blocks} if before else {}
        blocks = []
        for block, body in zip(dumped.blocks, bodies, strict=True):
            edges = [Edge(ids[to], label) for to, label in block.edges if to in ids]
            old = olds.get(block.ir_label or block.label)
            origins = ((name, old.id),) * bool(block.ir_label) + old.origins if old else ()
            where = old.span if old else None
            blocks.append(BlockRows(ids[block.label], block.label, body, edges, where, origins))
        return Listing(name, dumped.header, blocks, dumped.footer, params, span)

    def _match(self, function: str, lines: list[Line]) -> list[int]:
        unmatched = dict(self._lines.get(function, {}))
        ids = [0] * len(lines)
        waiting = list(range(len(lines)))
        for likeness in _LIKENESSES:
            candidates: dict[Hashable, deque[int]] = {}
            for id_, line in unmatched.items() if waiting else ():
                candidates.setdefault(likeness(line), deque()).append(id_)
            candidates.pop(None, None)
            for index in waiting if candidates else ():
                if alike := candidates.get(likeness(lines[index])):
                    ids[index] = alike.popleft()
                    del unmatched[ids[index]]
            waiting = [index for index in waiting if not ids[index]]
        for index in waiting:
            ids[index] = self._sources.new_id(function)
        self._lines[function] = dict(zip(ids, lines, strict=True))
        return ids

    def _block_ids(self, dumped: Dumped, bodies: list[list[Row]]) -> dict[str, int]:
        """By label; but LLVM renumbers nameless blocks, so those go by their last row."""
        before, after, ids = self._blocks.get(dumped.name, {}), {}, {}
        for block, body in zip(dumped.blocks, bodies, strict=True):
            key: Hashable = body[-1].id if block.label.isdigit() and body else block.label
            ids[block.label] = after[key] = before.get(key) or self._sources.new_id(dumped.name)
        self._blocks[dumped.name] = after
        return ids

    def _row(self, function: str, id_: int, line: Line) -> Row:
        source = self._sources[line.source]
        if not source:
            return Row(id_, line.text, line.opcode, line.defs, line.uses)
        row = source.row
        origins = row.origins if (source.function, row.id) == (function, id_) else source.origins
        return Row(
            id_, line.text, line.opcode, line.defs, line.uses, row.span, origins, row.variable
        )


def _same_param(row: Row, known: dict[int, Row]) -> Row:
    """A parameter has no line number to say where it came from."""
    old = known.get(row.id)
    return replace(row, span=old.span, variable=old.variable) if old else row
