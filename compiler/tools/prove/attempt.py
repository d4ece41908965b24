"""One attempt at a proof, by one strategy: walk both sides, settle the invariants, check events."""

from collections.abc import Hashable
from typing import NamedTuple

from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.tools.prove import terms as t
from compiler.tools.prove.follower import Follower, Induction
from compiler.tools.prove.leader import RETURN, Event, Leader
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.sides import Strategy, World
from compiler.tools.prove.solver import PATIENT, QUICK, Solver
from compiler.tools.prove.terms import Term
from compiler.tools.prove.verdicts import UnmodelledError

_MOST_HINTS = 3


class Failure(NamedTuple):
    what: str  # that could not be proved
    is_too_hard: bool  # rather than false, for all that the invariants say


class Attempt:
    def __init__(self, pair: Pair, strategy: Strategy, solver: Solver) -> None:
        self.world, self.solver = World(pair, strategy, solver), solver
        self.leader = Leader(self.world.before, strategy.bound)
        self.hints: list[Term] = []  # formulas whose models may be inputs that differ
        self.bound: int | None = None  # if some run was cut off
        self.failure = self._run()

    def _run(self) -> Failure | None:
        self.leader.walk()
        follower = self._settle_invariants()
        for event in self.leader.events:
            # Where the later side was cut off before this event, nothing is claimed.
            excuses = [
                t.and_(cut.reached, t.ult(cut.last, event.number)) for cut in follower.cutoffs
            ]
            claim = t.implies(event.state.reached, t.any_of(follower.matches[event] + excuses))
            if self.solver.is_plain(claim):
                continue
            claim = t.implies(event.defined, claim)
            answer, _ = self.solver.refute(claim, PATIENT)
            if answer != "unsat":
                self.hints.append(self.solver.with_facts(t.not_(claim))[0])
                return Failure(_describe(event), answer == "unknown")
        cutoffs = sorted(self.leader.cutoffs + follower.cutoffs, key=lambda cut: cut.trips)
        possible = (cut for cut in cutoffs if not self.solver.is_plain(t.not_(cut.reached)))
        self.bound = next((cut.trips for cut in possible), None)
        if self.world.assumed and not self._is_ever_defined():
            raise UnmodelledError("no input for which it is defined")
        return None

    def _settle_invariants(self) -> Follower:
        """Assumes all the guesses, drops those that then fail, and starts again until none does."""
        dropped: set[Hashable] = set()
        while True:
            count = len(dropped)
            follower = Follower(self.world.after, self.leader, dropped)
            follower.walk()
            for induction in follower.inductions:
                self._drop_failures(induction, dropped)
            if len(dropped) == count:
                return follower

    def _drop_failures(self, induction: Induction, dropped: set[Hashable]) -> None:
        event, solver = induction.event, self.solver
        reached = t.and_(event.state.reached, induction.here)
        premise = t.and_(reached, event.defined)
        claims = {k: c for k, c in induction.claims.items() if c is not t.TRUE and k not in dropped}
        while claims and not solver.is_plain(t.implies(reached, t.all_of(claims.values()))):
            answer, model = solver.refute(t.implies(premise, t.all_of(claims.values())), QUICK)
            if answer == "unsat":
                return
            failed = [key for key, claim in claims.items() if model and not model[claim]]
            if answer == "unknown":  # together they are too hard, so each is asked alone
                suspects = failed or list(claims)
                efforts = {key: PATIENT if key in induction.by_id else QUICK for key in suspects}
                failed = [
                    key
                    for key in suspects
                    if not solver.is_valid(t.implies(premise, claims[key]), efforts[key])
                ]
                claims = {
                    key: claims[key] for key in claims if key in failed or key not in suspects
                }
            for key in failed:
                if key in induction.by_id and len(self.hints) < _MOST_HINTS:
                    self.hints.append(solver.with_facts(t.and_(premise, t.not_(claims[key])))[0])
                dropped.add(key)
                del claims[key]

    def _is_ever_defined(self) -> bool:
        """Whether the assumptions can be met. If not, anything would follow from them."""
        leader = self.leader
        ends = [t.and_(e.state.reached, e.defined) for e in leader.events if not e.loop]
        ends += [t.and_(cut.reached, leader.defined) for cut in leader.cutoffs]
        return any(self.solver.is_possible(end) for end in ends)


def _describe(event: Event) -> str:
    if isinstance(event.row, Instr) and event.row.op is Op.CALL:
        return f"both call {event.row.args[0].ref} alike"
    if event.kind == RETURN:
        return "both return the same and leave the same memory"
    return "both make the same volatile accesses" if event.row else "their loops keep in step"
