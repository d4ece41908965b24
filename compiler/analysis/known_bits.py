"""Which bits of an integer are known to be zero, from the few instructions that made it."""

from compiler.ir import arith
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType
from compiler.ir.values import ConstInt, Value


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
