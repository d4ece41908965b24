"""Sizes, alignments and field offsets, by LLVM's rules."""

from typing import Literal

from compiler.ir.types import PTR, ArrayType, NumberType, StructType, Type, VectorType


def align_up(value: int, alignment: int) -> int:
    return -(-value // alignment) * alignment


def _power_of_two_above(value: int) -> int:
    return 1 << max(0, value - 1).bit_length()


class Layout:
    def __init__(self, pointer_bytes: int = 8, i64_align: int = 8, i128_align: int = 16) -> None:
        self.long_bytes = pointer_bytes  # the size of C's `long`, for `%ld` and its like
        self.va_list: Literal["pointer", "struct"] = "pointer"  # the latter is x86-64 Linux's
        self.pointer_bytes = pointer_bytes
        self.i64_align = i64_align
        self.i128_align = i128_align
        self._shapes: dict[Type, tuple[int, int, tuple[int, ...]]] = {}

    @classmethod
    def for_pointers(cls, pointer_bytes: int) -> "Layout":
        """That of our own targets with such pointers. No integer is aligned above two of them."""
        return cls(pointer_bytes, i128_align=2 * pointer_bytes)

    def size(self, type_: Type) -> int:
        """The distance between neighbours in an array, padding included."""
        return self._shape(type_)[0]

    def align(self, type_: Type) -> int:
        return self._shape(type_)[1]

    def store_size(self, type_: Type) -> int:
        """The bytes that a load or store touches: 5 for `<5 x i7>`, whose size is 8."""
        if isinstance(type_, NumberType):
            return (type_.bits + 7) // 8
        if isinstance(type_, VectorType):
            return (type_.element.bits * type_.count + 7) // 8
        return self.size(type_)

    def offset(self, aggregate: Type, index: int) -> int:
        if isinstance(aggregate, StructType):
            return self._shape(aggregate)[2][index]
        assert isinstance(aggregate, ArrayType | VectorType), aggregate
        return index * self.size(aggregate.element)

    def _shape(self, type_: Type) -> tuple[int, int, tuple[int, ...]]:
        shape = self._shapes.get(type_)
        if shape is None:
            shape = self._shapes[type_] = self._measure(type_)
        return shape

    def _measure(self, type_: Type) -> tuple[int, int, tuple[int, ...]]:
        if type_ is PTR:
            return self.pointer_bytes, self.pointer_bytes, ()
        if isinstance(type_, NumberType | VectorType):
            size = self.store_size(type_)
            align = _power_of_two_above(size)
            if isinstance(type_, NumberType):
                align = min(align, self.i128_align if size > 8 else self.i64_align)
            return align_up(size, align), align, ()
        if isinstance(type_, ArrayType):
            return type_.count * self.size(type_.element), self.align(type_.element), ()
        assert isinstance(type_, StructType), f"{type_} has no size"
        size, align, offsets = 0, 1, []
        for field in type_.fields:
            field_align = 1 if type_.packed else self.align(field)
            size = align_up(size, field_align)
            offsets.append(size)
            size += self.size(field)
            align = max(align, field_align)
        return align_up(size, align), align, tuple(offsets)
