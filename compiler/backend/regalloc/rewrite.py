"""Carry out an allocation: real registers for virtual ones, and the spills and reloads."""

from collections import defaultdict
from heapq import heappop, heappush

from compiler.backend.machine.description import RegisterClass
from compiler.backend.machine.mir import MBlock, MInstr, Slot, Source
from compiler.backend.regalloc.intervals import Interval
from compiler.backend.regalloc.problem import Problem


class Rewriter:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.function = problem.function
        self.machine = problem.machine
        self.timeline = problem.timeline
        self.placed = problem.placed()
        self.before: dict[int, list[MInstr]] = defaultdict(list)  # by instruction index
        self.after: dict[int, list[MInstr]] = defaultdict(list)
        self.on_edge: dict[tuple[MBlock, MBlock], list[MInstr]] = defaultdict(list)
        # Intervals to save and restore around calls, with the calls that overwrite their register.
        self.caller_saved: dict[Interval, list[int]] = {}

    def run(self) -> None:
        self._find_caller_saved()
        self._assign_slots()
        for interval in self.placed:
            if interval.whole is not interval:
                self._add_spill_code(interval)
        for interval, calls in self.caller_saved.items():
            for index in calls:
                if interval.is_written and not interval.constant:
                    self.before[index].append(self._store(interval, index))
                self.after[index].append(self._load(interval, index))
        self._list_roots()
        self._replace_registers()
        self._place_edge_code()

    def _find_caller_saved(self) -> None:
        timeline = self.timeline
        for interval in self.placed if timeline.calls else ():
            if self.machine.caller_saved >> interval.register & 1:
                calls = [
                    timeline.calls[call] >> 1
                    for run in timeline.calls_within(interval.ranges)
                    for call in run
                    if timeline.sites[call].clobbers >> interval.register & 1
                ]
                if calls:
                    self.caller_saved[interval] = calls

    def _assign_slots(self) -> None:
        """Values of one class share a slot if they are never live at once."""
        function = self.function
        wholes = dict.fromkeys([*self.problem.spilled, *(i.whole for i in self.caller_saved)])
        # For each class, a heap of its slots by the position at which they become free.
        heaps: dict[RegisterClass, list[tuple[int, int, Slot]]] = defaultdict(list)
        for number, whole in enumerate(sorted(wholes, key=lambda whole: whole.ranges[0])):
            if whole.constant:
                continue  # it is built again, never stored
            in_use, size = heaps[whole.register_class], whole.register_class.size
            start, end = whole.ranges[0], whole.ranges[-1]
            if self.timeline.outlives_setjmp(whole):
                start, end = -1, 2 * len(self.timeline.instrs) + 1
            if in_use and in_use[0][0] <= start:
                whole.slot = heappop(in_use)[2]
            else:
                whole.slot = Slot("spill", f"spill{sum(map(len, heaps.values()))}", size, size)
                function.slots.append(whole.slot)
            whole.slot.holds.append(self.problem.variable(whole) or self.problem.name(whole))
            heappush(in_use, (end, number, whole.slot))

    def _source(self, interval: Interval, index: int) -> Source:
        near = self.timeline.instrs[index]
        origins = ((self.function.name, near.id), *near.source.origins)
        return Source(near.source.span, origins, self.problem.variable(interval.whole))

    def _load(self, interval: Interval, index: int) -> MInstr:
        whole, function = interval.whole, self.function
        if whole.constant:
            return function.clone(whole.constant, (interval.register,))
        source = self._source(interval, index)
        load = function.instr(
            source, whole.register_class.load, (interval.register,), (function.base,)
        )
        load.slot, load.comment = whole.slot, f"reload {self.problem.name(whole)}"
        return load

    def _store(self, interval: Interval, index: int) -> MInstr:
        source, function = self._source(interval, index), self.function
        op = interval.register_class.store
        store = function.instr(source, op, (), (function.base, interval.register))
        store.slot, store.comment = interval.whole.slot, f"spill {self.problem.name(interval)}"
        return store

    def _add_spill_code(self, piece: Interval) -> None:
        """Fill a piece's register from the slot, and write it back if the piece changed it."""
        splitter = self.problem.splitter
        if piece.loop:
            near = piece.points[0] >> 1
            # On an edge between two loops, stores go first: a load may want the same register.
            for edge in splitter.stores_on_edges(piece):
                self.on_edge[edge].insert(0, self._store(piece, near))
            for edge in splitter.loads_on_edges(piece):
                self.on_edge[edge].append(self._load(piece, near))
            return
        if (point := splitter.load_point(piece)) is not None:
            self.before[point >> 1].append(self._load(piece, point >> 1))
        if (point := splitter.store_point(piece)) is not None:
            self.after[point >> 1].append(self._store(piece, point >> 1))

    def _list_roots(self) -> None:
        """Tell each call that may collect where the pointers that outlive it are."""
        function, timeline = self.function, self.timeline
        in_register: dict[tuple[Interval, int], int] = {}
        for interval in self.placed if function.pointers else ():
            if not self.machine.caller_saved >> interval.register & 1:
                for run in timeline.calls_within(interval.ranges):
                    in_register.update({(interval.whole, call): interval.register for call in run})
        for pointer in sorted(function.pointers & timeline.interval_of.keys()):
            whole = timeline.interval_of[pointer]
            name = function.variables.get(pointer) or self.problem.variable(whole)
            for run in [] if whole.constant else timeline.calls_within(timeline.ranges[pointer]):
                for call in run:
                    site = timeline.sites[call]
                    if site.collects:
                        location = in_register.get((whole, call)) or whole.slot
                        assert location
                        site.roots.append((location, name or function.names[pointer]))

    def _replace_registers(self) -> None:
        interval_of = self.timeline.interval_of
        # A value that was split has -1 here: its register depends on the position.
        real = list(range(self.machine.first_virtual))
        real += [-1] * (len(self.function.names) - len(real))
        for register, interval in interval_of.items():
            real[register] = interval.register or -1
        copies = set(self.timeline.copies)
        index = -1
        for block in self.function.blocks:
            code = []
            for instr in block.instrs:
                index += 1
                if index in self.before:
                    code += self.before[index]
                joined = (
                    index in copies and interval_of[instr.defs[0]] is interval_of[instr.uses[0]]
                )
                needed = not joined and self._replace_in(instr, index, real)
                if needed and (index not in copies or instr.defs != instr.uses):
                    code.append(instr)
                if index in self.after:
                    code += self.after[index]
            block.instrs = code

    def _replace_in(self, instr: MInstr, index: int, real: list[int]) -> bool:
        """False for the definition of a constant that is now built where it is used."""
        defs = tuple([real[register] for register in instr.defs])
        uses = tuple([real[register] for register in instr.uses])
        if -1 in defs:
            piece = self.problem.interval_at(instr.defs[0], 2 * index + 1)
            if piece is None:
                return False
            defs = (piece.register,)
        if -1 in uses:
            uses = tuple([self._register_at(use, 2 * index) for use in instr.uses])
        if defs != instr.defs or uses != instr.uses:
            instr.defs, instr.uses, instr.row = defs, uses, None
        return True

    def _register_at(self, register: int, position: int) -> int:
        is_virtual = register >= self.machine.first_virtual
        piece = self.problem.interval_at(register, position) if is_virtual else None
        return piece.register if piece else register

    def _place_edge_code(self) -> None:
        for (pred, succ), code in self.on_edge.items():
            if len(succ.preds) == 1:
                succ.instrs[:0] = code
                continue
            if len(pred.succs) > 1:  # a critical edge: at either end, other paths would run it too
                pred = self.function.split_edge(pred, succ, succ.preds.index(pred))
            pred.insert_before_exit(code)
