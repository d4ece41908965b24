"""Arithmetic on intervals of signed integers. A result outside its type means "may wrap"."""

from collections.abc import Callable
from functools import cache

from compiler.ir.facts import NO_WRAP
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import I1, IntType
from compiler.ir.values import Value

Interval = tuple[int, int]  # both ends included


def is_number(value: Value) -> bool:
    return type(value.type) is IntType and value.type is not I1


def bits_of(value: Value) -> int:
    assert isinstance(value.type, IntType)
    return value.type.bits


@cache
def full(bits: int) -> Interval:
    return -(1 << (bits - 1)), (1 << (bits - 1)) - 1


def within(inner: Interval, outer: Interval) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def union(a: Interval, b: Interval) -> Interval:
    return min(a[0], b[0]), max(a[1], b[1])


def unsigned(a: Interval, bits: int) -> Interval:
    """The same values, read as unsigned."""
    if a[0] >= 0:
        return a
    return (a[0] + (1 << bits), a[1] + (1 << bits)) if a[1] < 0 else (0, (1 << bits) - 1)


def _multiply(a: Interval, b: Interval, _: int) -> Interval:
    corners = (a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1])
    return min(corners), max(corners)


def _divide(a: Interval, b: Interval, _: int) -> Interval:
    if b[0] < 0:
        largest = max(-a[0], a[1])
        return -largest, largest
    least, most = max(b[0], 1), max(b[1], 1)
    low = a[0] // most if a[0] >= 0 else -(-a[0] // least)
    return low, a[1] // least if a[1] >= 0 else -(-a[1] // most)


def _remainder(a: Interval, b: Interval, _: int) -> Interval:
    limit = max(-b[0], b[1], 1) - 1
    return max(min(a[0], 0), -limit), min(max(a[1], 0), limit)


def _and(a: Interval, b: Interval, bits: int) -> Interval:
    highs = [high for low, high in (a, b) if low >= 0]
    return (0, min(highs)) if highs else full(bits)


def _or(a: Interval, b: Interval, _: int) -> Interval:
    size = 1 << max(a[1], b[1], ~a[0], ~b[0]).bit_length()
    return 0 if a[0] >= 0 and b[0] >= 0 else -size, size - 1


def _shift_left(a: Interval, b: Interval, bits: int) -> Interval:
    return _multiply(a, (1 << b[0], 1 << b[1]), bits) if within(b, (0, bits - 1)) else full(bits)


def _shift_right(a: Interval, b: Interval, bits: int) -> Interval:
    if not within(b, (0, bits - 1)):
        return full(bits)
    return min(a[0] >> b[0], a[0] >> b[1]), max(a[1] >> b[0], a[1] >> b[1])


BINARY: dict[Op, Callable[[Interval, Interval, int], Interval]] = {
    Op.ADD: lambda a, b, _: (a[0] + b[0], a[1] + b[1]),
    Op.SUB: lambda a, b, _: (a[0] - b[1], a[1] - b[0]),
    Op.MUL: _multiply,
    Op.SDIV: _divide,
    Op.SREM: _remainder,
    Op.UDIV: lambda a, b, bits: _divide(unsigned(a, bits), unsigned(b, bits), bits),
    Op.UREM: lambda a, b, bits: _remainder(unsigned(a, bits), unsigned(b, bits), bits),
    Op.AND: _and,
    Op.OR: _or,
    Op.XOR: _or,
    Op.SHL: _shift_left,
    Op.ASHR: _shift_right,
    Op.LSHR: lambda a, b, bits: _shift_right(unsigned(a, bits), b, bits),
}
DIVISIONS = frozenset(op for op in BINARY if op.may_fault)
COMPUTED = frozenset({*BINARY, Op.ZEXT, Op.SEXT, Op.TRUNC, Op.SELECT})


def evaluate(instr: Instr, of: Callable[[Value], Interval]) -> Interval:
    """The interval of a number whose opcode is in COMPUTED, given those of its operands."""
    op, args, bits = instr.op, instr.args, bits_of(instr)
    if op.is_binary:
        result = BINARY[op](of(args[0]), of(args[1]), bits)
    elif op is Op.SELECT:
        result = union(of(args[1]), of(args[2]))
    else:
        result = unsigned(of(args[0]), bits_of(args[0])) if op is Op.ZEXT else of(args[0])
    limits = full(bits)
    if instr.fact is NO_WRAP and limits[0] <= result[1] and result[0] <= limits[1]:
        return max(result[0], limits[0]), min(result[1], limits[1])
    return result if limits[0] <= result[0] and result[1] <= limits[1] else limits


def evaluate_intrinsic(call: Instr, of: Callable[[Value], Interval]) -> Interval | None:
    name, bits = call.intrinsic, bits_of(call)
    if name in ("ctpop", "ctlz", "cttz") and bits > 3:
        return 0, bits
    if name == "abs" and (a := of(call.args[1]))[0] > full(bits)[0]:
        return 0, max(-a[0], a[1])
    if name in ("smin", "smax"):
        a, b, pick = of(call.args[1]), of(call.args[2]), min if name == "smin" else max
        return pick(a[0], b[0]), pick(a[1], b[1])
    return None


def decide(predicate: str, a: Interval, b: Interval, bits: int) -> bool | None:
    """The answer of a comparison, if all values in the intervals give the same."""
    if predicate == "eq" or predicate == "ne":
        if a[1] < b[0] or b[1] < a[0]:
            return predicate == "ne"
        return predicate == "eq" if a[0] == a[1] == b[0] == b[1] else None
    if predicate[0] == "u":
        a, b = unsigned(a, bits), unsigned(b, bits)
    if predicate[1] == "g":
        a, b = b, a
    strict = predicate[2] == "t"
    if a[1] + strict <= b[0]:
        return True
    return False if a[0] + strict > b[1] else None


def narrow(predicate: str, a: Interval, b: Interval) -> Interval:
    """What is left of `a` once `a predicate b` holds. If that is impossible, all of `a`."""
    low, high = a
    if predicate == "eq":
        low, high = max(low, b[0]), min(high, b[1])
    elif predicate == "ne":
        if b[0] == b[1]:
            low, high = low + (low == b[0]), high - (high == b[0])
    elif predicate[1] == "l":
        if predicate[0] == "s" or b[0] >= 0:
            high = min(high, b[1] - (predicate[2] == "t"))
            low = max(low, 0) if predicate[0] == "u" else low
    elif predicate[0] == "s" or (low >= 0 and b[0] >= 0):
        low = max(low, b[0] + (predicate[2] == "t"))
    return (low, high) if low <= high else a
