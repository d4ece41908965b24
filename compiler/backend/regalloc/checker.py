"""Checks an allocation by running it on names instead of numbers, as regalloc2's checker does.

It knows nothing of intervals or allocators. It remembers the code as it was on virtual registers,
then follows the allocated code and tracks which virtual registers each real register and spill slot
holds on every path. Each operand must find its value where it looks for it. At a call that may
collect, a pointer that no root lists is forgotten, so that its next use fails. A register,
a copy or a spill of the wrong register class fails too.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from compiler.analysis.bitsets import members
from compiler.analysis.cfg import reverse_postorder
from compiler.backend.machine.liveness import Liveness
from compiler.backend.machine.mir import MBlock, MFunction, MInstr, Slot

Name = Hashable  # a register of the code before allocation, or a constant
Location = int | Slot
Facts = frozenset[tuple[Location, Name]]


class AllocationError(Exception):
    """The allocated code does not compute what the code before allocation did."""


class _Original(NamedTuple):
    instr: MInstr
    defs: tuple[Name, ...]
    uses: tuple[Name, ...]
    registers: tuple[int, ...]  # its defs and uses, with constants still in their registers


class _Contents:
    """Which names each location holds, and the other way round."""

    def __init__(self, facts: Facts) -> None:
        self.names: dict[Location, set[Name]] = {}
        self.locations: dict[Name, set[Location]] = {}
        for location, name in facts:
            self.add(location, name)

    def add(self, location: Location, name: Name) -> None:
        self.names.setdefault(location, set()).add(name)
        self.locations.setdefault(name, set()).add(location)

    def forget(self, name: Name) -> None:
        for location in self.locations.pop(name, ()):
            self.names[location].remove(name)

    def overwrite(self, location: Location, names: Iterable[Name] = ()) -> None:
        names = list(names)
        for name in self.names.pop(location, ()):
            self.locations[name].remove(location)
        for name in names:
            self.add(location, name)

    def move(self, target: Location, source: Location) -> None:
        self.overwrite(target, self.names.get(source, ()))

    def alias(self, new: Name, old: Name) -> None:
        """A copy in the original code: whatever holds `old` now holds `new` as well."""
        if new != old:
            self.forget(new)
            for location in list(self.locations.get(old, ())):
                self.add(location, new)


class Checker:
    """Make it before allocation; `check` it afterwards, and after any pass on the spill code."""

    def __init__(self, function: MFunction) -> None:
        self.function = function
        self.machine = machine = function.machine
        definitions: dict[int, list[MInstr]] = {}
        for block in function.blocks:
            for instr in block.instrs:
                for register in instr.defs:
                    definitions.setdefault(register, []).append(instr)
        # Any register that holds the right number will do, however it got there.
        constants = {
            register: name
            for register, instrs in definitions.items()
            if register >= machine.first_virtual
            and len(instrs) == 1
            and (name := machine.constant(instrs[0]))
        }
        self.originals = {
            block: [
                _Original(
                    instr,
                    instr.defs,
                    tuple(constants.get(use, use) for use in instr.uses),
                    instr.defs + instr.uses,
                )
                for instr in block.instrs
                if not (instr.defs and instr.defs[0] in constants)
            ]
            for block in function.blocks
        }
        liveness = Liveness(function)
        # The other real registers only carry arguments, which never leave their block.
        reserved = (machine.zero, machine.stack_pointer, machine.frame_pointer, machine.scratch)
        self.wanted: dict[MBlock, set[Name]] = {
            block: {*reserved, *(constants.get(r, r) for r in liveness.named(bits))}
            for block, bits in liveness.live_in.items()
        }

    def check(self) -> None:
        order = reverse_postorder(self.function.blocks[0], lambda block: block.succs)
        real = range(self.machine.first_virtual)
        at_start: dict[MBlock, Facts] = {order[0]: frozenset((r, r) for r in real)}
        stale = {order[0]}
        while stale:
            for block in order:
                if block not in stale:
                    continue
                stale.remove(block)
                contents = self._run(block, _Contents(at_start[block]))
                for succ in block.succs:
                    names = self.wanted.get(succ, contents.locations)
                    facts = frozenset(
                        (at, n) for n in names for at in contents.locations.get(n, ())
                    )
                    facts &= at_start.get(succ, facts)
                    if facts != at_start.get(succ):
                        at_start[succ] = facts
                        stale.add(succ)

    def _run(self, block: MBlock, contents: _Contents) -> _Contents:
        originals = self.originals.get(block, [])
        place = {original.instr: index for index, original in enumerate(originals)}
        done = 0
        for instr in block.instrs:
            if instr not in place:
                self._run_added(instr, contents)
                continue
            for missing in originals[done : place[instr]]:
                if missing.instr.op not in self.machine.moves:
                    raise self._error(missing.instr, "this instruction was lost")
                contents.alias(missing.defs[0], missing.uses[0])
            done = place[instr] + 1
            self._run_original(originals[done - 1], contents)
        return contents

    def _run_added(self, instr: MInstr, contents: _Contents) -> None:
        if constant := self.machine.constant(instr):
            contents.overwrite(instr.defs[0], [constant])
        elif instr.op in self.machine.moves:
            self._run_move(instr, contents)
        elif slot := instr.spill_slot:
            self._run_spill_code(instr, slot, contents)
        elif instr.op != self.machine.jump:
            raise self._error(instr, "an allocator may add only moves, spills and constants")

    def _run_move(self, instr: MInstr, contents: _Contents) -> None:
        target, value = (self.function.classes[r] for r in instr.defs + instr.uses)
        if target is not value or instr.op != target.move:
            raise self._error(instr, f"it cannot copy from class {value.name} to {target.name}")
        contents.move(instr.defs[0], instr.uses[0])

    def _run_spill_code(self, instr: MInstr, slot: Slot, contents: _Contents) -> None:
        register = instr.defs[0] if instr.defs else instr.uses[1]
        own = self.function.classes[register]
        if instr.op != (own.load if instr.defs else own.store) or slot.size != own.size:
            raise self._error(instr, f"its opcode or {slot.name} does not suit class {own.name}")
        if instr.defs:
            contents.move(register, slot)
        else:
            contents.move(slot, register)

    def _run_original(self, original: _Original, contents: _Contents) -> None:
        instr, classes = original.instr, self.function.classes
        first_virtual = self.machine.first_virtual
        for old, new in zip(original.registers, instr.defs + instr.uses, strict=True):
            suits = new == old if old < first_virtual else classes[new] is classes[old]
            if new >= first_virtual or not suits:
                raise self._error(instr, f"{self._spell(old)} is not in a register that it may use")
        for name, register in zip(original.uses, instr.uses, strict=True):
            if register not in contents.locations.get(name, ()):
                raise self._error(
                    instr, f"{self._spell(register)} may not hold {self._spell(name)}"
                )
        if instr.op in self.machine.moves:
            self._run_move(instr, contents)
            contents.alias(original.defs[0], original.uses[0])
            return
        if instr.call:
            for register in members(instr.call.clobbers):
                contents.overwrite(register)
            if instr.call.collects:
                seen = {n for root, _ in instr.call.roots for n in contents.names.get(root, ())}
                for pointer in (self.function.pointers & contents.locations.keys()) - seen:
                    contents.forget(pointer)
        for name, register in zip(original.defs, instr.defs, strict=True):
            contents.forget(name)
            contents.overwrite(register, [name])

    def _spell(self, name: Name) -> str:
        return self.function.names[name] if isinstance(name, int) else "its constant"

    def _error(self, instr: MInstr, message: str) -> AllocationError:
        return AllocationError(f"in {self.function.name}, `{instr.op}` #{instr.id}: {message}")
