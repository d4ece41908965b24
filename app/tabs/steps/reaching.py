"""Reaching definitions: which stores to a variable may be the latest at each place."""

from collections import defaultdict

from app.rendering.graphs.diagram import Line, Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Table, TableRow, table
from app.tabs.steps.dataflow import DataflowWalk, Problem, forward_sources, members
from app.tabs.steps.variables import Variables, box_lines
from compiler.trace.rows import Row


class ReachingWalk(DataflowWalk):
    opening = (
        "A definition reaches a place if on some path to there its variable is not stored again."
        " A block's gen has its last store to each variable, and its kill all other stores to"
        " those. The sets start empty and grow."
    )

    def __init__(self, graph: FlowGraph) -> None:
        self._variables = Variables(graph.listing)
        self._accesses = self._variables.accesses
        self.definitions = [
            (block, row)
            for block in graph.blocks
            if block in graph.tree
            for row in graph.blocks[block].rows
            if row.opcode == "store" and row.id in self._accesses
        ]
        self._bits = {row.id: 1 << index for index, (_, row) in enumerate(self.definitions)}
        self._of_slot: defaultdict[str, int] = defaultdict(int)
        for id_, bit in self._bits.items():
            self._of_slot[self._accesses[id_].slot] |= bit
        gen, kill = dict.fromkeys(graph.blocks, 0), dict.fromkeys(graph.blocks, 0)
        for block, row in self.definitions:
            gen[block] = self._after_store(gen[block], row.id)
            kill[block] = (kill[block] | self._of_slot[self._accesses[row.id].slot]) & ~gen[block]
        names = [f"d{number}" for number in range(1, len(self.definitions) + 1)]
        problem = Problem(names, graph.tree.order, forward_sources(graph), gen, kill, False)
        super().__init__(graph, problem)

    def _after_store(self, reaching: int, store: int) -> int:
        return reaching & ~self._of_slot[self._accesses[store].slot] | self._bits[store]

    def chains(self) -> dict[int, int]:
        """For each load, the definitions of its variable that reach it."""
        chains = {}
        for block, (reaching, _) in self.result.items():
            for row in self.graph.blocks[block].rows:
                if row.id in self._bits:
                    reaching = self._after_store(reaching, row.id)
                elif access := self._accesses.get(row.id):
                    chains[row.id] = reaching & self._of_slot[access.slot]
        return chains

    def annotate(self, marks: Marks, is_last: bool) -> None:
        """A block shows only its loads and stores of variables."""
        variables, chains = self._variables, self.chains() if is_last else {}

        def line(row: Row) -> Line:
            if row.id in self._bits:
                name = self.problem.names[self._bits[row.id].bit_length() - 1]
                return Line(variables.assignments[row.id], "concerned", row, name)
            chain = shorten(self.spell(chains[row.id]), 28) if is_last else ""
            return Line(f"read {variables.names[self._accesses[row.id].slot]}", "", row, chain)

        def lines(block: int) -> list[Line]:
            rows = self.graph.blocks[block].rows if block in self.result else []
            return box_lines([line(row) for row in rows if row.id in self._accesses])

        marks.live_in = lines

    def legend(self, block: int | None) -> list[Table]:
        def row(index: int) -> TableRow:
            home, store = self.definitions[index]
            text = shorten(self._variables.assignments[store.id], 60)
            cells = [self.problem.names[index], text, str(store.span.line) if store.span else ""]
            return TableRow(cells, "concerned" * (home == block))

        at = members(self.problem.gen[block], 1) if block is not None else []
        columns = ["name", "definition", "line"]
        return [table("Definitions", columns, range(len(self.definitions)), row, *at)]

    def closing(self) -> str:
        return (
            "Beside each read now stand the definitions that reach it, its use-def chain."
            " Where several do, SSA form needs a phi."
        )
