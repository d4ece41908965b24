"""Carries what is known at a row from one version of a function to the next.

Each row stands for a row of the older version: itself, the one it was copied from, or the one it
was made for. It takes that row's variables, with each value in them translated: see `translate`.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import filterfalse, takewhile

from compiler.analysis.loops import LoopForest
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.tools.debug.variables.edits import Edits, Inlined, Pass
from compiler.tools.debug.variables.effects import Trust
from compiler.tools.debug.variables.stale import StaleMemory, written_by
from compiler.tools.debug.variables.terms import (
    Binding,
    Gone,
    Piece,
    Point,
    Scope,
    Stale,
    Term,
    at_line,
    map_bindings,
    map_point,
    with_stale,
)
from compiler.tools.debug.variables.translate import Translation
from compiler.tools.debug.variables.versions import Version


class Step:
    new: Version  # set by `point`, since a version is made with the step that leads to it

    def __init__(self, old: Version, edits: Edits, pass_: Pass) -> None:
        self.old, self._edits, self._pass = old, edits, pass_
        self._moved = Gone(f"unavailable: {pass_.name} moved this instruction")

    def point(self, new: Version, row: Instr) -> Point:
        self.new = new
        if model := self._model(row):
            point = self._carried(model, row)
            return self._displaced(point, model, row) if self._has_moved(row) else point
        return self._for_new_row(row)

    @cached_property
    def _values(self) -> Translation:
        return Translation(self.old, self.new, self._edits, self._pass)

    @cached_property
    def _memory(self) -> StaleMemory:
        return StaleMemory(self.old, self.new, self._edits, self._pass)

    @cached_property
    def _inlined(self) -> dict[Instr, tuple[Inlined, Instr]]:
        """For each copy of a callee's row, the call and that row."""
        return {
            copy: (each, model)
            for each in self._edits.inlined
            for model, copy in each.copies.items()
            if isinstance(model, Instr) and isinstance(copy, Instr)
        }

    @cached_property
    def _by_origin(self) -> dict[tuple[str, int], Instr]:
        known = (*self.old.rows, *self._edits.originals, *self._inlined)
        return {(self.old.function.name, row.id): row for row in known}

    def _model(self, row: Instr) -> Instr | None:
        """The old row that it is or repeats. An inlined row is its own model."""
        model = self._edits.originals.get(row, row)
        return model if model in self.old.rows or model in self._inlined else None

    def _carried(self, model: Instr, row: Instr, stale_as: Instr | None = None) -> Point:
        if model in self._inlined:
            return self._in_callee(*self._inlined[model], row)
        point = self.old.point(model)
        if self._pass.trust is Trust.NONE and self._values.edits_memory:
            point = with_stale(point, [Stale(None, 0, self._values.removed)])
        elif Trust.MEMORY not in self._pass.trust:
            point = self._memory.marked(point, model, stale_as or row)
        return map_point(point, self._values.at(row, model, point))

    def _in_callee(self, inlined: Inlined, model: Instr, row: Instr) -> Point:
        call, callee, copies = inlined
        if call not in self.old.rows:  # a pass that inlines what it has just inlined
            return self._unknown()
        outer = self._carried(call, row)
        translate = self._values.at(row, call, outer)

        def copied(value: Value) -> Term:
            return translate(copies.get(value, value))

        inner = map_point(callee.point(model), copied)
        span = self.old.rows[call].span
        caller = outer.scopes[0]._replace(line=outer.scopes[0].line or (span and span.line))
        scopes = (*inner.scopes, caller, *outer.scopes[1:])
        if callee.function.library and len(inner.scopes) == 1:  # its rows are on the call's line
            scopes = outer.scopes
        return Point(scopes, inner.stale + outer.stale, inner.moved or outer.moved)

    def _unknown(self) -> Point:
        return Point((Scope(self.new.function.name, None, ()),), moved=True)

    # Rows that are not where their model was

    def _has_moved(self, row: Instr) -> bool:
        if row in self._edits.moved or row in self._reordered:
            return True
        was = self.old.rows.get(row)
        is_elsewhere = was is not None and was.block is not self.new.rows[row].block
        return is_elsewhere and Trust.VALUES not in self._pass.trust

    @cached_property
    def _reordered(self) -> set[Instr]:
        """The rows that changed their order within a block without the journal hearing of it."""
        found = set()
        for block, rows in self.new.blocks.items():
            if rows != self.old.blocks.get(block, rows):
                kept = [r for r in rows if r in self.old.rows and r not in self._edits.moved]
                kept = [r for r in kept if self.old.rows[r].block is block]
                ordered = sorted(kept, key=self.old.index.__getitem__)
                found |= {a for a, b in zip(kept, ordered, strict=True) if a is not b}
        return found

    def _settled(self, rows: list[Instr]) -> Instr | None:
        """The first of these that stands where its model did."""
        for row in filter(self.new.is_action, rows):
            if self._model(row) and not self._has_moved(row):
                return row
        return None

    def _next_settled(self, row: Instr) -> Instr | None:
        rows = self.new.following(row)
        for _ in self.new.blocks:
            if found := self._settled(rows):
                return found
            succs = list(self.new.succs(self.new.rows[rows[-1] if rows else row].block))
            if len(succs) != 1:
                break
            rows = self.new.blocks[succs[0]]
        return None

    def _displaced(self, point: Point, model: Instr, row: Instr) -> Point:
        """Keep what is true both at the row's place in the source and at its place in the code."""
        after, point = self._next_settled(row), point._replace(moved=True)
        there = after and self._model(after)
        if not after or there not in self.old.rows or model not in self.old.rows:
            return map_bindings(point, self._lost)
        assert there
        is_late = self.old.is_available(model, there)
        first, last = (model, there) if is_late else (there, model)
        writers = self.old.writers_between(first, last)
        crossed = [written_by(self.old, writer, self._moved) for writer in writers]
        marked = with_stale(Point((), self.old.point(there).stale), crossed)
        point = with_stale(point, [*map_point(marked, self._values.at(row, there, marked)).stale])
        if is_late and self._model(row):  # its values cannot have changed since its old place
            return point
        here = _bindings(self._carried(there, row))
        return map_bindings(point, lambda b: b.pieces if b in here else self._lost(b))

    def _lost(self, binding: Binding, why: Gone | None = None) -> tuple[Piece, ...]:
        if all(isinstance(piece.term, Gone) for piece in binding.pieces):
            return binding.pieces
        return (Piece(0, max(piece.end for piece in binding.pieces), why or self._moved),)

    def _for_new_row(self, row: Instr) -> Point:
        if Trust.CLEARS_SLOTS in self._pass.trust and (after := self._only_next(row)):
            # The collector's polls and roots change nothing that the source can see.
            point = self._carried(after, row, stale_as=after)
            return at_line(point, self.new.rows[row].span, self.old.rows[after].span)
        origin = next(filter(None, map(self._by_origin.get, row.origins)), None)
        model = origin and self._model(origin)
        if not origin or not model:
            after = self._next_settled(row)
            model = after and self._model(after)
            if not model:
                return self._unknown()
            return map_bindings(self._carried(model, row), self._lost)._replace(moved=True)
        point = self._carried(model, row)
        if Trust.GROUPS_ITERATIONS in self._pass.trust:
            return self._in_group(point, model, row)
        if not self._is_in_place(row, origin, model):
            point = self._displaced(point, model, row)
        # What was one write may now be several, some of them done.
        added = takewhile(lambda each: not self._model(each), self.new.preceding(row))
        done = filter(self.new.only_target, added)
        return with_stale(point, [written_by(self.new, r, self._values.removed) for r in done])

    @cached_property
    def _loops(self) -> LoopForest[Block]:
        return LoopForest(self.old.tree)

    def _in_group(self, point: Point, model: Instr, row: Instr) -> Point:
        """A row that works on several iterations keeps only what their loop does not change."""
        old, new, why = self.old, self.new, self._values.removed
        loop = self._loops.innermost.get(old.rows[model].block)
        if loop is None:
            return point
        # At the top of the loop, and on each way to it.
        rows = [
            old.blocks[loop.header][0],
            *(old.blocks[b][-1] for b in old.tree.preds[loop.header]),
        ]
        changed = _bindings(old.point(model)) - set.intersection(
            *(_bindings(old.point(r)) for r in rows)
        )
        assigned = {binding.declared for binding in changed}
        point = map_bindings(
            point, lambda b: self._lost(b, why) if b.declared in assigned else b.pieces
        )
        if model in rows[1:]:  # what is made for the latch's test runs between groups
            return point

        def is_outside(each: Instr) -> bool:
            return bool(self._model(each)) or not new.is_action(each)

        # The source has made the first of these writes by now, and the new code the second.
        due = (
            old.reached([model], lambda each: each is rows[0], True)
            if model is not rows[0]
            else set()
        )
        done = filterfalse(is_outside, new.reached([row], is_outside, backwards=True))
        stale = Point((), tuple(written_by(old, r, why) for r in _by_id(due) if old.writes(r)))
        point = with_stale(point, [*map_point(stale, self._values.at(row, model, stale)).stale])
        return with_stale(point, [written_by(new, r, why) for r in _by_id(done) if new.writes(r)])

    def _is_in_place(self, row: Instr, origin: Instr, model: Instr) -> bool:
        """Whether a new row stands where `origin`, which it was made for, stands or stood."""
        after = self._settled(self.new.following(row))
        before = self._settled(self.new.preceding(row))
        if origin is after or origin is not model or model in self._inlined:
            return True
        if not self.old.is_action(model):
            return False
        if self._only_leads_to(row, model):
            return True
        if model in self.new.rows:
            if self.new.rows[model].op.is_terminator:  # the row may be on one of its edges
                return not before and self.new.rows[row].block in self.new.rows[model].blocks
            return model is before and self.old.rows[model].op not in (Op.STORE, Op.CALL)
        home, here, tree = self.old.rows[model].block, self.new.rows[row].block, self.new.tree
        if home in tree and here in tree and not tree.dominates(home, here):
            return False  # it is on a way into the model's block
        stays = self.new.rows.__contains__
        was_after = next(filter(stays, self.old.following(model)), None)
        was_before = next(filter(stays, self.old.preceding(model)), None)
        if not after and not before:
            return True
        return (after is not None and after is was_after) or (before is was_before is not None)

    def _ahead(self, row: Instr) -> set[Instr]:
        """A new row, those that may follow it, and the first old rows or copies after them."""
        return {row, *self.new.reached([row], lambda each: bool(self._model(each)))}

    def _only_next(self, row: Instr) -> Instr | None:
        """The model that every way on from a new row comes to, if there is just one."""
        met = {self._model(r) for r in self._ahead(row) if not self._has_moved(r)} - {None}
        return met.pop() if len(met) == 1 else None

    def _only_leads_to(self, row: Instr, model: Instr) -> bool:
        added = (each for each in self._ahead(row) if not self._model(each))
        return self._only_next(row) is model and not any(map(self.new.writes, added))


def _bindings(point: Point) -> set[Binding]:
    return {binding for scope in point.scopes for binding in scope.bindings}


def _by_id(rows: Iterable[Instr]) -> list[Instr]:
    return sorted(rows, key=lambda row: row.id)
