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
from compiler.analysis.induction import Counter, always_ends, counters, inductions
from compiler.analysis.loops import Loop, exits, loops
from compiler.analysis.purity import Purity
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, Value, const, splat
from compiler.passes.helpers.branches import remove_all_unreachable, remove_unreachable
from compiler.passes.helpers.loop_form import BeforeLoop, with_preheaders
from compiler.passes.helpers.trip_counts import back_edges_taken, is_countable
from compiler.passes.scalar import dce


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    purity = Purity(module)
    for function in module.definitions():
        while _delete_some(function, purity, ctx):  # what fed a deleted loop may be dead in turn
            remove_unreachable(function, ctx)
            dce.run(function, ctx)


def _delete_some(function: Function, purity: Purity, ctx: Context) -> bool:
    if any(map(_needs_a_formula, loops(function).loops)):
        with_preheaders(function, ctx)
    for loop in loops(function).loops:
        if not loop.is_too_tall:
            _fold_final_values(loop, ctx)
    candidates = [loop for loop in loops(function).loops if not loop.is_too_tall]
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


def _only_counts(loop: Loop[Block]) -> bool:
    """Whether it is one block, and all that comes of it is induction variables."""
    block = loop.header
    if loop.children or len(loop.blocks) > 1 or any(i.op in MEMORY_OPS for i in block.instrs):
        return False
    counting = {value for each in inductions(loop).values() for value in (each.phi, each.next)}
    results = {i for i in block.instrs if any(user.block is not block for user in i.users)}
    return bool(results) and results <= counting


def _needs_a_formula(loop: Loop[Block]) -> bool:
    """Whether its final values will be computed ahead of it."""
    if not _only_counts(loop) or not (counter := next(iter(counters(loop)), None)):
        return False
    parts = [part for each in inductions(loop).values() for part in (each.start, each.step)]
    is_constant = counter.trips and all(isinstance(part, ConstInt) for part in parts)
    return is_countable(counter) and not is_constant


def _fold_final_values(loop: Loop[Block], ctx: Context) -> None:
    counter = next(iter(counters(loop)), None)
    if not counter or not is_countable(counter):
        return
    # Another exit could end the loop before the count is reached.
    if any(inside is not counter.block and not is_fault(to) for inside, to in exits(loop)):
        return
    is_idle = _needs_a_formula(loop)
    for phi, start, step, following in inductions(loop).values():
        is_constant = counter.trips and isinstance(start, ConstInt) and isinstance(step, ConstInt)
        # To compute it costs more than to have it, unless the loop can then go.
        if not is_constant and not (is_idle and phi.type is counter.bound.type):
            continue
        for value in phi, following:
            if users := [user for user in value.users if _comes_after(user, loop)]:
                last = _last_value(value, start, step, counter, loop)
                for user in users:
                    ctx.remark(user, f"{value.ref} is {last.ref} after all the iterations")
                    user.replace_arg(value, last)


def _last_value(
    value: Instr, start: Value, step: Value, counter: Counter, loop: Loop[Block]
) -> Value:
    steps = int(value.op is not Op.PHI)
    if (trips := counter.trips) and isinstance(start, ConstInt) and isinstance(step, ConstInt):
        return const(start.type, start.value + (trips - 1 + steps) * step.value)
    before = BeforeLoop(loop, value)
    count = before.binary(
        Op.ADD, back_edges_taken(counter, before, False), splat(value.type, steps)
    )
    return before.binary(Op.ADD, before.binary(Op.MUL, count, step), start)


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
