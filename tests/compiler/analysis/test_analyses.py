"""Dominators, frontiers and loops on random graphs, against their definitions."""

import random

import pytest

from compiler.analysis.cfg import reverse_postorder
from compiler.analysis.dominators import DominatorTree
from compiler.analysis.loops import LoopForest


def reachable(graph, start, without=None):
    if start == without:
        return set()
    return set(reverse_postorder(start, lambda n: [s for s in graph[n] if s != without]))


@pytest.mark.parametrize("seed", range(3))
def test_against_the_definitions(seed):
    rng = random.Random(seed)
    for _ in range(100):
        size = rng.randint(2, 10)
        graph = {
            n: sorted({rng.randrange(1, size) for _ in range(rng.randint(0, 3))})
            for n in range(size)
        }
        nodes = reachable(graph, 0)
        dominated = {a: nodes - reachable(graph, 0, without=a) for a in nodes}
        tree = DominatorTree(0, graph.__getitem__)
        loops = {loop.header: set(loop.blocks) for loop in LoopForest(tree).loops}
        for a in nodes:
            assert {b for b in nodes if tree.dominates(a, b)} == dominated[a]
            after = {s for n in dominated[a] for s in graph[n]}
            assert set(tree.frontiers[a]) == after - (dominated[a] - {a})
            latches = {n for n in dominated[a] if a in graph[n]}
            body = {n for n in dominated[a] if latches & reachable(graph, n, without=a)} | {a}
            assert loops.get(a) == (body if latches else None)
