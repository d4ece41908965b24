"""Cuts a premise down to the conditions that bear on a claim.

By the end of a long function the premise holds every branch and every access so far. Few of them
share a variable with the claim. What follows from those few follows from them all.
"""

from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.terms import Term


class Slicer:
    def __init__(self) -> None:
        self._variables: dict[Term, int] = {}  # under each term, as a set of bits
        self._parts: dict[tuple[Term, ...], list[Term]] = {}
        self._bits: dict[object, int] = {}

    def slice(self, premise: Term, claim: Term, facts: dict[Term, Term], nearest: int = 0) -> Term:
        """With `nearest`, only so many of those that themselves share a variable with the claim."""
        key = (premise, *facts.values())
        if key not in self._parts:
            self._parts[key] = _parts(premise, facts)
        if claim is t.FALSE:  # nothing tells what might contradict the premise
            return premise
        wanted, kept = self._variables_of(claim), []
        left = [(part, self._variables_of(part)) for part in self._parts[key]]
        if nearest:
            near = [each for each in left if each[1] & wanted]
            near.sort(key=lambda each: ((each[1] ^ wanted).bit_count(), -each[0].id))
            return t.all_of(part for part, _ in near[:nearest])
        while found := [each for each in left if each[1] & wanted]:
            left = [each for each in left if not each[1] & wanted]
            for part, variables in found:
                kept.append(part)
                wanted |= variables
        return t.FALSE if t.FALSE in self._parts[key] else t.all_of(kept)

    def _variables_of(self, root: Term) -> int:
        known = self._variables
        for term in t.cone([root], known.__contains__):
            variables = 0
            if term.op in ("free", "bytes", "read"):
                key = term if term.op == "free" else term.data
                variables = self._bits.setdefault(key, 1 << len(self._bits))
            for arg in term.args:
                variables |= known[arg]
            known[term] = variables
        return known[root]


def _parts(premise: Term, facts: dict[Term, Term]) -> list[Term]:
    """Conditions that follow from the premise."""
    known: dict[Term, None] = {}
    pending = [premise]
    while pending:
        while pending:
            term = pending.pop()
            if term not in known:
                known[term] = None
                pending += term.args if term.op == "and" else [facts.get(term, t.TRUE)]
        simpler = (_simplified(term, known) for term in known if _is_clause(term))
        pending = [term for term in simpler if term not in known]
    parts = [term for term in known if term.op != "and" and term not in facts]
    return [term for term in parts if not _is_clause(term) or _simplified(term, known) is term]


def _is_clause(term: Term) -> bool:
    return term.op == "not" and term.args[0].op == "and"


def _simplified(clause: Term, known: dict[Term, None]) -> Term:
    """`not (a and b)` is `not b` where `a` is known, and says nothing where `not a` is."""
    parts = [part for arg in clause.args[0].args for part in t.conjuncts(arg)]
    if any(t.not_(part) in known for part in parts):
        return t.TRUE
    unknown = [part for part in parts if part not in known]
    return clause if len(unknown) == len(parts) else t.not_(t.all_of(unknown))
