"""One attempt at a proof, by one strategy: walk both sides, then check every event."""

from typing import NamedTuple

from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.solver import PATIENT, Answer, Solver
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.symbolic.follower import Follower
from compiler.tools.prove.symbolic.leader import RETURN, Event, Leader
from compiler.tools.prove.symbolic.sides import Strategy, World
from compiler.tools.prove.verdicts import UnmodelledError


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
        follower = Follower(self.world.after, self.leader, self.hints)
        follower.walk()
        for event in self.leader.events:
            # Where the later side was cut off before this event, nothing is claimed.
            excuses = [
                t.and_(cut.reached, t.ult(cut.last, event.number)) for cut in follower.cutoffs
            ]
            is_matched = event.claim or t.any_of(follower.matches[event] + excuses)
            if (answer := self._check(event, is_matched)) != "unsat":
                return Failure(_describe(event), answer == "unknown")
        cutoffs = sorted(self.leader.cutoffs + follower.cutoffs, key=lambda cut: cut.trips)
        possible = (cut for cut in cutoffs if not self.solver.is_plain(t.not_(cut.reached)))
        self.bound = next((cut.trips for cut in possible), None)
        if self.world.assumed and not self._is_ever_defined():
            raise UnmodelledError("no input for which it is defined")
        return None

    def _check(self, event: Event, claim: Term) -> Answer:
        solver, reached = self.solver, event.state.reached
        premise = t.and_(reached, event.defined)
        for part in t.conjuncts(claim):
            if any(solver.is_plain(solver.narrow(each, part)) for each in (reached, premise)):
                continue
            whole = t.implies(premise, part)
            if solver.is_valid(solver.narrow(premise, part)):
                continue
            if (answer := solver.refute(whole, PATIENT)[0]) != "unsat":
                self.hints.append(solver.with_facts(t.not_(whole))[0])
                return answer
        return "unsat"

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
