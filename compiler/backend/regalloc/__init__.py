"""Register allocation: three allocators that solve one `Problem`, and what they share.

Before:
    add %sum, %a, %b
    li a0, 7
    call printlnInt
    add %twice, %sum, %sum

After:
    add t0, a0, a1
    sd t0, [spill0](sp)  # spill %sum    <- the call may overwrite t0
    li a0, 7
    call printlnInt
    ld t0, [spill0](sp)  # reload %sum
    add a0, t0, t0

Callees go first, so that a caller knows which registers each of its calls really overwrites.
"""

from collections.abc import Callable

from compiler.analysis.cfg import reverse_postorder
from compiler.backend.machine.description import mask_of
from compiler.backend.machine.mir import MFunction, MInstr
from compiler.backend.regalloc import coloring, linear_scan, spill_all
from compiler.backend.regalloc.problem import Problem
from compiler.backend.regalloc.report import report
from compiler.backend.regalloc.rewrite import Rewriter
from compiler.driver.context import Context
from compiler.support.options import Allocator

ALLOCATORS: dict[Allocator, Callable[[Problem], None]] = {
    "spill-all": spill_all.allocate,
    "linear-scan": linear_scan.allocate,
    "graph-coloring": coloring.allocate,
}


def allocate_registers(functions: list[MFunction], ctx: Context) -> None:
    calls = {
        function.name: [i for block in function.blocks for i in block.instrs if i.call]
        for function in functions
    }
    by_name = {function.name: function for function in functions}
    clobbers: dict[str, int] = {}
    for name in _callees_first(calls):
        function = by_name[name]
        machine = function.machine
        changed = mask_of((machine.return_address, machine.scratch))
        for instr in calls[name]:
            site = instr.call
            assert site
            if not site.collects:  # the collector finds roots only in callee-saved registers
                site.clobbers = clobbers.get(instr.symbol, machine.caller_saved)
            changed |= site.clobbers if site.returns else 0
        problem = Problem(function)
        ALLOCATORS[ctx.options.regalloc](problem)
        Rewriter(problem).run()
        if ctx.recorder:
            report(problem)
        clobbers[name] = (changed | _written(function)) & machine.caller_saved


def _callees_first(calls: dict[str, list[MInstr]]) -> list[str]:
    def callees(name: str | None) -> list[str]:
        return list(calls) if name is None else [i.symbol for i in calls[name] if i.symbol in calls]

    root: str | None = None
    return [name for name in reversed(reverse_postorder(root, callees)) if name is not None]


def _written(function: MFunction) -> int:
    """The registers that it writes, except in blocks that trap: the caller never sees those."""
    trap = function.machine.trap
    returning = [block for block in function.blocks if block.instrs[-1].op != trap]
    return mask_of({r for block in returning for instr in block.instrs for r in instr.defs})
