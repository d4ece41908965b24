"""Checks the guesses at a loop's invariant, on entry or after a trip, and drops those that fail."""

from collections.abc import Hashable

from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.solver import PATIENT, Solver
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.symbolic.invariants import Guess
from compiler.tools.prove.symbolic.leader import Event
from compiler.tools.prove.symbolic.state import State

_MOST_HINTS = 3


class Induction:
    def __init__(self, solver: Solver, hints: list[Term], is_thorough: bool) -> None:
        """A model of a failed step may be an input that differs, so it goes into `hints`."""
        self.dropped: set[Hashable] = set()
        self._solver, self._hints = solver, hints
        self._refute = solver.refute if is_thorough else solver.guess_at

    def survivors(
        self, guesses: list[Guess], event: Event, here: Term, state: State
    ) -> list[Guess]:
        """Those that hold at the event, in the runs where the later side has come `here`."""
        solver, reached = self._solver, t.and_(event.state.reached, here)
        premise = t.and_(reached, event.defined)
        groups: dict[Term, dict[Hashable, Term]] = {}
        for guess in guesses:
            claim = guess.holds(event.state, state)
            if claim is t.TRUE:
                continue
            if not guess.is_by_id:
                groups.setdefault(solver.relevant(reached, claim), {})[guess.key] = claim
            elif not solver.is_plain(solver.narrow(reached, claim)):
                self._check_alone(guess.key, premise, claim)
        for claims in groups.values():
            self._check_together(reached, premise, claims)
        return [guess for guess in guesses if guess.key not in self.dropped]

    def _check_alone(self, key: Hashable, premise: Term, claim: Term) -> None:
        if not self._solver.is_valid(self._solver.narrow(premise, claim), PATIENT):
            self.dropped.add(key)
            if len(self._hints) < _MOST_HINTS:
                self._hints.append(self._solver.with_facts(t.and_(premise, t.not_(claim)))[0])

    def _check_together(self, reached: Term, premise: Term, claims: dict[Hashable, Term]) -> None:
        """One model often shows many to be false."""
        solver = self._solver
        while claims:
            whole = t.all_of(claims.values())
            if solver.is_plain(solver.narrow(reached, whole)):
                return
            answer, model = self._refute(solver.narrow(premise, whole))
            if answer == "unsat":
                return
            false = [key for key, claim in claims.items() if model and not model[claim]]
            if not false:  # together they are too hard
                narrowed = {key: solver.narrow(premise, claim) for key, claim in claims.items()}
                self.dropped.update(key for key in claims if not solver.is_plain(narrowed[key]))
                return
            self.dropped.update(false)
            claims = {key: claim for key, claim in claims.items() if key not in self.dropped}
