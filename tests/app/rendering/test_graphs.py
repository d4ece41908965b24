"""Graphs from rows alone: their analyses against independent ones, and their files."""

import random
from itertools import combinations
from xml.etree import ElementTree

import pytest
from pygraphviz import AGraph

import compiler
from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.dot import to_dot
from app.rendering.graphs.flow import MOST_BLOCKS, FlowGraph
from app.rendering.graphs.layout import lay_out, sketch
from app.rendering.graphs.liveness import Liveness
from app.rendering.graphs.shapes import flow_diagram, tree_diagram
from app.rendering.graphs.svg import file_svg
from app.tabs.cfg import counts
from app.tabs.cfg.changes import mark_changes
from app.tabs.steps.liveness import LivenessWalk
from app.tabs.steps.mem2reg import Mem2regWalk
from app.tabs.steps.sccp import SccpWalk
from compiler.support.options import Options
from compiler.trace.pass_steps import MEM2REG_STEPS, SCCP_STEPS, LatticeStep, SlotSteps
from compiler.trace.rows import BlockRows, Edge, Listing, Row

COLLATZ = """fn collatz(start: u32) -> i32 {
    let mut n: u32 = start;
    let mut steps: i32 = 0;
    let mut one: i32 = 1;
    while n != 1 {
        if n % 2 == 0 { n = n / 2; } else { n = 3 * n + 1; }
        if one != 1 { one = 2; }
        steps += one;
    }
    steps
}
fn main() { printlnInt(collatz(getInt() as u32)); }"""
PASSES = ("mem2reg", "sccp", "cfg-clean")


def compiled(**options):
    chosen = Options(**{"passes": PASSES, "verify": True, **options})
    return compiler.compile(COLLATZ, chosen, explain=["collatz"]).check()


@pytest.fixture(scope="module")
def trace():
    return compiled().trace


def graph_at(trace, key):
    return FlowGraph(trace.listing(key, "collatz"))


def made_up(succs, labels=None):
    """Blocks 1, 2, … with these successors and no rows."""
    blocks = [
        BlockRows(id_, labels[id_ - 1] if labels else f"b{id_}", [], [Edge(to) for to in targets])
        for id_, targets in enumerate(succs, 1)
    ]
    return FlowGraph(Listing("f", "", blocks))


def texts(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def drawn(diagram):
    return file_svg(diagram, lay_out(sketch(diagram)), "ir")


def test_the_picture_has_instructions_labels_a_back_edge_and_a_loop(trace):
    graph = graph_at(trace, "cfg-clean")
    diagram = flow_diagram(graph, Marks())
    assert {row.text for row in graph.listing.rows()} | {"true", "false", "back", "loop"} <= set(
        texts(drawn(diagram))
    )
    (loop,) = diagram.groups
    assert set(graph.blocks) - set(loop.boxes) == {graph.entry, graph.listing.blocks[-1].id}


@pytest.mark.parametrize("seed", range(20))
def test_boxes_never_overlap_and_arrows_join_their_boxes(seed):
    rng = random.Random(seed)
    size = rng.randint(1, 25)
    graph = made_up([rng.choices(range(1, size + 1), k=rng.randint(0, 3)) for _ in range(size)])
    for diagram in (flow_diagram(graph, Marks()), tree_diagram(graph, Marks())):
        geometry = lay_out(sketch(diagram))
        frames = {
            box.key: (x, y, x + box.width, y + box.height)
            for box, (x, y) in zip(diagram.boxes, geometry.corners, strict=True)
        }
        for a, b in combinations(frames.values(), 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        for arrow, route in zip(diagram.arrows, geometry.routes, strict=True):
            for key, (x, y) in ((arrow.source, route.points[0]), (arrow.target, route.tip)):
                left, top, right, bottom = frames[key]
                assert left - 4 <= x <= right + 4 and top - 4 <= y <= bottom + 4


def test_names_stay_text_in_svg_and_dot():
    names = ["<b>bold</b>", '"]; evil [x="', "a&amp;\\N\\", "</text><script>", "nul\0\nline"]
    graph = made_up([[2, 3], [4], [5], [], []], names)
    graph.blocks[1].rows.append(Row(9, 'call @"<img src=x>"()'))
    diagram = flow_diagram(graph, Marks())
    svg = drawn(diagram)
    shown = [*names[:4], 'call @"<img src=x>"()']
    assert set(shown) <= set(texts(svg))
    tags = {each.tag.partition("}")[2] for each in ElementTree.fromstring(svg).iter()}
    assert tags <= {"svg", "title", "g", "rect", "path", "polygon", "text", "tspan"}
    reread = AGraph(string=to_dot(diagram))
    assert (len(reread.nodes()), len(reread.edges())) == (5, 4)
    assert set(shown) <= {text.strip() for text in texts(reread.draw(format="svg", prog="dot"))}


def test_a_large_function_shows_a_neighbourhood_that_leads_on():
    def chain(size):
        return made_up([[block + 1] for block in range(1, size)] + [[]])

    assert len(flow_diagram(chain(MOST_BLOCKS), Marks()).boxes) == MOST_BLOCKS
    for shape in (flow_diagram, tree_diagram):
        for size, centre in ((MOST_BLOCKS + 1, 150), (5000, 2500)):
            boxes = shape(chain(size), Marks(), centre).boxes
            shown = [box.key for box in boxes if box.block]
            assert centre in shown and len(boxes) < 60
            assert [box.leads_to for box in boxes if not box.block] == [shown[0] - 1, shown[-1] + 1]


def test_edges_into_a_crowded_block_become_stubs():
    graph = made_up([[block + 1, 100] for block in range(1, 99)] + [[], []])
    diagram = flow_diagram(graph, Marks())
    assert sum(arrow.target == 100 for arrow in diagram.arrows) == 2
    assert sum(box.leads_to == 100 for box in diagram.boxes) == 96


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


def live_by_search(graph, name):
    """The blocks from whose start a path reads `name` before any writes it."""

    def first_access(block):
        for row in graph.blocks[block].rows:
            if name in row.uses or name in row.defs:
                return "read" if name in row.uses else "write"
        return None

    live = [block for block in graph.blocks if first_access(block) == "read"]
    for block in live:
        live += [p for p in graph.preds[block] if p not in live and first_access(p) != "write"]
    return set(live)


@pytest.mark.parametrize("options", [{}, {"target": "x86_64"}, {"lane": "llvm"}], ids=str)
def test_liveness_at_every_stage(options):
    trace = compiled(**options).trace
    stages = [stage for stage in trace.manifest.stages if stage.form not in ("tokens", "tree")]
    assert {stage.form for stage in stages} == {"ir", "machine", "asm"}
    for stage in stages:
        function = "collatz" if "collatz" in stage.functions else "main"  # LLVM inlines it
        graph = FlowGraph(trace.listing(stage.key, function))
        liveness = Liveness(graph)
        sets = {block: liveness.names(found[0]) for block, found in liveness.after().items()}
        # Only the argument, and registers that the function must preserve, come from outside.
        assert len([name for name in sets[graph.entry] if name[0] == "%"]) <= 1, stage.key
        assert sets[graph.entry] or function == "main", stage.key
        if not any(row.opcode.lower() == "phi" for row in graph.listing.rows()):
            for name in {name for names in sets.values() for name in names}:
                assert {b for b in sets if name in sets[b]} == live_by_search(graph, name)


def test_a_phis_operand_is_live_only_on_its_own_edge(trace):
    graph = graph_at(trace, "cfg-clean")
    liveness = Liveness(graph)
    sets = liveness.after()
    holders = {b for b in sets for side in sets[b] if "%start" in liveness.names(side)}
    assert holders == {graph.entry}
    assert (
        LivenessWalk(graph)
        .frame(len(liveness.visits) + 1)
        .caption.startswith(f"Round {liveness.rounds} changes nothing")
    )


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


def assert_one_layout(graph, walk):
    last = flow_diagram(graph, walk.frame(len(walk) - 1).marks)
    for number in range(len(walk)):
        diagram = flow_diagram(graph, walk.frame(number).marks)
        diagram.make_room_for(last)
        assert sketch(diagram) == sketch(last), number


def test_the_mem2reg_walk_ends_with_the_phis_that_the_pass_made(trace):
    graph = graph_at(trace, "lower")
    made = {
        row.defs[0]: row
        for row in trace.listing("mem2reg", "collatz").rows()
        if row.opcode == "phi"
    }
    shown = []
    for slot in trace.attachment("mem2reg", MEM2REG_STEPS, "collatz", list[SlotSteps]):
        walk = Mem2regWalk(graph, slot)
        assert_one_layout(graph, walk)
        shown += walk.frame(len(walk) - 1).marks.phis.values()
    assert len(made) >= 3
    assert {line.text.split()[0] for line in shown} == made.keys()
    assert all(line.text.count("[") == 2 for line in shown)


def test_the_sccp_walk_ends_with_what_the_pass_removed(trace):
    graph = graph_at(trace, "mem2reg")
    walk = SccpWalk(graph, trace.attachment("sccp", SCCP_STEPS, "collatz", list[LatticeStep]))
    assert_one_layout(graph, walk)
    end = walk.frame(len(walk) - 1)
    assert any(fact.startswith("%one") and fact.endswith("= 1") for fact in end.facts["Constant"])
    (unreached,) = end.marks.tags
    assert unreached not in graph_at(trace, "cfg-clean").blocks


def test_the_liveness_walk_keeps_one_layout(trace):
    graph = graph_at(trace, "phi-elim")
    assert_one_layout(graph, LivenessWalk(graph))
