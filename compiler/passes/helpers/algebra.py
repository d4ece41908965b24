"""Algebraic identities: what one instruction simplifies to, given its operands' definitions.

A rule returns the simpler value and the reason. It may also rewrite the instruction in place and
return that. All arithmetic wraps, so no rule may assume that `x + 1 > x`.
"""

from collections.abc import Callable

from compiler.analysis.locations import is_rx_struct
from compiler.ir import arith
from compiler.ir.nodes import Instr
from compiler.ir.ops import NEGATED, SWAPPED, Op
from compiler.ir.types import I1, IntType, is_aggregate, member_type
from compiler.ir.values import (
    FALSE,
    NULL,
    TRUE,
    ConstAggregate,
    Constant,
    ConstInt,
    Value,
    const,
    splat,
    zero,
)
from compiler.passes.helpers.folding import evaluate

Simpler = tuple[Value, str] | None

_SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)
# The right operand that changes nothing (the identity), and the absorbing one with its result.
_IDENTITY = {
    **dict.fromkeys((Op.ADD, Op.SUB, Op.OR, Op.XOR, *_SHIFTS), 0),
    **dict.fromkeys((Op.MUL, Op.UDIV, Op.SDIV), 1),
    Op.AND: -1,
}
_ABSORBING = {Op.MUL: (0, 0), Op.AND: (0, 0), Op.OR: (-1, -1), Op.UREM: (1, 0), Op.SREM: (1, 0)}


def simplify(instr: Instr) -> Simpler:
    rule = _RULES.get(instr.op)
    if rule is None:
        return None
    for arg in instr.args:
        if not isinstance(arg, Constant):
            return rule(instr)
    folded = evaluate(instr, instr.args)
    return (folded, "its operands are constants") if folded else rule(instr)


def made_by(value: Value, op: Op) -> Instr | None:
    return value if type(value) is Instr and value.op is op else None


def rewrite(instr: Instr, op: Op, *args: Value, predicate: str = "") -> Instr:
    instr.op, instr.predicate = op, predicate
    instr.set_args(args)
    return instr


def only_value(phi: Instr) -> Value | None:
    """The one value, other than itself, that a phi can have."""
    found = None
    for arg in phi.args:
        if arg is not phi and arg is not found:
            if found is not None:
                return None
            found = arg
    return found


def is_only_tested_for_zero(instr: Instr) -> bool:
    none = zero(instr.type)
    return all(
        user.op is Op.ICMP and user.predicate in ("eq", "ne") and user.args[1] is none
        for user in instr.users
    )


def _splat_value(value: Value) -> ConstInt | None:
    """An integer constant, or the one that fills a vector."""
    if type(value) is ConstInt:
        return value
    if type(value) is ConstAggregate and len(set(value.elements)) == 1:
        return _splat_value(value.elements[0])
    return None


def _binary(instr: Instr) -> Simpler:
    op = instr.op
    left, right = instr.args
    if isinstance(right, Constant):
        number = _splat_value(right)
        return _with_constant(instr, left, number) if number else None
    if isinstance(left, Constant):
        if op.commutes:
            return rewrite(instr, op, right, left), "constants go on the right"
        if op in _SHIFTS and left is zero(left.type):
            return left, "zero stays zero when shifted"
    elif left is right:
        if op is Op.SUB or op is Op.XOR:
            return zero(instr.type), "x - x and x ^ x are 0"
        if op is Op.AND or op is Op.OR:
            return left, "both operands are the same"
    elif op is Op.SUB and (total := made_by(left, Op.ADD)) and right in total.args:
        return total.args[total.args[0] is right], "(a + b) - b is a"
    elif op is Op.ADD and (rest := made_by(left, Op.SUB)) and rest.args[1] is right:
        return rest.args[0], "(a - b) + b is a"
    return None


def _with_constant(instr: Instr, left: Value, right: ConstInt) -> Simpler:
    op, type_, lane = instr.op, instr.type, right.type
    if op in _IDENTITY and right.value == _IDENTITY[op] & lane.mask:
        return left, f"{op.name} with {right.ref} changes nothing"
    if op in _ABSORBING and right.value == _ABSORBING[op][0] & lane.mask:
        return splat(
            type_, _ABSORBING[op][1]
        ), f"{op.name} with {right.ref} gives the same result for any value"
    if op is Op.SUB:
        negated = splat(type_, -right.value)
        return rewrite(
            instr, Op.ADD, left, negated
        ), "x - c is x + -c, whose constant can combine with others"
    if type(left) is not Instr:
        return None
    if left.op is op and (inner := _splat_value(left.args[1])):
        if op.commutes:
            both = splat(type_, arith.binary(op, inner.value, right.value, lane.bits))
            return rewrite(instr, op, left.args[0], both), "two constants combine"
        if op in _SHIFTS and inner.value + right.value < lane.bits:
            both = splat(type_, inner.value + right.value)
            return rewrite(instr, op, left.args[0], both), "two shifts combine"
    if op is Op.XOR and left.op is Op.ICMP:
        opposite = NEGATED[left.predicate]
        return rewrite(
            instr, Op.ICMP, *left.args, predicate=opposite
        ), "negating a comparison gives the opposite one"
    if op is Op.AND and type_ is lane:
        possible = _possible_ones(left, lane, 3)
        if not possible & ~right.value:
            return left, "the mask keeps every bit that can be set"
        if not possible & right.value:
            return zero(type_), "the mask keeps no bit that can be set"
    return None


def _possible_ones(value: Value, type_: IntType, depth: int) -> int:
    """The bits that are not known to be zero."""
    if type(value) is ConstInt:
        return value.value
    if type(value) is not Instr or not depth:
        return type_.mask
    op, args = value.op, value.args
    if op is Op.ZEXT and isinstance(args[0].type, IntType):
        return _possible_ones(args[0], args[0].type, depth - 1)
    if op is Op.AND or op is Op.OR or op is Op.XOR:
        left, right = (_possible_ones(arg, type_, depth - 1) for arg in args)
        return left & right if op is Op.AND else left | right
    if (op is Op.SHL or op is Op.LSHR) and type(by := args[1]) is ConstInt:
        return arith.binary(op, _possible_ones(args[0], type_, depth - 1), by.value, type_.bits)
    return type_.mask


def _compare(instr: Instr) -> Simpler:
    left, right = instr.args
    predicate = instr.predicate
    if left is right:
        holds = predicate.endswith(("eq", "le", "ge"))
        return splat(instr.type, holds), "it compares a value with itself"
    if isinstance(left, Constant) and not isinstance(right, Constant):
        swapped = rewrite(instr, Op.ICMP, right, left, predicate=SWAPPED[predicate])
        return swapped, "constants go on the right"
    if predicate == "eq" or predicate == "ne":
        return _equality(instr, left, right, predicate)
    if type(right) is ConstInt:
        bits = right.type.bits
        lowest = 1 << (bits - 1) if predicate[0] == "s" else 0
        ends = (lowest, (lowest - 1) & right.type.mask)
        low, high = (arith.compare(predicate, end, right.value, bits) for end in ends)
        if low == high:
            return const(I1, low), "every value of the type gives this answer"
    return None


def _equality(instr: Instr, left: Value, right: Value, predicate: str) -> Simpler:
    equal = predicate == "eq"
    if right is NULL and made_by(left, Op.ALLOCA):
        return const(I1, not equal), "a stack slot is never at null"
    if type(right) is not ConstInt:
        return None
    if right.type is I1:
        if equal == (right is TRUE):
            return left, "comparing a condition with true gives the condition"
        return rewrite(instr, Op.XOR, left, TRUE), "this test negates a condition"
    if type(left) is not Instr:
        return None
    first = left.args[0] if left.args else left
    if left.op is Op.ZEXT and isinstance(first.type, IntType):
        if right.value > first.type.mask:
            return const(I1, not equal), f"{right.ref} does not fit {first.type.text}"
        narrow = const(first.type, right.value)
        return rewrite(
            instr, Op.ICMP, first, narrow, predicate=predicate
        ), "the value can be compared without widening it"
    if (left.op is Op.SUB or left.op is Op.XOR) and not right.value:
        return rewrite(
            instr, Op.ICMP, *left.args, predicate=predicate
        ), "a - b and a ^ b are 0 just when a equals b"
    if left.op is Op.ADD and len(left.users) == 1 and type(added := left.args[1]) is ConstInt:
        moved = const(right.type, right.value - added.value)
        return rewrite(
            instr, Op.ICMP, first, moved, predicate=predicate
        ), "the added constant moves to the other side"
    return None


def _negated(condition: Value) -> Value | None:
    inversion = made_by(condition, Op.XOR)
    return inversion.args[0] if inversion and inversion.args[1] is TRUE else None


def _select(instr: Instr) -> Simpler:
    condition, if_true, if_false = instr.args
    if known := _splat_value(condition):
        return (if_true if known.value else if_false), f"the condition is {known.ref}"
    if if_true is if_false:
        return if_true, "both choices are the same"
    if plain := _negated(condition):
        return rewrite(
            instr, Op.SELECT, plain, if_false, if_true
        ), "swapping the choices saves negating the condition"
    if if_false is FALSE:
        return rewrite(instr, Op.AND, condition, if_true), "select c, x, false is c and x"
    if if_true is TRUE:
        return rewrite(instr, Op.OR, condition, if_false), "select c, true, x is c or x"
    return None


def _branch(instr: Instr) -> Simpler:
    if instr.args and (plain := _negated(instr.args[0])):
        instr.set_arg(0, plain)
        instr.set_blocks(reversed(instr.blocks))
        return instr, "swapping the targets saves negating the condition"
    return None


def _cast(instr: Instr) -> Simpler:
    op, inner = instr.op, instr.args[0]
    if inner.type is instr.type:
        return inner, "it already has this type"
    if type(inner) is not Instr or not inner.op.is_cast:
        return None
    source = inner.args[0]
    widened = inner.op is Op.ZEXT or inner.op is Op.SEXT
    if source.type is instr.type and ((widened and op is Op.TRUNC) or op is inner.op is Op.BITCAST):
        return source, "the second cast undoes the first"
    if op is inner.op or (op is Op.SEXT and inner.op is Op.ZEXT):
        return rewrite(instr, inner.op, source), "two casts combine"
    if op is Op.TRUNC and widened and isinstance(source.type, IntType):
        assert isinstance(instr.type, IntType)
        direct = Op.TRUNC if source.type.bits > instr.type.bits else inner.op
        return rewrite(instr, direct, source), "two casts combine"
    return None


def _address(instr: Instr) -> Simpler:
    for index in instr.args[1:]:
        if type(index) is not ConstInt or index.value:
            return None
    reached, in_struct = instr.element, False
    for _ in instr.args[2:]:
        reached, in_struct = member_type(reached, 0), in_struct or is_rx_struct(reached)
    if in_struct and is_aggregate(reached):
        return None  # alias analysis learns from it which field later indices stay in
    return instr.args[0], "it adds nothing to its base"


def _phi(instr: Instr) -> Simpler:
    value = only_value(instr)
    return (value, "every path gives the same value") if value else None


def _extract_value(instr: Instr) -> Simpler:
    whole, path = instr.args[0], instr.indices
    while (insert := made_by(whole, Op.INSERTVALUE)) and insert.indices[0] != path[0]:
        whole = insert.args[0]
    if insert and insert.indices == path:
        return insert.args[1], "that is what was inserted there"
    if whole is not instr.args[0]:
        return rewrite(instr, Op.EXTRACTVALUE, whole), "the insertions are into other members"
    return None


def _extract_element(instr: Instr) -> Simpler:
    insert = made_by(instr.args[0], Op.INSERTELEMENT)
    if insert and insert.args[2] is instr.args[1]:
        return insert.args[1], "that is what was inserted there"
    return None


def _only_constants(_: Instr) -> Simpler:
    return None


_RULES: dict[Op, Callable[[Instr], Simpler]] = {
    **dict.fromkeys(arith.BINARY, _binary),
    **dict.fromkeys((Op.ZEXT, Op.SEXT, Op.TRUNC, Op.BITCAST), _cast),
    **dict.fromkeys((Op.PTRTOINT, Op.INTTOPTR, Op.LOAD, Op.CALL), _only_constants),
    **dict.fromkeys((Op.INSERTVALUE, Op.INSERTELEMENT, Op.SHUFFLEVECTOR), _only_constants),
    Op.ICMP: _compare,
    Op.SELECT: _select,
    Op.BR: _branch,
    Op.GEP: _address,
    Op.PHI: _phi,
    Op.EXTRACTVALUE: _extract_value,
    Op.EXTRACTELEMENT: _extract_element,
}
