"""Sparse conditional constant propagation, after Wegman and Zadeck.

Before:
    %x = phi i32 [ 1, %entry ], [ %y, %latch ]
    ...
    %odd = icmp ne i32 %x, 1
    br i1 %odd, label %change, label %latch        <- never goes to %change while %x is 1,
    ...
    %y = phi i32 [ %x, %loop ], [ 2, %change ]     <- so %x stays 1
    ...
    ret i32 %y

After:
    ret i32 1

The analysis is optimistic. Each value starts as *unknown*, the top of a lattice, and can only move
down: to one constant, then to *varying*. Each edge starts as not executable. Only blocks that an
executable edge reaches are evaluated, and a phi ignores its other edges. So constants and dead
branches are found together, where each depends on the other and folding would find neither.
"""

from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import VOID
from compiler.ir.values import Constant, ConstInt, Value
from compiler.passes.helpers.branches import fold_branch, remove_unreachable, taken_target
from compiler.passes.helpers.folding import evaluate
from compiler.passes.helpers.replacing import replace_by_constants
from compiler.trace.pass_steps import SCCP_STEPS, LatticeStep

VARYING = Value()
VARYING.ref = "varying"
State = Value | None  # None is unknown


def run(function: Function, ctx: Context) -> None:
    solver = _Solver(function, ctx.explains(function.name))
    solver.solve()
    if solver.steps is not None:
        ctx.attach(SCCP_STEPS, function.name, solver.steps)
    found = {instr: state for instr, state in solver.states.items() if state is not VARYING}
    for instr, constant in found.items():
        ctx.remark(instr, f"{instr.ref} is {constant.ref} on every path that can run")
    replace_by_constants(function, found)
    for block in solver.taken_from:
        fold_branch(block, ctx)
        for phi in block.phis():
            if first := next((arg for arg in phi.args if isinstance(arg, ConstInt)), None):
                ctx.decline(phi, f"{phi.ref} varies: it is {first.ref} on some paths only")
    remove_unreachable(function, ctx)


class _Solver:
    def __init__(self, function: Function, explain: bool) -> None:
        self.states: dict[Instr, Value] = {}
        # The blocks that can run, each with the predecessors whose edge to it is executable.
        self.taken_from: dict[Block, set[Block]] = {function.entry: set()}
        self.steps: list[LatticeStep] | None = [] if explain else None
        self._visited: set[Instr] = set()
        self._new_blocks = [function.entry]
        self._stale: list[Instr] = []

    def solve(self) -> None:
        while self._new_blocks or self._stale:
            if self._stale:
                self._visit(self._stale.pop())
                continue
            for instr in self._new_blocks.pop().instrs:
                self._visited.add(instr)
                self._visit(instr)

    def _state(self, value: Value) -> State:
        if type(value) is Instr:
            return self.states.get(value)
        return value if isinstance(value, Constant) else VARYING

    def _visit(self, instr: Instr) -> None:
        if instr.type is VOID:
            if instr.blocks:
                self._follow(instr)
            return
        before = self.states.get(instr)
        if before is VARYING:
            return
        after = self._meet(instr) if instr.op is Op.PHI else self._evaluate(instr)
        if after is None or after is before:
            return
        self.states[instr] = after = VARYING if before else after
        self._stale += filter(self._visited.__contains__, instr.users)
        if self.steps is not None:
            old = before.ref if before else "unknown"
            why = self._operands(instr)
            self.steps.append(LatticeStep(instr.block.id, instr.id, why, instr.ref, old, after.ref))

    def _meet(self, phi: Instr) -> State:
        taken, result = self.taken_from[phi.block], None
        for value, pred in zip(phi.args, phi.blocks, strict=True):
            if pred in taken and (state := self._state(value)) and state is not result:
                if result:
                    return VARYING
                result = state
        return result

    def _evaluate(self, instr: Instr) -> State:
        if instr.op is Op.SELECT and isinstance(choice := self._state(instr.args[0]), ConstInt):
            return self._state(instr.args[2 - choice.value])
        args = []
        for arg in instr.args:
            state = self._state(arg)
            if state is None or state is VARYING:
                return state
            args.append(state)
        return evaluate(instr, args) or VARYING

    def _follow(self, terminator: Instr) -> None:
        """Mark as executable the edges that the terminator can take, as far as is known."""
        block = terminator.block
        targets = terminator.blocks
        if terminator.args:
            selector = self._state(terminator.args[0])
            if selector is None:
                return
            if only := taken_target(terminator, selector):
                targets = (only,)
        for target in reversed(targets):
            taken = self.taken_from.get(target)
            if taken is None:
                self.taken_from[target] = {block}
                self._new_blocks.append(target)
            elif block not in taken:
                taken.add(block)
                self._stale += filter(self._visited.__contains__, target.phis())
            else:
                continue
            if self.steps is not None:
                why = self._operands(terminator) if terminator.args else "it always jumps"
                self.steps.append(LatticeStep(block.id, terminator.id, why, edge_to=target.id))

    def _operands(self, instr: Instr) -> str:
        """The states that an evaluation saw, in words."""
        args = instr.args
        if instr.op is Op.PHI:
            taken = self.taken_from[instr.block]
            seen = [
                (self._state(v), p) for v, p in zip(args, instr.blocks, strict=True) if p in taken
            ]
            return "meets " + ", ".join(
                f"{s.ref if s else 'unknown'} from {p.ref}" for s, p in seen
            )
        if instr.op in (Op.LOAD, Op.CALL, Op.ALLOCA) and self.states[instr] is VARYING:
            return f"the result of this {instr.op.name} is only known at run time"
        states = [(arg, self._state(arg)) for arg in args if not isinstance(arg, Constant)]
        listed = ", ".join(f"{arg.ref} is {s.ref if s else 'unknown'}" for arg, s in states)
        return listed or "its operands are constants"
