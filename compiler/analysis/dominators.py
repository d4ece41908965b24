"""Dominator trees and dominance frontiers, by Cooper, Harvey and Kennedy's iteration.

A dominates B when every path from the entry to B passes through A. The tree works on any graph,
so IR, machine code and the views share it. Unreachable nodes are not in it.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Generic

from compiler.analysis.cfg import Node, block_order, block_succs, reverse_postorder
from compiler.ir.nodes import Block, Function


class DominatorTree(Generic[Node]):
    def __init__(
        self, entry: Node, succs: Callable[[Node], Iterable[Node]], order: list[Node] | None = None
    ) -> None:
        """`order` is the reverse postorder, if that is known already."""
        self.order = order = order or reverse_postorder(entry, succs)
        self.preds: dict[Node, list[Node]] = {node: [] for node in order}
        for node in order:
            for succ in succs(node):
                self.preds[succ].append(node)
        parents = self._solve()
        self.idom: dict[Node, Node] = {order[i]: order[parents[i]] for i in range(1, len(order))}
        self.children: dict[Node, list[Node]] = {node: [] for node in order}
        for node, parent in self.idom.items():
            self.children[parent].append(node)

    def _solve(self) -> list[int]:
        number = {node: index for index, node in enumerate(self.order)}
        preds = [[number[pred] for pred in self.preds[node]] for node in self.order]
        parents = [0] + [-1] * (len(preds) - 1)
        changed = True
        while changed:
            changed = False
            for node in range(1, len(preds)):
                own = preds[node]
                common = own[0] if len(own) == 1 else _common_ancestor(own, parents)
                if parents[node] != common:
                    parents[node] = common
                    changed = True
        return parents

    def __contains__(self, node: Node) -> bool:
        return node in self.children

    @cached_property
    def preorder(self) -> list[Node]:
        """Each node, directly followed by all that it dominates."""
        order, stack = [], [self.order[0]]
        while stack:
            node = stack.pop()
            order.append(node)
            stack += reversed(self.children[node])
        return order

    @cached_property
    def subtree(self) -> dict[Node, range]:
        """The positions in `preorder` of all that each node dominates."""
        ranges: dict[Node, range] = {}
        for start in reversed(range(len(self.preorder))):
            node = self.preorder[start]
            children = self.children[node]
            ranges[node] = range(start, ranges[children[-1]].stop if children else start + 1)
        return ranges

    def dominates(self, a: Node, b: Node) -> bool:
        """Both must be reachable. A node dominates itself."""
        subtree = self.subtree
        return subtree[b].start in subtree[a]

    @cached_property
    def frontiers(self) -> dict[Node, list[Node]]:
        """For each node, where its dominance ends: the first joins that other paths reach too."""
        frontiers: dict[Node, list[Node]] = {node: [] for node in self.order}
        for join, preds in self.preds.items():
            for pred in preds:
                runner: Node | None = pred
                while runner is not None and runner != self.idom.get(join):
                    frontier = frontiers[runner]
                    if frontier and frontier[-1] == join:
                        break
                    frontier.append(join)
                    runner = self.idom.get(runner)
        return frontiers


def _common_ancestor(nodes: list[int], parents: list[int]) -> int:
    """Ignores nodes with no parent yet. In reverse postorder an ancestor's number is lower."""
    common, *others = [node for node in nodes if parents[node] >= 0]
    below: set[int] = set()  # climbed already, so that a join of thousands stays linear
    for other in others:
        while other != common and other not in below:
            if other > common:
                below.add(other)
                other = parents[other]
            else:
                common = parents[common]
    return common


def _dominators(function: Function) -> DominatorTree[Block]:
    return DominatorTree(function.entry, block_succs, block_order(function))


def dominators(function: Function) -> DominatorTree[Block]:
    return function.cfg_analysis(_dominators)
