"""The CFG tab: a function's blocks and edges at any stage, alone or beside the stage before."""

from dataclasses import dataclass

from starlette.responses import Response

from app.rendering.context import ViewContext, read_listing
from app.rendering.counts import block_counts, run_profile
from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.liveness import Liveness
from app.rendering.graphs.pictures import Panel, download, draw, graph_of, has_graph, outline
from app.rendering.graphs.shapes import flow_diagram
from app.rendering.markup import Syntax
from app.rendering.names import TARGET_NAMES
from app.rendering.registry import TemplateData, part, tab
from app.rendering.stages import code_stage
from app.tabs.cfg import counts
from app.tabs.cfg.changes import mark_changes
from compiler.support.options import TargetName
from compiler.trace.manifest import Stage, Trace
from compiler.trace.rows import Listing


@dataclass
class _Side:
    heading: str
    graph: FlowGraph
    syntax: Syntax
    marks: Marks

    def panel(self, ctx: ViewContext, focus: int | None) -> Panel:
        if ctx.state.get("graph_live"):
            Liveness(self.graph).show(self.marks)
        focus = focus if focus in self.graph.blocks else None
        instructions = not ctx.state.get("graph_outline")
        diagram = flow_diagram(self.graph, self.marks, focus, instructions=instructions)
        return Panel(self.heading, diagram, self.syntax, focus)


@tab("cfg", "CFG", order=20, group="Graphs")
async def cfg(ctx: ViewContext) -> TemplateData:
    graph, panels = await _panels(ctx)
    other = _other_target(ctx)
    return {
        "pictures": [await draw(ctx, panel, lambda block: {"cfg.at": block}) for panel in panels],
        "graph": graph,
        "outline": outline(graph),
        "other": other,
        "comparable": not other and _earlier(ctx) is not None,
    }


@part("cfg-file")
async def cfg_file(ctx: ViewContext) -> Response:
    return await download(ctx, (await _panels(ctx))[1])


def _other_target(ctx: ViewContext) -> TargetName | None:
    """At the last stage, the graph of the other target's assembly is one click away."""
    own = ctx.manifest.options.target
    target = ctx.choice("cfg.target", ctx.targets, own)
    return target if target != own and ctx.stage.form == "asm" else None


def _earlier(ctx: ViewContext) -> Stage | None:
    against = ctx.against
    return against if against and has_graph(against) and ctx.function in against.functions else None


async def _panels(ctx: ViewContext) -> tuple[FlowGraph, list[Panel]]:
    if target := _other_target(ctx):
        trace = await ctx.service.for_target(ctx.compiled, target)
        listing = _final_code(trace, ctx.function)
        if listing is None:
            raise ctx.missing(ctx.stage)
        side = _Side(TARGET_NAMES[target], FlowGraph(listing), target, Marks())
        return side.graph, [side.panel(ctx, ctx.number("cfg.at"))]
    sides = [_side(ctx, ctx.stage)]
    now, changed = sides[0], []
    if ctx.state.get("graph_compare") and (earlier := _earlier(ctx)):
        sides.insert(0, before := _side(ctx, earlier))
        before.heading, now.heading = f"before: {earlier.key}", f"after: {ctx.stage.key}"
        same_form = earlier.form == ctx.stage.form
        changed = mark_changes(
            before.graph, now.graph, before.marks, now.marks, same_form=same_form
        )
    await _shade(ctx, now)
    wanted = (ctx.number("cfg.at"), _mark_faults(ctx, now), now.graph.selected(ctx.selection))
    focus = next((block for block in (*wanted, *changed) if block in now.graph.blocks), None)
    return now.graph, [side.panel(ctx, focus) for side in sides]


def _final_code(trace: Trace, function: str) -> Listing | None:
    stage = code_stage(trace.manifest, function)
    return read_listing(trace, stage, function) if stage else None


def _side(ctx: ViewContext, stage: Stage) -> _Side:
    return _Side(stage.key, graph_of(ctx, stage), ctx.syntax(stage), Marks())


def _mark_faults(ctx: ViewContext, side: _Side) -> int | None:
    """Marks what the verifier objects to, and returns the first block with any of it."""
    offending, faulty = ctx.offending, []
    for id_, block in side.graph.blocks.items():
        rows = [row for row in block.rows if row.id in offending]
        for row in rows:
            side.marks.styles[row.id].append("offending")
        if rows or id_ in offending:
            side.marks.mark(id_, "offending", "does not verify")
            faulty.append(id_)
    return next(iter(faulty), None)


async def _shade(ctx: ViewContext, side: _Side) -> None:
    found = await block_counts(ctx)
    if found is None:
        return
    graph, known = side.graph, {}
    blocks = {block: found.get(block, 0) for block in graph.blocks}
    profile = await run_profile(ctx, ctx.manifest.options.target)
    share, listing = profile.functions.get(ctx.function), _final_code(ctx.trace, ctx.function)
    if share and listing:
        code = FlowGraph(listing)
        known = counts.carry_back(graph, blocks, code, counts.assembly_edges(code, share))
    counts.shade(side.marks, blocks, counts.solve_edges(graph, blocks, known))
