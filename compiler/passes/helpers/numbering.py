"""When two instructions compute the same value: the key that local-cse and gvn look up."""

from collections.abc import Hashable

from compiler.ir import float_meanings
from compiler.ir.nodes import Instr
from compiler.ir.ops import SWAPPED, Op
from compiler.ir.values import Value


def value_key(instr: Instr, operands: list[Value] | None = None) -> Hashable | None:
    """The opcode, the fields that its row names, and the operands in a fixed order.

    None for what has an effect or depends on memory.
    """
    op, args = instr.op, operands or instr.args
    if not op.is_pure and (op is not Op.CALL or instr.has_effect):
        return None
    if op is Op.ICMP:
        return comparison_key(op.key(instr), *args)
    if op is Op.FCMP:
        return float_comparison_key(op.key(instr), *args)
    if op.commutes and id(args[0]) > id(args[1]):
        return (op, op.key(instr), args[1], args[0])
    return (op, op.key(instr), *args)


def float_comparison_key(predicate: str, left: Value, right: Value) -> Hashable:
    if id(left) > id(right):
        return (Op.FCMP, float_meanings.SWAPPED[predicate], right, left)
    return (Op.FCMP, predicate, left, right)


def comparison_key(predicate: str, left: Value, right: Value) -> Hashable:
    """`a < b` and `b > a` have the same key."""
    return (SWAPPED[predicate], right, left) if id(left) > id(right) else (predicate, left, right)
