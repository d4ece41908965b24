"""The two compiled hooks that follow a simulated run, and the memory that they share with Python.

One is called before each instruction of the program, and the other before each store anywhere. In
Python they would make the run fifty times slower.
"""

import ctypes
import mmap
import struct

from compiler.execute.replay.tape import SEGMENT
from compiler.llvm.bridge.jit import machine_code

# A site's flags. An entry of the table of sites is `(site + 1) << FLAG_BITS | flags`.
CALLS, RETURNS, BEGINS = 1, 2, 4
FLAG_BITS = 3
PAUSED = 8  # in place of the last step's flags, while the run stands before a step

# A call under way: the step and site of the call that it is making, and its stack pointer at that
# call and at its own first row.
CALL = struct.Struct("<IIQQ")
MOST_DEPTH = 1 << 23
RING = 2 * SEGMENT  # so that a segment's tape outlasts the arrival at the next one's first step
PAGE_BITS = 12
MOST_DIRTY, MOST_STORES = 1 << 17, 256
NO_REGISTER = -1

_FIELDS = """
    step stop paused overflowed depth shallowest deepest last_flags unwinds sp_register sp
    watched_register value_low value_high known_low known_high watched_start watched_end hit
    fuel dirty_count store_count read_register stop_processor
    table sites depths counts calls dirty dirty_slots stores""".split()  # noqa: SIM905


class Shared(ctypes.Structure):
    """The fields from `read_register` on are addresses. `hit` is the last step that changed the
    watched register or stored to the watched bytes. Each store uses up 1 of `fuel`, and when that
    is gone the run pauses at its next step.
    """

    _fields_ = tuple((name, ctypes.c_int64) for name in _FIELDS)


_ADDRESSES = "\n".join(
    f"  %{name}.at = getelementptr i64, ptr %shared, i64 {index}"
    for index, name in enumerate(_FIELDS)
)

_STEP = f"""
%Call = type {{ i32, i32, i64, i64 }}

define void @step(ptr %cpu, i64 %pc, i32 %size, ptr %shared) {{
start:
{_ADDRESSES}
  %table = load ptr, ptr %table.at
  %entry.at = getelementptr i32, ptr %table, i64 %pc
  %entry = load i32, ptr %entry.at
  %is.site = icmp ne i32 %entry, 0
  br i1 %is.site, label %arrive, label %done

arrive:
  %number = lshr i32 %entry, {FLAG_BITS}
  %site = sub i32 %number, 1
  %begin.flag = and i32 %entry, {BEGINS}
  %begins = icmp ne i32 %begin.flag, 0
  %step = load i64, ptr %step.at
  %old.depth = load i64, ptr %depth.at
  %calls = load ptr, ptr %calls.at
  %read = load ptr, ptr %read_register.at
  %last = load i64, ptr %last_flags.at
  store i64 0, ptr %last_flags.at
  ; Before the first call there is a blank one, so that this may be read at depth 0.
  %caller = sub i64 %old.depth, 1
  %call.site.at = getelementptr %Call, ptr %calls, i64 %caller, i32 1
  %call.site = load i32, ptr %call.site.at
  %next.site = add i32 %call.site, 1
  %follows = icmp eq i32 %next.site, %site
  %nested = icmp ne i64 %old.depth, 0
  %after.call = and i1 %follows, %nested
  %own.flags = and i32 %entry, {CALLS | BEGINS}
  %wide.flags = zext i32 %own.flags to i64
  %all.flags = or i64 %wide.flags, %last
  %flagged = icmp ne i64 %all.flags, 0
  %needs.sp = or i1 %flagged, %after.call
  br i1 %needs.sp, label %transfer, label %arrived

transfer:
  %sp.register = load i32, ptr %sp_register.at
  call i32 %read(ptr %cpu, i32 %sp.register, ptr %sp.at)
  %sp = load i64, ptr %sp.at
  ; The row after a call is reached by a return, whatever that did to the stack, or else from a
  ; library. A jump within a deeper call of the same function has a lower stack pointer.
  %call.sp.at = getelementptr %Call, ptr %calls, i64 %caller, i32 2
  %call.sp = load i64, ptr %call.sp.at
  %level = icmp uge i64 %sp, %call.sp
  %inside = xor i1 %begins, true
  %moved = icmp ne i64 %last, {PAUSED}
  %landed = and i1 %level, %inside
  %came.back = and i1 %landed, %moved
  %returned = icmp eq i64 %last, {RETURNS}
  %either = or i1 %came.back, %returned
  %is.return = and i1 %after.call, %either
  br i1 %is.return, label %settle, label %leap

leap:
  ; `longjmp` and exceptions end every call whose frame is gone.
  %unwinds = load i64, ptr %unwinds.at
  %extra = select i1 %begins, i64 0, i64 %unwinds
  %bound = add i64 %sp, %extra
  %last.leaving = and i64 %last, {CALLS | RETURNS}
  %left = icmp ne i64 %last.leaving, 0
  br i1 %left, label %unwind, label %settle

unwind:
  %height = phi i64 [ %old.depth, %leap ], [ %lower, %unwind ]
  %lower = sub i64 %height, 1
  %lower.sp.at = getelementptr %Call, ptr %calls, i64 %lower, i32 2
  %lower.sp = load i64, ptr %lower.sp.at
  %below = icmp ult i64 %lower.sp, %bound
  %any = icmp ne i64 %height, 0
  %gone = and i1 %below, %any
  br i1 %gone, label %unwind, label %settle

settle:
  %new.depth = phi i64 [ %caller, %transfer ], [ %old.depth, %leap ], [ %height, %unwind ]
  store i64 %new.depth, ptr %depth.at
  %first.sp.at = getelementptr %Call, ptr %calls, i64 %new.depth, i32 3
  %first.sp.to = select i1 %begins, ptr %first.sp.at, ptr %sp.at
  store i64 %sp, ptr %first.sp.to
  %low = load i64, ptr %shallowest.at
  %is.lower = icmp ult i64 %new.depth, %low
  %new.low = select i1 %is.lower, i64 %new.depth, i64 %low
  store i64 %new.low, ptr %shallowest.at
  %high = load i64, ptr %deepest.at
  %is.higher = icmp ugt i64 %new.depth, %high
  %new.high = select i1 %is.higher, i64 %new.depth, i64 %high
  store i64 %new.high, ptr %deepest.at
  br label %arrived

arrived:
  %depth = phi i64 [ %old.depth, %arrive ], [ %new.depth, %settle ]
  %index = and i64 %step, {RING - 1}
  %sites = load ptr, ptr %sites.at
  %site.at = getelementptr i32, ptr %sites, i64 %index
  store i32 %site, ptr %site.at
  %depths = load ptr, ptr %depths.at
  %step.depth.at = getelementptr i32, ptr %depths, i64 %index
  %short.depth = trunc i64 %depth to i32
  store i32 %short.depth, ptr %step.depth.at
  %watched = load i32, ptr %watched_register.at
  %watching = icmp ne i32 %watched, {NO_REGISTER}
  br i1 %watching, label %watch, label %decide

watch:
  call i32 %read(ptr %cpu, i32 %watched, ptr %value_low.at)
  %value = load i128, ptr %value_low.at, align 8
  %known = load i128, ptr %known_low.at, align 8
  store i128 %value, ptr %known_low.at, align 8
  %differs = icmp ne i128 %value, %known
  %previous = sub i64 %step, 1
  %old.hit = load i64, ptr %hit.at
  %hit = select i1 %differs, i64 %previous, i64 %old.hit
  store i64 %hit, ptr %hit.at
  br label %decide

decide:
  %stop = load i64, ptr %stop.at
  %there = icmp eq i64 %step, %stop
  %too.deep = icmp eq i64 %depth, {MOST_DEPTH}
  %fuel = load i64, ptr %fuel.at
  %is.spent = icmp slt i64 %fuel, 0
  %early = or i1 %too.deep, %is.spent
  %pauses = or i1 %there, %early
  br i1 %pauses, label %pause, label %take

pause:
  ; When the run goes on, the hook is called for this instruction again.
  store i64 {PAUSED}, ptr %last_flags.at
  store i64 1, ptr %paused.at
  %halt = load ptr, ptr %stop_processor.at
  call i32 %halt(ptr %cpu)
  ret void

take:
  %next = add i64 %step, 1
  store i64 %next, ptr %step.at
  store i64 0, ptr %store_count.at
  %counts = load ptr, ptr %counts.at
  %count.at = getelementptr i32, ptr %counts, i32 %site
  %count = load i32, ptr %count.at
  %new.count = add i32 %count, 1
  store i32 %new.count, ptr %count.at
  %leaving = and i32 %entry, {CALLS | RETURNS}
  store i32 %leaving, ptr %last_flags.at
  %is.call = icmp eq i32 %leaving, {CALLS}
  br i1 %is.call, label %push, label %done

push:
  %own.step.at = getelementptr %Call, ptr %calls, i64 %depth, i32 0
  %short.step = trunc i64 %step to i32
  store i32 %short.step, ptr %own.step.at
  %own.site.at = getelementptr %Call, ptr %calls, i64 %depth, i32 1
  store i32 %site, ptr %own.site.at
  %own.sp = load i64, ptr %sp.at
  %own.sp.at = getelementptr %Call, ptr %calls, i64 %depth, i32 2
  store i64 %own.sp, ptr %own.sp.at
  %deeper = add i64 %depth, 1
  store i64 %deeper, ptr %depth.at
  ; In assembly, a call may lead to a row that begins no function.
  %callee.sp.at = getelementptr %Call, ptr %calls, i64 %deeper, i32 3
  store i64 %own.sp, ptr %callee.sp.at
  br label %done

done:
  ret void
}}
"""

# The dirty pages are a set, with open addressing; `dirty_slots` lists its slots that are in use.
_STORE = f"""
define void @store(ptr %cpu, i32 %kind, i64 %address, i32 %size, i64 %value, ptr %shared) {{
start:
{_ADDRESSES}
  %fuel = load i64, ptr %fuel.at
  %less = sub i64 %fuel, 1
  store i64 %less, ptr %fuel.at
  %length = zext i32 %size to i64
  %end = add i64 %address, %length
  %from = load i64, ptr %watched_start.at
  %to = load i64, ptr %watched_end.at
  %starts.before = icmp ult i64 %address, %to
  %ends.after = icmp ugt i64 %end, %from
  %overlaps = and i1 %starts.before, %ends.after
  %step = load i64, ptr %step.at
  %running = sub i64 %step, 1
  %old.hit = load i64, ptr %hit.at
  %hit = select i1 %overlaps, i64 %running, i64 %old.hit
  store i64 %hit, ptr %hit.at
  %logged = load i64, ptr %store_count.at
  %stores = load ptr, ptr %stores.at
  %address.at = getelementptr [2 x i64], ptr %stores, i64 %logged, i32 0
  %end.at = getelementptr [2 x i64], ptr %stores, i64 %logged, i32 1
  store i64 %address, ptr %address.at
  store i64 %end, ptr %end.at
  %has.room = icmp ult i64 %logged, {MOST_STORES}
  %one = zext i1 %has.room to i64
  %new.logged = add i64 %logged, %one
  store i64 %new.logged, ptr %store_count.at
  %dirty = load ptr, ptr %dirty.at
  %first = lshr i64 %address, {PAGE_BITS}
  %last.byte = sub i64 %end, 1
  %last = lshr i64 %last.byte, {PAGE_BITS}
  br label %mark

mark:
  %page = phi i64 [ %first, %start ], [ %last, %marked ]
  %key = add i64 %page, 1
  %hash = mul i64 %key, 40503
  br label %probe

probe:
  %try = phi i64 [ %hash, %mark ], [ %next, %taken ]
  %slot = and i64 %try, {2 * MOST_DIRTY - 1}
  %slot.at = getelementptr i64, ptr %dirty, i64 %slot
  %found = load i64, ptr %slot.at
  %is.dirty = icmp eq i64 %found, %key
  br i1 %is.dirty, label %marked, label %taken

taken:
  %next = add i64 %slot, 1
  %is.free = icmp eq i64 %found, 0
  br i1 %is.free, label %free, label %probe

free:
  %count = load i64, ptr %dirty_count.at
  %is.full = icmp eq i64 %count, {MOST_DIRTY}
  br i1 %is.full, label %overflow, label %add

overflow:
  store i64 1, ptr %overflowed.at
  %halt = load ptr, ptr %stop_processor.at
  call i32 %halt(ptr %cpu)
  ret void

add:
  store i64 %key, ptr %slot.at
  %slots = load ptr, ptr %dirty_slots.at
  %listed.at = getelementptr i64, ptr %slots, i64 %count
  store i64 %slot, ptr %listed.at
  %new.count = add i64 %count, 1
  store i64 %new.count, ptr %dirty_count.at
  br label %marked

marked:
  %straddles = icmp ne i64 %page, %last
  br i1 %straddles, label %mark, label %done

done:
  ret void
}}
"""


def hook_codes() -> tuple[bytes, bytes]:
    """For each instruction, and for each store."""
    return machine_code(_STEP), machine_code(_STORE)


class Tables:
    """The hooks' memory. The system gives it a page only when that is first written."""

    def __init__(self, entries: dict[int, int], code: range) -> None:
        """`entries` is the table of sites, by address, and the step hook is called in `code`."""
        self.shared = Shared(watched_register=NO_REGISTER)
        self._table = self._new("table", 4 * len(code), -4 * code.start).cast("I")
        for address, entry in entries.items():
            self._table[address - code.start] = entry
        self.sites = self._new("sites", 4 * RING).cast("I")
        self.depths = self._new("depths", 4 * RING).cast("I")
        self.counts = self._new("counts", 4 * len(entries)).cast("I")
        self.calls = self._new("calls", CALL.size * (MOST_DEPTH + 2), CALL.size)[CALL.size :]
        self._stores = self._new("stores", 16 * (MOST_STORES + 1)).cast("Q")
        self._dirty = self._new("dirty", 16 * MOST_DIRTY).cast("Q")
        self._dirty_slots = self._new("dirty_slots", 8 * MOST_DIRTY).cast("Q")

    def _new(self, field: str, size: int, offset: int = 0) -> memoryview:
        memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        setattr(self.shared, field, ctypes.addressof(ctypes.c_char.from_buffer(memory)) + offset)
        return memoryview(memory)

    def take_dirty_pages(self) -> set[int]:
        pages = set()
        for slot in self._dirty_slots[: self.shared.dirty_count]:
            pages.add(self._dirty[slot] - 1)
            self._dirty[slot] = 0
        self.shared.dirty_count = 0
        return pages

    def stores(self) -> list[range]:
        """The first few since the last step began."""
        bounds = self._stores[: 2 * self.shared.store_count]
        return list(map(range, bounds[::2], bounds[1::2]))

    def note_store(self, stored: range) -> None:
        """As the hook does, but for the dirty pages."""
        shared = self.shared
        if stored.start < shared.watched_end and stored.stop > shared.watched_start:
            shared.hit = shared.step - 1
        if (count := shared.store_count) < MOST_STORES:
            self._stores[2 * count], self._stores[2 * count + 1] = stored.start, stored.stop
            shared.store_count += 1
