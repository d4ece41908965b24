"""The syntax tree: what was written, and nothing about its meaning.

`desugar` replaces the classes under "Sugar". From then on no node changes, because the library's
trees are shared by every compilation, and one node may stand in several places.
"""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from compiler.frontend.rx.traversal import traversal
from compiler.support.diagnostics import Span

# The first segment of a path that desugaring wrote: the library, whatever the program calls `std`.
# Variables that desugaring adds also start with `$`, so the program cannot name them.
STD = "$std"

Receiver = Literal["", "self", "&self", "&mut self"]


class Node(Struct, eq=False):
    span: Span


class Name(Node):
    text: str


class TypeSyntax(Node):
    pass


class Pattern(Node):
    pass


class Expr(Node, kw_only=True):
    parenthesized: bool = False


# Paths. Lifetimes are dropped wherever they stand.


class Constraint(Node):
    """`Item = T`, or `Item: Bound`, among the arguments of a trait."""

    name: str
    type: TypeSyntax | None
    bounds: list[Path] = []


class Segment(Node):
    """`Fn(A, B) -> R` is read as `Fn<(A, B), Output = R>`. A lone name among the arguments is a
    `PathType`, though it may name a constant.
    """

    name: str  # may be `self`, `Self`, `super`, `crate` or STD
    arguments: list[TypeSyntax | Expr] = []
    constraints: list[Constraint] = []


class Path(Expr):
    """`a::b::<T>::c`. In `<T as Trait>::c`, T is the `owner` and `c` the only segment."""

    segments: list[Segment]
    owner: TypeSyntax | None = None
    trait: Path | None = None

    @property
    def name(self) -> str:
        return self.segments[-1].name


# Types


class PathType(TypeSyntax):
    path: Path


class RefType(TypeSyntax):
    mutable: bool
    inner: TypeSyntax


class ArrayType(TypeSyntax):
    inner: TypeSyntax
    length: Expr


class SliceType(TypeSyntax):
    inner: TypeSyntax


class TupleType(TypeSyntax):
    elements: list[TypeSyntax]  # none for `()`


class FnType(TypeSyntax):
    params: list[TypeSyntax]
    returns: TypeSyntax | None


class ImplType(TypeSyntax):
    bounds: list[Path]


class DynType(TypeSyntax):
    bounds: list[Path]


class NeverType(TypeSyntax):
    pass


class InferType(TypeSyntax):
    pass


# Patterns


class WildPattern(Pattern):
    pass


class RestPattern(Pattern):
    """`..` in a tuple, a tuple struct or a slice; in a slice also as `name @ ..`."""


class NamePattern(Pattern):
    """`ref mut name @ inner`. A bare name may turn out to be a constant or a unit variant."""

    name: str
    mutable: bool = False
    by_ref: bool = False
    inner: Pattern | None = None


class LiteralPattern(Pattern):
    value: Expr


class RangePattern(Pattern):
    low: Expr | None  # a literal or a path
    high: Expr | None
    inclusive: bool


class RefPattern(Pattern):
    mutable: bool
    inner: Pattern


class TuplePattern(Pattern):
    elements: list[Pattern]


class SlicePattern(Pattern):
    elements: list[Pattern]


class PathPattern(Pattern):
    path: Path


class TupleStructPattern(Pattern):
    path: Path
    elements: list[Pattern]


class FieldPattern(Node):
    field: Name
    pattern: Pattern


class StructPattern(Pattern):
    """The fields of a tuple struct or variant are named `0`, `1` and so on."""

    path: Path
    fields: list[FieldPattern]
    has_rest: bool


class OrPattern(Pattern):
    alternatives: list[Pattern]


# Expressions


class IntLiteral(Expr):
    """A directly applied minus is part of the literal. `b'a'` is `97u8`."""

    value: int
    suffix: str
    negated: bool = False


class FloatLiteral(Expr):
    """Kept as text, since an `f32` must not be rounded twice. A direct minus is part of it."""

    digits: str  # as `float` and `Fraction` read it
    suffix: str


class BoolLiteral(Expr):
    value: bool


class CharLiteral(Expr):
    value: str


class StrLiteral(Expr):
    value: str


class ByteStrLiteral(Expr):
    value: bytes


class TupleLiteral(Expr):
    elements: list[Expr]  # none for `()`


class ArrayLiteral(Expr):
    elements: list[Expr]


class ArrayRepeat(Expr):
    element: Expr
    length: Expr


class FieldInit(Node):
    field: Name
    value: Expr


class StructLiteral(Expr):
    path: Path
    fields: list[FieldInit]
    base: Expr | None = None  # `..base`


class Unary(Expr):
    op: str
    operand: Expr


class Deref(Expr):
    operand: Expr


class Borrow(Expr):
    mutable: bool
    operand: Expr


class Binary(Expr):
    op: str
    left: Expr
    right: Expr


class Assign(Expr):
    """After `desugar` the target is never a tuple, an array or `_`."""

    op: str  # "+" for `+=`; empty for `=`
    target: Expr
    value: Expr


class Cast(Expr):
    operand: Expr
    to: TypeSyntax


class Call(Expr):
    callee: Expr
    args: list[Expr]


class MethodCall(Expr):
    receiver: Expr
    method: Name
    arguments: list[TypeSyntax | Expr]
    args: list[Expr]


class Field(Expr):
    base: Expr
    field: Name  # `0` in `pair.0`


class Index(Expr):
    base: Expr
    index: Expr


class Param(Node):
    """Of a function or a closure. `&self` is the name `self` with the type `&Self`."""

    pattern: Pattern
    annotation: TypeSyntax | None


class Closure(Expr):
    params: list[Param]
    returns: TypeSyntax | None
    body: Expr
    is_move: bool


class Let(Node):
    pattern: Pattern
    annotation: TypeSyntax | None
    value: Expr | None
    otherwise: Expr | None = None  # the block of `let … else`


class Statement(Node):
    expr: Expr
    has_semicolon: bool


class Block(Expr):
    items: list[Item]
    statements: list[Let | Statement]
    tail: Expr | None
    label: Name | None = None  # with its quote: `'outer`


class Arm(Node):
    condition: Expr
    body: Expr


class If(Expr):
    """A whole `if … else if … else` chain, so that a long one is not deep."""

    arms: list[Arm]
    otherwise: Expr | None


class MatchArm(Node):
    pattern: Pattern
    guard: Expr | None
    body: Expr


class Match(Expr):
    scrutinee: Expr
    arms: list[MatchArm]
    origin: str = "match"  # what was written: also `if let`, `while let`, `for`, `?` or a macro


class While(Expr):
    condition: Expr
    body: Expr
    label: Name | None = None


class Loop(Expr):
    body: Expr
    label: Name | None = None
    origin: str = "loop"  # or `for` or `while let`, whose `break` takes no value


class Break(Expr):
    value: Expr | None
    label: Name | None = None


class Continue(Expr):
    label: Name | None = None


class Return(Expr):
    value: Expr | None


# Sugar


class For(Expr):
    pattern: Pattern
    iterable: Expr
    body: Expr
    label: Name | None = None


class LetCondition(Expr):
    """`let pattern = value` in the condition of an `if` or a `while`."""

    pattern: Pattern
    value: Expr


class Try(Expr):
    operand: Expr


class Range(Expr):
    start: Expr | None
    end: Expr | None
    inclusive: bool


class Underscore(Expr):
    """`_` on the left of `=`."""


class NamedArgument(Expr):
    """`width = 5` among the arguments of a formatting macro."""

    name: Name
    value: Expr


class Macro(Expr):
    """`vec![…]` has one argument, an array. `matches!` has one, a `Match` with a single arm."""

    name: Name
    args: list[Expr]
    texts: list[str]  # of the arguments, which `assert!` and `dbg!` print


# Items


class GenericParam(Node):
    """`T = Default`, or `const N: usize`. Its bounds are among the predicates."""

    name: str
    const_type: TypeSyntax | None = None
    default: TypeSyntax | Expr | None = None


class Predicate(Node):
    """`T: A + B`, from `<…>` or from `where`. `?Sized` is dropped."""

    type: TypeSyntax
    bounds: list[Path]


class Generics(Node):
    """An item has these if it wrote `<…>` or `where`, even with only lifetimes in them."""

    params: list[GenericParam]
    predicates: list[Predicate]


# `#[export("exit")]` is ("export", "exit"), and `#[cold]` is ("cold", "").
Attributes = list[tuple[str, str]]


class Item(Node, kw_only=True):
    name: Name
    public: bool = False  # any form of `pub` but `pub(self)`
    attributes: Attributes = []
    generics: Generics | None = None


class FnItem(Item, kw_only=True):
    symbol: str  # `name`, `Type.method`, `module.name` or `outer.inner`; unique in a program
    receiver: Receiver  # `self: Box<Self>` counts as "self"
    params: list[Param]  # `self` among them
    returns: TypeSyntax | None
    body: Expr | None  # None in a trait, and for an imported function or an intrinsic
    is_const: bool = False


class ConstItem(Item, kw_only=True):
    annotation: TypeSyntax
    value: Expr | None  # None only in a trait
    is_static: bool = False
    mutable: bool = False


class AliasItem(Item, kw_only=True):
    """`type A = B;`, or an associated type."""

    value: TypeSyntax | None  # None only in a trait
    bounds: list[Path] = []


Shape = Literal["named", "tuple", "unit"]


class FieldItem(Item, kw_only=True):
    annotation: TypeSyntax


class StructItem(Item, kw_only=True):
    shape: Shape
    fields: list[FieldItem]
    derives: list[Name] = []  # `desugar` adds an `impl` for each, and leaves this list as it is


class VariantItem(Item, kw_only=True):
    shape: Shape
    fields: list[FieldItem]
    discriminant: Expr | None = None


class EnumItem(Item, kw_only=True):
    variants: list[VariantItem]
    derives: list[Name] = []


class TraitItem(Item, kw_only=True):
    supertraits: list[Path]
    items: list[Item]


class ImplItem(Item, kw_only=True):
    """Its name is that of the type, for listings. A derived one has the attribute `derived`."""

    trait: Path | None
    owner: TypeSyntax
    items: list[Item]


class ModItem(Item, kw_only=True):
    items: list[Item]


class UseItem(Item, kw_only=True):
    """One leaf of a `use` tree. Its name is what it binds: the last segment, an alias, `_` or `*`.

    `use a::{self, b::*}` is two items, with the paths `a` and `a::b`.
    """

    path: list[Name]


# The fields that hold the nodes right below. Types, paths and generics count as part of their node.
CHILD_FIELDS: dict[type[Node], tuple[str, ...]] = {
    NamePattern: ("inner",),
    RefPattern: ("inner",),
    TuplePattern: ("elements",),
    SlicePattern: ("elements",),
    TupleStructPattern: ("elements",),
    FieldPattern: ("pattern",),
    StructPattern: ("fields",),
    OrPattern: ("alternatives",),
    TupleLiteral: ("elements",),
    ArrayLiteral: ("elements",),
    ArrayRepeat: ("element", "length"),
    FieldInit: ("value",),
    StructLiteral: ("fields", "base"),
    Unary: ("operand",),
    Deref: ("operand",),
    Borrow: ("operand",),
    Binary: ("left", "right"),
    Assign: ("target", "value"),
    Cast: ("operand",),
    Call: ("callee", "args"),
    MethodCall: ("receiver", "args"),
    Field: ("base",),
    Index: ("base", "index"),
    Param: ("pattern",),
    Closure: ("params", "body"),
    Let: ("pattern", "value", "otherwise"),
    Statement: ("expr",),
    Block: ("items", "statements", "tail"),
    Arm: ("condition", "body"),
    If: ("arms", "otherwise"),
    MatchArm: ("pattern", "guard", "body"),
    Match: ("scrutinee", "arms"),
    While: ("condition", "body"),
    Loop: ("body",),
    Break: ("value",),
    Return: ("value",),
    For: ("pattern", "iterable", "body"),
    LetCondition: ("pattern", "value"),
    Try: ("operand",),
    Range: ("start", "end"),
    NamedArgument: ("value",),
    Macro: ("args",),
    FnItem: ("params", "body"),
    ConstItem: ("value",),
    StructItem: ("fields",),
    VariantItem: ("fields", "discriminant"),
    EnumItem: ("variants",),
    TraitItem: ("items",),
    ImplItem: ("items",),
    ModItem: ("items",),
}

children, walk = traversal(CHILD_FIELDS)
