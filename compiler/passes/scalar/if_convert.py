"""If-conversion: replace a branch that only chooses between values by `select`.

Before:
    br i1 %odd, label %feed, label %join
    feed:
    %fed = xor i32 %half, 40961
    br label %join
    join:
    %next = phi i32 [ %fed, %feed ], [ %half, %entry ]
After:
    %fed = xor i32 %half, 40961        <- now computed in either case
    %next.12 = select i1 %odd, i32 %fed, i32 %half

Both ways are then computed, so they must be short and unable to fault. In return there is no branch
to mispredict, and the other passes see one block. Algebra turns many a `select` into arithmetic.
x86-64 has a conditional move for the rest; on RISC-V the back end makes a branch again.
"""

from compiler.analysis.cfg import block_order
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import NONE, Op
from compiler.ir.types import I1, PTR, IntType
from compiler.ir.values import Value, splat
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.simplify import made_by, simplified

MOST_INSTRUCTIONS = 3  # in both ways together, not counting casts
MOST_SELECTS = 1  # each is a branch of its own on RISC-V
_CHEAP = {op for op in Op.BY_NAME.values() if op.effects is NONE and (op.is_binary or op.is_cast)}
_CHEAP = _CHEAP - {Op.MUL} | {Op.ICMP}


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    gone: list[Block] = []
    for block in reversed(block_order(function)):
        if block.instrs and block.terminator.op is Op.BR and len(block.succs) == 2:
            gone += _convert(block, ctx)
    function.remove_blocks(gone)


def _is_arm(block: Block) -> bool:
    return len(block.preds) == 1 and not block.terminator.args and bool(block.succs)


def _convert(head: Block, ctx: Context) -> list[Block]:
    """Returns the blocks that it has emptied."""
    branch = head.terminator
    joins = [way.succs[0] if _is_arm(way) else way for way in branch.blocks]
    if joins[0] is not joins[1]:  # in a triangle, the join may look like an arm itself
        return []
    join, arms = joins[0], [way for way in branch.blocks if way is not joins[0]]
    sources = [head if way is join else way for way in branch.blocks]
    phis = [phi for phi in join.phis() if phi.incoming(sources[0]) is not phi.incoming(sources[1])]
    work = [instr for arm in arms for instr in arm.instrs[:-1]]
    if not phis or join is head or any(instr.op not in _CHEAP for instr in work):
        return []
    if why := _obstacle(phis, work):
        ctx.decline(branch, f"kept the branch: {why}")
        return []
    for instr in work:
        instr.move_before(branch)
    for phi in join.phis():
        chosen, other = (phi.incoming(source) for source in sources)
        if phi in phis:
            chosen = _choose(Builder.before(branch, phi), branch.args[0], chosen, other, phi.name)
            why = "both ways are short and cannot fault, so both are computed"
            ctx.remark(phi, f"{chosen.ref} now chooses, so no branch is needed: {why}", by=chosen)
        for source in sources:
            phi.remove_incoming(source)
        phi.add_incoming(chosen, head)
    for arm in arms:
        arm.terminator.erase()
    branch.set_args([])
    branch.set_blocks([join])
    return arms


def _choose(builder: Builder, condition: Value, chosen: Value, other: Value, name: str) -> Value:
    """`if c { n += 1 }` needs no choice: it adds the condition."""
    step = made_by(chosen, Op.ADD)
    if step and step.args == [other, splat(step.type, 1)] and step.type is not I1:
        return builder.binary(Op.ADD, other, builder.cast(Op.ZEXT, condition, other.type), name)
    return simplified(builder.select(condition, chosen, other, name))


def _obstacle(phis: list[Instr], work: list[Instr]) -> str | None:
    if len(phis) > MOST_SELECTS:
        return f"it chooses {len(phis)} values at once"
    if any(phi.type is not PTR and not isinstance(phi.type, IntType) for phi in phis):
        return "neither target can choose such a value without a branch"
    if sum(not instr.op.is_cast for instr in work) > MOST_INSTRUCTIONS:
        return "computing both ways would cost more than it saves"
    return None
