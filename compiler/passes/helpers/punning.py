"""Rewrites accesses that overlap, as a union's do, so that all agree on how the bytes are cut.

    store i64 %pair, ptr %p          store i32 (low half of %pair), ptr %p
    %y = load float, ptr (%p + 4)    store float (high half of %pair), ptr (%p + 4)
                                     %y = load float, ptr (%p + 4)

C passes a small struct as one integer, so this is common. Both targets are little-endian.
"""

from bisect import bisect_left, bisect_right
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from compiler.analysis.heap import uses_collector
from compiler.analysis.locations import accessed_type
from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, I64, PTR, NumberType, Type, int_type
from compiler.ir.values import Value, const, splat
from compiler.passes.helpers.simplify import simplified


class Access(NamedTuple):
    """`instr` touches bytes `start` to `end` of a slot through its operand `address`."""

    instr: Instr
    address: Value
    start: int
    end: int

    @property
    def is_copy_out(self) -> bool:
        return self.instr.op is Op.CALL and self.instr.args[2] is self.address


def cut_alike(accesses: list[Access]) -> bool:
    """Whether that could be done, and changed anything."""
    plain = [access for access in accesses if access.instr.op is not Op.CALL]
    cuts = sorted({at for access in accesses for at in (access.start, access.end)})
    types: dict[tuple[int, int], Type] = {}
    for instr, _, start, end in plain:
        types.setdefault((start, end), accessed_type(instr))
    plans = {}
    for access in plain:
        inside = cuts[bisect_left(cuts, access.start) : bisect_right(cuts, access.end)]
        parts = [(a, types.get((a, b)) or int_type(8 * (b - a))) for a, b in pairwise(inside)]
        if parts != [(access.start, accessed_type(access.instr))]:
            plans[access] = parts
    for access, parts in plans.items():
        every_type = [accessed_type(access.instr), *(type_ for _, type_ in parts)]
        if not all(_has_plain_bits(type_, access.instr) for type_ in every_type):
            return False
    for access, parts in plans.items():
        _rewrite(access, parts)
    return bool(plans)


def _has_plain_bits(type_: Type, access: Instr) -> bool:
    if type_ is PTR:  # as an integer, it would be hidden from the collector
        return not uses_collector(access.function.module)
    return isinstance(type_, NumberType) and type_.bits in (8, 16, 32, 64)


def _rewrite(access: Access, parts: list[tuple[int, Type]]) -> None:
    instr, address, start, end = access
    builder, layout = Builder.before(instr), instr.function.module.layout
    whole = int_type(8 * (end - start))

    def convert(value: Value, type_: Type) -> Value:
        old, new = layout.size(value.type), layout.size(type_)
        if old != new:
            bits = convert(value, int_type(8 * old))
            resized = builder.cast(Op.ZEXT if old < new else Op.TRUNC, bits, int_type(8 * new))
            return convert(simplified(resized), type_)
        if value.type is type_:
            return value
        if PTR in (value.type, type_) and int_type(8 * old) not in (value.type, type_):
            return convert(convert(value, int_type(8 * old)), type_)
        op = Op.PTRTOINT if value.type is PTR else Op.INTTOPTR if type_ is PTR else Op.BITCAST
        return simplified(builder.cast(op, value, type_))

    def shift(op: Op, value: Value, at: int) -> Value:
        return simplified(builder.binary(op, value, splat(whole, 8 * (at - start))))

    places = [builder.gep(I8, address, [const(I64, at - start)]) for at, _ in parts]
    if instr.op is Op.STORE:
        bits = convert(instr.args[0], whole)
        for place, (at, type_) in zip(places, parts, strict=True):
            builder.store(convert(shift(Op.LSHR, bits, at), type_), place, align=1)
    else:
        pieces = [
            shift(Op.SHL, convert(builder.load(type_, place, align=1), whole), at)
            for place, (at, type_) in zip(places, parts, strict=True)
        ]
        bits = reduce(lambda low, high: builder.binary(Op.OR, low, high), pieces)
        instr.replace_uses(convert(bits, instr.type))
    instr.erase()
