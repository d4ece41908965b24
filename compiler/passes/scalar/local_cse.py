"""Local common subexpression elimination: reuse a value that the same block has computed.

Before:
    %ab = mul i32 %a, %b
    %ba = mul i32 %b, %a
    %first = load i32, ptr @cell
    store i32 %ba, ptr @cell
    %second = load i32, ptr @cell        <- stays, because of the store

After:
    %ab = mul i32 %a, %b
    %first = load i32, ptr @cell
    store i32 %ab, ptr @cell
    %second = load i32, ptr @cell

This is value numbering at its simplest, with one table for each block. A load is reused too, until
anything may write to memory. Telling which writes matter is left to mem-forward.
"""

from collections.abc import Hashable

from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.numbering import value_key
from compiler.passes.helpers.replacing import merge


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
                    why = f"a {writes[-1].op.name} after {earlier.ref} may have changed the memory"
                    ctx.decline(instr, f"kept {instr.ref}: {why}")
                    earlier = seen[key] = instr
            if earlier is not instr:
                ctx.remark(instr, f"{instr.ref} repeats {earlier.ref}", by=earlier)
                merge(instr, earlier)
                dead.append(instr)
    function.erase_all(dead)
