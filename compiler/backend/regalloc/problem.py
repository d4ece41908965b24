"""The interface of the allocators: each takes a `Problem` and leaves every interval placed."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from compiler.backend.machine.description import NO_REGISTER, RegisterClass, mask_of
from compiler.backend.machine.mir import MFunction
from compiler.backend.regalloc.intervals import Interval, Timeline
from compiler.backend.regalloc.splitting import Splitter
from compiler.trace.allocation import Action


class Decision(NamedTuple):
    action: Action
    interval: Interval
    register: int
    reason: str


class Problem:
    def __init__(self, function: MFunction) -> None:
        self.function = function
        self.timeline = Timeline(function)
        self.splitter = Splitter(self.timeline)
        self.machine = function.machine
        # What may be given out in each class that is in use: in order of preference, and as a mask.
        wanted = function.classes[self.machine.first_virtual :]
        self.registers = {c: self._allocatable(c) for c in self.machine.classes if c in wanted}
        self.masks = {each: mask_of(registers) for each, registers in self.registers.items()}
        self.explain = function.ctx.explains(function.name)  # whether to keep `decisions`
        self.decisions: list[Decision] = []
        self.spilled: dict[Interval, dict[Interval, None]] = {}  # each whole's current pieces
        self.parent: dict[Interval, Interval] = {}
        self._piece_at: dict[int, list[Interval]] = {}  # by position

    def _allocatable(self, register_class: RegisterClass) -> tuple[int, ...]:
        kept = register_class.keep_order[: self.function.ctx.options.registers]
        allowed = set(kept) - {self.function.base}
        return tuple(register for register in register_class.allocatable if register in allowed)

    def occupancies(self) -> dict[int, "Occupancy"]:
        """For each allocatable register, the ranges in which the calling convention needs it."""
        fixed = self.timeline.fixed
        return {r: Occupancy(fixed.get(r, [])) for each in self.registers.values() for r in each}

    def note(self, action: Action, interval: Interval, reason: str) -> None:
        if self.explain:
            self.decisions.append(Decision(action, interval, interval.register, reason))

    def assign(self, interval: Interval, register: int, reason: str) -> None:
        interval.register, interval.reason = register, reason
        self.note("assign", interval, reason)

    def split(self, interval: Interval, reason: str, smallest: bool = False) -> list[Interval]:
        """Spill the interval, and return the pieces that need registers in its place."""
        splitter = self.splitter
        pieces = splitter.smallest_pieces(interval) if smallest else splitter.pieces(interval)
        interval.register, interval.reason = NO_REGISTER, reason
        current = self.spilled.setdefault(interval.whole, {})
        current.pop(interval, None)
        current.update(dict.fromkeys(pieces))
        hints = {hint[0]: hint for hint in interval.hints}
        for piece in pieces:
            self.parent[piece] = interval
            for point in piece.points:
                self._piece_at.setdefault(point, []).append(piece)
                if point >> 1 in hints:
                    piece.hints.append(hints[point >> 1])
        self.note("split", interval, reason)
        return pieces

    def interval_at(self, register: int, position: int) -> Interval | None:
        """The interval that stands for a virtual register where an instruction names it."""
        whole = self.timeline.interval_of[register]
        if whole not in self.spilled:
            return whole
        latest_first = reversed(self._piece_at.get(position, ()))
        return next((piece for piece in latest_first if piece.whole is whole), None)

    def hinted_registers(self, interval: Interval) -> list[int]:
        """The registers that would make a copy unnecessary, that of the hottest copy first."""
        worth: dict[int, float] = {}
        mask = self.masks[interval.register_class]
        for _, register, position in interval.hints:
            if register >= self.machine.first_virtual:
                other = self.interval_at(register, position)
                register = other.register if other else NO_REGISTER
            if mask >> register & 1:
                worth[register] = worth.get(register, 0) + self.timeline.frequency(position)
        return sorted(worth, key=worth.__getitem__, reverse=True)

    def placed(self) -> list[Interval]:
        """The intervals that need a register now: whole ones, and the pieces of the others."""
        wholes = self.timeline.whole_intervals()
        return [piece for whole in wholes for piece in self.spilled.get(whole, (whole,))]

    def variable(self, whole: Interval) -> str:
        variables = self.function.variables
        return next((variables[member] for member in whole.members if member in variables), "")

    def name(self, interval: Interval) -> str:
        return self.function.names[interval.whole.members[0]]


class Occupancy:
    """When one real register is taken, and by which interval; None is the calling convention."""

    def __init__(self, fixed: list[int]) -> None:
        self.ranges = list(fixed)
        self._owners: list[Interval | None] = [None] * (len(fixed) // 2)

    def add(self, interval: Interval) -> None:
        own = interval.ranges
        for index in range(0, len(own), 2):
            at = bisect_right(self.ranges, own[index])
            self.ranges[at:at] = own[index : index + 2]
            self._owners.insert(at >> 1, interval)

    def remove(self, interval: Interval) -> None:
        for start in interval.ranges[::2]:
            at = bisect_right(self.ranges, start) - 1
            del self.ranges[at : at + 2], self._owners[at >> 1]

    def conflicts(self, interval: Interval) -> Iterator[Interval | None]:
        """The owners of the ranges that overlap the interval, once for each such range."""
        ranges, own, owners = self.ranges, interval.ranges, self._owners
        for index in range(0, len(own), 2):
            first = bisect_right(ranges, own[index]) >> 1
            last = bisect_right(ranges, own[index + 1] - 1) + 1 >> 1
            yield from map(owners.__getitem__, range(first, last))
