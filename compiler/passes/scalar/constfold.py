"""Compute at compile time what constants decide, and apply algebraic identities.

Blocks are visited with definitions before uses, so one walk folds a whole chain. It cannot see
through a loop's phi, as sccp can.
"""

from compiler.analysis.cfg import block_order
from compiler.analysis.intervals import DIVISIONS
from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr
from compiler.ir.values import ConstInt, Value
from compiler.passes.helpers.algebra import simplify
from compiler.passes.scalar.cfg_clean import fold_branches, remove_unreachable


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


def replace_by_constants(function: Function, constants: dict[Instr, Value]) -> None:
    """Erase these instructions. Each user changes once, though it be a phi of thousands of them."""
    for user in {user: None for instr in constants for user in instr.users}:
        user.set_args([constants.get(a, a) if type(a) is Instr else a for a in user.args])
    function.erase_all(constants)


def _is_zero(division: Instr) -> bool:
    divisor = division.args[1]
    return isinstance(divisor, ConstInt) and not divisor.value


def fold(instr: Instr, ctx: Context) -> bool:
    """Simplify as far as it goes. If another value took its place, the caller must erase it."""
    while simpler := simplify(instr):
        value, why = simpler
        if value is not instr:
            ctx.remark(instr, f"{instr.ref} is {value.ref}: {why}", by=value)
            instr.replace_uses(value)
            return True
        ctx.remark(instr, f"rewrote {instr.ref or 'the branch'}: {why}")
    return False
