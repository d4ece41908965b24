"""What a front end tells the debugger: its variables, their scopes, and how their types lie in
memory. Sizes and offsets are in bytes. The parts of a type are found when first asked for, since
types may be recursive.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol


class Bytes(Protocol):
    """A value as it would lie in memory, wherever its parts really are."""

    def number(self, offset: int, size: int) -> int: ...

    def at(self, offset: int) -> Bytes: ...

    def follow(self, offset: int) -> Bytes:
        """What the pointer at this offset points to."""


@dataclass(eq=False)
class SourceType:
    """Without a subclass, a type whose values cannot be shown."""

    name: str
    size: int


@dataclass(eq=False)
class Scalar(SourceType):
    kind: Literal["signed", "unsigned", "float", "bool", "char", "byte"]  # a byte is C's `char`
    names: Mapping[int, str] = field(default_factory=dict)  # of an enum's constants
    signed: bool = False  # for a byte


@dataclass(eq=False)
class Pointer(SourceType):
    """Shown as its target within `wrapper`, such as `&{}`; without one, by its address."""

    target: Callable[[], SourceType | None]
    wrapper: str = ""
    to_code: bool = False


class Field(NamedTuple):
    name: str  # empty if it is known by its position
    offset: int
    type: SourceType
    bits: range | None = None  # of a bit-field, counted from `offset`


@dataclass(eq=False)
class Record(SourceType):
    fields: Callable[[], list[Field]]
    opening: str
    closing: str


@dataclass(eq=False)
class Variants(SourceType):
    """A tag at offset 0 says which of several types it has."""

    tag_size: int
    cases: Callable[[], Mapping[int | None, SourceType]]  # None stands for any other tag


@dataclass(eq=False)
class Sequence(SourceType):
    """An array, vector, slice or string. `extent` finds the first element and the length."""

    element: Callable[[], SourceType]
    extent: Callable[[Bytes], tuple[Bytes, int]]
    brackets: str = "[]"  # quotes for text
    ends_at_zero: bool = False
    lane_bits: int = 0  # if the elements are packed
    position: Callable[[Bytes, int], int] | None = None  # where an element is, if not in order


@dataclass(eq=False)
class Declared:
    """A variable, as the front end's IR has it."""

    name: str
    type: SourceType
    address: int | str  # the id of the `alloca` or parameter that points to it, or a global's name
    rows: Container[int] = ()  # the ids of the rows at which it is in scope
    path: tuple[int, ...] = ()  # pointers to follow from there, each at this offset
    offset: int = 0  # from where that leads


@dataclass
class Declarations:
    """`functions` has the user's, by their symbols; a later variable may shadow an earlier one."""

    functions: dict[str, list[Declared]] = field(default_factory=dict)
    globals: list[Declared] = field(default_factory=list)
