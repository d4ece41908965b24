"""Available expressions: what every path to a place has computed, and not spoilt since.

A store kills the expressions that read its variable. A value's definition kills those that name the
value, since a loop may run it again.
"""

from collections import defaultdict
from functools import cached_property

from app.rendering.graphs.diagram import Line, Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Table, TableRow, table
from app.tabs.steps.dataflow import DataflowWalk, Problem, forward_sources, members
from app.tabs.steps.variables import Variables, box_lines
from compiler.trace.rows import Row


class AvailableWalk(DataflowWalk):
    opening = (
        "An expression is available where every path has computed it and not changed an operand"
        " since. A block's gen has those that last to its end, and its kill those whose operands"
        " it changes. The sets start full and shrink."
    )

    def __init__(self, graph: FlowGraph) -> None:
        self._variables = Variables(graph.listing)
        self.expressions: list[str] = []
        self._computes: dict[int, int] = {}  # for a row, its expression's index
        self._readers: defaultdict[str, int] = defaultdict(int)
        rows = [(b.id, row) for b in graph.blocks.values() if b.id in graph.tree for row in b.rows]
        indices: dict[str, int] = {}
        for _, row in rows:
            if term := self._variables.expressions.get(row.id):
                index = self._computes[row.id] = indices.setdefault(term.key, len(indices))
                if index == len(self.expressions):
                    self.expressions.append(term.text)
                    for name in term.reads:
                        self._readers[name] |= 1 << index
        gen, kill = dict.fromkeys(graph.blocks, 0), dict.fromkeys(graph.blocks, 0)
        for block, row in rows:
            gen[block] = self._after(gen[block], row)
            kill[block] = (kill[block] | self._killed_by(row)) & ~gen[block]
        names = [f"e{number}" for number in range(1, len(self.expressions) + 1)]
        problem = Problem(names, graph.tree.order, forward_sources(graph), gen, kill, True)
        super().__init__(graph, problem)

    def _killed_by(self, row: Row) -> int:
        access = self._variables.accesses.get(row.id)
        changed = (access.slot,) if access and access.stored else row.defs
        return self._readers.get(changed[0], 0) if changed else 0

    def _after(self, available: int, row: Row) -> int:
        if row.id in self._computes:
            available |= 1 << self._computes[row.id]
        return available & ~self._killed_by(row)

    @cached_property
    def redundant(self) -> set[int]:
        """The rows whose expression is available already."""
        found = set()
        for block, (available, _) in self.result.items():
            for row in self.graph.blocks[block].rows:
                if row.id in self._computes and available >> self._computes[row.id] & 1:
                    found.add(row.id)
                available = self._after(available, row)
        return found

    def annotate(self, marks: Marks, is_last: bool) -> None:
        """A block shows only its rows that compute or kill."""
        variables, again = self._variables, self.redundant if is_last else ()

        def line(row: Row) -> Line:
            if row.id not in self._computes:
                return Line(variables.assignments.get(row.id, row.text), row=row)
            text = variables.expressions[row.id].text
            text = f"{row.defs[0]} = {text}" if self._killed_by(row) else text
            name = self.problem.names[self._computes[row.id]]
            if row.id in again:
                return Line(text, "current", row, f"{name} again")
            return Line(text, "concerned", row, name)

        def lines(block: int) -> list[Line]:
            rows = [row for row in self.graph.blocks[block].rows if row.opcode != "alloca"]
            return box_lines(
                [line(r) for r in rows if r.id in self._computes or self._killed_by(r)]
            )

        marks.live_in = lines

    def legend(self, block: int | None) -> list[Table]:
        own = members(self.problem.gen[block]) if block is not None else []

        def row(index: int) -> TableRow:
            cells = [self.problem.names[index], shorten(self.expressions[index], 120)]
            return TableRow(cells, "concerned" * (index in own))

        every = range(len(self.expressions))
        return [table("Expressions", ["name", "expression"], every, row, *own[:1])]

    def closing(self) -> str:
        if not self.redundant:
            return "No row computes an expression that is available already."
        return "A row marked “again” computes what is available there."
