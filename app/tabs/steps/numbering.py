"""`gvn`'s table of values, as its walk down the dominator tree fills it."""

from dataclasses import dataclass, field

from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Frame, Table, TableRow, listed, table
from compiler.trace.pass_steps import NumberingStep

_OPENING = (
    "Walk down the dominator tree, and look up each operation with its operands in one table. The"
    " first value with a key is its leader, and replaces the later ones that it dominates. What"
    " has an effect or reads memory gets no number."
)


@dataclass
class _Entry:
    leader: NumberingStep
    replaced: list[str] = field(default_factory=list)


class NumberingWalk:
    """`graph` is the function before the pass."""

    def __init__(self, graph: FlowGraph, steps: list[NumberingStep]) -> None:
        self._graph, self._steps = graph, steps

    def __len__(self) -> int:
        return len(self._steps) + 2

    def frame(self, number: int) -> Frame:
        entries: dict[int, _Entry] = {}
        marks = Marks()
        for step in self._steps[:number]:
            if step.instr is None:
                continue
            if step.entry is None:
                marks.notes[step.instr] = "simplified"
            elif step.action == "found":
                entry = entries[step.entry]
                entry.replaced.append(step.value)
                marks.notes[step.instr] = f"#{step.entry + 1}, is {shorten(entry.leader.value, 16)}"
                marks.styles[step.instr].append("minus")
            else:
                entries[step.entry] = _Entry(step)
                marks.notes[step.instr] = f"#{step.entry + 1}"
        if number == 0:
            return Frame(_OPENING, marks, self._graph.entry, tables=[self._table(entries, None)])
        if number > len(self._steps):
            found = listed((s.value for s in self._steps if s.action == "found"), "no value")
            caption = f"The walk is over. The table had a leader to replace {found}."
            return Frame(caption, marks, tables=[self._table(entries, None)])
        step = self._steps[number - 1]
        marks.mark(step.block, "current", "here")
        if step.instr is not None:
            marks.styles[step.instr].append("current")
        caption = self._caption(step, entries)
        return Frame(caption, marks, step.block, tables=[self._table(entries, step)])

    def _caption(self, step: NumberingStep, entries: dict[int, _Entry]) -> str:
        if step.action == "enter":
            known = "".join(f" On its only way in, `{fact}`." for fact in step.remarks)
            name = self._graph.name(step.block)
            return f"Enter `{name}`. Only leaders in blocks that dominate it can be used.{known}"
        if step.entry is None:
            return f"No leader is needed here: {'; '.join(step.remarks)}."
        # The pass's last remark on a value that it found in the table says what is said here.
        rewrites = step.remarks if step.action == "new" else step.remarks[:-1]
        caption = f"First: {'; '.join(rewrites)}. " if rewrites else ""
        number, value = f"#{step.entry + 1}", f"`{step.value}`"
        caption += f"`{shorten(step.expression, 80)}` "
        if step.action == "new":
            return f"{caption}is not in the table. It becomes {number}, and {value} its leader."
        if step.action == "found":
            leader = entries[step.entry].leader.value
            return (
                f"{caption}is {number}. Its leader `{leader}` dominates {value}, and replaces it."
            )
        return (
            f"{caption}is {number}, but some paths here skip its leader. So {value} stays, and"
            " leads from now on: the walk never returns to where the old one could be used."
        )

    def _table(self, entries: dict[int, _Entry], step: NumberingStep | None) -> Table:
        graph = self._graph

        def row(number: int) -> TableRow:
            leader, replaced = entries[number].leader, ", ".join(entries[number].replaced[:6])
            block, style = graph.name(leader.block), ""
            if step and step.entry == number:
                style = "current"
            elif step and not graph.tree.dominates(leader.block, step.block):
                block, style = f"{block} (does not dominate)", "dim"
            more = " …" * (len(entries[number].replaced) > 6)
            expression = shorten(leader.expression, 80)
            cells = [f"#{number + 1}", expression, leader.value, block, replaced + more]
            return TableRow(cells, style)

        at = step.entry if step and step.entry is not None else len(entries)
        columns = ["number", "key", "leader", "in", "replaces"]
        return table("Values", columns, range(len(entries)), row, at)
