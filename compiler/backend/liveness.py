"""Which virtual registers are live at the borders of each block, after phis are gone."""

from collections.abc import Iterator

from compiler.backend.mir import MBlock, MFunction
from compiler.backend.riscv.isa import FIRST_VIRTUAL


def members(bits: int) -> Iterator[int]:
    while bits:
        top = bits.bit_length() - 1
        yield top
        bits ^= 1 << top


def solve_backward(
    blocks: list[MBlock], reads: dict[MBlock, int], writes: dict[MBlock, int]
) -> tuple[dict[MBlock, int], dict[MBlock, int]]:
    """Live-in and live-out bitsets, from what each block reads before it writes, and writes."""
    live_in, live_out = dict(reads), dict.fromkeys(blocks, 0)
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            out = 0
            for succ in block.succs:
                out |= live_in[succ]
            if out != live_out[block]:
                live_out[block] = out
                live_in[block] = reads[block] | out & ~writes[block]
                changed = True
    return live_in, live_out


class Liveness:
    """Most registers never leave their block. Only the others get a bit: `registers[bit]`."""

    def __init__(self, function: MFunction) -> None:
        bit_of: dict[int, int] = {}
        reads, defined = {}, {}
        for block in function.blocks:
            written: set[int] = set()
            read = 0
            for instr in block.instrs:
                for register in instr.uses:
                    if register not in written and register >= FIRST_VIRTUAL:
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
