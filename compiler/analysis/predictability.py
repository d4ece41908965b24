"""A guess at which choices a processor cannot foresee, so that a conditional move beats a branch.

A mispredicted branch costs some twenty cycles. A conditional move is never mispredicted, but all
that uses it must wait for its condition, where a branch would have run ahead on a guess. These are
only guesses: a wrong one costs time, and never changes what a program does.
"""

from compiler.analysis.induction import induction_of
from compiler.analysis.loops import loops
from compiler.ir.nodes import Instr, Param
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, Value

_FARTHEST = 24  # values that one search looks at


def follows_data(choice: Instr) -> bool:
    """Whether a branch or `select` varies with what is loaded or passed, not just with counters."""
    loop = loops(choice.function).innermost.get(choice.block)
    values = choice.args[:1]
    for value in values:  # grows as it goes
        if type(value) is not Instr or (loop and value.block not in loop.blocks):
            if not loop and type(value) is Param:
                return True
        elif value.op not in (Op.LOAD, Op.CALL, Op.PHI) and len(values) < _FARTHEST:
            values += value.args
        elif not (loop and induction_of(value, loop)):
            return True
    return False


def is_toss_up(condition: Value, depth: int = 3) -> bool:
    """An order of two values or a single bit goes both ways, where an equality is mostly false."""
    if type(condition) is not Instr or not depth:
        return False
    if condition.op in (Op.AND, Op.OR, Op.XOR):
        return any(is_toss_up(part, depth - 1) for part in condition.args)
    if condition.op not in (Op.ICMP, Op.FCMP):
        return condition.op in (Op.TRUNC, Op.LOAD)
    if not condition.predicate.endswith(("eq", "ne")):
        return True
    left = condition.args[0]
    mask = left.args[1] if type(left) is Instr and left.op is Op.AND else None
    return mask is not None and (not isinstance(mask, ConstInt) or mask.value.bit_count() == 1)


def steers_dispatch(chosen: Instr) -> bool:
    """Whether it decides where a `switch` or a call goes, as an interpreter's next position does.

    Without a branch here the misprediction would still come, and later.
    """
    values = [chosen]
    for value in values:  # grows as it goes
        if len(values) + len(value.users) > _FARTHEST:
            break
        for user in value.users:
            if user.op in (Op.SWITCH, Op.CALL) and user.args[0] is value:
                return True
            if user.ref and user.op is not Op.CALL and user not in values:
                values.append(user)
    return False
