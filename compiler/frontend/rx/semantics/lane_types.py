"""Reads `Simd<L, N>` and `Mask<L, N>`, whose lanes have widths that no other integer has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compiler.frontend.rx import tree
from compiler.frontend.rx.types import ERROR, LANES, Const, Int, Lanes, Mask, Simd, Type
from compiler.support.diagnostics import Span

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.written_types import TypeReader


def vector(reader: TypeReader, kind: type[Lanes], segment: tree.Segment) -> Type:
    name, arguments = kind.NAME, segment.arguments
    if len(arguments) != 2:
        advice = f"write `{name}<L, N>`, or in an expression `{name}::<L, N>`"
        message = f"`{name}` takes 2 type arguments, not {len(arguments)}"
        return reader.error(segment.span, message, advice)
    lane, length = lane_type(reader, arguments[0]), number(reader, arguments[1])
    if lane is None or length is None:
        return ERROR
    return checked_vector(reader, kind, lane, length, segment.span)


def checked_vector(reader: TypeReader, kind: type[Lanes], lane: Int, length: int, at: Span) -> Type:
    simd = Simd(lane, length)
    bits, limit = lane.bits * length, reader.scope.crate.limits.vector_bits
    if not bits:
        return reader.error(at, "a vector needs at least one lane")
    if bits > limit:
        return reader.error(at, f"`{simd}` has {bits} bits: the vector limit is {limit}")
    return simd.mask if kind is Mask else simd


def lane_type(reader: TypeReader, syntax: tree.Node) -> Int | None:
    name = syntax.path.name if isinstance(syntax, tree.PathType) else ""
    if name in LANES and name != "i1":
        return LANES[name]
    reader.error(syntax.span, "a lane's type is one of `u1` to `u32` or `i2` to `i32`")
    return None


def number(reader: TypeReader, syntax: tree.Node) -> int | None:
    count = reader.constant(syntax)
    if isinstance(count, Const):
        return count.value
    if count is not ERROR:
        reader.error(syntax.span, "Rx has no vectors with a generic number of lanes")
    return None
