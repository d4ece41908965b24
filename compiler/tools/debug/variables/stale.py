"""Where memory stops holding what the source says, because a pass dropped or merged writes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from compiler.analysis.loops import LoopForest
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.types import PTR
from compiler.ir.values import Value
from compiler.tools.debug.variables.edits import Edits, Pass
from compiler.tools.debug.variables.effects import Trust
from compiler.tools.debug.variables.terms import (
    Gone,
    Point,
    Stale,
    Term,
    map_point,
    removed_by,
    shifted,
    with_stale,
)
from compiler.tools.debug.variables.versions import Target, Version

# For each base address a bit for each stale byte from there on. None stands for all memory.
_Masks = dict[Value | None, int]
_FURTHEST = 1 << 16  # bytes of an object that are told apart; a mask of -1 is the whole of it


def written_by(version: Version, row: Instr, why: Gone) -> Stale:
    """All that a row may write, named so that it is the same whenever the row runs."""
    target = version.only_target(row)
    if target and target.size and version.root(target.base) is target.base:
        return Stale(shifted(target.base, target.offset), target.size, why)
    root = version.root(target.base) if target else None
    size = root is not None and version.extent(root)
    return Stale(root, size, why) if size else Stale(None, 0, why)


def _mask(offset: int, size: int | None) -> int:
    is_near = size is not None and offset >= 0 and offset + size <= _FURTHEST
    return (1 << size) - 1 << offset if size is not None and is_near else -1


def _runs(mask: int) -> Iterator[tuple[int, int]]:
    while mask:
        start = (mask & -mask).bit_length() - 1
        size = (~(mask >> start) & (mask >> start) + 1).bit_length() - 1
        yield start, size
        mask ^= (1 << size) - 1 << start


class _Flow:
    """A forward analysis of what may be stale. `effect` updates the masks for one row."""

    def __init__(self, version: Version, effect: Callable[[Instr, _Masks], None]) -> None:
        self.before: dict[Instr, _Masks] = {}
        starts: dict[Block, _Masks] = {block: {} for block in version.tree.order}
        pending = set(starts)
        while pending:
            for block in [block for block in starts if block in pending]:
                pending.remove(block)
                masks = starts[block]
                for row in version.blocks[block]:
                    self.before[row], masks = masks, dict(masks)
                    effect(row, masks)
                for succ in version.succs(block):
                    merged = dict(starts[succ])
                    merged |= {key: merged.get(key, 0) | m for key, m in masks.items() if m}
                    if merged != starts[succ]:
                        starts[succ] = merged
                        pending.add(succ)


class StaleMemory:
    def __init__(self, old: Version, new: Version, edits: Edits, pass_: Pass) -> None:
        self._old, self._new, self._edits, self._pass = old, new, edits, pass_
        self._why = removed_by(pass_.name)

    def marked(self, point: Point, model: Instr, row: Instr) -> Point:
        """The old row's `point`, with the memory that is stale at the new `row`."""
        trust = self._pass.trust
        if Trust.SHARES_SLOTS in trust:
            return self._without_overwritten(point, model) if self._sharing else point
        if Trust.WRITES_AHEAD in trust:
            return with_stale(point, self._ahead.get(self._new.rows[row].block, []))
        masks = self._flow.before.get(row, {}) if self._spoiled else {}
        found = [self._stale(base, mask, self._new, row) for base, mask in masks.items() if mask]
        return with_stale(point, [each for listed in found for each in listed])

    def _stale(self, base: Value | None, mask: int, version: Version, row: Instr) -> list[Stale]:
        if isinstance(base, Instr) and not version.is_available(base, row):
            base, mask = self._widened(base), -1
        if base is not None and mask > 0:
            return [Stale(shifted(base, start), size, self._why) for start, size in _runs(mask)]
        base = base and self._widened(base)
        return [Stale(base, (base and self._old.extent(base)) or 0, self._why)]

    def _widened(self, base: Value) -> Value | None:
        """The whole slot or global that an address lies in, if that is known."""
        root = self._old.root(base)
        return root if isinstance(root, Value) and self._old.extent(root) else None

    # Writes that are dropped, and those that are added

    @cached_property
    def _dropped(self) -> list[Instr]:
        old, new, promoted = self._old, self._new, self._edits.promoted
        writers = [row for row in old.rows if old.writes(row) and row not in self._pass.readers]
        return [
            row
            for row in writers
            if row not in new.rows or new.only_target(row) != old.only_target(row)
            if old.rows[row].args[-1] not in promoted and old.rows[row].block in old.tree
        ]

    @cached_property
    def _spoiled(self) -> dict[Instr, list[Target | None]]:
        """What becomes stale as each row of the new version is reached."""
        old, new = self._old, self._new
        spoiled: dict[Instr, list[Target | None]] = defaultdict(list)
        if Trust.DROPS_WRITES in self._pass.trust:
            stays = {row for row in new.rows if row in old.rows} - self._edits.moved
            for writer in self._dropped:
                for row in old.reached([writer], stays.__contains__) & stays:
                    spoiled[row].append(old.only_target(writer))
            for call, slots in self._edits.unwritten.items():
                for row in old.reached([call], stays.__contains__) & stays:
                    spoiled[row] += [Target(slot, 0, None) for slot in slots]
        if Trust.CLEARS_SLOTS in self._pass.trust:
            for row in new.rows:
                target = None if row in old.rows else new.only_target(row)
                later = new.following(row) if target else []
                after = next((each for each in later if each in old.rows), None)
                if target and after and self._shows(old.point(after), target.base):
                    spoiled[after].append(target)
        return spoiled

    def _shows(self, point: Point, slot: Value) -> bool:
        pieces = (p for scope in point.scopes for each in scope.bindings for p in each.pieces)
        return any(self._old.root(piece.term) is slot for piece in pieces)

    @cached_property
    def _flow(self) -> _Flow:
        new, spoiled = self._new, self._spoiled

        def spoil(row: Instr, masks: _Masks) -> None:
            for target in spoiled.get(row, ()):
                base, mask = (target.base, _mask(*target[1:])) if target else (None, -1)
                masks[base] = masks.get(base, 0) | mask

        def effect(row: Instr, masks: _Masks) -> None:
            spoil(row, masks)
            if masks.pop(row, 0):  # the address changes, and what it led to stays stale
                masks[self._widened(row)] = -1
            if masks and (target := new.target(row)) and target.base in masks:
                masks[target.base] &= ~self._covered(new, target)

        flow = _Flow(new, effect)
        for row in spoiled:
            flow.before[row] = dict(flow.before.get(row, {}))
            spoil(row, flow.before[row])
        return flow

    def _covered(self, version: Version, target: Target) -> int:
        if target.size and (target.offset, target.size) == (0, version.extent(target.base)):
            return -1
        return max(0, _mask(target.offset, target.size))

    @cached_property
    def _ahead(self) -> dict[Block, list[Stale]]:
        """For the blocks of each loop that lost a write, and the one before it."""
        found: dict[Block, list[Stale]] = defaultdict(list)
        forest = LoopForest(self._old.tree)
        for writer in self._dropped:
            loop = forest.innermost[self._old.rows[writer].block]
            for block in {*loop.blocks, *self._new.tree.preds[loop.header]}:
                found[block].append(written_by(self._old, writer, self._why))
        return found

    # Slots that share their memory

    @cached_property
    def _sharing(self) -> dict[Target, list[Target]]:
        """For each place that now shares memory, the others that overlap it there."""
        old, placed = self._old, {}
        for slot, other in self._edits.replaced.items():
            if size := old.extent(slot):
                for address in (slot, other):
                    base, offset = old.split(address)
                    assert isinstance(base, Value)
                    placed[Target(base, offset, size)] = self._final(base, offset)
        return {
            place: [
                other
                for other, (there, start) in placed.items()
                if other.base is not place.base and there is here
                if start < at + (place.size or 0) and at < start + (other.size or 0)
            ]
            for place, (here, at) in placed.items()
        }

    def _final(self, base: Term, offset: int) -> tuple[Term, int]:
        while isinstance(base, Value) and base in self._edits.replaced:
            base, more = self._old.split(self._edits.replaced[base])
            offset += more
        return base, offset

    @cached_property
    def _overwritten(self) -> _Flow:
        old = self._old

        def effect(row: Instr, masks: _Masks) -> None:
            if row in self._new.rows:  # an elided copy makes its two ends equal
                self._overwrite(row, masks)
            if old.writes(row) and (target := old.target(row)) and target.base in masks:
                masks[target.base] &= ~self._covered(old, target)

        return _Flow(old, effect)

    def _overwrite(self, row: Instr, masks: _Masks) -> None:
        """A write to one of the places that share memory spoils the others."""
        for place, others in self._sharing.items():
            if (row is place.base and not self._old.extent(row)) or self._may_write(row, place):
                for other in others:
                    masks[other.base] = masks.get(other.base, 0) | _mask(*other[1:])

    def _may_write(self, row: Instr, place: Target) -> bool:
        old = self._old
        if not old.writes(row) or row in self._pass.readers:
            return False
        target, home = old.only_target(row), old.root(place.base)
        if target and target.base is place.base and target.size and place.size:
            return bool(_mask(*target[1:]) & _mask(*place[1:]))
        pointers = [target.base] if target else [a for a in old.rows[row].args[1:] if a.type is PTR]
        roots = [*map(old.root, pointers)]
        merges = [
            r for r in roots if isinstance(r, Instr) and old.rows[r].op in (Op.PHI, Op.SELECT)
        ]
        if home in roots or merges:
            return True
        return home not in self._pass.private and not (target and old.extent(roots[0]))

    def _without_overwritten(self, point: Point, model: Instr) -> Point:
        masks = dict(self._overwritten.before.get(model, {}))
        frozen = self._old.rows[model]
        if frozen.op is Op.CALL and model in self._new.rows:  # it may be under way
            self._overwrite(model, masks)
        spoiled = {base: mask for base, mask in masks.items() if base is not None and mask}
        if not spoiled:
            return point
        # Seen by its address, the memory is right for the place that was written last.
        seen = [base for base in spoiled if self._old.root(base) not in self._pass.private]
        stale = [
            each for base in seen for each in self._stale(base, spoiled[base], self._old, model)
        ]
        return with_stale(map_point(point, lambda value: self._unless(value, spoiled)), stale)

    def _unless(self, value: Value, spoiled: dict[Value, int]) -> Term:
        root = self._old.root(value)
        if root not in self._pass.private:
            return value
        return self._why if any(self._old.root(base) is root for base in spoiled) else value
