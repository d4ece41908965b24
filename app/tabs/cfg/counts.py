"""How often each edge was taken, and the shading of a graph by a run.

What flows into a block flows out again, so a block's count and all but one of its edges give the
last. Where that does not settle an edge, the simulator's count of taken branches may; an edge that
stays unknown gets no figure.
"""

from collections import Counter
from collections.abc import Mapping
from math import ceil, sqrt

from app.rendering.graphs.diagram import Link, Marks
from app.rendering.graphs.flow import FlowGraph
from compiler.execute.result import FunctionProfile

_LEVELS = 5


def solve_edges(
    graph: FlowGraph, blocks: Mapping[int, int], known: Mapping[Link, int]
) -> dict[Link, int]:
    edges = dict(known)
    pending = list(graph.blocks)
    while pending:
        block = pending.pop()
        outward = [(block, succ) for succ in graph.succs[block]]
        inward = [(pred, block) for pred in graph.preds[block] if block != graph.entry]
        for links in (outward, inward) if block in blocks else ():
            unknown = [link for link in links if link not in edges]
            rest = blocks[block] - sum(edges.get(link, 0) for link in links)
            if rest == 0 or (rest > 0 and len(unknown) == 1):
                edges |= dict.fromkeys(unknown, rest)
                pending += [end for link in unknown for end in link]
    return edges


def assembly_edges(code: FlowGraph, profile: FunctionProfile) -> dict[Link, int]:
    """The edges of the `asm` stage itself."""
    blocks, known = {}, {}
    for id_, block in code.blocks.items():
        if block.rows:
            blocks[id_] = profile.rows.get(block.rows[0].id, 0)
        labels = {code.blocks[succ].label: succ for succ in code.succs[id_]}
        for row in block.rows[-3:]:
            target = labels.get(row.text.partition("  #")[0].rpartition(" ")[2])
            if target and row.id in profile.taken and len(code.succs[id_][target]) == 1:
                known[id_, target] = profile.taken[row.id]
    return solve_edges(code, blocks, known)


def carry_back(
    graph: FlowGraph, blocks: Mapping[int, int], code: FlowGraph, edges: Mapping[Link, int]
) -> dict[Link, int]:
    """The assembly's edge counts, for those blocks of `graph` whose branch it still has."""

    def destination(block: int) -> int | None:
        """Through the block that the back end may have put on the edge."""
        for each in (block, *code.succs[block]) if len(code.succs[block]) == 1 else (block,):
            if (ancestor := graph.ancestor(code.blocks[each])) is not None:
                return ancestor
        return None

    known: dict[Link, int] = {}
    for id_, block in code.blocks.items():
        source = graph.ancestor(block)
        flow: Counter[int | None] = Counter()
        for succ in code.succs[id_]:
            flow[destination(succ)] += edges.get((id_, succ), 0)
        whole = flow.total() == blocks.get(source or 0)
        if source and whole and flow.keys() == graph.succs[source].keys():
            known |= {(source, target): flow[target] for target in graph.succs[source]}
    return known


def shade(marks: Marks, blocks: Mapping[int, int], edges: Mapping[Link, int]) -> None:
    highest = max(blocks.values(), default=0) or 1
    counts: list[tuple[int | Link, int]] = [*blocks.items(), *edges.items()]
    for key, count in counts:
        # On a square-root scale, so that the second-hottest loop still shows.
        marks.styles[key].append(f"heat-{min(_LEVELS, ceil(_LEVELS * sqrt(count / highest)))}")
        marks.notes[key] = f"×{_compact(count)}"


def _compact(count: int) -> str:
    for suffix, size in (("G", 10**9), ("M", 10**6)):
        if count >= size * 0.9995:  # which rounds to 1
            return f"{count / size:.3g}{suffix}"
    return f"{count:,}"
