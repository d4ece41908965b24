"""The solver of sparse conditional constant propagation, which sccp.py explains."""

from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import VOID
from compiler.ir.values import Constant, ConstInt, Value
from compiler.passes.helpers.branches import taken_target
from compiler.passes.helpers.folding import evaluate
from compiler.trace.pass_steps import LatticeStep

VARYING = Value()
VARYING.ref = "varying"
State = Value | None  # None is unknown


class Solver:
    def __init__(self, functions: list[Function], explain: bool = False) -> None:
        self.states: dict[Instr, Value] = {}
        # The blocks that can run, each with the predecessors whose edge to it is executable.
        self.taken_from: dict[Block, set[Block]] = {f.entry: set() for f in functions}
        self.steps: list[LatticeStep] | None = [] if explain else None
        self._visited: set[Instr] = set()
        self._new_blocks = [function.entry for function in functions]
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
