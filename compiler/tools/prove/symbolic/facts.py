"""When the facts of ir/facts.py are true. The earlier side assumes that; the later side owes it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from compiler.ir.facts import HOLDS, NO_WRAP, NOT_NULL, Fact
from compiler.ir.nodes import Instr
from compiler.ir.types import Type
from compiler.ir.values import ConstInt
from compiler.tools.prove import assumptions
from compiler.tools.prove.callers import USE_ALIASING
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.operations import Datum, does_not_wrap
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.symbolic.graph import Operand, Step
from compiler.tools.prove.symbolic.sides import Side
from compiler.tools.prove.symbolic.state import State

Condition = tuple[str, Term]  # as an assumption in words, and as a formula


class _Array(NamedTuple):
    start: Term
    size: int
    element_size: int


class Facts:
    def __init__(self, side: Side, value: Callable[[Operand, State], Datum]) -> None:
        self._side, self._world, self._value = side, side.world, value
        # An address may reach an access by way of a call or of memory, which a pass then removes.
        self._elements: dict[Term, tuple[Type, list[_Array]]] = {}

    def conditions(
        self, step: Step, state: State, operands: list[Datum], result: Datum
    ) -> Iterator[Condition]:
        """`state` is that after the step."""
        if not (self._side.is_before or self._world.pair.stage):
            return  # two programs are compared by what they do, and no pass has stated these
        if step.kind == "copy" or not isinstance(instr := step.row, Instr):
            return
        if step.kind == "pure":
            if instr.fact is NO_WRAP:
                yield assumptions.EXACT, does_not_wrap(instr.op, *operands)
        elif step.kind == "gep":
            if self._side.is_before:
                self._note_address(instr, operands[0], result)
            if instr.fact is NOT_NULL:
                yield assumptions.REFERENCES, t.not_(t.eq(result, t.const(0, space.bits)))
        else:
            yield from self._in_arrays(step, state, operands)
            if instr.fact and instr.fact.name == HOLDS:
                yield from self._typed(step, instr.fact, state, operands[-1])

    def _note_address(self, gep: Instr, base: Term, address: Term) -> None:
        """It is an array's element only if every `getelementptr` that has given it says so."""
        if address is base and base not in self._elements:
            return
        type_, arrays = self._elements.get(base, (gep.element, []))
        if address is not base and not assumptions.descends(gep, type_):
            arrays = []
        reached, size = assumptions.type_reached(gep), self._world.layout.size
        if assumptions.is_marked(gep) and not isinstance(gep.args[2], ConstInt):
            arrays = [*arrays, _Array(base, size(gep.element), size(reached))]
        if address in self._elements:
            arrays = [array for array in arrays if array in self._elements[address][1]]
        self._elements[address] = reached, arrays

    def _in_arrays(self, step: Step, state: State, operands: list[Datum]) -> Iterator[Condition]:
        first = int(step.kind in ("memcpy", "memset"))  # the step leaves the callee out
        for position, size in assumptions.accessed(step.instr):
            address = operands[position - first]
            _, noted = self._elements.get(address, (None, []))
            arrays = [(array.start, array.size) for array in noted if size <= array.element_size]
            arrays += [
                (self._value(start, state), length)
                for at, start, length in step.arrays
                if at == position
            ]
            for start, length in arrays:
                inside = t.ult(t.sub(address, start), t.const(length - size + 1, space.bits))
                yield assumptions.FIELDS, inside if size <= length else t.FALSE

    def _typed(self, step: Step, fact: Fact, state: State, address: Term) -> Iterator[Condition]:
        world, ((_, size),) = self._world, assumptions.accessed(step.instr)
        objects = world.objects
        is_private = all(objects.of(base).region for base in objects.arms(address))
        # Callers see these bytes too. The later side may give them a type only where the earlier
        # does, and nothing else tells it this unknown predicate. But copy-elide moves accesses.
        if not is_private and world.pair.stage not in ("", "copy-elide"):
            yield assumptions.TYPES, t.free(f"{step.kind} {size}{fact.text}", 1, address)
        if step.kind == "load" and world.pair.stage in USE_ALIASING:
            yield assumptions.TYPES, world.types.allows(state.regions, address, size, fact)
