"""Delete instructions that cannot affect what the program does.

Other passes leave their leftovers here so that they stay simple. Marking what effects need, unlike
counting uses, also catches phis that only feed each other.
"""

from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr


def run(function: Function, ctx: Context) -> None:
    instrs = function.instrs()
    stack = [instr for instr in instrs if instr.has_effect]
    needed = set(stack)
    while stack:
        for arg in stack.pop().args:
            if type(arg) is Instr and arg not in needed:
                needed.add(arg)
                stack.append(arg)
    dead = [instr for instr in instrs if instr not in needed]
    for instr in dead:
        why = "only dead code uses it" if instr.users else "nothing uses it"
        ctx.remark(instr, f"removed {instr.ref}: {why}")
    function.erase_all(dead)
