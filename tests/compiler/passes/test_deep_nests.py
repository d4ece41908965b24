"""Nests of loops that are too tall for the loop passes, and the analyses that must not mind."""

from dataclasses import dataclass, field
from random import Random

import pytest

from benchmarks.scaling import nested_loops
from compiler import Options, RunOptions, compile
from compiler.analysis.bitsets import solve_backward
from compiler.analysis.dominators import DominatorTree
from compiler.analysis.loops import LoopForest


@dataclass(eq=False)
class Node:
    succs: list = field(default_factory=list)


def random_graph(rng):
    nodes = [Node() for _ in range(60)]
    for index, node in enumerate(nodes):
        back = [rng.choice(nodes[: index + 1]) for _ in range(rng.random() < 0.6)]
        node.succs = nodes[index + 1 : index + 2] + back
        if rng.random() < 0.05:
            node.succs.append(rng.choice(nodes))
    return nodes


def test_a_loop_has_the_blocks_that_reach_its_latches():
    tall = 0
    for seed in range(40):
        nodes = random_graph(Random(seed))
        tree = DominatorTree(nodes[0], lambda node: node.succs)
        for loop in LoopForest(tree).loops:
            inside, stack = {loop.header}, list(loop.latches)
            while stack:
                if (node := stack.pop()) not in inside:
                    inside.add(node)
                    stack += tree.preds[node]
            assert list(loop.blocks) == [node for node in tree.order if node in inside]
            assert {node for node in nodes if node in loop.blocks} == inside
            tall += loop.is_too_tall
    assert tall > 20


def test_liveness_is_what_sweeping_until_nothing_changes_finds():
    for seed in range(40):
        rng = Random(seed)
        nodes = random_graph(rng)
        if seed % 2:
            rng.shuffle(nodes)
        reads, writes = ({node: 1 << rng.randrange(30) for node in nodes} for _ in range(2))
        live_in, live_out, before = dict(reads), dict.fromkeys(nodes, 0), None
        while live_out != before:
            before = dict(live_out)
            for node in nodes:
                for succ in node.succs:
                    live_out[node] |= live_in[succ]
                live_in[node] = reads[node] | live_out[node] & ~writes[node]
        assert solve_backward(nodes, reads, writes) == (live_in, live_out)


@pytest.mark.parametrize("regalloc", ["linear-scan", "graph-coloring"])
def test_a_tall_nest_that_spills_computes_the_right_sum(regalloc):
    options = Options(regalloc=regalloc, registers=6, verify=True)
    compilation = compile(nested_loops(12), options).check()
    # The loop at depth d is entered 2^d times, and adds 0 + 1 each time.
    assert compilation.run(b"2", RunOptions()).stdout == f"{2**12 - 1}\n"
    reasons = [remark.message for remark in compilation.trace.remarks("licm")]
    assert sum("nested loops" in reason for reason in reasons) == 4
