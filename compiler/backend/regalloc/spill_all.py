"""The baseline: every value lives on the stack, and visits a register for one instruction."""

from compiler.backend.regalloc.intervals import overlap
from compiler.backend.regalloc.problem import Occupancy, Problem


def allocate(problem: Problem) -> None:
    pieces = []
    for interval in problem.timeline.whole_intervals():
        interval.constant = None  # not even constants are spared
        pieces += problem.split(interval, "this allocator spills every value", smallest=True)
    fixed = problem.timeline.fixed
    taken = {register: Occupancy(fixed.get(register, [])) for register in problem.registers}
    for piece in sorted(pieces, key=lambda piece: piece.ranges[0]):
        choices = (*problem.hinted_registers(piece), *problem.registers)
        register = next(r for r in choices if not overlap(piece.ranges, taken[r].ranges))
        taken[register].add(piece)
        problem.assign(piece, register, "it needs a register for one instruction")
