"""The Steps tab: mem2reg, SCCP and liveness, one step at a time on the function's graph."""

from typing import NamedTuple, TypeVar

from starlette.responses import Response

from app.rendering.context import NothingToShowError, ViewContext, offers_to_show
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.pictures import Panel, download, draw, graph_of
from app.rendering.graphs.shapes import flow_diagram
from app.rendering.graphs.walkthrough import Frame, Walkthrough
from app.rendering.names import demangle
from app.rendering.registry import TemplateData, part, tab
from app.tabs.steps.liveness import LivenessWalk
from app.tabs.steps.mem2reg import Mem2regWalk
from app.tabs.steps.sccp import SccpWalk
from compiler.trace.pass_steps import MEM2REG_STEPS, SCCP_STEPS, LatticeStep, SlotSteps

_T = TypeVar("_T")

_PASSES = ("mem2reg", "sccp")
_LIVENESS = "liveness"


class _Walk(NamedTuple):
    graph: FlowGraph
    walkthrough: Walkthrough
    heading: str
    slots: list[SlotSteps]
    slot: int = 0


def _offered(ctx: ViewContext) -> bool:
    is_ours = bool(ctx.manifest.stages) and not ctx.is_log
    return is_ours and ctx.stage.name in (*_PASSES, "phi-elim", "regalloc")


@tab("steps", "Steps", order=94, when=_offered)
async def steps(ctx: ViewContext) -> TemplateData:
    walk = await _walk(ctx)
    number, frame, panel = _frame(ctx, walk)
    return {
        "pictures": [await draw(ctx, panel, lambda block: {"steps.at": block})],
        "graph": walk.graph,
        "algorithm": _algorithm(ctx),
        "passes": _passes(ctx),
        "walk": walk,
        "frame": frame,
        "number": number,
        "last": len(walk.walkthrough) - 1,
    }


@part("steps-file")
async def steps_file(ctx: ViewContext) -> Response:
    return await download(ctx, [_frame(ctx, await _walk(ctx))[2]])


def _algorithm(ctx: ViewContext) -> str:
    own = ctx.stage.name in _PASSES and ctx.previous and not ctx.state.get("steps.liveness")
    return ctx.stage.name if own else _LIVENESS


def _passes(ctx: ViewContext) -> dict[str, str]:
    """The stage to go to for each: this one, else the first that changed the function."""
    found = {}
    for name in _PASSES:
        runs = [stage for stage in ctx.manifest.stages if stage.name == name]
        runs.sort(key=lambda stage: (stage is not ctx.stage, ctx.function not in stage.changed))
        if runs:
            found[name] = runs[0].key
    return found


async def _walk(ctx: ViewContext) -> _Walk:
    algorithm = _algorithm(ctx)
    if algorithm == _LIVENESS:
        graph = graph_of(ctx)
        return _Walk(graph, LivenessWalk(graph), f"after {ctx.stage.key}", [])
    graph, heading = graph_of(ctx, ctx.previous), f"before {ctx.stage.key}"
    if algorithm == "sccp":
        lattice = await _attachment(ctx, SCCP_STEPS, list[LatticeStep])
        return _Walk(graph, SccpWalk(graph, lattice), heading, [])
    slots = await _attachment(ctx, MEM2REG_STEPS, list[SlotSteps])
    wanted = ctx.number("steps.slot")
    slot = max(slots, key=lambda each: (each.slot == wanted, bool(each.phis)))
    return _Walk(graph, Mem2regWalk(graph, slot), heading, slots, slot.slot)


async def _attachment(ctx: ViewContext, name: str, type_: type[_T]) -> _T:
    key, function = ctx.stage.key, ctx.function
    trace = await ctx.service.explain(ctx.compiled, function, key)
    if found := trace.attachment(key, name, function, type_):
        return found
    offers = offers_to_show(other for other in ctx.stage.changed if other != function)
    offers["Step through liveness"] = {"steps.liveness": "1"}
    raise NothingToShowError(f"`{key}` had nothing to do in `{demangle(function)}`.", offers)


def _frame(ctx: ViewContext, walk: _Walk) -> tuple[int, Frame, Panel]:
    last = len(walk.walkthrough) - 1
    number = min(max(ctx.number("steps.step"), 0), last)
    frame = walk.walkthrough.frame(number)
    centre = ctx.number("steps.at")
    focus = centre if centre in walk.graph.blocks else frame.focus
    diagram = flow_diagram(walk.graph, frame.marks, focus)
    diagram.make_room_for(flow_diagram(walk.graph, walk.walkthrough.frame(last).marks, focus))
    return number, frame, Panel(walk.heading, diagram, ctx.syntax(), focus)
