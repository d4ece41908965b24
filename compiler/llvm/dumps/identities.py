"""Gives the lines of LLVM's dumps ids that last from pass to pass, so that diffs can match them.

LLVM has no such ids. A line takes that of the line before the pass that is most like it: the same
text from the same source row, else the same name, else the same opcode from the same source row,
else in machine code the same virtual register.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from compiler.llvm.dumps.origins import Sources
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


_PARAMS = ""  # the label under which the parameters are matched like any block
_is_number = re.compile(r"(?:bb\.)?\d+").fullmatch  # of a label
NUMBERED = re.compile(r"%(\d+)(?![\w.$-])")
# Neither a number, which LLVM gives out anew, nor a physical register, which many lines write.
_NAMED = re.compile(r"%(?!\d+$)")
_VIRTUAL = re.compile(r"%\d+:")  # with its class; unlike a value of IR, it keeps its number

_LIKENESSES: tuple[Callable[[Line], Hashable], ...] = (
    attrgetter("source", "text"),
    lambda line: (line.source, NUMBERED.sub("", line.text)),
    lambda line: line.defs if line.defs and _NAMED.match(line.defs[0]) else None,
    lambda line: (line.source, line.opcode) if line.source else None,
    lambda line: line.source or None,
    lambda line: line.defs[:1] if _VIRTUAL.match(line.text) else None,
)
# Many blocks have lines that read the same. Each looks in its own block first, or it would seem
# to have moved.
_ROUNDS = [
    *((likeness, at_home) for likeness in _LIKENESSES[:2] for at_home in (True, False)),
    *((likeness, False) for likeness in _LIKENESSES[2:]),
]


class _Known(NamedTuple):
    """A block as it last was, with a row for each line."""

    dumped: DumpedBlock
    rows: list[Row]


class Identities:
    """Remembers each function's last version. IR and machine code each need one of their own."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._known: dict[str, dict[str, _Known]] = {}
        self._block_ids: dict[str, dict[str, int]] = {}

    def start_from(self, listing: Listing) -> None:
        """Let the rows that went into LLVM keep their ids."""
        numbers = self._sources.lines(listing.name)

        def known(label: str, rows: list[Row], sources: Iterator[int]) -> _Known:
            lines = [Line(r.text, r.opcode, r.defs, r.uses, next(sources)) for r in rows]
            return _Known(DumpedBlock(label, lines, []), rows)

        blocks = {block.label: known(block.label, block.rows, numbers) for block in listing.blocks}
        self._known[listing.name] = {_PARAMS: known(_PARAMS, listing.params, repeat(0)), **blocks}
        self._block_ids[listing.name] = {block.label: block.id for block in listing.blocks}

    def listing(self, dumped: Dumped) -> Listing:
        name = dumped.name
        earlier = self._known.get(name, {})
        known = self._match(name, [DumpedBlock(_PARAMS, list(dumped.params), []), *dumped.blocks])
        ids = self._identify_blocks(name, earlier, known)
        before = self._sources.latest.get(name)
        olds = {block.label: block for block in before.blocks} if before else {}
        blocks = []
        for block in dumped.blocks:
            edges = [Edge(ids[to], label) for to, label in block.edges if to in ids]
            old = olds.get(block.ir_label or block.label)
            origins = ((name, old.id),) * bool(block.ir_label) + old.origins if old else ()
            rows, span = known[block.label].rows, old.span if old else None
            blocks.append(BlockRows(ids[block.label], block.label, rows, edges, span, origins))
        span = before.span if before else None
        return Listing(name, dumped.header, blocks, dumped.footer, known[_PARAMS].rows, span)

    def _match(self, function: str, blocks: list[DumpedBlock]) -> dict[str, _Known]:
        """Match only the lines of changed blocks, against those of the blocks that they replace."""
        before = self._known.get(function, {})
        same = {b.label: old for b in blocks if (old := before.get(b.label)) and old.dumped is b}
        gone = [known for label, known in before.items() if label not in same]
        changed = [block for block in blocks if block.label not in same]
        olds = [pair for each in gone for pair in zip(each.dumped.lines, each.rows, strict=True)]
        lines = [line for block in changed for line in block.lines]
        homes = _homes(each.dumped for each in gone), _homes(changed)
        rows = map(self._row, repeat(function), lines, _pair_up(olds, lines, *homes))
        after = {
            b.label: same.get(b.label) or _Known(b, [*islice(rows, len(b.lines))]) for b in blocks
        }
        self._known[function] = after
        return after

    def _identify_blocks(
        self, function: str, olds: dict[str, _Known], news: dict[str, _Known]
    ) -> dict[str, int]:
        """The id of each block, by its label."""
        old_ids, earlier = self._block_ids.get(function, {}), _earlier_labels(olds, news)
        self._block_ids[function] = ids = {
            label: old_ids[earlier[label]] if label in earlier else self._sources.new_id(function)
            for label in news
            if label != _PARAMS
        }
        return ids

    def _row(self, function: str, line: Line, old: tuple[Line, Row] | None) -> Row:
        if old and old[0] == line:
            return old[1]
        id_ = old[1].id if old else self._sources.new_id(function)
        source = self._sources[line.source]
        # A line without a debug line number keeps the source of the line that it matched.
        model = source.row if source else old[1] if old else Row(id_, "")
        itself = not source or (source.function, model.id) == (function, id_)
        origins = source.origins if source and not itself else model.origins
        return Row(id_, *line[:4], model.span, origins, model.variable)


def _earlier_labels(olds: dict[str, _Known], news: dict[str, _Known]) -> dict[str, str]:
    """What each block was called before the pass. A name lasts, but LLVM renumbers machine blocks
    and nameless ones. Those are known by the block of IR that they came from, and by their rows."""
    found = {
        label: label
        for label, new in news.items()
        if (old := olds.get(label)) and (old is new or not _is_number(label))
    }
    gone, waiting = (
        {label: each for label, each in side.items() if label not in found and _is_number(label)}
        for side in (olds, news)
    )
    homes = {row.id: label for label, old in gone.items() for row in old.rows}
    by_origin = {old.dumped.ir_label: label for label, old in reversed(gone.items())}
    by_origin.pop("", None)
    clues: tuple[Callable[[str, _Known], Iterable[str | None]], ...] = (
        lambda label, new: [label] * any(homes.get(row.id) == label for row in new.rows),
        lambda _, new: [homes.get(row.id) for row in reversed(new.rows)],
        lambda label, new: [label, by_origin.get(new.dumped.ir_label)],
    )
    for clue in clues:
        for label, new in list(waiting.items()):
            for each in clue(label, new):
                if each in gone and gone[each].dumped.ir_label == new.dumped.ir_label:
                    found[label] = each
                    del gone[each], waiting[label]
                    break
    return found


def sharing_blocks(listing: Listing, before: Listing | None) -> Listing:
    """With the very objects of `before` where they are equal, which the recorder then skips."""
    if before is None:
        return listing
    olds = {block.id: block for block in before.blocks}
    blocks = [olds[b.id] if olds.get(b.id) == b else b for b in listing.blocks]
    listing = replace(listing, blocks=blocks)
    return before if listing == before else listing


def _homes(blocks: Iterable[DumpedBlock]) -> list[str]:
    """For each line, the name of its block, or of the block of IR that that came from."""
    return [*chain.from_iterable([b.ir_label or b.label] * len(b.lines) for b in blocks)]


def _pair_up(
    olds: list[tuple[Line, Row]], lines: list[Line], old_homes: list[str], homes: list[str]
) -> list[tuple[Line, Row] | None]:
    """For each line, the old line whose id it inherits."""
    found: list[tuple[Line, Row] | None] = [None] * len(lines)
    waiting, unmatched = list(range(len(lines))), dict(enumerate(olds))
    for likeness, at_home in _ROUNDS:
        if not (waiting and unmatched):
            break
        candidates: defaultdict[Hashable, list[int]] = defaultdict(list)
        for position, (line, _) in reversed(unmatched.items()):
            if key := likeness(line):
                candidates[at_home and old_homes[position], key].append(position)
        for index in waiting if candidates else ():
            if alike := candidates.get((at_home and homes[index], likeness(lines[index]))):
                found[index] = unmatched.pop(alike.pop())
        waiting = [index for index in waiting if not found[index]]
    return found
