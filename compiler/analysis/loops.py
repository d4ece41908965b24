"""Natural loops and their nesting, on any graph that has a dominator tree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Generic

from compiler.analysis.cfg import Node
from compiler.analysis.dominators import DominatorTree, dominators
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.values import Value


class Loop(Generic[Node]):
    """`blocks` is an ordered set in reverse postorder, inner loops' blocks included."""

    def __init__(self, header: Node, latches: list[Node]) -> None:
        self.header = header
        self.latches = latches  # the sources of the back edges
        self.blocks: dict[Node, None] = {}
        self.parent: Loop[Node] | None = None
        self.children: list[Loop[Node]] = []
        self.depth = 1


class LoopForest(Generic[Node]):
    """`loops` lists inner loops before those around them. Irreducible cycles are not loops."""

    def __init__(self, tree: DominatorTree[Node]) -> None:
        self.loops: list[Loop[Node]] = []
        self.innermost: dict[Node, Loop[Node]] = {}
        seen: set[Node] = set()
        for header in reversed(tree.order):
            seen.add(header)
            latches = [p for p in tree.preds[header] if p in seen and tree.dominates(header, p)]
            if latches:
                self._discover(Loop(header, latches), tree)
        for loop in reversed(self.loops):
            if loop.parent:
                loop.depth = loop.parent.depth + 1
        for node in tree.order:
            around = self.innermost.get(node)
            while around:
                around.blocks[node] = None
                around = around.parent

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
            while inner.parent:
                inner = inner.parent
            if inner is not loop:
                inner.parent = loop
                loop.children.append(inner)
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


def on_every_trip(loop: Loop[Block], tree: DominatorTree[Block]) -> Iterator[Block]:
    """The blocks that dominate all the back edges, from the last up to the header."""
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
