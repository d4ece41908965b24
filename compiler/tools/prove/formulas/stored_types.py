"""As what types each write of a history stored, and whether a typed load may read there."""

from typing import Any

from compiler.ir.facts import Fact, are_apart
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.memory import Memory, Regions
from compiler.tools.prove.formulas.objects import Footprint
from compiler.tools.prove.formulas.terms import Term

# A type, or None for any, and where: in all that is written, or perhaps in a footprint.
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

    def load(self, regions: Regions, pointer: Term, size: int, fact: Fact) -> Term:
        """What a load gives if it is allowed: it looks past the writes of other types."""

        def at_arm(at: Term) -> Term:
            return self._load(regions[self._objects.of(t.base_of(at)).region], at, size, fact)

        result: Term = self._memory.each_arm(pointer, at_arm, t.ite)
        return result

    def _load(self, history: Term, at: Term, size: int, fact: Fact) -> Term:
        key = ("load", history, at, size, fact)
        if key not in self._known:
            if history.op == "ite":
                arms = (self._load(arm, at, size, fact) for arm in history.args[1:])
                self._known[key] = t.ite(history.args[0], *arms)
            elif history.args and t.FALSE in (
                self._supplies(history, at, fact),
                self._touches(history, at, size),
            ):
                self._known[key] = self._load(history.args[0], at, size, fact)
            else:
                self._known[key] = self._memory.read(history, at, size)
        return self._known[key]

    def _supplies(self, write: Term, at: Term, fact: Fact) -> Term:
        """Whether it may have stored to this object as this type."""
        _, types = self._types.get(write, (True, {(None, None)}))
        places = [place for stored, place in types if not are_apart(stored, fact)]
        return t.any_of(self._objects.covers(place, at) if place else t.TRUE for place in places)

    def _allows(self, history: Term, at: Term, size: int, fact: Fact) -> Term:
        key = (history, at, size, fact)
        if key not in self._known:
            self._known[key] = self._walk(*key) if history.args else t.TRUE
        return self._known[key]

    def _walk(self, write: Term, at: Term, size: int, fact: Fact) -> Term:
        if write.op == "ite":
            return t.ite(write.args[0], *(self._allows(h, at, size, fact) for h in write.args[1:]))
        earlier = self._allows(write.args[0], at, size, fact)
        touches, supplies = self._touches(write, at, size), self._supplies(write, at, fact)
        if touches is t.FALSE or supplies is t.TRUE:
            return t.or_(touches, earlier)
        now, then = (self._memory.read(history, at, size) for history in (write, write.args[0]))
        # What stands for a call or a loop may not happen, so it need only change nothing here.
        is_certain = write.op == "store" and not any(place for _, place in self._types[write][1])
        misses = t.not_(touches) if is_certain else t.TRUE
        return t.or_(supplies, t.and_(misses, t.eq(now, then), earlier))

    def _touches(self, write: Term, at: Term, size: int) -> Term:
        if write.op == "havoc":
            return self._objects.covers(write.data[1], at)
        start, length = write.args[1:3]
        length = t.const(length.width // 8, space.bits) if write.op == "store" else length
        slack = t.const(size - 1, space.bits)
        overlaps = t.ult(t.add(t.sub(at, start), slack), t.add(length, slack))
        return t.and_(self._objects.same_object(at, start), overlaps)
