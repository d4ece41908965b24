"""Graphs from rows alone: their analyses against independent ones, and their files."""

import random
from itertools import combinations
from xml.etree import ElementTree

import pytest
from pygraphviz import AGraph

from app.rendering.graphs.diagram import Line, Marks
from app.rendering.graphs.dot import to_dot
from app.rendering.graphs.flow import MOST_BLOCKS, FlowGraph
from app.rendering.graphs.layout import lay_out, sketch
from app.rendering.graphs.liveness import Liveness
from app.rendering.graphs.shapes import flow_diagram, tree_diagram, wrapped
from app.rendering.graphs.svg import file_svg
from app.tabs.steps.liveness import LivenessWalk
from compiler.trace.rows import BlockRows, Listing, Row
from tests.app.rendering.support import compiled, graph_at, made_up


@pytest.fixture(scope="module")
def trace():
    return compiled().trace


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


def phi(entries):
    return "%x = phi i32 " + ", ".join(f"[ %value.{i}, %case.{i} ]" for i in range(entries))


def test_a_long_phi_is_wrapped_between_its_entries():
    row = Row(2, phi(9), "phi")
    diagram = flow_diagram(FlowGraph(Listing("f", "", [BlockRows(1, "join", [row])])), Marks())
    lines = diagram.boxes[0].lines
    assert " ".join(line.text.strip() for line in lines) == row.text
    assert all(len(line.text) <= 68 and line.row is row for line in lines)
    assert all(f"[ %value.{i}, %case.{i} ]" in to_dot(diagram) for i in range(9))


def test_a_huge_row_says_how_much_is_left_out():
    *shown, last = wrapped(Line(phi(1000)))
    assert len(shown) < 30
    assert "more lines" in last.text
