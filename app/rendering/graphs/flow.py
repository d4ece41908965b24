"""A listing as a graph of block ids, with the same dominators and loops that the compiler uses."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import cached_property

from app.rendering.selection import Selection
from compiler.analysis.dominators import DominatorTree
from compiler.analysis.loops import LoopForest
from compiler.trace.rows import BlockRows, Listing

MOST_BLOCKS = 300  # beyond these a graph shows a neighbourhood: layout is worse than linear
_MOST_EDGES = 600
_NEIGHBOURHOOD = 50


class FlowGraph:
    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.blocks = {block.id: block for block in listing.blocks}
        self.entry = listing.blocks[0].id
        self.succs: dict[int, dict[int, list[str]]] = {}  # each with the labels of its edges
        self.preds: dict[int, list[int]] = {id_: [] for id_ in self.blocks}
        for block in listing.blocks:
            targets = self.succs[block.id] = {}
            for edge in block.edges:
                if edge.target in self.blocks:
                    targets.setdefault(edge.target, []).append(edge.label)
            for target in targets:
                self.preds[target].append(block.id)

    @cached_property
    def tree(self) -> DominatorTree[int]:
        return DominatorTree(self.entry, self.succs.__getitem__)

    @cached_property
    def loops(self) -> LoopForest[int]:
        return LoopForest(self.tree)

    @cached_property
    def is_large(self) -> bool:
        return len(self.blocks) > MOST_BLOCKS or sum(map(len, self.succs.values())) > _MOST_EDGES

    def name(self, block: int) -> str:
        return self.blocks[block].label or "entry"

    def names(self, blocks: Iterable[int]) -> list[str]:
        return [self.name(block) for block in blocks if block in self.blocks]

    def is_back_edge(self, source: int, target: int) -> bool:
        return source in self.tree and self.tree.dominates(target, source)

    def is_loop_header(self, block: int) -> bool:
        loop = self.loops.innermost.get(block)
        return loop is not None and loop.header == block

    def ancestor(self, later: BlockRows) -> int | None:
        """The block here that a block of a later stage is, or was made from."""
        made_from = (id_ for function, id_ in later.origins if function == self.listing.name)
        return next((id_ for id_ in (later.id, *made_from) if id_ in self.blocks), None)

    def selected(self, selection: Selection) -> int | None:
        """The block that is selected, or that holds the selected row, or one made from it."""
        own = selection.ids[0] if selection.ids else None
        if own in self.blocks:
            return own
        blocks = self.listing.blocks
        exact = (block.id for block in blocks for row in block.rows if row.id == own)
        made = (block.id for block in blocks if selection.is_origin_of(block))
        related = (block.id for block in blocks if any(map(selection.covers, block.rows)))
        return next((id_ for found in (exact, made, related) for id_ in found), None)

    def around(self, centre: int, neighbours: Callable[[int], Iterable[int]]) -> list[int]:
        """All blocks, or in a large function those nearest to `centre`, in the listing's order."""
        if not self.is_large:
            return list(self.blocks)
        near, queue = {centre}, deque([centre])
        while queue:
            for block in neighbours(queue.popleft()):
                if block not in near and len(near) < _NEIGHBOURHOOD:
                    near.add(block)
                    queue.append(block)
        return [block for block in self.blocks if block in near]
