"""The question that any step of an algorithm can become: what comes next?"""

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.graphs.shapes import flow_diagram
from app.service.compiled import digest
from app.sharing.questions.question import WHOLE, Choice, Question, kind
from app.tabs.steps.walks import ALGORITHMS, walk_on_show

_OPTIONS = 4


@kind("next", "The algorithm's next step", lambda _: WHOLE, tabs=("steps",), only_there=True)
async def next_step(ctx: ViewContext, _: str) -> Question:
    """On a graph it is a block. Elsewhere it is one of the steps that are still to come."""
    walk = await walk_on_show(ctx)
    numbers = range(walk.number, len(walk.walkthrough))[: 1 + _OPTIONS]
    now, *later = map(walk.walkthrough.frame, numbers)
    if not later:
        raise NothingToShowError("The algorithm has finished. Go back a step, and ask again.")
    coming, graph, diagram = later[0], walk.graph, now.diagram
    if graph:
        diagram = flow_diagram(graph, now.marks, now.focus, instructions=not walk.outline)
    if graph and not graph.is_large and coming.focus is not None:
        wish = "at which block is the next step?"
        choices = [Choice(str(b), graph.name(b), b == coming.focus) for b in graph.blocks]
    else:
        wish = "which of these is the next step?"
        captions = sorted({frame.caption for frame in later}, key=digest)
        choices = [Choice(f"s{n}", text, text == coming.caption) for n, text in enumerate(captions)]
    return Question(
        sentence=f"{ALGORITHMS[walk.algorithm].title}: {wish}",
        given=f"Step {walk.number:,}: {now.caption}",
        choices=choices,
        moral="" if any(choice.label == coming.caption for choice in choices) else coming.caption,
        figure="graph" if diagram else "source",
        diagram=diagram,
        syntax=ctx.syntax(),
        step=now,
    )
