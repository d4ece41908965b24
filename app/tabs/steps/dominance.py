"""Dominators as the textbook iterates them, by sets; and post-dominators, on the reversed graph.

The compiler finds the same tree faster (`compiler/analysis/dominators.py`); a test compares them.
"""

from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.walkthrough import Frame, listed
from app.tabs.steps.dataflow import DataflowWalk, Problem, Sets, forward_sources, members
from compiler.analysis.cfg import reverse_postorder


class DominatorWalk(DataflowWalk):
    opening = (
        "A block dominates another if every path from the entry to that one passes through it."
        " Start by supposing that all blocks dominate each, and strike out those that some"
        " predecessor does without. Each round goes in reverse postorder."
    )
    columns = ("dominators", "immediate")
    result_title = "its set of dominators"
    _noun, _neighbour, _start = "dominator", "predecessor", "the entry"

    def __init__(self, graph: FlowGraph) -> None:
        self._order, sources = self._flow(graph)
        own = {block: 1 << index for index, block in enumerate(self._order)}
        nothing = dict.fromkeys(own, 0)
        names = graph.names(self._order)
        super().__init__(graph, Problem(names, self._order, sources, own, nothing, True))

    def _flow(self, graph: FlowGraph) -> tuple[list[int], dict[int, list[int]]]:
        return graph.tree.order, forward_sources(graph)

    def immediate(self, block: int) -> int | None:
        """Of a block's other dominators, the last in reverse postorder is the nearest."""
        others = self.result[block].leaving & ~self.problem.gen[block]
        return self._order[others.bit_length() - 1] if others else None

    def frame(self, number: int) -> Frame:
        frame = super().frame(number)
        if 0 < number < len(self) - 1 and frame.focus is not None:
            round_ = (number - 1) // len(self._order) + 1
            for index in members(self.rounds[round_][frame.focus].entering):
                if self._order[index] != frame.focus:
                    frame.marks.mark(self._order[index], "dominated", self._noun)
        return frame

    def visit(self, block: int, sets: Sets) -> str:
        sources = self.graph.names(self.problem.sources[block])
        if not sources:
            return f"it is {self._start}, so it is its own only {self._noun}."
        taken = (
            f"intersect the sets of its {self._neighbour}s, {listed(sources)},"
            if len(sources) > 1
            else f"take the set of its only {self._neighbour}, {listed(sources)},"
        )
        return f"{taken} and add the block itself: `{self.spell(sets.leaving)}`."

    def cells(self, block: int, sets: Sets, is_last: bool) -> list[str]:
        nearest = self.immediate(block) if is_last else None
        return [self.spell(sets.leaving), "" if nearest is None else self.graph.name(nearest)]

    def closing(self) -> str:
        return (
            f"The nearest of a block's other {self._noun}s is its immediate {self._noun}:"
            f" its parent in the {self._noun} tree."
        )


class PostDominatorWalk(DominatorWalk):
    opening = (
        "A block post-dominates another if every path from that one to an exit passes through it."
        " This is dominance with the edges reversed. An exit is a block with no successor: it"
        " returns, or stops the program."
    )
    columns = ("post-dominators", "immediate")
    result_title = "its set of post-dominators"
    is_backward = True
    _noun, _neighbour, _start = "post-dominator", "successor", "an exit"

    def _flow(self, graph: FlowGraph) -> tuple[list[int], dict[int, list[int]]]:
        exits = [block for block in graph.tree.order if not graph.succs[block]]
        end: int | None = None
        found = reverse_postorder(end, lambda b: exits if b is None else graph.tree.preds[b])
        order = dict.fromkeys(block for block in found if block is not None)
        return list(order), {b: [s for s in graph.succs[b] if s in order] for b in order}

    def annotate(self, marks: Marks, is_last: bool) -> None:
        for block in self.graph.tree.order:
            if block not in self.result:
                marks.mark(block, "unreached", "reaches no exit")
