"""LLVM's float intrinsics that our IR lacks. Most stand for a function of C's math library."""

from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.ir.intrinsics import MATH_LIBRARY, ON_FLOATS
from compiler.ir.nodes import PLAIN, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import FLOAT, I32, FloatType, StructType, Type, function_type
from compiler.ir.typing_rules import is_float
from compiler.ir.values import Value, zero

# These differ from ours only in exceptions, other rounding modes or signalling NaNs.
SYNONYMS = {
    "nearbyint": "rint",
    "roundeven": "rint",
    "minimumnum": "minnum",
    "maximumnum": "maxnum",
}


def expand(r: OperandReader, name: str, result: Type, args: list[Value]) -> Value | None:
    """What stands for a call of `llvm.<name>`, if it is one of these."""
    if name == "fmuladd" and len(args) == 3 and is_float(result):  # it need not be fused
        product = r.builder.binary(Op.FMUL, args[0], args[1], "product")
        return r.builder.binary(Op.FADD, product, args[2], r.name)
    if not args or not isinstance(type_ := args[0].type, FloatType):
        return None
    if name in MATH_LIBRARY and name not in ON_FLOATS:
        return _call(r, name, result, args, r.name)
    if not isinstance(result, StructType) or len(result.fields) != 2:
        return None
    if name == "sincos":
        first, second = (_call(r, part, type_, args, part) for part in ("sin", "cos"))
    elif name in ("frexp", "modf"):  # C gives their second result through a pointer
        slot = r.slot(result.fields[1], "part.at")
        first = _call(r, name, type_, [*args, slot], "fraction")
        second = r.builder.load(result.fields[1], slot, "part")
    else:
        return None
    pair = r.builder.insert_value(zero(result), first, [0], "parts")
    return r.builder.insert_value(pair, second, [1], r.name)


def _call(r: OperandReader, base: str, result: Type, args: list[Value], name: str) -> Value:
    signature = function_type(result, (arg.type for arg in args))
    callee = r.outer.symbols.library_function(
        base + "f" * (args[0].type is FLOAT), signature, r.start
    )
    attrs = [ParamAttrs("signext") if type_ is I32 else PLAIN for type_ in signature.params]
    return r.builder.call_pointer(callee, signature, args, [PLAIN, *attrs], name)
