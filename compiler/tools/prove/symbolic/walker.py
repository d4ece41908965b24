"""Symbolic execution of one side: every path at once, each node after all that lead to it.

What happens at an event, and at the head of a paired loop, is up to the two subclasses: `Leader`
walks the earlier function and `Follower` the later one.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from compiler.analysis.loops import Loop
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.tools.prove import assumptions
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.memory import ZEROS
from compiler.tools.prove.formulas.objects import SHARED
from compiler.tools.prove.formulas.operations import Datum
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.symbolic.evaluation import Evaluator
from compiler.tools.prove.symbolic.facts import Facts
from compiler.tools.prove.symbolic.graph import Edge, Node, Step
from compiler.tools.prove.symbolic.sides import Side
from compiler.tools.prove.symbolic.state import EVENT_BITS, State, merge
from compiler.tools.prove.verdicts import UnmodelledError

_MOST_STEPS = 60_000
_STOPS = ("exit", "abort")

Way = tuple[Edge, Term]  # and when it is taken


class Cutoff(NamedTuple):
    """Where the walk gave up, after a number of trips."""

    reached: Term
    last: Term
    trips: int


class Walker(ABC):
    def __init__(self, side: Side, bound: int) -> None:
        self.side, self.graph, self.world, self.bound = side, side.graph, side.world, bound
        self.evaluator = Evaluator(side)
        self._facts = Facts(side, self.evaluator.value)
        self.cutoffs: list[Cutoff] = []
        self.pending: dict[Node, list[State]] = {}
        self.made: Counter[str] = Counter()
        self._steps = 0

    @abstractmethod
    def require(self, state: State, condition: Term) -> None:
        """The function is undefined here unless the condition holds."""

    @abstractmethod
    def operands(self, step: Step, state: State, operands: list[Datum]) -> list[Datum]:
        """Sees a step's operands, and may give equal ones in their place."""

    @abstractmethod
    def result(self, step: Step, state: State, operands: list[Datum], value: Datum) -> Datum:
        """Sees a step's result, and may give an equal one in its place."""

    @abstractmethod
    def event(self, step: Step, state: State, operands: list[Datum]) -> State | None:
        """A call or a volatile access. Returns the state after it."""

    @abstractmethod
    def returns(self, state: State) -> None: ...

    @abstractmethod
    def paired_loop(self, loop: Loop[Node], entry: State) -> None:
        """Walk a loop once for all its trips, from the first arrival at its cut."""

    def walk(self) -> None:
        world = self.world
        regions = dict.fromkeys(world.regions, ZEROS) | {SHARED: world.initial_memory}
        values = dict(zip(self.graph.params, world.arguments, strict=True))
        start = State(values, regions, world.premises, t.const(0, EVENT_BITS))
        self.pending[self.graph.entry] = [start]
        self._sweep(None, self.graph.members[None])

    def trip(self, loop: Loop[Node], state: State) -> State | None:
        """From a loop's cut round to it again. What leaves the loop waits for the walk outside."""
        members, cut = self.graph.members[loop], self.side.cut(loop)
        at = members.index(cut)
        self.pending[cut] = [state.copy()]
        self._sweep(loop, members[at:] + members[:at])
        return self._arrival(cut)

    def _arrival(self, node: Node) -> State | None:
        states = self.pending.pop(node, None)
        return merge(states, self.graph.live[node]) if states else None

    def _sweep(self, loop: Loop[Node] | None, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if state := self._arrival(node):
                inner = self.graph.forest.innermost.get(node)
                if inner and inner is not loop:
                    self._loop(inner, state)
                else:
                    self._node(node, state)

    def _loop(self, loop: Loop[Node], state: State) -> None:
        if loop not in self.side.plans:
            return self.unpaired_loop(loop, state)
        members, cut = self.graph.members[loop], self.side.cut(loop)
        self.pending[loop.header] = [state]
        self._sweep(loop, members[: members.index(cut)])
        entry = self._arrival(cut)
        if entry and self.side.plans[loop].is_peeled:
            entry = self.trip(loop, entry)
        if entry:
            self.paired_loop(loop, entry)

    def unpaired_loop(self, loop: Loop[Node], entry: State) -> None:
        state: State | None = entry
        trips = uncertain = 0
        allowed = self.world.strategy.certain_steps
        while state:
            # The last trip is only begun: that is where a loop that tests first ends.
            if uncertain > self.bound or (trips > self.bound and self._steps > allowed):
                return self.cut_off(state, trips - 1)
            waiting = self._waiting(loop)
            state = self.trip(loop, state)
            trips += 1
            uncertain += self._waiting(loop) > waiting

    def _waiting(self, loop: Loop[Node]) -> int:
        """How many paths have left the loop, other than to stop the program."""
        return sum(
            len(states)
            for node, states in self.pending.items()
            if node not in loop.blocks and (node.edges or node is self.graph.exit)
        )

    def cut_off(self, state: State, trips: int) -> None:
        self.cutoffs.append(Cutoff(state.reached, state.last, trips))

    def _node(self, node: Node, arrival: State) -> None:
        self.world.solver.check_time()
        self._steps += len(node.steps) + 1
        if self._steps > _MOST_STEPS:
            raise UnmodelledError(f"over {_MOST_STEPS:,} instructions once unrolled")
        state = arrival
        for step in node.steps:
            if step.kind != "event":
                if step.target:
                    state.values[step.target] = self._step(step, state)
                else:
                    self._step(step, state)
            elif after := self.event(step, state, self._operands(step, state)):
                state = after
            else:
                return
        if node.too_deep:
            self.cut_off(state, self.bound)
        elif node is self.graph.exit:
            self.returns(state)
        elif node.test:
            self._branch(node, node.test, state)
        elif node.edges:
            self._follow(node.edges[0], state)
        elif self.side.is_before and not _stops_the_program(node):
            self.world.assumed[assumptions.REACHABLE] = None

    def _operands(self, step: Step, state: State) -> list[Datum]:
        return self.operands(step, state, [self.evaluator.value(arg, state) for arg in step.args])

    def _step(self, step: Step, state: State) -> Datum:
        if step.kind == "unmodelled":
            raise UnmodelledError(_construct(step.instr))
        if step.kind == "fresh":
            return self.evaluator.make_slot(step, state, self.made)
        operands = self._operands(step, state)
        if step.kind != "copy":
            for condition in self.evaluator.defined_if(step, state, operands):
                if condition is not t.TRUE:
                    self.require(state, condition)
        value = self.evaluator.perform(step, state, operands)
        for assumption, condition in self._facts.conditions(step, state, operands, value):
            if condition is not t.TRUE:
                self.world.assumed |= {assumption: None} if self.side.is_before else {}
                self.require(state, condition)
        return self.result(step, state, operands, value)

    def _branch(self, node: Node, test: Step, state: State) -> None:
        value = self._step(test, state)
        if test.instr.op is Op.BR:
            conditions = [value, t.not_(value)]
        else:
            cases = [t.eq(value, self.evaluator.value(case, state)) for case in test.args[1:]]
            conditions = [t.not_(t.any_of(cases)), *cases]
        by_target: dict[Node, tuple[Edge, list[Term]]] = {}
        for edge, condition in zip(node.edges, conditions, strict=True):
            by_target.setdefault(edge.target, (edge, []))[1].append(condition)
        ways = [(edge, t.any_of(alternatives)) for edge, alternatives in by_target.values()]
        for edge, condition in self.ways_on(node, state, ways):
            if taken := state.given(condition):
                self._follow(edge, taken)

    def ways_on(self, node: Node, state: State, ways: list[Way]) -> list[Way]:
        """Sees the ways out of a branch, and may leave out any that it shows are not taken."""
        return ways

    def _follow(self, edge: Edge, state: State) -> None:
        copied = [(step.target, self._step(step, state)) for step in edge.copies]
        state.values.update((target, value) for target, value in copied if target)
        self.pending.setdefault(edge.target, []).append(state)


def _stops_the_program(node: Node) -> bool:
    last = node.steps[-1] if node.steps else None
    callee = last.instr.callee if last and last.kind == "event" else None
    if not callee:
        return False
    return "noreturn" in callee.attrs or callee.intrinsic == "trap" or callee.name in _STOPS


def _construct(instr: Instr) -> str:
    if instr.op is Op.ALLOCA:
        return "an `alloca` of variable size, or outside the entry block"
    return f"a call of `{instr.args[0].ref[1:]}`" if instr.op is Op.CALL else f"`{instr.op.name}`"
