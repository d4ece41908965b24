"""The roots of a frame at each call that may collect: pointers whose value is still needed.

One backward liveness analysis covers two kinds. A `ptr` value is live from its definition to its
last use. A stack slot is live while one of its pointers may be read before it is overwritten, and
from the moment that its address escapes, since any later call may then read it.
"""

from collections import defaultdict
from typing import NamedTuple

from compiler.analysis.bitsets import members, solve_backward
from compiler.analysis.cfg import block_order
from compiler.analysis.heap import Collecting
from compiler.ir.nodes import Block, Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import PTR
from compiler.ir.values import Value
from compiler.lower.gc.slots import Part, SlotEffects


class Roots(NamedTuple):
    values: list[Local]
    slots: list[Instr]


def live_roots(function: Function, collecting: Collecting) -> dict[Instr, Roots]:
    """The roots at each call of `function` that may collect."""
    if function not in collecting.functions:
        return {}
    return RootLiveness(function, collecting).at_calls()


def _base(address: Value) -> Value:
    while isinstance(address, Instr) and address.op is Op.GEP:
        address = address.args[0]
    return address


def _may_point_into_heap(value: Local) -> bool:
    base = _base(value)
    return isinstance(base, Local) and not (isinstance(base, Instr) and base.op is Op.ALLOCA)


class RootLiveness:
    """Sets of roots are ints: the parts of slots take the low bits, the values the rest."""

    def __init__(self, function: Function, collecting: Collecting) -> None:
        self._order = block_order(function)
        self._slots = slots = SlotEffects(function, collecting)
        candidates = [*function.params, *(i for block in self._order for i in block.instrs)]
        self._values = [v for v in candidates if v.type is PTR and _may_point_into_heap(v)]
        self._value_bit: dict[Value, int] = {
            value: 1 << index for index, value in enumerate(self._values, len(slots.parts))
        }
        self._at_calls = {call: 0 for call in function.instrs() if collecting.may_collect(call)}
        self._lifetime_starts: list[
            tuple[Instr, Instr]
        ] = []  # a write to a dead slot, and the slot
        self._last_reads: list[
            tuple[Instr, int]
        ] = []  # a read, and the parts that are dead after it
        self._solve()

    def at_calls(self) -> dict[Instr, Roots]:
        found = {}
        for call, roots in self._at_calls.items():
            values = dict.fromkeys(self._values_in(roots))
            # A pointer to a field is redundant while the pointer to its object is a root.
            needed = [
                value for value in values if _base(value) is value or _base(value) not in values
            ]
            found[call] = Roots(needed, self._slots_in(roots))
        return found

    def at_calls_with_over(self, most: int) -> Roots | None:
        """All that is live at the calls which have more than `most` roots."""
        live = 0
        for roots in self._at_calls.values():
            if roots.bit_count() > most:
                live |= roots
        values, slots = self._values_in(live), self._slots_in(live)
        return Roots(values, slots) if len(values) + len(slots) > most else None

    def last_reads(self) -> list[tuple[Instr, Part]]:
        """Each read after which nothing needs what that part holds."""
        parts = self._slots.parts
        return [(instr, parts[i]) for instr, dead in self._last_reads for i in members(dead)]

    def uninitialized_parts(self) -> list[tuple[Instr, list[Part]]]:
        """Where a slot becomes live with parts unwritten, which a collection would then scan."""
        effects = self._slots
        scanned = incomplete = 0
        for call, roots in self._at_calls.items():
            # An `sret` result is not written yet while its call runs.
            written = roots & ~effects.overwrites.get(call, 0)
            for slot in self._slots_in(roots):
                scanned |= effects.of_slot[slot]
                incomplete |= effects.of_slot[slot] & ~written
        # Zero an escaping slot only at the entry: later, another pointer may have written to it.
        starts = [(slot, slot) for slot in self._slots_in(effects.escaping)]
        starts += [r for r in self._lifetime_starts if not effects.of_slot[r[1]] & effects.escaping]
        found = []
        for instr, slot in starts:
            whole = effects.of_slot[slot]
            if instr is slot:
                parts = whole & scanned
            else:
                done = 0 if instr in self._at_calls else effects.overwrites[instr]
                parts = whole & incomplete & ~done
            if parts:
                found.append((instr, [effects.parts[index] for index in members(parts)]))
        return found

    def _values_in(self, roots: int) -> list[Local]:
        return [self._values[i] for i in members(roots >> len(self._slots.parts))]

    def _slots_in(self, roots: int) -> list[Instr]:
        parts = self._slots.parts
        return list({parts[i].slot: None for i in members(roots & (1 << len(parts)) - 1)})

    def _defined(self, instr: Instr) -> int:
        return self._value_bit.get(instr, 0) | self._slots.overwrites.get(instr, 0)

    def _used(self, instr: Instr) -> int:
        used = self._slots.reads.get(instr, 0)
        if instr.op is not Op.PHI:  # a phi's operands are used on its edges
            for arg in instr.args:
                if arg in self._value_bit:
                    used |= self._value_bit[arg]
        return used

    def _solve(self) -> None:
        effects, live_out, escaped = self._slots, self._live_out(), self._escaped_at_calls()
        for block in self._order:
            live = live_out[block]
            for instr in reversed(block.instrs):
                written, after = effects.overwrites.get(instr, 0), live
                read = effects.reads.get(instr, 0)
                if read and (dead := read & ~after & ~effects.escaping):
                    self._last_reads.append((instr, dead))
                live &= ~self._defined(instr)
                if instr in self._at_calls:
                    # The callee keeps its own arguments alive, but not the slots they point at.
                    after |= written
                    self._at_calls[instr] = live | read | written | escaped[instr]
                live |= self._used(instr)
                for slot in self._slots_in(written & after) if written else ():
                    if not live & effects.of_slot[slot]:
                        self._lifetime_starts.append((instr, slot))

    def _live_out(self) -> dict[Block, int]:
        for_phis: dict[Block, int] = defaultdict(int)
        for block in self._order:
            for phi in block.phis():
                for value, pred in zip(phi.args, phi.blocks, strict=True):
                    for_phis[pred] |= self._value_bit.get(value, 0)
        reads, writes = {}, {}
        for block in self._order:
            used, defined = for_phis[block], 0
            for instr in reversed(block.instrs):
                own = self._defined(instr)
                used, defined = used & ~own | self._used(instr), defined | own
            reads[block], writes[block] = used, defined
        live_out = solve_backward(self._order, reads, writes)[1]
        return {block: live | for_phis[block] for block, live in live_out.items()}

    def _escaped_at_calls(self) -> dict[Instr, int]:
        """A forward analysis: the slots whose address may have escaped before each call."""
        at_calls: dict[Instr, int] = defaultdict(int)
        at_start = dict.fromkeys(self._order, 0)
        changed = bool(self._slots.escaping)
        while changed:
            changed = False
            for block in self._order:
                escaped = at_start[block]
                for instr in block.instrs:
                    escaped |= self._slots.escapes.get(instr, 0)
                    if instr.op is Op.CALL:
                        at_calls[instr] = escaped
                for succ in block.succs:
                    if escaped & ~at_start[succ]:
                        at_start[succ] |= escaped
                        changed = True
        return at_calls
