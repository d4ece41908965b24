"""Copy elision: remove a `memcpy` by giving its source and its destination the same memory.

Before:
    %local = alloca [2 x i32]
    store i32 %x, ptr %local
    call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %local, i64 8, i1 false)
    ret void

After:
    store i32 %x, ptr %out        <- the result is built where the caller wants it
    ret void

This is register coalescing, for structs and arrays. One end of the copy must be a whole stack slot,
and all its uses are redirected to the other end. That is safe unless the two interfere: one is
written, by anything but the copy, while the other is live (it holds a value that may be read
later). The same test lets an argument be passed by value without a copy.
"""

from collections.abc import Callable, Iterable
from itertools import chain

from compiler.analysis.aliasing import MEMORY_OPS, Access, Aliasing
from compiler.analysis.dominators import dominators
from compiler.analysis.extents import Extents
from compiler.analysis.heap import uses_collector
from compiler.analysis.locations import ANY_SIZE, Location
from compiler.driver.context import Context
from compiler.ir.facts import HOLDS, SAME_TYPE
from compiler.ir.nodes import Block, Instr, Module, Param, made_by
from compiler.ir.ops import Op
from compiler.ir.types import holds_pointer, member_count, member_type
from compiler.ir.values import Constant, ConstInt, Value
from compiler.passes.helpers.branches import remove_all_unreachable

MOST_ATTEMPTS = 60  # per function: each attempt scans all of it, so more would be quadratic
_WORD_BYTES = 8

Events = dict[Block, list[tuple[Instr, Access]]]  # the accesses that may touch either end


def run(module: Module, ctx: Context) -> None:
    copies = {
        function: [call for call in function.calls() if call.intrinsic == "memcpy"]
        for function in module.definitions()
    }
    if not any(copies.values()):
        return
    remove_all_unreachable(module, ctx)
    aliasing = Aliasing(module)
    extents = Extents(aliasing.graph, module.layout)
    facts = (instr.fact for function in copies for instr in function.instrs())
    has_types = any(fact and fact.name == HOLDS for fact in facts)
    for function in aliasing.graph.bottom_up:
        for copy in copies[function][:MOST_ATTEMPTS]:
            if not copy.erased:
                _elide(copy, aliasing, extents, has_types, ctx)


def _elide(
    copy: Instr, aliasing: Aliasing, extents: Extents, has_types: bool, ctx: Context
) -> None:
    access = aliasing.access(copy)
    source, target = access.source, access.target
    if not source or not target:  # a volatile copy must happen
        return
    if target.size == ANY_SIZE:  # a size that is not constant might not cover the slot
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
        if has_types and not _has_same_type(copy, slot, other):
            refusal = f"it may be what lets the bytes of {from_.ref} be read as another type"
            continue
        refusal = _Coalescing(copy, slot, other, target.size, aliasing).obstacle(extents)
        if not refusal:
            ctx.remark(slot, f"{other.ref} now takes the place of {slot.ref}", by=other)
            ctx.remark(copy, f"removed the copy: {slot.ref} and {other.ref} can share memory")
            copy.erase()
            _hoist_address(other)
            aliasing.forget(slot)
            slot.replace_with(other)
            return
    if refusal:
        ctx.decline(copy, f"kept the copy: {refusal}")


def _is_whole_slot(slot: Instr, size: int, aliasing: Aliasing) -> bool:
    """Whether it is a stack slot of just the copy's size, which other memory can stand for."""
    if slot.op is not Op.ALLOCA or slot.args:
        return False
    layout = aliasing.layout
    # Its accesses rely on its alignment, and other memory may lack one as wide as a vector's.
    alignment = max(slot.align, layout.align(slot.element))
    return layout.size(slot.element) == size and alignment <= _WORD_BYTES


def _hides_roots(copy: Instr, slot: Instr, other: Value) -> bool:
    """Whether pointers in the slot would be hidden from the collector if `other` held them.

    The collector finds pointers by the memory's type, and pasted IR may copy them to any type.
    """
    has_roots = holds_pointer(slot.element) and uses_collector(slot.function.module)
    return has_roots and not _has_same_type(copy, slot, other)


def _has_same_type(copy: Instr, slot: Instr, other: Value) -> bool:
    if type(other) is Instr and other.op is Op.ALLOCA:
        return other.element is slot.element
    if type(other) is Param and (promised := other.attrs.sret or other.attrs.byval):
        return promised is slot.element
    return copy.fact is SAME_TYPE


def _reaches_phi(slot: Instr) -> bool:
    """Whether an address in the slot may be kept from one iteration of a loop to the next."""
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
    """The instructions that compute an address, last first. None if it can vary within a call."""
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
    """Whether an index is out of bounds, as `a[4]` may be in code that never runs.

    The memory there need not be of the element's type, so it cannot stand for the slot.
    """
    type_ = step.element
    for index in step.args[2:]:
        if not isinstance(index, ConstInt) or index.value >= member_count(type_):
            return True
        type_ = member_type(type_, index.value)
    return False


def _hoist_address(address: Value) -> None:
    """Compute a fixed address at the function's start, so that it dominates the slot's uses."""
    for instr in _fixed_chain(address) or ():
        first = instr.function.entry.instrs[0]
        if instr is not first:
            instr.move_before(first)


class _Coalescing:
    """Decides whether `slot` can share the memory of `other`, the other end of `copy`."""

    def __init__(
        self, copy: Instr, slot: Instr, other: Value, size: int, aliasing: Aliasing
    ) -> None:
        self.copy, self.slot, self.other, self.aliasing = copy, slot, other, aliasing
        self.slot_place = aliasing.location(slot, size)
        self.other_place = aliasing.location(other, size)
        self.tree = dominators(copy.function)
        # Each time a varying address is computed it may name other memory. That counts as a write.
        self.varying = other if _fixed_chain(other) is None else None
        self.events: Events = {block: self._events_in(block) for block in self.tree.order}

    def _events_in(self, block: Block) -> list[tuple[Instr, Access]]:
        events, both = [], self.slot_place.objects | self.other_place.objects
        for instr in block.instrs:
            if instr.op in MEMORY_OPS and self.aliasing.may_touch(instr, both):
                events.append((instr, self.aliasing.access(instr)))
            if instr is self.varying:
                events.append((instr, Access(writes=self.other_place.objects)))
        return events

    def obstacle(self, extents: Extents) -> str | None:
        """Why the two must stay apart, if they must."""
        slot, other = self.slot, self.other
        # A write through an unknown pointer would be missed, and the two might overlap already.
        if self.aliasing.escapes(slot) or self.slot_place.objects & self.other_place.objects:
            return f"other pointers may reach {slot.ref}"
        if _hides_roots(self.copy, slot, other):
            return f"the collector might not see pointers in {other.ref}"
        if type(self.varying) is Instr:
            # The slot's users become users of `other`, so its definition must dominate them.
            if not self._comes_before(self.varying, slot.users):
                return f"{slot.ref} is used before the address {other.ref} is known"
            # Two iterations that share the slot's address would get different ones of `other`.
            if _reaches_phi(slot):
                return f"a phi may keep the address {slot.ref} after {other.ref} has changed"
        return self._memory_obstacle(extents)

    def _memory_obstacle(self, extents: Extents) -> str | None:
        slot, other, place = self.slot, self.other, self.other_place
        base = place.path.base
        is_local = bool(made_by(base, Op.ALLOCA))
        is_result = type(base) is Param and bool(base.attrs.sret)
        slot_is_source = self.copy.args[2] is slot
        out_of_bounds = any(map(_leaves_its_array, _fixed_chain(other) or ()))
        exists = extents.dereferenceable(place.path) >= place.size and not out_of_bounds
        may_be_constant = place.objects & self.aliasing.constants and not is_result
        # The stores that fill the slot would go to `other`, even on paths that skip the copy.
        if slot_is_source and (not exists or may_be_constant):
            return f"{other.ref} might not be writable yet where {slot.ref} is written"
        # Reading an empty slot is harmless, but only the copy shows that `other` can be read.
        if not exists and not self._is_only_read_after_copy():
            return f"{other.ref} might not be valid yet where {slot.ref} is read"
        if self._written_while_live(
            place, self.slot_place, live_on_entry=False, live_on_exit=False
        ):
            return f"{other.ref} may change while {slot.ref} is still needed"
        # The program may only read `other`. We must then add no write to it if callers rely on the
        # function's summary, if it might not exist, or if it is read later by another address.
        only_read = not slot_is_source and (not is_local or not exists or self.varying is not None)
        if self._written_while_live(
            self.slot_place,
            place,
            live_on_entry=not (is_local or is_result) or not exists,
            live_on_exit=not is_local,
            always=only_read,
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

        events = chain.from_iterable(self.events.values())
        return self._comes_before(self.copy, (i for i, a in events if a.may_read(self.slot_place)))

    def _written_while_live(
        self,
        written: Location,
        needed: Location,
        *,
        live_on_entry: bool,
        live_on_exit: bool,
        always: bool = False,
    ) -> bool:
        """The interference test: whether `written` may be written while `needed` is live.

        A place is live where something may have filled it and something may yet read it. The flags
        say that it was filled before the function began, that it is read after the return, and that
        once filled it is live whether we see a reader or not.
        """
        filled = self._filled(needed, live_on_entry)
        live_out = self._live_out(needed, live_on_exit)
        for block, events in self.events.items():
            writes = (at for at, (_, access) in enumerate(events) if access.may_write(needed))
            filled_from = 0 if block in filled else next(writes, len(events))
            live = block in live_out
            for instr, access in reversed(events[filled_from:]):
                reads = access.may_read(needed)
                # A callee that only writes `needed` may read it back, if its own copy was elided.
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
        return _reachable(writers, lambda block: block.succs, set())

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
        return _reachable(starts, lambda block: block.preds, killers).union(exits)


def _reachable(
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
