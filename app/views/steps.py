"""The Steps tab: mem2reg, SCCP and liveness, one step at a time on the function's graph."""

from typing import NamedTuple, TypeVar

from starlette.responses import Response

from app.views.graphs.flow import FlowGraph
from app.views.graphs.pictures import Panel, download, draw, graph_of
from app.views.graphs.shapes import flow_diagram
from app.views.graphs.walk_liveness import LivenessWalk
from app.views.graphs.walk_mem2reg import Mem2regWalk
from app.views.graphs.walk_sccp import SccpWalk
from app.views.graphs.walkthrough import Frame, Walkthrough
from app.views.names import demangle
from app.views.registry import Context, part, tab
from app.views.scene import NothingToShowError, Scene, offers_to_show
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


def _offered(scene: Scene) -> bool:
    return bool(scene.manifest.stages) and scene.stage.name in (*_PASSES, "phi-elim", "regalloc")


@tab("steps", "Steps", order=94, when=_offered)
async def steps(scene: Scene) -> Context:
    walk = await _walk(scene)
    number, frame, panel = _frame(scene, walk)
    return {
        "pictures": [await draw(scene, panel, lambda block: {"steps.at": block})],
        "graph": walk.graph,
        "algorithm": _algorithm(scene),
        "passes": _passes(scene),
        "walk": walk,
        "frame": frame,
        "number": number,
        "last": len(walk.walkthrough) - 1,
    }


@part("steps-file")
async def steps_file(scene: Scene) -> Response:
    return await download(scene, [_frame(scene, await _walk(scene))[2]])


def _algorithm(scene: Scene) -> str:
    own = scene.stage.name in _PASSES and scene.previous and not scene.state.get("steps.liveness")
    return scene.stage.name if own else _LIVENESS


def _passes(scene: Scene) -> dict[str, str]:
    """The stage to go to for each: this one, else the first that changed the function."""
    found = {}
    for name in _PASSES:
        runs = [stage for stage in scene.manifest.stages if stage.name == name]
        runs.sort(key=lambda stage: (stage is not scene.stage, scene.function not in stage.changed))
        if runs:
            found[name] = runs[0].key
    return found


async def _walk(scene: Scene) -> _Walk:
    algorithm = _algorithm(scene)
    if algorithm == _LIVENESS:
        graph = graph_of(scene)
        return _Walk(graph, LivenessWalk(graph), f"after {scene.stage.key}", [])
    graph, heading = graph_of(scene, scene.previous), f"before {scene.stage.key}"
    if algorithm == "sccp":
        lattice = await _attachment(scene, SCCP_STEPS, list[LatticeStep])
        return _Walk(graph, SccpWalk(graph, lattice), heading, [])
    slots = await _attachment(scene, MEM2REG_STEPS, list[SlotSteps])
    wanted = scene.number("steps.slot")
    slot = max(slots, key=lambda each: (each.slot == wanted, bool(each.phis)))
    return _Walk(graph, Mem2regWalk(graph, slot), heading, slots, slot.slot)


async def _attachment(scene: Scene, name: str, type_: type[_T]) -> _T:
    key, function = scene.stage.key, scene.function
    trace = await scene.service.explain(scene.compiled, function, key)
    if found := trace.attachment(key, name, function, type_):
        return found
    offers = offers_to_show(other for other in scene.stage.changed if other != function)
    offers["Step through liveness"] = {"steps.liveness": "1"}
    raise NothingToShowError(f"`{key}` had nothing to do in `{demangle(function)}`.", offers)


def _frame(scene: Scene, walk: _Walk) -> tuple[int, Frame, Panel]:
    last = len(walk.walkthrough) - 1
    number = min(max(scene.number("steps.step"), 0), last)
    frame = walk.walkthrough.frame(number)
    centre = scene.number("steps.at")
    focus = centre if centre in walk.graph.blocks else frame.focus
    diagram = flow_diagram(walk.graph, frame.marks, focus)
    diagram.make_room_for(flow_diagram(walk.graph, walk.walkthrough.frame(last).marks, focus))
    return number, frame, Panel(walk.heading, diagram, scene.syntax(), focus)
