"""Replacing instructions by the simpler values that algebra or an analysis has found for them."""

from compiler.driver.context import Context
from compiler.ir.facts import IN_ARRAY
from compiler.ir.nodes import Function, Instr
from compiler.ir.values import Value
from compiler.passes.helpers.simplify import simplify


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


def merge(instr: Instr, leader: Value) -> None:
    """Use an equal value instead. What is said of its uses must then be true of these too."""
    if type(leader) is Instr and leader.fact is IN_ARRAY and instr.fact is not IN_ARRAY:
        leader.set_fact(None)
    instr.replace_uses(leader)


def replace_by_constants(function: Function, constants: dict[Instr, Value]) -> None:
    """Replace and erase them all at once: one by one, a phi of thousands would be quadratic."""
    if journal := function.module.journal:
        for instr, constant in constants.items():
            journal.replaced(instr, constant)
    for user in {user: None for instr in constants for user in instr.users}:
        fact = user.fact
        user.set_args([constants.get(a, a) if type(a) is Instr else a for a in user.args])
        user.fact = fact
    function.erase_all(constants)
