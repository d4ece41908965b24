"""Keeps stack maps small where hundreds of pointers are live at once.

A map lists its roots one by one, so n pointers that outlive n calls would take n² entries. Such
pointers move into one array, which is a single root. The array lives as long as any of them, so
each entry is cleared after its last read: otherwise it would keep a dead object alive.

Before:
    %p0 = call ptr @rx.alloc(ptr %type, i64 8)
    ...                                              <- a hundred more, all live at one call
    store i64 1, ptr %p0

After:
    %gc.roots = alloca [102 x ptr]
    ...
    store ptr %p0, ptr %p0.root.725                  <- into its entry of the array
    ...
    %p0.520 = load ptr, ptr %p0.root.725
    store ptr null, ptr %p0.root.725                 <- that was the last read
    store i64 1, ptr %p0.520
"""

from collections import defaultdict
from collections.abc import Iterator

from compiler.analysis.heap import Collecting
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import I64, PTR, Type, array_type
from compiler.ir.values import Value, const
from compiler.lower.gc.roots import RootLiveness
from compiler.lower.gc.slots import Part, zero_part

MOST_ROOTS = 100  # at one call


def merge_roots_into_arrays(
    function: Function, liveness: RootLiveness, collecting: Collecting, ctx: Context
) -> bool:
    """Returns whether a call had too many roots. If so, `liveness` must be computed again."""
    roots = liveness.at_calls_with_over(MOST_ROOTS)
    if not roots:
        return False
    layout = function.module.layout
    by_type: dict[tuple[Type, int], list[Instr]] = defaultdict(list)
    for slot in [*roots.slots, *_demote_to_slots(function, roots.values)]:
        align = slot.align or layout.align(slot.element)
        # `llvm.gcroot` must name an `alloca` itself, not an entry of an array.
        is_gcroot = any(user.intrinsic == "gcroot" for user in slot.users)
        # Entries lie `size` bytes apart: a stricter alignment would hold only for the first.
        if layout.size(slot.element) % align == 0 and not is_gcroot:
            by_type[slot.element, align].append(slot)
    groups = [slots for slots in by_type.values() if len(slots) > 1]
    _clear_after_last_reads(function, {slot for slots in groups for slot in slots}, collecting)
    for slots in groups:
        message = f"{len(slots)} roots share this array: over {MOST_ROOTS} are live at one call"
        ctx.remark(_merge(function, slots), message)
    return True


def _walk(function: Function) -> Iterator[tuple[Builder, Instr]]:
    """Each instruction but the phis, and a builder that inserts before it. Takes linear time."""
    for block in function.blocks:
        count, builder = len(block.phis()), Builder(block)
        block.instrs, rest = block.instrs[:count], block.instrs[count:]
        for instr in rest:
            builder.derive_from(instr)
            yield builder, instr
            block.instrs.append(instr)


def _demote_to_slots(function: Function, values: list[Local]) -> list[Instr]:
    """Store each value where it is defined, and load it again for each use."""
    at_entry = Builder.before(function.entry.instrs[0])
    slots: dict[Value, Instr] = {v: at_entry.alloca(PTR, f"{v.name}.root") for v in values}
    stored_after = {(v if isinstance(v, Instr) else slots[v]): v for v in values}
    uses: dict[Instr, list[tuple[Instr, int]]] = defaultdict(list)  # by where they are loaded
    for user in dict.fromkeys(user for value in values for user in value.users):
        for index, arg in enumerate(user.args):
            if arg in slots:
                at = user.blocks[index].terminator if user.op is Op.PHI else user
                uses[at].append((user, index))
    for builder, instr in _walk(function):
        last = builder.block.instrs[-1:]
        for defined in builder.block.phis() if last and last[0].op is Op.PHI else last:
            if value := stored_after.get(defined):
                builder.store(value, slots[value])
        for user, index in uses.get(instr, ()):
            used = user.args[index]
            assert isinstance(used, Local)
            load = builder.load(PTR, slots[used], used.name)
            load.variable = used.variable
            user.set_arg(index, load)
    return list(slots.values())


def _clear_after_last_reads(function: Function, slots: set[Instr], collecting: Collecting) -> None:
    dying: dict[Instr, list[Part]] = defaultdict(list)
    for reader, part in RootLiveness(function, collecting).last_reads():
        # A part that is a whole large slot is not cleared: that would take a `memset` each time.
        if part.slot in slots and part.end - part.start == function.module.layout.pointer_bytes:
            dying[reader].append(part)
    dead: list[Part] = []
    for builder, instr in _walk(function):
        for part in dead:
            zero_part(builder, part)
        dead = dying[instr]


def _merge(function: Function, slots: list[Instr]) -> Instr:
    element = slots[0].element
    builder = Builder.before(function.entry.instrs[0], slots[0])
    array = builder.alloca(array_type(element, len(slots)), "gc.roots", slots[0].align)
    for index, slot in enumerate(slots):
        builder.derive_from(slot)
        slot.replace_uses(builder.gep(element, array, [const(I64, index)], slot.name))
    function.erase_all(slots)
    return array
