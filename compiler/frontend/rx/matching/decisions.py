"""Turns the arms of a `match` into a decision tree (Maranget, "Compiling pattern matching to good
decision trees").

    match (a, b) {              switch .0
        (0, 0) => …,                0: switch .1
        (0, _) => …,                    0: arm 1
        _ => …,                         else: arm 2
    }                               else: arm 3

Each arm is a row of tests still to make. Take a test of the first row, and for each of its outcomes
go on with the rows that are still possible. No path then tests a value twice. Equal subtrees are
shared, yet a tree can grow exponentially. Past a size proportional to the patterns', the arms are
split in halves instead, and the second half's tree is where the first half's fails.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.matching.coverage import TooComplexError
from compiler.frontend.rx.matching.intervals import Interval, Pieces, domain, interval_of
from compiler.frontend.rx.matching.trees import (
    Bind,
    Binding,
    Compare,
    Decision,
    Fail,
    Leaf,
    Place,
    Switch,
    Tree,
)
from compiler.frontend.rx.types import Type

_BASE_STEPS, _STEPS_PER_NODE = 200, 16


class _Test(NamedTuple):
    place: Place
    pattern: typed.Pattern
    in_alternative: bool


class _Row(NamedTuple):
    arm: int
    tests: tuple[_Test, ...]
    unbound: tuple[Binding, ...] = ()


class _TooLargeError(Exception):
    pass


def decide(type_: Type, patterns: list[typed.Pattern], guarded: list[bool]) -> Tree:
    return _Compiler(type_, patterns, guarded).tree()


class _Compiler:
    def __init__(self, type_: Type, patterns: list[typed.Pattern], guarded: list[bool]) -> None:
        self._root, self._patterns, self._guarded = Place(type_), patterns, guarded
        self._places: dict[tuple[object, ...], Place] = {}
        self._sizes = [sum(1 for _ in typed.walk(pattern)) for pattern in patterns]
        self._leaves = [Leaf(arm) for arm in range(len(patterns))]
        self._known: dict[tuple[_Row, ...], Decision] = {}
        self._steps = 0
        self._is_split = False

    def tree(self) -> Tree:
        root = self._arms(range(len(self._patterns)), Fail())
        bindings = [list(self._bindings(self._root, pattern)) for pattern in self._patterns]
        return Tree(root, bindings, self._is_split)

    def _arms(self, arms: range, failure: Decision) -> Decision:
        self._known = {(): failure}
        self._steps = _BASE_STEPS + _STEPS_PER_NODE * sum(self._sizes[arm] for arm in arms)
        rows = [
            self._with(_Row(arm, ()), 0, [(self._root, self._patterns[arm])], False) for arm in arms
        ]
        try:
            return self._decide(rows)
        except _TooLargeError:
            if len(arms) == 1:
                raise TooComplexError from None
        self._is_split, middle = True, len(arms) // 2
        return self._arms(arms[:middle], self._arms(arms[middle:], failure))

    def _parts(self, place: Place, pattern: typed.Pattern) -> list[tuple[Place, typed.Pattern]]:
        """The patterns right inside one, each with the place that it looks at."""
        steps: list[tuple[typed.Pattern, Literal["field", "deref", "element", "middle"], int, int]]
        match pattern:
            case typed.Bind(inner=inner) if inner:
                return [(place, inner)]
            case typed.DerefPattern():
                steps = [(pattern.inner, "deref", 0, 0)]
            case typed.VariantPattern():
                steps = [(p, "field", pattern.variant, i) for i, p in enumerate(pattern.fields)]
            case typed.SlicePattern(before=before, rest=rest, after=after):
                steps = [(p, "element", i, 0) for i, p in enumerate(before)]
                steps += [(rest, "middle", len(before), len(after))] if rest else []
                steps += [(p, "element", i, 0) for i, p in enumerate(after, -len(after))]
            case _:
                return []
        return [
            (
                self._places.setdefault((place, step, a, b), Place(inner.type, place, step, a, b)),
                inner,
            )
            for inner, step, a, b in steps
            if not isinstance(inner, typed.Wildcard)
        ]

    def _bindings(self, place: Place, pattern: typed.Pattern) -> Iterator[Binding]:
        if isinstance(pattern, typed.Bind):
            yield Binding(pattern, place)
        for part in self._parts(place, pattern):
            yield from self._bindings(*part)

    def _with(
        self, row: _Row, at: int, parts: list[tuple[Place, typed.Pattern]], in_alternative: bool
    ) -> _Row:
        """The row with its test number `at` replaced by the tests that these patterns need."""
        tests, unbound, work = [], row.unbound, parts[::-1]
        while work:
            place, pattern = work.pop()
            if _is_test(pattern):
                tests.append(_Test(place, pattern, in_alternative))
                continue
            if in_alternative and isinstance(pattern, typed.Bind):
                unbound += (Binding(pattern, place),)
            work += reversed(self._parts(place, pattern))
        return _Row(row.arm, (*row.tests[:at], *tests, *row.tests[at + 1 :]), unbound)

    def _decide(self, rows: list[_Row]) -> Decision:
        self._steps -= 1 + len(rows)
        if self._steps < 0:
            raise _TooLargeError
        key = tuple(self._reachable(rows))
        if key not in self._known:
            self._known[key] = self._first_test(list(key))
        return self._known[key]

    def _reachable(self, rows: list[_Row]) -> Iterator[_Row]:
        for index, row in enumerate(rows):
            first = rows[0]
            is_certain = not self._guarded[row.arm]
            if index and is_certain and row.arm == first.arm and {*first.tests} <= {*row.tests}:
                continue  # an earlier alternative matches whenever this one does
            yield row
            if is_certain and not row.tests:
                return

    def _first_test(self, rows: list[_Row]) -> Decision:
        first = rows[0]
        if first.unbound:
            return Bind(first.unbound, self._decide([first._replace(unbound=()), *rows[1:]]))
        if not first.tests:
            if self._guarded[first.arm]:
                return Leaf(first.arm, self._decide(rows[1:]))
            return self._leaves[first.arm]
        place, pattern, _ = first.tests[0]
        opened = [each for row in rows for each in self._open_alternatives(row, place)]
        if isinstance(pattern, typed.OrPattern):
            return self._decide(opened)
        whole = domain(place.type)
        return self._compare(opened, place) if whole is None else self._switch(opened, place, whole)

    def _open_alternatives(self, row: _Row, place: Place) -> Iterator[_Row]:
        at = _position(row, place)
        pattern = None if at is None else row.tests[at].pattern
        if at is None or not isinstance(pattern, typed.OrPattern):
            yield row
            return
        for alternative in pattern.alternatives:
            yield from self._open_alternatives(
                self._with(row, at, [(place, alternative)], True), place
            )

    def _passed(self, row: _Row, at: int) -> _Row:
        place, pattern, in_alternative = row.tests[at]
        return self._with(row, at, self._parts(place, pattern), in_alternative)

    def _switch(self, rows: list[_Row], place: Place, whole: list[Interval]) -> Decision:
        positions = [_position(row, place) for row in rows]
        intervals = {
            index: interval_of(rows[index].tests[at].pattern)
            for index, at in enumerate(positions)
            if at is not None
        }
        pieces = Pieces(whole, intervals.values())
        possible: list[list[_Row]] = [[] for _ in pieces.pieces]
        undecided = set(range(len(possible)))
        for index, (row, at) in enumerate(zip(rows, positions, strict=True)):
            after = row if at is None else self._passed(row, at)
            reached = list(undecided) if at is None else pieces.inside(intervals[index])
            self._steps -= len(reached)
            if self._steps < 0:
                raise _TooLargeError
            for piece in undecided.intersection(reached):
                possible[piece].append(after)
            if not after.tests and not self._guarded[row.arm]:
                undecided.difference_update(reached)
        cases: dict[Decision, list[Interval]] = {}
        for (low, high), left in zip(pieces.pieces, possible, strict=True):
            own = cases.setdefault(self._decide(left), [])
            own.append((own.pop()[0] if own and own[-1][1] + 1 == low else low, high))
        return Switch(place, cases) if len(cases) > 1 else next(iter(cases))

    def _compare(self, rows: list[_Row], place: Place) -> Decision:
        """A run of rows that compare with different constants is one chain, made from its end."""
        chain: dict[object, list[_Row]] = {}
        patterns: list[typed.ConstantPattern | typed.RangePattern] = []
        rest: list[_Row] = []
        for row in rows:
            at = _position(row, place)
            pattern = None if at is None else row.tests[at].pattern
            if isinstance(pattern, typed.RangePattern) and not chain:
                assert at is not None
                then = self._decide([self._passed(row, at), *rows[1:]])
                return Compare(place, pattern, then, self._decide(rows[1:]))
            is_constant = at is not None and isinstance(pattern, typed.ConstantPattern)
            if not is_constant or (rest and pattern.value not in chain):  # type: ignore[union-attr]
                rest.append(row)
                self._steps -= len(chain)
                for possible in chain.values() if not is_constant else ():
                    possible.append(row)
                continue
            assert at is not None and isinstance(pattern, typed.ConstantPattern)
            if pattern.value not in chain:
                patterns.append(pattern)
            chain.setdefault(pattern.value, []).append(self._passed(row, at))
        decision = self._decide(rest)
        for each, possible in zip(patterns[::-1], reversed(chain.values()), strict=True):
            decision = Compare(place, each, self._decide(possible), decision)
        return decision


def _position(row: _Row, place: Place) -> int | None:
    return next((at for at, test in enumerate(row.tests) if test.place is place), None)


def _is_test(pattern: typed.Pattern) -> bool:
    """Whether the pattern itself can fail, whatever is inside it."""
    if isinstance(pattern, typed.VariantPattern):
        return isinstance(pattern.type, types.Adt) and len(pattern.type.head.variants) > 1
    if isinstance(pattern, typed.SlicePattern):
        return isinstance(pattern.type, types.Slice)
    return isinstance(pattern, typed.ConstantPattern | typed.RangePattern | typed.OrPattern)
