"""Reassociation: regroup a sum or a product so that the parts which change least come together.

Before:
    %partial = add i32 %i, %base        <- both additions depend on %i
    %index = add i32 %partial, %offset
After:
    %v17 = add i32 %offset, %base        <- licm can now take this out of the loop
    %v18 = add i32 %i, %v17

Integer addition, multiplication, `and`, `or` and `xor` give the same in any order, even when they
wrap. Each operand is ranked by the depth of the loop that defines it, and the operands are combined
from the lowest rank up, so constants meet and fold. Floats are left alone: they would round
differently.
"""

from functools import reduce
from itertools import groupby

from compiler.analysis.cfg import block_order
from compiler.analysis.loops import loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType
from compiler.ir.values import Constant, Value
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.simplify import simplified

MOST_OPERANDS = 12
_ASSOCIATIVE = frozenset({Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR})


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    dead: list[Instr] = []
    for block in block_order(function):
        for root in [i for i in block.instrs if i.op in _ASSOCIATIVE and _is_root(i)]:
            dead += _regroup(root, ctx)
    function.erase_all(dead)


def _is_part(value: Value, whole: Instr) -> bool:
    """Whether it is only a step towards `whole`, so that nothing needs its own value."""
    return (
        type(value) is Instr
        and value.op is whole.op
        and value.block is whole.block
        and len(value.users) == 1
        and whole.args.count(value) == 1
    )


def _is_root(instr: Instr) -> bool:
    has_parts = _is_part(instr.args[0], instr) or _is_part(instr.args[1], instr)
    return (
        has_parts
        and isinstance(instr.type, IntType)
        and not any(_is_part(instr, user) for user in instr.users)
    )


def _regroup(root: Instr, ctx: Context) -> list[Instr]:
    """Returns the old instructions."""
    steps, operands = [root], []
    for step in steps:  # grows as it goes
        for arg in step.args:
            if isinstance(arg, Instr) and _is_part(arg, step) and len(steps) < MOST_OPERANDS:
                steps.append(arg)
            else:
                operands.append(arg)
    around = loops(root.function).innermost.get(root.block)

    def rank(value: Value) -> int:
        loop = around
        while loop and (type(value) is not Instr or value.block not in loop.blocks):
            loop = loop.parent
        return loop.depth if loop else 0

    constants: list[Value] = [value for value in operands if isinstance(value, Constant)]
    variables = sorted((value for value in operands if value not in constants), key=rank)
    lasting = [value for value in variables if rank(value) < rank(root)]
    is_grouped = any(all(arg in lasting for arg in step.args) for step in steps)
    if len(constants) < 2 and (len(lasting) < 2 or is_grouped):
        return []
    builder = Builder.before(root)

    def combine(left: Value, right: Value) -> Value:
        return simplified(builder.binary(root.op, left, right))

    groups = [reduce(combine, group) for _, group in groupby(variables, rank)]
    # A constant goes last, where an address or a comparison can absorb it.
    groups += [reduce(combine, constants)] if constants else []
    result = reduce(lambda lower, higher: combine(higher, lower), groups)
    what = "constants" if len(constants) > 1 else "operands that the loop does not change"
    ctx.remark(root, f"regrouped {root.ref}, so that its {what} come together", by=result)
    root.replace_uses(result)
    return steps
