"""The identities that hold for floats, and the reasons why the tempting ones do not.

Every rule keeps every bit of every result. Arithmetic on any NaN gives the canonical NaN, so even
`x * 1.0` is `x` only where no other NaN can occur, or where nothing could tell.
"""

import math
from collections.abc import Callable

from compiler.ir.float_meanings import PREDICATES, SWAPPED
from compiler.ir.nodes import Instr
from compiler.ir.ops import FLOAT_BINARY, FLOAT_CASTS, Op
from compiler.ir.types import FloatType
from compiler.ir.values import ConstAggregate, Constant, ConstFloat, Value, const_float, splat
from compiler.passes.helpers.patterns import Simpler, rewrite

# These give only the canonical NaN, and treat all NaNs alike.
_ARITHMETIC = frozenset({*FLOAT_BINARY, *FLOAT_CASTS, Op.FCMP})
# As printed, since 0.0 == -0.0 in Python.
_NEUTRAL = {Op.FADD: "-0.0", Op.FSUB: "0.0", Op.FMUL: "1.0", Op.FDIV: "1.0"}
_SIGNS = {Op.FADD: "+", Op.FSUB: "-", Op.FMUL: "*", Op.FDIV: "/"}


def _constant(value: Value) -> ConstFloat | None:
    """A float constant, or the one that fills a vector."""
    if isinstance(value, ConstAggregate) and len(set(value.elements)) == 1:
        value = value.elements[0]
    return value if isinstance(value, ConstFloat) else None


def _operand_of(value: Value, op: Op) -> Value | None:
    return value.args[0] if type(value) is Instr and value.op is op else None


def _may_stand_for(value: Value, instr: Instr) -> bool:
    """Whether `value` can replace `instr`, from which it differs at most in a NaN's bits."""
    is_canonical = type(value) is Instr and value.op in _ARITHMETIC
    return is_canonical or all(user.op in _ARITHMETIC for user in instr.users)


def _exact_reciprocal(divisor: ConstFloat) -> ConstFloat | None:
    if abs(math.frexp(divisor.number)[0]) != 0.5:  # not a power of two
        return None
    reciprocal = const_float(divisor.type, 1 / divisor.number)
    return reciprocal if reciprocal.number * divisor.number == 1 else None


def _binary(instr: Instr) -> Simpler:
    op, (left, right) = instr.op, instr.args
    if op.commutes and isinstance(left, Constant):
        return rewrite(instr, op, right, left), "the constant goes on the right"
    if op in (Op.FADD, Op.FSUB) and (negated := _operand_of(right, Op.FNEG)):
        other = Op.FSUB if op is Op.FADD else Op.FADD
        return rewrite(instr, other, left, negated), "the operation takes over the negation"
    if not (constant := _constant(right)):
        return None
    if constant.ref == _NEUTRAL[op]:
        return (
            (left, f"x {_SIGNS[op]} {constant.ref} is x") if _may_stand_for(left, instr) else None
        )
    if op is Op.FMUL and constant.number == 2:
        return rewrite(instr, Op.FADD, left, left), "x * 2.0 is x + x, which needs no constant"
    if op is Op.FDIV and (reciprocal := _exact_reciprocal(constant)):
        why = f"{constant.ref} is a power of two, so its reciprocal is exact"
        return rewrite(instr, Op.FMUL, left, splat(instr.type, reciprocal.value)), why
    return None


def _negation(instr: Instr) -> Simpler:
    inner = _operand_of(instr.args[0], Op.FNEG)
    return (inner, "the second negation undoes the first") if inner else None


def _comparison(instr: Instr) -> Simpler:
    left, right = instr.args
    if isinstance(left, Constant):
        swapped = rewrite(instr, Op.FCMP, right, left, predicate=SWAPPED[instr.predicate])
        return swapped, "the constant goes on the right"
    if instr.predicate in ("false", "true"):
        return splat(instr.type, instr.predicate == "true"), "its predicate ignores the operands"
    outcomes, constant = PREDICATES.index(instr.predicate), _constant(right)
    if_equal, if_unordered = outcomes & 1, outcomes >> 3
    if constant and math.isnan(constant.number):
        return splat(instr.type, if_unordered), "nothing is ordered against a NaN"
    if left is right and if_equal == if_unordered:
        return splat(instr.type, if_equal), "a float is equal to itself, or else unordered"
    return None


def _narrow(value: Value, type_: FloatType) -> Value | None:
    """The `float` that a double is known to be."""
    if isinstance(value, ConstFloat):
        narrow = const_float(type_, value.number)
        return narrow if narrow.number == value.number else None
    return _operand_of(value, Op.FPEXT)


def _truncation(instr: Instr) -> Simpler:
    wide = instr.args[0]
    if (narrow := _operand_of(wide, Op.FPEXT)) and _may_stand_for(narrow, instr):
        return narrow, "a double holds every float exactly"
    if type(wide) is Instr and wide.op in _SIGNS and isinstance(instr.type, FloatType):
        left, right = (_narrow(arg, instr.type) for arg in wide.args)
        if left and right and len(wide.users) == 1:
            why = "a double is so much wider than a float that rounding twice changes nothing"
            return rewrite(instr, wide.op, left, right), why
    return None


RULES: dict[Op, Callable[[Instr], Simpler]] = {
    **dict.fromkeys(_SIGNS, _binary),
    Op.FNEG: _negation,
    Op.FCMP: _comparison,
    Op.FPTRUNC: _truncation,
}


def why_kept(instr: Instr) -> str | None:
    """Why an instruction that no rule changed is not what it would be for real numbers."""
    if len(instr.args) != 2 or instr.op is Op.FREM:
        return None
    op, (left, right) = instr.op, instr.args
    if left is right and op in (Op.FSUB, Op.FDIV):
        return f"it is a NaN if {left.ref} is an infinity or a NaN"
    if op is Op.FCMP:
        return f"the answer differs if {left.ref} is a NaN" if left is right else None
    if not (constant := _constant(right)):
        return None
    if constant.ref == _NEUTRAL[op]:
        return f"if {left.ref} is a NaN, this changes its bits"
    if constant.number == 0 and op in (Op.FADD, Op.FSUB):
        return f"it is 0.0 if {left.ref} is -0.0"
    if constant.number == 0 and op is Op.FMUL:
        return f"it depends on the sign of {left.ref}, and is a NaN if that is an infinity"
    if op is Op.FDIV and constant.number and math.isfinite(constant.number):
        return f"1 / {constant.ref} is not exact, so a multiplication would round differently"
    if type(left) is Instr and left.op is op and _constant(left.args[1]):
        return f"combining its constant with that of {left.ref} would round differently"
    return None
