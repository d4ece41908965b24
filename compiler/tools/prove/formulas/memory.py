"""Memory as a history of writes. Reading walks back through it, so the solver sees no arrays.

A history is a term of no width, so two sides that write alike have the same one. Each slot whose
address never escapes has a history of its own, its *region*; the other objects share one.

The walk stops at the first write that may or may not overlap, and leaves a term `read`. If both
sides have the same one, nobody needs to know more; if not, the solver asks to `expand` it.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from compiler.ir.meanings import Widths, Word
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.objects import SHARED, Base, Footprint, Objects
from compiler.tools.prove.formulas.operations import apply
from compiler.tools.prove.formulas.terms import Term

Regions = dict[str, Term]
Cell = tuple[Term, int]  # an address, and a number of bytes
Range = tuple[Term, Term]  # the same, if that number is not known

ZEROS = t.make("zeros", 0)


def anything(name: str) -> Term:
    return t.make("anything", 0, (), name)


def _overlay(w: Widths, old: Word, new: Word, mask: Word, position: Word) -> Word:
    """`old`, with the bits of `mask` from `new`. It starts `position` bytes into `old + new`."""
    size = w.mask.bit_length()
    places = (position & (1 << w.bits.bit_length()) - 1) << 3
    return w.wrap((new << size) >> places | old & ((mask << size) >> places ^ w.mask))


class Memory:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.constants: dict[Term, Callable[[Term, int], Term]] = {}  # how to read each
        self._reads: dict[tuple[Term, Term, int], Term] = {}
        self._somewhere = objects.declare("somewhere", Base("any"))

    def each_arm(self, pointer: Term, use: Callable[[Term], Any], join: Callable[..., Any]) -> Any:
        """`use` for a pointer, or for each of the pointers that it chooses between."""
        results: dict[Term, Any] = {}

        def visit(pointer: Term) -> Any:
            if pointer not in results:
                base, distance = t.base_of(pointer), t.distance_of(pointer)
                if base.op == "ite":
                    a, b = (t.offset(arm, distance) for arm in base.args[1:])
                    results[pointer] = join(base.args[0], visit(a), visit(b))
                else:
                    results[pointer] = use(pointer)
            return results[pointer]

        return visit(pointer)

    def allows(self, pointer: Term, length: Term, *, writing: bool) -> Term:
        objects = self.objects

        def check(arm: Term) -> Term:
            return t.and_(
                objects.fits(arm, length), objects.is_writable(arm) if writing else t.TRUE
            )

        return t.or_(t.eq(length, t.const(0, space.bits)), self.each_arm(pointer, check, t.ite))

    def load(self, regions: Regions, pointer: Term, size: int) -> Term:
        result: Term = self.each_arm(
            pointer, lambda arm: self.read(regions[self._region(arm)], arm, size), t.ite
        )
        return result

    def store(self, regions: Regions, pointer: Term, value: Term) -> Regions:
        return self._write(regions, pointer, "store", value)

    def fill(self, regions: Regions, pointer: Term, length: Term, byte: Term) -> Regions:
        return self._write(regions, pointer, "fill", length, byte)

    def copy(self, regions: Regions, target: Term, length: Term, source: Term) -> Regions:
        def from_arm(arm: Term) -> Regions:
            return self._write(regions, target, "copy", length, arm, regions[self._region(arm)])

        result: Regions = self.each_arm(source, from_arm, choose_regions)
        return result

    def restore(self, regions: Regions, start: Term, length: Term, earlier: Regions) -> Regions:
        """The range holds what it held earlier. Its base is not a choice."""
        return self._write(regions, start, "copy", length, start, earlier[self._region(start)])

    def havoc(self, regions: Regions, footprint: Footprint, name: str) -> Regions:
        """The objects of the footprint now hold anything."""
        objects = self.objects
        changed = {region: anything(f"{name} {region}") for region in objects.regions(footprint)}
        if SHARED in changed:
            bases = tuple(base for base in footprint.bases if not objects.of(base).region)
            data = (name, footprint._replace(bases=bases))
            changed[SHARED] = t.make("havoc", 0, (regions[SHARED],), data)
        return regions | changed

    def agree(
        self,
        a: Regions,
        b: Regions,
        footprint: Footprint,
        ranges: Iterable[Range] = (),
        dead: Iterable[Term] = (),
    ) -> list[Term]:
        """Claims that the footprint has the same bytes, but for these ranges and objects."""
        claims, objects, ranges = [], self.objects, list(ranges)
        for region in objects.regions(footprint):
            if a[region] is b[region]:
                continue
            if region:
                slot = next(base for base in footprint.bases if objects.of(base).region == region)
                at = t.offset(slot, self._somewhere)
                matters = [objects.fits(at, t.const(1, space.bits))]
            else:
                at = self._somewhere
                matters = [objects.covers(footprint, at)]
                matters += [t.not_(objects.same_object(base, at)) for base in dead]
            matters += [t.not_(self.inside(at, *each)) for each in ranges]
            same = t.eq(self.read(a[region], at, 1), self.read(b[region], at, 1))
            claims.append(t.implies(t.all_of(matters), same))
        return claims

    def agree_within(self, a: Regions, b: Regions, start: Term, length: Term) -> Term:
        at = t.offset(start, self._somewhere)
        same = t.eq(self.load(a, at, 1), self.load(b, at, 1))
        return t.implies(t.ult(self._somewhere, length), same)

    def _region(self, pointer: Term) -> str:
        return self.objects.of(t.base_of(pointer)).region

    def _write(self, regions: Regions, pointer: Term, op: str, *args: Term) -> Regions:
        def at_arm(arm: Term) -> Regions:
            region = self._region(arm)
            return regions | {region: t.make(op, 0, (regions[region], arm, *args))}

        result: Regions = self.each_arm(pointer, at_arm, choose_regions)
        return result

    def inside(self, pointer: Term, start: Term, length: Term) -> Term:
        def check(at: Term, first: Term) -> Term:
            return t.and_(self.objects.same_object(at, first), t.ult(t.sub(at, first), length))

        result: Term = self.each_arm(
            pointer, lambda at: self.each_arm(start, partial(check, at), t.ite), t.ite
        )
        return result

    def read(self, history: Term, at: Term, size: int) -> Term:
        if read_constant := self.constants.get(t.base_of(at)):
            return read_constant(at, size)
        key = (history, at, size)
        if key not in self._reads:
            self._reads[key] = self._walk(history, at, size)
        return self._reads[key]

    def _walk(self, history: Term, at: Term, size: int) -> Term:
        op, args = history.op, history.args
        if op == "zeros":
            return t.const(0, 8 * size)
        if op == "anything":
            return unwritten(history.data, at, size)
        if op == "ite":
            return t.ite(args[0], self.read(args[1], at, size), self.read(args[2], at, size))
        if op == "havoc":
            covered = self.objects.covers(history.data[1], at)
            if covered.op == "const":
                return self._past_havoc(history, at, size)
            return t.make("read", 8 * size, (at,), history)
        same = self.objects.same_object(at, args[1])
        if same is t.FALSE:
            return self.read(args[0], at, size)
        length = t.const(args[2].width // 8, space.bits) if op == "store" else args[2]
        distance = t.sub(at, args[1])
        if same is t.TRUE and distance.op == length.op == "const":
            return self._at_known_distance(history, at, size, distance.data, length.data)
        if op == "store":
            period, rest = _stride(distance)
            if length.data <= rest <= period - size:
                return self.read(args[0], at, size)
        return t.make("read", 8 * size, (at,), history)

    def expand(self, read: Term) -> Term:
        """What a `read` is, in terms of the latest write and of reads from before it."""
        write, at, size = read.data, read.args[0], read.width // 8
        if write.op == "havoc":
            return self._past_havoc(write, at, size)
        same, distance = self.objects.same_object(at, write.args[1]), t.sub(at, write.args[1])
        past = self._past_store if write.op == "store" else self._past_range
        return past(write, at, size, same, distance)

    def _past_havoc(self, havoc: Term, at: Term, size: int) -> Term:
        name, footprint = havoc.data
        covered, new = self.objects.covers(footprint, at), unwritten(name, at, size)
        return new if covered is t.TRUE else t.ite(covered, new, self.read(havoc.args[0], at, size))

    def _written(self, write: Term, distance: Term, size: int) -> Term:
        """Bytes that lie wholly inside what was written."""
        if write.op == "store":
            return narrow(write.args[2], distance.data, size)
        if write.op == "fill":
            return t.concat([write.args[3]] * size)
        return self.read(write.args[4], t.offset(write.args[3], distance), size)

    def _at_known_distance(self, write: Term, at: Term, size: int, start: int, length: int) -> Term:
        start -= start >> space.bits - 1 << space.bits
        if start >= length or start + size <= 0:
            return self.read(write.args[0], at, size)
        if start >= 0 and start + size <= length:
            return self._written(write, t.const(start, space.bits), size)
        first = -start if start < 0 else length - start
        rest = self.read(write, t.offset(at, first), size - first)
        return t.concat([self.read(write, at, first), rest])

    def _past_store(self, store: Term, at: Term, size: int, same: Term, distance: Term) -> Term:
        old, value = self.read(store.args[0], at, size), store.args[2]
        length = value.width // 8
        period, rest = _stride(distance)
        if rest + size <= length <= period:
            hit = t.and_(same, t.eq(distance, t.const(rest, space.bits)))
            return t.ite(hit, narrow(value, rest, size), old)
        position = t.add(distance, t.const(size, space.bits))
        overlaps = t.and_(same, t.ult(position, t.const(size + length, space.bits)))
        whole = t.const(-1, value.width)
        mixed = apply(_overlay, size + length, 8 * size, old, value, whole, position)
        if size == length:  # the usual case, which then needs no shifts
            mixed = t.ite(t.eq(distance, t.const(0, space.bits)), value, mixed)
        return t.ite(overlaps, mixed, old)

    def _past_range(self, write: Term, at: Term, size: int, same: Term, distance: Term) -> Term:
        old, new = self.read(write.args[0], at, size), self._written(write, distance, size)
        parts = []
        for byte in range(size):
            inside = t.ult(t.add(distance, t.const(byte, space.bits)), write.args[2])
            parts.append(t.ite(t.and_(same, inside), narrow(new, byte, 1), narrow(old, byte, 1)))
        return t.concat(parts)


def _stride(distance: Term) -> tuple[int, int]:
    """A period, and how far past a multiple of it the distance always is."""
    if distance.op == "const":
        return 1 << space.bits, distance.data
    factors, constant = distance.data if distance.op == "sum" else ((1,), 0)
    period = min(factor & -factor for factor in factors)
    return period, constant % period


def unwritten(name: str, at: Term, size: int) -> Term:
    """Bytes of a memory that may hold anything."""
    return t.make("bytes", 8 * size, (at,), name)


def narrow(value: Term, start: int, size: int) -> Term:
    if value.op == "bytes":
        return unwritten(value.data, t.offset(value.args[0], start), size)
    return t.extract(value, 8 * start, 8 * size)


def choose_regions(condition: Term, a: Regions, b: Regions) -> Regions:
    if a is b:
        return a
    return {region: t.ite(condition, history, b[region]) for region, history in a.items()}
