"""Dead loop elimination: delete a loop that is sure to end and whose work nothing uses.

Before:
    counted:
    %i = phi i32 [ 0, %entry ], [ %i.next, %counted ]
    %i.next = add i32 %i, 3
    %more = icmp slt i32 %i.next, 1000
    br i1 %more, label %counted, label %doubtful
    ...
    ret i32 %i.next

After:
    counted:
    br label %doubtful
    ...
    ret i32 1002

Often only a counter's final value is used. When the trip count is known, that is a constant, as is
the final value of every induction variable with a constant start and step. Those are replaced
first. A loop that might never end must stay, or a program that hangs would go on instead.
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
        _fold_final_values(loop, ctx)
    dead: dict[Loop[Block], Block] = {}
    gone: set[Block] = set()
    for loop in reversed(candidates):
        if loop.header not in gone and (after := _exit_if_dead(loop, purity, ctx)):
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


def _fold_final_values(loop: Loop[Block], ctx: Context) -> None:
    counted = counters(loop)
    if not counted or not (trips := counted[0].trips):
        return
    # Another exit could end the loop before the count is reached.
    if any(inside is not counted[0].block and not is_fault(to) for inside, to in exits(loop)):
        return
    for phi, start, step, following in inductions(loop).values():
        if isinstance(start, ConstInt) and isinstance(step, ConstInt):
            for value, steps in ((phi, trips - 1), (following, trips)):
                last = const(start.type, start.value + steps * step.value)
                for user in [u for u in value.users if _comes_after(u, loop)]:
                    ctx.remark(user, f"{value.ref} is {last.ref} after all {trips} iterations")
                    user.replace_arg(value, last)


def _comes_after(user: Instr, loop: Loop[Block]) -> bool:
    """A failed check does not count: it may be reached from any iteration."""
    return user.block not in loop.blocks and not is_fault(user.block)


def _exit_if_dead(loop: Loop[Block], purity: Purity, ctx: Context) -> Block | None:
    """The block after the loop, if all that the loop does is get there."""
    inside = loop.blocks
    for block in inside:
        for instr in block.instrs:
            if instr.op in MEMORY_OPS and instr.has_effect and not purity.is_removable(instr):
                return None  # it has a side effect
            if any(user.block not in inside for user in instr.users):
                return None  # one of its values is used later
    exit_edges = exits(loop)
    if len({outside for _, outside in exit_edges}) != 1:
        return None  # it decides which block runs next
    after = exit_edges[0][1]
    if any(len({phi.incoming(block) for block, _ in exit_edges}) > 1 for phi in after.phis()):
        return None  # a phi can tell which exit was taken
    if not always_ends(after.function, inside):
        ctx.decline(
            loop.header,
            f"kept the loop {loop.header.ref}: nothing uses its work, but it may never end",
        )
        return None
    return after
