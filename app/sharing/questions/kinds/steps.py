"""The question that any step of an algorithm can become: what comes next?"""

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.graphs.shapes import flow_diagram
from app.service.compiled import digest
from app.sharing.questions.question import WHOLE, Choice, Question, kind
from app.tabs.steps.walks import ALGORITHMS, walk_on_show

_OPTIONS = 4
_MOST_MEMBERS = 40


@kind("next", "The algorithm's next step", lambda _: WHOLE, tabs=("steps",), only_there=True)
async def next_step(ctx: ViewContext, _: str) -> Question:
    """The set that the step computes, else the block that it moves to, else one of a few steps."""
    walk = await walk_on_show(ctx)
    numbers = range(walk.number, len(walk.walkthrough))[: 1 + _OPTIONS]
    now, *later = map(walk.walkthrough.frame, numbers)
    if not later:
        raise NothingToShowError("The algorithm has finished. Go back a step, and ask again.")
    coming, graph, diagram = later[0], walk.graph, now.diagram
    block, computed, focus = coming.focus, coming.computed, now.focus
    if computed and not 0 < len(computed.names) <= _MOST_MEMBERS:
        computed = None
    if graph and block is not None and computed:
        wish = f"the next step visits `{graph.name(block)}`. What is in {computed.title} then?"
        choices = [
            Choice(f"m{n}", f"`{name}`", bool(computed.bits >> n & 1))
            for n, name in enumerate(computed.names)
        ]
        now.marks.mark(block, "frontier", "next")
        focus = block
    elif graph and not graph.is_large and block not in (None, now.focus):
        wish = "to which block does the next step go?"
        choices = [Choice(str(b), graph.name(b), b == block) for b in graph.blocks]
    else:
        wish = "which of these is the next step?"
        captions = sorted({frame.caption for frame in later}, key=digest)
        choices = [Choice(f"s{n}", text, text == coming.caption) for n, text in enumerate(captions)]
    if graph:
        diagram = flow_diagram(graph, now.marks, focus, instructions=not walk.outline)
    return Question(
        sentence=f"{ALGORITHMS[walk.algorithm].title}: {wish}",
        given=f"Step {walk.number:,}: {now.caption}",
        choices=choices,
        has_one_answer=not computed,
        moral="" if any(choice.label == coming.caption for choice in choices) else coming.caption,
        figure="graph" if diagram else "source",
        diagram=diagram,
        syntax=ctx.syntax(),
        step=now,
    )
