"""The typed tree: what a body means, with nothing left implicit.

Names are resolved, method calls and overloaded operators are calls of functions, and every borrow,
dereference and coercion is a node. A generic body's types mention its parameters.

`Variable`, `Static`, `Field`, `Index` and `Deref` are places. Any other expression where a place is
needed stands for a temporary that holds its value.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from compiler.frontend.rx.traversal import traversal
from compiler.frontend.rx.types import Type
from compiler.support.diagnostics import Span

if TYPE_CHECKING:
    from compiler.frontend.rx.definitions import ConstDef, Function


class Node(Struct, eq=False):
    span: Span


class Local(Node):
    """A variable or parameter."""

    type: Type
    name: str
    mutable: bool = False
    is_late: bool = False  # declared without an initialiser: it starts zeroed


# Patterns. The type is that of the value matched.


class Pattern(Node):
    type: Type


class Wildcard(Pattern):
    pass


class Bind(Pattern):
    """The alternatives of an or-pattern bind the same `Local`."""

    local: Local
    by_reference: bool = False  # the variable gets the address of the value, not a copy
    inner: Pattern | None = None  # `name @ inner`


class ConstantPattern(Pattern):
    """Booleans and characters are ints. A string's type is `&str`."""

    value: int | float | str


class RangePattern(Pattern):
    """Both ends are included, and an open end is the type's."""

    low: int | float
    high: int | float


class VariantPattern(Pattern):
    """An enum's variant, or as variant 0 a struct or tuple. It has a pattern for every field."""

    variant: int
    fields: list[Pattern]


class DerefPattern(Pattern):
    """`&inner`, written or implied."""

    inner: Pattern


class SlicePattern(Pattern):
    """For arrays and slices. `rest` matches what `..` covers: a shorter array, or a slice."""

    before: list[Pattern]
    rest: Pattern | None
    after: list[Pattern]


class OrPattern(Pattern):
    alternatives: list[Pattern]


# Expressions


class Expr(Node):
    type: Type


class Constant(Expr):
    """A literal. Booleans and characters are ints; a string is a `&str`, bytes a `&[u8; N]`.

    In the library an int may have a parameter's type, and so turn out to be a float.
    """

    value: int | float | str | bytes


class Variable(Expr):
    local: Local


class Static(Expr):
    definition: ConstDef


class NamedConstant(Expr):
    definition: ConstDef
    type_args: tuple[Type, ...]


class ConstParam(Expr):
    """The value of a generic parameter: after substitution `param` is a `Const`."""

    param: Type


class FunctionValue(Expr):
    """A function's name as a value. Its type, a `FnItem`, says all."""


class Field(Expr):
    """Of a struct, a tuple, or a closure's captures."""

    base: Expr
    index: int
    name: str


class Index(Expr):
    """Into an array, a slice, a `Vec` or lanes. In the runtime the index may be of any width."""

    base: Expr
    index: Expr


class Deref(Expr):
    """Of a reference or a `Box`."""

    operand: Expr
    implicit: bool = False


class Borrow(Expr):
    operand: Expr
    mutable: bool
    implicit: bool = False


class Coerce(Expr):
    """An implicit conversion.

    never     the operand does not return, and stands for any type (for `()` without this node)
    unsize    a reference, `Box` or `Rc`: from `[T; N]` to `[T]`, or from any type to `dyn Trait`
    pointer   from a function, or a closure without captures, to a function pointer
    """

    operand: Expr
    kind: Literal["never", "unsize", "pointer"]


class Cast(Expr):
    """Between scalars, from a fieldless enum, and in the runtime between references and `u64`."""

    operand: Expr
    implicit: bool = False  # `==` reads an enum's discriminant, and does not move the enum


class Unary(Expr):
    op: str  # `-` or `!`, on a scalar or lanes
    operand: Expr


class Binary(Expr):
    """On scalars or lanes of one type; the count of a shift may be any integer."""

    op: str
    left: Expr
    right: Expr


class Assign(Expr):
    op: str  # "+" for `+=` on scalars or lanes; empty for `=`
    target: Expr
    value: Expr


class Call(Expr):
    """Of a known function. A method's receiver is its first argument."""

    function: Function
    type_args: tuple[Type, ...]
    args: list[Expr]


class CallValue(Expr):
    """Of a closure, `FnItem`, function pointer or `dyn Fn`, behind any references and boxes.

    The callee is used in place, since a closure may change its captures.
    """

    callee: Expr
    args: list[Expr]


class LaneCall(Expr):
    """A function or method of `Simd` or `Mask`, with its receiver as the first argument."""

    name: str
    owner: Type
    args: list[Expr]
    lanes: int = 0  # the constant of `rotate_elements_left::<N>`


class Construct(Expr):
    """A variant, or as variant 0 a struct, a tuple, `()` or a closure made of its captures."""

    variant: int
    indices: list[int]  # the field that each value is for; they are evaluated in this order
    values: list[Expr]
    base: Expr | None = None  # `..base`, evaluated last, gives the other fields


class ArrayLiteral(Expr):
    elements: list[Expr]


class ArrayRepeat(Expr):
    element: Expr


class Let(Node):
    pattern: Pattern
    value: Expr | None
    otherwise: Expr | None = None  # of `let … else`
    is_inferred: bool = False  # its type was not written


class Label(Struct, eq=False):
    """What a jump names: each loop and labelled block has its own."""

    name: str


class Block(Expr):
    statements: list[Let | Expr]
    tail: Expr | None
    label: Label | None = None


class Branch(Node):
    condition: Expr
    body: Expr


class If(Expr):
    """A whole `if … else if … else` chain, so that a long one is not deep."""

    branches: list[Branch]
    otherwise: Expr | None


class Arm(Node):
    pattern: Pattern
    guard: Expr | None
    body: Expr


class Match(Expr):
    scrutinee: Expr
    arms: list[Arm]
    origin: str = "match"  # or the construct that was desugared to it, such as "for"


class While(Expr):
    condition: Expr
    body: Expr
    label: Label


class Loop(Expr):
    body: Expr
    label: Label


class Break(Expr):
    label: Label
    value: Expr | None


class Continue(Expr):
    label: Label


class Return(Expr):
    value: Expr | None


class Body(Node):
    """Of a function or constant. A parameter's pattern has become a `let` at the start."""

    params: list[Local]
    value: Expr


PLACES = (Variable, Static, Field, Index, Deref)

# The fields that hold nodes or lists of them, in the order of evaluation.
CHILD_FIELDS: dict[type[Node], tuple[str, ...]] = {
    **dict.fromkeys((Bind, DerefPattern), ("inner",)),
    VariantPattern: ("fields",),
    SlicePattern: ("before", "rest", "after"),
    OrPattern: ("alternatives",),
    Field: ("base",),
    Index: ("base", "index"),
    **dict.fromkeys((Deref, Borrow, Coerce, Cast, Unary), ("operand",)),
    Binary: ("left", "right"),
    Assign: ("value", "target"),
    **dict.fromkeys((Call, LaneCall), ("args",)),
    CallValue: ("callee", "args"),
    Construct: ("values", "base"),
    ArrayLiteral: ("elements",),
    ArrayRepeat: ("element",),
    Let: ("value", "pattern", "otherwise"),
    Block: ("statements", "tail"),
    **dict.fromkeys((Branch, While), ("condition", "body")),
    If: ("branches", "otherwise"),
    Arm: ("pattern", "guard", "body"),
    Match: ("scrutinee", "arms"),
    Loop: ("body",),
    **dict.fromkeys((Break, Return), ("value",)),
    Body: ("params", "value"),
}

children, walk = traversal(CHILD_FIELDS)
