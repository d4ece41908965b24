"""Sparse conditional constant propagation, after Wegman and Zadeck.

Before:
    %x = phi i32 [ 1, %entry ], [ %y, %latch ]
    ...
    %odd = icmp ne i32 %x, 1
    br i1 %odd, label %change, label %latch        <- never goes to %change while %x is 1,
    ...
    %y = phi i32 [ %x, %loop ], [ 2, %change ]     <- so %x stays 1
    ...
    ret i32 %y

After:
    ret i32 1

The analysis is optimistic. Each value starts as *unknown*, the top of a lattice, and can only move
down: to one constant, then to *varying*. Each edge starts as not executable. Only blocks that an
executable edge reaches are evaluated, and a phi ignores its other edges. So constants and dead
branches are found together, where each depends on the other and folding would find neither.
"""

from compiler.driver.context import Context
from compiler.ir.nodes import Function
from compiler.ir.values import ConstInt
from compiler.passes.helpers.branches import fold_branch, remove_unreachable
from compiler.passes.helpers.lattice import VARYING, Solver
from compiler.passes.helpers.replacing import replace_by_constants
from compiler.trace.pass_steps import SCCP_STEPS


def run(function: Function, ctx: Context) -> None:
    solver = Solver([function], ctx.explains(function.name))
    solver.solve()
    if solver.steps is not None:
        ctx.attach(SCCP_STEPS, function.name, solver.steps)
    found = {instr: state for instr, state in solver.states.items() if state is not VARYING}
    for instr, constant in found.items():
        ctx.remark(instr, f"{instr.ref} is {constant.ref} on every path that can run")
    replace_by_constants(function, found)
    for block in solver.taken_from:
        fold_branch(block, ctx)
        for phi in block.phis():
            if first := next((arg for arg in phi.args if isinstance(arg, ConstInt)), None):
                ctx.decline(phi, f"{phi.ref} varies: it is {first.ref} on some paths only")
    remove_unreachable(function, ctx)
