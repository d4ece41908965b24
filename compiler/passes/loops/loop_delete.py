"""Delete a loop that is sure to end, changes no memory, and computes nothing that is used later.

A counter's last value is often all that is used. When the number of trips is known, that value is a
constant, and so is the last value of every other variable that moves by a constant step.
"""

from compiler.analysis.aliasing import MEMORY_OPS
from compiler.analysis.cfg import is_fault
from compiler.analysis.induction import always_ends, counters, inductions
from compiler.analysis.loops import Loop, exits, loops
from compiler.analysis.purity import Purity
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, const
from compiler.passes.helpers.branches import remove_all_unreachable, remove_unreachable
from compiler.passes.scalar import dce


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    purity = Purity(module)
    for function in module.definitions():
        while _delete_some(function, purity, ctx):  # what fed a deleted loop may be dead in turn
            remove_unreachable(function, ctx)
            dce.run(function, ctx)


def _delete_some(function: Function, purity: Purity, ctx: Context) -> bool:
    candidates = [loop for loop in loops(function).loops if not loop.is_too_tall]
    for loop in candidates:
        _fold_last_values(loop, ctx)
    dead: dict[Loop[Block], Block] = {}
    gone: set[Block] = set()
    for loop in reversed(candidates):
        if loop.header not in gone and (after := _only_way_on(loop, purity, ctx)):
            dead[loop] = after
            gone.update(loop.blocks)
    for loop, after in dead.items():
        header = loop.header
        ctx.remark(header, f"deleted the whole loop {header.ref}: nothing uses what it computes")
        inside = next(pred for pred in after.preds if pred in loop.blocks)
        values = [(phi, phi.incoming(inside)) for phi in after.phis()]
        jump = header.terminator
        for succ in header.succs:
            for phi in succ.phis():
                phi.remove_incoming(header)
        jump.op = Op.BR
        jump.set_args([])
        jump.set_blocks([after])
        for phi, value in values:
            phi.add_incoming(value, header)
    return bool(dead)


def _fold_last_values(loop: Loop[Block], ctx: Context) -> None:
    counted = counters(loop)
    if not counted or not (trips := counted[0].trips):
        return
    if any(inside is not counted[0].block and not is_fault(to) for inside, to in exits(loop)):
        return
    for phi, start, step, following in inductions(loop).values():
        if isinstance(start, ConstInt) and isinstance(step, ConstInt):
            for value, steps in ((phi, trips - 1), (following, trips)):
                last = const(start.type, start.value + steps * step.value)
                for user in [u for u in value.users if _comes_after(u, loop)]:
                    ctx.remark(user, f"{value.ref} is {last.ref} after the loop's {trips} trips")
                    user.replace_arg(value, last)


def _comes_after(user: Instr, loop: Loop[Block]) -> bool:
    return user.block not in loop.blocks and not is_fault(user.block)


def _only_way_on(loop: Loop[Block], purity: Purity, ctx: Context) -> Block | None:
    """The block that follows the loop, if getting there is all that the loop does."""
    inside = loop.blocks
    for block in inside:
        for instr in block.instrs:
            if instr.op in MEMORY_OPS and instr.has_effect and not purity.is_removable(instr):
                return None
            if any(user.block not in inside for user in instr.users):
                return None
    ways_out = exits(loop)
    if len({outside for _, outside in ways_out}) != 1:
        return None
    after = ways_out[0][1]
    if any(len({phi.incoming(block) for block, _ in ways_out}) > 1 for phi in after.phis()):
        return None
    if not always_ends(after.function, inside):
        ctx.decline(loop.header, f"kept the loop {loop.header.ref}: it is idle, but may never end")
        return None
    return after
