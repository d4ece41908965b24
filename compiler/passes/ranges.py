"""Use the interval of each integer to settle comparisons, above all bounds checks.

In `while i < 10 { a[i] … i += 1 }` the index lies in 0..9, so its check against the array's length
can never fail. A check that has passed also narrows its index for the checks after it.
"""

from compiler.analysis.induction import is_fault
from compiler.analysis.intervals import Interval, bits_of, decide, full
from compiler.analysis.ranges import Ranges, module_ranges
from compiler.context import Context
from compiler.ir.nodes import Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import I1, int_type
from compiler.ir.values import ConstInt, Value, const
from compiler.passes import constfold
from compiler.passes.cfg_clean import remove_all_unreachable


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    for ranges in list(module_ranges(module)):
        _apply(ranges, ctx)


def _apply(ranges: Ranges, ctx: Context) -> None:
    function = ranges.function
    dead = []

    def replace(instr: Instr, value: Value, why: str) -> None:
        ctx.remark(instr, f"{instr.ref} is {value.ref}: {why}", by=value)
        instr.replace_uses(value)
        dead.append(instr)

    for instr, (left, right) in [(i, o) for i, o in ranges.operands.items() if i.op is not Op.CALL]:
        if left and right and (value := _simpler(instr, left, right)):
            replace(instr, value, _describe(instr, left, right))
        elif left and right and instr.op is Op.ICMP and _is_check(instr):
            ctx.decline(instr, f"kept the check {instr.ref}: {_describe(instr, left, right)}")
    replaced = set(dead)
    for value, (low, high) in ranges.defined.items():
        if low == high and type(value) is Instr and value not in replaced:
            replace(value, const(int_type(bits_of(value)), low), "its interval has no other value")
    if dead:
        function.erase_all(dead)
        constfold.run(function, ctx)  # what the answers feed, branches above all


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
