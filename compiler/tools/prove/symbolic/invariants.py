"""Proposes what may hold each time that two paired loops are at their cuts.

Any guess is safe. Each is checked on entry and round the loop, and those that fail are dropped.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

from compiler.analysis.ranges import Ranges
from compiler.ir import meanings
from compiler.ir.arith import signed
from compiler.ir.ops import Op
from compiler.ir.types import PTR, IntType, Type, VectorType, is_aggregate
from compiler.tools.prove.callers import USE_RANGES
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.memory import Cell
from compiler.tools.prove.formulas.objects import Footprint
from compiler.tools.prove.formulas.operations import Datum, apply, equal, pieces
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.shapes import is_same
from compiler.tools.prove.symbolic.graph import Step, Variable, ancestor, identity
from compiler.tools.prove.symbolic.heads import LoopHead
from compiler.tools.prove.symbolic.leader import PairedLoop
from compiler.tools.prove.symbolic.state import State

_LARGEST_SPLIT_SLOT = 512
# These rely on counters' bounds.
_COUNT_TRIPS = ("loop-idiom", "loop-reduce", "fast-remainder", "implied")
_MOST_GUESSES = 24  # for one variable

Reading = Callable[[State], Datum]  # something computed from the earlier side's state


class Guess(NamedTuple):
    """With a `variable`, it says that this variable of the later side is `reading`."""

    key: Hashable
    holds: Callable[[State, State], Term]
    variable: Variable | None = None
    reading: Reading | None = None
    is_by_id: bool = False
    place: Footprint | Cell | None = None  # or that this memory is the same on both sides


class Guesser:
    def __init__(self, paired: PairedLoop, later: LoopHead) -> None:
        self.paired, self.a, self.b = paired, paired.head, later
        self.world, self.evaluator = later.world, paired.head.evaluator
        self.is_thorough = self.world.strategy.is_thorough
        kept = {(ancestor(step.row), step.kind) for step in later.steps}
        self.gone = [step for step in self.a.steps if (ancestor(step.row), step.kind) not in kept]

    def guesses(self, is_dropped: Callable[[Hashable], bool]) -> Iterator[Guess]:
        matched: set[Variable] = set()
        for variable in self.b.variables:
            relatives = self._relatives(variable)
            found = list(self._by_relatives(variable, relatives))
            yield from found
            if any(guess.is_by_id and not is_dropped(guess.key) for guess in found):
                matched.update(relatives)
            else:
                yield from self._by_anything(variable, relatives)
        needs_bounds = (
            self.is_thorough or self.paired.trips > 1 or self.world.pair.stage in _COUNT_TRIPS
        )
        for variable in self.a.variables:
            if self.is_thorough or variable not in matched:
                yield from self._equalities(variable)
            if needs_bounds or self.world.pair.stage in USE_RANGES:
                yield from self._within_range(variable)
            if needs_bounds:
                yield from self._bounds(variable)
        yield from self._unchanged_memory()

    def _relatives(self, variable: Variable) -> list[Variable]:
        """Those with its id, or else with that of its nearest origin, or else its oldest."""
        row, others = variable.row, self.a.variables if self.world.pair.stage else []
        for origin in (identity(row), *getattr(row, "origins", ())):
            if found := [other for other in others if identity(other.row) == origin]:
                return found
        return [other for other in others if ancestor(other.row) == ancestor(row)]

    def _definition(self, variable: Variable, key: Hashable, reading: Reading) -> Guess:
        def holds(a: State, b: State) -> Term:
            return equal(reading(a), b.values[variable])

        return Guess((variable, key), holds, variable, reading)

    def _is_plausible(self, guess: Guess) -> bool:
        claim = guess.holds(self.a.entry, self.b.entry)
        is_in_memory = isinstance(guess.key, tuple) and isinstance(guess.key[1], Step | Term)
        has_reads = is_in_memory and any(term.op == "read" for term in t.cone([claim]))
        return has_reads or self.world.solver.may_be_valid(claim)

    def _by_relatives(self, variable: Variable, relatives: list[Variable]) -> Iterator[Guess]:
        for other in relatives:
            for key, reading in self._views(other, variable.type):
                guess = self._definition(variable, key, reading)
                if len(relatives) == 1 and is_same(other.type, variable.type):
                    yield guess._replace(is_by_id=True)
                elif self._is_plausible(guess):
                    yield guess

    def _by_anything(self, variable: Variable, relatives: list[Variable]) -> list[Guess]:
        start = self.b.entry.values[variable]
        others = [other for other in self.a.variables if other not in relatives]
        readings = [view for other in others for view in self._views(other, variable.type)]
        readings += [
            *self._recomputed(variable),
            *self._in_memory(variable),
            *self._in_step(variable),
        ]
        if not self.b.step_of(variable):
            readings.append(("same", lambda _: start))
        guesses = [self._definition(variable, *each) for each in readings]
        plausible = list(filter(self._is_plausible, guesses))
        # A test before the loop may be why two values are equal, which samples do not show.
        return (plausible or (guesses if self.is_thorough else []))[:_MOST_GUESSES]

    def _views(self, other: Variable, type_: Type) -> Iterator[tuple[Hashable, Reading]]:
        """The variable itself, or the words and lanes into which lowering splits it."""
        if is_same(other.type, type_):
            yield other, lambda a: a.values[other]
        elif isinstance(type_, IntType) and other.type is not PTR:
            for at in range(len(pieces(self.a.entry.values[other], type_.bits))):
                yield (other, at), partial(_piece, other, type_.bits, at)
        elif isinstance(type_, VectorType) and isinstance(other.type, VectorType):
            count = len(pieces(self.a.entry.values[other], type_.element.bits))
            for at in range(0, count - type_.count + 1, type_.count):
                yield (other, at), partial(_register, other, type_, at)

    def _recomputed(self, variable: Variable) -> Iterator[tuple[Hashable, Reading]]:
        """What the earlier loop computes on each trip, the later one may carry round."""
        related = {ancestor(variable.row)}
        related |= {ancestor(step.row) for step in self.b.definitions[variable]}
        for step in self.gone if not self.is_thorough else self.a.steps:
            target = step.target
            if not target or target.type is not variable.type or target in self.a.entry.values:
                continue
            is_likely = step.kind == "gep" or (step.kind == "pure" and step.instr.op in _CARRIED)
            is_likely |= ancestor(step.row) in related
            if is_likely and self.evaluator.peek(target, self.a.entry) is not None:
                yield target, partial(self.evaluator.peek, target)

    def _in_memory(self, variable: Variable) -> Iterator[tuple[Hashable, Reading]]:
        """What the earlier loop keeps in memory, the later one may keep in a register."""
        type_, peek, load = variable.type, self.evaluator.peek, self.evaluator.load
        seen = set()
        for step in self.a.steps:
            if step.kind not in ("load", "store") or not (
                at := peek(step.args[-1], self.paired.state)
            ):
                continue
            moved = step.row.type if step.kind == "load" else step.instr.args[0].type
            if moved is type_ and at not in seen:
                seen.add(at)
                yield step, lambda a, p=step.args[-1]: load(a.regions, peek(p, a), type_)  # type: ignore[misc]
        size = self.world.layout.size(type_)
        for at in self._split_places(size) if not is_aggregate(type_) else ():
            if at not in seen:
                yield at, lambda a, at=at: load(a.regions, at, type_)  # type: ignore[misc]

    def _split_places(self, size: int) -> Iterator[Term]:
        """The places of this size in the slots that the loop writes whole and the stage removed."""
        for base in self.a.writes.objects.bases:
            known = self.world.objects.of(base)
            is_removed = known.region and known.region not in self.world.paired_slots
            if is_removed and known.size and known.size <= _LARGEST_SPLIT_SLOT:
                yield from (t.offset(base, at) for at in range(0, known.size - size + 1, size))

    def _in_step(self, variable: Variable) -> Iterator[tuple[Hashable, Reading]]:
        """Two variables that move by fixed steps keep in proportion."""
        step, start = self.b.step_of(variable), self.b.entry.values[variable]
        for other in self.a.variables if step else ():
            theirs = self.a.step_of(other)
            if not step or not theirs or theirs.op != "const" or not theirs.data:
                continue
            unit = signed(theirs.data, theirs.width) * self.paired.trips
            if step.op == "const" and signed(step.data, step.width) % unit == 0:
                ratio = t.const(signed(step.data, step.width) // unit, step.width)
            elif abs(unit) == 1:
                ratio = t.linear([(unit, step)], step.width)
            else:
                continue
            first = self.a.entry.values[other]
            yield (other, "in step"), partial(_proportional, other, first, ratio, start)

    def _equalities(self, variable: Variable) -> Iterator[Guess]:
        entry, step = self.a.entry.values, self.a.step_of(variable)
        is_counter = step and step.op == "const" and step.data
        if not is_counter or len(self.a.definitions[variable]) > 1:  # an inner loop's starts again
            yield _about(variable, "unchanged", partial(equal, entry[variable]))
        for other in self.a.variables:
            is_alike = other is not variable and other.type is variable.type
            if is_alike and self.world.solver.may_be_valid(equal(entry[variable], entry[other])):
                yield Guess((variable, "equals", other), partial(_are_equal, variable, other))

    def _within_range(self, variable: Variable) -> Iterator[Guess]:
        """What the compiler's own analysis believes."""
        pair, function = self.world.pair, variable.row.function
        if function not in self.world.ranges:
            params = pair.facts.ranges if function is pair.before else {}
            self.world.ranges[function] = Ranges(function, dict(params.items()))
        interval = self.world.ranges[function].defined.get(variable.row)
        if interval and isinstance(variable.type, IntType):
            low, high = (t.const(end, variable.type.bits) for end in interval)
            yield _about(variable, "low", partial(t.sle, low))
            yield _about(variable, "high", partial(_flipped, t.sle, high))

    def _bounds(self, variable: Variable) -> Iterator[Guess]:
        if not isinstance(variable.type, IntType) or variable.type.bits == 1:
            return
        start, bits = self.a.entry.values[variable], variable.type.bits
        yield _about(variable, "natural", partial(t.sle, t.const(0, bits)))
        if not (step := self.a.step_of(variable)):
            return
        stride = signed(step.data, bits) * self.paired.trips if step.op == "const" else 1

        def in_order(compare: Callable[[Term, Term], Term], first: Term, second: Term) -> Term:
            return compare(first, second) if stride > 0 else compare(second, first)

        for compare in (t.sle, t.ule):
            yield _about(variable, (compare, "start"), partial(in_order, compare, start))
        for limit in self.a.limits(variable):
            for compare in (t.slt, t.sle, t.ult, t.ule):
                claim = partial(_flipped, partial(in_order, compare), limit)
                yield _about(variable, (compare, limit), claim)
        for stop in self._stops(variable):
            yield _about(variable, ("before", stop), partial(_is_before, start, stop, stride))
        if 1 < abs(stride) < 1 << bits - 1:
            yield _about(variable, "stride", partial(_is_multiple, start, stride))

    def _stops(self, variable: Variable) -> list[Term]:
        """The value of a counter at which the later side's groups of trips end."""
        stays, now = self.paired.stays, self.paired.state.values[variable]
        test = t.not_(stays) if stays else t.TRUE
        if test.op != "eq" or test.args[0].width != now.width:
            return []
        pairs = (test.args, test.args[::-1])
        return [stop for moved, stop in pairs if t.sub(moved, now).op == "const"]

    def _unchanged_memory(self) -> Iterator[Guess]:
        """A load that left the loop must give on each trip what it gave before the first."""
        peek, load, entry = self.evaluator.peek, self.world.memory.load, self.a.entry
        later = self.paired.state.copy()
        later.regions = entry.regions  # an address may itself come from an unchanged cell
        cells = [
            (at, self.world.layout.store_size(step.row.type))
            for step in (self.a.steps if self.is_thorough else self.gone)
            if step.kind == "load" and (at := peek(step.args[0], entry))
            if at is peek(step.args[0], later)
        ]
        cells += [(at, 1) for at in self._split_places(1)] if self.is_thorough else []
        for at, size in dict.fromkeys(cells):
            first = load(entry.regions, at, size)
            if load(self.paired.state.regions, at, size) is not first:
                yield Guess((at, size), partial(self._still_holds, at, first))

    def _still_holds(self, at: Term, first: Term, a: State, _: State) -> Term:
        return t.eq(self.world.memory.load(a.regions, at, first.width // 8), first)


_CARRIED = (Op.MUL, Op.SHL, Op.UREM, Op.SREM)


def _about(variable: Variable, key: Hashable, claim: Callable[[Datum], Term]) -> Guess:
    """A guess about one variable of the earlier side."""
    return Guess((variable, key), lambda a, _: claim(a.values[variable]))


def _piece(variable: Variable, width: int, at: int, a: State) -> Term:
    return pieces(a.values[variable], width)[at]


def _register(variable: Variable, type_: VectorType, at: int, a: State) -> Datum:
    return tuple(pieces(a.values[variable], type_.element.bits)[at : at + type_.count])


def _are_equal(one: Variable, other: Variable, a: State, _: State) -> Term:
    return equal(a.values[one], a.values[other])


def _flipped(compare: Callable[[Term, Term], Term], right: Term, left: Term) -> Term:
    return compare(left, right)


def _proportional(counter: Variable, first: Term, ratio: Term, start: Term, a: State) -> Term:
    bits = ratio.width
    now, then = (t.resize(value, bits, is_signed=True) for value in (a.values[counter], first))
    moved = apply(meanings.mul, bits, bits, t.sub(now, then), ratio)
    return t.add(start, moved)


def _is_before(start: Term, stop: Term, stride: int, value: Term) -> Term:
    """Whether a counter has yet to reach `stop`, however it wraps on the way."""
    sign = 1 if stride > 0 else -1
    done, whole = (t.linear([(sign, end), (-sign, start)], value.width) for end in (value, stop))
    return t.ult(done, whole)


def _is_multiple(start: Term, stride: int, value: Term) -> Term:
    bits, moved = value.width, t.sub(value, start) if stride > 0 else t.sub(start, value)
    size = abs(stride)
    if size.bit_count() == 1:
        rest = t.extract(moved, 0, size.bit_length() - 1)
    else:
        rest = apply(meanings.urem, bits, bits, moved, t.const(size, bits))
    return t.eq(rest, t.const(0, rest.width))
