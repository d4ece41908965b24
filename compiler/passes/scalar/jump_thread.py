"""Jump threading: where a path already decides a later branch, send it straight to the target.

Before:
    br i1 %positive, label %right, label %join
    ...
    join:
    %both = phi i1 [ false, %entry ], [ %small, %right ]        <- false when coming from %entry
    %twice = add i32 %x, %x
    br i1 %both, label %yes, label %no

After:
    br i1 %positive, label %right, label %join.16
    join.16:                                                    <- the copy of %join for %entry
    %twice.18 = add i32 %x, %x
    br label %no

The predecessor gets its own copy of the block with the test, and the copy jumps instead of
branching. The outcome may be known from a phi's constant, as `a && b` and `found = true; break`
leave behind, or from a branch that the path has just taken.
"""

from compiler.analysis.cfg import block_order
from compiler.analysis.conditions import condition_on_edge, known_on_edge
from compiler.analysis.intervals import bits_of, decide, full, is_number, narrow
from compiler.analysis.nulls import why_not_null
from compiler.driver.context import Context
from compiler.ir.edit import make_jump
from compiler.ir.nodes import Block, Function, Instr, made_by
from compiler.ir.ops import Op
from compiler.ir.types import I1
from compiler.ir.values import NULL, Constant, ConstInt, Value, const
from compiler.passes.helpers.branches import remove_unreachable, taken_target
from compiler.passes.helpers.cloning import SsaRepair
from compiler.passes.helpers.folding import evaluate

LARGEST_COPY = 6  # instructions, not counting phis and the branch
MOST_PREDECESSORS = 32  # each is looked up in every phi, which is quadratic
_LOOK_BACK = 3  # how many edges, and how many levels of operands, are examined


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    order = block_order(function)
    position = {block: index for index, block in enumerate(order)}
    # Loop headers are left alone: a copy would be a second entry, making the loop irreducible.
    headers = {s for block in order for s in block.succs if position[s] <= position[block]}
    # All is decided first, while the function is still in SSA form.
    plans = [(block, _plan(block, position, ctx)) for block in order if block not in headers]
    repair = SsaRepair(function)
    # Later blocks go first, so that a block is copied with its outgoing edges already threaded.
    for block, plan in reversed(plans):
        for index, preds in plan.items():
            copy = repair.duplicate(block, preds)
            names = ", ".join(pred.ref for pred in preds)
            make_jump(copy, copy.terminator.blocks[index])
            ctx.remark(block.terminator, f"always goes to {copy.succs[0].ref} coming from {names}")
    remove_unreachable(function, ctx)
    repair.finish()


def _plan(block: Block, position: dict[Block, int], ctx: Context) -> dict[int, list[Block]]:
    """The predecessors that are to get a copy, by the index of the target that they will take."""
    terminator = block.instrs[-1]
    if not (1 < len(block.preds) <= MOST_PREDECESSORS and len(terminator.blocks) > 1):
        return {}
    size = len(block.instrs) - len(block.phis()) - 1
    if size > 4 * LARGEST_COPY:  # not even worth a remark
        return {}
    plan: dict[int, list[Block]] = {}
    selector = terminator.args[0]
    for pred in block.preds:
        known = _known_from(selector, pred, block, _LOOK_BACK)
        target = taken_target(terminator, known) if known else None
        # Threading a back edge would give its loop a second latch, which most loop passes refuse.
        if target and position[target] > position[block]:
            plan.setdefault(terminator.blocks.index(target), []).append(pred)
    if not plan:
        return plan
    if size > LARGEST_COPY:
        why = f"its block has {size} instructions, too many to copy"
    elif any(instr.op is Op.ALLOCA for instr in block.instrs):
        why = "copying the alloca in its block would hide a stack slot behind a phi"
    else:
        return plan
    ctx.decline(terminator, f"kept the branch, though some paths decide it: {why}")
    return {}


def _known_from(value: Value, pred: Block, block: Block, depth: int) -> Constant | None:
    """The constant that `value` is in `block`, whenever control comes from `pred`."""
    if type(value) is not Instr or value.block is not block:
        return _known_on_path(value, pred, block)
    if value.op is Op.PHI:
        return _known_on_path(value.incoming(pred), pred, block)
    op = value.op
    if not depth or not (op.is_binary or op.is_cast or op.is_float or op is Op.ICMP):
        return None
    args = [_known_from(arg, pred, block, depth - 1) for arg in value.args]
    if None not in args:
        return evaluate(value, args)
    return _known_comparison(value, args[1], pred) if op is Op.ICMP else None


def _known_comparison(test: Instr, bound: Constant | None, pred: Block) -> Constant | None:
    left, block = test.args[0], test.block
    if type(left) is Instr and left.block is block:
        if left.op is not Op.PHI:
            return None
        left = left.incoming(pred)
    if isinstance(bound, ConstInt) and is_number(left):
        return _compared_on_path(test.predicate, left, bound, pred, block)
    if bound is not NULL or test.predicate not in ("eq", "ne"):
        return None
    if why_not_null(left):
        return const(I1, test.predicate == "ne")
    for edge in _path_to(pred, block):
        condition, holds = condition_on_edge(*edge) or (None, False)
        earlier = made_by(condition, Op.ICMP) if condition else None
        if earlier and earlier.args == [left, NULL] and earlier.predicate in ("eq", "ne"):
            return const(I1, holds == (earlier.predicate == test.predicate))
    return None


def _path_to(pred: Block, block: Block) -> list[tuple[Block, Block]]:
    """The edge, and the last few that had to be taken to reach it."""
    edges = [(pred, block)]
    while len(pred.preds) == 1 and len(edges) < _LOOK_BACK:
        pred, block = next(iter(pred.preds)), pred
        edges.append((pred, block))
    return edges


def _known_on_path(value: Value, pred: Block, block: Block) -> Constant | None:
    """The value if it is a constant, or a condition that a branch on the way here has tested."""
    if isinstance(value, Constant):
        return value
    for edge in _path_to(pred, block) if value.type is I1 else ():
        if (tested := condition_on_edge(*edge)) and tested[0] is value:
            return const(I1, tested[1])
    return None


def _compared_on_path(
    predicate: str, value: Value, bound: ConstInt, pred: Block, block: Block
) -> Constant | None:
    """`if x == 1 {…} if x == 2 {…}`: the first test may answer the second."""
    interval = full(bits_of(value))
    for edge in _path_to(pred, block):
        for known, left, right in known_on_edge(*edge):
            if left is value and isinstance(right, ConstInt):
                interval = narrow(known, interval, (right.signed, right.signed))
    answer = decide(predicate, interval, (bound.signed, bound.signed), bits_of(value))
    return None if answer is None else const(I1, answer)
