"""Intervals for the phis of a loop's header, found before the loop's body has been walked.

The textbook iterates to a fixed point, and widens to get there. We instead try three arguments,
each by induction: the interval holds on entry, and if it holds at the start of one iteration it
holds at the start of the next.

    i = 0; sum = 0; x = 0
    do {
        sum += 3              2. by the trip count, which i bounds: sum is in [0, 27]
        x = (x + 1) & 7       3. by its next value, whatever it is now: x is in [0, 7]
        i += 1
    } while i < 10            1. by a test: i only rises, and must pass this, so it is in [0, 9]

Arithmetic wraps, so each argument must also show that no value leaves its type's range.
"""

from collections.abc import Callable

from compiler.analysis.conditions import Comparison, known_on_edge
from compiler.analysis.dominators import DominatorTree
from compiler.analysis.intervals import (
    COMPUTED,
    Interval,
    bits_of,
    evaluate,
    full,
    is_number,
    narrow,
    union,
    within,
)
from compiler.analysis.loops import Loop, on_every_iteration
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import SWAPPED, Op
from compiler.ir.values import ConstInt, Value

_FUEL = 20  # instructions that one look ahead may visit
_MOST_TESTS = 12


class LoopPhis:
    def __init__(
        self, loop: Loop[Block], of: Callable[[Value], Interval], tree: DominatorTree[Block]
    ) -> None:
        self._loop = loop
        self._outside = of
        self._tests = _tests_before_back_edges(loop, tree)
        self._known: dict[Instr, Interval] = {}
        self._fuel = 0

    def bound(self, starts: dict[Instr, Interval]) -> dict[Instr, Interval]:
        """Each phi's interval at the start of any iteration, given its interval on entry."""
        steps = {phi: self._step(phi) for phi in starts}
        trips: list[int] = []
        for phi, step in steps.items():
            if step and (interval := self._by_test(phi, starts[phi], step)):
                self._known[phi] = interval
                # If it moves every time, its interval bounds how often a back edge is taken.
                if step[0] > 0 or step[1] < 0:
                    trips.append((interval[1] - interval[0]) // min(abs(step[0]), abs(step[1])))
        for phi, step in steps.items():
            start = starts[phi]
            if step and trips:
                low, high = min(trips) * min(step[0], 0), min(trips) * max(step[1], 0)
                reach = (start[0] + low, start[1] + high)
                if within(reach, limits := full(bits_of(phi))):
                    self._known[phi] = narrow("eq", reach, self._known.get(phi, limits))
        for phi, start in starts.items():
            if phi not in self._known and start != full(bits_of(phi)):
                self._known[phi] = self._by_next_values(phi, start)
        return self._known

    def _next_values(self, phi: Instr) -> list[Value]:
        return [phi.incoming(latch) for latch in self._loop.latches]

    def _step(self, phi: Instr) -> Interval | None:
        """How much one iteration adds to the phi."""
        self._fuel = _FUEL
        return self._distance_of_any(self._next_values(phi), phi)

    def _distance_of_any(self, values: list[Value], phi: Instr) -> Interval | None:
        result = None
        for value in values:
            distance = self._distance(value, phi)
            if distance is None:
                return None
            result = union(distance, result or distance)
        return result

    def _distance(self, value: Value, phi: Instr) -> Interval | None:
        """`value - phi`, if the value is the phi plus something."""
        self._fuel -= 1
        if value is phi:
            return 0, 0
        if type(value) is not Instr or self._fuel < 0 or value.block not in self._loop.blocks:
            return None
        if value.op is Op.PHI and value.block is not self._loop.header:
            return self._distance_of_any(value.args, phi)
        if value.op is Op.ADD and (rest := self._distance(value.args[0], phi)):
            added = self._look_ahead(value.args[1])
            return rest[0] + added[0], rest[1] + added[1]
        return None

    def _by_test(self, phi: Instr, start: Interval, step: Interval) -> Interval | None:
        """Bound a phi that moves one way by a test that each iteration must pass to go on."""
        if step[0] < 0 < step[1]:  # it moves both ways, and a test bounds only one side
            return None
        limits, best = full(bits_of(phi)), None
        for predicate, tested, bound in self._tests:
            self._fuel = _FUEL
            # What is tested must be the phi plus some `distance`.
            distance = self._distance(tested, phi) if tested.type is phi.type else None
            if distance is None:
                continue
            other = self._look_ahead(bound)
            is_next = all(value is tested for value in self._next_values(phi))
            # The phi's next value is `further` beyond the value that passed the test.
            further = (0, 0) if is_next else (step[0] - distance[1], step[1] - distance[0])
            first = (start[0] + distance[0], start[1] + distance[1])
            steady = type(bound) is ConstInt and (is_next or distance[0] == distance[1])
            passing = _passing(predicate, first, other, step, limits, steady)
            if step[1] > 0:
                interval = (start[0], max(start[1], passing[1] + further[1]))
            else:
                interval = (min(start[0], passing[0] + further[0]), start[1])
            seen = (interval[0] + min(distance[0], 0), interval[1] + max(distance[1], 0))
            if within(seen, limits):  # so neither the phi nor what is tested wraps
                best = narrow("eq", interval, best or limits)
        return best

    def _by_next_values(self, phi: Instr, start: Interval) -> Interval:
        """Bound a phi by what is assigned to it, as in `x = (x + 1) % 10`.

        Assume an interval, and accept it if all next values then lie in it. The first guess is that
        the phi is never negative; the second, any value at all, cannot fail.
        """
        limits = full(bits_of(phi))
        for assumed in [(0, limits[1])] * (start[0] >= 0) + [limits]:
            self._known[phi], self._fuel, result = assumed, _FUEL, start
            for value in self._sources(phi):
                result = union(result, self._look_ahead(value))
            if within(result, assumed):
                break
        return result

    def _sources(self, phi: Instr) -> list[Value]:
        """The next values, looking through the loop's other phis, and without the phi itself."""
        sources, seen, stack = [], {phi}, self._next_values(phi)
        while stack:
            value = stack.pop()
            if type(value) is Instr and self._is_inner_phi(value) and len(seen) < _FUEL:
                stack += [] if value in seen else value.args
                seen.add(value)
            elif value is not phi:
                sources.append(value)
        return sources

    def _is_inner_phi(self, value: Instr) -> bool:
        block = value.block
        return value.op is Op.PHI and block in self._loop.blocks and block is not self._loop.header

    def _look_ahead(self, value: Value) -> Interval:
        """The interval of a value that the walk may not have reached yet."""
        if type(value) is not Instr or value.block not in self._loop.blocks:
            return self._outside(value)
        self._fuel -= 1
        if value.op in COMPUTED and self._fuel > 0 and is_number(value):
            return evaluate(value, self._look_ahead)
        return self._known.get(value) or full(bits_of(value))


def _passing(
    predicate: str, first: Interval, bound: Interval, step: Interval, limits: Interval, steady: bool
) -> Interval:
    """The values that pass a test, for a variable whose first tested value is in `first`.

    `steady` says that the variable moves by exactly `step`, and that the bound is a constant.
    """
    if predicate == "ne" and steady:  # with steps of one, it cannot get past the bound
        if within(step, (0, 1)) and first[1] <= bound[0]:
            predicate = "slt"
        elif within(step, (-1, 0)) and first[0] >= bound[1]:
            predicate = "sgt"
    return narrow(predicate, limits, bound)


def _tests_before_back_edges(loop: Loop[Block], tree: DominatorTree[Block]) -> list[Comparison]:
    """What holds whenever a back edge is taken, each comparison both ways round."""
    known = known_on_edge(loop.latches[0], loop.header) if len(loop.latches) == 1 else []
    for block in on_every_iteration(loop, tree):
        if len(block.preds) == 1:
            known += known_on_edge(tree.idom[block], block)
    known = known[:_MOST_TESTS]
    return known + [(SWAPPED[p], right, left) for p, left, right in known if type(right) is Instr]
