"""A guess at which choices a processor cannot foresee, so that a conditional move beats a branch.

A mispredicted branch costs some twenty cycles. A conditional move is never mispredicted, but all
that uses it must wait for its condition, where a branch would have run ahead on a guess. These are
only guesses: a wrong one costs time, and never changes what a program does.
"""

from compiler.analysis.induction import induction_of
from compiler.analysis.loops import loops
from compiler.ir.nodes import Instr, Param, made_by
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, Value

# The instructions of both ways, and the choices; casts and addresses are free.
LARGEST, LARGEST_TOSS_UP = 4, 10
MOST_LONE_ACCESSES = 4  # loads and stores that only one way makes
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


def why_branch_is_faster(
    condition: Value, work: list[Instr], phis: list[Instr], lone: list[Instr]
) -> str | None:
    """Why to keep a branch that follows the data, or None if conditional moves should win.

    Without it the `work` of both ways would always run, and each of `phis` would be a `select`. So
    would the address of each `lone` load or store, which only one way makes.
    """
    size = sum(not i.op.is_cast and i.op is not Op.GEP for i in work) + len(phis) + len(lone)
    if (not _is_toss_up(condition) or _guards_a_step(condition, work)) and (size > LARGEST or lone):
        return "such a test mostly goes one way, which a processor learns"
    if size > LARGEST_TOSS_UP or len(lone) > MOST_LONE_ACCESSES:
        return "computing both ways would cost more than the wrong guesses"
    if _keeps_a_record(condition, lone):
        return "it stores a new least or greatest value, which happens less and less often"
    if any(_is_bounded_by(condition, access.args[-1]) for access in lone):
        return "it tests an index, which is nearly always in range"
    if _counts_in_memory(lone):
        return "it counts in memory, and each round would wait for the last one's store"
    if any(map(steers_dispatch, phis)):
        return "it decides a later jump, which would be guessed wrong instead"
    return None


def _is_toss_up(condition: Value, depth: int = 3) -> bool:
    """An order of two values or a single bit goes both ways, where an equality is mostly false."""
    if type(condition) is not Instr or not depth:
        return False
    if condition.op in (Op.AND, Op.OR, Op.XOR):
        return any(_is_toss_up(part, depth - 1) for part in condition.args)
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


def _is_bounded_by(condition: Value, address: Value) -> bool:
    """`if (i < n) a[i]`"""
    gep = made_by(address, Op.GEP)
    if not gep or type(condition) is not Instr or isinstance(index := gep.args[-1], ConstInt):
        return False
    cast = made_by(index, Op.ZEXT) or made_by(index, Op.SEXT)
    return (cast.args[0] if cast else index) in condition.args


def _counts_in_memory(lone: list[Instr]) -> bool:
    """`*count += 1`"""
    loads: dict[Value, Value] = {each: each.args[0] for each in lone if each.op is Op.LOAD}
    sums = [(made_by(i.args[0], Op.ADD), i.args[1]) for i in lone if i.op is Op.STORE]
    return any(
        total and loads.get(total.args[0]) is at and isinstance(total.args[1], ConstInt)
        for total, at in sums
    )


def _guards_a_step(condition: Value, work: list[Instr]) -> bool:
    """`if (i < n) i++`, as an iterator has it."""
    steps = [i.args[0] for i in work if i.op is Op.ADD and isinstance(i.args[1], ConstInt)]
    return type(condition) is Instr and any(arg in steps for arg in condition.args)


def _keeps_a_record(condition: Value, lone: list[Instr]) -> bool:
    """`if (new < *best) *best = new`, but not a swap."""
    if type(condition) is not Instr:
        return False
    compared = [load.args[0] for arg in condition.args if (load := made_by(arg, Op.LOAD))]
    stores = [each.args for each in lone if each.op is Op.STORE]
    return sum(value in condition.args and at in compared for value, at in stores) == 1
