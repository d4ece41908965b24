"""Which bits of an integer are known to be zero, from the few instructions that made it."""

from compiler.ir import arith
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType
from compiler.ir.values import ConstInt, Value

_LONGEST_PACKING = 16


def possible_ones(value: Value, depth: int = 3) -> int:
    """The bits that are not known to be zero. Of a vector's lanes nothing is known."""
    type_ = value.type
    if not isinstance(type_, IntType):
        return -1
    if type(value) is ConstInt:
        return value.value
    if type(value) is not Instr or not depth:
        return type_.mask
    op, args = value.op, value.args
    if op is Op.ZEXT:
        return possible_ones(args[0], depth - 1)
    if op is Op.AND or op is Op.OR or op is Op.XOR:
        left, right = (possible_ones(arg, depth - 1) for arg in args)
        return left & right if op is Op.AND else left | right
    if (op is Op.SHL or op is Op.LSHR) and type(by := args[1]) is ConstInt:
        return arith.binary(op, possible_ones(args[0], depth - 1), by.value, type_.bits)
    return type_.mask


def packed_field(value: Value, type_: IntType) -> Value | None:
    """The value of this type that shifts, masks and `or`s have put in the low bits of `value`."""
    at = 0
    for _ in range(_LONGEST_PACKING):
        if not isinstance(value.type, IntType) or not 0 <= at <= value.type.bits - type_.bits:
            return None
        if value.type is type_:
            return value
        if type(value) is not Instr or not (value.op.is_binary or value.op.is_cast):
            return None
        op, first, last, field = value.op, value.args[0], value.args[-1], type_.mask << at
        if op is Op.OR and not possible_ones(first) & field:
            first = last
        elif op in (Op.LSHR, Op.SHL) and type(last) is ConstInt and last.value < last.type.bits:
            at += last.value if op is Op.LSHR else -last.value
        elif not (
            op in (Op.ZEXT, Op.TRUNC)
            or (op is Op.OR and not possible_ones(last) & field)
            or (op is Op.AND and type(last) is ConstInt and last.value & field == field)
        ):
            return None
        value = first
    return None
