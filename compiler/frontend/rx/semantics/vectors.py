"""The functions and methods of `Simd` and `Mask`, which no signature in Rx could describe."""

from collections.abc import Sequence
from typing import NamedTuple

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.semantics import lane_types
from compiler.frontend.rx.semantics.advice import shown
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.tree import Receiver
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    BOOL,
    ERROR,
    LANES,
    U32,
    UNIT,
    USIZE,
    Array,
    Int,
    Lanes,
    Mask,
    Ref,
    Simd,
    Type,
    known,
)
from compiler.support.diagnostics import Span

# How a member takes `self`, its other parameters, and its result.
_Member = tuple[Receiver, tuple[Type, ...], Type]

# These take a constant, as in `rotate_elements_left::<1>()`.
LANE_MOVES = tuple(
    f"{how}_elements_{to}" for how in ("rotate", "shift") for to in ("left", "right")
)


class LaneFunction(NamedTuple):
    name: str
    owner: Lanes
    receiver: Receiver
    params: tuple[Type, ...]
    result: Type
    lanes: int = 0


def member(owner: Lanes, name: str) -> LaneFunction | None:
    found = _members(owner).get(name)
    if found is None:
        return None
    receiver, params, result = found
    if receiver:
        params = (owner if receiver == "self" else Ref(owner, receiver == "&mut self"), *params)
    return LaneFunction(name, owner, receiver, params, result)


def names_of(owner: Lanes) -> list[str]:
    return list(_members(owner))


def is_lane(expr: Expr) -> bool:
    return isinstance(expr, typed.Index) and isinstance(known(expr.base.type), Lanes)


def _members(vector: Lanes) -> dict[str, _Member]:
    array = Array(vector.scalar, vector.length)
    return {
        "len": ("&self", (), USIZE),
        "splat": ("", (vector.scalar,), vector),
        "from_array": ("", (array,), vector),
        "to_array": ("self", (), array),
        "reverse": ("self", (), vector),
        "cast": ("self", (), vector),  # the call's type argument changes the lanes
        **{
            name: ("self", (vector.scalar,) if name.startswith("shift") else (), vector)
            for name in LANE_MOVES
        },
        **(_simd_members(vector) if isinstance(vector, Simd) else _mask_members(vector)),
    }


def _simd_members(vector: Simd) -> dict[str, _Member]:
    found: dict[str, _Member] = {
        "simd_clamp": ("self", (vector, vector), vector),
        "count_ones": ("self", (), vector),
    }
    if vector.lane.signed:
        found["abs"] = ("self", (), vector)
    for name in ("simd_min", "simd_max", "saturating_add", "saturating_sub"):
        found[name] = ("self", (vector,), vector)
    for relation in ("eq", "ne", "lt", "le", "gt", "ge"):
        found[f"simd_{relation}"] = ("self", (vector,), vector.mask)
    for operation in ("sum", "product", "min", "max", "and", "or", "xor"):
        found[f"reduce_{operation}"] = ("self", (), vector.scalar)
    return found


def _mask_members(mask: Lanes) -> dict[str, _Member]:
    # `select` works on any lanes of the mask's number; the call's arguments say which.
    vector = Simd(LANES[f"u{mask.lane.bits}"], mask.length)
    found: dict[str, _Member] = {
        "select": ("self", (vector, vector), vector),
        "any": ("self", (), BOOL),
        "all": ("self", (), BOOL),
        "count_ones": ("self", (), U32),
        "test": ("self", (USIZE,), BOOL),
        "set": ("&mut self", (USIZE, BOOL), UNIT),
    }
    if mask.length <= U32.bits:
        found["to_bitmask"] = ("self", (), U32)
        found["from_bitmask"] = ("", (U32,), mask)
    return found


def with_arguments(
    cx: Checker, function: LaneFunction, at: Span, arguments: Sequence[tree.Node]
) -> LaneFunction:
    owner, reader = function.owner, cx.reader()
    if function.name == "cast":
        if len(arguments) != 1:
            cx.error(at, "`cast` needs the new lane type", help="write `cast::<u8>()`")
        elif lane := lane_types.lane_type(reader, arguments[0]):
            result = lane_types.checked_vector(reader, type(owner), lane, owner.length, at)
            return function._replace(result=result)
        return function._replace(result=ERROR)
    if function.name in LANE_MOVES:
        if len(arguments) == 1:
            return function._replace(lanes=lane_types.number(reader, arguments[0]) or 0)
        cx.error(at, "this needs a constant number of lanes", help="add `::<1>` to the name")
    elif arguments:
        cx.error(arguments[0].span, "this function takes no type arguments")
    return function


def call(
    cx: Checker, syntax: tree.Call | tree.MethodCall, function: LaneFunction, args: list[Expr]
) -> Expr:
    owner = function.owner
    if isinstance(owner, Simd):
        _check_literals(cx, owner.lane, syntax.args)
    return typed.LaneCall(syntax.span, function.result, function.name, owner, args, function.lanes)


def _check_literals(cx: Checker, lane: Int, args: list[tree.Expr]) -> None:
    """A value keeps its low bits on the way into a lane, but a literal has to fit."""
    for arg in args:
        if isinstance(arg, tree.IntLiteral) and not lane.low <= arg.value <= lane.high:
            label = f"`{lane}` holds {lane.low} to {lane.high}"
            cx.error(arg.span, f"literal out of range for `{lane}`", label)
        elif isinstance(arg, tree.ArrayLiteral):
            _check_literals(cx, lane, arg.elements)
        elif isinstance(arg, tree.ArrayRepeat):
            _check_literals(cx, lane, [arg.element])


def select(
    cx: Checker, syntax: tree.MethodCall, function: LaneFunction, mask: Expr, expected: Type | None
) -> Expr:
    """The lanes to choose between come from the context, or from an argument that names them."""
    leader, length = int(_leaves_lanes_open(syntax.args[0])), function.owner.length
    hint: Type | None = expected if isinstance(expected, Lanes) else None
    if hint is None and _leaves_lanes_open(syntax.args[leader]):
        hint = function.result
    first = cx.infer(syntax.args[leader], hint)
    vector = first.type
    if vector is not ERROR and not (isinstance(vector, Lanes) and vector.length == length):
        message = f"`select` needs vectors of {length} lanes, found {shown(vector)}"
        vector = cx.fail(first.span, message).type
    second = cx.expect(syntax.args[1 - leader], vector)
    args = [mask, second, first] if leader else [mask, first, second]
    return typed.LaneCall(syntax.span, vector, "select", function.owner, args)


def _leaves_lanes_open(expr: tree.Expr) -> bool:
    path = expr.callee if isinstance(expr, tree.Call) else None
    if not isinstance(path, tree.Path) or len(path.segments) != 2:
        return False
    owner = path.segments[0]
    return owner.name in (Simd.NAME, Mask.NAME) and not owner.arguments
