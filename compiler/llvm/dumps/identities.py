"""Gives the lines of LLVM's dumps ids that last from pass to pass, so that diffs can match them.

LLVM has no such ids. A line takes that of the line before the pass that is most like it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import repeat

from msgspec.structs import replace

from compiler.llvm.dumps.dumped import Dumped, DumpedBlock, Line
from compiler.llvm.dumps.origins import Sources
from compiler.llvm.dumps.pairing import Known, inherit_rows
from compiler.trace.rows import BlockRows, Edge, Listing, Row

_PARAMS = ""  # the label under which the parameters are matched like any block
_is_number = re.compile(r"(?:bb\.)?\d+").fullmatch  # of a label


class Identities:
    """Remembers each function's last version. IR and machine code each need one of their own."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._known: dict[str, dict[str, Known]] = {}
        self._block_ids: dict[str, dict[str, int]] = {}

    def start_from(self, listing: Listing) -> None:
        """Let the rows that went into LLVM keep their ids."""
        numbers = self._sources.lines(listing.name)

        def known(label: str, rows: list[Row], sources: Iterator[int]) -> Known:
            lines = [Line(r.text, r.opcode, r.defs, r.uses, next(sources)) for r in rows]
            return Known(DumpedBlock(label, lines, []), rows)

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
            old = olds.get(block.home)
            origins = ((name, old.id),) * bool(block.ir_label) + old.origins if old else ()
            rows, span = known[block.label].rows, old.span if old else None
            blocks.append(BlockRows(ids[block.label], block.label, rows, edges, span, origins))
        span = before.span if before else None
        return Listing(name, dumped.header, blocks, dumped.footer, known[_PARAMS].rows, span)

    def _match(self, function: str, blocks: list[DumpedBlock]) -> dict[str, Known]:
        """Match only the lines of changed blocks, against those of the blocks that they replace."""
        before = self._known.get(function, {})
        same = {b.label: old for b in blocks if (old := before.get(b.label)) and old.dumped == b}
        gone = [known for label, known in before.items() if label not in same]
        changed = [block for block in blocks if block.label not in same]
        matched = iter(inherit_rows(gone, changed, partial(self._row, function)))
        after = {block.label: same.get(block.label) or next(matched) for block in blocks}
        self._known[function] = after
        return after

    def _identify_blocks(
        self, function: str, olds: dict[str, Known], news: dict[str, Known]
    ) -> dict[str, int]:
        """The id of each block, by its label."""
        old_ids, earlier = self._block_ids.get(function, {}), _earlier_labels(olds, news)
        self._block_ids[function] = ids = {
            label: old_ids[earlier[label]] if label in earlier else self._sources.new_id(function)
            for label in news
            if label != _PARAMS
        }
        return ids

    def _row(self, function: str, line: Line, old: Row | None) -> Row:
        id_ = old.id if old else self._sources.new_id(function)
        source = self._sources[line.source]
        # A line without a debug line number keeps the source of the line that it matched.
        model = source.row if source else old or Row(id_, "")
        itself = not source or (source.function, model.id) == (function, id_)
        origins = source.origins if source and not itself else model.origins
        return line.row(id_, model.span, origins, model.variable)


def _earlier_labels(olds: dict[str, Known], news: dict[str, Known]) -> dict[str, str]:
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
    clues: tuple[Callable[[str, Known], Iterable[str | None]], ...] = (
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
