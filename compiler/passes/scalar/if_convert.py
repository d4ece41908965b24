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
That is why this pass takes so little, and leaves the rest to `cmov`.
"""

from compiler.analysis.cfg import block_order
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.types import PTR, IntType
from compiler.ir.values import Value
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.diamonds import CHEAP, diamond_below, flatten

MOST_INSTRUCTIONS = 3  # in both ways together, not counting casts
MOST_SELECTS = 1  # each is a branch of its own on RISC-V


def run(function: Function, ctx: Context) -> None:
    def explain(phi: Instr, chosen: Value) -> None:
        why = "both ways are short and cannot fault, so both are computed"
        ctx.remark(phi, f"{chosen.ref} now chooses, so no branch is needed: {why}", by=chosen)

    remove_unreachable(function, ctx)
    gone: list[Block] = []
    for block in reversed(block_order(function)):
        if not (diamond := diamond_below(block)):
            continue
        phis, work = diamond.choices(), diamond.all_work
        if not phis or any(instr.op not in CHEAP for instr in work):
            continue
        if why := _obstacle(phis, work):
            ctx.decline(diamond.branch, f"kept the branch: {why}")
        else:
            flatten(diamond, explain)
            gone += diamond.arms
    function.remove_blocks(gone)


def _obstacle(phis: list[Instr], work: list[Instr]) -> str | None:
    if len(phis) > MOST_SELECTS:
        return f"it chooses {len(phis)} values at once"
    if any(phi.type is not PTR and not isinstance(phi.type, IntType) for phi in phis):
        return "neither target can choose such a value without a branch"
    if sum(not instr.op.is_cast for instr in work) > MOST_INSTRUCTIONS:
        return "computing both ways would cost more than it saves"
    return None
