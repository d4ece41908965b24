"""Gives the later side the earlier side's terms wherever the two are proved equal.

A pass changes a few rows. Once each change is proved where it happens, all that is computed from
it is the same term on both sides again, and the solver never sees that arithmetic.
"""

from collections import Counter
from copy import copy

from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.operations import Datum, pieces
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.shapes import is_same
from compiler.tools.prove.symbolic.graph import Step, ancestor, identity
from compiler.tools.prove.symbolic.leader import Leader, Visit
from compiler.tools.prove.symbolic.state import State
from compiler.trace.rows import Origin

_MOST_FAILURES = 12  # after so many wrong guesses, only what holds everywhere is tried


class Sharing:
    def __init__(self, leader: Leader) -> None:
        self._visits = leader.visits if leader.world.pair.stage else {}
        self._solver = leader.world.solver
        self._runs: Counter[Origin] = Counter()
        self._failures = 0
        self._visit: Visit | None = None  # the counterpart of the step that is running

    def copy(self) -> "Sharing":
        other = copy(self)
        other._runs = self._runs.copy()
        return other

    def operands(self, step: Step, state: State, operands: list[Datum]) -> list[Datum]:
        visit = self._visit = self._counterpart(step, state, operands)
        if not visit or not _is_same_operation(step, visit.step):
            return operands
        if len(operands) == 2 and (
            operands[0] is visit.operands[1] or operands[1] is visit.operands[0]
        ):
            return operands  # they were exchanged
        changed = [ours != theirs for ours, theirs in zip(operands, visit.operands, strict=True)]
        return [
            self._adopt(ours, theirs, state, visit) if is_changed else ours
            for ours, theirs, is_changed in zip(operands, visit.operands, changed, strict=True)
        ]

    def result(self, step: Step, state: State, value: Datum) -> Datum:
        visit = self._visit
        if value is None or not visit or visit.value is None or value == visit.value:
            return value
        if step.kind == "copy" and visit.step.kind == "copy":
            return value
        row, theirs = step.row, visit.step.row
        if identity(row) == identity(theirs) and is_same(row.type, theirs.type):
            return self._adopt(value, visit.value, state, visit)
        if isinstance(value, Term) and value.op != "const":  # a new row, made from that one
            for piece in pieces(visit.value, value.width):
                if piece is value or self._solver.are_alike(value, piece):
                    return piece
        return value

    def _counterpart(self, step: Step, state: State, operands: list[Datum]) -> Visit | None:
        row = step.row
        visits = self._visits.get(ancestor(row), [])
        for nearest in (identity(row), *getattr(row, "origins", ())[:1]):
            if found := [visit for visit in visits if identity(visit.step.row) == nearest]:
                visits = found
                break
        alike = [visit for visit in visits if _is_same_operation(step, visit.step)]
        if any(visit.operands == operands for visit in alike) and step.kind != "load":
            return None  # nothing changed
        visits = alike or visits
        here = [v for v in visits if v.last is state.last and v.guard == state.guard]
        if len(here) == 1 or (len(visits) == 1 and step.kind != "copy"):
            return (here or visits)[0]
        if step.kind == "copy":  # a phi has a step for each edge
            return visits[0] if len(visits) == 1 and step.target is None else None
        self._runs[ancestor(row)] += 1
        run = self._runs[ancestor(row)]
        return visits[run - 1] if run <= len(visits) else None

    def _adopt(self, ours: Datum, theirs: Datum, state: State, visit: Visit) -> Datum:
        if isinstance(ours, tuple) and isinstance(theirs, tuple) and len(ours) == len(theirs):
            return tuple(self._adopt(a, b, state, visit) for a, b in zip(ours, theirs, strict=True))
        if not (isinstance(ours, Term) and isinstance(theirs, Term) and ours.width == theirs.width):
            return ours
        if t.eq(ours, theirs).op == "const":
            return ours
        if self._solver.are_alike(ours, theirs):
            return theirs
        if self._failures >= _MOST_FAILURES:
            return ours
        premise = state.reached
        if visit.last is state.last:  # if that row was undefined, nothing after it matters
            premise = t.and_(premise, t.implies(t.all_of(visit.guard), visit.defined))
        if self._solver.follows(premise, ours, theirs):
            return theirs
        self._failures += 1
        return ours


def _is_same_operation(a: Step, b: Step) -> bool:
    is_alike = a.kind == b.kind and len(a.args) == len(b.args)
    return is_alike and (a.kind != "pure" or a.instr.op is b.instr.op)
