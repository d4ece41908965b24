"""The Dominators tab: the tree beside the CFG, and what the chosen block dominates."""

from starlette.responses import Response

from app.rendering.context import ViewContext
from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.pictures import Panel, download, draw, graph_of, outline
from app.rendering.graphs.shapes import flow_diagram, tree_diagram
from app.rendering.graphs.walkthrough import listed
from app.rendering.registry import TemplateData, part, tab


@tab("dominators", "Dominators", order=25, group="Graphs")
async def dominators(ctx: ViewContext) -> TemplateData:
    graph = graph_of(ctx)
    chosen = graph.selected(ctx.selection)
    panels = _panels(ctx, graph, chosen)
    return {
        "pictures": [await draw(ctx, p, lambda block: {"sel": f"{block}@@"}) for p in panels],
        "graph": graph,
        "outline": outline(graph),
        "chosen": chosen,
        "caption": _caption(graph, chosen),
    }


@part("dominators-file")
async def dominators_file(ctx: ViewContext) -> Response:
    graph = graph_of(ctx)
    return await download(ctx, _panels(ctx, graph, graph.selected(ctx.selection)))


def _dominated(graph: FlowGraph, block: int) -> list[int]:
    """Strictly: without the block itself."""
    positions = graph.tree.subtree[block]
    return graph.tree.preorder[positions.start + 1 : positions.stop]


def _panels(ctx: ViewContext, graph: FlowGraph, chosen: int | None) -> list[Panel]:
    marks = Marks()
    if chosen is not None and chosen in graph.tree:
        inside, frontier = _dominated(graph, chosen), graph.tree.frontiers[chosen]
        marks.mark(chosen, "current", "chosen")
        for block in inside:
            marks.mark(block, "dominated", "dominated")
        for block in frontier:
            marks.mark(block, "frontier", "frontier")
        for block in (chosen, *inside):
            for succ in graph.succs[block].keys() & frontier:
                marks.styles[block, succ].append("frontier")
    tree = tree_diagram(graph, marks, chosen)
    flow = flow_diagram(graph, marks, chosen, instructions=False)
    return [
        Panel("dominator tree", tree, ctx.syntax(), chosen),
        Panel("control flow", flow, ctx.syntax(), chosen),
    ]


def _caption(graph: FlowGraph, chosen: int | None) -> str:
    if chosen is None:
        return (
            "A block dominates another if every path from the entry to that one passes through it."
            " Choose a block to see what it dominates, and its frontier: the joins where that ends."
        )
    name, tree = f"`{graph.name(chosen)}`", graph.tree
    if chosen not in tree:
        return f"No path from the entry reaches {name}, so it is not in the tree."
    inside = graph.names(_dominated(graph, chosen))
    sentences = [
        f"{name} dominates {listed(inside, 'only itself')}.",
        f"Its dominance frontier is {listed(graph.names(tree.frontiers[chosen]), 'empty')}.",
    ]
    if chosen in tree.idom:
        sentences.append(f"Its immediate dominator is `{graph.name(tree.idom[chosen])}`.")
    return " ".join(sentences)
