"""Defines `__adddf3` and its relatives for a module that passes them floats as integers.

Code for a processor without floats calls them so. The toolchain's versions expect float registers,
and would read the wrong ones. A module that declares them with floats links with those.
"""

import re

from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Module
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, FLOAT, I32, I64, FloatType, IntType, Type, int_type
from compiler.ir.values import Value, const
from compiler.lower.legalize.emitter import bits_of, resized

# The operation, then GCC's names for the types: `sf` is a single float and `di` a double integer.
ROUTINE = re.compile(
    r"__(?:(?:add|sub|mul|div)[sd]f3|(?:eq|ne|lt|le|gt|ge|unord)[sd]f2|extendsfdf2|truncdfsf2"
    r"|fix(?:uns)?[sd]f[sd]i|float(?:un)?[sd]i[sd]f)"
)
_PARTS = re.compile(r"__([a-z]+?)([sd][fi])([sd][fi])?\d?")
_TYPES: dict[str, Type] = {"sf": FLOAT, "df": DOUBLE, "si": I32, "di": I64}
_ARITHMETIC = {"add": Op.FADD, "sub": Op.FSUB, "mul": Op.FMUL, "div": Op.FDIV}
_CASTS = {
    "extend": Op.FPEXT,
    "trunc": Op.FPTRUNC,
    "fix": Op.FPTOSI,
    "fixuns": Op.FPTOUI,
    "float": Op.SITOFP,
    "floatun": Op.UITOFP,
}


def define_soft_float(module: Module) -> list[Function]:
    """Returns the functions that it gave a body."""
    declared = [f for f in module.functions.values() if not f.blocks and ROUTINE.fullmatch(f.name)]
    return [function for function in declared if _define(function)]


def _define(function: Function) -> bool:
    parts, signature = _PARTS.fullmatch(function.name), function.signature
    assert parts
    name, given, made = parts[1], _TYPES[parts[2]], _TYPES[parts[3] or parts[2]]
    in_integers = all(isinstance(t, IntType) for t in (signature.result, *signature.params))
    if not in_integers or len(signature.params) != (1 if name in _CASTS else 2):
        return False
    function.internal, function.weak = True, False
    b = Builder(function.add_block("entry"))
    operands = [_from_bits(b, param, given) for param in function.params]
    result: Value
    if name in _CASTS:
        result = b.cast(_CASTS[name], operands[0], made)
    elif name in _ARITHMETIC:
        result = b.emit(_ARITHMETIC[name], made, operands)
    else:
        result = _compare(b, name, *operands)
    if isinstance(result.type, FloatType):
        bits = b.cast(Op.BITCAST, result, int_type(result.type.bits))
        b.ret(resized(b, bits, bits_of(signature.result)))
    else:
        b.ret(resized(b, result, bits_of(signature.result), signed=True))
    return True


def _from_bits(b: Builder, bits: Value, type_: Type) -> Value:
    assert isinstance(type_, IntType | FloatType)
    sized = resized(b, bits, type_.bits, signed=True)
    return b.cast(Op.BITCAST, sized, type_) if isinstance(type_, FloatType) else sized


def _compare(b: Builder, name: str, left: Value, right: Value) -> Value:
    """-1, 0 or 1, for less, equal or greater. A NaN gives the one that makes the test fail."""
    if name == "unord":
        return b.cast(Op.ZEXT, b.fcmp("uno", left, right), I32)
    less, greater = ("ult", "ogt") if name in ("gt", "ge") else ("olt", "ugt")
    above = b.cast(Op.ZEXT, b.fcmp(greater, left, right), I32)
    return b.select(b.fcmp(less, left, right), const(I32, -1), above)
