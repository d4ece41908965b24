"""The Steps tab's dataflow problems, on random graphs, against the compiler and against paths."""

import random
import re

import pytest

import compiler
from app.rendering.context import NothingToShowError
from app.rendering.graphs.flow import FlowGraph
from app.tabs.steps.available import AvailableWalk
from app.tabs.steps.dataflow import members, within_limits
from app.tabs.steps.dominance import DominatorWalk, PostDominatorWalk
from app.tabs.steps.reaching import ReachingWalk
from app.tabs.steps.variables import Variables
from compiler.analysis.dominators import DominatorTree
from compiler.support.options import Options
from tests.app.rendering.support import made_up

SEEDS = range(60)


def random_edges(rng, blocks=8):
    """Each block's successors. Loops may be irreducible or endless, and blocks unreachable."""
    counts = [rng.choice((0, 1, 2, 2, 2)) if n else 2 for n in range(blocks)]
    return [rng.sample(range(2, blocks + 1), count) for count in counts]


def before_and_after(text, *passes):
    trace = compiler.compile(text, Options(passes=passes), lower=False).check().trace
    stages = trace.manifest.stages
    return [FlowGraph(trace.listing(stage.key, "f")) for stage in (stages[0], stages[-1])]


def random_function(rng, rows):
    lines = ["declare void @use(i32)", "define void @f(i1 %c, i32 %p, i32 %q) {"]
    for block, succs in enumerate(random_edges(rng), 1):
        lines.append(f"b{block}:")
        lines += [f"%{name} = alloca i32" for name in "xyz" if block == 1]
        for row in range(rng.randrange(4)):
            lines += rows(f"{block}{row}")
        labels = ", ".join(f"label %b{succ}" for succ in succs)
        lines.append(["ret void", f"br {labels}", f"br i1 %c, {labels}"][len(succs)])
    return "\n".join([*lines, "}"])


def test_dominators_are_the_compilers():
    rounds = set()
    for seed in range(300):
        graph = made_up(random_edges(random.Random(seed)))
        walk, tree = DominatorWalk(graph), graph.tree
        rounds.add(len(walk.rounds))
        for block in tree.order:
            found = {tree.order[n] for n in members(walk.result[block].leaving)}
            assert found == {other for other in tree.order if tree.dominates(other, block)}
            assert walk.immediate(block) == tree.idom.get(block)
    assert len(rounds) > 1  # some graph was irreducible


@pytest.mark.parametrize("seed", SEEDS)
def test_post_dominators_are_the_compilers_dominators_of_the_reversed_graph(seed):
    graph = made_up(random_edges(random.Random(seed)))
    exits = [block for block in graph.tree.order if not graph.succs[block]]
    tree = DominatorTree(0, lambda block: graph.tree.preds[block] if block else exits)
    walk = PostDominatorWalk(graph)
    assert {block: walk.immediate(block) or 0 for block in walk.result} == tree.idom


@pytest.mark.parametrize("seed", SEEDS)
def test_the_definitions_that_reach_a_load_are_what_mem2reg_gives_it(seed):
    rng = random.Random(seed)

    def rows(n):
        slot = rng.choice("xy")
        load = [f"%v{n} = load i32, ptr %{slot}", f"call void @use(i32 %v{n})"]
        return load if rng.random() < 0.5 else [f"store i32 {n}, ptr %{slot}"]

    before, after = before_and_after(random_function(rng, rows), "mem2reg")
    walk, later = ReachingWalk(before), {row.id: row for row in after.listing.rows()}
    phis = {r.defs[0]: re.findall(r"\[ (\S+),", r.text) for r in later.values() if r.defs}
    users = {row.uses[0]: row.id for row in before.listing.rows() if row.opcode == "call"}
    loads = {row.id: row.defs[0] for row in before.listing.rows() if row.opcode == "load"}
    for load, reaching in walk.chains().items():
        values = re.findall(r"\(i32 (\S+)\)", later[users[loads[load]]].text)
        for value in values:
            values += [each for each in phis.get(value, ()) if each not in values]
        stored = {walk.definitions[n][1].text.split()[2].rstrip(",") for n in members(reaching)}
        assert stored == {value for value in values if value not in phis} - {"0"}


def is_computed_on_every_path(graph, block, index, meanings):
    """Goes back from a row, and fails at the entry or at a store to an operand."""
    wanted = meanings[graph.blocks[block].rows[index].defs[0]]
    work = [(block, index)]
    for block, end in work:
        for row in reversed(graph.blocks[block].rows[:end]):
            if row.opcode == "store" and row.uses[-1] in wanted:
                return False
            if row.defs and meanings.get(row.defs[0]) == wanted:
                break
        else:
            if block == graph.entry:
                return False
            work += [(pred, None) for pred in graph.tree.preds[block] if (pred, None) not in work]
    return True


@pytest.mark.parametrize("seed", SEEDS)
def test_an_available_expression_is_computed_on_every_path(seed):
    rng, meanings = random.Random(seed), {}

    def rows(n):
        if rng.random() < 0.25:
            return [f"store i32 %p, ptr %{rng.choice('xyz')}"]
        op, slots = (
            rng.choice(["add", "add", "sub"]),
            rng.sample(["%x", rng.choice(["%y", "%z"])], 2),
        )
        meanings[f"%v{n}"] = (op, *(sorted(slots) if op == "add" else slots))
        loads = [f"%{side}{n} = load i32, ptr {at}" for side, at in zip("lr", slots, strict=True)]
        return [*loads, f"%v{n} = {op} i32 %l{n}, %r{n}"]

    graph, _ = before_and_after(random_function(rng, rows))
    assert AvailableWalk(graph).redundant == {
        row.id
        for block in graph.tree.order
        for index, row in enumerate(graph.blocks[block].rows)
        if row.opcode in ("add", "sub") and is_computed_on_every_path(graph, block, index, meanings)
    }


def test_what_gvn_reuses_is_available():
    reused = 0
    for rng in map(random.Random, SEEDS):

        def rows(n, rng=rng):
            operands = ", ".join(rng.sample(["%p", "%q"], 2))
            op = rng.choice(["mul", "sub"])
            return [f"%v{n} = {op} i32 {operands}", f"call void @use(i32 %v{n})"]

        before, after = before_and_after(random_function(rng, rows), "gvn")
        kept = {row.id for row in after.listing.rows()}
        stay = [row for block in after.blocks for row in before.blocks[block].rows]
        gone = {row.id for row in stay if row.opcode in ("mul", "sub")} - kept
        assert gone <= AvailableWalk(before).redundant
        reused += len(gone)
    assert reused > 50


def test_a_slot_that_may_change_unseen_is_no_variable_and_an_old_load_is_not_its_value():
    graph, _ = before_and_after("""declare void @g(ptr)
    define i32 @f() {
      %x = alloca i32
      %passed = alloca i32
      %halved = alloca i32
      store i32 1, ptr %passed
      call void @g(ptr %passed)
      store i32 1, ptr %halved
      store i16 1, ptr %halved
      %old = load i32, ptr %x
      %next = add i32 %old, 1
      store i32 %next, ptr %x
      %stale = add i32 %old, 1
      ret i32 %stale
    }""")
    variables = Variables(graph.listing)
    assert list(variables.assignments.values()) == ["x = x + 1"]
    assert [term.text for term in variables.expressions.values()] == ["x + 1", "%old + 1"]


def test_the_limits_are_said():
    chain = [[block + 1] for block in range(1, 2000)]
    assert len(DominatorWalk(within_limits(made_up([*chain, []])))) == 2002
    with pytest.raises(NothingToShowError, match="2,000 blocks"):
        within_limits(made_up([*chain, [2001], []]))
    ladder = [[2, 100], *([block - 1, block + 1] for block in range(2, 100)), [99]]
    with pytest.raises(NothingToShowError, match="50 rounds"):
        DominatorWalk(made_up(ladder))
