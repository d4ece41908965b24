"""Upgrades a call of an `llvm.*` function from any release's spelling to ours, or drops it."""

from collections.abc import Sequence

from compiler.frontend.llvm_ir import math_calls
from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.frontend.llvm_ir.relative_tables import load_relative
from compiler.frontend.llvm_ir.varargs import call_va_intrinsic
from compiler.ir import intrinsics
from compiler.ir.builder import intrinsic_name
from compiler.ir.ops import Op
from compiler.ir.types import (
    I1,
    I8,
    I32,
    I64,
    PTR,
    VOID,
    FunctionType,
    IntType,
    Type,
    VectorType,
    int_type,
    struct_type,
)
from compiler.ir.typing_rules import is_float, lane_type, mask_type
from compiler.ir.values import FALSE, TRUE, Constant, Value, splat

HINTS = (
    "llvm.lifetime.",
    "llvm.dbg.",
    "llvm.assume",
    "llvm.experimental.noalias.",
    "llvm.invariant.",
    "llvm.donothing",
    "llvm.prefetch",
    "llvm.fake.use",
    "llvm.var.annotation",
    "llvm.va_end",
)
_IDENTITIES = ("llvm.expect.", "llvm.threadlocal.address", "llvm.launder.", "llvm.strip.")

_Signature = tuple[Type, tuple[Type, ...]]
_FIXED: dict[str, _Signature] = {
    "trap": (VOID, ()),
    "sideeffect": (VOID, ()),
    "stacksave": (PTR, ()),
    "stackrestore": (VOID, (PTR,)),
    "va_start": (VOID, (PTR,)),
    "gcroot": (VOID, (PTR, PTR)),
}


def _pure_signature(name: str, operand: Type, result: Type) -> _Signature | None:
    lane = lane_type(operand)
    if not isinstance(lane, IntType) or (name == "bswap" and lane.bits % 16):
        return None
    if name.startswith("vector.reduce"):
        return (lane, (operand,)) if isinstance(operand, VectorType) else None
    if name.endswith("overflow"):
        return struct_type([operand, mask_type(operand)]), (operand, operand)
    if name in ("scmp", "ucmp"):
        answer = lane_type(result)
        fits = isinstance(answer, IntType) and answer.bits > 1
        same_lanes = mask_type(result) is mask_type(operand)
        return (result, (operand, operand)) if fits and same_lanes else None
    if name in ("abs", "ctlz", "cttz"):
        return operand, (operand, I1)
    count = 1 if name in ("ctpop", "bswap", "bitreverse") else 3 if name[:3] == "fsh" else 2
    return operand, (operand,) * count


def _float_signature(name: str, operand: Type, result: Type) -> _Signature | None:
    if not is_float(operand):
        return None
    if name == "is.fpclass":
        return mask_type(operand), (operand, I32)
    if name.endswith(".sat"):
        fits = isinstance(lane_type(result), IntType) and mask_type(result) is mask_type(operand)
        return (result, (operand,)) if fits else None
    return operand, (operand,) * len(intrinsics.ON_FLOATS[name].operands.split())


def _current_signature(
    base: str, result: Type, params: Sequence[Type]
) -> tuple[_Signature | None, list[Type]]:
    """The signature that goes with these types, and the types that complete the name."""
    if base in _FIXED:
        return _FIXED[base], [PTR] if base.startswith(("stack", "va_")) else []
    if base in intrinsics.MEMORY:
        size = params[2] if len(params) == 4 and isinstance(params[2], IntType) else I64
        if base == "memset":
            return (VOID, (PTR, I8, size, I1)), [PTR, size]
        return (VOID, (PTR, PTR, size, I1)), [PTR, PTR, size]
    first = params[0] if params else VOID
    overloads = [result, first] if base in ("scmp", "ucmp", "fptosi.sat", "fptoui.sat") else [first]
    if base in intrinsics.ON_FLOATS:
        return _float_signature(base, first, result), overloads
    return _pure_signature(base, first, result), overloads


def has_current_signature(symbol: str, declared: FunctionType) -> bool:
    base = intrinsics.intrinsic_of(symbol)
    if base is None or declared.variadic:
        return False
    signature, overloads = _current_signature(base, declared.result, declared.params)
    same_name = symbol == intrinsic_name(base, overloads)
    return same_name and signature == (declared.result, declared.params)


def call_intrinsic(
    reader: OperandReader, at: int, symbol: str, result: Type, args: list[Value]
) -> Value:
    cursor, first = reader.cursor, args[0].type if args else VOID
    if symbol.startswith(_IDENTITIES) and first is result is not VOID:
        return args[0]
    if symbol.startswith("llvm.is.constant") and result is I1:
        return FALSE
    if symbol.startswith("llvm.objectsize") and isinstance(result, IntType) and len(args) > 1:
        return splat(result, -1 if args[1] is FALSE else 0)  # "unknown"
    if symbol.startswith("llvm.load.relative") and len(args) == 2 and first is PTR is result:
        return load_relative(reader, *args)
    if symbol.startswith("llvm.experimental.cttz.elts") and lane_type(first) is I1:
        return _first_true_lane(reader, args[0], result)
    if symbol.startswith("llvm.ptrmask") and len(args) == 2 and first is PTR is result:
        return _masked_pointer(reader, *args)
    if symbol in ("llvm.debugtrap", "llvm.ubsantrap"):
        symbol, args = "llvm.trap", []
    word = symbol.split(".")[1]
    if word in ("va_start", "va_copy") and result is VOID:
        return call_va_intrinsic(reader, at, symbol, args)
    if expanded := math_calls.expand(reader, word, result, args):
        return expanded
    base = math_calls.SYNONYMS.get(word) or intrinsics.intrinsic_of(symbol)
    if base is None or ".element." in symbol or ".pattern." in symbol:
        cursor.unsupported(f"the intrinsic `@{symbol}`", at)

    if base in intrinsics.MEMORY:
        # Before LLVM 7 an alignment came before the `volatile` flag.
        args = [*args[:3], TRUE if args[3:] and args[-1] is TRUE else FALSE]
    elif base in ("abs", "ctlz", "cttz"):
        args = [*args[:1], FALSE]  # defined for every input
    signature, overloads = _current_signature(base, result, [arg.type for arg in args])
    if signature != (result, tuple(arg.type for arg in args)):
        help_ = f"it is `{signature[0]} ({', '.join(map(str, signature[1]))})`" if signature else ""
        cursor.fail(f"these are not the types of `@{symbol}`", at, help_)
    if base in ("gcroot", "is.fpclass") and not isinstance(args[1], Constant):
        cursor.fail(f"the second operand of `@llvm.{base}` must be a constant", at)
    return reader.builder.intrinsic(base, result, args, overloads, reader.name)


def _masked_pointer(reader: OperandReader, pointer: Value, mask: Value) -> Value:
    """How clang aligns an address. A step back from it stays in the object that it points into."""
    builder = reader.builder
    address = builder.cast(Op.PTRTOINT, pointer, mask.type, "address")
    masked = builder.binary(Op.AND, address, mask, "masked")
    return builder.gep(I8, pointer, [builder.binary(Op.SUB, masked, address, "back")], reader.name)


def _first_true_lane(reader: OperandReader, mask: Value, result: Type) -> Value:
    """Where a vectorised search stopped: the trailing zeros of its mask, read as an integer."""
    if not isinstance(mask.type, VectorType) or not isinstance(result, IntType):
        reader.cursor.fail("this intrinsic takes a vector and gives an integer", reader.start)
    builder, bits = reader.builder, int_type(mask.type.count)
    packed = builder.cast(Op.BITCAST, mask, bits, "lanes")
    if bits is result:
        return builder.intrinsic("cttz", bits, [packed, FALSE], name=reader.name)
    count = builder.intrinsic("cttz", bits, [packed, FALSE], name="zeros")
    return builder.cast(
        Op.ZEXT if bits.bits < result.bits else Op.TRUNC, count, result, reader.name
    )
