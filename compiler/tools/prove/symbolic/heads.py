"""The state at a loop's cut after any number of trips: what the loop may change holds anything."""

from __future__ import annotations

from typing import NamedTuple

from compiler.analysis.loops import Loop
from compiler.ir.facts import Fact
from compiler.ir.ops import Op
from compiler.ir.types import PTR
from compiler.tools.prove.callers import USE_ALIASING
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.memory import Cell, Regions
from compiler.tools.prove.formulas.objects import Base, Footprint
from compiler.tools.prove.formulas.operations import Datum, any_value, leaves
from compiler.tools.prove.formulas.stored_types import Types
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.symbolic.effects import ESCAPED, derived_from
from compiler.tools.prove.symbolic.evaluation import Evaluator
from compiler.tools.prove.symbolic.graph import Node, Operand, Step, Variable
from compiler.tools.prove.symbolic.state import State
from compiler.tools.prove.verdicts import UnmodelledError

_LARGEST_CELL = 64  # bytes
_MOST_CELLS = 48


class Writes(NamedTuple):
    """What a loop may write: whole objects, and cells whose addresses are the same on each trip."""

    objects: Footprint
    cells: list[Cell]


class LoopHead:
    def __init__(self, evaluator: Evaluator, loop: Loop[Node], entry: State, name: str) -> None:
        self.evaluator, self.loop, self.entry, self.name = evaluator, loop, entry, name
        self.world = evaluator.world
        self.steps = [step for node in loop.blocks for step in node.all_steps()]
        self.definitions: dict[Variable, list[Step]] = {}
        for step in self.steps:
            if step.target:
                self.definitions.setdefault(step.target, []).append(step)
        self.variables = [variable for variable in entry.values if variable in self.definitions]
        self._invariant: dict[Operand, bool] = {}
        self._cells: dict[Step, Cell] = {}  # of the stores that have one
        self.writes = self._writes()

    def is_invariant(self, operand: Operand) -> bool:
        if not isinstance(operand, Variable) or operand not in self.definitions:
            return True
        if operand not in self._invariant:
            step = operand.definitions[0]
            self._invariant[operand] = False
            self._invariant[operand] = (
                operand not in self.entry.values
                and len(operand.definitions) == 1
                and step.kind in ("copy", "pure", "gep")
                and all(map(self.is_invariant, step.args))
            )
        return self._invariant[operand]

    def any_state(self) -> State:
        state = self.entry.copy()
        state.values |= {variable: self.any_value(variable) for variable in self.variables}
        state.regions = self.any_memory(state.regions, self.writes)
        return state

    def any_memory(self, regions: Regions, writes: Writes) -> Regions:
        memory, old = self.world.memory, regions
        regions = memory.havoc(regions, writes.objects, self.name)
        self._note_types(old, regions, None)
        for cell in writes.cells:
            old, regions = regions, memory.store(regions, cell[0], self.cell_value(cell))
            self._note_types(old, regions, cell)
        return regions

    def _note_types(self, old: Regions, new: Regions, cell: Cell | None) -> None:
        """As what the loop stores to which objects: in one cell, or else outside them all."""
        if self.world.pair.stage not in USE_ALIASING:
            return
        side = self.evaluator.side
        pointers: dict[Fact | None, list[Operand | str]] = {}
        for step in self.steps:
            for stored in side.effects.stored_types(step) if self._cells.get(step) == cell else ():
                pointers.setdefault(stored, []).extend(side.effects.touched(step)[1])
        types: Types = {(k, self.world.footprint(self._sources(pointers[k]))) for k in pointers}
        self.world.types.note(old, new, types, side.is_before)

    def cell_value(self, cell: Cell) -> Term:
        return t.free(f"{self.name}, cell {cell[0].id}", 8 * cell[1])

    def any_value(self, variable: Variable) -> Datum:
        name = f"{self.name}, variable {self.variables.index(variable)}"
        value = any_value(name, variable.type, self.world.layout)
        if variable.type is not PTR:
            return value
        if base := self.base_of(variable):
            return t.offset(base, value)
        return self.world.objects.declare(name, Base("any"))

    def rebased(self, variable: Variable, value: Datum) -> Datum:
        """The same value, but a pointer gets the base that the variable is known to have."""
        if variable.type is not PTR:
            return value
        base = self.base_of(variable)
        return t.offset(base, t.sub(value, base)) if base else value

    def base_of(self, variable: Variable) -> Term | None:
        """The one base that a pointer has on every trip, if it has."""
        objects, sources = self.world.objects, self._sources([variable])
        footprint = self.world.footprint(sources)
        if not footprint.unknown and len(footprint.bases) == 1:
            return footprint.bases[0]
        if any(objects.of(base).region for base in footprint.bases):
            raise UnmodelledError("a pointer that moves from slot to slot in a loop")
        return None

    def step_of(self, variable: Variable) -> Term | None:
        """What each trip adds to a variable, if that seems not to depend on it. Only a guess."""
        steps, start = self.definitions[variable], self.entry.values[variable]
        if not isinstance(start, Term) or any(step.kind != "copy" for step in steps):
            return None
        probe, state = self._probed(variable)
        following = self.evaluator.peek(steps[-1].args[0], state)
        step = t.sub(following, probe) if following else probe
        return None if probe in t.cone(leaves(step)) else step

    def limits(self, variable: Variable) -> list[Term]:
        """The values, the same on each trip, that the loop compares the variable with."""
        probe, state = self._probed(variable)
        found: dict[Term, None] = {}
        for step in self.steps:
            if step.kind == "pure" and step.instr.op is Op.ICMP:
                for moving, fixed in (step.args, step.args[::-1]):
                    value = self.is_invariant(fixed) and self.evaluator.peek(moving, state)
                    if isinstance(value, Term) and (value is probe or probe in value.args):
                        found[self.evaluator.peek(fixed, state)] = None
        return [limit for limit in found if limit and limit.width == probe.width]

    def _probed(self, variable: Variable) -> tuple[Term, State]:
        """The state on entry, but with a variable that stands out in what is computed from it."""
        probe, state = t.free("probe", self.entry.values[variable].width), self.entry.copy()
        state.values[variable] = probe
        return probe, state

    def _sources(self, pointers: list[Operand | str]) -> list[Term | str]:
        """The pointers on entry from which these may be computed."""
        found: list[Term | str] = []
        pending, seen = list(pointers), set(pointers)
        while pending:
            pointer = pending.pop()
            if isinstance(pointer, str):
                found.append(pointer)
                continue
            if not isinstance(pointer, Variable) or pointer in self.entry.values:
                found.append(self.evaluator.value(pointer, self.entry))
            for step in self.definitions.get(pointer, ()) if isinstance(pointer, Variable) else ():
                sources = derived_from(step)
                new = [p for p in ([ESCAPED] if sources is None else sources) if p not in seen]
                seen.update(new)
                pending += new
        return found

    def _writes(self) -> Writes:
        cells: dict[Cell, None] = {}
        pointers: list[Operand | str] = []
        for step in self.steps:
            is_cell = step.kind == "store" and self.is_invariant(step.args[1])
            address = self.evaluator.peek(step.args[1], self.entry) if is_cell else None
            size = self.world.layout.store_size(step.instr.args[0].type) if address else 0
            if address and 0 < size <= _LARGEST_CELL and len(cells) < _MOST_CELLS:
                cells[address, size], self._cells[step] = None, (address, size)
            else:
                pointers += self.evaluator.side.effects.touched(step)[1]
        return Writes(self.world.footprint(self._sources(pointers)), list(cells))
