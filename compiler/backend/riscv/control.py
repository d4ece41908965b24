"""Instruction selection for branches and selects."""

from collections.abc import Callable

from compiler.backend.machine.mir import MBlock
from compiler.backend.riscv.emitter import Emitter, number_of
from compiler.backend.riscv.isa import ZERO, fits_immediate
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I1, I32
from compiler.ir.values import FALSE, TRUE, ConstInt, Value, const

_MAX_CONDITION_DEPTH = 6  # bounds the recursion on a long chain of `and` and `or`

Target = Block | MBlock


def _enter(e: Emitter, origin: Block, target: Target) -> MBlock:
    """Prepare an edge from the current block: a block of the IR needs inputs for its phis."""
    if isinstance(target, MBlock):
        return target
    for phi in target.phis():
        e.phi_inputs[phi].append(e.read(e.incoming(phi, origin)))
    return e.blocks[target]


def emit_jump(e: Emitter, origin: Block, target: Target) -> None:
    e.jump(_enter(e, origin, target))


def compare_and_branch(
    e: Emitter, origin: Block, op: str, left: int, right: int, taken: Target, other: Target
) -> None:
    if taken is other:
        emit_jump(e, origin, taken)
    else:
        e.branch(op, left, right, _enter(e, origin, taken), _enter(e, origin, other))


def _is_single_use_test(value: Value, user: Block) -> bool:
    """Only then does branching on it save computing it into a register."""
    return (
        isinstance(value, Instr)
        and value.op in (Op.ICMP, Op.FCMP, Op.AND, Op.OR)
        and len(value.users) == 1
        and value.block is user
    )


def emit_branch(
    e: Emitter, origin: Block, condition: Value, taken: Target, other: Target, depth: int = 0
) -> None:
    """`a < b & c < d` is cheaper as two branches than as two flags, an `and` and a branch."""
    if (
        isinstance(condition, Instr)
        and condition.op in (Op.AND, Op.OR)
        and depth < _MAX_CONDITION_DEPTH
        and all(_is_single_use_test(value, origin) for value in (condition, *condition.args))
    ):
        first, second = condition.args
        rest = e.new_block("test")
        if condition.op is Op.AND:
            emit_branch(e, origin, first, rest, other, depth + 1)
        else:
            emit_branch(e, origin, first, taken, rest, depth + 1)
        e.block = rest
        emit_branch(e, origin, second, taken, other, depth + 1)
    else:
        compare_and_branch(e, origin, "bne", e.read(condition), ZERO, taken, other)


def is_only_chosen(instr: Instr) -> bool:
    """Whether it is one choice of a `select`, so that only that arm of the branch needs it."""
    if len(instr.users) != 1 or instr.op.may_fault or instr.type is I1:
        return False
    (user,) = instr.users
    return user.op is Op.SELECT and user.block is instr.block and user.args.count(instr) == 1


def select_choice(e: Emitter, instr: Instr) -> int:
    """RISC-V has no conditional move, and a branch costs less than the masks that replace one."""
    condition, if_true, if_false = instr.args
    if _guards_division(instr):
        return e.read(if_false)
    if instr.type is I1 and (if_false is FALSE or if_true is TRUE):
        op, other = ("and", if_true) if if_false is FALSE else ("or", if_false)
        return e.op(op, e.read(condition), e.read(other))
    if isinstance(if_true, ConstInt) and isinstance(if_false, ConstInt):
        base = number_of(if_false)
        if number_of(if_true) - base == 1 and fits_immediate(base):
            return e.add(e.read(condition), base)
    return choose(
        e,
        lambda yes, no: emit_branch(e, instr.block, condition, yes, no),
        lambda: e.read(if_true),
        lambda: e.read(if_false),
    )


def choose(e: Emitter, branch: Callable[[MBlock, MBlock], None], *values: Callable[[], int]) -> int:
    """Branch to two new blocks, compute one of `values` in each, and join them with a phi."""
    arms, join = (e.new_block("select.true"), e.new_block("select.false")), e.new_block("select")
    branch(*arms)
    inputs = []
    for arm, value in zip(arms, values, strict=True):
        e.block = arm
        inputs.append(value())
        e.jump(join)
    result = e.function.new_register(e.function.classes[inputs[0]])
    join.phis.append(e.function.instr(e.source, "phi", (result,), tuple(inputs)))
    e.block = join
    return result


def _guards_division(select: Instr) -> bool:
    """Rx divides by 1 in place of -1 to keep `MIN / -1` defined. RISC-V wraps it anyway."""
    condition, one, divisor = select.args
    if not (select.type is I32 and one is const(I32, 1) and isinstance(condition, Instr)):
        return False
    tests = condition.args if condition.op is Op.AND else [condition]
    equal = [t.args for t in tests if isinstance(t, Instr) and t.predicate == "eq"]
    return [divisor, const(I32, -1)] in equal and all(
        user.op in (Op.SDIV, Op.SREM) and [user.args[0], const(I32, -(1 << 31))] in equal
        for user in select.users
    )
