"""Sets the two sides up in one world: the same arguments, memory and addresses."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from compiler.analysis.effects import is_allocation
from compiler.analysis.loops import Loop
from compiler.analysis.ranges import Ranges
from compiler.ir.nodes import Function, Instr, Param
from compiler.ir.types import PTR, IntType, VectorType
from compiler.ir.values import Constant
from compiler.tools.prove.callers import USE_ALIASING, CallerFacts
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.memory import Memory, Regions, anything
from compiler.tools.prove.formulas.objects import SHARED, Base, Footprint, Objects
from compiler.tools.prove.formulas.operations import Datum, any_value, equal
from compiler.tools.prove.formulas.solver import Solver
from compiler.tools.prove.formulas.stored_types import StoredTypes, Types
from compiler.tools.prove.formulas.symbols import Constants
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.symbolic.effects import ESCAPED, GLOBALS, Effects, Summary
from compiler.tools.prove.symbolic.graph import Graph, Node, Slot, Step, ancestor
from compiler.tools.prove.symbolic.pairing import Plans, pair_by_origins, pair_by_shape, pair_slots
from compiler.tools.prove.symbolic.state import Guard
from compiler.tools.prove.verdicts import UnmodelledError
from compiler.trace.rows import Origin

INITIAL = "memory on entry"
_LOWERING = frozenset({"swar-rewrite", "swar-legalize", "legalize"})


class Strategy(NamedTuple):
    inline: frozenset[str] = frozenset()  # the callees to inline, on both sides
    depth: int = 0  # of recursion to inline
    pairs_loops: bool = True
    skips_loops: bool = False  # of the earlier side that have no partner, instead of unrolling
    bound: int = 2  # on the trips of a loop that has no partner
    certain_steps: int = 6000  # to spend on trips that no input avoids, beyond the bound
    uses_facts: bool = False  # from callers
    is_thorough: bool = False  # proposes invariants that ids and origins do not suggest


@dataclass
class Side:
    world: World
    graph: Graph
    effects: Effects
    plans: Plans
    is_before: bool

    def cut(self, loop: Loop[Node]) -> Node:
        return self.plans[loop].cut if loop in self.plans else loop.header

    def note_types(self, old: Regions, new: Regions, step: Step) -> None:
        """The step made the writes that lie between the two."""
        if self.world.pair.stage in USE_ALIASING:
            types: Types = {(each, None) for each in self.effects.stored_types(step)}
            self.world.types.note(old, new, types, self.is_before)


class World:
    def __init__(self, pair: Pair, strategy: Strategy, solver: Solver) -> None:
        self.pair, self.strategy, self.solver = pair, strategy, solver
        self.layout = pair.before.module.layout
        self.objects = Objects()
        self.memory = Memory(self.objects)
        self.types = StoredTypes(self.memory)
        self.initial_memory = anything(INITIAL)
        self.assumed = dict.fromkeys(pair.assumed)
        self.ranges: dict[Function, Ranges] = {}  # only to propose invariants
        solver.facts, solver.expand = self.objects.facts, self.memory.expand

        a = Graph(pair.before, strategy.inline, strategy.depth)
        wrapped = {pair.after.name} if pair.entry is not pair.after else set()
        b = Graph(pair.entry, strategy.inline | wrapped, strategy.depth)
        plans: tuple[Plans, Plans] = ({}, {})
        if strategy.pairs_loops:
            plans = pair_by_origins(a, b, pair.stage) if pair.stage else pair_by_shape(a, b)
        self.before = Side(self, a, pair.effects[0], plans[0], is_before=True)
        self.after = Side(self, b, pair.effects[1], plans[1], is_before=False)
        self._kept = {_operation(step.instr) for step in b.steps() if step.kind == "pure"}

        partners = pair_slots(a, b, self.layout, bool(pair.stage))
        self._settle(partners)
        self.paired_slots = {slot.name for slot in partners}
        self.slots: dict[str, Term] = {}
        self.regions: list[str] = []
        summaries = [side.effects.of_graph(side.graph) for side in (self.before, self.after)]
        escaped_params = self._place_slots(summaries)
        self._escaped = {root for summary in summaries for root in summary.escapes}

        hidden = pair.effects[0].hidden_globals & pair.effects[1].hidden_globals
        self.constants = Constants(pair.pages, self.memory, self.layout, hidden)
        for name in sorted(hidden):  # what a call may touch depends on them all
            self.constants[pair.before.module.globals[name]]
        self.facts = facts = pair.facts if strategy.uses_facts else CallerFacts()
        self.arguments = [
            self._argument(at, param, facts, at in escaped_params)
            for at, param in enumerate(pair.before.params)
        ]
        self.premises = self._premises(facts)
        self.assumed |= dict.fromkeys(facts.sentences())

    def keeps(self, instr: Instr) -> bool:
        """Whether the later side still has this operation, or a copy of it."""
        return _operation(instr) in self._kept

    def is_lowered(self, instr: Instr) -> bool:
        """Whether the stage turned this operation on a vector or an odd integer into others."""
        type_ = instr.args[0].type
        is_odd = isinstance(type_, IntType) and type_.bits not in (8, 16, 32, 64)
        is_illegal = is_odd or isinstance(type_, VectorType)
        return self.pair.stage in _LOWERING and is_illegal and not self.keeps(instr)

    def footprint(self, pointers: Iterable[Term | str]) -> Footprint:
        listed = list(pointers)
        bases = [arm for p in listed if isinstance(p, Term) for arm in self.objects.arms(p)]
        everything = GLOBALS in listed
        return Footprint(tuple(dict.fromkeys(bases)), everything or ESCAPED in listed, everything)

    def _settle(self, partners: dict[Slot, Slot]) -> None:
        a, b = self.before.graph, self.after.graph
        for number, slot in enumerate(b.slots + a.slots):
            slot.name = partners[slot].name if slot in partners else f"slot {number}"
        others = partners | {theirs: ours for ours, theirs in partners.items()}
        once = {s for g in (a, b) for s in g.slots if s.made_at not in g.forest.innermost}
        # What a slot held the last time is one of the things that a new one may hold.
        once |= {ours for ours, theirs in partners.items() if theirs in once}
        for graph in (a, b):
            promoted = [
                slot
                for slot in graph.slots
                if slot.is_plain and (other := others.get(slot, slot)).is_plain
                if other.type is slot.type
            ]
            graph.settle(promoted, {slot: None for slot in graph.slots if slot in once})
        if not self.pair.stage:
            self._end_slots(others)

    def _end_slots(self, others: dict[Slot, Slot]) -> None:
        """Once an inlined callee has returned, the later side may not rely on what its slots held.

        A partner that ends too is given the same new bytes, so that the two memories still agree.
        """
        a, b = self.before.graph, self.after.graph
        for slot in b.slots:
            if slot.variable or slot.ends_at is b.exit:
                continue
            other = others.get(slot)
            for each in (slot, other) if other and other.ends_at is not a.exit else (slot,):
                each.ends_at.steps.insert(0, Step("fresh", each.row, None, [each]))

    def is_private_allocation(self, step: Step) -> bool:
        """Whether it runs once, and no pointer to its object escapes, on either side."""
        return is_allocation(step.instr) and ancestor(step.row) not in self._shared_allocations

    @cached_property
    def _shared_allocations(self) -> set[Origin]:
        return {
            ancestor(step.row)
            for graph in (self.before.graph, self.after.graph)
            for node in graph.nodes
            for step in node.steps
            if step.kind == "event" and is_allocation(step.instr)
            if step in self._escaped or node in graph.forest.innermost or not self.pair.stage
        }

    def _place_slots(self, summaries: list[Summary]) -> set[int]:
        """Returns the positions of the parameters that escape."""
        leaked = [root for summary in summaries for root in (*summary.escapes, *summary.mixed)]
        shared = {root.name for root in leaked if isinstance(root, Slot)}
        for slot in self.after.graph.slots + self.before.graph.slots:
            if slot.variable or slot.name in self.slots:
                continue
            region = SHARED if slot.name in shared else slot.name
            if len(self.slots) == len(space.slots):
                raise UnmodelledError("so many variables in memory")
            base = Base("slot", space.slots[len(self.slots)], self.layout.size(slot.type), region)
            self.slots[slot.name] = self.objects.declare(slot.name, base, slot.align)
            self.regions += [region] if region else []
        return {root for root in leaked if isinstance(root, int)}

    def _argument(self, at: int, param: Param, facts: CallerFacts, escapes: bool) -> Datum:
        if param in facts.constants:
            return self.constants[facts.constants[param]]
        if param.type is not PTR:
            return any_value(f"argument {at}", param.type, self.layout)
        is_hidden = param in facts.hidden and not escapes
        base = Base("parameter", hidden=is_hidden, is_local=param in facts.local)
        return self.objects.declare(f"argument {at}", base)

    def _premises(self, facts: CallerFacts) -> Guard:
        values = dict(zip(self.pair.before.params, self.arguments, strict=True))
        premises = []
        for param, other in facts.apart:
            theirs = self.constants[other] if isinstance(other, Constant) else values[other]
            self.objects.apart.add(frozenset((values[param], theirs)))
            premises.append(
                t.not_(equal(self.objects.page(values[param]), self.objects.page(theirs)))
            )
        for param, (low, high) in facts.ranges.items():
            value = values[param]
            premises += [
                t.sle(t.const(low, value.width), value),
                t.sle(value, t.const(high, value.width)),
            ]
        extents = {p: self.layout.size(p.attrs.sret) for p in values if p.attrs.sret}
        for param, size in (extents | facts.extents).items():
            writing = param in extents or param in facts.writable
            if param not in facts.extents:
                self.assumed[f"Callers pass at least {size} writable bytes at {param.ref}"] = None
            premises.append(
                self.memory.allows(values[param], t.const(size, space.bits), writing=writing)
            )
        whole = t.all_of(premises)
        return () if whole is t.TRUE else (whole,)


def _operation(instr: Instr) -> object:
    return ancestor(instr), instr.op, instr.args[0].type
