"""The listing and the outline of the CFG of a function that a window of steps passes through."""

from contextlib import suppress

from msgspec import Struct

from app.rendering.context import ViewContext, read_listing
from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.pictures import Panel, draw
from app.rendering.graphs.shapes import flow_diagram
from app.rendering.markup import lines_of, row_html
from app.rendering.names import demangle
from app.rendering.templating import counted
from compiler.support.diagnostics import UsageError
from compiler.tools.debug.states import State
from compiler.trace.manifest import Stage

_WHOLE_ROWS = 400  # of a longer function, only rows near those that run are sent
_NEAR_ROWS = 40
_MOST_RESULTS = 3  # of an instruction that is no call


class Code(Struct):
    title: str
    rows: str = ""
    graph: str = ""


async def draw_code(ctx: ViewContext, stage: Stage, function: str, visits: list[State]) -> Code:
    code, syntax = Code(demangle(function)), ctx.syntax(stage)
    listing = read_listing(ctx.trace, stage, function)
    if listing is None:
        return code
    lines, running = lines_of(listing), {state.row for state in visits}
    reach = len(lines) if len(lines) <= _WHOLE_ROWS else _NEAR_ROWS
    parts, sent = [], 0
    for at in (at for at, row in enumerate(lines) if row.id in running):
        start, end = max(at - reach, sent), min(at + reach + 1, len(lines))
        parts += [
            _gap(start - sent),
            *(row_html(row, function, syntax) for row in lines[start:end]),
        ]
        sent = end
    code.rows = "".join([*parts, _gap(len(lines) - sent)])
    graph = FlowGraph(listing)
    centre = visits[len(visits) // 2].block if graph.is_large else None
    with suppress(UsageError):  # without Graphviz
        diagram = flow_diagram(graph, Marks(), centre, instructions=False)
        code.graph = str((await draw(ctx, Panel("", diagram, syntax), lambda _: {})).svg)
    return code


def registers_named(ctx: ViewContext, stage: Stage, function: str) -> set[str]:
    """Not those that a call merely clobbers."""
    listing = read_listing(ctx.trace, stage, function)
    named: set[str] = set()
    for row in listing.rows() if listing and stage.form == "asm" else ():
        named.update(row.uses, row.defs if len(row.defs) <= _MOST_RESULTS else ())
    return named


def _gap(rows: int) -> str:
    return f'<div class="row muted">… {counted(rows, "row")}</div>' if rows else ""
