"""Relations between integers: whether `a < b` holds at a block, where neither is a constant.

Intervals cannot show that `i < n`. This searches backwards for a chain of reasons, each a step of
the form "a + slack <= b", in the manner of ABCD (Bodík, Gupta and Sarkar):

    a branch above has tested it       i < n and n <= len give i < len
    a definition                       x % n is below n, and x >> 1 at most x
    a phi                              it holds on each way in; round a loop, by induction

The steps speak of whole numbers, so `x + c` counts as a sum only where it cannot wrap.
"""

from typing import TypeGuard

from compiler.analysis.conditions import Comparison, known_on_edge
from compiler.analysis.dominators import dominators
from compiler.analysis.intervals import bits_of, full
from compiler.analysis.known_bits import possible_ones
from compiler.ir.facts import NO_WRAP
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import NEGATED, SWAPPED, Op
from compiler.ir.values import ConstInt, Value, splat

_FUEL = 60  # steps of one search
_MOST_TESTS = 24  # of one value; the rest are forgotten, which keeps the searches linear
_MOST_EDGES = 4  # of a phi

# A block, and what else holds on the edge by which we leave it.
_Point = tuple[Block, list[Comparison]]


class Relations:
    """A snapshot of the branches. Code may be added, but no edge may change."""

    def __init__(self, function: Function) -> None:
        self._tree = tree = dominators(function)
        # For each value, its comparisons and the blocks below which they hold.
        self._tests: dict[Value, list[tuple[Block, str, Value]]] = {}
        for block, parent in tree.idom.items():
            for predicate, a, b in known_on_edge(parent, block) if len(block.preds) == 1 else ():
                self._tests.setdefault(a, []).append((block, predicate, b))
                self._tests.setdefault(b, []).append((block, SWAPPED[predicate], a))
        self._fuel, self._signed = 0, False
        self._assumed: dict[tuple[Value, Value], int] = {}
        self._searching: set[tuple[Value, Value, Block]] = set()

    def decide(self, predicate: str, a: Value, b: Value, block: Block) -> bool | None:
        if self.holds(predicate, a, b, block):
            return True
        return False if self.holds(NEGATED[predicate], a, b, block) else None

    def holds(self, predicate: str, a: Value, b: Value, block: Block) -> bool:
        if predicate == "ne":
            return any(self.holds(order, a, b, block) for order in ("ult", "ugt"))
        if predicate == "eq":
            return False
        if predicate[1] == "g":
            a, b = b, a
        point: _Point = (block, [])
        slack = int(predicate[2] == "t")
        if self._search(a, b, slack, point, signed=predicate[0] == "s"):
            return True
        # From 0 up, the two orders agree.
        return (
            predicate[0] == "u"
            and self._search(a, b, slack, point, signed=True)
            and self._search(splat(a.type, 0), a, 0, point, signed=True)
        )

    def _search(self, a: Value, b: Value, slack: int, point: _Point, signed: bool) -> bool:
        self._fuel, self._signed = _FUEL, signed
        return self._at_most(a, b, slack, point)

    def _bounds(self, value: Value) -> tuple[int, int]:
        if type(value) is ConstInt:
            return (value.signed,) * 2 if self._signed else (value.value,) * 2
        ones, limits = possible_ones(value), full(bits_of(value))
        return limits if self._signed and ones > limits[1] else (0, ones)

    def _at_most(self, a: Value, b: Value, slack: int, point: _Point) -> bool:
        """Whether a + slack <= b."""
        if a is b:
            return slack <= 0
        (low, high), (least, most) = self._bounds(a), self._bounds(b)
        if high + slack <= least or slack <= self._assumed.get((a, b), slack - 1):
            return True
        self._fuel -= 1
        key = (a, b, point[0])
        if self._fuel < 0 or low + slack > most or key in self._searching:
            return False
        self._searching.add(key)
        found = (
            self._by_tests(a, b, slack, point)
            or self._by_left(a, b, slack, point)
            or self._by_right(a, b, slack, point)
        )
        self._searching.remove(key)
        if not found and slack == 1 and ("ne", b) in self._known(a, b, point):
            return self._at_most(a, b, 0, point)
        return found or self._by_phi(a, b, slack)

    def _known(self, value: Value, other: Value, point: _Point) -> list[tuple[str, Value]]:
        """The comparisons of `value` that hold here. Of a constant, only those with `other`."""
        if type(value) is ConstInt:
            known = [] if type(other) is ConstInt else self._known(other, value, point)
            return [(SWAPPED[predicate], other) for predicate, each in known if each is value]
        block, on_edge = point
        known = [(p, b) for p, a, b in on_edge if a is value]
        known += [(SWAPPED[p], a) for p, a, b in on_edge if b is value]
        tests = self._tests.get(value, [])[:_MOST_TESTS]
        return known + [(p, b) for since, p, b in tests if self._tree.dominates(since, block)]

    def _by_tests(self, a: Value, b: Value, slack: int, point: _Point) -> bool:
        sign = "s" if self._signed else "u"
        above = [
            (each, p[-1] == "t")
            for p, each in self._known(a, b, point)
            if p == "eq" or p[:2] == f"{sign}l"
        ]
        if any(each is b and slack <= gap for each, gap in above):
            return True
        if any(self._at_most(each, b, slack - gap, point) for each, gap in above):
            return True
        if type(a) is not ConstInt:
            return False
        # A constant has no tests of its own, so the search goes down from `b`.
        for predicate, each in self._known(b, a, point):
            if predicate == "ne" and not self._signed and self._bounds(each) == (0, 0):
                predicate = "ugt"
            if predicate[:2] == f"{sign}g" and self._at_most(
                a, each, slack - (predicate[-1] == "t"), point
            ):
                return True
        return False

    def _by_left(self, a: Value, b: Value, slack: int, point: _Point) -> bool:
        if type(a) is not Instr or not a.args:
            return False
        op, (x, *rest) = a.op, a.args
        if op is Op.ADD and type(added := rest[0]) is ConstInt:
            # Wrapping upwards only makes it smaller.
            is_bounded = added.signed > 0 or self._is_exact(a, x, added.signed, point)
            return is_bounded and self._at_most(x, b, slack + added.signed, point)
        if op is Op.SELECT or a.intrinsic == ("smax" if self._signed else "umax"):
            return all(self._at_most(each, b, slack, point) for each in rest)
        if a.intrinsic == ("smin" if self._signed else "umin"):
            return any(self._at_most(each, b, slack, point) for each in rest)
        if self._signed:
            return False
        if op is Op.UREM:
            return self._at_most(rest[0], b, slack - 1, point)
        if op is Op.SUB:
            return self._at_most(x, b, slack, point) and self._at_most(rest[0], x, 0, point)
        smaller = a.args if op is Op.AND else [x] if op in (Op.UDIV, Op.LSHR) else []
        return any(self._at_most(each, b, slack, point) for each in smaller)

    def _by_right(self, a: Value, b: Value, slack: int, point: _Point) -> bool:
        if type(b) is not Instr or b.op is not Op.ADD or type(added := b.args[1]) is not ConstInt:
            return False
        # Wrapping downwards only makes it larger.
        is_bounded = added.signed < 0 or self._is_exact(b, b.args[0], added.signed, point)
        return is_bounded and self._at_most(a, b.args[0], slack - added.signed, point)

    def _is_exact(self, total: Instr, x: Value, added: int, point: _Point) -> bool:
        if self._signed and total.fact is NO_WRAP:
            return True
        least, most = full(bits_of(x)) if self._signed else (0, -1)
        if added < 0:
            return self._at_most(splat(x.type, least), x, -added, point)
        return self._at_most(x, splat(x.type, most), added, point)

    def _by_phi(self, a: Value, b: Value, slack: int) -> bool:
        for phi, other in ((a, b), (b, a)):
            if type(phi) is not Instr or phi.op is not Op.PHI or len(phi.args) > _MOST_EDGES:
                continue
            # The other side is a phi beside it, or one value on all edges and trips round a loop.
            join = phi.block
            if (a, b) in self._assumed or not (
                _is_phi_of(other, join) or self._is_above(other, join)
            ):
                continue
            self._assumed[a, b] = slack
            holds = all(
                self._at_most(
                    _on_edge(a, pred, join),
                    _on_edge(b, pred, join),
                    slack,
                    (pred, known_on_edge(pred, join)),
                )
                for pred in phi.blocks
            )
            del self._assumed[a, b]
            if holds:
                return True
        return False

    def _is_above(self, value: Value, block: Block) -> bool:
        if type(value) is not Instr:
            return True
        return value.block is not block and self._tree.dominates(value.block, block)


def _is_phi_of(value: Value, block: Block) -> TypeGuard[Instr]:
    return type(value) is Instr and value.op is Op.PHI and value.block is block


def _on_edge(value: Value, pred: Block, block: Block) -> Value:
    return value.incoming(pred) if _is_phi_of(value, block) else value
