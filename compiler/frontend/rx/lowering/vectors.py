"""The methods of `Simd` and `Mask`, as plain vector IR. The SWAR phase makes words of it."""

from compiler.frontend.rx import typed
from compiler.frontend.rx.lowering.arithmetic import broadcast, is_signed
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, i32
from compiler.frontend.rx.lowering.places import from_lane
from compiler.frontend.rx.typed import Expr, LaneCall
from compiler.frontend.rx.types import Array, Lanes, Mask, Simd
from compiler.frontend.rx.values import Parts
from compiler.ir.ops import Op
from compiler.ir.types import I32, VectorType, int_type
from compiler.ir.values import FALSE, Value, const_aggregate, splat, zero

# `{}` stands for `s` or `u`.
_LANEWISE = {
    "simd_min": "{}min",
    "simd_max": "{}max",
    "saturating_add": "{}add.sat",
    "saturating_sub": "{}sub.sat",
    "count_ones": "ctpop",
}
_REDUCTIONS = {
    "reduce_sum": "add",
    "reduce_product": "mul",
    "reduce_min": "{}min",
    "reduce_max": "{}max",
    "reduce_and": "and",
    "reduce_or": "or",
    "reduce_xor": "xor",
    "all": "and",
    "any": "or",
}
_WORD_LANES = 64


def _call(e: Emitter, method: LaneCall, destination: Value | None) -> Value | None:
    owner, args = method.owner, method.args
    assert isinstance(owner, Simd | Mask)
    type_ = e.unit.ir_type(owner)
    assert isinstance(type_, VectorType)
    if method.name == "len":
        e.discard(args[0])
        return i32(owner.length)
    if method.name == "from_array":
        return _from_array(e, type_, args[0])
    values = [e.value(arg) for arg in args]
    if method.name == "to_array":
        assert destination
        for index in map(i32, range(owner.length)):
            lane = from_lane(e, owner, e.b.extract_element(values[0], index))
            e.store(lane, e.member(method.type, destination, index))
        return None
    if method.name == "set":
        address, position, flag = values
        e.check_index(position, i32(owner.length))
        e.store(e.b.insert_element(e.load(owner, address), flag, position), address)
        return None
    if isinstance(owner, Mask) and (result := _of_mask(e, method.name, type_, values)):
        return result
    return _of_any(e, method, owner, type_, values)


def _from_array(e: Emitter, type_: VectorType, array: Expr) -> Value:
    known = e.unit.data.value_of(array)
    if isinstance(known, Parts):
        lanes = [splat(type_.element, lane) for lane in known.parts if isinstance(lane, int)]
        return const_aggregate(type_, lanes)
    if isinstance(array, typed.ArrayRepeat):
        return broadcast(e, type_, e.value(array.element))
    assert isinstance(array.type, Array)
    address = e.place(array)
    result: Value = zero(type_)
    for index in map(i32, range(type_.count)):
        scalar = e.load(array.type.inner, e.member(array.type, address, index))
        result = e.b.insert_element(result, e.resize(scalar, type_.element, signed=False), index)
    return result


def _of_mask(e: Emitter, name: str, type_: VectorType, values: list[Value]) -> Value | None:
    match name:
        case "select":
            return e.b.select(values[0], values[1], values[2])
        case "test":
            e.check_index(values[1], i32(type_.count))
            return e.b.extract_element(values[0], values[1])
        case "to_bitmask":
            return e.resize(e.b.cast(Op.BITCAST, values[0], int_type(type_.count)), I32, False)
        case "from_bitmask":
            return e.b.cast(Op.BITCAST, e.resize(values[0], int_type(type_.count), False), type_)
        case "count_ones":
            return _count_set(e, values[0], type_.count)
    return None


def _count_set(e: Emitter, mask: Value, lanes: int) -> Value:
    total: Value | None = None
    for first in range(0, lanes, _WORD_LANES):
        chosen = range(first, min(first + _WORD_LANES, lanes))
        part = mask if len(chosen) == lanes else e.b.shuffle(mask, zero(mask.type), chosen)
        word = e.b.cast(Op.BITCAST, part, int_type(len(chosen)))
        count = e.resize(e.b.intrinsic("ctpop", word.type, [word]), I32, signed=False)
        total = e.b.binary(Op.ADD, total, count) if total else count
    assert total
    return total


def _of_any(
    e: Emitter, method: LaneCall, owner: Lanes, type_: VectorType, values: list[Value]
) -> Value:
    b, name, first = e.b, method.name, values[0]
    sign = "s" if is_signed(owner) else "u"
    if name in _LANEWISE:
        return b.intrinsic(_LANEWISE[name].format(sign), type_, values)
    if name in _REDUCTIONS:
        base = f"vector.reduce.{_REDUCTIONS[name].format(sign)}"
        return from_lane(e, owner, b.intrinsic(base, type_.element, values))
    match name:
        case "splat":
            return broadcast(e, type_, first)
        case "cast":
            return e.resize(first, e.unit.ir_type(method.type), sign == "s")
        case "abs":
            return b.intrinsic("abs", type_, [first, FALSE])
        case "simd_clamp":
            at_least = b.intrinsic(f"{sign}max", type_, values[:2])
            return b.intrinsic(f"{sign}min", type_, [at_least, values[2]])
        case "simd_eq" | "simd_ne":
            return b.icmp(name[-2:], first, values[1])
        case "simd_lt" | "simd_le" | "simd_gt" | "simd_ge":
            return b.icmp(sign + name[-2:], first, values[1])
    padding = broadcast(e, type_, values[1]) if values[1:] else zero(type_)
    return b.shuffle(first, padding, _moved_lanes(name, type_.count, method.lanes))


def _moved_lanes(name: str, count: int, distance: int) -> list[int]:
    """For each lane of the result, the lane that it comes from; `count` and above are padding."""
    if name == "reverse":
        return list(reversed(range(count)))
    step = distance if name.endswith("left") else -distance
    if name.startswith("rotate"):
        return [(lane + step) % count for lane in range(count)]
    return [lane + step if 0 <= lane + step < count else count + lane for lane in range(count)]


RULES: Rules = {LaneCall: _call}
