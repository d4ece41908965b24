"""Natural loops and their nesting, on any graph that has a dominator tree.

An edge to a block that dominates its source is a *back edge*. Its target is a loop's *header* and
its source a *latch*. The loop is the header and all that can reach a latch without passing through
the header. A cycle that can be entered at several blocks has no header: it is *irreducible*, and is
not a loop here.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, Generic

from compiler.analysis.cfg import Node
from compiler.analysis.dominators import DominatorTree, dominators
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.values import Value

_TALLEST_NEST = 8


class Loop(Generic[Node]):
    """`blocks` is an ordered set in reverse postorder, inner loops' blocks included."""

    def __init__(self, header: Node, latches: list[Node]) -> None:
        self.header = header
        self.latches = latches  # the sources of the back edges
        self.blocks: Collection[Node] = ()
        self.parent: Loop[Node] | None = None
        self.children: list[Loop[Node]] = []
        self.depth = 1
        self.height = 1  # levels of nesting from here inwards: 1 for an innermost loop

    @property
    def is_too_tall(self) -> bool:
        """Whether it has so many levels of loops inside that passes should skip it.

        A block belongs to every loop around it, so visiting each level of a deep nest takes
        quadratic time. The inner levels, where a program spends its time, are still optimised.
        """
        return self.height > _TALLEST_NEST


class _NestBlocks(Collection[Node]):
    """The blocks of a loop that is too tall, found when asked for and not stored."""

    def __init__(self, order: list[Node], numbers: dict[Node, int], subtree: range) -> None:
        self._order, self._numbers, self._subtree = order, numbers, subtree

    def __contains__(self, node: Any) -> bool:
        return self._numbers.get(node, -1) in self._subtree

    def __iter__(self) -> Iterator[Node]:
        return filter(self.__contains__, self._order)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class LoopForest(Generic[Node]):
    """`loops` lists inner loops before those around them. Irreducible cycles are not loops."""

    def __init__(self, tree: DominatorTree[Node]) -> None:
        self.loops: list[Loop[Node]] = []
        self.innermost: dict[Node, Loop[Node]] = {}
        self._further_out: dict[Loop[Node], Loop[Node]] = {}  # shortcuts past the parents
        seen: set[Node] = set()
        for header in reversed(tree.order):
            seen.add(header)
            latches = [p for p in tree.preds[header] if p in seen and tree.dominates(header, p)]
            if latches:
                self._discover(Loop(header, latches), tree)
        for loop in reversed(self.loops):
            if loop.parent:
                loop.depth = loop.parent.depth + 1
        self._fill_blocks(tree.order)

    def _fill_blocks(self, order: list[Node]) -> None:
        listed: dict[Loop[Node], dict[Node, None]] = {}
        numbers: dict[Node, int] = {}  # for each block, its loop's place in a walk of the forest
        subtrees = self._subtrees() if any(loop.is_too_tall for loop in self.loops) else {}
        for loop in self.loops:
            if loop.is_too_tall:
                loop.blocks = _NestBlocks(order, numbers, subtrees[loop])
            else:
                loop.blocks = listed[loop] = {}
        for node in order:
            around = self.innermost.get(node)
            if around and subtrees:
                numbers[node] = subtrees[around].start
            while around and around in listed:
                listed[around][node] = None
                around = around.parent

    def _subtrees(self) -> dict[Loop[Node], range]:
        """The places in a preorder walk of each loop and those inside it."""
        preorder, stack = [], [loop for loop in self.loops if not loop.parent]
        while stack:
            preorder.append(stack.pop())
            stack += reversed(preorder[-1].children)
        ranges: dict[Loop[Node], range] = {}
        for start, loop in reversed(list(enumerate(preorder))):
            stop = ranges[loop.children[-1]].stop if loop.children else start + 1
            ranges[loop] = range(start, stop)
        return ranges

    def _discover(self, loop: Loop[Node], tree: DominatorTree[Node]) -> None:
        """Walk back from the latches to the header, adopting the loops that are met."""
        self.loops.append(loop)
        self.innermost[loop.header] = loop
        stack = list(loop.latches)
        while stack:
            node = stack.pop()
            inner = self.innermost.get(node)
            if inner is None:
                self.innermost[node] = loop
                stack += tree.preds[node]
                continue
            first = inner
            while inner.parent:
                inner = self._further_out.get(inner, inner.parent)
            if first is not loop:
                self._further_out[first] = loop
            if inner is not loop:
                inner.parent = loop
                loop.children.append(inner)
                loop.height = max(loop.height, inner.height + 1)
                stack += tree.preds[inner.header]

    def depth(self, node: Node) -> int:
        loop = self.innermost.get(node)
        return loop.depth if loop else 0


def _loops(function: Function) -> LoopForest[Block]:
    return LoopForest(dominators(function))


def loops(function: Function) -> LoopForest[Block]:
    return function.cfg_analysis(_loops)


def entries(loop: Loop[Block]) -> list[Block]:
    """The blocks outside the loop that jump to its header."""
    return [pred for pred in loop.header.preds if pred not in loop.blocks]


def on_every_iteration(loop: Loop[Block], tree: DominatorTree[Block]) -> Iterator[Block]:
    """The blocks that dominate all the latches, from the last up to the header."""
    block = loop.latches[0]
    while not all(tree.dominates(block, latch) for latch in loop.latches):
        block = tree.idom[block]
    while block is not loop.header:
        yield block
        block = tree.idom[block]
    yield block


def is_invariant(value: Value, loop: Loop[Block]) -> bool:
    return type(value) is not Instr or value.block not in loop.blocks


def exits(loop: Loop[Block]) -> list[tuple[Block, Block]]:
    """The edges that leave the loop."""
    inside = loop.blocks
    return [(block, succ) for block in inside for succ in block.succs if succ not in inside]
