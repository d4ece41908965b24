"""Live-range splitting: what an interval is cut into when it gets no register, and at what cost.

The value moves to a stack slot, and smaller pieces ask for registers in its place:

1. one for each loop that uses it, loaded before the loop and stored after it;
2. elsewhere, one for each run of instructions without a call;
3. and when even such a run finds no register, one for each instruction.

So a value gives up its register in a busy loop that does not use it, and keeps one in other loops.
"""

from bisect import bisect_right
from collections.abc import Callable
from itertools import groupby
from math import inf

from compiler.analysis.loops import Loop
from compiler.backend.machine.frequencies import entry_edges, exit_edges
from compiler.backend.machine.mir import MBlock
from compiler.backend.regalloc.intervals import Interval, Timeline, clip, covers

Edges = list[tuple[MBlock, MBlock]]

_SHORT = 8  # keeps the shortest intervals from all looking infinitely dense


class Splitter:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.machine = timeline.machine
        self._innermost = timeline.function.loops.innermost
        self._nests: dict[Loop[MBlock] | None, tuple[Loop[MBlock], ...]] = {None: ()}
        for loop in reversed(timeline.function.loops.loops):  # those that can be a piece
            self._nests[loop] = () if loop.is_too_tall else (*self._nests[loop.parent], loop)
        self._pieces: dict[Interval, list[Interval]] = {}
        self._costs: dict[Interval, float] = {}
        self._weights: dict[Interval, float] = {}
        self._crossing: dict[Interval, bool] = {}
        self._borders: dict[Loop[MBlock], tuple[Edges, Edges, int]] = {}

    def pieces(self, interval: Interval) -> list[Interval]:
        """The next smaller pieces; only the interval itself if it is as small as can be."""
        found = self._pieces.get(interval)
        if found is None:
            found = self._pieces[interval] = self._cut(interval)
        return found

    def forget(self, interval: Interval) -> None:
        """Drop what is cached about an interval that has grown."""
        self._pieces.pop(interval, None)
        self._costs.pop(interval, None)
        self._weights.pop(interval, None)

    def _cut(self, interval: Interval) -> list[Interval]:
        points = self._points_in_register(interval)
        scope, length = interval.loop, interval.length
        while True:
            groups = groupby(points, self._grouping(interval, scope))
            pieces = [self._piece(interval, list(run), key) for key, run in groups]
            if len(pieces) != 1 or pieces[0].length < length:
                return pieces
            scope = pieces[0].loop
            if scope is None:
                pieces = self.smallest_pieces(interval)
                return pieces if len(pieces) > 1 else [interval]

    def _points_in_register(self, interval: Interval) -> list[int]:
        """The points that need a register. A constant's definition is none: pieces rebuild it."""
        if interval.constant:
            return [point for point in interval.points if not point & 1]
        return interval.points

    def smallest_pieces(self, interval: Interval) -> list[Interval]:
        runs = groupby(self._points_in_register(interval), lambda point: point >> 1)
        return [self._piece(interval, list(run), None) for _, run in runs]

    def _grouping(self, interval: Interval, scope: Loop[MBlock] | None) -> Callable[[int], object]:
        """Points go together by the loop right inside `scope`, or else by block and call."""
        timeline, depth = self.timeline, len(self._nests[scope])

        def group(point: int) -> object:
            block = timeline.block_at[point >> 1]
            nest = self._nests[self._innermost.get(block)]
            # A constant defined inside the loop is not live before it, so it is not loaded there.
            if len(nest) > depth and (
                not interval.whole.constant
                or covers(interval.ranges, timeline.start[nest[depth].header])
            ):
                return nest[depth]
            return block, bisect_right(timeline.calls, point)

        return group

    def _piece(self, parent: Interval, points: list[int], key: object) -> Interval:
        loop = key if isinstance(key, Loop) else None
        start, end = points[0], points[-1] + 1
        if loop:
            start, end = self.timeline.start[loop.header], self._border(loop)[2]
        piece = Interval(
            clip(parent.ranges, start, end), points, parent.register_class, parent.whole
        )
        piece.loop = loop
        return piece

    def _border(self, loop: Loop[MBlock]) -> tuple[Edges, Edges, int]:
        if loop not in self._borders:
            end = max(map(self.timeline.end, loop.blocks))
            self._borders[loop] = entry_edges(loop), exit_edges(loop), end
        return self._borders[loop]

    def loads_on_edges(self, piece: Interval) -> Edges:
        assert piece.loop
        is_live = piece.ranges[0] == self.timeline.start[piece.loop.header]
        return self._border(piece.loop)[0] if is_live else []

    def stores_on_edges(self, piece: Interval) -> Edges:
        assert piece.loop
        if not piece.is_written:
            return []
        ranges, start = piece.whole.ranges, self.timeline.start
        return [edge for edge in self._border(piece.loop)[1] if covers(ranges, start[edge[1]])]

    def load_point(self, piece: Interval) -> int | None:
        return None if piece.points[0] & 1 else piece.points[0]

    def store_point(self, piece: Interval) -> int | None:
        """The last write in a piece of a block, if the value is needed after the piece."""
        if not covers(piece.whole.ranges, piece.points[-1] + 1):
            return None
        return next((point for point in reversed(piece.points) if point & 1), None)

    def reload_cycles(self, interval: Interval) -> int:
        constant = interval.whole.constant
        if constant is None:
            return self.machine.memory_cycles
        return self.machine.rematerialize_cycles(constant)

    def spill_cycles(self, interval: Interval) -> float:
        """The estimated cycles of the loads and stores at the interval's start and end."""
        frequency, reload = self.timeline.frequency, self.reload_cycles(interval)
        if interval.whole is interval:
            return reload * frequency(interval.ranges[0]) if interval.constant else 0.0
        if interval.loop:
            loads = sum(pred.edge_frequency(to) for pred, to in self.loads_on_edges(interval))
            stores = sum(pred.edge_frequency(to) for pred, to in self.stores_on_edges(interval))
            return reload * loads + self.machine.memory_cycles * stores
        cycles = reload * (self.load_point(interval) is not None)
        cycles += self.machine.memory_cycles * (self.store_point(interval) is not None)
        return cycles * frequency(interval.points[0])

    def cost(self, interval: Interval) -> float:
        """The estimated cycles that splitting it once adds."""
        cost = self._costs.get(interval)
        if cost is None:
            pieces = self.pieces(interval)
            cost = sum(map(self.spill_cycles, pieces)) - self.spill_cycles(interval)
            cost = self._costs[interval] = inf if pieces == [interval] else cost
        return cost

    def weight(self, interval: Interval) -> float:
        """Cost for each position that a split would free: the lowest is split first."""
        weight = self._weights.get(interval)
        if weight is None:
            weight = self._weights[interval] = self.cost(interval) / (interval.length + _SHORT)
        return weight

    def cost_around_calls(self, interval: Interval) -> float:
        """The estimated cycles added by splitting it until no piece lives through a call."""
        total, pending = -self.spill_cycles(interval), [interval]
        while pending:
            for piece in self.pieces(pending.pop()):
                if piece.loop and self._crosses_call(piece):
                    pending.append(piece)
                else:
                    total += self.spill_cycles(piece)
        return total

    def _crosses_call(self, piece: Interval) -> bool:
        """Cached, as each level of a nest of loops asks again about all the levels inside it."""
        if piece not in self._crossing:
            self._crossing[piece] = bool(self.timeline.calls_within(piece.ranges))
        return self._crossing[piece]
