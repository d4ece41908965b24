"""Two levels of set-associative data cache, as a compiled hook before every instruction.

The rules are Cachegrind's. The least recently used line of a set is replaced, a store allocates as
a load does, and only a first-level miss reaches the second level. An access that straddles two
lines brings in both and counts once. Nothing is prefetched, and writing back is free.

The hook works out addresses from the registers. Unicorn's own hook on memory is three times slower,
since it looks up the program counter for each access.
"""

import ctypes
from collections.abc import Sequence

from compiler.execute.cost import Access
from compiler.execute.machine import SimulatedMachine
from compiler.link.executable import Segment
from compiler.support.options import RunOptions

HOOK = """
%Level = type { ptr, i64, i64 }  ; each set's lines, the latest first; sets less one; ways
; The levels; log2 of the line size; each instruction's record, less the code's address;
; the function that reads a register, and room for its answer.
%State = type { [2 x %Level], i64, ptr, ptr, i64 }

define void @step(ptr %cpu, i64 %pc, i32 %length, ptr %state) {
entry:
  %records.at = getelementptr %State, ptr %state, i64 0, i32 2
  %records = load ptr, ptr %records.at
  %record.at = getelementptr ptr, ptr %records, i64 %pc
  %record = load ptr, ptr %record.at
  %none = icmp eq ptr %record, null
  br i1 %none, label %return, label %begin, !prof !{!"branch_weights", i32 3, i32 1}

begin:
  %accesses = getelementptr i64, ptr %record, i64 3
  br label %each.access

each.access:
  %access = phi ptr [%accesses, %begin], [%next.access, %done]
  %size = load i64, ptr %access
  %displacement.at = getelementptr i64, ptr %access, i64 1
  %displacement = load i64, ptr %displacement.at
  br label %each.term

each.term:
  %before = phi ptr [%access, %each.access], [%term, %add]
  %address = phi i64 [%displacement, %each.access], [%sum, %add]
  %term = getelementptr i64, ptr %before, i64 2
  %register = load i64, ptr %term
  %complete = icmp eq i64 %register, 0
  br i1 %complete, label %locate, label %add

add:
  %read.at = getelementptr %State, ptr %state, i64 0, i32 3
  %value.at = getelementptr %State, ptr %state, i64 0, i32 4
  %read = load ptr, ptr %read.at
  %number = trunc i64 %register to i32
  store i64 0, ptr %value.at  ; the register may be narrower
  call i32 %read(ptr %cpu, i32 %number, ptr %value.at)
  %value = load i64, ptr %value.at
  %scale.at = getelementptr i64, ptr %term, i64 1
  %scale = load i64, ptr %scale.at
  %scaled = mul i64 %value, %scale
  %sum = add i64 %address, %scaled
  br label %each.term

locate:
  %shift.at = getelementptr %State, ptr %state, i64 0, i32 1
  %shift = load i64, ptr %shift.at
  %more = sub i64 %size, 1
  %end = add i64 %address, %more
  %first = lshr i64 %address, %shift
  %last = lshr i64 %end, %shift
  br label %each.line

each.line:
  %line = phi i64 [%first, %locate], [%next.line, %line.done]
  %worst = phi i64 [0, %locate], [%deepest, %line.done]
  br label %each.level

each.level:
  %level = phi i64 [0, %each.line], [%next.level, %miss]
  %sets.at = getelementptr %Level, ptr %state, i64 %level, i32 0
  %mask.at = getelementptr %Level, ptr %state, i64 %level, i32 1
  %ways.at = getelementptr %Level, ptr %state, i64 %level, i32 2
  %sets = load ptr, ptr %sets.at
  %mask = load i64, ptr %mask.at
  %ways = load i64, ptr %ways.at
  %index = and i64 %line, %mask
  %offset = mul i64 %index, %ways
  %set = getelementptr i64, ptr %sets, i64 %offset
  br label %each.way

; The line goes in first and the others move down, until its old place is reached or one drops out.
each.way:
  %way = phi i64 [0, %each.level], [%next.way, %other]
  %moved = phi i64 [%line, %each.level], [%held, %other]
  %place = getelementptr i64, ptr %set, i64 %way
  %held = load i64, ptr %place
  store i64 %moved, ptr %place
  %hit = icmp eq i64 %held, %line
  br i1 %hit, label %line.done, label %other

other:
  %next.way = add i64 %way, 1
  %more.ways = icmp ult i64 %next.way, %ways
  br i1 %more.ways, label %each.way, label %miss

miss:
  %next.level = add i64 %level, 1
  %more.levels = icmp ult i64 %next.level, 2
  br i1 %more.levels, label %each.level, label %line.done

line.done:
  %missed = phi i64 [%level, %each.way], [2, %miss]
  %deeper = icmp ugt i64 %missed, %worst
  %deepest = select i1 %deeper, i64 %missed, i64 %worst
  %next.line = add i64 %line, 1
  %more.lines = icmp ult i64 %line, %last
  br i1 %more.lines, label %each.line, label %done

done:
  %count.at = getelementptr i64, ptr %record, i64 %deepest
  %old = load i64, ptr %count.at
  %new = add i64 %old, 1
  store i64 %new, ptr %count.at
  %next.access = getelementptr i64, ptr %term, i64 1
  %next.size = load i64, ptr %next.access
  %finished = icmp eq i64 %next.size, 0
  br i1 %finished, label %return, label %each.access

return:
  ret void
}
"""


class DataCaches:
    """The hook's tables for one run."""

    def __init__(self, options: RunOptions, text: Segment) -> None:
        self._base = text.address
        self._records: dict[int, ctypes.Array[ctypes.c_int64]] = {}
        self._by_address = (ctypes.c_int64 * text.size)()
        self._levels, words = [], []
        for size, ways in (options.l1_bytes, options.l1_ways), (options.l2_bytes, options.l2_ways):
            lines = (ctypes.c_int64 * (size // options.line_bytes))()  # line 0 is never mapped
            self._levels.append(lines)
            words += [ctypes.addressof(lines), len(lines) // ways - 1, ways]
        self.state = (ctypes.c_int64 * 10)(
            *words,
            options.line_bytes.bit_length() - 1,
            ctypes.addressof(self._by_address) - 8 * self._base,
            SimulatedMachine.REGISTER_READER,
        )

    def watch(self, address: int, accesses: Sequence[Access]) -> None:
        """Make an instruction's record, unless it has one.

        That starts with how many accesses missed no level, one and both. Each access follows as its
        size, its displacement, and a register and scale for each term. A zero ends either list.
        """
        if address in self._records:
            return
        words = [0, 0, 0]
        for size, displacement, terms in accesses:
            words += [size, displacement, *(word for term in terms for word in term), 0]
        record = self._records[address] = (ctypes.c_int64 * (len(words) + 1))(*words)
        self._by_address[address - self._base] = ctypes.addressof(record)

    def misses(self, address: int) -> tuple[int, int]:
        """Of the instruction at this address, in the first level and in the second."""
        record = self._records.get(address)
        return (record[1] + record[2], record[2]) if record else (0, 0)
