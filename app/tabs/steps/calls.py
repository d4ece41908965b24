"""The call graph, in the order in which the inliner takes its functions and weighs their calls."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import islice

from app.rendering.graphs.diagram import Arrow, Box, Diagram, Line
from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Frame, Table, TableRow, listed, table
from app.rendering.names import demangle
from compiler.trace.pass_steps import CallerSteps, CallSite

_MOST_BOXES = 40  # beyond these, only a function's callees and callers are drawn
_OPENING = (
    "The inliner goes bottom-up, callees before their callers, so that a body is copied with its"
    " own calls already inlined. A body's cost is its number of instructions, less the free ones."
)


class CallWalk:
    """Of the library's functions, it shows only those that the program calls directly."""

    def __init__(
        self, turns: list[CallerSteps], library: Collection[str], removed: Mapping[str, str]
    ) -> None:
        called = {call.callee for turn in turns if turn.name not in library for call in turn.calls}
        self._turns = [turn for turn in turns if turn.name not in library or turn.name in called]
        self._places = {turn.name: place for place, turn in enumerate(self._turns)}
        self._library, self._removed = library, removed
        self._steps: list[tuple[int, CallSite | None]] = []
        for place, turn in enumerate(self._turns):
            self._steps.append((place, None))
            self._steps += [(place, call) for call in turn.calls if turn.name not in library]

    def __len__(self) -> int:
        return len(self._steps) + 2

    def frame(self, number: int) -> Frame:
        place, call = None, None
        if number == 0:
            caption, done = _OPENING, 0
        elif number > len(self._steps):
            gone = [demangle(name) for name in self._places if name in self._removed]
            caption = "Every function has had its turn. Last, those that nothing calls any more"
            caption, done = f"{caption} are removed: {listed(gone, 'none')}.", len(self._turns)
        else:
            place, call = self._steps[number - 1]
            caption, done = self._caption(self._turns[place], call), place
        diagram = self._diagram(number, done, place, call)
        focus = None if place is None else place + 1
        return Frame(caption, focus=focus, tables=[self._table(done, place)], diagram=diagram)

    def _caption(self, turn: CallerSteps, call: CallSite | None) -> str:
        name = f"`{demangle(turn.name)}`"
        if call:
            where = f", line {call.line}" if call.line else ""
            return f"In {name}{where}: {call.remark}."
        caption = f"Take {name}, of cost {turn.cost_before}."
        if turn.name in self._library:
            return f"{caption} It is the library's, so its own calls are not shown."
        if not turn.calls:
            return f"{caption} It calls no function with a body here, so it stays as it is."
        if turn.recursive:
            return f"{caption} It is on a cycle, so not all its callees can have come before it."
        return f"{caption} All its callees are done. The calls in the deepest loops go first."

    def _cost(self, place: int, done: int) -> str:
        turn = self._turns[place]
        grown = place < done and turn.cost_after != turn.cost_before
        return f"{turn.cost_before}" + f" → {turn.cost_after}" * grown

    def _diagram(self, number: int, done: int, place: int | None, call: CallSite | None) -> Diagram:
        """A box's key is its function's place in the order, from 1."""
        places = self._places
        calls = [
            (at, places[each.callee], each.inlined and index < number)
            for index, (at, each) in enumerate(self._steps)
            if each
        ]
        sites = Counter((source, target) for source, target, _ in calls)
        inlined = Counter((source, target) for source, target, is_done in calls if is_done)
        current = (place, places[call.callee]) if call else None
        shown = set(places.values())
        if len(shown) > _MOST_BOXES:
            centre = min(done, len(shown) - 1)
            near = dict.fromkeys(end for link in sites if centre in link for end in link)
            shown = {centre, *islice(near, _MOST_BOXES), *(current[1:] if current else ())}
        arrows = [
            Arrow(
                link[0] + 1,
                link[1] + 1,
                f"{inlined[link]:>{len(str(count))}}/{count} inlined",
                "current" if link == current else "plus" * (inlined[link] == count),
                back=link[1] > link[0],
            )
            for link, count in sites.items()
            if shown.issuperset(link)
        ]
        boxes = [self._box(at, done, at == place) for at in sorted(shown, reverse=True)]
        return Diagram("Call graph", "", boxes, arrows)

    def _box(self, place: int, done: int, is_current: bool) -> Box:
        turn = self._turns[place]
        style, tag = ("dominated", "done") if place < done else ("", "")
        if is_current:
            style, tag = "current", "here"
        elif done == len(self._turns) and turn.name in self._removed:
            style, tag = "unreached", "removed"
        cost = f"cost {self._cost(place, done)}".ljust(len(f"cost {self._cost(place, place + 1)}"))
        title = f"{place + 1}. {shorten(demangle(turn.name), 32)}"
        aside = "recursive" * turn.recursive
        return Box(place + 1, title, lines=[Line(cost)], style=style, aside=aside, tag=tag)

    def _table(self, done: int, current: int | None) -> Table:
        def row(place: int) -> TableRow:
            turn = self._turns[place]
            inlined = f"{sum(call.inlined for call in turn.calls)} of {len(turn.calls)}"
            cells = [str(place + 1), shorten(demangle(turn.name), 48), self._cost(place, done)]
            style = "current" if place == current else "dim" * (place >= done)
            return TableRow([*cells, inlined if place < done and turn.calls else ""], style)

        columns = ["turn", "function", "cost", "calls inlined"]
        return table("The order", columns, range(len(self._turns)), row, done)
