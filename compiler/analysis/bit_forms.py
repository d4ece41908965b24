"""Integers as linear forms over their inputs' bits, where addition is `xor`.

A *form* is the set of input bits whose `xor` it is, as a mask; the mask's lowest bit stands for the
constant 1. An integer is a list of forms, lowest bit first.

    x                 [x0, x1, x2]
    (x >> 1) ^ x      [x0 ^ x1, x1 ^ x2, x2]

An operation that is not linear, such as most additions, gives None.
"""

from functools import reduce
from operator import xor

from compiler.analysis.intervals import bits_of
from compiler.ir import arith
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType
from compiler.ir.values import ConstInt, Value

Bits = list[int]
_WIDEST = 64


def _number(bits: Bits) -> int | None:
    return sum(bit << at for at, bit in enumerate(bits)) if max(bits) <= 1 else None


def _constant(number: int, width: int) -> Bits:
    return [number >> at & 1 for at in range(width)]


class BitForms:
    def __init__(self) -> None:
        self._values: dict[Value, Bits | None] = {}
        self._inputs: dict[Value, int] = {}  # the position of each one's lowest bit in a form
        self._next_position = 1

    def run_loop(self, block: Block, trips: int) -> None:
        """For a loop of one block, with one way in. Its values are then the last iteration's."""
        phis = block.phis()
        source = next(pred for pred in block.preds if pred is not block)
        for _ in range(trips):
            self._values |= {phi: self._of(phi.incoming(source)) for phi in phis}
            for instr in block.instrs[len(phis) : -1]:
                self._values[instr] = self._evaluate(instr)
            source = block

    def patterns(self, value: Instr) -> tuple[int, dict[Value, list[int]]] | None:
        """The value when all inputs are 0, and the bits that each bit of each input flips."""
        bits = self._values[value]
        if bits is None:
            return None

        def column(position: int) -> int:
            return sum((form >> position & 1) << at for at, form in enumerate(bits))

        columns = {
            source: [column(first + at) for at in range(bits_of(source))]
            for source, first in self._inputs.items()
        }
        return column(0), {source: each for source, each in columns.items() if any(each)}

    def _of(self, value: Value) -> Bits | None:
        if not isinstance(value.type, IntType) or value.type.bits > _WIDEST:
            return None
        if isinstance(value, ConstInt):
            return _constant(value.value, value.type.bits)
        if value not in self._values:
            first = self._inputs[value] = self._next_position
            self._next_position += value.type.bits
            self._values[value] = [1 << at for at in range(first, self._next_position)]
        return self._values[value]

    def _evaluate(self, instr: Instr) -> Bits | None:
        args = [bits for arg in instr.args if (bits := self._of(arg))]
        if len(args) < len(instr.args) or not isinstance(instr.type, IntType):
            return None
        op, width = instr.op, instr.type.bits
        if width > _WIDEST:
            return None
        if op in (Op.ZEXT, Op.SEXT, Op.TRUNC):
            return (args[0] + [args[0][-1] if op is Op.SEXT else 0] * width)[:width]
        if op is Op.SELECT:
            (condition,), chosen, other = args
            flips = _number(list(map(xor, chosen, other)))
            return None if flips is None else list(map(xor, other, _times(condition, flips, width)))
        if op is Op.ICMP:
            return _compare(instr.predicate, *args)
        return _binary(op, *args) if op.is_binary and not op.may_fault else None


def _times(form: int, number: int, width: int) -> Bits:
    return [form * bit for bit in _constant(number, width)]


def _binary(op: Op, left: Bits, right: Bits) -> Bits | None:
    width, a, b = len(left), _number(left), _number(right)
    if op in (Op.SHL, Op.LSHR, Op.ASHR):
        if b is None or b >= width:
            return None
        above = [left[-1] if op is Op.ASHR else 0] * b
        return ([0] * b + left)[:width] if op is Op.SHL else left[b:] + above
    if a is not None and b is not None:
        return _constant(arith.binary(op, a, b, width), width)
    pairs = list(zip(left, right, strict=True))
    if op is Op.XOR or (op in (Op.ADD, Op.OR) and not any(x and y for x, y in pairs)):
        return list(map(xor, left, right))
    if op is Op.AND and all(min(pair) <= 1 for pair in pairs):
        return [x * y for x, y in pairs]
    # A number that is 0 or 1 makes masks: -bit, bit - 1 and bit * constant.
    if op is Op.SUB and a == 0 and not any(right[1:]):
        return [right[0]] * width
    if op is Op.ADD and b == (1 << width) - 1 and not any(left[1:]):
        return [left[0] ^ 1] * width
    if op is Op.MUL and b is not None and not any(left[1:]):
        return _times(left[0], b, width)
    return None


def _compare(predicate: str, left: Bits, right: Bits) -> Bits | None:
    number = _number(right)
    if (predicate, number) in (("slt", 0), ("sle", (1 << len(left)) - 1)):
        return [left[-1]]
    if (predicate, number) in (("sge", 0), ("sgt", (1 << len(left)) - 1)):
        return [left[-1] ^ 1]
    differing = set(map(xor, left, right)) - {0}
    if predicate in ("eq", "ne") and len(differing) <= 1:
        return [reduce(xor, differing, int(predicate == "eq"))]
    return None
