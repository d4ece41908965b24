"""Formulas over bit-vectors, in which equal terms are one object.

Both functions build their terms here, so whatever a pass left alone is the same object on both
sides, and needs no solver. A truth value is a term of one bit.

| `op` | Is |
|---|---|
| `const` | The number in `data` |
| `free` | Any value: a variable, or with `args` an uninterpreted function. `data` is its name |
| `apply` | An opcode's meaning; `data` is an `Applied` |
| `sum` | Each argument times its factor, plus a constant; `data` holds both |
| `offset` | A pointer plus some bytes. It is a sum that remembers which object it points into |
| `concat`, `extract`, `sext` | Bits, lowest first; those from bit `data` on; a sign extension |
| `eq`, `ult`, `slt`, `not`, `and`, `ite` | Comparisons and logic |
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from compiler.ir.arith import signed
from compiler.ir.meanings import Meaning, widths

_LONGEST_SUM = 24  # a longer one is an atom of the next, or chains would take quadratic time


class Term:
    __slots__ = ("args", "data", "id", "op", "width")

    def __init__(self, op: str, width: int, args: tuple[Term, ...], data: Any, id_: int) -> None:
        self.op, self.width, self.args, self.data, self.id = op, width, args, data, id_

    def __repr__(self) -> str:
        return f"t{self.id}:{self.op}({self.data}; {', '.join(f't{a.id}' for a in self.args)})"


class Applied(NamedTuple):
    meaning: Meaning
    bits: int
    result_bits: int
    part: int | None = None  # which result, if the meaning gives a pair

    def on(self, operands: Iterable[Any]) -> Any:
        result = self.meaning(widths(self.bits, self.result_bits), *operands)
        return result if self.part is None else result[self.part]


_terms: dict[tuple[Any, ...], Term] = {}
by_id: Callable[[Term], int] = attrgetter("id")


def make(op: str, width: int, args: tuple[Term, ...] = (), data: Any = None) -> Term:
    key = (op, width, args, data)
    term = _terms.get(key)
    if term is None:
        term = _terms[key] = Term(op, width, args, data, len(_terms))
    return term


def const(value: int, width: int) -> Term:
    return make("const", width, (), value & (1 << width) - 1)


def free(name: str, width: int, *args: Term) -> Term:
    return make("free", width, args, name)


TRUE, FALSE = const(1, 1), const(0, 1)


def cone(roots: Iterable[Term], skip: Callable[[Term], bool] = lambda _: False) -> Iterator[Term]:
    """Each term under the roots once, after its arguments. It does not enter those to `skip`."""
    seen: set[Term] = set()
    stack = [(root, False) for root in roots]
    while stack:
        term, ready = stack.pop()
        if ready:
            yield term
        elif term not in seen and not skip(term):
            seen.add(term)
            stack.append((term, True))
            stack += [(arg, False) for arg in term.args if arg not in seen]


def compute(term: Term, values: list[int]) -> int:
    """The value of any term but a free one, from the values of its arguments."""
    result = _RULES[term.op](term, *values)
    return int(result) & (1 << term.width) - 1


def _apply(term: Term, *values: int) -> int:
    try:
        return int(term.data.on(values))
    except ZeroDivisionError:  # undefined, which the executor notes: no proof uses this value
        return 0


def _concat(term: Term, *values: int) -> int:
    result = 0
    for arg, value in zip(reversed(term.args), reversed(values), strict=True):
        result = result << arg.width | value
    return result


_RULES: dict[str, Callable[..., int]] = {
    "const": lambda t: t.data,
    "apply": _apply,
    "sum": lambda t, *v: sum(k * x for k, x in zip(t.data[0], v, strict=True)) + t.data[1],
    "offset": lambda _, base, distance: base + distance,
    "concat": _concat,
    "extract": lambda t, value: value >> t.data,
    "sext": lambda t, value: signed(value, t.args[0].width),
    "eq": lambda _, a, b: a == b,
    "ult": lambda _, a, b: a < b,
    "slt": lambda t, a, b: signed(a, t.args[0].width) < signed(b, t.args[0].width),
    "not": lambda _, a: not a,
    "and": lambda _, *values: all(values),
    "ite": lambda _, condition, a, b: a if condition else b,
}


def folded(op: str, width: int, args: tuple[Term, ...], data: Any = None) -> Term:
    if all(arg.op == "const" for arg in args):
        return const(compute(Term(op, width, args, data, -1), [arg.data for arg in args]), width)
    return make(op, width, args, data)


# Logic


def not_(term: Term) -> Term:
    return term.args[0] if term.op == "not" else folded("not", 1, (term,))


def all_of(terms: Iterable[Term]) -> Term:
    distinct = set(terms) - {TRUE}
    if FALSE in distinct or any(t.op == "not" and t.args[0] in distinct for t in distinct):
        return FALSE
    if len(distinct) < 2:
        return distinct.pop() if distinct else TRUE
    return make("and", 1, tuple(sorted(distinct, key=by_id)))


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "and" else (term,)


def any_of(terms: Iterable[Term]) -> Term:
    return not_(all_of(map(not_, terms)))


def and_(*terms: Term) -> Term:
    return all_of(terms)


def or_(*terms: Term) -> Term:
    return any_of(terms)


def implies(premise: Term, conclusion: Term) -> Term:
    return or_(not_(premise), conclusion)


def ite(condition: Term, a: Term, b: Term) -> Term:
    if condition.op == "const" or a is b:
        return a if condition.data else b
    if condition.op == "not":
        return ite(condition.args[0], b, a)
    if a.width == 1 and "const" in (a.op, b.op):
        return or_(and_(condition, a), and_(not_(condition), b))
    if "offset" in (a.op, b.op) and base_of(a) is base_of(b):
        return offset(base_of(a), ite(condition, distance_of(a), distance_of(b)))
    return make("ite", a.width, (condition, a, b))


def eq(a: Term, b: Term) -> Term:
    if a is b:
        return TRUE
    if a.op == "const":
        a, b = b, a
    if a.width == 1 and b.op == "const":
        return a if b.data else not_(a)
    if b.op == "const" and a.op == "ite" and all(arm.op == "const" for arm in a.args[1:]):
        return ite(a.args[0], eq(a.args[1], b), eq(a.args[2], b))
    if "offset" in (a.op, b.op) and base_of(a) is base_of(b):
        return eq(distance_of(a), distance_of(b))
    if a.op in ("sum", "offset") or b.op in ("sum", "offset"):
        difference = sub(a, b)
        if difference.op == "const":
            return FALSE if difference.data else TRUE
    return folded("eq", 1, (a, b) if a.id < b.id else (b, a))


def ult(a: Term, b: Term) -> Term:
    return FALSE if a is b or (b.op == "const" and not b.data) else folded("ult", 1, (a, b))


def slt(a: Term, b: Term) -> Term:
    return FALSE if a is b else folded("slt", 1, (a, b))


def ule(a: Term, b: Term) -> Term:
    return not_(ult(b, a))


def sle(a: Term, b: Term) -> Term:
    return not_(slt(b, a))


# Sums


def linear(parts: Iterable[tuple[int, Term]], width: int, constant: int = 0) -> Term:
    """Each term times its factor, plus the constant."""
    factors: dict[Term, int] = {}
    pending = list(parts)
    while pending:
        factor, term = pending.pop()
        if term.op == "const":
            constant += factor * term.data
        elif term.op == "offset":
            pending += [(factor, arg) for arg in term.args]
        elif term.op == "sum" and len(term.args) <= _LONGEST_SUM:
            constant += factor * term.data[1]
            pending += [(factor * k, arg) for k, arg in zip(term.data[0], term.args, strict=True)]
        else:
            factors[term] = factors.get(term, 0) + factor
    mask = (1 << width) - 1
    atoms = tuple(sorted((term for term, factor in factors.items() if factor & mask), key=by_id))
    data = (tuple(factors[atom] & mask for atom in atoms), constant & mask)
    return atoms[0] if data == ((1,), 0) else folded("sum", width, atoms, data)


def add(a: Term, b: Term) -> Term:
    return linear([(1, a), (1, b)], a.width)


def sub(a: Term, b: Term) -> Term:
    return linear([(1, a), (-1, b)], a.width)


def base_of(pointer: Term) -> Term:
    return pointer.args[0] if pointer.op == "offset" else pointer


def distance_of(pointer: Term) -> Term:
    return pointer.args[1] if pointer.op == "offset" else const(0, pointer.width)


def offset(pointer: Term, distance: Term | int) -> Term:
    if isinstance(distance, int):
        distance = const(distance, pointer.width)
    base, distance = base_of(pointer), add(distance_of(pointer), distance)
    if base.op == "const":  # null is no object, so the bytes are the whole address
        return add(base, distance)
    return (
        base if distance is const(0, base.width) else make("offset", base.width, (base, distance))
    )


# Bits


def concat(parts: Iterable[Term]) -> Term:
    joined: list[Term] = []
    for whole in parts:
        for part in whole.args if whole.op == "concat" else (whole,):
            merged = _adjoin(joined[-1], part) if joined else None
            joined[len(joined) - bool(merged) :] = [merged or part]
    width = sum(part.width for part in joined)
    return joined[0] if len(joined) == 1 else make("concat", width, tuple(joined))


def _adjoin(low: Term, high: Term) -> Term | None:
    if low.op == high.op == "const":
        return const(high.data << low.width | low.data, low.width + high.width)
    is_one_run = low.op == high.op == "extract" and high.data == low.data + low.width
    if is_one_run and low.args == high.args:
        return extract(low.args[0], low.data, low.width + high.width)
    return None


def extract(term: Term, low: int, width: int) -> Term:
    if width == term.width:
        return term
    if term.op == "extract":
        return extract(term.args[0], term.data + low, width)
    if term.op == "sext" and low + width <= term.args[0].width:
        return extract(term.args[0], low, width)
    if term.op != "concat":
        return folded("extract", width, (term,), low)
    parts, start = [], 0
    for arg in term.args:
        first, end = max(low, start), min(low + width, start + arg.width)
        if first < end:
            parts.append(extract(arg, first - start, end - first))
        start += arg.width
    return concat(parts)


def resize(term: Term, width: int, *, is_signed: bool = False) -> Term:
    if width <= term.width:
        return extract(term, 0, width)
    if is_signed:
        return folded("sext", width, term.args if term.op == "sext" else (term,))
    return concat([term, const(0, width - term.width)])
