"""The types of Rx. Equal types are one object, so `is` compares them and they can be keys.

Every type is a `head`, which says what kind it is, and `args`, the types inside it. Substitution
and unification need to know no more than that.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self
from weakref import WeakValueDictionary

if TYPE_CHECKING:
    from compiler.frontend.rx.definitions import (
        AdtDef,
        AssociatedType,
        ClosureDef,
        Function,
        OpaqueDef,
        Trait,
    )

# What occurs somewhere inside a type, so that most walks over one end at once.
HAS_VARIABLE, HAS_PARAM, HAS_PROJECTION, HAS_OPAQUE, HAS_ERROR = 1, 2, 4, 8, 16

# `(T, T)` nested 30 deep has a billion parts, so a deep type is never walked or spelled in full.
_SHALLOW = 4
_SPELLED_CHARACTERS = 400

# The keys are addresses, since a key that held a recursive type's parts would keep it alive.
_interned: WeakValueDictionary[tuple[object, ...], Any] = WeakValueDictionary()


class Type:
    """`str(type)` is how a program spells it."""

    __slots__ = ("__weakref__", "args", "depth", "flags", "head")

    head: Any
    args: tuple[Type, ...]
    flags: int
    depth: int
    FLAGS: ClassVar[int] = 0

    @classmethod
    def of(cls, head: object, args: tuple[Type, ...]) -> Self:
        key = (cls, head if isinstance(head, int | tuple) else id(head), *map(id, args))
        found: Self | None = _interned.get(key)
        if found is None:
            found = _interned[key] = object.__new__(cls)
            flags, depth = cls.FLAGS, -1
            for arg in args:
                flags |= arg.flags
                depth = max(depth, arg.depth)
            found.head, found.args, found.flags, found.depth = head, args, flags, depth + 1
        return found

    def with_args(self, args: tuple[Type, ...]) -> Self:
        return self.of(self.head, args)

    def pieces(self) -> Sequence[str | Type]:
        """The spelling, with the types inside left as they are."""
        raise NotImplementedError

    def __str__(self) -> str:
        text = ""
        work: list[str | Type] = [self]
        while work and len(text) < _SPELLED_CHARACTERS:
            piece = work.pop()
            if isinstance(piece, str):
                text += piece
            else:
                work += reversed(piece.pieces())
        return f"{text}…" if work else text

    def __repr__(self) -> str:
        return str(self)


def _commas(types: Sequence[Type]) -> list[str | Type]:
    return [piece for type_ in types for piece in (", ", type_)][1:]


def _applied(name: str, args: Sequence[Type]) -> list[str | Type]:
    return [name, "<", *_commas(args), ">"] if args else [name]


class Atom(Type):
    """A type without parts. Each is made once."""

    __slots__ = ("name",)

    def __init__(self, name: str, flags: int = 0) -> None:
        self.name, self.head, self.args, self.flags, self.depth = name, self, (), flags, 0

    def pieces(self) -> Sequence[str | Type]:
        return [self.name]

    def __str__(self) -> str:
        return str(self.pieces()[0])


class Int(Atom):
    __slots__ = ("bits", "high", "low", "signed")

    def __init__(self, name: str, bits: int, signed: bool) -> None:
        super().__init__(name)
        self.bits, self.signed = bits, signed
        self.low = -(1 << (bits - 1)) if signed else 0
        self.high = self.low + (1 << bits) - 1

    def wrap(self, value: int) -> int:
        return (value - self.low) % (1 << self.bits) + self.low


class Float(Atom):
    __slots__ = ("bits",)

    def __init__(self, bits: int) -> None:
        super().__init__(f"f{bits}")
        self.bits = bits


class Param(Atom):
    """A generic parameter: a type, or with `value_type` a constant. It stands for `args[index]`."""

    __slots__ = ("index", "value_type")

    def __init__(self, name: str, index: int, value_type: Type | None = None) -> None:
        super().__init__(name, HAS_PARAM)
        self.index, self.value_type = index, value_type


class Variable(Atom):
    """What inference has yet to find, and sets `link` to. None is left in a typed tree."""

    __slots__ = ("link", "rank")

    ANY, INTEGER, FLOAT = "_", "{integer}", "{float}"  # its `name` says what it may become

    def __init__(self, name: str = ANY) -> None:
        self.name, self.head, self.args, self.flags, self.depth = name, self, (), HAS_VARIABLE, 0
        self.link: Type | None = None
        self.rank = 0  # the longest chain of links that has led to it

    def pieces(self) -> Sequence[str | Type]:
        return [self.link or self.name]


class Const(Type):
    """A constant as a generic argument, such as an array's length."""

    __slots__ = ()

    def __new__(cls, value: int) -> Self:
        return cls.of(int(value), ())

    @property
    def value(self) -> int:
        return int(self.head)

    def pieces(self) -> Sequence[str | Type]:
        return [str(self.head)]


class Ref(Type):
    __slots__ = ()

    def __new__(cls, inner: Type, mutable: bool = False) -> Self:
        return cls.of(mutable, (inner,))

    @property
    def inner(self) -> Type:
        return self.args[0]

    @property
    def mutable(self) -> bool:
        return self.head is True

    def pieces(self) -> Sequence[str | Type]:
        return ["&mut " if self.head else "&", self.args[0]]


class Array(Type):
    __slots__ = ()

    def __new__(cls, inner: Type, length: Type | int) -> Self:
        return cls.of(None, (inner, Const(length) if isinstance(length, int) else length))

    @property
    def inner(self) -> Type:
        return self.args[0]

    @property
    def length(self) -> int:
        """Only for an array whose length is known; `args[1]` may be a parameter."""
        return int(self.args[1].head)

    def pieces(self) -> Sequence[str | Type]:
        return ["[", self.args[0], "; ", self.args[1], "]"]


class Slice(Type):
    __slots__ = ()

    def __new__(cls, inner: Type) -> Self:
        return cls.of(None, (inner,))

    @property
    def inner(self) -> Type:
        return self.args[0]

    def pieces(self) -> Sequence[str | Type]:
        return ["[", self.args[0], "]"]


class Tuple(Type):
    __slots__ = ()

    def __new__(cls, args: Sequence[Type]) -> Self:
        return cls.of(None, tuple(args))

    def pieces(self) -> Sequence[str | Type]:
        return ["(", *_commas(self.args), ",)" if len(self.args) == 1 else ")"]


class Adt(Type):
    """An algebraic data type: a struct or an enum, with its generic arguments."""

    __slots__ = ()
    head: AdtDef

    def __new__(cls, definition: AdtDef, args: Sequence[Type] = ()) -> Self:
        return cls.of(definition, tuple(args))

    def pieces(self) -> Sequence[str | Type]:
        return _applied(self.head.name, self.args)


class FnPointer(Type):
    __slots__ = ()

    def __new__(cls, params: Sequence[Type], result: Type) -> Self:
        return cls.of(None, (*params, result))

    @property
    def params(self) -> tuple[Type, ...]:
        return self.args[:-1]

    @property
    def result(self) -> Type:
        return self.args[-1]

    def pieces(self) -> Sequence[str | Type]:
        result: list[str | Type] = [] if self.result is UNIT else [" -> ", self.result]
        return ["fn(", *_commas(self.params), ")", *result]


class FnItem(Type):
    """The type of one function's name. Its values take no space."""

    __slots__ = ()
    head: Function

    def __new__(cls, function: Function, args: Sequence[Type] = ()) -> Self:
        return cls.of(function, tuple(args))

    def pieces(self) -> Sequence[str | Type]:
        return ["fn ", *_applied(self.head.name, self.args)]


class Closure(Type):
    """The type of one closure. `args` are those of the function that it is written in."""

    __slots__ = ()
    head: ClosureDef

    def __new__(cls, definition: ClosureDef, args: Sequence[Type]) -> Self:
        return cls.of(definition, tuple(args))

    def pieces(self) -> Sequence[str | Type]:
        return [f"{{closure@{self.head.span.line}:{self.head.span.column}}}"]


class Dyn(Type):
    """`dyn Trait`. `args` are the trait's after `Self`, then one for each of its `object_types`."""

    __slots__ = ()
    head: Trait

    def __new__(cls, trait: Trait, args: Sequence[Type] = ()) -> Self:
        return cls.of(trait, tuple(args))

    def pieces(self) -> Sequence[str | Type]:
        if self.head.is_callable:
            return [f"dyn {self.head.name}(", *_commas(self.args[0].args), ") -> ", self.args[1]]
        return _applied(f"dyn {self.head.name}", self.args)


class Projection(Type):
    """`<T as Trait>::Name`. `args` are the trait's, `Self` first."""

    __slots__ = ()
    head: AssociatedType
    FLAGS = HAS_PROJECTION

    def __new__(cls, associated: AssociatedType, args: Sequence[Type]) -> Self:
        return cls.of(associated, tuple(args))

    def pieces(self) -> Sequence[str | Type]:
        return [self.args[0], f"::{self.head.name}"]


class Opaque(Type):
    """`impl Trait` as a result: callers know only its bounds. `args` are the function's."""

    __slots__ = ()
    head: OpaqueDef
    FLAGS = HAS_OPAQUE

    def __new__(cls, definition: OpaqueDef, args: Sequence[Type]) -> Self:
        return cls.of(definition, tuple(args))

    def pieces(self) -> Sequence[str | Type]:
        return [self.head.name]


class Lanes(Type):
    """A vector. Its lanes are read and written as `i32` or `u32`, whatever their width."""

    __slots__ = ()
    head: tuple[Int, int]
    NAME: ClassVar[str]

    def __new__(cls, lane: Int, length: int) -> Self:
        return cls.of((lane, length), ())

    @property
    def lane(self) -> Int:
        return self.head[0]

    @property
    def length(self) -> int:
        return self.head[1]

    @property
    def scalar(self) -> Type:
        return I32 if self.lane.signed else U32

    def pieces(self) -> Sequence[str | Type]:
        return [f"{self.NAME}<{self.lane}, {self.length}>"]


class Simd(Lanes):
    __slots__ = ()
    NAME = "Simd"

    @property
    def mask(self) -> Mask:
        return Mask(LANES[f"i{self.lane.bits}"], self.length)


class Mask(Lanes):
    """The results of comparing lanes of one width, signed or not."""

    __slots__ = ()
    NAME = "Mask"

    @property
    def scalar(self) -> Type:
        return BOOL


INTEGERS = {
    f"{sign}{width}": Int(f"{sign}{width}", 32 if width == "size" else int(width), sign == "i")
    for width in ("8", "16", "32", "64", "128", "size")
    for sign in "iu"
}
I8, U8, I16, U16, I32, U32, I64, U64, I128, U128, ISIZE, USIZE = INTEGERS.values()
F32, F64 = Float(32), Float(64)
BOOL, CHAR, STR, NEVER = map(Atom, ("bool", "char", "str", "!"))
UNIT = Tuple(())
# The type of what has already been reported: it fits everywhere, so that one fault is one error.
ERROR: Type = Atom("{error}", HAS_ERROR)

PRIMITIVES: dict[str, Type] = {**INTEGERS, **{t.name: t for t in (F32, F64, BOOL, CHAR, STR)}}
LANES = {f"{s}{bits}": Int(f"{s}{bits}", bits, s == "i") for s in "ui" for bits in range(1, 33)}


def known(type_: Type) -> Type:
    """What a variable has been unified with so far; any other type itself."""
    while type(type_) is Variable and type_.link:
        type_ = type_.link
    return type_


def substitute(type_: Type, args: Sequence[Type], done: dict[Type, Type] | None = None) -> Type:
    """With each generic parameter replaced by its argument."""
    if not type_.flags & HAS_PARAM:
        return type_
    if type(type_) is Param:
        return args[type_.index]
    if type_.depth <= _SHALLOW:
        return type_.of(type_.head, tuple([substitute(arg, args) for arg in type_.args]))
    done = {} if done is None else done
    if type_ not in done:
        done[type_] = type_.with_args(tuple([substitute(arg, args, done) for arg in type_.args]))
    return done[type_]


def parts(type_: Type) -> Iterator[Type]:
    """The type and all those inside it, each once."""
    seen: set[Type] = set()
    work = [type_]
    while work:
        if (part := known(work.pop())) not in seen:
            seen.add(part)
            work += reversed(part.args)
            yield part


def handle_name(type_: Type) -> str:
    """`Box`, `Vec` or `String` for the library's types that the runtime lays out, else nothing."""
    return type_.head.handle if type(type_) is Adt else ""


def without_cells(type_: Type) -> Type:
    """A `RefCell<T>` ends in its `T`, so there can be one of a `dyn` or a slice."""
    while type(type_) is Adt and type_.head.name == "RefCell" and type_.head.is_library:
        type_ = known(type_.args[0])
    return type_


def is_unsized(type_: Type) -> bool:
    type_ = without_cells(type_)
    return type_ is STR or type(type_) is Slice or type(type_) is Dyn
