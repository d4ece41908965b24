"""The roots of a frame at each call that may collect: pointers whose value is still needed.

One backward liveness analysis covers two kinds. A `ptr` value is live from its definition to its
last use. A stack slot that holds pointers is live while it may be read before it is overwritten
whole, and for good once its address has gone where we cannot follow.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from compiler.analysis.address_flow import follow_address
from compiler.analysis.cfg import block_order
from compiler.analysis.heap import Collecting
from compiler.ir import intrinsics
from compiler.ir.nodes import Block, Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import PTR, holds_pointer
from compiler.ir.values import ConstInt, Value


class Roots(NamedTuple):
    values: list[Local]
    slots: list[Instr]


def live_roots(function: Function, collecting: Collecting) -> dict[Instr, Roots]:
    """The roots at each call of `function` that may collect."""
    if function not in collecting.functions:
        return {}
    return RootLiveness(function, collecting).at_calls


def pointer_slots(function: Function) -> list[Instr]:
    allocas = (instr for instr in function.entry.instrs if instr.op is Op.ALLOCA)
    return [slot for slot in allocas if not slot.args and holds_pointer(slot.element)]


def _may_point_into_heap(value: Local) -> bool:
    base: Value = value
    while isinstance(base, Instr) and base.op is Op.GEP:
        base = base.args[0]
    return isinstance(base, Local) and not (isinstance(base, Instr) and base.op is Op.ALLOCA)


class RootLiveness:
    """Sets of roots are ints: the slots take the low bits, the values the rest."""

    def __init__(self, function: Function, collecting: Collecting) -> None:
        self._collecting = collecting
        self._layout = function.module.layout
        self._order = block_order(function)
        self._slots = pointer_slots(function)
        candidates = [*function.params, *(i for block in self._order for i in block.instrs)]
        self._values = [v for v in candidates if v.type is PTR and _may_point_into_heap(v)]
        self._value_bit: dict[Value, int] = {
            value: 1 << index for index, value in enumerate(self._values, len(self._slots))
        }
        # What each instruction does to slots.
        self._reads: dict[Instr, int] = defaultdict(int)
        self._overwrites: dict[Instr, int] = defaultdict(int)
        self._escapes: dict[Instr, int] = defaultdict(int)
        for index, slot in enumerate(self._slots):
            self._note_accesses(slot, 1 << index)

        self.at_calls = {
            call: Roots([], []) for call in function.instrs() if collecting.may_collect(call)
        }
        # Slots that a collection could read before the program has written all of them.
        self.uninitialised: list[Instr] = []
        self._solve()

    def _note_accesses(self, slot: Instr, bit: int) -> None:
        flow = follow_address(slot)
        self._overwrites[slot] = bit
        for address in flow.values:
            for user in address.users:
                if self._reads_through(user, address):
                    self._reads[user] |= bit
                elif address is slot and self._overwrites_all(user, slot):
                    self._overwrites[user] |= bit
        captured = [call for call, param in flow.passed if param in self._collecting.capturing]
        forced = [user for user in slot.users if user.intrinsic == "gcroot"]
        for instr in flow.escapes + captured + forced:
            self._reads[instr] |= bit
            self._escapes[instr] |= bit

    def _reads_through(self, user: Instr, address: Local) -> bool:
        if user.op is Op.LOAD:
            return self._layout.size(user.type) >= self._layout.pointer_bytes
        if user.intrinsic in intrinsics.MEMORY:
            return user.args[2] is address
        return user.op is Op.CALL

    def _overwrites_all(self, user: Instr, slot: Instr) -> bool:
        size = self._layout.size(slot.element)
        if user.op is Op.STORE:
            return user.args[1] is slot and self._layout.size(user.args[0].type) >= size
        if user.intrinsic in intrinsics.MEMORY:
            count = user.args[3]
            return isinstance(count, ConstInt) and count.value >= size
        return False

    def _defined(self, instr: Instr) -> int:
        return self._value_bit.get(instr, 0) | self._overwrites.get(instr, 0)

    def _used(self, instr: Instr) -> int:
        used = self._reads.get(instr, 0)
        if instr.op is not Op.PHI:  # a phi's operands are used on its edges
            for arg in instr.args:
                used |= self._value_bit.get(arg, 0)
        return used

    def _solve(self) -> None:
        live_out = self._live_out()
        escaped = self._escaped_at_calls()
        uninitialised = scanned = 0
        for block in self._order:
            live = live_out[block]
            for instr in reversed(block.instrs):
                if instr.op is Op.ALLOCA:
                    uninitialised |= live & self._defined(instr)
                live &= ~self._defined(instr)
                if instr in self.at_calls:
                    # The callee keeps its own arguments alive, but not the slots they point at.
                    roots = live | self._reads.get(instr, 0) | escaped[instr]
                    self.at_calls[instr] = self._decode(roots)
                    scanned |= roots
                live |= self._used(instr)
        self.uninitialised = self._decode(uninitialised & scanned).slots

    def _live_out(self) -> dict[Block, int]:
        live_out = dict.fromkeys(self._order, 0)
        effects: dict[Block, tuple[int, int]] = {}
        for block in self._order:
            used = defined = 0
            for instr in reversed(block.instrs):
                used = used & ~self._defined(instr) | self._used(instr)
                defined |= self._defined(instr)
            effects[block] = used, defined
            for phi in block.phis():
                for value, pred in zip(phi.args, phi.blocks, strict=True):
                    if pred in live_out:
                        live_out[pred] |= self._value_bit.get(value, 0)
        changed = True
        while changed:
            changed = False
            for block in reversed(self._order):
                used, defined = effects[block]
                live_in = used | live_out[block] & ~defined
                for pred in block.preds:
                    if pred in live_out and live_in & ~live_out[pred]:
                        live_out[pred] |= live_in
                        changed = True
        return live_out

    def _escaped_at_calls(self) -> dict[Instr, int]:
        """A forward analysis: the slots whose address may have got away by each call."""
        at_calls: dict[Instr, int] = defaultdict(int)
        at_start = dict.fromkeys(self._order, 0)
        changed = bool(self._escapes)
        while changed:
            changed = False
            for block in self._order:
                escaped = at_start[block]
                for instr in block.instrs:
                    escaped |= self._escapes.get(instr, 0)
                    if instr.op is Op.CALL:
                        at_calls[instr] = escaped
                for succ in block.succs:
                    if escaped & ~at_start[succ]:
                        at_start[succ] |= escaped
                        changed = True
        return at_calls

    def _decode(self, roots: int) -> Roots:
        count = len(self._slots)
        return Roots(
            [self._values[index] for index in _set_bits(roots >> count)],
            [self._slots[index] for index in _set_bits(roots & (1 << count) - 1)],
        )


def _set_bits(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
