"""Which values are live where, worked out from any stage's rows, and the rounds that it took.

out(B) = the union of in(S) over B's successors S, and what their phis take from B
in(B)  = what B reads before it writes it, and out(B) less what B writes
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from app.rendering.graphs.diagram import Line, Marks
from app.rendering.graphs.flow import FlowGraph
from compiler.trace.rows import Row

_WORD = re.compile(r'[%$]?(?:"[^"]*"|[-\w.$]+)')
# These are always live or never, and would only clutter the sets.
_NOISE = {"sp", "zero", "rsp", "$rsp", "$rip", "$eflags", "$mxcsr", "$x0", "$x2"}
_WIDTH, _MOST_LINES = 52, 3


class Visit(NamedTuple):
    """A block's sets grew. Sets are ints, with a bit for each name."""

    round: int
    block: int
    live_in: int
    live_out: int


class Liveness:
    def __init__(self, graph: FlowGraph) -> None:
        self._graph = graph
        self._bits: dict[str, int] = {}
        self.reads = dict.fromkeys(graph.blocks, 0)  # before writing
        self.writes = dict.fromkeys(graph.blocks, 0)
        self._for_phis = dict.fromkeys(graph.blocks, 0)
        rows = (*graph.listing.params, *graph.listing.rows())
        self._defined = {name for row in rows for name in row.defs}
        for block in graph.blocks:
            self._summarise(block)
        self.universe = list(self._bits)
        self.visits: list[Visit] = []
        self.rounds = self._solve()

    def _set(self, names: Iterable[str]) -> int:
        bits = 0
        for name in names:
            # A `%name` that nothing defines is a type's.
            if name not in _NOISE and (name[0] != "%" or name in self._defined):
                bits |= 1 << self._bits.setdefault(name, len(self._bits))
        return bits

    def _summarise(self, block: int) -> None:
        for row in self._graph.blocks[block].rows:
            if row.opcode.lower() == "phi":
                for name, pred in self._incoming(row, block):
                    self._for_phis[pred] |= self._set((name,))
            else:
                self.reads[block] |= self._set(row.uses) & ~self.writes[block]
            self.writes[block] |= self._set(row.defs)

    def _incoming(self, phi: Row, block: int) -> Iterator[tuple[str, int]]:
        """However a stage spells its phis, each value comes before its block's name."""
        preds = {
            self._graph.blocks[pred].label.lstrip("%"): pred for pred in self._graph.preds[block]
        }
        value = ""
        for word in _WORD.findall(phi.text.partition(phi.defs[0] if phi.defs else " ")[2]):
            if (pred := preds.get(word.removeprefix("%"))) is not None:
                if value:
                    yield value, pred
                value = ""
            elif word in phi.uses:
                value = word

    def _solve(self) -> int:
        """Last block first, until a whole round changes nothing."""
        graph = self._graph
        order = [*reversed(graph.tree.order), *(b for b in graph.blocks if b not in graph.tree)]
        sets = dict.fromkeys(graph.blocks, (0, 0))
        round_ = 0
        while not round_ or (self.visits and self.visits[-1].round == round_):
            round_ += 1
            for block in order:
                out = self._for_phis[block]
                for succ in graph.succs[block]:
                    out |= sets[succ][0]
                new = (self.reads[block] | out & ~self.writes[block], out)
                if new != sets[block]:
                    sets[block] = new
                    self.visits.append(Visit(round_, block, *new))
        return round_

    def names(self, bits: int) -> list[str]:
        digits = reversed(f"{bits:b}")
        return [name for name, digit in zip(self.universe, digits, strict=False) if digit == "1"]

    def after(self, visits: int | None = None) -> dict[int, tuple[int, int]]:
        """Each block's live-in and live-out after so many visits, or at the end."""
        sets = dict.fromkeys(self._graph.blocks, (0, 0))
        return sets | {v.block: (v.live_in, v.live_out) for v in self.visits[:visits]}

    def show(self, marks: Marks, visits: int | None = None) -> None:
        sets = self.after(visits)
        marks.live_in = lambda block: _wrapped("in: ", self.names(sets[block][0]))
        marks.live_out = lambda block: _wrapped("out:", self.names(sets[block][1]))


def _wrapped(title: str, names: list[str]) -> list[Line]:
    lines = [title]
    for index, name in enumerate(names or ["none"]):
        if len(lines[-1]) + len(name) >= _WIDTH and index:
            if len(lines) == _MOST_LINES:
                lines[-1] += f" +{len(names) - index:,} more"
                break
            lines.append(" " * len(title))
        lines[-1] += f" {name[:_WIDTH]}"
    return [Line(text, "live") for text in lines]
