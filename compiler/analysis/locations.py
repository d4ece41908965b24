"""A piece of memory as a base pointer plus offsets, and whether two pieces of one base overlap.

    a[i + 1], of i32        base a, terms ((i, 4),), offset 4

Two accesses with the same base and terms are compared by their offsets. With different terms they
may still be disjoint, as `p[i].x` and `p[j].y` are whatever `i` and `j`: see `StridedRange`.

An access is assumed to lie inside its object. C and Rust also keep an index into an array field
inside that field, and say so with the fact `!inarray`. It holds only for an access that runs:
`s.a[i]` and `s.b[i - 4]` may be the same address, and if only the first runs, the second need not
be inside `s.b`.
"""

from collections.abc import Hashable
from math import gcd
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compiler.ir.facts import IN_ARRAY
from compiler.ir.layout import Layout
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import (
    I1,
    I32,
    I64,
    IntType,
    StructType,
    Type,
    VectorType,
    is_aggregate,
    member_type,
)
from compiler.ir.values import ConstAddress, ConstInt, Value

ANY_SIZE = 1 << 62
OFFSET_LIMIT = 2048  # an offset below this fits in a load or store's own instruction
LONGEST_CHAIN = 8  # of `getelementptr`s that are followed to a base


class StridedRange(NamedTuple):
    """Bytes `start` to `end` from a base, repeated every `period` bytes unless that is 0."""

    start: int
    end: int
    period: int

    def intersects(self, other: "StridedRange") -> bool:
        period = gcd(self.period, other.period)
        if not period:
            return self.start < other.end and other.start < self.end
        gap = (other.start - self.start) % period
        return gap < self.end - self.start or period - gap < other.end - other.start


class Path(Struct, frozen=True):
    """`base` + each index times its stride + `offset`; within `field`, if that is known."""

    base: Value
    terms: tuple[tuple[Value, int], ...] = ()
    offset: int = 0
    field: StridedRange | None = None

    def key(self, type_: Type) -> Hashable:
        """Equal for two accesses of this type at one address."""
        return self.base, self.terms, self.offset, type_


class Location(Struct, frozen=True):
    path: Path
    size: int
    objects: int  # a bit for each object that it may be in: see aliasing.py

    def overlaps(self, other: "Location") -> bool:
        """Whether they may share a byte. An index that both name must have one value in both."""
        if not self.objects & other.objects:
            return False
        mine, theirs = self.path, other.path
        if mine.base is not theirs.base:
            return True
        if mine.terms == theirs.terms:
            return (
                mine.offset < theirs.offset + other.size and theirs.offset < mine.offset + self.size
            )
        return all(a.intersects(b) for a in self._byte_ranges() for b in other._byte_ranges())

    def covers(self, other: "Location") -> bool:
        """Whether every byte of `other` is surely part of this."""
        mine, theirs = self.path, other.path
        return (
            mine.base is theirs.base
            and mine.terms == theirs.terms
            and mine.field in (None, theirs.field)
            and mine.offset <= theirs.offset
            and theirs.offset + other.size <= mine.offset + self.size < ANY_SIZE // 2
        )

    def in_any_field(self) -> "Location":
        return replace(self, path=replace(self.path, field=None))

    def _byte_ranges(self) -> list[StridedRange]:
        terms, offset, field = self.path.terms, self.path.offset, self.path.field
        exact = StridedRange(offset, offset + self.size, gcd(*[stride for _, stride in terms]))
        # One element's worth stays in the field; a longer copy that starts there might not.
        return [exact, field] if field and self.size <= terms[-1][1] else [exact]


def path_of(pointer: Value, layout: Layout) -> Path:
    chain: list[Instr] = []
    while type(pointer) is Instr and pointer.op is Op.GEP and len(chain) < LONGEST_CHAIN:
        chain.append(pointer)
        pointer = pointer.args[0]
    offset = 0
    if type(pointer) is ConstAddress and pointer.symbol:
        offset, pointer = pointer.offset, pointer.symbol
    terms: list[tuple[Value, int]] = []
    field: StridedRange | None = None
    type_: Type | None = None
    for gep in reversed(chain):
        first = gep.args[1]
        if gep.element is not type_ or type(first) is not ConstInt or first.value:
            field = None  # pointer arithmetic can go anywhere in the object
        type_ = gep.element
        if gep.fact is IN_ARRAY and not field and _indexes_by_variable(gep):
            period = gcd(*[stride for _, stride in terms])
            field = StridedRange(offset, offset + layout.size(type_), period)
        for position, index in enumerate(gep.args[1:]):
            if position and type(type_) is StructType:
                assert isinstance(index, ConstInt)
                offset += layout.offset(type_, index.value)
                type_ = type_.fields[index.value]
                continue
            if position:
                type_ = member_type(type_, 0)
            stride = layout.size(type_)
            if type(index) is ConstInt:
                offset += index.signed * stride
            else:
                index, added = split_constant(index)
                terms.append((index, stride))
                offset += added * stride
    if terms and not field and all(_is_never_negative(index, layout) for index, _ in terms):
        field = StridedRange(offset, ANY_SIZE, 0)
    return Path(pointer, tuple(terms), offset, field)


def _is_never_negative(index: Value, layout: Layout) -> bool:
    widened = index.args[0].type if type(index) is Instr and index.op is Op.ZEXT else None
    return isinstance(widened, IntType) and widened.bits <= 4 * layout.pointer_bytes


def _indexes_by_variable(gep: Instr) -> bool:
    _, first, index = gep.args
    return type(first) is ConstInt and not first.value and type(index) is not ConstInt


def accessed_type(access: Instr) -> Type:
    """What a load or a store moves. Its address is its last operand."""
    return access.type if access.op is Op.LOAD else access.args[0].type


def has_spare_bits(type_: Type) -> bool:
    """Whether it has padding bits, which a load drops. An `i1` has none: its byte is 0 or 1."""
    if isinstance(type_, VectorType):
        return bool(type_.element.bits * type_.count % 8)
    if isinstance(type_, IntType):
        return bool(type_.bits % 8) and type_ is not I1
    return is_aggregate(type_)


def describe_access(access: Instr) -> str:
    """A load, store or call in words, for a remark."""
    if access.op is Op.CALL:
        return f"the call of {access.args[0].ref}"
    return f"the {'load of' if access.op is Op.LOAD else 'store to'} {access.args[-1].ref}"


def split_constant(index: Value) -> tuple[Value, int]:
    """`i + 1` as `i` and 1. Wrapping is ignored, as the access would be far outside any object."""
    if type(index) is Instr and index.op is Op.ADD and index.type in (I32, I64):
        rest, added = index.args
        if type(added) is ConstInt and abs(added.signed) < 1 << 24:
            return rest, added.signed
    return index, 0
