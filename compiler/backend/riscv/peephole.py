"""Applies the rules of rules.py: once in SSA form, and again when the blocks have their order.

Before:
    slt %less, %a, %b
    bnez %less, .L0.then

After:
    blt %a, %b, .L0.then    <- the branch compares by itself, which leaves the `slt` unused
"""

from collections import Counter
from collections.abc import Iterable

from compiler.backend.machine.mir import MBlock, MFunction, MInstr, rename_uses
from compiler.backend.riscv.isa import ARITHMETIC, FIRST_VIRTUAL, LOADS, MOVES, ZERO
from compiler.backend.riscv.rules import DELETED, ON_REAL_REGISTERS, ON_VIRTUAL_REGISTERS, Rule

_REMOVABLE = frozenset({*ARITHMETIC, *LOADS, *MOVES, "phi"})


def _by_opcode(rules: Iterable[Rule]) -> dict[str, list[Rule]]:
    table: dict[str, list[Rule]] = {}
    for rule in rules:
        for opcode in rule.opcodes:
            table.setdefault(opcode, []).append(rule)
    return table


_EARLY, _LATE = _by_opcode(ON_VIRTUAL_REGISTERS), _by_opcode(ON_REAL_REGISTERS)


class _Rewriter:
    def __init__(self, function: MFunction, table: dict[str, list[Rule]]) -> None:
        self.function = function
        self.machine = function.machine
        self.table = table
        self.definition: dict[int, MInstr] = {}
        self.carried = {use for block in function.blocks for phi in block.phis for use in phi.uses}
        self.block = function.blocks[0]
        self.next_block: MBlock | None = None
        self.output: list[MInstr] = []
        self._instr = self.block.instrs[0]

    def number(self, value: int) -> int:
        if not value:
            return ZERO
        register = self.function.new_register()
        instr = self.function.instr(self._instr.source, "li", (register,), (), value)
        self.definition[register] = instr
        self.output.append(instr)
        return register

    def simplify(self, instr: MInstr) -> None:
        """Apply rules until none fits."""
        self._instr, last = instr, None
        while rules := self.table.get(instr.op):
            for rule in rules:
                if rule.apply(instr, self):
                    break
            else:
                return
            if rule is not last:
                self.function.remark(instr, f"{rule.name}: {rule.why}")
            last = rule


def combine(function: MFunction) -> None:
    """Definitions come before uses in this order, so a rule sees operands already simplified."""
    code = _Rewriter(function, _EARLY)
    same: dict[int, int] = {}
    pointers = function.pointers
    for block in function.blocks:
        code.block, code.output = block, []
        for instr in block.instrs:
            if same:
                rename_uses(instr, same)
            if instr.op in _EARLY:
                code.simplify(instr)
            if instr.defs and (result := instr.defs[0]) >= FIRST_VIRTUAL:
                if instr.op not in MOVES:
                    code.definition[result] = instr
                # A copy stays if it reads a real register, which may change, or if it turns a
                # pointer into an integer or back, which the collector must tell apart.
                elif (value := instr.uses[0]) >= FIRST_VIRTUAL and (
                    (value in pointers) == (result in pointers)
                ):
                    same[result] = value
            code.output.append(instr)
        block.instrs = code.output
    function.finish_renaming(same)
    _remove_unused(function)


def _remove_unused(function: MFunction) -> None:
    readers = Counter(
        [use for block in function.blocks for i in block.phis + block.instrs for use in i.uses]
    )

    def sweep(instrs: list[MInstr]) -> list[MInstr]:
        kept = []
        for instr in reversed(instrs):
            if (
                instr.op in _REMOVABLE
                and instr.defs[0] >= FIRST_VIRTUAL
                and not readers.get(instr.defs[0])
                and not instr.volatile
            ):
                for use in instr.uses:
                    readers[use] -= 1
            else:
                kept.append(instr)
        return kept[::-1]

    for block in reversed(function.blocks):
        block.instrs = sweep(block.instrs)
        if block.phis:
            block.phis = sweep(block.phis)


def tidy(function: MFunction) -> None:
    code = _Rewriter(function, _LATE)
    for block, following in function.blocks_and_next():
        code.block, code.next_block = block, following
        for instr in block.instrs:
            if instr.op in _LATE:
                code.simplify(instr)
        block.instrs = [instr for instr in block.instrs if instr.op != DELETED]
