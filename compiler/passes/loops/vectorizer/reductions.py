"""Reductions: a variable that only gathers terms, by an operation whose order does not matter.

    if (a[i] > 0) sum += a[i];        one term, a[i], in the lanes of the mask a[i] > 0

Each lane gathers its own terms, and the lanes are combined after the loop. A sum of narrow terms
would overflow its lanes, so it is added across them in every group instead.
"""

from typing import NamedTuple

from compiler.analysis.intervals import full, union
from compiler.analysis.loops import is_invariant
from compiler.ir.nodes import Instr, made_by
from compiler.ir.ops import Op
from compiler.ir.types import I1, FloatType, IntType, Type, int_type
from compiler.ir.values import Value
from compiler.passes.loops.vectorizer.shape import INTEGER_LANES, ObstacleError
from compiler.passes.loops.vectorizer.widening import EXTREMES, Node, Recipe, exact_lane, narrowest

_MOST_TERMS = 8


class _Term(NamedTuple):
    """`how` is an opcode, a minimum or maximum, or `set`: the variable becomes an invariant."""

    how: str
    value: Value
    by: Instr
    mask: Node | None = None


class Gathered(NamedTuple):
    """One term in every lane. `within` combines lanes, and `how` adds that to the variable."""

    lanes: Node
    within: str
    how: str
    signed: bool = False  # how that result is extended
    replacement: Value | None = None  # for `set`
    # For a sum across the lanes of each group: they hold 0 to `most`, which is `bias` too little.
    most: int = 0
    bias: int = 0


def neutral(how: str, lane: IntType) -> int:
    least, most = full(lane.bits)
    return {"and": -1, "umin": -1, "smin": most, "smax": least}.get(how, 0)


def gather(phi: Instr, recipe: Recipe) -> list[Gathered]:
    if isinstance(phi.type, FloatType):
        raise ObstacleError(f"{phi.ref} would round differently if it were computed in lanes")
    if phi.type not in (I1, *INTEGER_LANES) or recipe.shape.searches:
        raise _needs_last(phi)
    chain = _Chain(phi, recipe)
    terms = chain.terms(phi.incoming(recipe.shape.latch), phi)
    kinds = {t.value if t.how == "set" else t.how.replace("sub", "add") for t in terms}
    if len(kinds) != 1 or (chain.has_casts and kinds.intersection(EXTREMES)):
        raise _needs_last(phi)
    return [_in_lanes(term, chain.type, recipe) for term in terms]


def _needs_last(phi: Instr) -> ObstacleError:
    return ObstacleError(f"each iteration needs {phi.ref} from the one before")


def _in_lanes(term: _Term, type_: IntType, recipe: Recipe) -> Gathered:
    how, value, recipe.source, mask = term
    if how == "set":
        if mask is None:
            raise _needs_last(term.by)
        return Gathered(recipe.resize(mask, int_type(mask.bits)), "or", how, replacement=value)
    within = how.replace("sub", "add")
    if value.type is I1 and how not in EXTREMES:
        flags = recipe.value(value, I1)
        if how == "and":
            flags = recipe.inverse(recipe.both(mask, recipe.inverse(flags)))
        else:
            flags = recipe.both(mask, flags)
        return Gathered(recipe.resize(flags, int_type(flags.bits)), within, how)
    if type_ is I1:
        raise _needs_last(term.by)
    low, high = values = union(recipe.interval(value), (0, 0))
    if within == "add":
        lane = narrowest((0, high - low), signed=False) or type_
        if lane.bits < type_.bits:
            lanes = recipe.select(mask, recipe.value(value, lane), recipe.number(lane, 0))
            lanes = recipe.node("add", lane, lanes, recipe.number(lane, -low)) if low else lanes
            return Gathered(lanes, within, how, most=max(high - low, 1), bias=low)
    lane, signed = exact_lane(values)
    # A narrow lane's neutral value is not the variable's, so every lane must have a real term.
    if lane.bits >= type_.bits or within == "add" or (mask and neutral(how, type_)):
        lane = type_
    elif how in EXTREMES and not signed:
        within = f"u{how[1:]}"
    nothing = recipe.number(lane, neutral(within, lane))
    return Gathered(recipe.select(mask, recipe.value(value, lane), nothing), within, how, signed)


class _Chain:
    """The instructions that lead from a variable to its next value."""

    def __init__(self, phi: Instr, recipe: Recipe) -> None:
        assert isinstance(phi.type, IntType)
        self.phi, self.type, self.recipe = phi, phi.type, recipe
        self.has_casts = False
        self._terms: dict[Value, list[_Term]] = {phi: []}
        self._members: set[Value] = {phi}
        for instr in recipe.shape.instrs[len(phi.block.phis()) :]:
            if not self._members.isdisjoint(instr.args):
                self._members.add(instr)

    def terms(self, value: Value, user: Instr) -> list[_Term]:
        if is_invariant(value, self.recipe.shape.loop) and value.type is self.type:
            return [_Term("set", value, user)]
        if value not in self._members:
            raise _needs_last(self.phi)
        assert isinstance(value, Instr)
        if value not in self._terms:
            self._terms[value] = self._find_terms(value)
        if len(self._terms[value]) > _MOST_TERMS:
            raise ObstacleError(f"{self.phi.ref} gathers too many terms")
        return self._terms[value]

    def _find_terms(self, instr: Instr) -> list[_Term]:
        op, args, recipe = instr.op, instr.args, self.recipe
        if not isinstance(instr.type, IntType) or instr.type.bits < self.type.bits:
            raise _needs_last(self.phi)
        if extreme := _extreme(instr, self.type):
            how, args = extreme
        elif op in (Op.ADD, Op.SUB, Op.AND, Op.OR, Op.XOR):
            how = op.name
        elif op in (Op.ZEXT, Op.SEXT, Op.TRUNC):  # the variable keeps only the low bits
            self.has_casts = True
            return self.terms(args[0], instr)
        elif op is Op.SELECT:
            arms = self.terms(args[1], instr), self.terms(args[2], instr)
            return self._choose(recipe.value(args[0], I1), *arms)
        elif op is Op.PHI:
            terms = self.terms(args[-1], instr)
            for value, pred in zip(args[:-1], instr.blocks, strict=False):
                mask = recipe.edge_mask(pred, instr.block)
                terms = self._choose(mask, self.terms(value, instr), terms)
            return terms
        else:
            raise _needs_last(self.phi)
        earlier, added = args if args[0] in self._members or op is Op.SUB else args[::-1]
        return [*self.terms(earlier, instr), _Term(how, added, instr)]

    def _choose(self, mask: Node | None, chosen: list[_Term], other: list[_Term]) -> list[_Term]:
        if mask is None:
            return chosen
        both = self.recipe.both
        terms = [t if t in other else t._replace(mask=both(t.mask, mask)) for t in chosen]
        inverse = self.recipe.inverse(mask)
        return terms + [t._replace(mask=both(t.mask, inverse)) for t in other if t not in chosen]


def _extreme(instr: Instr, type_: Type) -> tuple[str, list[Value]] | None:
    """A minimum or maximum of two values of this type, which C may have promoted to `int`."""
    if instr.type is not type_:
        return None
    if instr.intrinsic in EXTREMES:
        return instr.intrinsic, instr.args[1:]
    select = made_by(instr.args[0] if instr.op is Op.TRUNC else instr, Op.SELECT)
    test = made_by(select.args[0], Op.ICMP) if select else None
    if not select or not test or test.predicate in ("eq", "ne"):
        return None

    def unextended(value: Value) -> tuple[Value, Op | None]:
        cast = made_by(value, Op.ZEXT) or made_by(value, Op.SEXT)
        return (cast.args[0], cast.op) if cast and cast.args[0].type is type_ else (value, None)

    (left, extension), (right, other_extension) = map(unextended, test.args)
    arms = [unextended(arm)[0] for arm in select.args[1:]]
    if extension is not other_extension or left.type is not type_:
        return None
    if arms not in ([left, right], [right, left]):
        return None
    is_minimum = (test.predicate[1] == "l") == (arms[0] is left)
    order = "u" if extension is Op.ZEXT else test.predicate[0]
    return order + ("min" if is_minimum else "max"), arms
