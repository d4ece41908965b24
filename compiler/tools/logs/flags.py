"""When an instruction's result is poison although its operands are not."""

import re
from collections.abc import Iterator

from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType, int_type
from compiler.ir.values import TRUE, ConstInt, Value, const

_FLAGS = re.compile(r"=\s*(\w+)((?:\s+(?:nsw|nuw|exact|disjoint|nneg|samesign)\b)+)")
_SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)


def reasons(instr: Instr, written: str) -> list[str]:
    """Its flags, and what else may make it poison. Only those of scalar integers are known."""
    operand = instr.args[instr.op is Op.CALL] if len(instr.args) > (instr.op is Op.CALL) else None
    if operand is None or not isinstance(operand.type, IntType):
        return []
    flags = _FLAGS.search(written)
    found = flags[2].split() if flags and flags[1] == instr.op.name else []
    last = instr.args[-1]
    if instr.op in _SHIFTS and not (isinstance(last, ConstInt) and last.value < operand.type.bits):
        found.append("shift")
    if instr.intrinsic in ("abs", "ctlz", "cttz") and last is TRUE:
        found.append(instr.intrinsic)
    return found


def conditions(b: Builder, instr: Instr, why: list[str]) -> Iterator[Value]:
    """An `i1` for each reason. The builder stands after the instruction."""
    op, operands = instr.op, instr.args[instr.op is Op.CALL :]
    x, y, type_ = operands[0], operands[-1], operands[0].type
    assert isinstance(type_, IntType)
    nought = const(type_, 0)
    for reason in why:
        extend = Op.SEXT if reason == "nsw" else Op.ZEXT
        if reason == "shift":
            yield b.icmp("uge", y, const(type_, type_.bits))
        elif reason == "abs":
            yield b.icmp("eq", x, const(type_, 1 << type_.bits - 1))
        elif reason in ("ctlz", "cttz"):
            yield b.icmp("eq", x, nought)
        elif reason == "nneg":
            yield b.icmp("slt", x, nought)
        elif reason == "samesign":
            yield b.icmp("slt", b.binary(Op.XOR, x, y), nought)
        elif reason == "disjoint":
            yield b.icmp("ne", b.binary(Op.AND, x, y), nought)
        elif reason == "exact":
            yield b.icmp("ne", b.binary(Op.SHL if op in _SHIFTS else Op.MUL, instr, y), x)
        elif op is Op.TRUNC:
            yield b.icmp("ne", b.cast(extend, instr, type_), x)
        elif op is Op.SHL:
            yield b.icmp("ne", b.binary(Op.ASHR if reason == "nsw" else Op.LSHR, instr, y), x)
        elif op in (Op.ADD, Op.SUB, Op.MUL):  # the exact result does not fit
            wide = int_type(2 * type_.bits)
            exact = b.binary(op, b.cast(extend, x, wide), b.cast(extend, y, wide))
            yield b.icmp("ne", exact, b.cast(extend, instr, wide))
