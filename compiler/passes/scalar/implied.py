"""Implied conditions: decide a comparison of two variables from the tests that came before it.

Before:
    %i = phi i32 [ 0, %guard ], [ %next, %latch ]
    %inside = icmp ult i32 %i, %length        <- both ways in have tested that %i is below %n,
    br i1 %inside, label %latch, label %fault        <- and %n is at most %length
After:
    %i = phi i32 [ 0, %guard ], [ %next, %latch ]
    br label %latch

`ranges` bounds each value by constants, so it cannot remove the check of `v[i]` in a loop up to
`v.len()`. analysis/relations.py compares values with each other instead.
"""

from compiler.analysis.cfg import block_order
from compiler.analysis.intervals import is_number
from compiler.analysis.relations import Relations
from compiler.driver.context import Context
from compiler.ir.facts import NO_WRAP
from compiler.ir.nodes import Function, Instr, made_by
from compiler.ir.ops import Op
from compiler.ir.values import FALSE, TRUE, Constant, ConstInt, Value
from compiler.passes.helpers.branches import fold_branches, remove_unreachable
from compiler.passes.helpers.patterns import rewrite
from compiler.passes.helpers.replacing import replace_by_constants


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    tests = [
        instr
        for block in block_order(function)
        for instr in block.instrs
        if instr.op is Op.ICMP and is_number(instr.args[0]) and _is_worth_a_search(instr)
    ]
    halvings = [i for i in function.instrs() if i.op is Op.SDIV and _divides_a_difference(i)]
    if not tests and not halvings:
        return
    relations = Relations(function)
    decided: dict[Instr, Value] = {}
    for test in tests:
        answer = relations.decide(test.predicate, test.args[0], test.args[1], test.block)
        if answer is not None:
            decided[test] = known = TRUE if answer else FALSE
            ctx.remark(test, f"{test.ref} is {known.ref}: earlier tests of its operands imply it")
    for division in halvings:
        difference = division.args[0]
        assert isinstance(difference, Instr)
        if relations.holds("sge", difference.args[0], difference.args[1], division.block):
            ctx.remark(division, f"{difference.ref} is never negative, so the division is unsigned")
            rewrite(division, Op.UDIV, *division.args)
    replace_by_constants(function, decided)
    fold_branches(function, ctx)


def _divides_a_difference(division: Instr) -> bool:
    """As a binary search does, in `(high - low) / 2`."""
    difference, divisor = made_by(division.args[0], Op.SUB), division.args[1]
    is_exact = difference is not None and difference.fact is NO_WRAP and is_number(division)
    return is_exact and isinstance(divisor, ConstInt) and divisor.signed > 0


def _is_worth_a_search(test: Instr) -> bool:
    """Constant bounds are left to `ranges`, and an equality is seldom implied."""
    return test.predicate not in ("eq", "ne") and not isinstance(test.args[1], Constant)
