"""The CFG tab's marks for what a stage changed, and its counts of edges."""

import pytest

from app.rendering.graphs.diagram import Marks
from app.tabs.cfg import counts
from app.tabs.cfg.changes import mark_changes
from tests.app.rendering.support import compiled, graph_at, made_up


@pytest.fixture(scope="module")
def trace():
    return compiled().trace


def test_changes_are_marked_on_both_sides(trace):
    before, after, old, new = (
        graph_at(trace, "mem2reg"),
        graph_at(trace, "cfg-clean"),
        Marks(),
        Marks(),
    )
    changed = mark_changes(before, after, old, new, same_form=True)
    assert {b for b, tags in old.tags.items() if tags == ["removed"]} == (
        before.blocks.keys() - after.blocks.keys()
    )
    assert changed == list(new.tags) != []
    assert not mark_changes(after, after, Marks(), untouched := Marks(), same_form=True)
    assert not untouched.styles


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_the_assemblys_edge_counts_balance(target):
    compilation = compiled(target=target)
    profile = compilation.run(b"27").profile.functions["collatz"]
    code = graph_at(compilation.trace, "asm")
    edges = counts.assembly_edges(code, profile)
    assert edges.keys() == {(block, succ) for block in code.succs for succ in code.succs[block]}
    for id_, block in code.blocks.items():
        inflow = sum(edges[pred, id_] for pred in code.preds[id_]) + (id_ == code.entry)
        assert not block.rows or inflow == profile.rows.get(block.rows[0].id, 0)


def test_an_edge_that_the_counts_do_not_settle_gets_no_figure():
    guarded_loop = made_up([[2, 3], [2, 3], []])
    blocks = {1: 5, 2: 40, 3: 5}
    assert counts.solve_edges(guarded_loop, blocks, {}) == {}
    solved = counts.solve_edges(guarded_loop, blocks, {(1, 3): 1})
    assert solved == {(1, 3): 1, (1, 2): 4, (2, 2): 36, (2, 3): 4}
