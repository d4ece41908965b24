"""Walks the later function, matching each of its events with one of the earlier function's.

It lists what must be proved: for each earlier event, that a later one follows the same event
before it, with the same arguments and memory; and that each guess at an invariant holds.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from compiler.analysis.loops import Loop
from compiler.ir.nodes import Local
from compiler.tools.prove import terms as t
from compiler.tools.prove.graph import Node, Step, ancestor, identity
from compiler.tools.prove.heads import LoopHead, Writes
from compiler.tools.prove.invariants import Guess, Guesser
from compiler.tools.prove.leader import RETURN, Event, Leader, PairedLoop, call_of, happen
from compiler.tools.prove.memory import Cell, Regions
from compiler.tools.prove.objects import Footprint
from compiler.tools.prove.operations import Datum, equal
from compiler.tools.prove.sharing import Sharing
from compiler.tools.prove.sides import Side
from compiler.tools.prove.state import State, merge
from compiler.tools.prove.terms import Term
from compiler.tools.prove.walker import Walker


class Induction(NamedTuple):
    """Guesses that must hold at an event, in the runs where the later side has come `here`."""

    event: Event
    here: Term
    claims: dict[Hashable, Term]
    by_id: set[Hashable]


class Follower(Walker):
    def __init__(self, side: Side, leader: Leader, dropped: set[Hashable]) -> None:
        super().__init__(side, leader.bound)
        self.matches: dict[Event, list[Term]] = {event: [] for event in leader.events}
        self.inductions: list[Induction] = []
        self._leader, self._dropped, self._solver = leader, dropped, side.world.solver
        self._sharing = Sharing(leader) if side.world.pair.stage else None
        self._rows = {ancestor(step.row) for step in side.graph.steps() if step.kind == "event"}
        self._open: dict[Hashable, list[Event]] = {}  # by kind, those not yet matched on all runs
        self._heads = 0
        for event in leader.events:
            self._open.setdefault(event.kind, []).append(event)
            if event.loop:
                self._solver.facts.pop(event.loop.invariant, None)

    def require(self, state: State, condition: Term) -> None:
        guards = self._leader.checked.get((condition, state.last), ())
        if not any(guard == state.guard or set(guard) <= set(state.guard) for guard in guards):
            state.owed += (t.implies(state.reached, condition),)

    def operands(self, step: Step, state: State, operands: list[Datum]) -> list[Datum]:
        return self._sharing.operands(step, state, operands) if self._sharing else operands

    def result(self, step: Step, state: State, operands: list[Datum], value: Datum) -> Datum:
        return self._sharing.result(step, state, value) if self._sharing else value

    def event(self, step: Step, state: State, operands: list[Datum]) -> State | None:
        kind, arguments = call_of(self.side, step, operands)
        events = [
            e for e in self._open.get(kind, ()) if self._may_be_one(e.arguments[0], arguments[0])
        ]
        after = []
        for event, here, matched in self._meet(self._likely(events, step.row), state):
            self._match(event, here, matched, arguments)
            after.append(happen(event, step, matched, self.side))
        return merge(after, list(after[0].values)) if after else None

    def returns(self, state: State) -> None:
        for event, here, matched in self._meet(list(self._open.get(RETURN, ())), state):
            self._match(event, here, matched, list(state.values.values()))

    def _may_be_one(self, a: Datum, b: Datum) -> bool:
        known = self.world.constants.symbols
        return a is b or a not in known or b not in known

    def _likely(self, events: list[Event], row: Local) -> list[Event]:
        """A call is taken for itself, for its original, or for one that is gone."""
        if not self.world.pair.stage:
            return events
        ranks = {
            event: 0 if identity(event.row) == identity(row) else 1
            for event in events
            if event.row and ancestor(event.row) == ancestor(row)
        }
        gone = [event for event in events if event.row and ancestor(event.row) not in self._rows]
        return [*sorted(ranks, key=ranks.__getitem__), *gone] or events

    def _meet(self, events: list[Event], state: State) -> Iterator[tuple[Event, Term, State]]:
        """Each event that this may be, when the later side is at it, and its state if so."""
        objects, guard = self.world.objects, set(state.guard)
        latest = {*objects.arms(state.last)}
        events = [event for event in events if latest.intersection(objects.arms(event.state.last))]
        same = [e for e in events if e.state.last is state.last and set(e.state.guard) == guard]
        for event in same[:1] or events:
            theirs = event.state
            here = t.TRUE if same else t.and_(state.reached, t.eq(theirs.last, state.last))
            if len(events) > 1 and self._solver.is_plain(t.not_(t.and_(theirs.reached, here))):
                continue
            if self._solver.is_plain(t.implies(theirs.reached, here)):
                here = t.TRUE
                self._open[event.kind].remove(event)
            matched = state.copy()
            matched.guard = theirs.guard if here is t.TRUE else (*theirs.guard, here)
            yield event, here, matched

    def _match(self, event: Event, here: Term, state: State, arguments: list[Datum]) -> None:
        dead = self.world.slots.values() if event.kind == RETURN else ()
        claims = self.world.memory.agree(
            event.state.regions, state.regions, event.sees, event.ignores, dead
        )
        claims += [equal(a, b) for a, b in zip(event.arguments, arguments, strict=True)]
        self.matches[event].append(t.and_(here, *claims, *state.owed))
        state.owed = ()

    def paired_loop(self, loop: Loop[Node], entry: State) -> None:
        partners = self.side.plans[loop].partners
        events = [event for partner in partners for event in self._open.get(partner, ())]
        for event, here, matched in self._meet(events, entry):
            # What is owed can wait: a load that was hoisted is justified by the first trip.
            self.matches[event].append(here)
            self._go_round(loop, event, here, matched)

    def _go_round(self, loop: Loop[Node], event: Event, here: Term, entry: State) -> None:
        paired = event.loop
        assert paired
        self._heads += 1
        head = LoopHead(self.evaluator, loop, entry, f"{event.name}, later {self._heads}")
        guesses = [*Guesser(paired, head).guesses(), *self._memory_guesses(paired, head)]
        guesses = [guess._replace(key=(event, loop, guess.key)) for guess in guesses]
        guesses = [guess for guess in guesses if guess.key not in self._dropped]
        self._claim(event, here, guesses, entry)
        start = self._start(paired, head, guesses)
        start.guard, start.last = (*entry.guard, paired.invariant), event.number
        state = self.trip(loop, start)
        if state and paired.again and paired.again in self._open[event]:
            for again, there, matched in self._meet([paired.again], state):
                self._match(again, there, matched, [])
                self._claim(again, there, guesses, matched)

    def _claim(self, event: Event, here: Term, guesses: list[Guess], state: State) -> None:
        claims = {guess.key: guess.holds(event.state, state) for guess in guesses}
        by_id = {guess.key for guess in guesses if guess.is_by_id}
        self.inductions.append(Induction(event, here, claims, by_id))

    def _start(self, paired: PairedLoop, head: LoopHead, guesses: list[Guess]) -> State:
        """The state at the cut. A variable that is guessed to be something is made that term."""
        start = head.any_state()
        assumed, defined = [], set()
        for guess in guesses:
            if guess.variable and guess.reading and guess.variable not in defined:
                defined.add(guess.variable)
                start.values[guess.variable] = head.rebased(
                    guess.variable, guess.reading(paired.state)
                )
            elif not guess.place:
                assumed.append(guess)
        start.regions = self._memory_at_cut(paired, head, [g.place for g in guesses if g.place])
        claims = t.all_of(guess.holds(paired.state, start) for guess in assumed)
        known = self._solver.facts.get(paired.invariant, t.TRUE)
        premise = t.and_(paired.invariant, head.entry.reached)
        self._solver.facts[paired.invariant] = t.and_(known, t.implies(premise, claims))
        return start

    def _memory_guesses(self, paired: PairedLoop, head: LoopHead) -> Iterator[Guess]:
        """What the earlier loop writes is the same on both sides, but for cells in registers."""
        objects, memory, writes = self.world.objects, self.world.memory, paired.head.writes
        stale = self._stale_cells(paired, head)
        for region in objects.regions(writes.objects):
            if not region or region in self.world.paired_slots:
                bases = tuple(b for b in writes.objects.bases if objects.of(b).region == region)
                part = Footprint(bases) if region else writes.objects._replace(bases=bases)

                def agree(a: State, b: State, part: Footprint = part) -> Term:
                    return t.all_of(memory.agree(a.regions, b.regions, part, stale))

                yield Guess(region, agree, is_by_id=True, place=part)
        for cell in writes.cells:
            region = objects.of(t.base_of(cell[0])).region
            if cell not in stale and (not region or region in self.world.paired_slots):

                def same(a: State, b: State, cell: Cell = cell) -> Term:
                    return t.eq(memory.load(a.regions, *cell), memory.load(b.regions, *cell))

                yield Guess(("cell", cell), same, is_by_id=True, place=cell)

    def _stale_cells(self, paired: PairedLoop, head: LoopHead) -> list[Cell]:
        """Those that only the earlier loop stores to."""
        stores = {ancestor(step.row) for step in head.steps if step.kind == "store"}
        gone = [s for s in paired.head.steps if s.kind == "store" and ancestor(s.row) not in stores]
        places = [paired.head.evaluator.peek(step.args[1], paired.head.entry) for step in gone]
        cells = paired.head.writes.cells
        return [cell for cell in cells if cell[0] in places and cell not in head.writes.cells]

    def _memory_at_cut(
        self, paired: PairedLoop, head: LoopHead, places: list[Footprint | Cell]
    ) -> Regions:
        """What the later loop writes holds anything, but what is guessed equal is shared."""
        memory, entry = self.world.memory, head.entry.regions
        parts = [place for place in places if isinstance(place, Footprint)]
        cells = [place for place in places if not isinstance(place, Footprint)]
        ours = head.writes.objects
        shared = {base for part in parts for base in part.bases}
        is_covered = any(part.unknown and part.globals_ >= ours.globals_ for part in parts)
        rest = Footprint(
            tuple(base for base in ours.bases if base not in shared),
            ours.unknown and not is_covered,
            ours.globals_ and not is_covered,
        )
        regions = head.any_memory(
            entry, Writes(rest, [c for c in head.writes.cells if c not in cells])
        )
        for part in parts:
            regions = memory.havoc(regions, part, paired.head.name)
        for cell in paired.head.writes.cells:
            if cell in cells:
                regions = memory.store(regions, cell[0], paired.head.cell_value(cell))
        if parts:
            for cell in self._stale_cells(paired, head):
                regions = memory.store(regions, cell[0], head.cell_value(cell))
        return regions
