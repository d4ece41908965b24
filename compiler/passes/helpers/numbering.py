"""When two instructions compute the same value: the key that local-cse and gvn look up."""

from collections.abc import Hashable

from compiler.ir.nodes import Instr
from compiler.ir.ops import SWAPPED, Op
from compiler.ir.values import Value

_NEVER = frozenset({Op.ALLOCA, Op.LOAD, Op.STORE, Op.BR, Op.SWITCH, Op.RET, Op.UNREACHABLE})


def value_key(instr: Instr) -> Hashable | None:
    """None for what has an effect or depends on memory. Operands' types are in the operands."""
    op, args = instr.op, instr.args
    if op in _NEVER:
        return None
    if op.is_binary:
        left, right = args
        return (op, right, left) if op.commutes and id(left) > id(right) else (op, left, right)
    if op is Op.GEP:
        return (instr.element, *args)
    if op is Op.ICMP:
        return comparison_key(instr.predicate, *args)
    if op is Op.PHI:
        return (instr.block, instr.blocks, *args)
    if op is Op.CALL and instr.has_effect:
        return None
    return (op, instr.type, instr.indices, *args)


def comparison_key(predicate: str, left: Value, right: Value) -> Hashable:
    return (SWAPPED[predicate], right, left) if id(left) > id(right) else (predicate, left, right)
