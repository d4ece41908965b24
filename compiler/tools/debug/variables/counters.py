"""A loop's counter that a pass deleted, computed from another value that steps with it."""

from collections.abc import Callable
from typing import NamedTuple

from compiler.ir.arith import bits_of, signed
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.types import PTR, IntType
from compiler.ir.values import ConstInt, Value
from compiler.tools.debug.variables.terms import Term, computed
from compiler.tools.debug.variables.versions import Version

_ITERATION_BITS = 25  # no loop goes round more often within the steps that the debugger follows
_LONGEST_CHAIN = 16


class _Counter(NamedTuple):
    start: Value
    step: int
    latch: Block
    bits: int


def _counter(version: Version, phi: Instr) -> _Counter | None:
    row = version.rows[phi]
    is_number = row.type is PTR or isinstance(row.type, IntType)
    if row.op is not Op.PHI or len(row.args) != 2 or not is_number:
        return None
    for back in (0, 1):
        if (step := _distance(version, row.args[back], phi)) is not None:
            bits = bits_of(row.type, version.layout)
            return _Counter(row.args[1 - back], step, row.blocks[back], bits)
    return None


def _distance(version: Version, value: Term, phi: Instr) -> int | None:
    """The constant that it is more than `phi`."""
    total = 0
    for _ in range(_LONGEST_CHAIN):
        value, offset = version.split(value)
        total += offset
        if value is phi:
            return total
        row = version.rows.get(value) if isinstance(value, Instr) else None
        if not row or row.op not in (Op.ADD, Op.SUB) or not isinstance(row.args[1], ConstInt):
            break
        value, total = row.args[0], total + row.args[1].signed * (1 if row.op is Op.ADD else -1)
    return None


def from_other_counter(
    old: Version, new: Version, phi: Instr, row: Instr, translate: Callable[[Value], Term]
) -> Term | None:
    """Its value at `row`. The loop's header must run as often in both versions."""
    lost = _counter(old, phi) if phi in old.rows else None
    for other in new.blocks.get(old.rows[phi].block, ()) if lost else ():
        kept = _counter(new, other)
        if lost and kept and kept.latch is lost.latch and new.is_available(other, row):
            never_wraps = abs(kept.step) << _ITERATION_BITS < 1 << kept.bits
            if kept.step and (never_wraps or new.rows[other].type is PTR):
                operands = (translate(lost.start), kept.start, other)
                return computed(_in_step(lost, kept), old.rows[phi].type, operands)
    return None


def _in_step(lost: _Counter, kept: _Counter) -> Callable[[int, int, int], int]:
    def compute(start: int, other_start: int, other: int) -> int:
        gone = (other - other_start) % (1 << kept.bits)
        iterations = gone // kept.step if kept.step > 0 else signed(gone, kept.bits) // kept.step
        return (start + iterations * lost.step) % (1 << lost.bits)

    return compute
