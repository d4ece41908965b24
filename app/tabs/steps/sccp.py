"""SCCP: values fall down the lattice while more and more edges prove executable."""

from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Frame, listed
from compiler.trace.pass_steps import LatticeStep

_NOTE = 11  # characters: room for any i32
_LATTICE = "unknown → a constant → varying"


class SccpWalk:
    """`graph` is the function before the pass."""

    def __init__(self, graph: FlowGraph, steps: list[LatticeStep]) -> None:
        self._graph, self._steps = graph, steps

    def __len__(self) -> int:
        return len(self._steps) + 2

    def frame(self, number: int) -> Frame:
        graph, done = self._graph, self._steps[:number]
        edges = {(step.block, step.edge_to) for step in done if step.edge_to is not None}
        reached = {graph.entry, *(target for _, target in edges)}
        states = {step.instr: step for step in done if step.value}
        marks = Marks()
        for row in graph.listing.rows():
            if row.defs:
                state = states[row.id].after if row.id in states else "unknown"
                marks.notes[row.id] = shorten(state, _NOTE).rjust(_NOTE)
                marks.styles[row.id] += ["constant"] * (state not in ("unknown", "varying"))
        for block, succs in graph.succs.items():
            if block not in reached:
                marks.mark(block, "unreached", "not reached")
            for succ in succs:
                marks.styles[block, succ].append("open" if (block, succ) in edges else "unreached")
        constants = [f"{s.value} = {s.after}" for s in states.values() if s.after != "varying"]
        facts = {"Constant so far" if number <= len(self._steps) else "Constant": constants}
        if number == 0:
            caption = (
                "Start from the best case: only the entry is reached, and every value is unknown."
                f" A value can only fall, {_LATTICE}, so the work must end."
            )
            return Frame(caption, marks, graph.entry, facts)
        if number > len(self._steps):
            dead = graph.names(block for block in graph.blocks if block not in reached)
            caption = "Nothing changes any more. What is still constant is replaced"
            caption += f"; {listed(dead)} can never run." if dead else "; every block can run."
            return Frame(caption, marks, None, facts)
        step = done[-1]
        marks.styles[step.instr].append("current")
        marks.mark(step.block, "current", "here")
        if step.edge_to is None:
            caption = f"`{step.value}` falls from `{step.before}` to `{step.after}`"
        else:
            marks.styles[step.block, step.edge_to].append("current")
            ends = graph.name(step.block), graph.name(step.edge_to)
            caption = "The edge from `{}` to `{}` becomes executable".format(*ends)
        return Frame(f"{caption}: {step.why}.", marks, step.block, facts)
