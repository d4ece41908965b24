"""Compute at compile time what constants decide, and apply algebraic identities.

Blocks are visited with definitions before uses, so one walk folds a whole chain. It cannot see
through a loop's phi, as sccp can.
"""

from compiler.analysis.cfg import block_order
from compiler.analysis.intervals import DIVISIONS
from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr
from compiler.ir.values import ConstInt
from compiler.passes.helpers.branches import fold_branches, remove_unreachable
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
    function.erase_all(dead)
    fold_branches(function, ctx)


def _is_zero(division: Instr) -> bool:
    divisor = division.args[1]
    return isinstance(divisor, ConstInt) and not divisor.value
