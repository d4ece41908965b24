"""Notices IR whose point is lost without `poison`, or without the flags that the reader drops.

Compilers put `nsw` on most arithmetic and start vectors from `poison`, and nothing comes of
dropping those. So only what LLVM would fold to another answer than ours is reported.
"""

import re

from compiler.frontend.llvm_ir.tokens import LLVMS_PIPELINE
from compiler.ir.nodes import Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import IntType
from compiler.ir.values import ConstInt, Value
from compiler.support.diagnostics import Diagnostic

_ANY = re.compile(r"\b(?:poison|undef|nsw|nuw|exact|disjoint|inbounds)\b")
_FLAGS = re.compile(r"=\s*\w+((?:\s+(?:nsw|nuw|nusw|exact|disjoint|inbounds)\b)+)")
_UNSET = re.compile(r'"[^"]*"|(?<![\w%@.$-])(poison|undef)(?![\w.$:-])')
# As a part of a value, in memory or as a dead argument, it only says "this is never read".
_FILLS_A_GAP = (Op.INSERTELEMENT, Op.INSERTVALUE, Op.SHUFFLEVECTOR, Op.PHI, Op.STORE, Op.CALL)
_UNDONE_BY = {
    Op.MUL: (Op.SDIV, Op.UDIV, Op.SREM, Op.UREM),
    Op.SHL: (Op.LSHR, Op.ASHR),
    Op.SDIV: (Op.MUL,),
    Op.UDIV: (Op.MUL,),
    Op.LSHR: (Op.SHL,),
    Op.ASHR: (Op.SHL,),
    Op.OR: (Op.SUB, Op.XOR),
}
_EXACT = {Op.ADD: int.__add__, Op.SUB: int.__sub__, Op.MUL: int.__mul__}


def reliance_on_poison(module: Module, text: str) -> list[Diagnostic]:
    """One notice, for the first such instruction."""
    lines = text.split("\n") if _ANY.search(text) else []
    for function in module.definitions() if lines else ():
        for instr in function.instrs():
            span = instr.span
            if not span or not (instr.users or instr.op.is_terminator):
                continue
            end = span.end_column - 1 if span.end_line == span.line else None
            written = lines[span.line - 1][span.column - 1 : end]
            if _ANY.search(written) and (lost := _lost(instr, written)):
                return [
                    Diagnostic(f"line {span.line} {lost}", span, "notice", offer=LLVMS_PIPELINE)
                ]
    return []


def _lost(instr: Instr, written: str) -> str:
    word = next((found[1] for found in _UNSET.finditer(written) if found[1]), "")
    if word and _reads(instr, word, written):
        return f"computes with `{word}`, which phiscope's own passes read as zero"
    flags = found[1].split() if (found := _FLAGS.search(written)) else []
    if flags and (
        _breaks(instr, flags) or any(_exploits(user, instr, flags) for user in instr.users)
    ):
        return f"relies on `{' '.join(flags)}`, which phiscope's own passes drop"
    return ""


def _reads(instr: Instr, word: str, written: str) -> bool:
    if instr.op in _FILLS_A_GAP or re.search(r"[<{\[]\s*(?:i\d+|ptr|float|double) ", written):
        return False
    if instr.op is Op.RET:  # LLVM leaves this where no caller reads the result
        return not instr.block.function.internal
    return word == "poison" or instr.op is not Op.SELECT  # rustc's way to say "no payload"


def _breaks(instr: Instr, flags: list[str]) -> bool:
    """Whether it is poison as it stands, with constants for operands."""
    x, y = instr.args[0], instr.args[-1]
    if not (isinstance(x, ConstInt) and isinstance(y, ConstInt) and isinstance(x.type, IntType)):
        return False
    bits, exact = x.type.bits, _EXACT.get(instr.op)
    if instr.op is Op.SHL and y.value < bits:
        signed, unsigned = x.signed << y.value, x.value << y.value
    elif exact:
        signed, unsigned = exact(x.signed, y.signed), exact(x.value, y.value)
    elif instr.op is Op.OR:
        return bool(x.value & y.value)
    elif instr.op in (Op.LSHR, Op.ASHR):
        return y.value < bits and bool(x.value % (1 << y.value))
    else:
        dividend, divisor = (x.signed, y.signed) if instr.op is Op.SDIV else (x.value, y.value)
        return "exact" in flags and bool(divisor and dividend % divisor)
    fits = {"nsw": -(1 << bits - 1) <= signed < 1 << bits - 1, "nuw": 0 <= unsigned < 1 << bits}
    return not all(fits.get(flag, True) for flag in flags)


def _same(a: Value, b: Value) -> bool:
    """Without optimisation, a variable is loaded anew for each use."""
    if isinstance(a, Instr) and isinstance(b, Instr) and a.op is b.op is Op.LOAD:
        return a.args[0] is b.args[0] and a.block is b.block
    return a is b


def _exploits(user: Instr, flagged: Instr, flags: list[str]) -> bool:
    """`x + 1 > x`, `x + a < x + b`, `x * x >= 0` and `x * 2 / 2`."""
    other = user.args[-1] if user.args[0] is flagged else user.args[0]
    is_operand = any(_same(other, arg) for arg in flagged.args)
    if user.op is not Op.ICMP:
        signed = user.op in (Op.SDIV, Op.SREM, Op.ASHR)
        applies = flagged.op not in (Op.MUL, Op.SHL) or ("nsw" if signed else "nuw") in flags
        return is_operand and applies and user.op in _UNDONE_BY.get(flagged.op, ())
    predicate = user.predicate or ""
    if flagged.op is Op.GEP:  # the test for wrapping round, and not a loop's test of its end
        return other is flagged.args[0] and predicate == (
            "ult" if user.args[0] is flagged else "ugt"
        )
    if {"s": "nsw", "u": "nuw"}.get(predicate[:1]) not in flags:
        return False
    if isinstance(other, ConstInt):
        is_square = flagged.op is Op.MUL and _same(*flagged.args)
        return not other.value and (
            is_square or (flagged.op in (Op.MUL, Op.SHL) and isinstance(flagged.args[1], ConstInt))
        )
    if isinstance(other, Instr) and other.op is flagged.op:
        return is_operand or _same(other.args[0], flagged.args[0])
    return is_operand
