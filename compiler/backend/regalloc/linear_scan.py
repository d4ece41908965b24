"""Linear scan: visit the intervals in the order of their starts, and give each a free register.

Before:
    mv %a, a0
    mv %b, a1
    add %sum, %a, %b
    mul %product, %sum, %a
    mv a0, %product

After:
    mv a0, a0         <- %a takes the register that it is copied from; `peephole.2` drops the copy
    mv a1, a1
    add t0, a0, a1    <- %a is still live, so %sum needs another register
    mul a0, t0, a0    <- %a ends here, which frees a0 for %product
    mv a0, a0

A register is free if it is unused wherever the interval is live, so one interval can sit in
another's holes. When none is free, whichever is cheapest to keep in memory is split, and its pieces
get a second chance.
"""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from itertools import count
from math import inf

from compiler.backend.regalloc.intervals import Interval, overlap
from compiler.backend.regalloc.problem import Problem


def allocate(problem: Problem) -> None:
    _coalesce(problem)
    _Scan(problem).run()


def _coalesce(problem: Problem) -> None:
    """Join the two sides of each copy if they are never live at once, the hottest copy first."""
    timeline = problem.timeline
    joined = []
    for index in sorted(timeline.copies, key=lambda index: -timeline.frequency(2 * index)):
        copy = timeline.instrs[index]
        first, second = timeline.interval_of[copy.defs[0]], timeline.interval_of[copy.uses[0]]
        if copy not in problem.function.split_copies and timeline.can_join(first, second):
            timeline.join(first, second)
            joined.append(copy.defs[0])
    for interval in dict.fromkeys(timeline.interval_of[register] for register in joined):
        timeline.drop_inner_copies(interval)
        problem.note("join", interval, "copies connect these values, and they never overlap")


class _Scan:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.timeline = timeline = problem.timeline
        self.splitter = problem.splitter
        self.taken = problem.occupancies()
        self.memory_cycles = problem.machine.memory_cycles
        # The callee-saved registers not yet used: the first use costs a save and a restore.
        self.unsaved = problem.machine.callee_saved
        self.arrival = count()
        self.queue = [(i.ranges[0], next(self.arrival), i) for i in timeline.whole_intervals()]
        heapify(self.queue)

    def run(self) -> None:
        while self.queue:
            interval = heappop(self.queue)[2]
            registers = self.problem.registers[interval.register_class]
            calls = self.timeline.calls_within(interval.ranges)
            clobbered = self.timeline.clobbered(calls) if calls else 0
            hinted = self.problem.hinted_registers(interval) if interval.hints else []
            if hinted and (register := self._free(interval, hinted, clobbered | self.unsaved)):
                self._assign(interval, register, "it saves a copy to or from this register")
            elif register := self._free(interval, registers, clobbered | self.unsaved):
                reason = "no call that it lives through changes it" if calls else "it is free"
                self._assign(interval, register, reason)
            else:
                self._assign_or_split(interval, calls, clobbered)

    def _free(self, interval: Interval, choices: Sequence[int], excluded: int) -> int | None:
        for register in choices:
            if not (
                excluded >> register & 1 or overlap(interval.ranges, self.taken[register].ranges)
            ):
                return register
        return None

    def _assign_or_split(self, interval: Interval, calls: list[range], clobbered: int) -> None:
        """Every register has a cost now. Take the cheapest of four ways out.

        They are a new callee-saved register, a caller-saved one that is stored and reloaded around
        each call, evicting other intervals, and splitting this one.
        """
        problem, splitter = self.problem, self.splitter
        registers = problem.registers[interval.register_class]
        spilling = splitter.cost_around_calls(interval) if calls else splitter.cost(interval)
        unsaved = self._free(interval, registers, ~self.unsaved)
        in_prologue = (
            2 * self.memory_cycles * problem.function.prologue_frequency if unsaved else inf
        )
        choices = (*problem.hinted_registers(interval), *registers)
        caller_saved = self._free(interval, choices, ~clobbered) if calls else None
        around_calls = self._cost_of_caller_saving(interval, calls) if caller_saved else inf
        if unsaved and in_prologue < min(spilling, around_calls):
            self.unsaved &= ~(1 << unsaved)
            why = "it lives through a call" if calls else "the other registers are taken"
            self._assign(interval, unsaved, f"{why}, which is worth a callee-saved register")
            return
        eviction = None if unsaved else self._cheapest_eviction(interval, clobbered)
        if (
            caller_saved
            and around_calls < spilling
            and not (eviction and eviction[0] < around_calls)
        ):
            self._assign(
                interval, caller_saved, "it is cheapest to save and restore it around each call"
            )
        elif eviction:
            _, register, victims = eviction
            for victim in victims:
                self.taken[register].remove(victim)
                taker = f"{problem.name(interval)}, which is used more densely"
                self._split(victim, f"it lost {problem.function.names[register]} to {taker}")
            self._assign(interval, register, "it is used more densely than what was there")
        elif unsaved:
            self._split(interval, "that costs no more than saving another callee-saved register")
        else:
            kind = "register that survives its calls" if calls else "register"
            self._split(interval, f"every {kind} holds a value that is used more densely")

    def _cost_of_caller_saving(self, interval: Interval, calls: list[range]) -> float:
        cycles = self.splitter.reload_cycles(interval)
        if interval.is_written and not interval.constant:
            cycles += self.memory_cycles
        return cycles * self.timeline.call_frequency(calls)

    def _cheapest_eviction(
        self, interval: Interval, clobbered: int
    ) -> tuple[float, int, list[Interval]] | None:
        splitter, best = self.splitter, None
        weight = splitter.weight(interval)
        for register in self.problem.registers[interval.register_class]:
            if clobbered >> register & 1:
                continue
            victims: dict[Interval, None] = {}
            for other in self.taken[register].conflicts(interval):
                # The calling convention cannot yield, and evicting an equal could go on for ever.
                if other is None or splitter.weight(other) >= weight:
                    break
                victims[other] = None
            else:
                cost = sum(map(splitter.cost, victims))
                if best is None or cost < best[0]:
                    best = cost, register, list(victims)
        return best

    def _assign(self, interval: Interval, register: int, reason: str) -> None:
        self.taken[register].add(interval)
        self.problem.assign(interval, register, reason)

    def _split(self, interval: Interval, reason: str) -> None:
        for piece in self.problem.split(interval, reason):
            heappush(self.queue, (piece.ranges[0], next(self.arrival), piece))
