"""The values of constants, as the evaluator computes them and lowering puts them in static data.

Each `weight` says how many values it takes to spell the constant out. It is kept, not computed
when asked, because constants share their parts: 30 short lines can describe 2**30 values.
"""

from msgspec import Struct

from compiler.frontend.rx.types import Type
from compiler.support.diagnostics import Span


class Parts(Struct, frozen=True, eq=False):
    """The fields of a struct, tuple or variant, or the elements of an array."""

    parts: list["Value"]
    weight: int
    variant: int = 0


class Repeated(Struct, frozen=True, eq=False):
    """`[element; N]`, which may be far too long to spell out."""

    element: "Value"
    weight: int
    length: int


class Borrowed(Struct, frozen=True, eq=False):
    """`&referent`. Its `type` is the referent's own, where the reference's is a slice or `dyn`."""

    referent: "Value"
    type: Type
    span: Span
    weight: int


class FunctionAddress(Struct, frozen=True, eq=False):
    """A function pointer, made from a value of `type`: a `FnItem` or a closure."""

    type: Type
    weight: int = 1


# Booleans and characters are ints, and a `&str` is a str.
Value = int | float | str | Parts | Repeated | Borrowed | FunctionAddress


def weight(value: Value) -> int:
    """How many values it takes to write the constant out. Zeros count as none."""
    if isinstance(value, float):
        return int(repr(value) != "0.0")
    return int(value != 0) if isinstance(value, int | str) else value.weight


def parts_of(values: list[Value], variant: int = 0) -> Parts:
    weights = [weight(value) for value in values]
    total = sum(weights) + weights.count(0) if any(weights) else 0
    return Parts(values, total or int(variant != 0), variant)
