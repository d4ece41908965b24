"""Linear forms: an integer in a loop as a sum of multiples of induction variables and invariants.

`4 * (i + n) - 1` has the terms `{i: 4, n: 4}` and the constant -1.
"""

from collections.abc import Container
from typing import NamedTuple

from compiler.analysis.induction import Induction
from compiler.analysis.loops import Loop, is_invariant
from compiler.ir.arith import signed
from compiler.ir.facts import NO_WRAP
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I32, I64, IntType
from compiler.ir.values import ConstInt, Value

_FUEL = 24  # operands that are visited before giving up


class Linear(NamedTuple):
    """Each term's value times its factor, plus `constant`, wrapping as `type` does."""

    type: IntType
    terms: dict[Value, int]
    constant: int


def linear_form(value: Value, loop: Loop[Block], variables: Container[Value]) -> Linear | None:
    type_ = value.type
    assert isinstance(type_, IntType)
    terms: dict[Value, int] = {}
    constant, stack = 0, [(value, 1)]
    for _ in range(_FUEL):
        if not stack:
            return Linear(type_, terms, signed(constant & type_.mask, type_.bits))
        value, factor = stack.pop()
        if isinstance(value, ConstInt):
            constant += value.signed * factor
        elif type(value) is not Instr or value in variables or is_invariant(value, loop):
            terms[value] = terms.get(value, 0) + factor
        elif value.op is Op.ADD or value.op is Op.SUB:
            left, right = value.args
            stack += (left, factor), (right, factor if value.op is Op.ADD else -factor)
        elif value.op is Op.MUL and isinstance(by := value.args[1], ConstInt):
            stack.append((value.args[0], factor * by.signed))
        elif value.op is Op.SHL and isinstance(by := value.args[1], ConstInt) and by.value < 31:
            stack.append((value.args[0], factor << by.value))
        elif value.op is Op.SEXT and _never_wraps(value.args[0], loop):
            stack.append((value.args[0], factor))
        else:
            break
    return None


def _never_wraps(value: Value, loop: Loop[Block], depth: int = 4) -> bool:
    """Whether it would be the same number if it were computed in a wider type."""
    if type(value) is not Instr or is_invariant(value, loop):
        return True
    if value.op is Op.PHI:
        steps = [value.incoming(latch) for latch in loop.latches if value.block is loop.header]
        return all(type(step) is Instr and step.fact is NO_WRAP for step in steps)
    return (
        value.fact is NO_WRAP
        and depth > 0
        and all(_never_wraps(a, loop, depth - 1) for a in value.args)
    )


def is_unsigned_index(index: Value, loop: Loop[Block]) -> bool:
    """Where its address is accessed, it is below 2^31, so it equals the signed reading."""
    is_widened = type(index) is Instr and index.op is Op.ZEXT and index.args[0].type is I32
    return is_widened and not is_invariant(index, loop)


def index_form(index: Value, loop: Loop[Block], variables: Container[Value]) -> Linear | None:
    """None for a narrow index too, which can wrap and stay inside its array."""
    if isinstance(index, Instr) and is_unsigned_index(index, loop):
        index = index.args[0]
    return linear_form(index, loop, variables) if index.type in (I32, I64) else None


def constant_step(form: Linear, moving: dict[Value, Induction]) -> int | None:
    """What one iteration adds to it, before any wrapping. None if that is not a constant."""
    total = 0
    for value, factor in form.terms.items():
        if induction := moving.get(value):
            if not isinstance(induction.step, ConstInt):
                return None
            total += induction.step.signed * factor
    return total
