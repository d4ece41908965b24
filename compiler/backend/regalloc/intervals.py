"""Live intervals: the positions at which a value must be kept, and what else allocators ask.

Instruction `i` reads its operands at position `2i` and writes its result at `2i + 1`. A list of
ranges is flat and sorted, `[start, end, start, end, …]`, each end exclusive; the gaps are holes.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from compiler.analysis.loops import Loop
from compiler.backend.machine.description import NO_REGISTER, RegisterClass
from compiler.backend.machine.liveness import Liveness
from compiler.backend.machine.mir import CallSite, MBlock, MFunction, MInstr, Slot

Ranges = list[int]


def pairs(ranges: Ranges) -> Iterator[tuple[int, int]]:
    return zip(ranges[::2], ranges[1::2], strict=True)


def covers(ranges: Ranges, position: int) -> bool:
    return bisect_right(ranges, position) & 1 == 1


def overlap(few: Ranges, many: Ranges) -> bool:
    """Quickest when the first list is the shorter."""
    for index in range(0, len(few), 2):
        at = bisect_right(many, few[index])
        if at & 1 or (at < len(many) and many[at] < few[index + 1]):
            return True
    return False


def clip(ranges: Ranges, start: int, end: int) -> Ranges:
    low, high = bisect_right(ranges, start), bisect_left(ranges, end)
    return [start] * (low & 1) + ranges[low:high] + [end] * (high & 1)


class Interval:
    """A value that wants one register: a whole one, or a piece of one that was spilled.

    A whole interval stands for one virtual register, or for several that copies joined. Once it is
    split, the value lives in `slot` and its pieces bring it into a register for a while.
    """

    __slots__ = (
        "constant",
        "hints",
        "loop",
        "members",
        "points",
        "ranges",
        "reason",
        "register",
        "register_class",
        "slot",
        "whole",
    )

    def __init__(
        self,
        ranges: Ranges,
        points: list[int],
        register_class: RegisterClass,
        whole: Interval | None = None,
    ) -> None:
        self.register_class = register_class
        self.ranges = ranges
        self.points = points  # where it is read (even) and written (odd)
        self.whole: Interval = whole or self
        self.loop: Loop[MBlock] | None = None  # set if this piece spans exactly one loop
        self.members: list[int] = []
        self.constant: MInstr | None = None  # how to rebuild it, which beats reloading it
        self.hints: list[tuple[int, int, int]] = []  # a copy's index, its other side and position
        self.register = NO_REGISTER
        self.slot: Slot | None = None
        self.reason = ""

    @property
    def length(self) -> int:
        return sum(self.ranges[1::2]) - sum(self.ranges[::2])

    @property
    def is_written(self) -> bool:
        return any(point & 1 for point in self.points)


class Timeline:
    """Numbers a function's instructions, and finds the interval of each virtual register."""

    def __init__(self, function: MFunction) -> None:
        self.function = function
        self.machine = machine = function.machine
        self.instrs = [instr for block in function.blocks for instr in block.instrs]
        self.block_at = [block for block in function.blocks for _ in block.instrs]
        starts = accumulate((2 * len(block.instrs) for block in function.blocks), initial=0)
        self.start = dict(zip(function.blocks, starts, strict=False))
        self.liveness = Liveness(function)
        self.ranges, points = self._scan()
        self.fixed = {register: self.ranges[register] for register in machine.arguments}
        self.interval_of: dict[int, Interval] = {}
        for register in range(machine.first_virtual, len(points)):
            if points[register]:
                interval = Interval(
                    self.ranges[register], points[register], function.classes[register]
                )
                interval.members.append(register)
                self.interval_of[register] = interval
        self.copies: list[int] = []  # the indices of those between two virtual registers
        self.calls: list[int] = []  # the positions at which they overwrite registers
        self.sites: list[CallSite] = []  # of the same calls
        self._find_copies_calls_and_constants()
        self._second_returns = [
            position
            for position, site in zip(self.calls, self.sites, strict=True)
            if site.returns_twice
        ]
        frequencies = (self.block_at[position >> 1].frequency for position in self.calls)
        self._calls_before = list(accumulate(frequencies, initial=0.0))

    def _scan(self) -> tuple[list[Ranges], list[list[int]]]:
        """Walk backward. A range opens at a last use, and closes at a definition or a hole."""
        function, liveness = self.function, self.liveness
        ranges: list[Ranges] = [[] for _ in function.names]
        points: list[list[int]] = [[] for _ in function.names]
        position, live = 2 * len(self.instrs), 0
        for block in reversed(function.blocks):
            for register in liveness.named(live ^ liveness.live_out[block]):
                ranges[register].append(position)
            for instr in reversed(block.instrs):
                position -= 1
                for register in instr.defs:
                    own = ranges[register]
                    if not len(own) & 1:
                        own.append(position + 1)
                    own.append(position)
                    points[register].append(position)
                position -= 1
                for register in instr.uses:
                    if not len(ranges[register]) & 1:
                        ranges[register].append(position + 1)
                    points[register].append(position)
            live = liveness.live_in[block]
        for own, seen in zip(ranges, points, strict=True):
            if len(own) & 1:
                own.append(0)
            own.reverse()
            seen.reverse()
        return ranges, points

    def _find_copies_calls_and_constants(self) -> None:
        seen: set[Interval] = set()
        machine, first_virtual = self.machine, self.machine.first_virtual
        for index, instr in enumerate(self.instrs):
            if instr.op in machine.moves:
                (target,), (value,) = instr.defs, instr.uses
                if target >= first_virtual:
                    self.interval_of[target].hints.append((index, value, 2 * index))
                if value >= first_virtual:
                    self.interval_of[value].hints.append((index, target, 2 * index + 1))
                if min(target, value) >= first_virtual:
                    self.copies.append(index)
            elif instr.call:
                self.calls.append(2 * index + 1)
                self.sites.append(instr.call)
            elif instr.defs and instr.defs[0] >= first_virtual and machine.constant(instr):
                interval = self.interval_of[instr.defs[0]]
                interval.constant = instr
                seen.add(interval)
        for interval in seen:  # a phi's register may be a constant on some paths only
            if sum(point & 1 for point in interval.points) > 1:
                interval.constant = None

    def frequency(self, position: int) -> float:
        return self.block_at[position >> 1].frequency

    def end(self, block: MBlock) -> int:
        return self.start[block] + 2 * len(block.instrs)

    def calls_within(self, ranges: Ranges) -> list[range]:
        """The calls that a value lives through, as runs of indices into `calls`."""
        calls = self.calls
        first = bisect_right(calls, ranges[0])
        if first == len(calls) or calls[first] >= ranges[-1]:
            return []
        runs = (range(bisect_right(calls, s), bisect_left(calls, e)) for s, e in pairs(ranges))
        return [run for run in runs if run]

    def clobbered(self, runs: list[range]) -> int:
        mask, caller_saved = 0, self.machine.caller_saved
        for run in runs:
            for call in run:
                mask |= self.sites[call].clobbers
                if mask == caller_saved:  # no call can overwrite more
                    return mask
        return mask

    def call_frequency(self, runs: list[range]) -> float:
        total = self._calls_before
        return sum(total[run.stop] - total[run.start] for run in runs)

    def outlives_setjmp(self, interval: Interval) -> bool:
        """Such a value keeps its slot to itself: `longjmp` restores registers, but not slots."""
        return any(covers(interval.ranges, position) for position in self._second_returns)

    def can_join(self, first: Interval, second: Interval) -> bool:
        pointers = self.function.pointers
        few, many = sorted((first.ranges, second.ranges), key=len)
        return (
            first is not second
            # A constant could no longer be built again in place of a reload.
            and not (first.constant or second.constant)
            # The collector must see every pointer, and must never take an integer for one.
            and (first.members[0] in pointers) == (second.members[0] in pointers)
            and not overlap(few, many)
            and not (self._second_returns and any(map(self.outlives_setjmp, (first, second))))
        )

    def join(self, first: Interval, second: Interval) -> Interval:
        """Make two whole intervals one. Call `drop_inner_copies` on it when it is complete."""
        small, large = sorted((first, second), key=lambda interval: len(interval.members))
        if len(large.members) == 1:
            large.ranges = list(large.ranges)  # `self.ranges` keeps each register's own
        for start, end in pairs(small.ranges):
            at = bisect_right(large.ranges, start)
            large.ranges[at:at] = start, end
        large.points += small.points
        large.hints += small.hints
        large.members += small.members
        for register in small.members:
            self.interval_of[register] = large
        return large

    def drop_inner_copies(self, interval: Interval) -> None:
        """A copy from a value to itself needs no register, and no instruction."""
        inner = {i for i, other, _ in interval.hints if self.interval_of.get(other) is interval}
        interval.hints = [hint for hint in interval.hints if hint[0] not in inner]
        interval.points = sorted([point for point in interval.points if point >> 1 not in inner])
        interval.members.sort()

    def whole_intervals(self) -> list[Interval]:
        return list(dict.fromkeys(self.interval_of.values()))
