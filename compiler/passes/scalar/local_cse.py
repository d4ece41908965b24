"""Reuse a value that the same block has already computed.

This is value numbering at its simplest: one table per block. A load is reused too, until something
may write to memory; telling which writes matter is left to mem-forward.
"""

from collections.abc import Hashable

from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.numbering import value_key


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    dead = []
    for block in function.blocks:
        seen: dict[Hashable, Instr] = {}
        writes: list[Instr] = []
        writes_before: dict[Instr, int] = {}
        for instr in block.instrs:
            is_load = instr.op is Op.LOAD and not instr.volatile
            key = (Op.LOAD, instr.type, instr.args[0]) if is_load else value_key(instr)
            if key is None:
                if instr.op is not Op.ALLOCA:
                    writes.append(instr)
                continue
            earlier = seen.setdefault(key, instr)
            if is_load:
                writes_before[instr] = len(writes)
                if writes_before[earlier] < len(writes):
                    between = writes[-1].op.name
                    ctx.decline(
                        instr, f"kept {instr.ref}: a {between} since {earlier.ref} may write"
                    )
                    earlier = seen[key] = instr
            if earlier is not instr:
                ctx.remark(instr, f"{instr.ref} repeats {earlier.ref}", by=earlier)
                instr.replace_uses(earlier)
                dead.append(instr)
    function.erase_all(dead)
