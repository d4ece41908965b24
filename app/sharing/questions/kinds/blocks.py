"""Questions that are answered by clicking blocks: phis and dominance."""

from collections import deque

from app.rendering.context import ViewContext
from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.pictures import graph_of
from app.rendering.graphs.shapes import flow_diagram
from app.rendering.graphs.walkthrough import listed
from app.sharing.questions.change import Change, change_of
from app.sharing.questions.question import WHOLE, Choice, Question, Subjects, kind
from compiler.trace.rows import Row


def _new_phis(change: Change) -> dict[int, list[Row]]:
    """For each block that was there before."""
    old = {row.id for row in change.before.listing.rows()}
    return {
        id_: [row for row in block.rows if row.opcode.lower() == "phi" and row.id not in old]
        for id_, block in change.after.blocks.items()
        if id_ in change.before.blocks
    }


def _variables(ctx: ViewContext) -> Subjects:
    change = change_of(ctx)
    phis = [phi for phis in _new_phis(change).values() for phi in phis]
    if not phis or change.before.is_large:
        return {}
    return dict.fromkeys(WHOLE, "any variable") | {
        p.variable: p.variable for p in phis if p.variable
    }


@kind("phi", "The blocks that get a phi", _variables, tabs=("cfg", "steps", "diff", "dominators"))
async def phi(ctx: ViewContext, variable: str) -> Question:
    change = change_of(ctx)
    graph, new = change.before, _new_phis(change)
    choices = []
    for block in graph.blocks:
        phis = [row for row in new.get(block, ()) if variable in ("", row.variable)]
        why = change.why(*(row.id for row in phis)) or listed((row.text for row in phis), "")
        if not phis and len(graph.preds[block]) < 2:
            why = "no paths meet here"
        elif not phis:
            why = "paths meet here, but they need no new phi"
        choices.append(Choice(str(block), graph.name(block), bool(phis), why))
    whose = f" for `{variable}`" if variable else ""
    return Question(
        sentence=f"Which blocks get a phi{whose} from {change.doer}?",
        given=change.given,
        choices=choices,
        moral=change.account,
        figure="graph",
        diagram=flow_diagram(graph, Marks()),
        syntax=ctx.syntax(),
    )


def _blocks(ctx: ViewContext) -> Subjects:
    graph = graph_of(ctx)
    names = graph.names(block for block in graph.blocks if block in graph.tree)
    return {name: name for name in names} if names[1:] and not graph.is_large else {}


def _about_block(
    ctx: ViewContext, graph: FlowGraph, block: int, sentence: str, moral: str, choices: list[Choice]
) -> Question:
    marks = Marks()
    marks.mark(block, "current", "this one")
    return Question(
        sentence=sentence,
        choices=choices,
        moral=moral,
        figure="graph",
        diagram=flow_diagram(graph, marks, instructions=False),
        syntax=ctx.syntax(),
    )


def block_named(graph: FlowGraph, name: str) -> int:
    return next(block for block in graph.blocks if graph.name(block) == name)


def _ways_around(graph: FlowGraph, avoided: int) -> dict[int, int | None]:
    """The blocks that the entry reaches without `avoided`, each with the one before it."""
    came_from: dict[int, int | None] = {} if avoided == graph.entry else {graph.entry: None}
    queue = deque(came_from)
    while queue:
        block = queue.popleft()
        for succ in graph.succs[block]:
            if succ != avoided and succ not in came_from:
                came_from[succ] = block
                queue.append(succ)
    return came_from


@kind("dominates", "The blocks that one dominates", _blocks, tabs=("dominators", "cfg", "steps"))
async def dominates(ctx: ViewContext, name: str) -> Question:
    graph = graph_of(ctx)
    chosen = block_named(graph, name)
    around = _ways_around(graph, chosen)

    def choice(block: int) -> Choice:
        right, path = graph.tree.dominates(chosen, block), [block]
        while (earlier := around.get(path[-1])) is not None:
            path.append(earlier)
        way = " → ".join(graph.names(reversed(path)))
        why = f"the path `{way}` avoids `{name}`" if path[1:] else "every path starts here"
        why = f"every path to it passes through `{name}`" if right else why
        return Choice(str(block), graph.name(block), right, why)

    choices = [choice(block) for block in graph.blocks if block != chosen and block in graph.tree]
    moral = "A block dominates another if every path from the entry to that one passes through it."
    sentence = f"Which other blocks does `{name}` dominate?"
    return _about_block(ctx, graph, chosen, sentence, moral, choices)


@kind("frontier", "A block's dominance frontier", _blocks, tabs=("dominators", "cfg", "steps"))
async def frontier(ctx: ViewContext, name: str) -> Question:
    graph = graph_of(ctx)
    chosen, tree = block_named(graph, name), graph.tree

    def choice(block: int) -> Choice:
        right = block in tree.frontiers[chosen]
        inside = [pred for pred in tree.preds[block] if tree.dominates(chosen, pred)]
        if right and block != chosen and inside == [chosen]:
            why = f"`{name}` leads straight to it, but does not dominate it"
        elif right:
            pred = graph.name(inside[0])
            why = f"`{name}` dominates its predecessor `{pred}`, but does not strictly dominate it"
        elif inside:
            why = f"`{name}` strictly dominates it"
        else:
            why = f"`{name}` dominates none of its predecessors"
        return Choice(str(block), graph.name(block), right, why)

    choices = [choice(block) for block in graph.blocks if block in tree]
    moral = "The frontier is where a block's dominance ends: the first joins that others reach too."
    sentence = f"Which blocks form the dominance frontier of `{name}`?"
    return _about_block(ctx, graph, chosen, sentence, moral, choices)
