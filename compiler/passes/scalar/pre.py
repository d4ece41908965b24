"""Partial redundancy elimination: reuse a value that some of the paths to here have computed.

Before:
    %early = mul i32 %a, %b
    ...
    join:
    ...
    %late = mul i32 %a, %b        <- redundant if control came through %then
After:
    edge:
    %late.16 = mul i32 %a, %b        <- now the other path has it too
    ...
    %late.17 = phi i32 [ %early, %then ], [ %late.16, %edge ]

gvn needs an equal value on every path. Here, if just one way into a block lacks it, a copy goes on
that edge and a phi joins them. No path computes more than it did, and the code does not grow. An
operand that is a phi of the block stands for its value on each edge. mem-forward does the same for
loads.
"""

from collections.abc import Hashable

from compiler.analysis.dominators import DominatorTree, dominators
from compiler.analysis.intervals import DIVISIONS
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.edge_values import EdgeJoiner
from compiler.passes.helpers.numbering import value_key

MOST_EDGES, MOST_EQUALS = 4, 8  # these keep the search linear
# A phi costs a register and perhaps a copy, which a cheaper operation does not pay for.
_WORTH_IT = {op for op in Op.BY_NAME.values() if op.is_float or op in DIVISIONS}
_WORTH_IT = _WORTH_IT - {Op.FCMP} | {Op.MUL}


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    tree = dominators(function)
    equals: dict[Hashable, list[Instr]] = {}
    candidates = []
    for block in tree.order:
        has_stopped = len(block.preds) not in range(2, MOST_EDGES + 1)
        for instr in block.instrs:
            if instr.op in _WORTH_IT:
                equals.setdefault(value_key(instr), []).append(instr)
                candidates += [] if has_stopped else [instr]
            # A division must not fault before the output that came first.
            has_stopped = has_stopped or instr.op is Op.CALL
    plans = [(instr, plan) for instr in candidates if (plan := _available(instr, equals, tree))]
    joiner = EdgeJoiner()
    for instr, plan, phi in [(instr, plan, joiner.join(instr, plan)) for instr, plan in plans]:
        for copy in phi.args:
            if isinstance(copy, Instr) and copy not in plan.values() and copy.op is instr.op:
                ctx.remark(copy, f"computed here too, so that every way to {phi.block.ref} has it")
        ctx.remark(instr, f"{instr.ref} is {phi.ref}: every way here has computed it", by=phi)
        instr.replace_with(phi)


def _on_edge(instr: Instr, pred: Block) -> list[Value]:
    return [
        arg.incoming(pred) if type(arg) is Instr and arg.block is instr.block else arg
        for arg in instr.args
    ]


def _available(
    instr: Instr, equals: dict[Hashable, list[Instr]], tree: DominatorTree[Block]
) -> dict[Block, Instr] | None:
    """The equal value at the end of each predecessor that has one, if at most one lacks it."""
    block = instr.block
    if any(type(a) is Instr and a.block is block and a.op is not Op.PHI for a in instr.args):
        return None
    if any(tree.dominates(block, pred) for pred in block.preds):  # round a loop, that is licm's
        return None
    found = {}
    for pred in block.preds:
        for other in equals.get(value_key(instr, _on_edge(instr, pred)), [])[:MOST_EQUALS]:
            if tree.dominates(other.block, pred):
                found[pred] = other
    return found if len(found) >= len(block.preds) - 1 else None
