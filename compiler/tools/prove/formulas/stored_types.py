"""As what types each write of a history stored, and whether a typed load may read there."""

from typing import Any

from compiler.ir.facts import Fact, are_apart
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.memory import Memory, Regions
from compiler.tools.prove.formulas.objects import Footprint
from compiler.tools.prove.formulas.terms import Term

# A type, or None for any, with the objects in which it is stored, or None for all that is written.
Types = set[tuple[Fact | None, Footprint | None]]


class StoredTypes:
    """They are no part of the terms, so a side that has dropped a fact has the same history."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._objects = memory, memory.objects
        self._types: dict[Term, tuple[bool, Types]] = {}
        self._known: dict[tuple[Any, ...], Term] = {}

    def note(self, old: Regions, new: Regions, types: Types, is_before: bool) -> None:
        """Of the writes between the two. Where both sides make one, the earlier side's counts."""
        for region, history in new.items():
            pending, seen = [history], {old[region]}
            while pending:
                if (write := pending.pop()) in seen or not write.args:
                    continue
                seen.add(write)
                pending += write.args[1:] if write.op == "ite" else write.args[:1]
                owner, known = self._types.setdefault(write, (is_before, set(types)))
                if owner == is_before and not known.issuperset(types):
                    known.update(types)
                    self._known.clear()

    def allows(self, regions: Regions, pointer: Term, size: int, fact: Fact) -> Term:
        """Whether no byte here was last stored as another type."""

        def at_arm(at: Term) -> Term:
            return self._allows(regions[self._objects.of(t.base_of(at)).region], at, size, fact)

        result: Term = self._memory.each_arm(pointer, at_arm, t.ite)
        return result

    def _allows(self, history: Term, at: Term, size: int, fact: Fact) -> Term:
        key = (history, at, size, fact)
        if key not in self._known:
            self._known[key] = self._walk(*key) if history.args else t.TRUE
        return self._known[key]

    def _walk(self, write: Term, at: Term, size: int, fact: Fact) -> Term:
        if write.op == "ite":
            return t.ite(write.args[0], *(self._allows(h, at, size, fact) for h in write.args[1:]))
        earlier = self._allows(write.args[0], at, size, fact)
        _, types = self._types.get(write, (True, {(None, None)}))
        places = [place for stored, place in types if not are_apart(stored, fact)]
        if len(places) == len(types) or None in places:
            return earlier if earlier is t.TRUE else t.or_(self._touches(write, at, size), earlier)
        now, then = (self._memory.read(history, at, size) for history in (write, write.args[0]))
        # That the value is the same follows from the rest, but saves the solver from finding out.
        misses = t.TRUE if write.op == "havoc" else t.not_(self._touches(write, at, size))
        supplied = t.any_of(self._objects.covers(place, at) for place in places if place)
        return t.or_(supplied, t.and_(misses, t.eq(now, then), earlier))

    def _touches(self, write: Term, at: Term, size: int) -> Term:
        if write.op == "havoc":
            return self._objects.covers(write.data[1], at)
        start, length = write.args[1:3]
        length = t.const(length.width // 8, space.bits) if write.op == "store" else length
        slack = t.const(size - 1, space.bits)
        overlaps = t.ult(t.add(t.sub(at, start), slack), t.add(length, slack))
        return t.and_(self._objects.same_object(at, start), overlaps)
