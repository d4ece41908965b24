"""Skip the division in `(i + 1) % n` whenever the sum is still below `n`.

Ring buffers and hash probes step round like this, and only one step in `n` really wraps. A compare
and branch take a tenth of a division's time, so the test pays even where that guess is poor.
"""

from compiler.analysis.induction import inductions
from compiler.analysis.intervals import bits_of, is_number
from compiler.analysis.loops import loops
from compiler.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, Value, splat
from compiler.passes.algebra import made_by

LARGEST_STEP = 4
SMALLEST_CONSTANT = 7  # a smaller ring wraps too often to beat strength-reduce's multiplication


def run(function: Function, ctx: Context) -> None:
    remainders = [i for i in function.instrs() if i.op in (Op.SREM, Op.UREM) and is_number(i)]
    if not remainders:
        return
    counting = {phi for loop in loops(function).loops for phi in inductions(loop)}
    for remainder in reversed(remainders):
        if _steps_round(remainder, counting):
            _guard(remainder, ctx)


def _steps_round(remainder: Instr, counting: set[Value]) -> bool:
    stepped, size = made_by(remainder.args[0], Op.ADD), remainder.args[1]
    if not stepped or not isinstance(step := stepped.args[1], ConstInt):
        return False
    position = stepped.args[0]
    if not 0 < step.signed <= LARGEST_STEP or stepped.block is not remainder.block:
        return False
    if type(position) is Instr and position.op not in (Op.PHI, Op.LOAD):
        return False
    if isinstance(size, ConstInt):
        is_mask = size.value.bit_count() == 1
        if size.signed < SMALLEST_CONSTANT or is_mask or position in counting:
            return False
    return any(user.op is not Op.ICMP for user in remainder.users)


def _guard(remainder: Instr, ctx: Context) -> None:
    head, (value, size) = remainder.block, remainder.args
    after = split_block(head.instrs[head.instrs.index(remainder) + 1], "wrapped")
    Builder(head, remainder).jump(after)
    slow = split_block(remainder, "wrap")
    builder = Builder(head, remainder)
    limit = size
    if remainder.op is Op.SREM and not isinstance(size, ConstInt):
        limit = _at_least_zero(size, remainder)
    builder.branch(builder.icmp("ult", value, limit, "below"), after, slow)
    result = builder.phi(remainder.type, remainder.name, after)
    ctx.remark(remainder, f"only runs if {value.ref} is not below {size.ref}", by=result)
    remainder.replace_uses(result)
    result.add_incoming(value, head)
    result.add_incoming(remainder, slow)


def _at_least_zero(size: Value, remainder: Instr) -> Instr:
    """Computed where `size` is, which is usually outside the loop. A negative size gives 0."""
    home = size.block if type(size) is Instr else remainder.function.entry
    builder = (
        Builder.before(home.terminator, remainder)
        if home.is_terminated
        else Builder(home, remainder)
    )
    sign = builder.binary(Op.ASHR, size, splat(size.type, bits_of(size) - 1))
    return builder.binary(Op.AND, size, builder.binary(Op.XOR, sign, splat(size.type, -1)))
