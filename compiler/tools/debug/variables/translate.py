"""What has become of an SSA value after one step, as seen from one row of the new version.

A deleted value is computed again from its operands where that is possible. That is sound in SSA
form: if `a` dominates `b` and `b` dominates a row, `a` cannot run again between `b` and that row.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from compiler.ir.arith import bits_of
from compiler.ir.nodes import Block, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.tools.debug.variables.counters import from_other_counter
from compiler.tools.debug.variables.edits import Edits, Pass
from compiler.tools.debug.variables.effects import Trust
from compiler.tools.debug.variables.reaching import Reaching
from compiler.tools.debug.variables.terms import (
    UNASSIGNED,
    Gone,
    Joined,
    Piece,
    Point,
    Promoted,
    Term,
    computed,
    removed_by,
)
from compiler.tools.debug.variables.versions import Version, same_computation

_DEEPEST = 24  # of deleted values that are computed from one another


class Translation:
    def __init__(self, old: Version, new: Version, edits: Edits, pass_: Pass) -> None:
        self._old, self._new, self._edits, self._trust = old, new, edits, pass_.trust
        self.removed = removed_by(pass_.name)
        self._reaching: dict[Instr, Reaching] = {}
        self._families: dict[Value, list[Instr]] = defaultdict(list)
        for copy, original in edits.originals.items():
            self._families[original].append(copy)

    def at(self, row: Instr, model: Instr, point: Point) -> Callable[[Value], Term]:
        """The translation at `row`, of the values that `point` has at the old row `model`."""
        known: dict[Value, Term] = {}
        depth = 0

        def translate(value: Value) -> Term:
            nonlocal depth
            if not isinstance(value, Local):
                return value
            if value not in known:
                known[value], depth = self.removed, depth + 1
                if depth <= _DEEPEST:
                    known[value] = find(value)
                depth -= 1
            return known[value]

        def find(value: Local) -> Term:
            if value in self._edits.parts or value in self._edits.promoted:
                assert isinstance(value, Instr)
                return self._contents(value, model, point, translate)
            if (found := self._successor(value, row)) is not None:
                return found
            if (joined := self._from_words(value, row)) is not None:
                return joined
            term = self._old.salvage(value, translate)
            other = self._current(value)
            if term is None and other is not value and other in self._old.rows:
                term = translate(other)
            keeps_loops = Trust.VALUES in self._trust and not self._edits.originals
            if term is None and keeps_loops and isinstance(value, Instr):
                term = from_other_counter(self._old, self._new, value, row, translate)
            return self.removed if term is None else term

        return translate

    def _current(self, value: Value) -> Value:
        if Trust.VALUES not in self._trust:
            return value
        if Trust.LOOPS_CALLS in self._trust and isinstance(value, Instr):
            return value
        current = self._edits.current(value)
        was = self._old.rows.get(value, value) if isinstance(value, Instr) else value
        return current if current.type is was.type else value

    def _successor(self, value: Local, row: Instr) -> Value | None:
        """The value of the new version that has its contents at `row`."""
        if value in self._families:
            assert isinstance(value, Instr)
            copies = self._among_copies(value)
            found = copies and copies.at(self._new.rows[row].block, self._new.index[row])[1]
            candidates = [found] if found else []
        else:
            candidates = [self._current(value), value]
        for each in candidates:
            if not isinstance(each, Local):
                return each
            if each not in self._changed and self._new.is_available(each, row):
                return each
        return None

    def _from_words(self, integer: Local, row: Instr) -> Term | None:
        words = tuple(map(self._edits.current, self._edits.words.get(self._current(integer), ())))
        if not words or any(
            isinstance(word, Local) and not self._new.is_available(word, row) for word in words
        ):
            return None
        bits = (bits_of(each.type, self._new.layout) for each in (integer, words[0]))
        return computed(Joined(*bits), integer.type, words)

    @cached_property
    def _changed(self) -> set[Value]:
        """The values that are still there, but may no longer be what they were."""
        old, new, trust = self._old.rows, self._new.rows, self._trust
        kept = [row for row in new if row in old]
        work = [row for row in kept if new[row].type is not old[row].type]
        if Trust.VALUES not in trust:
            work = list(self._edited)
            if self.edits_memory:
                work += [row for row in kept if new[row].op in (Op.LOAD, Op.CALL)]
        elif Trust.CUTS_LOOPS in trust:
            work += [row for row in kept if new[row].op is Op.PHI and self._lost_back_edge(row)]
        elif Trust.LOOPS_CALLS in trust:
            gone = {row for row in old if row not in new and old[row].op is Op.CALL}
            work += [row for row in kept if not gone.isdisjoint(old[row].args)]
        retyped = [p for p, was in self._old.params.items() if self._new.params.get(p) is not was]
        return {*self._users_of(work), *retyped}

    @cached_property
    def _edited(self) -> set[Instr]:
        old, new = self._old.rows, self._new.rows
        kept = [row for row in new if row in old]
        moved = [row for row in kept if row in self._edits.moved and new[row].op is Op.LOAD]
        return self._users_of([r for r in kept if not same_computation(old[r], new[r])] + moved)

    @cached_property
    def edits_memory(self) -> bool:
        """Whether any write to memory was added, deleted, moved or edited."""
        old, new = self._old, self._new
        before, after = ([row for row in each.rows if each.writes(row)] for each in (old, new))
        return before != after or any(
            row in self._edited
            or row in self._edits.moved
            or old.rows[row].block is not new.rows[row].block
            for row in after
        )

    def _lost_back_edge(self, phi: Instr) -> bool:
        was, tree = self._old.rows[phi], self._old.tree
        lost = set(was.blocks) - set(self._new.rows[phi].blocks)
        return any(pred in tree and tree.dominates(was.block, pred) for pred in lost)

    def _users_of(self, rows: list[Instr]) -> set[Instr]:
        """These rows, and all that is computed from them."""
        found, work = set(rows), list(rows)
        users: dict[Value, list[Instr]] = defaultdict(list)
        for row, frozen in self._new.rows.items() if rows else ():
            for arg in frozen.args:
                users[arg].append(row)
        while work:
            fresh = set(users[work.pop()]) - found
            found |= fresh
            work += fresh
        return found

    def _among_copies(self, original: Instr) -> Reaching | None:
        if original not in self._reaching:
            new = self._new
            definitions: dict[Block, list[tuple[int, Value]]] = defaultdict(list)
            for each in (original, *self._families[original]):
                if each in new.rows:
                    definitions[new.rows[each].block].append((new.index[each], each))
                elif each.block in new.blocks or Trust.VALUES not in self._trust:
                    return None  # where it ran, an older copy would be taken for the latest
            for own in definitions.values():
                own.sort(key=lambda each: each[0])
            self._reaching[original] = Reaching(new, definitions, lambda value: value)
        return self._reaching[original]

    @cached_property
    def _stores(self) -> dict[Value, dict[Block, list[tuple[int, Value]]]]:
        stores: dict[Value, dict[Block, list[tuple[int, Value]]]] = defaultdict(dict)
        for row, frozen in self._old.rows.items():
            if frozen.op is Op.STORE:
                value, address = frozen.args
                stores[address].setdefault(frozen.block, []).append((self._old.index[row], value))
        return stores

    def _contents(
        self, slot: Instr, model: Instr, point: Point, translate: Callable[[Value], Term]
    ) -> Promoted:
        old, layout = self._old, self._old.layout
        size = old.extent(slot) or 0
        if slot in self._edits.parts:
            pieces, end = [], 0
            for start, part in self._edits.parts[slot].items():
                pieces += [Piece(end, start, self.removed)] * (end < start)
                end = start + layout.store_size(part.element)
                why = self._staleness(slot, start, end, point)
                pieces.append(Piece(start, end, why or part, in_memory=not why))
            return Promoted((*pieces, *[Piece(end, size, self.removed)] * (end < size)))
        if why := self._staleness(slot, 0, size, point):
            return Promoted((Piece(0, size, why),))
        if slot not in self._reaching:
            self._reaching[slot] = Reaching(self._new, self._stores[slot], self._edits.current)
        is_assigned, value = self._reaching[slot].at(old.rows[model].block, old.index[model])
        term = translate(value) if value is not None else self.removed
        return Promoted((Piece(0, size, term if is_assigned else UNASSIGNED),))

    def _staleness(self, slot: Instr, start: int, end: int, point: Point) -> Gone | None:
        for address, size, why in point.stale:
            if address is None:
                return why
            if self._old.root(address) is slot:
                base, offset = self._old.split(address)
                if base is not slot or (offset < end and start < offset + size):
                    return why
        return None


def in_machine_code(version: Version, find: Callable[[Local], Term]) -> Callable[[Value], Term]:
    """The translation of the last IR's values, given where the machine code has each."""
    known: dict[Value, Term] = {}

    def translate(value: Value, depth: int = 0) -> Term:
        if not isinstance(value, Local):
            return value
        if value not in known:
            known[value] = found = find(value)
            if isinstance(found, Gone) and depth < _DEEPEST:
                again = version.salvage(value, lambda operand: translate(operand, depth + 1))
                known[value] = found if again is None or isinstance(again, Gone) else again
        return known[value]

    return translate
