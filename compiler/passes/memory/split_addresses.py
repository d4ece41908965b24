"""Take the constant out of an index, so that neighbouring accesses can share one address.

Before:
    %before = add i32 %i, -1
    %after = add i32 %i, 1
    %left = getelementptr [4 x i32], ptr @array, i32 0, i32 %before
    %right = getelementptr [4 x i32], ptr @array, i32 0, i32 %after

After:
    %left.11 = getelementptr [4 x i32], ptr @array, i32 0, i32 %i        <- gvn has merged the two
    %v12 = getelementptr i8, ptr %left.11, i64 -4
    %v14 = getelementptr i8, ptr %left.11, i64 4

This is reassociation, for addresses. A load or store instruction has room for a small constant
offset, so the last two lines cost nothing.

The 32-bit index may wrap while it is computed. But the address is accessed, so it lies inside an
object and its true offset is small, and wrapping arithmetic gets that right in any order.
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
    # The shared address may lie outside the object, and the collector must never see such a
    # pointer.
    if uses_collector(function.module):
        return
    remove_unreachable(function, ctx)
    for address in function.instrs():
        if address.op is Op.GEP and type(address.args[-1]) is Instr and _is_only_accessed(address):
            _split(address, ctx)


def _is_only_accessed(address: Instr) -> bool:
    """Any other use would not fold the constant in, nor show that the address is in its object."""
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
    if abs(offset + added) >= OFFSET_LIMIT:  # it would take an instruction of its own
        return
    if factor == 1 and not added:  # there is nothing to take out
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
