"""What one step does to a state, and when it is defined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from compiler.ir.address import gep_terms
from compiler.ir.facts import Fact
from compiler.ir.nodes import Instr
from compiler.ir.types import I1, Type, is_aggregate
from compiler.ir.values import zero
from compiler.tools.prove import assumptions
from compiler.tools.prove.callers import USE_ALIASING
from compiler.tools.prove.formulas import operations
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.memory import ZEROS, Regions, anything
from compiler.tools.prove.formulas.objects import Footprint
from compiler.tools.prove.formulas.operations import Datum, any_value, leaves
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.symbolic.graph import Operand, Slot, Step, Variable
from compiler.tools.prove.symbolic.sides import Side
from compiler.tools.prove.symbolic.state import State


class Evaluator:
    def __init__(self, side: Side) -> None:
        self.side, self.world = side, side.world
        self.memory, self.layout = side.world.memory, side.world.layout

    def value(self, operand: Operand, state: State) -> Datum:
        if isinstance(operand, Variable):
            return state.values[operand]
        if isinstance(operand, Slot):
            return self.world.slots[operand.name]
        return self.world.constants[operand]

    def peek(self, operand: Operand, state: State, depth: int = 12) -> Datum:
        """A variable's value, or what its one definition would give if it ran now, or None."""
        if not isinstance(operand, Variable) or operand in state.values:
            return self.value(operand, state)
        if len(operand.definitions) != 1 or not depth:
            return None
        step = operand.definitions[0]
        if step.kind not in ("copy", "pure", "gep", "load"):
            return None
        operands = [self.peek(arg, state, depth - 1) for arg in step.args]
        return None if None in operands else self.perform(step, state, operands)

    def perform(self, step: Step, state: State, operands: list[Datum]) -> Datum:
        kind = step.kind
        if kind == "copy":
            return operands[0]
        if kind == "pure":
            return self._operate(step.instr, operands)
        if kind == "gep":
            return self._address(step.instr, operands)
        if kind == "load":
            fact = step.instr.fact if self.world.pair.stage in USE_ALIASING else None
            return self.load(state.regions, operands[0], step.row.type, fact)
        if kind == "store":
            old, type_ = state.regions, step.instr.args[0].type
            state.regions = self._store(old, operands[1], type_, operands[0])
            self.side.note_types(old, state.regions, step)
            return None
        write = self.memory.copy if kind == "memcpy" else self.memory.fill
        state.regions = write(
            state.regions, operands[0], t.resize(operands[2], space.bits), operands[1]
        )
        return None

    def defined_if(self, step: Step, state: State, operands: list[Datum]) -> Iterator[Term]:
        kind, allows, assumed = step.kind, self.memory.allows, self.world.assumed
        if kind == "pure":
            if (condition := operations.defined_if(step.instr, operands)) is not t.TRUE:
                assumed[assumptions.DIVISION] = None
                yield condition
            if self.side.is_before and self.world.is_lowered(step.instr):
                specified = operations.specified_if(step.instr, operands, self.layout)
                if specified and (condition := t.all_of(leaves(specified))) is not t.TRUE:
                    assumed[assumptions.LANES] = None
                    yield condition
        elif kind in ("load", "store"):
            assumed[assumptions.OBJECTS] = None
            type_ = step.row.type if kind == "load" else step.instr.args[0].type
            size = t.const(self.layout.store_size(type_), space.bits)
            yield allows(operands[-1], size, writing=kind == "store")
            if self.side.is_before and kind == "load" and type_ is I1:
                assumed[assumptions.BOOLEANS] = None
                yield t.ult(self.memory.load(state.regions, operands[0], 1), t.const(2, 8))
        elif kind in ("memcpy", "memset"):
            assumed[assumptions.OBJECTS] = None
            length = t.resize(operands[2], space.bits)
            yield allows(operands[0], length, writing=True)
            if kind == "memcpy":
                yield allows(operands[1], length, writing=False)
            if isinstance(step.row, Instr) and step.row.intrinsic == "memcpy":
                yield self._may_copy(operands[0], operands[1], length)

    def _may_copy(self, target: Term, source: Term, length: Term) -> Term:
        """The two ranges of a `memcpy` are the same, or do not overlap."""
        inside = self.memory.inside
        overlap = t.or_(inside(target, source, length), inside(source, target, length))
        return t.or_(t.not_(overlap), t.eq(target, source))

    def make_slot(self, step: Step, state: State, made: Counter[str]) -> Datum:
        """A new slot holds anything. Of the earlier function's, we may choose what that is."""
        slot = step.args[0]
        assert isinstance(slot, Slot)
        made[slot.name] += 1
        name = f"{slot.name} made {made[slot.name]}"
        is_zero = self.side.is_before and slot.name not in self.world.paired_slots
        if step.target:
            zeros = self.world.constants[zero(slot.type)]
            return zeros if is_zero else any_value(name, slot.type, self.layout)
        address = self.world.slots[slot.name]
        if slot.name in state.regions:
            state.regions = state.regions | {slot.name: ZEROS if is_zero else anything(name)}
        elif is_zero:
            size = t.const(self.layout.size(slot.type), space.bits)
            state.regions = self.memory.fill(state.regions, address, size, t.const(0, 8))
        else:
            state.regions = self.memory.havoc(state.regions, Footprint((address,)), name)
        return None

    def _operate(self, instr: Instr, operands: list[Datum]) -> Datum:
        value = operations.operate(instr, operands, self.layout)
        specified = operations.specified_if(instr, operands, self.layout)
        if specified is None or all(term is t.TRUE for term in leaves(specified)):
            return value
        # Out of range an engine gives some value. Of the earlier function we may choose which,
        # and where a pass has folded or lowered the operation, it chose that of the meaning.
        if self.side.is_before and not self.world.keeps(instr):
            is_folded = all(term.op == "const" for term in leaves(specified))
            if is_folded or self.world.is_lowered(instr):
                return value
        name = instr.intrinsic or instr.op.name

        def one_lane(in_range: Term, lane: Term, *inputs: Term) -> Term:
            return t.ite(in_range, lane, t.free(f"some {name}", lane.width, *inputs))

        if isinstance(specified, Term) and isinstance(operands[0], tuple):  # it picks one lane
            whole = t.concat(leaves(value))
            some = one_lane(specified, whole, *(t.concat(leaves(each)) for each in operands))
            return operations.from_bits(instr.type, some)
        return operations.by_lane(one_lane, [specified, value, *operands])

    def _address(self, gep: Instr, operands: list[Datum]) -> Term:
        constant, scaled = gep_terms(self.layout, gep.element, gep.args[1:])
        values = dict(zip(gep.args, operands, strict=True))
        parts = [(stride, t.resize(values[i], space.bits, is_signed=True)) for i, stride in scaled]
        return t.offset(operands[0], t.linear(parts, space.bits, constant))

    def load(self, regions: Regions, address: Term, type_: Type, fact: Fact | None = None) -> Datum:
        if is_aggregate(type_):
            return tuple(
                self.load(regions, t.offset(address, self.layout.offset(type_, index)), member)
                for index, member in enumerate(operations.members(type_))
            )
        where = regions, address, self.layout.store_size(type_)
        bits = self.world.types.load(*where, fact) if fact else self.memory.load(*where)
        return operations.from_bits(type_, t.resize(bits, operations.width_of(type_, self.layout)))

    def _store(self, regions: Regions, address: Term, type_: Type, value: Datum) -> Regions:
        """Padding and spare bits become zero, as on the interpreter."""
        size = self.layout.store_size(type_)
        if not is_aggregate(type_):
            return self.memory.store(regions, address, t.resize(t.concat(leaves(value)), 8 * size))
        members = operations.members(type_)
        if sum(map(self.layout.store_size, members)) < size:
            regions = self.memory.fill(regions, address, t.const(size, space.bits), t.const(0, 8))
        for index, member in enumerate(members):
            at = t.offset(address, self.layout.offset(type_, index))
            regions = self._store(regions, at, member, value[index])
        return regions
