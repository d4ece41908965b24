"""The CFG tab: a function's blocks and edges at any stage, alone or beside the stage before."""

from dataclasses import dataclass

from starlette.responses import Response

from app.views.assembly import code_stage
from app.views.graphs import counts
from app.views.graphs.changes import mark_changes
from app.views.graphs.diagram import Marks
from app.views.graphs.flow import FlowGraph
from app.views.graphs.liveness import Liveness
from app.views.graphs.pictures import Panel, download, draw, graph_of, has_graph, outline
from app.views.graphs.shapes import flow_diagram
from app.views.heat import block_counts, run_profile
from app.views.markup import Syntax
from app.views.names import TARGET_NAMES
from app.views.registry import Context, part, tab
from app.views.scene import Scene, read_listing
from compiler.options import Target
from compiler.trace.manifest import Stage, Trace
from compiler.trace.rows import Listing


@dataclass
class _Side:
    heading: str
    graph: FlowGraph
    syntax: Syntax
    marks: Marks

    def panel(self, scene: Scene, focus: int | None) -> Panel:
        if scene.state.get("graph_live"):
            Liveness(self.graph).show(self.marks)
        focus = focus if focus in self.graph.blocks else None
        instructions = not scene.state.get("graph_outline")
        diagram = flow_diagram(self.graph, self.marks, focus, instructions=instructions)
        return Panel(self.heading, diagram, self.syntax, focus)


@tab("cfg", "CFG", order=20)
async def cfg(scene: Scene) -> Context:
    graph, panels = await _panels(scene)
    other = _other_target(scene)
    return {
        "pictures": [await draw(scene, panel, lambda block: {"cfg.at": block}) for panel in panels],
        "graph": graph,
        "outline": outline(graph),
        "other": other,
        "comparable": not other and _earlier(scene) is not None,
    }


@part("cfg-file")
async def cfg_file(scene: Scene) -> Response:
    return await download(scene, (await _panels(scene))[1])


def _other_target(scene: Scene) -> Target | None:
    """At the last stage, the graph of the other target's assembly is one click away."""
    own = scene.manifest.options.target
    target = scene.choice("cfg.target", TARGET_NAMES, own)
    return target if target != own and scene.stage.form == "asm" else None


def _earlier(scene: Scene) -> Stage | None:
    against = scene.against
    return (
        against if against and has_graph(against) and scene.function in against.functions else None
    )


async def _panels(scene: Scene) -> tuple[FlowGraph, list[Panel]]:
    if target := _other_target(scene):
        trace = await scene.service.for_target(scene.compiled, target)
        listing = _final_code(trace, scene.function)
        if listing is None:
            raise scene.missing(scene.stage)
        side = _Side(TARGET_NAMES[target], FlowGraph(listing), target, Marks())
        return side.graph, [side.panel(scene, scene.number("cfg.at"))]
    sides = [_side(scene, scene.stage)]
    now, changed = sides[0], []
    if scene.state.get("graph_compare") and (earlier := _earlier(scene)):
        sides.insert(0, before := _side(scene, earlier))
        before.heading, now.heading = f"before: {earlier.key}", f"after: {scene.stage.key}"
        same_form = earlier.form == scene.stage.form
        changed = mark_changes(
            before.graph, now.graph, before.marks, now.marks, same_form=same_form
        )
    await _shade(scene, now)
    wanted = (scene.number("cfg.at"), _mark_faults(scene, now), now.graph.selected(scene.selection))
    focus = next((block for block in (*wanted, *changed) if block in now.graph.blocks), None)
    return now.graph, [side.panel(scene, focus) for side in sides]


def _final_code(trace: Trace, function: str) -> Listing | None:
    stage = code_stage(trace.manifest, function)
    return read_listing(trace, stage, function) if stage else None


def _side(scene: Scene, stage: Stage) -> _Side:
    return _Side(stage.key, graph_of(scene, stage), scene.syntax(stage), Marks())


def _mark_faults(scene: Scene, side: _Side) -> int | None:
    """Marks what the verifier objects to, and returns the first block with any of it."""
    offending, faulty = scene.offending, []
    for id_, block in side.graph.blocks.items():
        rows = [row for row in block.rows if row.id in offending]
        for row in rows:
            side.marks.styles[row.id].append("offending")
        if rows or id_ in offending:
            side.marks.mark(id_, "offending", "does not verify")
            faulty.append(id_)
    return next(iter(faulty), None)


async def _shade(scene: Scene, side: _Side) -> None:
    found = await block_counts(scene)
    if found is None:
        return
    graph, known = side.graph, {}
    blocks = {block: found.get(block, 0) for block in graph.blocks}
    profile = await run_profile(scene, scene.manifest.options.target)
    share, listing = profile.functions.get(scene.function), _final_code(scene.trace, scene.function)
    if share and listing:
        code = FlowGraph(listing)
        known = counts.carry_back(graph, blocks, code, counts.assembly_edges(code, share))
    counts.shade(side.marks, blocks, counts.solve_edges(graph, blocks, known))
