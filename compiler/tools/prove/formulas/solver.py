"""Asks Z3 about terms, starting with coarse versions of the question that it answers quickly.

A coarse version treats products, quotients and floats as unknown functions. What holds for every
such function holds for the real one, so only "no" needs the exact question.
"""

from collections.abc import Callable, Iterable
from time import process_time
from typing import Any, Literal

import z3

from compiler.tools.prove.formulas import division
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.slicing import Slicer
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.formulas.translation import Model, Sample, Translation, is_hard

# Z3's own measure of work, which does not depend on how busy the machine is.
UNITS_PER_SECOND = 3_000_000
QUICK, PATIENT = 300_000, 6_000_000
_FIRST_TRY, _IN_INTEGERS = 30_000, 100_000
_NEAREST = 12  # conditions to try before all that bear on a claim
_FEW_READS, _MOST_READS = 16, 250  # to expand

Answer = Literal["sat", "unsat", "unknown"]


class OutOfTimeError(Exception):
    pass


class Solver:
    def __init__(self, deadline: float) -> None:
        """The deadline is in this process's CPU time."""
        self.deadline = deadline
        self.facts: dict[Term, Term] = {}  # each joins any question that mentions its variable
        self.expand: Callable[[Term], Term] = lambda read: read
        self._coarse, self._exact = Translation(is_hard), Translation()
        self._samples = [Sample(seed, bits) for seed, bits in enumerate((4096, 4096, 4, 2))]
        self._slicer = Slicer()
        self._impossible: dict[Term, bool] = {}
        self._answers: dict[tuple[Term, Any], tuple[Answer, Model | None, int]] = {}
        self._alike: dict[tuple[Term, Term], bool] = {}

    def check_time(self) -> None:
        if process_time() > self.deadline:
            raise OutOfTimeError

    def may_be_valid(self, claim: Term) -> bool:
        return all(sample[claim] for sample in self._samples)

    def narrow(self, premise: Term, claim: Term) -> Term:
        """An implication that is at least as strong as this one, and usually far smaller."""
        if claim is t.TRUE:
            return claim
        claim = t.implies(
            self._expansions(_unshared_reads(claim), _FEW_READS, to_the_end=False), claim
        )
        return t.implies(self.relevant(premise, claim), claim)

    def _expansions(self, reads: list[Term], most: int, *, to_the_end: bool) -> Term:
        """What these reads are, the latest first, and as a rule only until two histories meet."""
        pending = dict.fromkeys(reads, 1)
        facts: list[Term] = []
        done: set[Term] = set()
        while pending and len(facts) < most:
            read = max(pending, key=lambda term: term.data.id)
            done.add(read)
            if pending.pop(read) == 1 or to_the_end:
                facts.append(t.eq(read, expanded := self.expand(read)))
                given = set() if to_the_end else set(t.cone([*read.args, *read.data.args[1:3]]))
                for term in t.cone([expanded], given.__contains__):
                    if term.op == "read" and term not in done:
                        pending[term] = pending.get(term, 0) + 1
        return t.all_of(facts)

    def in_full(self, question: Term) -> tuple[Term, set[Term]]:
        """As `with_facts`, and with what the reads in it are."""
        question, parts = self.with_facts(question)
        reads = sorted((term for term in parts if term.op == "read"), key=t.by_id)
        if not reads:
            return question, parts
        return self.with_facts(
            t.and_(question, self._expansions(reads, _MOST_READS, to_the_end=True))
        )

    def relevant(self, premise: Term, claim: Term) -> Term:
        return self._slicer.slice(premise, claim, self.facts)

    def is_valid(self, claim: Term, effort: int = QUICK) -> bool:
        return self.refute(claim, effort)[0] == "unsat"

    def is_plain(self, claim: Term) -> bool:
        """Whether it holds however the hard operations behave."""
        return claim is t.TRUE or self.guess_at(claim)[0] == "unsat"

    def is_possible(self, condition: Term) -> bool:
        return self.refute(t.not_(condition))[0] != "unsat"

    def refute(self, claim: Term, effort: int = QUICK) -> tuple[Answer, Model | Sample | None]:
        """Looks for values that make the claim false. With `unknown` a model is only a guess."""
        if self.is_plain(claim):
            return "unsat", None
        question, parts = self.in_full(t.not_(claim))
        if sample := self._sample(question):
            return "sat", sample
        answer, guess = self.ask(question, self._coarse, effort)
        if answer != "unsat" and any(map(is_hard, parts)):
            if any(map(division.is_by_constant, parts)) and self._is_impossible(question, set()):
                return "unsat", None
            answer, model = self.ask(question, self._exact, effort)
            guess = model or guess
        return answer, guess

    def guess_at(self, claim: Term) -> tuple[Answer, Model | Sample | None]:
        """As `refute`, but only with the coarse question."""
        question, _ = self.with_facts(t.not_(claim))
        sample = self._sample(question)
        return ("sat", sample) if sample else self.ask(question, self._coarse, QUICK)

    def _sample(self, question: Term) -> Sample | None:
        return next((sample for sample in self._samples if sample[question]), None)

    def are_alike(self, a: Term, b: Term) -> bool:
        """Whether two terms are equal whatever the parts that they share may be."""
        if (a, b) not in self._alike:
            self._alike[a, b] = self.may_be_valid(t.eq(a, b)) and self._prove_alike(a, b)
        return self._alike[a, b]

    def _prove_alike(self, a: Term, b: Term) -> bool:
        question, opaque = t.not_(t.eq(a, b)), _shared_parts(a, b)
        own = set(t.cone([question], opaque.__contains__))
        if any(map(division.is_by_constant, own)) and self._is_impossible(question, opaque):
            return True
        question = t.and_(question, *(division.lemma(term, own) for term in own))
        if any(map(is_hard, own)) and self.ask(question, self._coarse, QUICK)[0] == "unsat":
            return True
        return self.ask(question, Translation(opaque=opaque), PATIENT)[0] == "unsat"

    def _is_impossible(self, question: Term, opaque: set[Term]) -> bool:
        self.check_time()
        if opaque or question not in self._impossible:
            solver = z3.SimpleSolver()
            solver.set("rlimit", _IN_INTEGERS)
            solver.add(division.Integers(opaque).truth(question))
            self._impossible[question] = solver.check() == z3.unsat
        return self._impossible[question]

    def follows(self, premise: Term, a: Term, b: Term) -> bool:
        """Whether the premise makes two terms equal. Only what sets them apart is exact."""
        nearby = self._slicer.slice(premise, t.eq(a, b), self.facts, _NEAREST)
        if self.is_plain(t.implies(nearby, t.eq(a, b))):
            return True
        question, _ = self.with_facts(t.not_(self.narrow(premise, t.eq(a, b))))
        if self._sample(question):
            return False
        if self.ask(question, self._coarse, QUICK)[0] == "unsat":
            return True
        if _unshared_reads(t.eq(a, b)) and self.is_valid(self.narrow(premise, t.eq(a, b))):
            return True
        own = {term for term in set(t.cone([a])) ^ set(t.cone([b])) if is_hard(term)}
        if any(map(division.is_by_constant, own)) and self._is_impossible(question, set()):
            return True
        partly = Translation(lambda term: term not in own and term.op != "bytes" and is_hard(term))
        return bool(own) and self.ask(question, partly, QUICK)[0] == "unsat"

    def with_facts(self, question: Term) -> tuple[Term, set[Term]]:
        """The question together with the facts that bear on it, and all the terms in them."""
        parts: set[Term] = set()
        found: Iterable[Term] = [question]
        whole = []
        while found:
            whole += list(found)
            new = list(t.cone(found, parts.__contains__))
            parts.update(new)
            found = [self.facts[term] for term in new if term in self.facts]
        return t.all_of(whole + [division.lemma(term, parts) for term in parts]), parts

    def ask(
        self, question: Term, translation: Translation, effort: int
    ) -> tuple[Answer, Model | None]:
        if question is t.FALSE:
            return "unsat", None
        answer, model, spent = self._answers.get((question, translation), ("unknown", None, 0))
        if answer == "unknown" and spent < effort:
            answer, model = self._solve(question, translation, effort)
            self._answers[question, translation] = answer, model, effort
        return answer, model

    def _solve(
        self, question: Term, translation: Translation, effort: int
    ) -> tuple[Answer, Model | None]:
        """Z3's core starts fastest. Its tactics, which simplify and then blast bits, go further."""
        formula = translation.truth(question)
        for make, units in ((z3.SimpleSolver, _FIRST_TRY), (_bit_blaster, effort)):
            if make is _bit_blaster and self._is_impossible(question, set()):
                return "unsat", None
            self.check_time()
            left = (self.deadline - process_time()) * UNITS_PER_SECOND
            solver = make()
            solver.set("rlimit", max(1, int(min(units, left))))
            z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, formula.ast)
            result = solver.check()
            if result == z3.unsat:
                return "unsat", None
            if result == z3.sat:
                return "sat", Model(solver.model(), translation)
            if left < units:
                raise OutOfTimeError
        return "unknown", None


def _unshared_reads(claim: Term) -> list[Term]:
    """Those that only one side of some equation in the claim has."""
    found: set[Term] = set()
    for term in t.cone([claim], lambda term: term.op not in ("not", "and", "eq")):
        if term.op == "eq":
            found |= set(t.cone(term.args[:1])) ^ set(t.cone(term.args[1:]))
    return sorted((term for term in found if term.op == "read"), key=t.by_id)


def _shared_parts(a: Term, b: Term) -> set[Term]:
    """Those whose insides are unlikely to matter. A term that only moves bits is not one."""
    shared = set(t.cone([a])).intersection(t.cone([b]))
    opaque = {term for term in shared if term.op in ("apply", "sum", "ite", "bytes", "read")}
    # A sum's addends also stand in the sums that were made from it.
    used = {arg for term in t.cone([a, b], opaque.__contains__) for arg in term.args}
    return {term for term in opaque if term.op != "sum" or used.isdisjoint(term.args)}


def _bit_blaster() -> Any:
    blast = z3.Cond(z3.Probe("is-qfbv"), z3.Tactic("qfbv"), z3.Tactic("smt"))
    return z3.Then("simplify", "propagate-values", "solve-eqs", "ackermannize_bv", blast).solver()
