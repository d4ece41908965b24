"""Tail recursion elimination: a function's call of itself, as its last act, becomes a jump.

Before:
    %a = call i32 @fib(i32 %n1)        <- not the last act, so it stays
    %n2 = add i32 %n, -2
    %b = call i32 @fib(i32 %n2)
    %sum = add i32 %a, %b
    br label %done

After:
    again:
    %n.17 = phi i32 [ %n, %entry ], [ %n2, %recurse ]
    %accumulator = phi i32 [ 0, %entry ], [ %sum, %recurse ]
    ...
    %sum = add i32 %a, %accumulator
    br label %again
    ...
    %v20 = add i32 %accumulator, %result
    ret i32 %v20

The parameters become phis, and the stack no longer grows. The second call here is not quite last,
since its result is added to. But addition is associative and commutative, as is multiplication, so
the pending operands can be gathered in an accumulator and applied at the return.
"""

from typing import NamedTuple

from compiler.analysis.cfg import reverse_postorder
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType
from compiler.ir.values import Value, const, zero
from compiler.passes.helpers.branches import remove_unreachable

_IDENTITIES = {Op.ADD: 0, Op.MUL: 1}
_MOST_HOPS = 3  # blocks between the call and the `ret`, which may hold nothing but phis


class _TailCall(NamedTuple):
    call: Instr
    combine: Instr | None  # what is done to the result before it is returned


def run(function: Function, ctx: Context) -> None:
    instrs = function.instrs()
    calls = [instr for instr in instrs if instr.op is Op.CALL and instr.callee is function]
    if not calls:
        return
    remove_unreachable(function, ctx)
    tails = [tail for call in calls if not call.erased and (tail := _as_tail_call(call))]
    # There is one accumulator, so it serves either the sums or the products.
    op = next((tail.combine.op for tail in tails if tail.combine), None)
    tails = [tail for tail in tails if not tail.combine or tail.combine.op is op]
    obstacle = "it is not the last thing that the function does"
    if any(i.op is Op.ALLOCA for i in instrs) or any(p.attrs.byval for p in function.params):
        # In a loop all would share one frame, but an argument may point into the caller's.
        tails, obstacle = [], "each call needs stack slots of its own"
    elif function.signature.variadic:
        tails, obstacle = [], "it is variadic"
    elif function.calls_returns_twice():
        tails, obstacle = [], "a `longjmp` may come back to any of its frames"
    elif not _has_base_case(function, tails):
        tails, obstacle = [], "the recursion has no base case"
    for call in calls:
        if not call.erased and all(tail.call is not call for tail in tails):
            rounds = any(user.op in (Op.FADD, Op.FMUL) for user in call.users)
            why = "an accumulator would reorder the float arithmetic, and so round differently"
            ctx.decline(call, f"kept the recursive call: {why if rounds else obstacle}")
    if tails:
        _make_loop(function, tails, op, ctx)


def _has_base_case(function: Function, tails: list[_TailCall]) -> bool:
    """Without one the program overflows its stack and stops. A loop would run for ever."""
    recursing = {tail.call.block for tail in tails}
    reached = reverse_postorder(function.entry, lambda b: () if b in recursing else b.succs)
    return any(not block.succs and block not in recursing for block in reached)


def _accumulates(instr: Instr, call: Instr) -> bool:
    """Whether it adds to or multiplies the call's result, and neither is used anywhere else."""
    return (
        instr.op in _IDENTITIES
        and isinstance(instr.type, IntType)
        and instr.args.count(call) == len(call.users) == len(instr.users) == 1
    )


def _as_tail_call(call: Instr) -> _TailCall | None:
    block = call.block
    *between, last = block.instrs[block.instrs.index(call) + 1 :]
    combine = next((instr for instr in between if _accumulates(instr, call)), None)
    # What follows the call will run before the rest of the recursion, not after it. So it must not
    # touch memory or fault, and it cannot have the call's result.
    if any(i.op.may_fault for i in between):
        return None
    if any(call in i.args and i is not combine for i in between):
        return None
    result: Value = combine or call
    for _ in range(_MOST_HOPS):
        if last.op is Op.RET:
            return _TailCall(call, combine) if last.args in ([], [result]) else None
        if last.op is not Op.BR or last.args:
            break
        *phis, following = last.blocks[0].instrs
        if any(phi.op is not Op.PHI for phi in phis):
            break
        result = next((phi for phi in phis if phi.incoming(last.block) is result), result)
        last = following
    return None


def _make_loop(function: Function, tails: list[_TailCall], op: Op | None, ctx: Context) -> None:
    entry = function.entry
    start = split_block(entry.instrs[0], "again")
    builder = Builder(entry, tails[0].call)
    builder.jump(start)
    phis = [builder.phi(param.type, param.name, start) for param in function.params]
    for param, phi in zip(function.params, phis, strict=True):
        param.replace_uses(phi)
        phi.add_incoming(param, entry)
    type_, total = function.signature.result, None
    if op and isinstance(type_, IntType):
        total = builder.phi(type_, "accumulator", start)
        total.add_incoming(const(type_, _IDENTITIES[op]), entry)
    for call, combine in tails:
        block = call.block
        ctx.remark(
            call, "the recursive call is now a jump" + ", with an accumulator" * bool(combine)
        )
        # What followed the call now runs sooner, and the accumulator has other partial results.
        for instr in block.instrs[block.instrs.index(call) :]:
            instr.set_fact(None)
        for phi, arg in zip(phis, call.args[1:], strict=True):
            phi.add_incoming(arg, block)
        for succ in block.succs:
            for phi in succ.phis():
                phi.remove_incoming(block)
        block.terminator.erase()
        Builder(block, call).jump(start)
        if total:
            total.add_incoming(combine or total, block)
        if call.users:  # `combine`, or a return that can no longer be reached
            call.replace_uses(total or zero(type_))
        call.erase()
    remove_unreachable(function, ctx)
    for ret in [block.terminator for block in function.blocks if block.terminator.op is Op.RET]:
        if op and total:
            ret.set_arg(0, Builder.before(ret).binary(op, total, ret.args[0]))
