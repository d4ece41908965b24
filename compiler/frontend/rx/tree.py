"""The syntax tree. The parser fills the positional fields, semantic analysis the keyword ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from compiler.frontend.rx.types import ERROR, Type
from compiler.support.diagnostics import Span

# How a place may be written: "frozen" lies behind a `&`, where even a `&mut` is of no use, and
# "late" is a `let` without `mut` or an initialiser, which may be assigned but not borrowed mutably.
Access = Literal["mutable", "late", "immutable", "frozen"]
Receiver = Literal["", "self", "&self", "&mut self"]


class Node(Struct, eq=False):
    span: Span


class Name(Node):
    text: str


# Types, as written


class TypeSyntax(Node):
    pass


class NamedType(TypeSyntax):
    name: str
    arguments: list[TypeSyntax | Expr] = []


class RefType(TypeSyntax):
    mutable: bool
    inner: TypeSyntax


class ArrayType(TypeSyntax):
    inner: TypeSyntax
    length: Expr


class UnitType(TypeSyntax):
    pass


# Expressions


class Expr(Node, kw_only=True):
    parenthesized: bool = False
    type: Type = ERROR
    is_place: bool = False  # names memory, rather than being a temporary
    access: Access = "mutable"
    has_effects: bool = False  # a call, an assignment or a jump is somewhere inside


class IntLiteral(Expr):
    """A directly applied minus is part of the literal."""

    value: int
    suffix: str
    negated: bool = False


class BoolLiteral(Expr):
    value: bool


class CharLiteral(Expr):
    value: str


class StrLiteral(Expr):
    value: str


class UnitLiteral(Expr):
    pass


class Path(Expr):
    """`name` or `Owner::name`. Enum variants and unit structs have no `target`."""

    owner: NamedType | None
    name: str
    arguments: list[TypeSyntax | Expr] = []
    target: Binding | ConstItem | None = None


class Unary(Expr):
    op: str
    operand: Expr


class Deref(Expr):
    operand: Expr
    implicit: bool = False


class Borrow(Expr):
    mutable: bool
    operand: Expr
    implicit: bool = False


class Diverge(Expr):
    """Inserted where an operand of type never stands for a value of another type."""

    operand: Expr


class Binary(Expr):
    op: str
    left: Expr
    right: Expr


class Assign(Expr):
    op: str  # "+" for `+=`; empty for `=`
    target: Expr
    value: Expr


class Cast(Expr):
    operand: Expr
    to: TypeSyntax


class Builtin(Struct, frozen=True):
    """A function that the language provides, at the types of one call."""

    name: str
    params: tuple[Type, ...]
    result: Type
    owner: Type | None = None
    receiver: Receiver = ""
    lanes: int = 0  # the constant of `rotate_elements_left::<N>`


class Call(Expr):
    callee: Expr
    args: list[Expr]
    target: FnItem | Builtin | None = None


class MethodCall(Expr):
    receiver: Expr
    method: Name
    arguments: list[TypeSyntax | Expr]
    args: list[Expr]
    target: FnItem | Builtin | None = None


class Field(Expr):
    base: Expr
    field: Name


class Index(Expr):
    base: Expr
    index: Expr


class ArrayLiteral(Expr):
    elements: list[Expr]


class ArrayRepeat(Expr):
    element: Expr
    length: Expr


class FieldInit(Node):
    field: Name
    value: Expr


class StructLiteral(Expr):
    name: NamedType
    fields: list[FieldInit]


class Block(Expr):
    items: list[Item]
    statements: list[Let | Statement]
    tail: Expr | None


class Arm(Node):
    condition: Expr
    body: Expr


class If(Expr):
    """A whole `if … else if … else` chain, so that a long one is not deep."""

    arms: list[Arm]
    otherwise: Expr | None


class While(Expr):
    condition: Expr
    body: Expr


class Loop(Expr):
    body: Expr


class Break(Expr):
    value: Expr | None


class Continue(Expr):
    pass


class Return(Expr):
    value: Expr | None


# Statements and items


class Binding(Node):
    """A variable or parameter. Its name may be `_`."""

    name: str
    mutable: bool
    annotation: TypeSyntax | None
    type: Type = ERROR
    access: Access = "immutable"


class Let(Node):
    binding: Binding
    value: Expr | None


class Statement(Node):
    expr: Expr
    has_semicolon: bool


class Item(Node):
    name: Name


# The runtime's `#[export("exit")]` is ("export", "exit"), and `#[cold]` is ("cold", "").
Attributes = list[tuple[str, str]]


class FnItem(Item):
    symbol: str  # `name`, `Type.method` or `outer.inner`
    receiver: Receiver
    params: list[Binding]  # `self` among them
    returns: TypeSyntax | None
    body: Expr | None  # an imported function has none
    attributes: Attributes
    generics: Span | None  # of its lifetime parameters and `where` bounds, which mean nothing else
    result: Type = ERROR


class ConstItem(Item):
    annotation: TypeSyntax
    value: Expr
    is_static: bool
    attributes: Attributes
    type: Type = ERROR


class FieldItem(Item):
    annotation: TypeSyntax


class StructItem(Item):
    fields: list[FieldItem] | None  # None for `struct S;`
    derives: list[Name]


class EnumItem(Item):
    variants: list[Name]
    derives: list[Name]


class ImplItem(Item):
    items: list[FnItem | ConstItem]


_CHILD_FIELDS: dict[type[Node], tuple[str, ...]] = {
    Unary: ("operand",),
    Deref: ("operand",),
    Borrow: ("operand",),
    Diverge: ("operand",),
    Binary: ("left", "right"),
    Assign: ("target", "value"),
    Cast: ("operand",),
    Call: ("callee", "args"),
    MethodCall: ("receiver", "args"),
    Field: ("base",),
    Index: ("base", "index"),
    ArrayLiteral: ("elements",),
    ArrayRepeat: ("element", "length"),
    FieldInit: ("value",),
    StructLiteral: ("fields",),
    Block: ("items", "statements", "tail"),
    Arm: ("condition", "body"),
    If: ("arms", "otherwise"),
    While: ("condition", "body"),
    Loop: ("body",),
    Break: ("value",),
    Return: ("value",),
    Let: ("binding", "value"),
    Statement: ("expr",),
    FnItem: ("params", "body"),
    ConstItem: ("value",),
    StructItem: ("fields",),
    EnumItem: ("variants",),
    ImplItem: ("items",),
}


def children(node: Node) -> list[Node]:
    """The nodes right below, in order. Type annotations count as part of their node."""
    found: list[Node] = []
    for name in _CHILD_FIELDS.get(type(node), ()):
        child = getattr(node, name)
        if type(child) is list:
            found += child
        elif child is not None:
            found.append(child)
    return found


def steps_to_root(place: Expr) -> list[Expr]:
    """For `(*a).b[0]`: itself, `(*a).b`, `*a` and `a`."""
    steps = [place]
    while isinstance(place, Field | Index | Deref):
        place = place.operand if isinstance(place, Deref) else place.base
        steps.append(place)
    return steps


def walk(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(children(node))
