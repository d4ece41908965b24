"""Sums and differences of unsigned numbers that C widens only for one step, as with pixels.

    min(x + y, 255)     max(x - y, 0)     abs(x - y)     (x + y) / 2     (x + y + 1) / 2

Each result fits in the lanes of `x` and `y`, and can be computed without leaving them.
"""

from typing import NamedTuple

from compiler.ir.nodes import Instr, made_by
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, Value, splat


class Idiom(NamedTuple):
    """It holds if the operands are not negative, and `limit`, if any, is the most that fits."""

    name: str  # "uadd.sat", "usub.sat", "distance", "mean" or "mean.up"
    operands: list[Value]
    limit: int | None = None


def find_idiom(instr: Instr) -> Idiom | None:
    if instr.op in (Op.LSHR, Op.ASHR, Op.SDIV, Op.UDIV):
        halves = instr.args[1] is splat(instr.type, 2 if instr.op.may_fault else 1)
        return _mean(instr.args[0]) if halves else None
    if instr.intrinsic == "abs":
        difference = made_by(instr.args[1], Op.SUB)
        return Idiom("distance", difference.args) if difference else None
    if instr.intrinsic in ("smin", "smax"):
        return _clamp(instr.intrinsic == "smin", *instr.args[1:])
    test = made_by(instr.args[0], Op.ICMP) if instr.op is Op.SELECT else None
    if not test or test.predicate[0] != "s":
        return None
    left, right = test.args
    if_less, if_more = instr.args[1:] if test.predicate[1] == "l" else instr.args[:0:-1]
    if {if_less, if_more} == {left, right}:
        return _clamp(if_less is left, left, right)
    negative, positive = made_by(if_less, Op.SUB), made_by(if_more, Op.SUB)
    if negative and positive:
        nothing = splat(instr.type, 0)
        is_negated = negative.args in ([nothing, positive], positive.args[::-1])
        if is_negated and test.args in ([positive, nothing], positive.args):
            return Idiom("distance", positive.args)
    return None


def _clamp(is_minimum: bool, value: Value, limit: Value) -> Idiom | None:
    step = made_by(value, Op.ADD if is_minimum else Op.SUB)
    if not step or not isinstance(limit, ConstInt):
        return None
    if is_minimum:
        return Idiom("uadd.sat", step.args, limit.signed)
    return None if limit.value else Idiom("usub.sat", step.args)


def _mean(total: Value) -> Idiom | None:
    outer = made_by(total, Op.ADD)
    if not outer:
        return None
    inner = made_by(outer.args[0], Op.ADD)
    if inner and outer.args[1] is splat(total.type, 1):
        return Idiom("mean.up", inner.args)
    return Idiom("mean", outer.args)
