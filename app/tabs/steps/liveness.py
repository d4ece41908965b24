"""Liveness, round by round: sets grow backwards along the edges until none changes."""

from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.liveness import Liveness
from app.rendering.graphs.walkthrough import ComputedSet, Frame, listed


class LivenessWalk:
    def __init__(self, graph: FlowGraph) -> None:
        self._graph, self._liveness = graph, Liveness(graph)

    def __len__(self) -> int:
        return len(self._liveness.visits) + 2

    def frame(self, number: int) -> Frame:
        graph, liveness, marks = self._graph, self._liveness, Marks()
        liveness.show(marks, number)
        if number == 0:
            caption = (
                "A value is live where it may still be read. All sets start empty, and each round"
                " visits the blocks from last to first; only visits that change a set are shown."
            )
            return Frame(caption, marks)
        if number > len(liveness.visits):
            return Frame(f"Round {liveness.rounds} changes nothing, so the sets are final.", marks)
        round_, block, live_in, live_out = liveness.visits[number - 1]
        old_in, old_out = liveness.after(number - 1)[block]
        marks.mark(block, "current", f"round {round_}")
        for succ in graph.succs[block]:
            marks.styles[block, succ].append("current")
        gained_out, gained_in = (
            liveness.names(live_out & ~old_out),
            liveness.names(live_in & ~old_in),
        )
        caption = (
            f"Round {round_}, `{graph.name(block)}`: from its successors live-out gains"
            f" {listed(gained_out)}. Less what it writes, plus what it reads, live-in gains"
            f" {listed(gained_in)}."
        )
        facts = {
            "Reads first": liveness.names(liveness.reads[block]),
            "Writes": liveness.names(liveness.writes[block]),
        }
        computed = ComputedSet("its live-in", liveness.universe, live_in)
        return Frame(caption, marks, block, facts, computed=computed)
