"""Instruction selection for floats: the F and D extensions.

An instruction on `float` ends in `.s` and one on `double` in `.d`. Each rounds once, as IEEE 754
says, and none traps. A multiplication and an addition are never fused unless the IR calls `fma`.
"""

from compiler.backend.riscv.control import choose
from compiler.backend.riscv.emitter import Emitter
from compiler.backend.riscv.isa import ROUNDING, ZERO
from compiler.ir.float_meanings import NEGATED
from compiler.ir.ieee import FRACTION_BITS
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, I1, FloatType
from compiler.ir.values import ConstFloat, ConstInt, Value, const_float

_INSTRUCTIONS = {
    "fabs": "fabs",
    "sqrt": "fsqrt",
    "copysign": "fsgnj",
    "minnum": "fmin",
    "maxnum": "fmax",
    "fma": "fmadd",
}
_ROUNDING_OF = {"floor": "rdn", "ceil": "rup", "trunc": "rtz", "round": "rmm", "rint": "dyn"}
# The instruction for a predicate, and whether it takes the operands in the opposite order.
_COMPARISONS = {
    "oeq": ("feq", False),
    "olt": ("flt", False),
    "ole": ("fle", False),
    "ogt": ("flt", True),
    "oge": ("fle", True),
}


def _format(value: Value) -> str:
    return "d" if value.type is DOUBLE else "s"


def select_float(e: Emitter, instr: Instr) -> int:
    op, value = instr.op, instr.args[0]
    if op is Op.FCMP:
        return _compare(e, instr.predicate, *instr.args)
    if op in (Op.FPTOSI, Op.FPTOUI):
        return _to_integer(e, e.read(value), _format(value), instr, signed=op is Op.FPTOSI)
    if op in (Op.SITOFP, Op.UITOFP):
        return _from_integer(e, value, _format(instr), signed=op is Op.SITOFP)
    if op in (Op.FPEXT, Op.FPTRUNC):
        return e.float_op(f"fcvt.{_format(instr)}.{_format(value)}", e.read(value))
    return e.float_op(f"{op.name}.{_format(instr)}", *map(e.read, instr.args))


def _compare(e: Emitter, predicate: str, left: Value, right: Value) -> int:
    """The three instructions all give 0 for a NaN, so an unordered predicate negates another."""
    f = _format(left)
    if predicate in ("false", "true"):
        return e.number(int(predicate == "true"))
    if predicate[0] == "u":
        return e.op("xori", _compare(e, NEGATED[predicate], left, right), imm=1)
    if predicate == "ord":  # only a NaN differs from itself
        doubtful = [
            v for v in (left, right) if not (isinstance(v, ConstFloat) and v.number == v.number)
        ]
        tests = [e.op(f"feq.{f}", r, r) for r in map(e.read, dict.fromkeys(doubtful or [left]))]
        return e.op("and", *tests) if len(tests) == 2 else tests[0]
    a, b = e.read(left), e.read(right)
    if predicate == "one":
        return e.op("or", e.op(f"flt.{f}", a, b), e.op(f"flt.{f}", b, a))
    op, is_swapped = _COMPARISONS[predicate]
    return e.op(f"{op}.{f}", *((b, a) if is_swapped else (a, b)))


def _to_integer(e: Emitter, register: int, f: str, result: Value, signed: bool) -> int:
    integer = ("l" if e.bits_of(result) == 64 else "w") + ("" if signed else "u")
    converted = e.op(f"fcvt.{integer}.{f}", register, imm=ROUNDING["rtz"])
    return e.op("andi", converted, imm=1) if result.type is I1 else converted


def _from_integer(e: Emitter, value: Value, f: str, signed: bool) -> int:
    bits = e.bits_of(value)
    extend = e.read if bits >= 32 else e.signed if signed else e.unsigned
    integer = ("l" if bits == 64 else "w") + ("" if signed else "u")
    return e.float_op(f"fcvt.{f}.{integer}", extend(value))


def select_float_intrinsic(e: Emitter, instr: Instr, name: str) -> int:
    value = instr.args[1]
    f = _format(value)
    if name in _INSTRUCTIONS:
        return e.float_op(f"{_INSTRUCTIONS[name]}.{f}", *map(e.read, instr.args[1:]))
    if name in _ROUNDING_OF:
        return _round(e, value, ROUNDING[_ROUNDING_OF[name]])
    register = e.read(value)
    if name == "is.fpclass":
        classes = instr.args[2]
        assert isinstance(classes, ConstInt)
        # LLVM numbers the two kinds of NaN first, and `fclass` last.
        wanted = classes.value >> 2 & 0xFF | (classes.value & 3) << 8
        return e.op("sltu", ZERO, e.op("andi", e.op(f"fclass.{f}", register), imm=wanted))
    # The conversion saturates by itself, but makes a NaN the largest integer instead of 0.
    converted = _to_integer(e, register, f, instr, signed=name == "fptosi.sat")
    return e.op("and", converted, e.op("sub", ZERO, e.op(f"feq.{f}", register, register)))


def _round(e: Emitter, value: Value, mode: int) -> int:
    """Through an integer and back, which loses a zero's sign. A large float is whole anyway."""
    assert isinstance(value.type, FloatType)
    f, register = _format(value), e.read(value)
    limit = e.read(const_float(value.type, 2.0 ** FRACTION_BITS[value.type.bits]))
    is_small = e.op(f"flt.{f}", e.float_op(f"fabs.{f}", register), limit)

    def rounded() -> int:
        word = "l" if e.word_bits == 64 else "w"  # RV32's doubles were rounded by `legalize`
        whole = e.float_op(f"fcvt.{f}.{word}", e.op(f"fcvt.{word}.{f}", register, imm=mode))
        return e.float_op(f"fsgnj.{f}", whole, register)

    return choose(
        e, lambda yes, no: e.branch("bne", is_small, ZERO, yes, no), rounded, lambda: register
    )
