"""Walks the later function, matching each of its events with one of the earlier function's.

It lists what must be proved of each earlier event: that a later one follows the same event before
it, with the same arguments and memory.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator

from compiler.analysis.loops import Loop
from compiler.ir.nodes import Local
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.operations import Datum, equal
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.symbolic.graph import Node, Step, ancestor, identity
from compiler.tools.prove.symbolic.heads import LoopHead
from compiler.tools.prove.symbolic.induction import Induction
from compiler.tools.prove.symbolic.invariants import Guess, Guesser
from compiler.tools.prove.symbolic.leader import RETURN, Event, Leader, PairedLoop, call_of, happen
from compiler.tools.prove.symbolic.loop_memory import LoopMemory
from compiler.tools.prove.symbolic.sharing import Sharing
from compiler.tools.prove.symbolic.sides import Side
from compiler.tools.prove.symbolic.state import Guard, State, merge
from compiler.tools.prove.symbolic.walker import Walker


class Follower(Walker):
    def __init__(self, side: Side, leader: Leader, hints: list[Term]) -> None:
        super().__init__(side, leader.bound)
        self.matches: dict[Event, list[Term]] = {event: [] for event in leader.events}
        self._leader, self._solver = leader, side.world.solver
        self._induction = Induction(self._solver, hints, self.world.strategy.is_thorough)
        self._sharing = Sharing(leader)
        self._rows = {ancestor(step.row) for step in side.graph.steps() if step.kind == "event"}
        self._open: dict[Hashable, list[Event]] = {}  # by kind, those not yet matched on all runs
        self._heads = 0
        for event in leader.events:
            self._open.setdefault(event.kind, []).append(event)

    def require(self, state: State, condition: Term) -> None:
        guards = self._leader.checked.get((condition, state.last), ())
        if any(guard == state.guard or set(guard) <= set(state.guard) for guard in guards):
            return
        # Where tests were removed, it is easier to see that the earlier side checked this too.
        if len(guards) != 1 or not self._follows(state, guards[0]):
            state.owed += (t.implies(state.reached, condition),)

    def _follows(self, state: State, guard: Guard) -> bool:
        solver, missing = self._solver, (term for term in guard if term not in state.guard)
        return all(solver.is_plain(solver.narrow(state.reached, term)) for term in missing)

    def operands(self, step: Step, state: State, operands: list[Datum]) -> list[Datum]:
        return self._sharing.operands(step, state, operands)

    def result(self, step: Step, state: State, operands: list[Datum], value: Datum) -> Datum:
        return self._sharing.result(step, state, value)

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

    def _meet(
        self, events: list[Event], state: State | None
    ) -> Iterator[tuple[Event, Term, State]]:
        """Each event that this may be, when the later side is at it, and its state if so."""
        if not state:
            return
        objects, guard = self.world.objects, set(state.guard)
        latest = {*objects.arms(state.last)}
        events = [event for event in events if latest.intersection(objects.arms(event.state.last))]
        same = [e for e in events if e.state.last is state.last and set(e.state.guard) == guard]
        for event in same[:1] or events:
            theirs = event.state
            here = t.TRUE if same else t.and_(state.reached, t.eq(theirs.last, state.last))
            if len(events) > 1 and self._solver.is_plain(t.not_(t.and_(theirs.reached, here))):
                continue
            if self._always_comes(theirs, here):
                here = t.TRUE
                self._open[event.kind].remove(event)
            matched = state.copy()
            matched.guard = theirs.guard if here is t.TRUE else (*theirs.guard, here)
            yield event, here, matched

    def _always_comes(self, theirs: State, here: Term) -> bool:
        solver, known = self._solver, set(theirs.guard)
        parts = [p for arg in t.conjuncts(here) for p in t.conjuncts(arg) if p not in known]
        return all(solver.is_plain(solver.narrow(theirs.reached, part)) for part in parts)

    def _match(self, event: Event, here: Term, state: State, arguments: list[Datum]) -> None:
        world = self.world
        params = zip(world.pair.before.params, world.arguments, strict=True)
        owned = [argument for param, argument in params if param in world.facts.owned]
        dead = [*world.slots.values(), *owned] if event.kind == RETURN else ()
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
        """Assumes all the guesses, drops those that a trip breaks, and repeats until all hold."""
        paired, induction = event.loop, self._induction
        assert paired
        self._heads += 1
        head = LoopHead(self.evaluator, loop, entry, f"{event.name}, later {self._heads}")
        memory, guesser = LoopMemory(paired, head), Guesser(paired, head)

        def propose() -> list[Guess]:
            def is_dropped(key: Hashable) -> bool:
                return (event, loop, key) in induction.dropped

            guesses = [*guesser.guesses(is_dropped), *memory.guesses()]
            return [g._replace(key=(event, loop, g.key)) for g in guesses if not is_dropped(g.key)]

        while True:
            guesses = propose()
            if len(induction.survivors(guesses, event, here, entry)) < len(guesses):
                continue
            undo = self._checkpoint()
            start = self._start(paired, here, head, memory, guesses)
            start.guard, start.last = (*entry.guard, paired.invariant), event.number
            state, survivors = self.trip(loop, start), guesses
            for again, there, matched in self._meet(list(self._open.get(event, ())), state):
                self._match(again, there, matched, [])
                survivors = induction.survivors(guesses, again, there, matched)
            if len(survivors) == len(guesses):
                return
            undo()

    def _start(
        self,
        paired: PairedLoop,
        here: Term,
        head: LoopHead,
        memory: LoopMemory,
        guesses: list[Guess],
    ) -> State:
        """The state at the cut. A variable that is guessed to be something is made that term."""
        start = head.any_state()
        assumed, defined = [], set()
        for guess in guesses:
            if guess.variable and guess.reading and guess.variable not in defined:
                defined.add(guess.variable)
                value = guess.reading(paired.state)
                start.values[guess.variable] = head.rebased(guess.variable, value)
            elif not guess.place:
                assumed.append(guess)
        start.regions = memory.at_cut([guess.place for guess in guesses if guess.place])
        claims = t.all_of(guess.holds(paired.state, start) for guess in assumed)
        facts, premise = self._solver.facts, t.and_(paired.invariant, here)
        facts[paired.invariant] = t.and_(
            facts.get(paired.invariant, t.TRUE), t.implies(premise, claims)
        )
        return start

    def _checkpoint(self) -> Callable[[], None]:
        """A way to forget all that is concluded from here on."""
        pending = {node: list(states) for node, states in self.pending.items()}
        matches = {event: list(found) for event, found in self.matches.items()}
        still_open = {kind: list(events) for kind, events in self._open.items()}
        facts, cutoffs, made = dict(self._solver.facts), list(self.cutoffs), self.made.copy()
        heads, sharing = self._heads, self._sharing.copy()

        def undo() -> None:
            self.pending, self.matches, self._open = pending, matches, still_open
            self.cutoffs, self.made, self._heads, self._sharing = cutoffs, made, heads, sharing
            for event in self._leader.events:
                if event.loop:
                    invariant = event.loop.invariant
                    self._solver.facts[invariant] = facts.get(invariant, t.TRUE)

        return undo
