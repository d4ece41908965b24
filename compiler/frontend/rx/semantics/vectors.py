"""The parts of typing `Simd` and `Mask` calls that a plain signature cannot say."""

from collections.abc import Sequence

from msgspec.structs import replace

from compiler.frontend.rx import tree
from compiler.frontend.rx.semantics.checker import Checker, shown
from compiler.frontend.rx.semantics.resolve import checked_vector, constant_argument, lane_type
from compiler.frontend.rx.types import ERROR, Lanes, Mask, Simd, Type


def cast_result(
    cx: Checker, source: Simd | Mask, at: tree.Node, arguments: Sequence[tree.Node]
) -> Type:
    if len(arguments) != 1:
        return cx.error(at.span, "`cast` needs the new lane type", help="write `cast::<u8>()`")
    lane = lane_type(cx.program, arguments[0])
    result = checked_vector(cx.program, Simd(lane, source.length), at) if lane else ERROR
    return result.mask if isinstance(source, Mask) and isinstance(result, Simd) else result


def move_distance(cx: Checker, at: tree.Node, arguments: Sequence[tree.Node]) -> int:
    if len(arguments) != 1:
        cx.error(at.span, "this needs a constant number of lanes", help="add `::<1>` to the name")
        return 0
    return constant_argument(cx.program, arguments[0], cx.scope) or 0


def check_select(
    cx: Checker, call: tree.MethodCall, select: tree.Builtin, expected: Type | None
) -> Type:
    """The lanes to choose between come from the context, or from an argument that names them."""
    mask = select.owner
    assert isinstance(mask, Mask)
    leader = int(_leaves_lanes_open(call.args[0]))
    hint: Type | None = expected if isinstance(expected, Lanes) else None
    if hint is None and _leaves_lanes_open(call.args[leader]):
        hint = select.result
    vector = cx.infer(call.args[leader], hint)
    if vector is not ERROR and not (isinstance(vector, Lanes) and vector.length == mask.length):
        message = f"`select` needs vectors of {mask.length} lanes, found {shown(vector)}"
        vector = cx.error(call.args[leader].span, message)
    call.args[1 - leader] = cx.expect(call.args[1 - leader], vector)
    call.target = replace(select, params=(mask, vector, vector), result=vector)
    return vector


def _leaves_lanes_open(expr: tree.Expr) -> bool:
    path = expr.callee if isinstance(expr, tree.Call) else None
    owner = path.owner if isinstance(path, tree.Path) else None
    return owner is not None and owner.name in (Simd.NAME, Mask.NAME) and not owner.arguments


def check_lane_literals(cx: Checker, vector: Simd, args: list[tree.Expr]) -> None:
    """A value keeps its low bits on the way into a lane, but a literal has to fit."""
    for arg in args:
        if isinstance(arg, tree.IntLiteral):
            cx.check_range(arg, vector.lane)
        elif isinstance(arg, tree.ArrayLiteral):
            check_lane_literals(cx, vector, arg.elements)
        elif isinstance(arg, tree.ArrayRepeat):
            check_lane_literals(cx, vector, [arg.element])
