"""A point on the way through a function, standing for all the paths that lead there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.memory import Regions, choose_regions
from compiler.tools.prove.formulas.operations import Datum, choose
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.symbolic.graph import Variable

Guard = tuple[Term, ...]  # conditions that all hold, oldest first
EVENT_BITS = 20


@dataclass(slots=True)
class State:
    values: dict[Variable, Datum]
    regions: Regions
    guard: Guard  # when a run comes here
    last: Term  # the number of the latest event
    owed: tuple[Term, ...] = ()  # what must hold for the later function to be defined so far

    @property
    def reached(self) -> Term:
        return t.all_of(self.guard)

    def copy(self) -> "State":
        return replace(self, values=dict(self.values))

    def given(self, condition: Term) -> "State | None":
        """A copy for the runs in which the condition holds, unless plainly there are none."""
        if condition is t.FALSE or t.not_(condition) in self.guard:
            return None
        state = self.copy()
        if condition is not t.TRUE and condition not in self.guard:
            state.guard += (condition,)
        return state


def _shared_length(a: Guard, b: Guard) -> int:
    return next(
        (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x is not y), min(len(a), len(b))
    )


def merge(states: list[State], live: Iterable[Variable]) -> State:
    """Joins paths that exclude each other. Those that parted last are joined first."""
    states = sorted(states, key=lambda state: [term.id for term in state.guard])
    if len(states) == 1:
        states[0].values = {variable: states[0].values[variable] for variable in live}
    shared = [_shared_length(a.guard, b.guard) for a, b in pairwise(states)]
    while shared:
        at = shared.index(max(shared))
        states[at : at + 2] = [_join(states[at], states[at + 1], live)]
        del shared[at]
    return states[0]


def _join(a: State, b: State, live: Iterable[Variable]) -> State:
    common = set(a.guard).intersection(b.guard)
    own_a, own_b = ([term for term in state.guard if term not in common] for state in (a, b))
    in_a, in_b = t.all_of(own_a), t.all_of(own_b)
    # The very branch at which they parted tells them apart, whatever each has tested since.
    condition = next((term for term in own_a if t.not_(term) in own_b), in_a)
    either = t.or_(in_a, in_b)
    guard = tuple(term for term in a.guard if term in common)
    return State(
        {variable: choose(condition, a.values[variable], b.values[variable]) for variable in live},
        choose_regions(condition, a.regions, b.regions),
        guard if either is t.TRUE else (*guard, either),
        t.ite(condition, a.last, b.last),
        tuple(dict.fromkeys(a.owed + b.owed)),
    )
