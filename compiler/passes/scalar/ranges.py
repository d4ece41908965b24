"""Value range propagation: decide comparisons, above all bounds checks, from integers' intervals.

Before:
    %i = phi i32 [ 0, %entry ], [ %next, %latch ]
    %inside = icmp ult i32 %i, 10        <- always true, as the loop's test keeps %i in [0, 9]
    br i1 %inside, label %second, label %fault
    ...
    %fits = icmp ult i32 %shifted, 20    <- stays, but once it has passed, %shifted is in [0, 19]
    ...
    %same = srem i32 %shifted, 20
    ret i32 %same

After:
    %i = phi i32 [ 0, %entry ], [ %next, %latch ]
    br label %second
    ...
    ret i32 %shifted

analysis/ranges.py finds the intervals. This pass removes the comparisons that they decide, and the
masks and remainders that cannot change their operand.
"""

from compiler.analysis.cfg import is_fault
from compiler.analysis.intervals import Interval, bits_of, decide, full
from compiler.analysis.ranges import Ranges, module_ranges
from compiler.driver.context import Context
from compiler.ir.nodes import Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import I1
from compiler.ir.values import ConstInt, Value, const, splat
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.replacing import replace_by_constants
from compiler.passes.scalar import constfold


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    for ranges in list(module_ranges(module)):
        apply(ranges, ctx)


def apply(ranges: Ranges, ctx: Context) -> None:
    function = ranges.function
    dead = []
    for instr, intervals in ranges.operands.items():
        if instr.op is Op.CALL:
            continue
        left, right = intervals
        if not left or not right:  # pointers, vectors or conditions
            continue
        if simpler := _simpler(instr, left, right):
            why = _describe(instr, left, right)
            ctx.remark(instr, f"{instr.ref} is {simpler.ref}: {why}", by=simpler)
            instr.replace_uses(simpler)
            dead.append(instr)
        elif instr.op is Op.ICMP and _is_check(instr):
            ctx.decline(instr, f"kept the check {instr.ref}: {_describe(instr, left, right)}")
    function.erase_all(dead)
    constants: dict[Instr, Value] = {}
    for value, (low, high) in ranges.defined.items():
        if low == high and type(value) is Instr and not value.erased:
            constants[value] = only = splat(value.type, low)
            ctx.remark(value, f"{value.ref} is {only.ref}: its interval holds only that value")
    replace_by_constants(function, constants)
    if dead or constants:
        constfold.run(function, ctx)  # to fold the users of the new constants, branches above all


def _simpler(instr: Instr, left: Interval, right: Interval) -> Value | None:
    op, first = instr.op, instr.args[0]
    if op is Op.ICMP:
        answer = decide(instr.predicate, left, right, bits_of(first))
        return None if answer is None else const(I1, answer)
    if op is Op.AND:
        is_low_mask = right[0] == right[1] and not right[0] & (right[0] + 1)
        return first if is_low_mask and left[0] >= 0 and left[1] <= right[0] else None
    is_remainder = op is Op.SREM or op is Op.UREM
    return first if is_remainder and left[0] >= 0 and left[1] < right[0] else None


def _is_check(comparison: Instr) -> bool:
    return any(user.op is Op.BR and any(map(is_fault, user.blocks)) for user in comparison.users)


def _describe(instr: Instr, *intervals: Interval) -> str:
    parts = [
        f"{arg.ref} can be anything"
        if interval == full(bits_of(arg))
        else f"{arg.ref} lies in [{interval[0]}, {interval[1]}]"
        for arg, interval in zip(instr.args, intervals, strict=True)
        if type(arg) is not ConstInt
    ]
    return " and ".join(parts) or "its operands are constants"
