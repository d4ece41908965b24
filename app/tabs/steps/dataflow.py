"""The iterative solver of gen-kill problems, and a walk through its rounds.

    entering(B) = the meet of leaving(P) over the blocks P that flow into B
    leaving(B)  = gen(B) ∪ (entering(B) − kill(B))

A set is an int, with a bit for each of the problem's `names`.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import islice
from operator import and_, or_
from typing import NamedTuple

from app.rendering.context import NothingToShowError
from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.walkthrough import ComputedSet, Frame, Table, TableRow, listed, table

_MOST_MEMBERS = 12
# Every round is kept, and sets take the square of the function's size.
_MOST_BLOCKS, _MOST_ROWS, _MOST_ROUNDS = 2000, 20_000, 50


class Sets(NamedTuple):
    entering: int
    leaving: int


class Problem(NamedTuple):
    names: Sequence[str]
    order: Sequence[int]  # the blocks, as each round visits them
    sources: Mapping[int, Sequence[int]]  # what flows into each; nothing does into a start
    gen: Mapping[int, int]
    kill: Mapping[int, int]
    every_path: bool  # the meet is ∩, and sets shrink from everything; else it is ∪, and they grow


def within_limits(graph: FlowGraph) -> FlowGraph:
    if len(graph.blocks) > _MOST_BLOCKS or len(graph.listing.rows()) > _MOST_ROWS:
        limits = f"{_MOST_BLOCKS:,} blocks and {_MOST_ROWS:,} rows"
        raise NothingToShowError(f"This function is too large: the sets are shown up to {limits}.")
    return graph


def solve(problem: Problem) -> list[dict[int, Sets]]:
    """Each block's sets at the start and after each round. The last round changes nothing."""
    meet = and_ if problem.every_path else or_
    top = (1 << len(problem.names)) - 1 if problem.every_path else 0
    rounds = [dict.fromkeys(problem.order, Sets(top, top))]
    while len(rounds) < 2 or rounds[-1] != rounds[-2]:
        if len(rounds) > _MOST_ROUNDS:
            raise NothingToShowError(f"The sets take more than {_MOST_ROUNDS} rounds to settle.")
        sets = dict(rounds[-1])
        for block in problem.order:
            flowing = [sets[source].leaving for source in problem.sources[block]]
            entering = reduce(meet, flowing) if flowing else 0
            new = Sets(entering, problem.gen[block] | entering & ~problem.kill[block])
            if new != sets[block]:
                sets[block] = new
        rounds.append(sets)
    return rounds


def forward_sources(graph: FlowGraph) -> dict[int, list[int]]:
    """Unreachable blocks have no say, and the entry starts with nothing even if it heads a loop."""
    return {**graph.tree.preds, graph.entry: []}


def members(bits: int, most: int | None = None) -> list[int]:
    found: list[int] = []
    while bits and len(found) != most:
        found.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return found


class DataflowWalk:
    """A step for each visit to a block, and one for all the last round. A subclass has the words.

    The captions and the table are those of a forward problem with gen and kill, unless overridden.
    """

    opening = ""
    columns: Sequence[str] = ("gen", "kill", "in", "out")
    result_title = "its out set"
    is_backward = False

    def __init__(self, graph: FlowGraph, problem: Problem) -> None:
        self.graph, self.problem = graph, problem
        self.rounds = solve(problem)
        self.result = self.rounds[-1]

    def __len__(self) -> int:
        return (len(self.rounds) - 2) * len(self.problem.order) + 2

    def frame(self, number: int) -> Frame:
        order, marks = self.problem.order, Marks()
        is_last = number == len(self) - 1
        self.annotate(marks, is_last)
        if number == 0:
            start = self._table("At the start", self.rounds[0], self.rounds[0])
            return Frame(self.opening, marks, order[0], tables=[start, *self.legend(order[0])])
        if is_last:
            end = self._table("At the fixed point", self.result, self.result)
            caption = f"Round {len(self.rounds) - 1} changes nothing, so the sets are final."
            return Frame(f"{caption} {self.closing()}", marks, tables=[end, *self.legend(None)])
        done, at = divmod(number - 1, len(order))
        before, block = self.rounds[done], order[at]
        now = before | dict(islice(self.rounds[done + 1].items(), at + 1))
        marks.mark(block, "current", f"round {done + 1}")
        for source in self.problem.sources[block]:
            marks.styles[(block, source) if self.is_backward else (source, block)].append("current")
        outcome = " Nothing has changed." * (now[block] == before[block])
        caption = f"Round {done + 1}, `{self.graph.name(block)}`: {self.visit(block, now[block])}"
        sets = self._table(f"Round {done + 1}", before, now, at)
        computed = ComputedSet(self.result_title, self.problem.names, now[block].leaving)
        tables = [sets, *self.legend(block)]
        return Frame(caption + outcome, marks, block, tables=tables, computed=computed)

    def annotate(self, marks: Marks, is_last: bool) -> None:
        """Add to the bare outline of the graph."""

    def legend(self, block: int | None) -> list[Table]:
        """What the names in the sets stand for."""
        return []

    def closing(self) -> str:
        """What the result is good for."""
        raise NotImplementedError

    def visit(self, block: int, sets: Sets) -> str:
        sources = self.graph.names(self.problem.sources[block])
        meet = "intersection" if self.problem.every_path else "union"
        entering = self.spell(sets.entering)
        if len(sources) > 1:
            caption = f"in is the {meet} of the outs of {listed(sources)}, `{entering}`."
        elif sources:
            caption = f"in is the out of {listed(sources)}, `{entering}`."
        else:
            caption = "nothing comes before the entry, so in is empty."
        return f"{caption} Then out = gen ∪ (in − kill) = `{self.spell(sets.leaving)}`."

    def cells(self, block: int, sets: Sets, is_last: bool) -> list[str]:
        problem = self.problem
        return [self.spell(bits) for bits in (problem.gen[block], problem.kill[block], *sets)]

    def spell(self, bits: int) -> str:
        names = self.problem.names
        if self.problem.every_path and len(names) > 3 and bits.bit_count() == len(names):
            return "all"
        shown = [names[index] for index in members(bits, _MOST_MEMBERS)]
        if more := bits.bit_count() - len(shown):
            shown.append(f"+{more:,} more")
        return f"{{{', '.join(shown)}}}"

    def _table(
        self, title: str, before: dict[int, Sets], now: dict[int, Sets], at: int | None = None
    ) -> Table:
        order = self.problem.order

        def row(block: int) -> TableRow:
            style = "changed" * (now[block] != before[block])
            style += " current" * (at is not None and block == order[at])
            cells = self.cells(block, now[block], now is self.result)
            return TableRow([self.graph.name(block), *cells], style)

        return table(title, ["block", *self.columns], order, row, at or 0)
