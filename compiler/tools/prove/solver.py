"""Asks Z3 about terms, starting with coarse versions of the question that it answers quickly.

A coarse version treats products, quotients and floats as unknown functions. What holds for every
such function holds for the real one, so only "no" needs the exact question.
"""

from collections.abc import Callable, Container, Iterable
from random import Random
from time import process_time
from typing import Any, Literal

import z3

from compiler.ir import meanings as m
from compiler.tools.prove import division
from compiler.tools.prove import terms as t
from compiler.tools.prove.objects import (
    INPUT_PAGES,
    PAGE_BITS,
    PAGE_SHIFT,
    SIZE_BITS,
    WORD,
    Objects,
)
from compiler.tools.prove.slicing import Slicer
from compiler.tools.prove.terms import Term
from compiler.tools.prove.z3_words import Z3Word, unsigned

# Z3's own measure of work, which does not depend on how busy the machine is.
UNITS_PER_SECOND = 3_000_000
QUICK, PATIENT = 300_000, 6_000_000
_FIRST_TRY, _IN_INTEGERS = 30_000, 100_000
_CHEAP = frozenset({m.and_, m.or_, m.xor, m.smin, m.smax, m.umin, m.umax})
_FEW_READS, _MOST_READS = 16, 250  # to expand
_MOST_ADDITIONS = 5
_INPUT_SIZE_BITS = 20

Answer = Literal["sat", "unsat", "unknown"]


class OutOfTimeError(Exception):
    pass


def _is_dense(factor: int, width: int) -> bool:
    """Whether multiplying by it takes many additions."""
    return min(factor.bit_count(), ((1 << width) - factor).bit_count()) > _MOST_ADDITIONS


def is_hard(term: Term) -> bool:
    if term.op == "sum":
        return any(_is_dense(factor, term.width) for factor in term.data[0])
    return term.op == "bytes" or (term.op == "apply" and term.data.meaning not in _CHEAP)


class Translation:
    """Terms as Z3's. The `opaque` ones become variables, and the `coarse` unknown functions."""

    def __init__(
        self, coarse: Callable[[Term], bool] = lambda _: False, opaque: Container[Term] = ()
    ) -> None:
        self._coarse, self._opaque = coarse, opaque
        self._done: dict[Term, Any] = {}
        self._functions: dict[Any, Any] = {}

    def truth(self, term: Term) -> Any:
        self._translate(term)
        return self._truth(term)

    def bits(self, term: Term) -> Any:
        self._translate(term)
        return self._bits(term)

    def _translate(self, root: Term) -> None:
        done = self._done
        for term in t.cone([root], lambda term: term in done or term in self._opaque):
            done[term] = self._build(term)

    def _truth(self, term: Term) -> Any:
        known = self._done.get(term)
        return known if isinstance(known, z3.BoolRef) else self._bits(term) == 1

    def _bits(self, term: Term) -> Any:
        known = self._done.get(term)
        if known is None:
            known = self._done[term] = z3.BitVec(f"term {term.id}", term.width)
        if isinstance(known, z3.BoolRef):
            return z3.If(known, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))
        return known

    def call(self, name: Any, width: int, *args: Any) -> Any:
        key = (name, width, *(arg.size() for arg in args))
        if key not in self._functions:
            sorts = [*(arg.sort() for arg in args), z3.BitVecSort(width)]
            self._functions[key] = z3.Function(f"f{len(self._functions)}", *sorts)
        return self._functions[key](*args)

    def _build(self, term: Term) -> Any:
        op, width = term.op, term.width
        if op == "const":
            return z3.BoolVal(bool(term.data)) if width == 1 else z3.BitVecVal(term.data, width)
        if op == "not":
            return _boolean(z3.Z3_mk_not, self._truth(term.args[0]))
        if op == "and":
            parts = [self._truth(arg) for arg in term.args]
            array = (z3.Ast * len(parts))(*(part.ast for part in parts))
            return z3.BoolRef(z3.Z3_mk_and(parts[0].ctx_ref(), len(parts), array), parts[0].ctx)
        if op == "ite":
            arms = map(self._truth if width == 1 else self._bits, term.args[1:])
            make = _boolean if width == 1 else _vector
            return make(z3.Z3_mk_ite, self._truth(term.args[0]), *arms)
        args = [self._bits(arg) for arg in term.args]
        if op == "free":
            return self._free(term, args)
        if op in _COMPARISONS:
            return _boolean(_COMPARISONS[op], *args)
        if op == "sum":
            factors = list(term.data[0])
            for at, factor in enumerate(factors):
                if self._coarse(term) and _is_dense(factor, width):
                    factors[at], args[at] = 1, self.call(("times", factor), width, args[at])
            return _sum(args, factors, term.data[1], width)
        if op == "offset":
            return _vector(z3.Z3_mk_bvadd, *args)
        if op == "concat":
            return z3.Concat(*reversed(args))
        if op == "extract":
            return z3.Extract(term.data + width - 1, term.data, args[0])
        if op == "sext":
            return z3.SignExt(width - term.args[0].width, args[0])
        if op == "read" or self._coarse(term) or (op == "bytes" and width == 8):
            return self.call((op, term.data), width, *args)
        if op == "bytes":
            places = reversed(range(width // 8))
            return z3.Concat(*(self.call((op, term.data), 8, args[0] + at) for at in places))
        result = term.data.on(map(unsigned, args))
        return result.bits(width) if isinstance(result, Z3Word) else z3.BitVecVal(result, width)

    def _free(self, term: Term, args: list[Any]) -> Any:
        return self.call(term.data, term.width, *args)


def _boolean(make: Callable[..., Any], *args: Any) -> Any:
    """Z3's own wrappers spend far longer checking their arguments than making the term."""
    context = args[0].ctx
    return z3.BoolRef(make(context.ref(), *[arg.ast for arg in args]), context)


def _vector(make: Callable[..., Any], *args: Any) -> Any:
    context = args[0].ctx
    return z3.BitVecRef(make(context.ref(), *[arg.ast for arg in args]), context)


_COMPARISONS = {"eq": z3.Z3_mk_eq, "ult": z3.Z3_mk_bvult, "slt": z3.Z3_mk_bvslt}


def _sum(args: list[Any], factors: list[int], constant: int, width: int) -> Any:
    total = z3.BitVecVal(constant, width)
    for factor, arg in zip(factors, args, strict=True):
        is_negative = width > 1 and factor >> width - 1
        factor = (1 << width) - factor if is_negative else factor
        if factor != 1:
            arg = _vector(z3.Z3_mk_bvmul, z3.BitVecVal(factor, width), arg)
        total = _vector(z3.Z3_mk_bvsub if is_negative else z3.Z3_mk_bvadd, total, arg)
    return total


class Placed(Translation):
    """Lays objects out as the interpreter does, so that a model is an input that can be run."""

    def __init__(self, objects: Objects) -> None:
        super().__init__()
        self._objects = objects

    def _free(self, term: Term, args: list[Any]) -> Any:
        if page := self._objects.of(term).page:
            return z3.BitVecVal(page << PAGE_SHIFT, WORD)
        if term.data == "object":
            return z3.Extract(WORD - 1, PAGE_SHIFT, args[0])
        if term.data == "position":
            return args[0] & (1 << PAGE_SHIFT) - 1
        if term.data == "writable":
            constants = [base.page for base in self._objects.bases.values() if base.constant]
            return z3.Not(z3.Or([args[0] == page for page in constants]))
        if term.data != "size":
            return super()._free(term, args)
        is_input = z3.And(z3.UGE(args[0], INPUT_PAGES.start), z3.ULT(args[0], INPUT_PAGES.stop))
        size = z3.ZeroExt(SIZE_BITS - _INPUT_SIZE_BITS, self.call("size", _INPUT_SIZE_BITS, *args))
        size = z3.If(is_input, size, z3.BitVecVal(0, SIZE_BITS))
        for base in self._objects.bases.values():
            if base.page and base.size and not base.region:
                here = args[0] == z3.BitVecVal(base.page, PAGE_BITS)
                size = z3.If(here, z3.BitVecVal(base.size, SIZE_BITS), size)
        return size


class Model:
    """A value for every term."""

    def __init__(self, model: Any, translation: Translation) -> None:
        self._model, self._translation = model, translation

    def __getitem__(self, term: Term) -> int:
        value = self._model.eval(self._translation.bits(term), model_completion=True)
        return int(z3.simplify(value).as_long())


class Sample:
    """Random values for the free terms: a cheap way to see that two terms can differ."""

    def __init__(self, seed: int, most_bits: int) -> None:
        self._random, self._most_bits = Random(seed), most_bits
        self._values: dict[Any, int] = {}

    def __getitem__(self, root: Term) -> int:
        values = self._values
        for term in t.cone([root], values.__contains__):
            args = [values[arg] for arg in term.args]
            if term.op in ("free", "read"):
                values[term] = self._any((term.data, *args), term.width)
            elif term.op == "bytes":
                places = (args[0] + at & (1 << WORD) - 1 for at in range(term.width // 8))
                data = bytes(self._any((term.data, place), 8) for place in places)
                values[term] = int.from_bytes(data, "little")
            else:
                values[term] = t.compute(term, args)
        return values[root]

    def _any(self, key: tuple[Any, ...], width: int) -> int:
        if (key, width) not in self._values:
            self._values[key, width] = self._random.getrandbits(min(width, self._most_bits))
        return self._values[key, width]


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
        """What these reads are, the latest first. Where two histories meet is usually far enough."""
        pending, facts = dict.fromkeys(reads, 1), []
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
