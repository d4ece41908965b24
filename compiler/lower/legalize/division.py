"""Division of integers wider than a word, by one generated function for each width.

The function divides unsigned numbers. For a signed division the caller passes magnitudes and then
corrects the sign; a remainder is `a - quotient * b`. RV32 often divides 64 bits, so its runtime has
quicker functions for that: `rx.udiv`, `rx.sdiv`, `rx.urem` and `rx.srem`.

Before:
    %r = udiv i128 %a, %b

After:
    %r = call i128 @rx.udiv.i128(i128 %a, i128 %b)
    ...
    define internal i128 @rx.udiv.i128(i128 %a, i128 %b) {
    ...
    narrow:                                          <- both fit 64 bits: divide those
    ...
    step:                                            <- else one bit of the quotient per iteration
"""

from compiler.driver.context import Context
from compiler.ir.nodes import PLAIN, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I64, Type, function_type
from compiler.lower.legalize.emitter import DIVISIONS, Emitter, bits_of, is_wide
from compiler.lower.legalize.intrinsics import leading_zeros, negate_if, sign_mask
from compiler.lower.legalize.rewriter import Rewriter
from compiler.lower.legalize.words import Word


class DivisionExpander(Rewriter):
    def __init__(self, function: Function, ctx: Context, dividers: dict[Type, Function]) -> None:
        """`dividers` has those written so far, for all functions of the module."""
        super().__init__(function, ctx)
        self._dividers = dividers

    def rewrite(self, instr: Instr) -> bool:
        if instr.op not in DIVISIONS or not is_wide(instr.type, self.word_bits):
            return False
        a, b = self.operands(instr)
        signed = instr.op in (Op.SDIV, Op.SREM)
        if bits_of(instr.type) <= I64.bits:
            result = _divide_64_bits(self.emit, instr.op, a, b, signed)
            why = f"no instruction divides {instr.type}: calls @rx.{instr.op.name}"
            self.ctx.remark(instr, why, result.value)
            self.replace(instr, result.value)
            return True
        a_sign, b_sign = (sign_mask(word) if signed else word.like(0) for word in (a, b))
        divider = self._divider(instr.type)
        call = self.builder.call(divider, [negate_if(a_sign, a).value, negate_if(b_sign, b).value])
        result = negate_if(a_sign ^ b_sign, self.emit.word(call))
        if instr.op in (Op.UREM, Op.SREM):
            result = a - result * b
        self.ctx.remark(instr, f"no instruction divides {instr.type}: calls {divider.ref}", call)
        self.replace(instr, result.value)
        return True

    def _divider(self, type_: Type) -> Function:
        if type_ not in self._dividers:
            module, signature = self.function.module, function_type(type_, [type_, type_])
            name = module.unused_name(f"rx.udiv.{type_}")  # pasted IR may have one already
            self._dividers[type_] = Function(module, name, signature, ["a", "b"], internal=True)
            _write_divider(self._dividers[type_], self.word_bits)
        return self._dividers[type_]


def _divide_64_bits(emit: Emitter, op: Op, a: Word, b: Word, signed: bool) -> Word:
    """The operands are cut or extended to 64 bits, and the result has their width again."""
    bits, (a, b) = bits_of(a.value.type), (emit.resize(each, I64.bits, signed) for each in (a, b))
    if emit.word_bits == I64.bits:
        return emit.resize(a.apply(op, b), bits)
    signature = function_type(I64, [I64, I64])  # pasted IR may have declared it in words already
    routine = emit.function.module.declare(f"rx.{op.name}", signature)
    call = emit.builder.call_pointer(routine, signature, [a.value, b.value], [PLAIN] * 3)
    return emit.resize(emit.word(call), bits)


def _write_divider(function: Function, word_bits: int) -> None:
    """Long division in base two, from where the divisor's top bit meets the dividend's."""
    names = ("entry", "narrow", "wide", "align", "step", "done")
    _, narrow, wide, align, step, done = (function.add_block(name) for name in names)
    emit = Emitter(function, word_bits)
    builder, type_ = emit.builder, function.signature.result
    a, b = map(emit.word, function.params)

    # A zero divisor takes the narrow path too, so that it behaves as in a 64-bit division.
    is_narrow = emit.compare("eq", (a | b) >> I64.bits, 0) | emit.compare("eq", b, 0)
    builder.branch(is_narrow.value, narrow, wide)
    emit.enter(narrow)
    builder.ret(_divide_64_bits(emit, Op.UDIV, a, b, signed=False).value)

    emit.enter(wide)
    # With a < b the quotient is 0, and the distance to shift by could be negative.
    builder.branch(emit.compare("ult", a, b).value, done, align)
    emit.enter(align)
    distance = (leading_zeros(emit, b) - leading_zeros(emit, a)).named("distance")
    aligned = (b << distance).named("aligned")
    builder.jump(step)

    emit.enter(step)
    rest, divisor, digits = (emit.word(builder.phi(type_, n)) for n in ("rest", "by", "digits"))
    fits = emit.compare("uge", rest, divisor).named("fits")
    more_digits = digits << 1 | emit.word(builder.cast(Op.ZEXT, fits.value, type_))
    for phi, first, following in (
        (rest, a, emit.select(fits, rest - divisor, rest)),
        (divisor, aligned, divisor >> 1),
        (digits, a.like(0), more_digits),
    ):
        phi.value.add_incoming(first.value, align)
        phi.value.add_incoming(following.value, step)
    builder.branch(emit.compare("eq", divisor, b).value, done, step)

    emit.enter(done)
    result = builder.phi(type_, "quotient")
    result.add_incoming(a.like(0).value, wide)
    result.add_incoming(more_digits.value, step)
    builder.ret(result)
