"""Counts how often each instruction runs, at the price of a few additions per block.

Unicorn calls a hook as it enters each basic block. The hook adds 1 at the block's first byte and
subtracts 1 after its last, so the prefix sum at any byte is that byte's count. It also notes when a
block starts where the last one ended, which tells how often a branch fell through, and where the
program's own code was last left. A hook in Python would be twenty times slower, so it is compiled.
"""

import ctypes
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import get_args

from msgspec import Struct

from compiler.execute.caches.model import CacheModel
from compiler.execute.cost import CLASSES, Cost, cycles_of
from compiler.execute.machine import SimulatedMachine
from compiler.execute.processors import Processor
from compiler.execute.result import (
    STALLS,
    FunctionProfile,
    ModelFigures,
    PartCost,
    Profile,
    Stall,
    StallProfile,
)
from compiler.link.executable import IMAGE_BASE, Executable, Part
from compiler.link.objects import CodeRow
from compiler.llvm.bridge.jit import Loaded, machine_code
from compiler.support.options import DEFAULT_RUN, RunOptions
from compiler.targets import TARGETS

_HOOK = """
%Byte = type { i64, i64 }            ; change of count, entries by falling through
; The table less the code's address; the last block's start and end; the start and size of the
; program's own code, and the end of the last block there.
%State = type { ptr, i64, i64, i64, i64, i64 }

define void @enter(ptr %cpu, i64 %start, i32 %size, ptr %state) {
  %table = load ptr, ptr %state
  %length = zext i32 %size to i64
  %end = add i64 %start, %length
  %last.start = getelementptr %State, ptr %state, i64 0, i32 1
  %last.end = getelementptr %State, ptr %state, i64 0, i32 2
  %previous = load i64, ptr %last.end
  store i64 %start, ptr %last.start
  store i64 %end, ptr %last.end
  %fell = icmp eq i64 %previous, %start
  %falls = zext i1 %fell to i64
  %first = getelementptr %Byte, ptr %table, i64 %start, i32 0
  %entries = getelementptr %Byte, ptr %table, i64 %start, i32 1
  %after = getelementptr %Byte, ptr %table, i64 %end, i32 0
  %a = load i64, ptr %first
  %a.new = add i64 %a, 1
  store i64 %a.new, ptr %first
  %b = load i64, ptr %entries
  %b.new = add i64 %b, %falls
  store i64 %b.new, ptr %entries
  %c = load i64, ptr %after
  %c.new = sub i64 %c, 1
  store i64 %c.new, ptr %after
  %own.start = getelementptr %State, ptr %state, i64 0, i32 3
  %own.size = getelementptr %State, ptr %state, i64 0, i32 4
  %own.end = getelementptr %State, ptr %state, i64 0, i32 5
  %low = load i64, ptr %own.start
  %room = load i64, ptr %own.size
  %offset = sub i64 %start, %low
  %is.own = icmp ult i64 %offset, %room
  %kept = select i1 %is.own, ptr %own.end, ptr %last.end
  store i64 %end, ptr %kept
  ret void
}
"""
_LONGEST_BLOCK = 8192  # Unicorn's blocks span at most two pages


def hook_code() -> bytes:
    return machine_code(_HOOK)


class Counts(Struct):
    instructions: int
    cycles: int | None
    classes: dict[str, int]
    memory_accesses: int
    profile: Profile
    costs: dict[Part, PartCost]
    model: ModelFigures | None


class Counter:
    """The hook's tables for one executable."""

    def __init__(
        self, executable: Executable, processor: Processor, options: RunOptions = DEFAULT_RUN
    ) -> None:
        self._executable, self._target = executable, TARGETS[executable.target]
        self._costs, self._returns = processor.costs, processor.returns
        self._base = executable.text.address
        reach = executable.text.size + _LONGEST_BLOCK
        self._table = (ctypes.c_int64 * (2 * reach))()
        table = ctypes.addressof(self._table) - 16 * self._base
        self._state = (ctypes.c_int64 * 6)(
            table, 0, 0, executable.code_start, executable.code_bytes
        )
        self._hook, self._cost_model = Loaded(hook_code()), options.cost_model
        self._caches = None
        if options.cost_model == "caches":
            then = (self._hook.address, self.state_address)
            self._caches = CacheModel(options, executable, processor, reach, then)

    def attach(self, machine: SimulatedMachine) -> None:
        if self._caches:
            self._caches.attach(machine)
        else:
            machine.on_block(self._hook.address, self.state_address)

    @property
    def state_address(self) -> int:
        return ctypes.addressof(self._state)

    @property
    def last_run(self) -> range:
        return range(self._state[1], self._state[2])

    def last_call(self) -> CodeRow | None:
        """The row by which the program's own code was last left, unless that was by returning."""
        end = self._state[5] - IMAGE_BASE
        row = self._executable.row_at(self._state[5] - 1)
        if not row or self._executable.elf[row.offset - IMAGE_BASE : end] == self._returns:
            return None
        return row

    def cut_short(self, pc: int) -> None:
        """Correct the counts: the last block was counted whole, but it stopped at `pc`."""
        if pc in self.last_run:
            self._table[2 * (pc - self._base)] -= 1
            self._table[2 * (self.last_run.stop - self._base)] += 1

    def _executed(self) -> Iterator[tuple[int, int, Cost, int, int]]:
        """Each instruction that ran: its address, size, cost, count and taken branches."""
        executable, table = self._executable, self._table
        step = self._target.assembly.instruction_bytes or 1  # where an instruction may start
        code = executable.contents(executable.text)
        counts = list(accumulate(table[: 2 * len(code) : 2 * step]))
        start = 0
        for ran, stretch in groupby(counts, bool):
            end = start + step * len(list(stretch))
            for offset, size, cost in self._costs(code[start:end]) if ran else ():
                at = start + offset
                count = counts[at // step]
                taken = count - table[2 * (at + size) + 1] if cost.kind == "branch" else 0
                yield self._base + at, size, cost, count, taken
            start = end

    def counts(self) -> Counts:
        executable, weighted = self._executable, self._target.counts_cycles
        classes, profile = dict.fromkeys(CLASSES, 0), Profile()
        parts = {part: PartCost(cycles=0 if weighted else None) for part in get_args(Part)}
        cycles = accesses = 0
        stalled = dict.fromkeys(STALLS, 0)
        for address, size, cost, count, taken in self._executed():
            spent, stalls = count * cycles_of(cost, self._cost_model), {}
            if self._caches:
                stalls = self._caches.stalls(address, size)
                spent += self._caches.penalty(stalls)
            for stall, times in stalls.items():
                stalled[stall] += times
            classes[cost.kind] += count
            cycles += spent
            accesses += count * cost.accesses
            part = executable.part_at(address)
            parts[part].add(count, spent)
            if row := executable.row_at(address):
                _attribute(profile, row, count, spent if weighted else None, taken)
                _attribute_stalls(profile, row, stalls)
            else:
                profile.runtime_instructions += count
            if executable.library and part == "library":
                name = executable.library.function_at(address)
                profile.library[name] = profile.library.get(name, 0) + count
        total = sum(classes.values())
        model = None
        if self._caches:
            model = ModelFigures(data_accesses=accesses, branches=classes["branch"], **stalled)
        return Counts(total, cycles if weighted else None, classes, accesses, profile, parts, model)


def _attribute_stalls(profile: Profile, row: CodeRow, stalls: dict[Stall, int]) -> None:
    for stall, times in stalls.items():
        where = profile.stalls.setdefault(stall, StallProfile())
        rows = where.rows.setdefault(row.function, {})
        rows[row.row] = rows.get(row.row, 0) + times
        if row.line:
            where.lines[row.line] = where.lines.get(row.line, 0) + times


def _attribute(profile: Profile, row: CodeRow, count: int, cycles: int | None, taken: int) -> None:
    function = profile.functions.get(row.function)
    if not function:
        function = profile.functions[row.function] = FunctionProfile()
    function.instructions += count
    if cycles is not None:
        function.cycles = (function.cycles or 0) + cycles
    function.rows.setdefault(row.row, count)  # a row may be several instructions
    if taken:
        function.taken[row.row] = taken
    if row.line:
        profile.lines[row.line] = profile.lines.get(row.line, 0) + count
