"""Dead code elimination: delete instructions that cannot affect what the program does.

Before:
    %idle = phi i32 [ 1, %entry ], [ %twice, %loop ]        <- these two only feed each other
    %twice = mul i32 %idle, 2
    %next = add i32 %i, 1

After:
    %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    %next = add i32 %i, 1

It works by mark and sweep: an instruction is needed if it has an effect, or if a needed one uses
it. Counting uses instead would miss the cycle above. Other passes leave their leftovers to this
one, so that they stay simple.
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
