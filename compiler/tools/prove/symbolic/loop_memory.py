"""Guesses at how the two sides' memories are related at the cuts of paired loops."""

from collections.abc import Callable, Iterator
from functools import partial

from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.memory import Cell, Range, Regions
from compiler.tools.prove.formulas.objects import Footprint
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.symbolic.graph import Step, ancestor
from compiler.tools.prove.symbolic.heads import LoopHead, Writes
from compiler.tools.prove.symbolic.invariants import Guess
from compiler.tools.prove.symbolic.leader import PairedLoop
from compiler.tools.prove.symbolic.state import State


class LoopMemory:
    """What the earlier loop writes is the same on both sides, with two exceptions.

    A cell that the later loop keeps in a register is *stale*. A range that the later side filled
    before its loop is *ahead*, as far as the earlier loop has yet to store to it.
    """

    def __init__(self, paired: PairedLoop, later: LoopHead) -> None:
        self._paired, self._a, self._b = paired, paired.head, later
        self._world = later.world
        self._memory, self._objects = later.world.memory, later.world.objects
        kept = {ancestor(step.row) for step in later.steps if step.kind == "store"}
        gone = [s for s in self._a.steps if s.kind == "store" and ancestor(s.row) not in kept]
        places = [self._address(store, self._a.entry) for store in gone]
        cells = [cell for cell in self._a.writes.cells if cell not in later.writes.cells]
        self._stale = [cell for cell in cells if cell[0] in places]
        self._ahead = [found for store in gone if (found := self._filled_ahead(store))]

    def guesses(self) -> Iterator[Guess]:
        objects, writes = self._objects, self._a.writes
        for region in filter(self._is_on_both_sides, objects.regions(writes.objects)):
            bases = tuple(
                base for base in writes.objects.bases if objects.of(base).region == region
            )
            part = Footprint(bases) if region else writes.objects._replace(bases=bases)
            yield Guess(region, partial(self._agree, part), is_by_id=True, place=part)
        for cell in writes.cells:
            if cell not in self._stale and self._is_on_both_sides(
                objects.of(t.base_of(cell[0])).region
            ):
                yield Guess(
                    ("cell", cell), partial(self._same_cell, cell), is_by_id=True, place=cell
                )

    def at_cut(self, places: list[Footprint | Cell]) -> Regions:
        """What the later loop writes holds anything, but what is guessed equal is shared."""
        memory, ours = self._memory, self._b.writes
        parts = [place for place in places if isinstance(place, Footprint)]
        shared = {base for part in parts for base in part.bases}
        is_covered = any(part.unknown and part.globals_ >= ours.objects.globals_ for part in parts)
        rest = Footprint(tuple(base for base in ours.objects.bases if base not in shared))
        rest = rest if is_covered else ours.objects._replace(bases=rest.bases)
        own = Writes(rest, [cell for cell in ours.cells if cell not in places])
        regions = self._b.any_memory(self._b.entry.regions, own)
        for part in parts:
            regions = memory.havoc(regions, part, self._a.name)
        for cell in self._a.writes.cells:
            if cell in places:
                regions = memory.store(regions, cell[0], self._a.cell_value(cell))
        for start, length in (ahead(self._paired.state) for ahead in self._ahead):
            is_shared = self._objects.of(t.base_of(start)).region in map(self._region, parts)
            if is_shared:
                regions = memory.restore(regions, start, length, self._b.entry.regions)
        for cell in self._stale if parts else ():
            regions = memory.store(regions, cell[0], self._b.cell_value(cell))
        return regions

    def _region(self, part: Footprint) -> str:
        return self._objects.regions(part)[0]

    def _is_on_both_sides(self, region: str) -> bool:
        return not region or region in self._world.paired_slots

    def _agree(self, part: Footprint, a: State, b: State) -> Term:
        memory, ranges = self._memory, [ahead(a) for ahead in self._ahead]
        stale = [(at, t.const(size, space.bits)) for at, size in self._stale]
        claims = memory.agree(a.regions, b.regions, part, stale + ranges)
        for start, length in ranges:
            if self._objects.of(t.base_of(start)).region == self._region(part):
                claims.append(memory.agree_within(self._b.entry.regions, b.regions, start, length))
        return t.all_of(claims)

    def _same_cell(self, cell: Cell, a: State, b: State) -> Term:
        return t.eq(self._memory.load(a.regions, *cell), self._memory.load(b.regions, *cell))

    def _address(self, store: Step, state: State) -> Term | None:
        address: Term | None = self._a.evaluator.peek(store.args[1], state)
        return address

    def _filled_ahead(self, store: Step) -> Callable[[State], Range] | None:
        """From where the store is now, to the end of a `memset` or `memcpy` that starts with it."""
        first, now = self._address(store, self._a.entry), self._address(store, self._paired.state)
        if not first or not now or first is now or self._objects.arms(now) != (t.base_of(first),):
            return None
        history = self._b.entry.regions.get(self._objects.of(t.base_of(first)).region)
        while history and history.op in ("fill", "copy"):
            _, start, length, *_ = history.args
            if t.base_of(start) is t.base_of(first) and t.sub(start, first) is t.const(
                0, space.bits
            ):
                return partial(self._rest, store, t.add(start, length))
            history = history.args[0]
        return None

    def _rest(self, store: Step, end: Term, state: State) -> Range:
        now = self._address(store, state)
        assert now
        return now, t.sub(end, now)
