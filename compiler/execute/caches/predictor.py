"""A gshare branch predictor, as a compiled hook on entry to each basic block.

A conditional branch's address, xored with the latest outcomes of all branches, chooses a two-bit
counter. With no history that is the textbook's bimodal predictor. Jumps, calls and returns are
always predicted.

The hook learns what a branch did from where the next block starts. It goes on to the counter's
hook itself, since Unicorn calls a lone hook directly but two through a slower list.
"""

import ctypes
from collections.abc import Callable

from compiler.support.options import RunOptions

HOOK = """
; For the blocks that end at a byte: their branch's key (negative if they have no branch), how often
; that was mispredicted, and the length of the longest so far.
%End = type { i64, i64, i64 }
; The ends less the code's address; the last block's end; the counters, and their number less one;
; the history and its mask; the function that finds a key; the next hook and its state.
%State = type { ptr, i64, ptr, i64, i64, i64, ptr, ptr, ptr }

define void @enter(ptr %cpu, i64 %start, i32 %size, ptr %state) {
entry:
  %ends = load ptr, ptr %state
  %previous.at = getelementptr %State, ptr %state, i64 0, i32 1
  %previous = load i64, ptr %previous.at
  %length = zext i32 %size to i64
  %end = add i64 %start, %length
  store i64 %end, ptr %previous.at
  %key.at = getelementptr %End, ptr %ends, i64 %previous, i32 0
  %key = load i64, ptr %key.at
  %branched = icmp sgt i64 %key, 0
  br i1 %branched, label %predict, label %look

predict:
  %counters.at = getelementptr %State, ptr %state, i64 0, i32 2
  %mask.at = getelementptr %State, ptr %state, i64 0, i32 3
  %history.at = getelementptr %State, ptr %state, i64 0, i32 4
  %kept.at = getelementptr %State, ptr %state, i64 0, i32 5
  %counters = load ptr, ptr %counters.at
  %mask = load i64, ptr %mask.at
  %history = load i64, ptr %history.at
  %kept = load i64, ptr %kept.at
  %jumped = icmp ne i64 %start, %previous
  %taken = zext i1 %jumped to i64
  %mixed = xor i64 %key, %history
  %index = and i64 %mixed, %mask
  %counter.at = getelementptr i8, ptr %counters, i64 %index
  %counter = load i8, ptr %counter.at
  %expected = icmp uge i8 %counter, 2
  %limit = select i1 %jumped, i8 3, i8 0
  %change = select i1 %jumped, i8 1, i8 -1
  %saturated = icmp eq i8 %counter, %limit
  %moved = add i8 %counter, %change
  %trained = select i1 %saturated, i8 %counter, i8 %moved
  store i8 %trained, ptr %counter.at
  %shifted = shl i64 %history, 1
  %longer = or i64 %shifted, %taken
  %latest = and i64 %longer, %kept
  store i64 %latest, ptr %history.at
  %wrong = xor i1 %expected, %jumped
  %miss = zext i1 %wrong to i64
  %misses.at = getelementptr %End, ptr %ends, i64 %previous, i32 1
  %misses = load i64, ptr %misses.at
  %sum = add i64 %misses, %miss
  store i64 %sum, ptr %misses.at
  br label %look

look:
  %longest.at = getelementptr %End, ptr %ends, i64 %end, i32 2
  %longest = load i64, ptr %longest.at
  %unknown = icmp ugt i64 %length, %longest
  br i1 %unknown, label %learn, label %go.on

learn:
  %find.at = getelementptr %State, ptr %state, i64 0, i32 6
  %find = load ptr, ptr %find.at
  %found = call i64 %find(i64 %start, i64 %end)
  %own.at = getelementptr %End, ptr %ends, i64 %end, i32 0
  store i64 %found, ptr %own.at
  store i64 %length, ptr %longest.at
  br label %go.on

go.on:
  %hook.at = getelementptr %State, ptr %state, i64 0, i32 7
  %argument.at = getelementptr %State, ptr %state, i64 0, i32 8
  %hook = load ptr, ptr %hook.at
  %argument = load ptr, ptr %argument.at
  tail call void %hook(ptr %cpu, i64 %start, i32 %size, ptr %argument)
  ret void
}
"""
NO_BRANCH = -1

_WEAKLY_NOT_TAKEN = b"\x01"
_FindKey = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


class Predictor:
    """The hook's tables for one run."""

    def __init__(
        self,
        options: RunOptions,
        code: range,
        find_key: Callable[[int, int], int],
        then: tuple[int, int],
    ) -> None:
        """`find_key` is given a block's start and end before it first runs. `then` is the next
        hook's address, and its state's."""
        self._base = code.start
        self._ends = (ctypes.c_int64 * (3 * len(code)))()
        self._counters = ctypes.create_string_buffer(_WEAKLY_NOT_TAKEN * options.predictor_entries)
        self._find = _FindKey(find_key)
        self.state = (ctypes.c_int64 * 9)(
            ctypes.addressof(self._ends) - 24 * self._base,
            self._base,  # no block ends there
            ctypes.addressof(self._counters),
            options.predictor_entries - 1,
            0,
            (1 << options.history_bits) - 1,
            ctypes.cast(self._find, ctypes.c_void_p).value or 0,
            *then,
        )

    def mispredictions(self, end: int) -> int:
        """Of the branch whose last byte is just before this address."""
        return int(self._ends[3 * (end - self._base) + 1])
