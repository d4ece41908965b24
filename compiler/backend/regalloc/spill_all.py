"""The baseline: every value lives on the stack, and visits a register for one instruction.

Before:
    add %sum, %a, %b

After:
    ld t0, [spill0](sp)  # reload %a
    ld t1, [spill1](sp)  # reload %b
    add t0, t0, t1
    sd t0, [spill0](sp)  # spill %sum
"""

from compiler.backend.regalloc.intervals import overlap
from compiler.backend.regalloc.problem import Problem


def allocate(problem: Problem) -> None:
    pieces = []
    for interval in problem.timeline.whole_intervals():
        interval.constant = None  # constants are spilled too, not built again
        pieces += problem.split(interval, "this allocator spills every value", smallest=True)
    taken = problem.occupancies()
    for piece in sorted(pieces, key=lambda piece: piece.ranges[0]):
        choices = (*problem.hinted_registers(piece), *problem.registers[piece.register_class])
        register = next(r for r in choices if not overlap(piece.ranges, taken[r].ranges))
        taken[register].add(piece)
        problem.assign(piece, register, "it needs a register for one instruction")
