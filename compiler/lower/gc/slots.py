"""Which instructions read and which overwrite the pointers in a function's stack slots.

Each slot is cut into parts, and each part has a bit. In a small struct or array every pointer is
a part, so filling it field by field counts as overwriting it. Any other slot is one part.
"""

from collections import defaultdict
from typing import NamedTuple

from compiler.analysis.address_flow import AddressFlow, follow_address
from compiler.analysis.heap import Collecting, pointer_runs
from compiler.ir import intrinsics
from compiler.ir.address import gep_terms
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import I8, I64, holds_pointer
from compiler.ir.values import NULL, ConstInt, Value, const

_MOST_PARTS = 16


class Part(NamedTuple):
    slot: Instr
    start: int
    end: int


def zero_part(builder: Builder, part: Part) -> Instr:
    slot, start, end = part
    address = builder.gep(I8, slot, [const(I64, start)]) if start else slot
    if end - start == slot.function.module.layout.pointer_bytes:
        return builder.store(NULL, address, align=1 if start % 8 else 0)
    return builder.memset(address, const(I8, 0), end - start)


class SlotEffects:
    """What each instruction does to the slots. A set of parts is a bitset."""

    def __init__(self, function: Function, collecting: Collecting) -> None:
        self._layout = function.module.layout
        self.parts: list[Part] = []
        self.of_slot: dict[Instr, int] = {}
        self.reads: dict[Instr, int] = defaultdict(int)
        self.overwrites: dict[Instr, int] = defaultdict(int)
        self.escapes: dict[Instr, int] = defaultdict(int)
        self.escaping = 0
        for slot in function.entry.instrs:
            if slot.op is Op.ALLOCA and not slot.args and holds_pointer(slot.element):
                self._add(slot, collecting)

    def _add(self, slot: Instr, collecting: Collecting) -> None:
        flow = follow_address(slot)
        captured = [call for call, param in flow.passed if param in collecting.capturing]
        gcroots = [user for user in slot.users if user.intrinsic == "gcroot"]
        escapes = flow.escapes + captured + gcroots
        parts = {1 << i: part for i, part in enumerate(self._parts_of(slot), len(self.parts))}
        self.parts += parts.values()
        self.of_slot[slot] = self.overwrites[slot] = whole = sum(parts)
        for instr in escapes:
            self.reads[instr] |= whole
            self.escapes[instr] |= whole
            self.escaping |= whole
        offsets = self._constant_offsets(slot, flow)
        for address in flow.values:
            for user in address.users:
                self._record_access(user, address, offsets.get(address), parts, bool(escapes))

    def _parts_of(self, slot: Instr) -> list[Part]:
        runs = pointer_runs(self._layout, slot.element)
        if sum(run.number for run in runs) > _MOST_PARTS:
            return [Part(slot, 0, self._layout.size(slot.element))]
        starts = [offset + i * step for offset, number, step in runs for i in range(number)]
        return [Part(slot, start, start + self._layout.pointer_bytes) for start in starts]

    def _constant_offsets(self, slot: Instr, flow: AddressFlow) -> dict[Value, int]:
        offsets: dict[Value, int] = {slot: 0}
        for value in flow.values:
            if isinstance(value, Instr) and value.op is Op.GEP and value.args[0] in offsets:
                step, variable_terms = gep_terms(self._layout, value.element, value.args[1:])
                if not variable_terms:
                    offsets[value] = offsets[value.args[0]] + step
        return offsets

    def _record_access(
        self, user: Instr, address: Local, at: int | None, parts: dict[int, Part], escapes: bool
    ) -> None:
        for position, arg in enumerate(user.args):
            if arg is not address or not (access := self._access(user, position)):
                continue
            writes, size = access
            if writes and user.op is Op.CALL and not user.intrinsic and (at is None or escapes):
                # An `sret` result at an unknown offset, or in a slot that others may read: keep
                # the whole slot live, since the callee may collect while it fills the result.
                writes, size = False, None
            if at is None or size is None:
                # An unknown range may read any part, and is not certain to overwrite any.
                self.reads[user] |= 0 if writes else sum(parts)
                continue
            for bit, (_, start, end) in parts.items():
                if writes and at <= start and end <= at + size:
                    self.overwrites[user] |= bit
                elif start < at + size and at < end and (not writes or user.op is Op.CALL):
                    self.reads[user] |= bit

    def _access(self, user: Instr, position: int) -> tuple[bool, int | None] | None:
        """Whether `user` writes through this operand or reads, and how many bytes if known."""
        if user.op is Op.LOAD:
            return False, self._layout.store_size(user.type)
        if user.op is Op.STORE:
            return (True, self._layout.store_size(user.args[0].type)) if position else None
        if user.intrinsic in intrinsics.MEMORY:
            count = user.args[3]
            return position == 1, count.value if isinstance(count, ConstInt) else None
        if user.op is Op.CALL:
            result = user.attrs[position].sret
            return (True, self._layout.size(result)) if result else (False, None)
        return None
