"""Graph colouring with iterated coalescing, after George and Appel.

Before:
    add %sum, %a, %b
    li a0, 7
    call printlnInt
    add %twice, %sum, %sum

After:
    add s1, a0, a1    <- %sum lives through a call, so only callee-saved colours are allowed
    li a0, 7
    call printlnInt
    add a0, s1, s1

Intervals that are live at once are neighbours, and neighbours need different registers. A node with
fewer neighbours than registers can always be coloured, so it moves from the graph to a stack
(simplify), which lowers its neighbours' degrees. Copies are coalesced only where that cannot make
the graph uncolourable. When only nodes of high degree are left, the cheapest to spill is pushed
too, optimistically. Nodes are coloured as they are popped; those that find no colour are split, and
a new round begins.

Real registers are not nodes here: each node has a mask of the registers that it may take. Nodes of
different register classes never compete, so no edge joins them.
"""

from heapq import heappop, heappush
from itertools import count
from math import inf

from compiler.backend.machine.description import NO_REGISTER, RegisterClass
from compiler.backend.regalloc.intervals import Interval, overlap
from compiler.backend.regalloc.problem import Problem

_MAX_LIVE = 96  # far beyond the register file; more would only make the graph quadratic
# A split opens one level of loops, so a deep nest would take a round for each. After this many
# rounds, a split opens all levels at once.
_GRADUAL_ROUNDS = 12

Graph = dict[Interval, dict[Interval, None]]
Copy = tuple[Interval, Interval]


def allocate(problem: Problem) -> None:
    for round_ in count():
        graph, excess = _interference(problem)
        if excess:
            for interval in excess:
                problem.split(
                    interval, f"it is among the least used of over {_MAX_LIVE} live values"
                )
            continue
        failed = _Round(problem, graph).run()
        if not failed:
            return
        for group in failed:
            pieces = _spill(problem, group)
            if round_ >= _GRADUAL_ROUNDS:
                _split_to_innermost_loops(problem, pieces)
        problem.note("restart", failed[0][0], "the pieces make a new graph, coloured from scratch")
        for interval in graph:
            interval.register = NO_REGISTER


def _interference(problem: Problem) -> tuple[Graph, list[Interval]]:
    """Sweep over the positions. Also gives the intervals to split first, if too many are live."""
    nodes = problem.placed()
    graph: Graph = {node: {} for node in nodes}
    events = sorted(
        (position, not index & 1, number)
        for number, node in enumerate(nodes)
        for index, position in enumerate(node.ranges)
    )
    live_in_class: dict[RegisterClass, dict[Interval, None]] = {c: {} for c in problem.registers}
    excess: dict[Interval, None] = {}
    for _, starts, number in events:
        node = nodes[number]
        live = live_in_class[node.register_class]
        if not starts or node in excess:
            live.pop(node, None)
            continue
        graph[node].update(live)
        for other in live:
            graph[other][node] = None
        live[node] = None
        if len(live) > _MAX_LIVE:
            for cheap in sorted(live, key=problem.splitter.weight)[: _MAX_LIVE // 2]:
                excess[cheap] = live.pop(cheap)
    return graph, list(excess)


def _spill(problem: Problem, group: list[Interval]) -> list[Interval]:
    """Values that were coalesced share a slot, so that their copies stay gone."""
    timeline, intervals = problem.timeline, group[:1]
    for interval in group[1:]:
        last = intervals[-1]
        if last.whole is last and interval.whole is interval and timeline.can_join(last, interval):
            intervals[-1] = timeline.join(last, interval)
        else:
            intervals.append(interval)
    pieces = []
    for interval in intervals:
        if len(interval.members) > 1:
            timeline.drop_inner_copies(interval)
            problem.splitter.forget(interval)
        if problem.splitter.cost(interval) < inf:  # else it is too small to split
            reason = "its neighbours took every register that it could have"
            pieces += problem.split(interval, reason)
    return pieces


def _split_to_innermost_loops(problem: Problem, pieces: list[Interval]) -> None:
    while pieces:
        piece = pieces.pop()
        if piece.loop and piece.loop.children and problem.splitter.cost(piece) < inf:
            pieces += problem.split(piece, "many rounds have failed, so it leaves all outer loops")


class _Round:
    """One attempt. A node is in one of the three worklists, or on the stack, or merged."""

    def __init__(self, problem: Problem, graph: Graph) -> None:
        self.problem = problem
        self.graph = graph  # keeps every edge, for choosing colours
        self.neighbours = {node: dict(others) for node, others in graph.items()}  # those still in
        self.allowed = {node: self._allowed(node) for node in graph}
        self.group = {node: [node] for node in graph}
        self.merged_into: dict[Interval, Interval] = {}
        self.copies_of: dict[Interval, dict[Copy, None]] = {node: {} for node in graph}
        self.untried = dict.fromkeys(self._copies())
        for copy in self.untried:
            for side in copy:
                self.copies_of[side][copy] = None
        self.low_degree: dict[Interval, None] = {}
        self.move_related: dict[Interval, None] = {}  # of low degree, but a copy may yet coalesce
        self.high_degree: set[Interval] = set()  # at least as many neighbours as registers
        self.cheapest: list[tuple[float, int, Interval]] = []
        self.number = {node: number for number, node in enumerate(graph)}
        self.costs: dict[Interval, float] = {}  # of the groups of several
        self.stack: list[Interval] = []
        for node in graph:
            self._classify(node)

    def _allowed(self, node: Interval) -> int:
        timeline = self.problem.timeline
        mask = self.problem.masks[node.register_class]
        mask &= ~timeline.clobbered(timeline.calls_within(node.ranges))
        for register, ranges in timeline.fixed.items():
            if ranges and mask >> register & 1 and overlap(node.ranges, ranges):
                mask ^= 1 << register
        return mask

    def _copies(self) -> list[Copy]:
        """The hottest last, since they are taken from the end."""
        problem, timeline = self.problem, self.problem.timeline
        found = []
        for index in sorted(timeline.copies, key=lambda index: timeline.frequency(2 * index)):
            instr = timeline.instrs[index]
            target = problem.interval_at(instr.defs[0], 2 * index + 1)
            value = problem.interval_at(instr.uses[0], 2 * index)
            # Coalescing would undo a deliberate split, or lose a constant that can be built again.
            wanted = instr not in problem.function.split_copies
            if wanted and target and value and target is not value and not value.whole.constant:
                found.append((target, value))
        return found

    def run(self) -> list[list[Interval]]:
        """The groups of coalesced intervals that got no register."""
        while self.neighbours:
            if self.low_degree:
                self._simplify(self.low_degree.popitem()[0], "fewer neighbours than registers")
            elif self.untried:
                self._coalesce(self.untried.popitem()[0])
            elif self.move_related:
                self._freeze(next(reversed(self.move_related)))
            elif (node := heappop(self.cheapest)[2]) in self.high_degree:
                self._freeze(node)
                self.high_degree.remove(node)
                self._simplify(node, "all nodes have high degree; this is the cheapest to spill")
        return self._choose_colours()

    def _has_high_degree(self, node: Interval) -> bool:
        return len(self.neighbours[node]) >= self.allowed[node].bit_count()

    def _cost(self, node: Interval) -> float:
        return self.costs[node] if node in self.costs else self.problem.splitter.cost(node)

    def _classify(self, node: Interval) -> None:
        self.low_degree.pop(node, None)
        self.move_related.pop(node, None)
        if not self._has_high_degree(node):
            self.high_degree.discard(node)
            (self.move_related if self.copies_of[node] else self.low_degree)[node] = None
        elif node not in self.high_degree:
            self.high_degree.add(node)
            priority = self._cost(node) / (len(self.neighbours[node]) + 1)
            heappush(self.cheapest, (priority, self.number[node], node))

    def _simplify(self, node: Interval, why: str) -> None:
        self.stack.append(node)
        self.problem.note("simplify", node, why)
        for other in self.neighbours.pop(node):
            self._lose_neighbour(other, node)

    def _lose_neighbour(self, node: Interval, lost: Interval) -> None:
        del self.neighbours[node][lost]
        if node in self.high_degree and not self._has_high_degree(node):
            # Copies around it that were too risky may be safe now.
            for near in (node, *self.neighbours[node]):
                self.untried.update(self.copies_of[near])
            self._classify(node)

    def _find(self, node: Interval) -> Interval:
        while node in self.merged_into:
            node = self.merged_into[node]
        return node

    def _retire_copy(self, copy: Copy) -> None:
        self.untried.pop(copy, None)
        for side in map(self._find, copy):
            self.copies_of[side].pop(copy, None)
            self._classify(side)

    def _freeze(self, node: Interval) -> None:
        for copy in list(self.copies_of[node]):
            self._retire_copy(copy)

    def _coalesce(self, copy: Copy) -> None:
        small, large = sorted(map(self._find, copy), key=lambda node: len(self.group[node]))
        if small is large or small in self.neighbours[large]:
            self._retire_copy(copy)
        elif self._george_test(small, large) or self._george_test(large, small):
            self._merge(
                small, large, copy, "one side already has all the other's high-degree neighbours"
            )
        elif self._briggs_test(small, large):
            self._merge(small, large, copy, "they have fewer high-degree neighbours than registers")

    def _george_test(self, node: Interval, to: Interval) -> bool:
        """Merging is safe if `to` gains no neighbour of high degree and loses no register."""
        known = self.neighbours[to]
        return not self.allowed[to] & ~self.allowed[node] and all(
            other in known or other not in self.high_degree for other in self.neighbours[node]
        )

    def _briggs_test(self, first: Interval, second: Interval) -> bool:
        """Merging is safe if the result has fewer high-degree neighbours than registers."""
        significant = self.high_degree.intersection(
            self.neighbours[first] | self.neighbours[second]
        )
        return len(significant) < (self.allowed[first] & self.allowed[second]).bit_count()

    def _merge(self, gone: Interval, kept: Interval, copy: Copy, why: str) -> None:
        self._retire_copy(copy)
        self.problem.note("join", gone, f"coalesced with {self.problem.name(kept)}: {why}")
        self.low_degree.pop(gone, None)
        self.move_related.pop(gone, None)
        self.high_degree -= {gone, kept}
        self.merged_into[gone] = kept
        self.allowed[kept] &= self.allowed[gone]
        # A group can be spilled as long as any of its members can.
        costs = [cost for cost in (self._cost(gone), self._cost(kept)) if cost < inf]
        self.costs[kept] = sum(costs) if costs else inf
        self.group[kept] += self.group.pop(gone)
        self.copies_of[kept].update(self.copies_of[gone])
        self.untried.update(self.copies_of[gone])
        for other in self.neighbours.pop(gone):
            self.neighbours[kept][other] = self.neighbours[other][kept] = None
            self._lose_neighbour(other, gone)
        self._classify(kept)

    def _choose_colours(self) -> list[list[Interval]]:
        problem, failed, unsaved = self.problem, [], self.problem.machine.callee_saved
        for node in reversed(self.stack):
            group, free = self.group[node], self.allowed[node]
            for member in group:
                for other in self.graph[member]:
                    free &= ~(1 << other.register)
            if not free:
                failed.append(group)
                continue
            free = free & ~unsaved or free  # a new callee-saved one costs a save and a restore
            hinted = [register for member in group for register in problem.hinted_registers(member)]
            choices = (*hinted, *problem.registers[node.register_class])
            register = next(r for r in choices if free >> r & 1)
            unsaved &= ~(1 << register)
            reason = "no neighbour has it" + (", and it saves a copy" if register in hinted else "")
            for member in group:
                problem.assign(member, register, reason)
        return failed
