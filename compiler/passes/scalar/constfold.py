"""Constant folding and algebraic simplification.

Before:
    %a = add i32 %twenty, %x        <- %twenty is loaded from a constant table
    %b = sub i32 %a, %forty         <- %forty is computed from constants
    %c = mul i32 %b, 1
    ...
    ret i32 %c

After:
    %b = add i32 %x, -20
    ...
    ret i32 %b

Each rule looks at one instruction and the definitions of its operands. The rules are in
helpers/: simplify.py, algebra.py and float_algebra.py. Definitions are visited before their uses,
so one walk folds a whole chain. It cannot see that a loop's phi is constant, as sccp can.
"""

from compiler.analysis.cfg import block_order
from compiler.analysis.intervals import DIVISIONS
from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr
from compiler.ir.values import ConstInt
from compiler.passes.helpers.branches import fold_branches, remove_unreachable
from compiler.passes.helpers.float_algebra import why_kept
from compiler.passes.helpers.replacing import fold


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    dead = []
    for block in block_order(function):
        for instr in block.instrs:
            if fold(instr, ctx):
                dead.append(instr)
            elif instr.op in DIVISIONS and _is_zero(instr):
                ctx.decline(instr, f"left {instr.ref} alone: it divides by zero")
            elif instr.op.is_float and (why := why_kept(instr)):
                ctx.decline(instr, f"left {instr.ref} alone: {why}")
    function.erase_all(dead)
    fold_branches(function, ctx)


def _is_zero(division: Instr) -> bool:
    divisor = division.args[1]
    return isinstance(divisor, ConstInt) and not divisor.value
