"""What is known about a branch's operands on each of its outgoing edges."""

from compiler.analysis.intervals import is_number
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import NEGATED, Op
from compiler.ir.values import Value

Comparison = tuple[str, Value, Value]
_MOST_PARTS = 6


def condition_on_edge(pred: Block, succ: Block) -> tuple[Value, bool] | None:
    """The condition of the branch, and what it is when control goes this way."""
    branch = pred.instrs[-1]
    if branch.op is not Op.BR or not branch.args or branch.blocks[0] is branch.blocks[1]:
        return None
    return branch.args[0], branch.blocks[0] is succ


def known_on_edge(pred: Block, succ: Block) -> list[Comparison]:
    """The comparisons of integers that hold when control goes this way."""
    tested = condition_on_edge(pred, succ)
    if tested is None:
        return []
    known, parts, holds = [], [tested[0]], tested[1]
    for part in parts:  # grows as it goes
        if type(part) is not Instr:
            continue
        if part.op is Op.ICMP and is_number(part.args[0]):
            left, right = part.args
            known.append((part.predicate if holds else NEGATED[part.predicate], left, right))
        # If `a and b` is true then both are, and if `a or b` is false then both are.
        elif part.op is (Op.AND if holds else Op.OR) and len(parts) < _MOST_PARTS:
            parts += part.args
    return known
