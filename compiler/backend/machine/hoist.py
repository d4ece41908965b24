"""Compute once what instruction selection repeats: constants, addresses and scaled indices.

Before:
    .L0.loop:
      ...
      li %34, 5000    <- too large for an `addi`, and built on every iteration
      add %next, %x, %34

After:
      li %34, 5000    <- built once
      ...
    .L0.loop:
      ...
      add %next, %x, %34

Constants and addresses leave every loop that runs them more often than it is entered. That is safe
to overdo: an allocator that runs short of registers builds them again where they are used.
"""

from compiler.analysis.loops import Loop
from compiler.backend.machine.mir import MBlock, MFunction, MInstr, rename_uses

Key = tuple[object, ...]

_MAX_REUSE = 1000  # instructions; saving one is not worth holding a register for longer than this


def hoist(function: MFunction) -> None:
    _Hoister(function).run()


class _Hoister:
    def __init__(self, function: MFunction) -> None:
        self.function = function
        self.machine = machine = function.machine
        self.tree = function.dominators
        self.innermost = function.loops.innermost
        self.calling: set[Loop[MBlock]] = set()  # the loops that usually make a call
        for block in self.innermost:
            if block.cold or not any(instr.op == machine.call for instr in block.instrs):
                continue
            loop: Loop[MBlock] | None = self.innermost[block]
            while loop and loop not in self.calling:
                self.calling.add(loop)
                loop = loop.parent
        self.defined_in: dict[int, MBlock] = {}
        self.known: dict[Key, tuple[int, int]] = {}  # a register, and its instruction's position
        self.hoisted: dict[tuple[MBlock, Key], int] = {}
        self.same: dict[int, int] = {}
        self.position = self.last_call = 0

    def run(self) -> None:
        function, machine = self.function, self.machine
        # A constant that goes to a phi stays: sharing it would only replace it by a copy.
        phi_inputs = {use for block in function.blocks for phi in block.phis for use in phi.uses}
        for block in function.blocks:
            for phi in block.phis:
                self.defined_in[phi.defs[0]] = block
            kept = []
            for instr in block.instrs:
                self.position += 1
                rename_uses(instr, self.same)
                if instr.defs and instr.defs[0] >= machine.first_virtual:
                    self.defined_in[instr.defs[0]] = block
                    movable = instr.op in machine.pure_ops and instr.defs[0] not in phi_inputs
                    if movable and self._hoist_or_reuse(instr, block):
                        continue
                elif instr.op == machine.call:
                    self.last_call = self.position
                kept.append(instr)
            block.instrs = kept
        function.finish_renaming(self.same)

    def _hoist_or_reuse(self, instr: MInstr, block: MBlock) -> bool:
        result = instr.defs[0]
        key = (instr.op, instr.uses, instr.imm, instr.symbol, instr.slot)
        loop = self.innermost.get(block)
        target = self._best_place(instr, block, loop) if loop else None
        if target:
            known = self.hoisted.setdefault((target, key), result)
            if known == result:
                target.insert_before_exit([instr])
                self.defined_in[result] = target
                self.function.remark(instr, "moved out of the loop, in which it never changes")
                return True
        else:
            known, position = self.known.get(key, (result, 0))
            # Reuse across a call would need a callee-saved register or a spill.
            is_recent = position > max(self.last_call, self.position - _MAX_REUSE)
            if not (is_recent and self._is_available(known, block, loop)):
                self.known[key] = result, self.position
                return False
        self.same[result] = known
        self.function.remark(instr, f"{self.function.names[known]} already holds this value")
        return True

    def _is_available(self, register: int, block: MBlock, loop: Loop[MBlock] | None) -> bool:
        """Whether it can be used here without staying live through a loop or for a rare path."""
        origin = self.defined_in[register]
        return origin is block or (
            not block.cold
            and self.innermost.get(origin) is loop
            and self.tree.dominates(origin, block)
        )

    def _best_place(self, instr: MInstr, block: MBlock, loop: Loop[MBlock] | None) -> MBlock | None:
        """The block before a loop where `instr` would run least often, if that beats `block`."""
        # Taken out of a loop without calls, it could lose its register to the calls further out.
        crosses_calls = loop in self.calling and self.machine.constant(instr) is not None
        # Moved above its bounds check, an address could point outside its object, and the
        # garbage collector would follow it.
        if instr.defs[0] in self.function.pointers:
            return None
        best, least = None, block.frequency * 0.9
        # Across a loop's calls, only what can be built again avoids a spill.
        while loop and (crosses_calls or loop not in self.calling):
            if any(self.defined_in.get(use) in loop.blocks for use in instr.uses):
                break  # an operand changes in this loop
            before = self.tree.idom[loop.header]
            if before.frequency < least:
                best, least = before, before.frequency
            loop = loop.parent
        return best
