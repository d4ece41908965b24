"""Which virtual registers are live at the start and end of each block, after phis are gone."""

from compiler.analysis.bitsets import members, solve_backward
from compiler.backend.machine.mir import MFunction


class Liveness:
    """Most registers never leave their block. Only the others get a bit: `registers[bit]`."""

    def __init__(self, function: MFunction) -> None:
        bit_of: dict[int, int] = {}
        first_virtual = function.machine.first_virtual
        reads, defined = {}, {}
        for block in function.blocks:
            written: set[int] = set()
            read = 0
            for instr in block.instrs:
                for register in instr.uses:
                    if register not in written and register >= first_virtual:
                        read |= 1 << bit_of.setdefault(register, len(bit_of))
                written.update(instr.defs)
            reads[block], defined[block] = read, written
        writes = {
            block: sum([1 << bit_of[register] for register in written if register in bit_of])
            for block, written in defined.items()
        }
        self.registers = list(bit_of)
        self.live_in, self.live_out = solve_backward(function.blocks, reads, writes)

    def named(self, bits: int) -> list[int]:
        return [self.registers[bit] for bit in members(bits)]
