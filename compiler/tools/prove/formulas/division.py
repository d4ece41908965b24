"""Division, at which solvers for bit-vectors are slow: lemmas, and a reading of terms as integers.

That `x / 10` is a product by a magic number takes minutes bit by bit, and a moment in linear
arithmetic. An operation that has no such reading becomes a variable, so only "unsat" is an answer.
"""

from typing import Any, NamedTuple

import z3

from compiler.ir import meanings as m
from compiler.ir.arith import signed
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.operations import apply
from compiler.tools.prove.formulas.terms import Term

_DIVISIONS = (m.udiv, m.urem, m.sdiv, m.srem)


def is_by_constant(term: Term) -> bool:
    is_division = term.op == "apply" and term.data.meaning in _DIVISIONS
    return is_division and term.args[1].op == "const" and term.args[1].data != 0


def lemma(term: Term, others: set[Term]) -> Term:
    """What is worth knowing of a remainder where it is otherwise an unknown function."""
    if term.op != "apply" or term.data.meaning not in (m.urem, m.srem):
        return t.TRUE
    (a, b), bits, zero = term.args, term.width, t.const(0, term.width)
    is_signed = term.data.meaning is m.srem
    small = t.and_(t.implies(t.ult(a, b), t.eq(term, a)), t.implies(t.eq(a, b), t.eq(term, zero)))
    facts = [t.and_(t.ult(term, b), small)]
    if is_signed:
        negative = t.and_(t.sle(term, zero), t.slt(t.sub(zero, b), term))
        facts = [t.implies(t.slt(zero, b), t.ite(t.slt(a, zero), negative, facts[0]))]
    quotient = apply(m.sdiv if is_signed else m.udiv, bits, bits, a, b)
    if quotient in others and b.op != "const":
        facts.append(t.eq(term, t.sub(a, apply(m.mul, bits, bits, quotient, b))))
    return t.implies(t.not_(t.eq(b, zero)), t.all_of(facts))


class _Integer(NamedTuple):
    """A number whose low bits are a term's, and its least and greatest values."""

    value: Any
    low: int
    high: int


class Integers:
    def __init__(self, opaque: set[Term]) -> None:
        self._opaque = opaque
        self._numbers: dict[Term, _Integer] = {}
        self._truths: dict[Term, Any] = {}
        self._bounds: list[Any] = []

    def truth(self, root: Term) -> Any:
        """A formula that can be satisfied if the term can."""
        for term in t.cone([root], self._opaque.__contains__):
            if term.width == 1 and term.op in ("not", "and", "eq", "ult", "slt", "ite"):
                self._truths[term] = self._condition(term)
        return z3.And(self._holds(root), *self._bounds)

    def _holds(self, term: Term) -> Any:
        return self._truths[term] if term in self._truths else self._read(term, False).value == 1

    def _condition(self, term: Term) -> Any:
        if term.op in ("not", "and", "ite"):
            return {"not": z3.Not, "and": z3.And, "ite": z3.If}[term.op](
                *map(self._holds, term.args)
            )
        is_signed = term.op == "slt" or (term.op == "eq" and self._number(term.args[0]).low < 0)
        a, b = (self._read(arg, is_signed).value for arg in term.args)
        return a == b if term.op == "eq" else a < b

    def _read(self, term: Term, is_signed: bool) -> _Integer:
        """The term as a signed or an unsigned number."""
        value, low, high = self._number(term)
        size = 1 << term.width
        least = -size // 2 if is_signed else 0
        first, last = (low - least) // size, (high - least) // size
        if first == last:
            return _Integer(value - first * size, low - first * size, high - first * size)
        if last == first + 1:
            wrapped = z3.If(value < least + last * size, value - first * size, value - last * size)
        else:
            wrapped = (value - least) % size + least
        return _Integer(wrapped, least, least + size - 1)

    def _number(self, term: Term) -> _Integer:
        if term not in self._numbers:
            built = None if term in self._opaque else self._build(term)
            self._numbers[term] = built or self._variable(term)
        return self._numbers[term]

    def _variable(self, term: Term) -> _Integer:
        variable, half = z3.Int(f"term {term.id}"), 1 << term.width - 1
        self._bounds += [variable >= -half, variable < half]
        return _Integer(variable, -half, half - 1)

    def _build(self, term: Term) -> _Integer | None:
        op, args = term.op, term.args
        if term in self._truths:
            return _Integer(z3.If(self._truths[term], 1, 0), 0, 1)
        if op == "const":
            number = signed(term.data, term.width)
            return _Integer(z3.IntVal(number), number, number)
        if op == "sum":
            factors = [signed(factor, term.width) for factor in term.data[0]]
            parts = list(zip(factors, map(self._number, args), strict=True))
            return _total(parts, signed(term.data[1], term.width))
        if op == "concat":
            starts = [sum(arg.width for arg in args[:at]) for at in range(len(args))]
            numbers = (self._read(arg, False) for arg in args)
            return _total([(1 << start, n) for start, n in zip(starts, numbers, strict=True)], 0)
        if op == "extract":
            value, low, high = self._number(args[0])
            return _Integer(value / (1 << term.data), low >> term.data, high >> term.data)
        if op == "sext":
            return self._read(args[0], True)
        if op == "ite":
            a, b = self._number(args[1]), self._number(args[2])
            either = z3.If(self._holds(args[0]), a.value, b.value)
            return _Integer(either, min(a.low, b.low), max(a.high, b.high))
        return self._divide(term) if is_by_constant(term) else None

    def _divide(self, term: Term) -> _Integer:
        meaning = term.data.meaning
        is_signed = meaning in (m.sdiv, m.srem)
        value, low, high = self._read(term.args[0], is_signed)
        divisor = signed(term.args[1].data, term.width) if is_signed else term.args[1].data
        size = abs(divisor)
        quotient = z3.If(value >= 0, value / size, -(-value / size)) if low < 0 else value / size
        if meaning in (m.urem, m.srem):
            return _Integer(value - quotient * size, 1 - size if low < 0 else 0, size - 1)
        return _total([(divisor // size, _Integer(quotient, low // size, -(-high // size)))], 0)


def _total(parts: list[tuple[int, _Integer]], constant: int) -> _Integer:
    return _Integer(
        z3.Sum([factor * part.value for factor, part in parts]) + constant,
        sum(min(factor * part.low, factor * part.high) for factor, part in parts) + constant,
        sum(max(factor * part.low, factor * part.high) for factor, part in parts) + constant,
    )
