"""Lays diagrams out and draws them, for a tab or for download."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal
from zlib import crc32

from markupsafe import Markup
from starlette.responses import Response

from app.errors import InvalidError, NotFoundError
from app.rendering.context import NothingToShowError, ViewContext, read_listing
from app.rendering.graphs.diagram import Diagram, Marks
from app.rendering.graphs.dot import to_dot
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.layout import layout_job, sketch
from app.rendering.graphs.shapes import flow_diagram, tree_diagram
from app.rendering.graphs.svg import file_svg, page_svg
from app.rendering.markup import Syntax, syntax_of
from app.rendering.templating import sets
from app.service.compiled import Compiled
from app.service.service import Service
from compiler.trace.manifest import Stage

_MEDIA_TYPES = {"svg": "image/svg+xml", "dot": "text/vnd.graphviz"}


@dataclass(frozen=True)
class Panel:
    """One graph of a tab. `focus` is the block to bring into sight."""

    heading: str
    diagram: Diagram
    syntax: Syntax
    focus: int | None = None


@dataclass(frozen=True)
class Picture:
    panel: Panel
    svg: Markup
    shape: int  # equal for equal layouts, so that the page can keep its place


def has_graph(stage: Stage) -> bool:
    return stage.form not in ("tokens", "tree")


def graph_of(ctx: ViewContext, stage: Stage | None = None) -> FlowGraph:
    stage = stage or ctx.stage
    if not has_graph(stage):
        first = next(filter(has_graph, ctx.manifest.stages), None)
        offers = {f"Go to {first.key}": {"stage": first.key}} if first else {}
        raise NothingToShowError(
            "There are no blocks or edges until the program is lowered to IR.", offers
        )
    listing = ctx.listing(stage)
    if not listing.blocks:
        raise NothingToShowError("This function has no block.")
    return FlowGraph(listing)


def outline(graph: FlowGraph) -> list[tuple[int, str]]:
    """Each block for a menu, indented by the loops around it."""
    return [
        (block, "· " * min(graph.loops.depth(block), 8) + graph.name(block)[:40])
        for block in graph.blocks
    ]


async def draw(
    ctx: ViewContext, panel: Panel, go_to: Callable[[int], dict[str, object]]
) -> Picture:
    """`go_to` gives the state in which the tab centres on a block."""
    sketched = sketch(panel.diagram)
    geometry = await ctx.job(layout_job, sketched)
    svg = page_svg(panel.diagram, geometry, panel.syntax, lambda block: sets(go_to(block)))
    return Picture(panel, svg, crc32(repr(sketched).encode()))


async def download(ctx: ViewContext, panels: list[Panel]) -> Response:
    """The state's `panel` chooses the graph, and `format` chooses SVG or DOT."""
    panel = panels[ctx.number("panel") % len(panels)]
    kind = "dot" if ctx.state.get("format") == "dot" else "svg"
    if kind == "dot":
        text = to_dot(panel.diagram)
    else:
        geometry = await ctx.job(layout_job, sketch(panel.diagram))
        text = file_svg(panel.diagram, geometry, panel.syntax, ctx.selection)
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"{panel.diagram.title[:80]} {panel.heading}").strip("-")
    headers = {"Content-Disposition": f'attachment; filename="{name.lower()}.{kind}"'}
    return Response(text, media_type=_MEDIA_TYPES[kind], headers=headers)


async def plain_svg(
    service: Service, compiled: Compiled, key: str, function: str, kind: Literal["cfg", "domtree"]
) -> str:
    """A stage's graph with nothing marked, as a file."""
    stage = compiled.manifest.stage(key)
    listing = read_listing(compiled.trace, stage, function)
    if listing is None:
        raise NotFoundError(f"The stage `{key}` has no function `{function}`.")
    if not has_graph(stage) or not listing.blocks:
        raise InvalidError(f"The stage `{key}` has no blocks, and so no graph.")
    diagram = (flow_diagram if kind == "cfg" else tree_diagram)(FlowGraph(listing), Marks())
    geometry = await service.job(compiled, layout_job, sketch(diagram))
    return file_svg(diagram, geometry, syntax_of(stage.form, compiled.manifest.options))
