"""Rx's arithmetic on numbers and vectors, with the guards that make every result defined."""

from compiler.frontend.rx.lowering.emitter import Emitter, i32, lane_of
from compiler.frontend.rx.types import Float, Int, Simd, Type
from compiler.ir.ops import Op
from compiler.ir.types import I1, FloatType, VectorType
from compiler.ir.types import Type as IrType
from compiler.ir.values import ConstAggregate, ConstInt, Value, const, splat, zero

_PLAIN = {"+": Op.ADD, "-": Op.SUB, "*": Op.MUL, "&": Op.AND, "|": Op.OR, "^": Op.XOR}
_BY_SIGN = {"/": (Op.UDIV, Op.SDIV), "%": (Op.UREM, Op.SREM), ">>": (Op.LSHR, Op.ASHR)}
_ON_FLOATS = {"+": Op.FADD, "-": Op.FSUB, "*": Op.FMUL, "/": Op.FDIV, "%": Op.FREM}


def is_signed(type_: Type) -> bool:
    lane = type_.lane if isinstance(type_, Simd) else type_
    return isinstance(lane, Int) and lane.signed


def arithmetic(e: Emitter, op: str, type_: Type, left: Value, right: Value) -> Value:
    if isinstance(type_, Float):
        return e.b.binary(_ON_FLOATS[op], left, right)
    if op in _PLAIN:
        return e.b.binary(_PLAIN[op], left, right)
    signed = is_signed(type_)
    right = _divisor(e, left, right, signed) if op in "/%" else _shift_count(e, left.type, right)
    return e.b.binary(Op.SHL if op == "<<" else _BY_SIGN[op][signed], left, right)


def convert(e: Emitter, value: Value, signed: bool, target: Type) -> Value:
    """`as` between numbers. A float that is out of an integer's range gives its nearest end."""
    old, new = value.type, e.unit.ir_type(target)
    if isinstance(old, FloatType) and isinstance(new, FloatType):
        widens = old.bits < new.bits
        return value if old is new else e.b.cast(Op.FPEXT if widens else Op.FPTRUNC, value, new)
    if isinstance(new, FloatType):
        return e.b.cast(Op.SITOFP if signed else Op.UITOFP, value, new)
    if isinstance(old, FloatType):
        name = "fptosi.sat" if is_signed(target) else "fptoui.sat"
        return e.b.intrinsic(name, new, [value], (new, old))
    return e.resize(value, new, signed)


def _may_be(value: Value, number: int) -> bool:
    lanes = value.elements if isinstance(value, ConstAggregate) else (value,)
    wanted = const(lane_of(value.type), number)
    return any(lane is wanted or not isinstance(lane, ConstInt) for lane in lanes)


def _divisor(e: Emitter, dividend: Value, divisor: Value, signed: bool) -> Value:
    b, type_ = e.b, divisor.type
    if e.unit.checked and _may_be(divisor, 0):
        is_usable = b.icmp("ne", divisor, zero(type_))
        if isinstance(type_, VectorType):
            is_usable = b.intrinsic("vector.reduce.and", I1, [is_usable])
        e.require(is_usable, "divide")
    lowest = 1 << (lane_of(type_).bits - 1)
    if not (signed and _may_be(dividend, lowest) and _may_be(divisor, -1)):
        return divisor
    # MIN / -1 is undefined in LLVM and traps on x86. MIN / 1 and MIN % 1 are the wrapped results.
    is_lowest = b.icmp("eq", dividend, splat(type_, lowest))
    overflows = b.binary(Op.AND, is_lowest, b.icmp("eq", divisor, splat(type_, -1)))
    return b.select(overflows, splat(type_, 1), divisor)


def _shift_count(e: Emitter, shifted: IrType, count: Value) -> Value:
    """The count modulo the width, in the type of what is shifted."""
    lane = lane_of(shifted)
    if isinstance(count, ConstInt):
        return splat(shifted, count.value % lane.bits)
    if lane.bits & (lane.bits - 1):
        count = e.b.binary(Op.UREM, count, splat(count.type, lane.bits))
    else:
        count = e.b.binary(Op.AND, count, splat(count.type, lane.bits - 1))
    if isinstance(count.type, VectorType):
        return count
    return broadcast(e, shifted, count) if shifted is not lane else e.resize(count, lane, False)


def broadcast(e: Emitter, vector: IrType, scalar: Value) -> Value:
    """A vector with the scalar's low bits in every lane."""
    assert isinstance(vector, VectorType)
    lane = e.resize(scalar, vector.element, signed=False)
    if isinstance(lane, ConstInt):
        return splat(vector, lane.value)
    first = e.b.insert_element(zero(vector), lane, i32(0))
    return e.b.shuffle(first, zero(vector), [0] * vector.count)
