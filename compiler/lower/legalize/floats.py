"""Writes out, exactly, the operations on floats that the target has no instruction for.

Before:
    %r = fptosi double %x to i24

After:
    %v5 = fptosi double %x to i64                    <- machines convert only to whole words

None of them needs the C library, so an Rx program never waits for that to be built.
"""

from functools import partial

from compiler.driver.context import Context
from compiler.ir.ieee import FRACTION_BITS
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I64, FloatType, Type
from compiler.ir.typing_rules import lane_type
from compiler.ir.values import Value, const_float
from compiler.lower.legalize import float_casts
from compiler.lower.legalize.emitter import bits_of, is_wide
from compiler.lower.legalize.float_remainder import remainder_function
from compiler.lower.legalize.integers import integer_parts
from compiler.lower.legalize.rewriter import Rewriter, operands_of
from compiler.targets import Target

_ROUNDINGS = ("floor", "ceil", "trunc", "round", "rint")
_SATURATING = ("fptosi.sat", "fptoui.sat")


def lacks_float_operation(instr: Instr, target: Target) -> bool:
    op, name, own_back_end = instr.op, instr.intrinsic, target.own_back_end
    if op is Op.FREM:
        return True
    if name in _ROUNDINGS:
        # SSE2 has none, and LLVM would call the C library. RISC-V's go through a word.
        return not own_back_end or _exceeds_word(instr.type, target.word_bits)
    if op in (Op.SITOFP, Op.UITOFP):
        integer = instr.args[0].type
    elif op in (Op.FPTOSI, Op.FPTOUI) or name in _SATURATING:
        integer = instr.type
    else:
        return False
    if not own_back_end:
        return is_wide(lane_type(integer), target.word_bits)
    # RISC-V's conversions saturate, but only at 32 and 64 bits.
    return bool(integer_parts(integer, target.word_bits)) or (bool(name) and bits_of(integer) < 32)


def _exceeds_word(type_: Type, word_bits: int) -> bool:
    return isinstance(type_, FloatType) and type_.bits > word_bits


class FloatExpander(Rewriter):
    def __init__(self, function: Function, ctx: Context, helpers: dict[Type, Function]) -> None:
        """`helpers` has the module's functions that divide each type, as far as written."""
        super().__init__(function, ctx)
        self._helpers = helpers

    def rewrite(self, instr: Instr) -> bool:
        if not lacks_float_operation(instr, self.ctx.target):
            return False
        name, (first, *_) = instr.intrinsic or instr.op.name, operands_of(instr)
        how = "written in plain operations"
        value: Value
        if instr.op is Op.FREM:
            if instr.type not in self._helpers:
                self._helpers[instr.type] = remainder_function(self.function.module, instr.type)
            value = self.builder.call(self._helpers[instr.type], instr.args)
            how = f"calls {self._helpers[instr.type].ref}"
        elif name in _ROUNDINGS:
            value = self._round(name, first)
        elif instr.op in (Op.SITOFP, Op.UITOFP):
            value = float_casts.to_float(self.emit, first, instr.type, instr.op is Op.SITOFP)
        else:
            convert = float_casts.saturate if name in _SATURATING else float_casts.to_integer
            value = convert(self.emit, first, instr.type, name.startswith("fptosi"))
        types = " to ".join(dict.fromkeys((first.type.text, instr.type.text)))
        self.ctx.remark(instr, f"the target has no `{name}` of {types}: {how}", value)
        self.replace(instr, value)
        return True

    def _round(self, name: str, x: Value) -> Value:
        """A float too large to have a fraction stays as it is, and so does a NaN."""
        b, type_ = self.builder, x.type
        assert isinstance(type_, FloatType)
        number = partial(const_float, type_)
        size, limit = b.intrinsic("fabs", type_, [x]), number(2.0 ** FRACTION_BITS[type_.bits])
        if name == "rint":  # the sum has no bits left for a fraction, so the addition rounds it off
            far = b.intrinsic("copysign", type_, [limit, x])  # `fesetround` makes the sign matter
            whole = b.binary(Op.FSUB, b.binary(Op.FADD, x, far), far)
        elif _exceeds_word(type_, self.word_bits):  # round it so, and take back a step upward
            near = b.binary(Op.FSUB, b.binary(Op.FADD, size, limit), limit)
            whole = b.select(b.fcmp("ogt", near, size), b.binary(Op.FSUB, near, number(1.0)), near)
        else:
            integer = b.cast(Op.FPTOSI, size, I64)
            whole = b.cast(Op.SITOFP, integer, type_)
        if name in ("floor", "ceil", "round"):
            if name == "round":
                goes_outward = b.fcmp("oge", b.binary(Op.FSUB, size, whole), number(0.5))
            elif name == "ceil":
                goes_outward = b.fcmp("ogt", x, whole)
            else:
                goes_outward = b.fcmp("olt", x, b.fneg(whole))
            whole = b.select(goes_outward, b.binary(Op.FADD, whole, number(1.0)), whole)
        signed = b.intrinsic("copysign", type_, [whole, x])
        return b.select(b.fcmp("olt", size, limit), signed, x)
