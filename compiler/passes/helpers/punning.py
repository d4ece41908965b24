"""Rewrites accesses that overlap, as a union's do, so that all agree on how the bytes are cut.

    store i64 %pair, ptr %p          store i32 (low half of %pair), ptr %p
    %y = load float, ptr (%p + 4)    store float (high half of %pair), ptr (%p + 4)
                                     %y = load float, ptr (%p + 4)

C passes a small struct as an integer, or as a pair of integers or of floats, so this is common.
Both targets are little-endian.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from compiler.analysis.heap import uses_collector
from compiler.analysis.locations import accessed_type
from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import (
    FLOAT,
    I8,
    I32,
    I64,
    PTR,
    NumberType,
    Type,
    int_type,
    is_aggregate,
    member_count,
    member_type,
    vector_type,
)
from compiler.ir.values import Value, const, splat, zero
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


def take_apart(accesses: list[Access]) -> bool:
    """Make each access of a pair two, of its members. Whether there was one."""
    pairs = [
        access.instr
        for access in accesses
        if access.instr.op is not Op.CALL and _is_pair(accessed_type(access.instr))
    ]
    for instr in pairs:
        type_, builder = accessed_type(instr), Builder.before(instr)
        whole = instr.args[0] if instr.op is Op.STORE else zero(type_)
        for index in range(2):
            offset = instr.function.module.layout.offset(type_, index)
            place = builder.gep(I8, instr.args[-1], [const(I64, offset)])
            if instr.op is Op.STORE:
                builder.store(_member(builder, whole, index), place, align=1)
                continue
            member = builder.load(member_type(type_, index), place, align=1)
            if is_aggregate(type_):
                whole = builder.insert_value(whole, member, [index])
            else:
                whole = builder.insert_element(whole, member, const(I32, index))
        instr.replace_uses(whole)
        instr.erase()
    return bool(pairs)


def _is_pair(type_: Type) -> bool:
    return type_ is vector_type(FLOAT, 2) or (is_aggregate(type_) and member_count(type_) == 2)


def _member(builder: Builder, pair: Value, index: int) -> Value:
    if is_aggregate(pair.type):
        return simplified(builder.extract_value(pair, [index]))
    return simplified(builder.extract_element(pair, const(I32, index)))


def cut_alike(accesses: list[Access]) -> bool:
    """Whether that could be done, and changed anything."""
    plain = [access for access in accesses if access.instr.op is not Op.CALL]
    cuts = sorted({at for access in accesses for at in (access.start, access.end)})
    cuts = [*(at for start, end in pairwise(cuts) for at in _word_starts(start, end)), cuts[-1]]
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


def _word_starts(start: int, end: int) -> Iterator[int]:
    """Three bytes are no integer that a machine has, but two and one are."""
    yield start
    while 1 < end - start < 8 and (end - start).bit_count() > 1:
        size = 1 << (end - start).bit_length() - 1
        start += start & -start if start % size else size
        yield start


def _has_plain_bits(type_: Type, access: Instr) -> bool:
    if type_ is PTR:  # as an integer, it would be hidden from the collector
        return not uses_collector(access.function.module)
    return isinstance(type_, NumberType) and type_.bits in range(8, 65, 8)


def _rewrite(access: Access, parts: list[tuple[int, Type]]) -> None:
    instr, address, start, end = access
    builder, layout = Builder.before(instr), instr.function.module.layout
    whole = int_type(8 * (end - start))

    def convert(value: Value, type_: Type) -> Value:
        old, new = layout.store_size(value.type), layout.store_size(type_)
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
