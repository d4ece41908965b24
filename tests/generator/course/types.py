"""The generator's own picture of types, so that it shares no mistake with the compiler."""

from __future__ import annotations

from typing import ClassVar

from msgspec import Struct


class Type:
    """`str(type)` is how a program spells it."""

    __slots__ = ()


class Atom(Type, Struct, frozen=True, eq=False):
    name: str

    def __str__(self) -> str:
        return self.name


class Int(Atom, frozen=True):
    bits: int
    signed: bool

    @property
    def low(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1

    def wrap(self, value: int) -> int:
        return (value - self.low) % (1 << self.bits) + self.low


class Enum(Atom, frozen=True):
    variants: dict[str, int] = {}


class Record(Atom, frozen=True):
    """A `struct`. Its fields are filled in once all names are known."""

    fields: dict[str, Type] = {}
    derives: frozenset[str] = frozenset()
    is_unit: bool = False


class Compound(Type, Struct, frozen=True):
    inner: Type


class Ref(Compound, frozen=True):
    mutable: bool = False

    def __str__(self) -> str:
        return f"&mut {self.inner}" if self.mutable else f"&{self.inner}"


class Array(Compound, frozen=True):
    length: int

    def __str__(self) -> str:
        return f"[{self.inner}; {self.length}]"


class Box(Compound, frozen=True):
    def __str__(self) -> str:
        return f"Box<{self.inner}>"


class Vec(Compound, frozen=True):
    def __str__(self) -> str:
        return f"Vec<{self.inner}>"


class Lanes(Type, Struct, frozen=True):
    """A vector. Its lanes are read and written as `i32` or `u32`, whatever their width."""

    lane: Int
    length: int

    NAME: ClassVar[str]

    @property
    def scalar(self) -> Type:
        return I32 if self.lane.signed else U32

    def __str__(self) -> str:
        return f"{self.NAME}<{self.lane}, {self.length}>"


class Simd(Lanes, frozen=True):
    NAME = "Simd"

    @property
    def mask(self) -> Mask:
        return Mask(LANES[f"i{self.lane.bits}"], self.length)


class Mask(Lanes, frozen=True):
    """The results of comparing lanes of one width, signed or not."""

    NAME = "Mask"

    @property
    def scalar(self) -> Type:
        return BOOL


I32, U32 = Int("i32", 32, True), Int("u32", 32, False)
ISIZE, USIZE = Int("isize", 32, True), Int("usize", 32, False)
BOOL, CHAR, UNIT, STR, STRING = map(Atom, ("bool", "char", "()", "str", "String"))
LANES = {f"{s}{bits}": Int(f"{s}{bits}", bits, s == "i") for s in "ui" for bits in range(1, 33)}


def implements(type_: Type, trait: str) -> bool:
    """Whether the type is `Copy`, `Clone`, `PartialEq` or `Eq`."""
    if isinstance(type_, Record):
        return trait in type_.derives
    if isinstance(type_, Ref) and trait in ("Copy", "Clone"):
        return not type_.mutable
    if trait == "Copy" and (type_ is STRING or isinstance(type_, Box | Vec)):
        return False
    if isinstance(type_, Compound):
        return implements(type_.inner, trait)
    return type_ is not STR or trait in ("PartialEq", "Eq")


def owns_heap(type_: Type) -> bool:
    """Whether a value holds a handle, other than behind a reference."""
    seen = {type_: None}
    work = [type_]
    while work:
        part = work.pop()
        if part is STRING or isinstance(part, Box | Vec):
            return True
        for member in members(part):
            if member not in seen:
                seen[member] = None
                work.append(member)
    return False


def members(type_: Type) -> list[Type]:
    """The types that a value holds in its own bytes."""
    if isinstance(type_, Record):
        return list(type_.fields.values())
    return [type_.inner] if isinstance(type_, Array) else []
