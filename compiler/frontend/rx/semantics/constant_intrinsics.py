"""The library's intrinsics that a constant can use."""

import struct
from typing import Any

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import Function
from compiler.frontend.rx.semantics import folding
from compiler.frontend.rx.semantics.folding import NotConstantError, RunTimeOnlyError
from compiler.frontend.rx.types import CHAR, STR, U8, Array, Float, Int, Ref, Slice, Type
from compiler.frontend.rx.values import Borrowed, Repeated, Value, parts_of

_FORMATS = {32: ("<f", "<I"), 64: ("<d", "<Q")}


class PanicError(NotConstantError):
    pass


def length(value: Any) -> int:
    if isinstance(value, Borrowed):
        value = value.referent
    if isinstance(value, str):
        return len(value.encode())
    return value.length if isinstance(value, Repeated) else len(value.parts)


def call(
    at: typed.Call, function: Function, types: tuple[Type, ...], args: list[Any], result: Type
) -> Value:
    match function.intrinsic, *types[:1]:
        case "bit_width", Int(bits=bits) | Float(bits=bits):
            return bits
        case "is_signed", type_:
            return int(not isinstance(type_, Int) or type_.signed)
        case "slice_len", *_:
            return length(args[0])
        case "llvm_abs", Int() as type_:
            return type_.wrap(abs(args[0]))
        case "llvm_fabs", _:
            return float(abs(args[0]))
        case "llvm_ctpop", Int(bits=bits):
            return int(args[0] % (1 << bits)).bit_count()
        case "llvm_ctlz", Int(bits=bits):
            return bits - int(args[0] % (1 << bits)).bit_length()
        case "llvm_cttz", Int(bits=bits):
            return int(args[0] & -args[0]).bit_length() - 1 if args[0] else bits
        case "transmute", *_:
            return _transmute(at, args[0], types[0] if types else at.args[0].type, result)
        case "panic" | "panic_str" | "fault_index", *_:
            raise PanicError(folding.refusal(at, "it panics").diagnostic)
    raise RunTimeOnlyError


def _transmute(at: typed.Call, value: Any, source: Type, target: Type) -> Value:
    if isinstance(target, Float) and isinstance(value, int):
        real, whole = _FORMATS[target.bits]
        return float(struct.unpack(real, struct.pack(whole, value))[0])
    if isinstance(source, Float) and isinstance(target, Int):
        real, whole = _FORMATS[source.bits]
        return int(struct.unpack(whole, struct.pack(real, value))[0])
    if isinstance(value, int) and (isinstance(target, Int) or target is CHAR):
        return folding.cast(value, target)
    if source is Ref(STR) and target is Ref(Slice(U8)):
        data = parts_of(list(value.encode()))
        return Borrowed(data, Array(U8, len(data.parts)), at.span, 1 + data.weight)
    raise RunTimeOnlyError
