"""Walks the earlier function, and lists the events that the later one must match.

An event is a call, a volatile access, the return, or an arrival at a paired loop's cut. Each has
a number, and a state remembers the number of the one before. What a call returns and writes is
left open, under a name that the later side may use once it has made the same call.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.analysis.effects import is_allocation
from compiler.analysis.loops import Loop
from compiler.ir.nodes import Function, Local
from compiler.ir.ops import Op
from compiler.ir.types import PTR, VOID
from compiler.tools.prove import assumptions
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.memory import Range
from compiler.tools.prove.formulas.objects import Base, Footprint
from compiler.tools.prove.formulas.operations import Datum, any_value
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.shapes import shape
from compiler.tools.prove.symbolic.effects import GLOBALS
from compiler.tools.prove.symbolic.foresight import Foresight
from compiler.tools.prove.symbolic.graph import Node, Operand, Step, ancestor
from compiler.tools.prove.symbolic.heads import LoopHead
from compiler.tools.prove.symbolic.pairing import Grouped
from compiler.tools.prove.symbolic.sides import Side
from compiler.tools.prove.symbolic.state import EVENT_BITS, Guard, State, merge
from compiler.tools.prove.symbolic.walker import Walker, Way
from compiler.tools.prove.verdicts import UnmodelledError
from compiler.trace.rows import Origin

RETURN = "return"
_MOST_EVENTS = 3000


@dataclass(eq=False)
class Event:
    number: Term
    kind: Hashable  # only events of one kind can match
    row: Local | None
    state: State  # just before it
    defined: Term  # whether the run has been defined so far
    arguments: list[Datum] = field(default_factory=list)
    sees: Footprint = field(default_factory=Footprint)  # where the two memories must agree
    ignores: list[Range] = field(default_factory=list)
    writes: Footprint = field(default_factory=Footprint)
    result: Datum = None
    loop: PairedLoop | None = None
    claim: Term | None = None  # to be proved in place of a match

    @property
    def name(self) -> str:
        return f"event {self.number.data}"


@dataclass
class PairedLoop:
    head: LoopHead
    invariant: Term  # a variable that stands for all that is assumed at the cut
    state: State  # at the cut, after any number of trips
    trips: int
    again: Event | None = None  # back at the cut
    stays: Term | None = None  # after a group of trips: whether the later side starts another


class Visit(NamedTuple):
    """One run of one step."""

    step: Step
    guard: Guard
    last: Term
    defined: Term
    operands: list[Datum]
    value: Datum


def call_of(side: Side, step: Step, operands: list[Datum]) -> tuple[Hashable, list[Datum]]:
    """An event's kind, and the operands that the other side must match."""
    instr, pair = step.instr, side.world.pair
    positions, callee = list(range(len(operands))), instr.callee
    if callee and side.is_before and (kept := pair.kept_arguments(callee)) is not None:
        positions = [0, *(at + 1 for at in kept)]
    if callee and not pair.stage and not callee.blocks and callee.name.startswith("rx.fault."):
        del positions[1:2]  # the line differs between two programs
    copied = [at < len(instr.attrs) and instr.attrs[at].byval for at in positions]
    sizes = tuple(side.world.layout.size(type_) if type_ else 0 for type_ in copied)
    types = tuple(shape(instr.args[at].type) for at in positions)
    kind = instr.op, shape(instr.type), types, sizes, side.world.is_private_allocation(step)
    return kind, [operands[at] for at in positions]


class Leader(Walker):
    def __init__(self, side: Side, bound: int) -> None:
        super().__init__(side, bound)
        self.events: list[Event] = []
        self.defined = t.TRUE
        self.visits: dict[Origin, list[Visit]] = {}
        self.checked: dict[tuple[Term, Term], list[Guard]] = {}  # by condition and latest event
        self.callees: dict[Function, None] = {}
        self._skipped = 0
        self._within_group: Loop[Node] | None = None
        self._foresight = Foresight(self.world)

    def require(self, state: State, condition: Term) -> None:
        guards = self.checked.setdefault((condition, state.last), [])
        if state.guard not in guards:
            guards.append(state.guard)
            self.defined = t.and_(self.defined, t.implies(state.reached, condition))

    def operands(self, step: Step, state: State, operands: list[Datum]) -> list[Datum]:
        return operands

    def result(self, step: Step, state: State, operands: list[Datum], value: Datum) -> Datum:
        visit = Visit(step, state.guard, state.last, self.defined, operands, value)
        self.visits.setdefault(ancestor(step.row), []).append(visit)
        self._foresight.note(step.row, value)
        return value

    def _add_event(self, kind: Hashable, row: Local | None, state: State) -> Event:
        if len(self.events) >= _MOST_EVENTS:
            raise UnmodelledError(f"over {_MOST_EVENTS:,} calls once unrolled")
        number = t.const(len(self.events) + 1, EVENT_BITS)
        self.events.append(Event(number, kind, row, state.copy(), self.defined))
        return self.events[-1]

    def event(self, step: Step, state: State, operands: list[Datum]) -> State:
        world, instr = self.world, step.instr
        kind, arguments = call_of(self.side, step, operands)
        event = self._add_event(kind, step.row, state)
        reads, writes = self.side.effects.touched(step)
        event.arguments = arguments
        event.sees, event.writes = (self._footprint(p, state) for p in (reads + writes, writes))
        if instr.op is Op.CALL:
            for attrs, operand in zip(instr.attrs[1:], operands[1:], strict=False):
                if attrs.sret:
                    event.ignores.append(
                        (operand, t.const(world.layout.size(attrs.sret), space.bits))
                    )
                    world.assumed[assumptions.RESULTS] = None
        if instr.callee:
            self.callees[instr.callee] = None
        if instr.callee in world.facts.results:
            event.result = world.constants[world.facts.results[instr.callee]]
        elif instr.type is PTR and is_allocation(instr):
            is_private = world.is_private_allocation(step)
            base = Base("new", hidden=is_private, is_local=is_private)
            event.result = world.objects.declare(event.name, base)
        elif instr.type is not VOID:
            event.result = any_value(event.name, instr.type, world.layout)
        self.result(step, state, operands, None)
        self._foresight.note(step.row, event.result)
        return happen(event, step, state, self.side)

    def _footprint(self, pointers: list[Operand | str], state: State) -> Footprint:
        value = self.evaluator.value
        return self.world.footprint(p if isinstance(p, str) else value(p, state) for p in pointers)

    def returns(self, state: State) -> None:
        event = self._add_event(RETURN, None, state)
        event.arguments = list(state.values.values())
        passed = [a for a in self.world.arguments if a in self.world.objects.bases]
        event.sees = self.world.footprint([*passed, GLOBALS])

    def paired_loop(self, loop: Loop[Node], entry: State) -> None:
        plan = self.side.plans[loop]
        rest = self._in_groups(loop, plan.grouped, entry) if plan.grouped else entry
        if rest:
            event, state = self._go_round(loop, loop, rest, plan.trips)
            self._come_again(event, state)

    def _in_groups(self, loop: Loop[Node], grouped: Grouped, entry: State) -> State | None:
        """The trips that the later side makes in a loop of its own. Gives the state after them."""
        theirs, goes_to = grouped.loop, self._foresight.goes_to
        header = theirs.header.block
        inside = {node.block for node in theirs.blocks}
        before = next(block for block in header.preds if block not in inside)
        enters = goes_to(before, header)
        rest = [entry.given(t.not_(enters))]
        if start := entry.given(enters):
            event, state = self._go_round(loop, theirs, start, grouped.trips)
            if state and event.loop:
                stays = event.loop.stays = goes_to(theirs.latches[0].block, header)
                self._come_again(event, state.given(stays))
                rest.append(state.given(t.not_(stays)))
        states = [state for state in rest if state]
        return merge(states, self.graph.live[self.side.cut(loop)]) if states else None

    def ways_on(self, node: Node, state: State, ways: list[Way]) -> list[Way]:
        """That a loop goes on within a group is a claim of its own, and no part of the others."""
        loop = self._within_group
        back = [way for way in ways if loop and way[0].target is loop.header]
        if not back:
            return ways
        self._add_event(None, None, state).claim = back[0][1]
        return [(back[0][0], t.TRUE)]

    def _come_again(self, event: Event, state: State | None) -> None:
        if state and event.loop:
            event.loop.again = self._add_event(event, None, state)

    def _go_round(
        self, loop: Loop[Node], kind: Hashable, entry: State, trips: int
    ) -> tuple[Event, State | None]:
        event = self._add_event(kind, None, entry)
        head = LoopHead(self.evaluator, loop, event.state, event.name)
        invariant, start = t.free(f"{event.name}, invariant", 1), head.any_state()
        start.guard, start.last = (*start.guard, invariant), event.number
        event.loop = PairedLoop(head, invariant, start, trips)
        state: State | None = start
        for left in reversed(range(trips)):
            if kind is not loop:
                self._within_group = loop if left else None
            state = state and self.trip(loop, state)
        return event, state

    def unpaired_loop(self, loop: Loop[Node], entry: State) -> None:
        """A loop that was deleted is passed over, if it has no events and is sure to end."""
        kinds = (step.kind for node in loop.blocks for step in node.steps)
        if not self.world.strategy.skips_loops or "event" in kinds:
            return super().unpaired_loop(loop, entry)
        self._skipped += 1
        head = LoopHead(self.evaluator, loop, entry, f"skipped loop {self._skipped}")
        start = head.any_state()
        events = len(self.events)
        again = self.trip(loop, start)
        if len(self.events) > events or (again and not self._ends(head, start, again)):
            raise UnmodelledError("a loop that is not seen to end")

    def _ends(self, head: LoopHead, start: State, again: State) -> bool:
        """Whether some unsigned measure falls on every trip."""
        for variable in filter(head.step_of, head.variables):
            old, new = start.values[variable], again.values[variable]
            origins = [t.const(0, old.width), t.const(1 << old.width - 1, old.width)]
            for origin in origins + head.limits(variable):
                for sign, less in ((1, 0), (-1, 1), (1, 1), (-1, 0)):
                    a, b = (
                        t.linear([(sign, x), (-sign, origin)], x.width, -less) for x in (old, new)
                    )
                    claim = t.implies(again.reached, t.ult(b, a))
                    if self.world.solver.is_valid(claim):
                        return True
        return False


def happen(event: Event, step: Step, state: State, side: Side) -> State:
    """The state after a call, on either side."""
    old = state.regions
    state.regions = side.world.memory.havoc(old, event.writes, event.name)
    side.note_types(old, state.regions, step)
    state.last = event.number
    if step.target:
        state.values[step.target] = event.result
    return state
