"""Drop a `memcpy` by letting a stack slot live in the very memory that it is copied from or to.

This is register coalescing, for structs and arrays. Two places can be one unless either is written
while the other holds something that is still needed. It builds a result right where the caller
wants it, and passes an argument by value without copying when nothing changes it meanwhile.
"""

from collections.abc import Callable, Iterable
from itertools import chain

from compiler.analysis.aliasing import MEMORY_OPS, Access, Aliasing
from compiler.analysis.dominators import dominators
from compiler.analysis.extents import Extents
from compiler.analysis.heap import uses_collector
from compiler.analysis.locations import ANY_SIZE, Location, is_rx_struct
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Instr, Module, Param
from compiler.ir.ops import Op
from compiler.ir.types import ArrayType, holds_pointer, member_count, member_type
from compiler.ir.values import Constant, ConstInt, Value
from compiler.passes.helpers.algebra import made_by
from compiler.passes.helpers.branches import remove_all_unreachable

MOST_ATTEMPTS = 60  # in one function: each looks at all of it
_WORD_BYTES = 8

Events = dict[Block, list[tuple[Instr, Access]]]


def run(module: Module, ctx: Context) -> None:
    copies = {
        function: [i for i in function.instrs() if i.op is Op.CALL and i.intrinsic == "memcpy"]
        for function in module.definitions()
    }
    if not any(copies.values()):
        return
    remove_all_unreachable(module, ctx)
    aliasing = Aliasing(module)
    extents = Extents(aliasing.graph, module.layout)
    for function in aliasing.graph.bottom_up:
        for copy in copies[function][:MOST_ATTEMPTS]:
            if not copy.erased:
                _elide(copy, aliasing, extents, ctx)


def _elide(copy: Instr, aliasing: Aliasing, extents: Extents, ctx: Context) -> None:
    _, _, source, target = aliasing.access(copy)
    if not source or not target or target.size == ANY_SIZE:
        return
    if source.path == target.path:
        ctx.remark(copy, "removed the copy: it is from a place to itself")
        copy.erase()
        return
    refusal = None
    to, from_ = copy.args[1:3]
    for slot, other in ((to, from_), (from_, to)):
        if type(slot) is not Instr or not _is_whole_slot(slot, target.size, aliasing):
            continue
        refusal = _Pair(copy, slot, other, target.size, aliasing).obstacle(extents)
        if not refusal:
            ctx.remark(slot, f"{slot.ref} now lives in {other.ref}", by=other)
            ctx.remark(copy, f"removed the copy: {slot.ref} and {other.ref} never need to differ")
            copy.erase()
            _hoist_address(other)
            aliasing.forget(slot)
            slot.replace_with(other)
            return
    if refusal:
        ctx.decline(copy, f"kept the copy: {refusal}")


def _is_whole_slot(slot: Instr, size: int, aliasing: Aliasing) -> bool:
    layout = aliasing.layout
    return (
        slot.op is Op.ALLOCA
        and not slot.args
        and layout.size(slot.element) == size
        and max(slot.align, layout.align(slot.element)) <= _WORD_BYTES
    )


def _hides_roots(slot: Instr, other: Value) -> bool:
    """The collector finds pointers by type, and pasted IR may copy them to memory of any type."""
    type_ = slot.element
    if not holds_pointer(type_) or not uses_collector(slot.function.module):
        return False
    if type(other) is Instr and other.op is Op.ALLOCA:
        return other.element is not type_
    if type(other) is Param and (promised := other.attrs.sret or other.attrs.byval):
        return promised is not type_
    while type(type_) is ArrayType:
        type_ = type_.element
    return not is_rx_struct(type_)


def _reaches_phi(slot: Instr) -> bool:
    """Whether an address in the slot may be kept from one trip of a loop to the next."""
    seen, stack = {slot}, [slot]
    while stack:
        for user in stack.pop().users:
            if user.op is Op.PHI:
                return True
            if user.op in (Op.GEP, Op.SELECT) and user not in seen:
                seen.add(user)
                stack.append(user)
    return False


def _fixed_chain(address: Value) -> list[Instr] | None:
    """The instructions behind an address that is the same all through the function, last first."""
    steps = []
    while type(address) is Instr:
        steps.append(address)
        if address.op is Op.ALLOCA and not address.args and address.block is address.function.entry:
            break
        if address.op is not Op.GEP or not all(isinstance(i, Constant) for i in address.args[1:]):
            return None
        address = address.args[0]
    return steps


def _leaves_its_array(step: Instr) -> bool:
    """As `a[4]` may in code that never runs. What lies there need not be of the element's type."""
    type_ = step.element
    for index in step.args[2:]:
        if not isinstance(index, ConstInt) or index.value >= member_count(type_):
            return True
        type_ = member_type(type_, index.value)
    return False


def _hoist_address(address: Value) -> None:
    for instr in _fixed_chain(address) or ():
        first = instr.function.entry.instrs[0]
        if instr is not first:
            instr.move_before(first)


class _Pair:
    """A slot, and the other end of a copy into or out of it."""

    def __init__(
        self, copy: Instr, slot: Instr, other: Value, size: int, aliasing: Aliasing
    ) -> None:
        self.copy, self.slot, self.other, self.aliasing = copy, slot, other, aliasing
        self.here, self.there = aliasing.location(slot, size), aliasing.location(other, size)
        self.tree = dominators(copy.function)
        # An address that is computed anew leaves the old contents behind, as a write would.
        self.moves = other if _fixed_chain(other) is None else None
        self.events: Events = {block: self._events_in(block) for block in self.tree.order}

    def _events_in(self, block: Block) -> list[tuple[Instr, Access]]:
        events, both = [], self.here.objects | self.there.objects
        for instr in block.instrs:
            if instr.op in MEMORY_OPS and self.aliasing.may_touch(instr, both):
                events.append((instr, self.aliasing.access(instr)))
            if instr is self.moves:
                events.append((instr, Access(writes=self.there.objects)))
        return events

    def obstacle(self, extents: Extents) -> str | None:
        slot, other, here, there = self.slot, self.other, self.here, self.there
        if self.aliasing.escapes(slot) or here.objects & there.objects:
            return f"other pointers may reach {slot.ref}"
        if _hides_roots(slot, other):
            return f"the collector might not see pointers in {other.ref}"
        if type(self.moves) is Instr and (
            not self._comes_before(self.moves, slot.users) or _reaches_phi(slot)
        ):
            return f"{slot.ref} is used before the address {other.ref} is known"
        base = there.path.base
        outside = not made_by(base, Op.ALLOCA)
        is_result = type(base) is Param and bool(base.attrs.sret)
        is_source = self.copy.args[2] is slot
        strays = any(map(_leaves_its_array, _fixed_chain(other) or ()))
        is_valid = extents.behind(there.path) >= there.size and not strays
        may_be_constant = there.objects & self.aliasing.constants and not is_result
        if is_source and (not is_valid or may_be_constant):
            return f"{other.ref} might not be writable yet where {slot.ref} is written"
        if not is_valid and not self._is_only_read_after_copy():
            return f"{other.ref} might not be valid yet where {slot.ref} is read"
        if self._written_while_needed(there, here, filled_before=False, read_after=False):
            return f"{other.ref} may change while {slot.ref} is still needed"
        # A caller that looks only at what a function does must find no new write in it.
        # Nor may anything be written to a place that might not exist, or whose address moves on.
        must_last = (outside or self.moves is not None or not is_valid) and not is_source
        if self._written_while_needed(
            here,
            there,
            filled_before=(outside and not is_result) or not is_valid,
            read_after=outside,
            always=must_last,
        ):
            return f"{slot.ref} changes while {other.ref} is still needed"
        return None

    def _comes_before(self, first: Instr, others: Iterable[Instr]) -> bool:
        block = first.block
        later = set(block.instrs[block.instrs.index(first) :])
        return all(
            other in later if other.block is block else self.tree.dominates(block, other.block)
            for other in others
        )

    def _is_only_read_after_copy(self) -> bool:
        """Reading a slot that holds nothing is harmless, but the other place need not exist."""
        events = chain.from_iterable(self.events.values())
        return self._comes_before(self.copy, (i for i, a in events if a.may_read(self.here)))

    def _written_while_needed(
        self,
        written: Location,
        needed: Location,
        *,
        filled_before: bool,
        read_after: bool,
        always: bool = False,
    ) -> bool:
        """`needed` is needed where something may have filled it and something may yet read it.

        The flags say that it was filled before the function began, that it is read after the
        return, and that once filled it is needed whether we see a reader or not.
        """
        filled = self._filled(needed, filled_before)
        live_out = self._live_out(needed, read_after)
        for block, events in self.events.items():
            writes = (at for at, (_, access) in enumerate(events) if access.may_write(needed))
            filled_from = 0 if block in filled else next(writes, len(events))
            live = block in live_out
            for instr, access in reversed(events[filled_from:]):
                reads = access.may_read(needed)
                # A callee may have a slot of its own living in a place that it only seems to write.
                is_needed = live or reads or always or access.may_write(needed)
                if is_needed and instr is not self.copy and access.may_write(written):
                    return True
                live = reads or (live and not (access.target and access.target.covers(needed)))
        return False

    def _filled(self, place: Location, from_the_start: bool) -> set[Block]:
        """The blocks at whose start the place may hold something."""
        if from_the_start:
            return set(self.events)
        writers = [
            b for b, events in self.events.items() if any(a.may_write(place) for _, a in events)
        ]
        return _spread(writers, lambda block: block.succs, set())

    def _live_out(self, place: Location, after_return: bool) -> set[Block]:
        """The blocks after whose end the place may be read before it is overwritten."""
        readers, killers = [], set()
        for block, events in self.events.items():
            for _, access in events:
                if access.may_read(place):
                    readers.append(block)
                    break
                if access.target and access.target.covers(place):
                    killers.add(block)
                    break
        exits = [b for b in self.events if after_return and b.terminator.op is Op.RET]
        starts = readers + [block for block in exits if block not in killers]
        return _spread(starts, lambda block: block.preds, killers).union(exits)


def _spread(
    starts: list[Block], step: Callable[[Block], Iterable[Block]], stops: set[Block]
) -> set[Block]:
    """The blocks one or more steps from `starts`, never stepping on from one of `stops`."""
    reached: set[Block] = set()
    stack = list(starts)
    while stack:
        for block in step(stack.pop()):
            if block not in reached:
                reached.add(block)
                if block not in stops:
                    stack.append(block)
    return reached
