"""Take the constant out of an index, so that neighbouring accesses share one address.

`a[2 * i + 1]` and `a[2 * i + 2]` are 4 and 8 bytes past `a + 8 * i`, and a load or store adds a
constant for nothing. The index may wrap on the way, but its result is used for an access, so the
true offset is small and 32-bit arithmetic gets it right in any order. gvn then does the sharing.
"""

from compiler.analysis.heap import uses_collector
from compiler.analysis.locations import OFFSET_LIMIT
from compiler.driver.context import Context
from compiler.ir.address import gep_terms
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, I32, I64
from compiler.ir.values import ConstInt, Value, const
from compiler.passes.helpers.branches import remove_unreachable

_DEEPEST = 4


def run(function: Function, ctx: Context) -> None:
    if uses_collector(function.module):  # the shared address may lie outside the object
        return
    remove_unreachable(function, ctx)
    for address in function.instrs():
        if address.op is Op.GEP and type(address.args[-1]) is Instr and _is_only_accessed(address):
            _split(address, ctx)


def _is_only_accessed(address: Instr) -> bool:
    return all(
        user.op is Op.LOAD or (user.op is Op.STORE and user.args[0] is not address)
        for user in address.users
    )


def _split(address: Instr, ctx: Context) -> None:
    offset, terms = gep_terms(address.function.module.layout, address.element, address.args[1:])
    if len(terms) != 1 or terms[0][0].type is not I32:
        return
    index, stride = terms[0]
    rest, factor, added = _affine(index)
    added *= stride
    if abs(offset + added) >= OFFSET_LIMIT or (factor == 1 and not added):
        return
    builder, base = Builder.before(address), address.args[0]
    if factor == 1:
        shared = builder.copy(address, [*address.args[:-1], rest])
    else:
        shared = builder.gep(I8, base, [builder.binary(Op.MUL, rest, const(I32, factor * stride))])
        added += offset
    result = builder.gep(I8, shared, [const(I64, added)]) if added else shared
    ctx.remark(address, f"{address.ref} is {added} bytes past {shared.ref}", by=result)
    address.replace_with(result)


def _affine(value: Value) -> tuple[Value, int, int]:
    """`x`, `a` and `b` such that the value is `x * a + b`."""
    factor, added = 1, 0
    for _ in range(_DEEPEST):
        if type(value) is not Instr or value.op not in (Op.ADD, Op.SHL):
            break
        left, right = value.args
        if not isinstance(right, ConstInt) or (value.op is Op.SHL and right.value > 8):
            break
        if value.op is Op.ADD:
            added += right.signed * factor
        else:
            factor <<= right.value
        value = left
    return value, factor, added
