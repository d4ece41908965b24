"""The Steps tab: one of the compiler's algorithms, a step at a time."""

from starlette.responses import Response

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.graphs.pictures import Panel, download, draw
from app.rendering.graphs.shapes import flow_diagram
from app.rendering.graphs.walkthrough import Frame
from app.rendering.registry import TemplateData, part, tab
from app.tabs.steps.walks import ALGORITHMS, Walk, algorithm_of, stage_for, walk_on_show


def _offered(ctx: ViewContext) -> bool:
    if not ctx.manifest.stages:
        return False
    return ALGORITHMS[algorithm_of(ctx)].applies(ctx.stage, ctx.manifest)


@tab("steps", "Steps", order=94, when=_offered)
async def steps(ctx: ViewContext) -> TemplateData:
    menu = {"groups": _groups(ctx), "algorithm": algorithm_of(ctx) if _offered(ctx) else ""}
    if not menu["algorithm"]:
        return {**menu, "message": "No algorithm works on this stage: choose one.", "offers": {}}
    try:
        walk = await walk_on_show(ctx)
    except NothingToShowError as error:  # not passed on, since the menu must stay
        return {**menu, "message": str(error), "offers": error.offers}
    frame = walk.walkthrough.frame(walk.number)
    panel = _panel(ctx, walk, frame)
    return {
        **menu,
        "algorithm": walk.algorithm,
        "pictures": [await draw(ctx, panel, lambda block: {"steps.at": block})] if panel else [],
        "walk": walk,
        "frame": frame,
        "last": len(walk.walkthrough) - 1,
    }


@part("steps-file")
async def steps_file(ctx: ViewContext) -> Response:
    walk = await walk_on_show(ctx)
    if panel := _panel(ctx, walk, walk.walkthrough.frame(walk.number)):
        return await download(ctx, [panel])
    raise NothingToShowError("This algorithm has no graph.")


def _groups(ctx: ViewContext) -> dict[str, list[tuple[str, str, str]]]:
    """The algorithms that this program has a stage for: each one's name, title and stage."""
    groups: dict[str, list[tuple[str, str, str]]] = {}
    for name, algorithm in ALGORITHMS.items():
        if stage := stage_for(ctx, name):
            groups.setdefault(algorithm.group, []).append((name, algorithm.title, stage.key))
    return groups


def _panel(ctx: ViewContext, walk: Walk, frame: Frame) -> Panel | None:
    if walk.graph is None:
        own = frame.diagram
        return Panel(walk.heading, own, ctx.syntax(), frame.focus) if own else None
    centre, rows = ctx.number("steps.at"), not walk.outline
    focus = centre if centre in walk.graph.blocks else frame.focus
    last = walk.walkthrough.frame(len(walk.walkthrough) - 1)
    diagram = flow_diagram(walk.graph, frame.marks, focus, instructions=rows)
    diagram.make_room_for(flow_diagram(walk.graph, last.marks, focus, instructions=rows))
    return Panel(walk.heading, diagram, ctx.syntax(), focus)
