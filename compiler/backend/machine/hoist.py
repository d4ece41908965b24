"""Compute once what instruction selection repeats: constants, addresses and scaled indices.

Constants and addresses leave every loop that runs them more often than it is entered. That is safe
to overdo: an allocator that runs short of registers builds them again where they are used.
"""

from compiler.analysis.loops import Loop
from compiler.backend.machine.mir import MBlock, MFunction, MInstr, rename_uses
from compiler.backend.riscv.isa import ARITHMETIC, FIRST_VIRTUAL

Key = tuple[object, ...]

_REACH = 1000  # instructions; a value kept for longer than this to save one is not worth a register


def hoist(function: MFunction) -> None:
    _Hoister(function).run()


def _calls(block: MBlock) -> bool:
    return not block.cold and any(instr.op == "call" for instr in block.instrs)


class _Hoister:
    def __init__(self, function: MFunction) -> None:
        self.function = function
        self.tree = function.dominators
        self.innermost = function.loops.innermost
        self.calling: set[Loop[MBlock]] = set()
        for block in filter(_calls, self.innermost):
            loop: Loop[MBlock] | None = self.innermost[block]
            while loop and loop not in self.calling:
                self.calling.add(loop)
                loop = loop.parent
        self.home: dict[int, MBlock] = {}  # where each virtual register is defined
        self.known: dict[Key, tuple[int, int]] = {}  # a register, and its instruction's position
        self.hoisted: dict[tuple[MBlock, Key], int] = {}
        self.same: dict[int, int] = {}
        self.position = self.last_call = 0

    def run(self) -> None:
        function = self.function
        # A constant that goes to a phi would only trade its `li` for a `mv`.
        merged = {use for block in function.blocks for phi in block.phis for use in phi.uses}
        for block in function.blocks:
            for phi in block.phis:
                self.home[phi.defs[0]] = block
            kept = []
            for instr in block.instrs:
                self.position += 1
                rename_uses(instr, self.same)
                if instr.defs and instr.defs[0] >= FIRST_VIRTUAL:
                    self.home[instr.defs[0]] = block
                    movable = instr.op in ARITHMETIC and instr.defs[0] not in merged
                    if movable and self._take_away(instr, block):
                        continue
                elif instr.op == "call":
                    self.last_call = self.position
                kept.append(instr)
            block.instrs = kept
        function.finish_renaming(self.same)

    def _take_away(self, instr: MInstr, block: MBlock) -> bool:
        result = instr.defs[0]
        key = (instr.op, instr.uses, instr.imm, instr.symbol, instr.slot)
        loop = self.innermost.get(block)
        target = self._best_place(instr, block, loop) if loop else None
        if target:
            known = self.hoisted.setdefault((target, key), result)
            if known == result:
                target.insert_before_exit([instr])
                self.home[result] = target
                self.function.remark(instr, "moved out of the loop, in which it never changes")
                return True
        else:
            known, position = self.known.get(key, (result, 0))
            is_recent = position > max(self.last_call, self.position - _REACH)
            if not (is_recent and self._is_at_hand(known, block, loop)):
                self.known[key] = result, self.position
                return False
        self.same[result] = known
        self.function.remark(instr, f"{self.function.names[known]} already holds this value")
        return True

    def _is_at_hand(self, register: int, block: MBlock, loop: Loop[MBlock] | None) -> bool:
        """Whether it can be used here without staying alive through a loop or for a rare path."""
        home = self.home[register]
        return home is block or (
            not block.cold and self.innermost.get(home) is loop and self.tree.dominates(home, block)
        )

    def _best_place(self, instr: MInstr, block: MBlock, loop: Loop[MBlock] | None) -> MBlock | None:
        """The block before a loop where `instr` would run least often, if that beats `block`."""
        cheap_to_rebuild = instr.constant is not None
        # Ahead of its guard, an address could lie outside its object when the collector looks.
        if instr.defs[0] in self.function.pointers:
            return None
        best, least = None, block.frequency * 0.9
        while loop and (cheap_to_rebuild or loop not in self.calling):
            if any(self.home.get(use) in loop.blocks for use in instr.uses):
                break
            before = self.tree.idom[loop.header]
            if before.frequency < least:
                best, least = before, before.frequency
            loop = loop.parent
        return best
