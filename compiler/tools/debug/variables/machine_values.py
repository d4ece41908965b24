"""Which values each register and spill slot holds, before each instruction of our own back end.

It knows nothing of the allocators. It names each value in the last code that is in SSA form, and
runs the allocated code on those names: a copy, a spill or a reload hands names on. A value stays
known after its last use, until something overwrites it.
"""

from collections.abc import Hashable

from compiler.analysis.bitsets import members
from compiler.analysis.cfg import reverse_postorder
from compiler.backend.machine.mir import MBlock, MFunction, MInstr, Slot

Name = Hashable
Contents = dict[int | Slot, frozenset[Name]]

_ZERO = "zero"


class MachineValues:
    """Make it before `phi-elim`, and call `follow` before `frame`."""

    def __init__(self, function: MFunction) -> None:
        self._function, self._machine = function, function.machine
        self._names: dict[int, Name] = {}  # of each virtual register
        self._defined: dict[MInstr, list[Name]] = {}
        self._copies: dict[int, int] = {}
        for block in function.blocks:
            self._name_values(block)
        self._phis = {
            block: [
                (
                    self._name(phi.defs[0]),
                    dict(zip(block.preds, map(self._name, phi.uses), strict=True)),
                )
                for phi in block.phis
            ]
            for block in function.blocks
        }
        self.of_value = {id_: self._name(register) for id_, register in function.values.items()}
        self.computed = {name for names in self._defined.values() for name in names}
        self.computed |= {name for phis in self._phis.values() for name, _ in phis}
        self.before: dict[int, Contents] = {}  # by the instruction's id

    def _name_values(self, block: MBlock) -> None:
        machine = self._machine
        real: dict[int, Name] = {}  # real registers carry values only within a block
        for instr in block.instrs:
            if instr.op in machine.moves:
                (target,), (source,) = instr.defs, instr.uses
                if target >= machine.first_virtual and source >= machine.first_virtual:
                    self._copies[target] = source
                elif target >= machine.first_virtual and source in real:
                    self._names[target] = real[source]
                elif target >= machine.first_virtual and source == machine.zero:
                    self._names[target] = _ZERO
                elif source in machine.arguments and block is self._function.blocks[0]:
                    self._names[target] = ("argument", source)
                real.pop(target, None)
                continue
            constant = machine.constant(instr)
            names: list[Name] = [constant or (instr.id, r) for r in instr.defs]
            self._defined[instr] = names
            for register, name in zip(instr.defs, names, strict=True):
                (self._names if register >= machine.first_virtual else real)[register] = name

    def _name(self, register: int) -> Name:
        while register in self._copies:
            register = self._copies[register]
        return _ZERO if register == self._machine.zero else self._names.get(register, register)

    def follow(self) -> None:
        order = reverse_postorder(self._function.blocks[0], lambda block: block.succs)
        arguments: Contents = {r: frozenset([("argument", r)]) for r in self._machine.arguments}
        if self._machine.zero is not None:
            arguments[self._machine.zero] = frozenset([_ZERO])
        at_ends: dict[MBlock, Contents] = {}
        preds: dict[MBlock, list[MBlock]] = {block: [] for block in order}
        for block in order:
            for succ in block.succs:
                preds[succ].append(block)
        at_starts: dict[MBlock, Contents] = {}
        pending = {order[0]}
        while pending:
            for block in order:
                if block not in pending:
                    continue
                pending.remove(block)
                edges = [
                    self._entering(block, p, at_ends[p], preds)
                    for p in preds[block]
                    if p in at_ends
                ]
                edges += [arguments] * (block is order[0])
                contents = _common(edges + ([at_starts[block]] if block in at_starts else []))
                if contents == at_starts.get(block):
                    continue
                at_starts[block] = contents
                for instr in block.instrs:
                    self.before[instr.id], contents = contents, self._after(instr, contents)
                at_ends[block] = contents
                pending.update(block.succs)

    def _entering(
        self, block: MBlock, pred: MBlock, contents: Contents, preds: dict[MBlock, list[MBlock]]
    ) -> Contents:
        """Whatever holds a phi's input at the end of an edge holds the phi from then on."""
        phis = self._phis.get(block)
        if not phis:
            return contents
        while pred not in self._phis:  # a block that was put on the edge
            pred = preds[pred][0]
        stale = {name for name, _ in phis}
        receivers: dict[Name, list[Name]] = {}
        for name, inputs in phis:
            receivers.setdefault(inputs.get(pred), []).append(name)
        return {
            place: names - stale | {phi for name in names for phi in receivers.get(name, ())}
            for place, names in contents.items()
        }

    def _after(self, instr: MInstr, before: Contents) -> Contents:
        machine, slot = self._machine, instr.spill_slot
        if not instr.defs and not slot and not instr.call:
            return before
        after, nothing = dict(before), frozenset[Name]()
        if instr.op in machine.moves:
            after[instr.defs[0]] = before.get(instr.uses[0], nothing)
        elif slot and instr.defs:
            after[instr.defs[0]] = before.get(slot, nothing)
        elif slot:
            after[slot] = before.get(instr.uses[1], nothing)
        else:
            if instr.call and instr.call.returns_twice:  # a `longjmp` may come from anywhere
                after = {}
            for register in members(instr.call.clobbers) if instr.call else ():
                after.pop(register, None)
            constant = machine.constant(instr)
            names = [constant] if constant else self._defined.get(instr, [None] * len(instr.defs))
            for register, name in zip(instr.defs, names, strict=True):
                after[register] = frozenset([name] if name else [])
        if machine.zero is not None:
            after[machine.zero] = frozenset([_ZERO])
        return after


def _common(all_contents: list[Contents]) -> Contents:
    first, *others = all_contents
    for other in others:
        first = {place: names & other[place] for place, names in first.items() if place in other}
    return {place: names for place, names in first.items() if names}
