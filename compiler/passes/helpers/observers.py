"""Watches `gvn` and `inline` for the Steps tab.

Each observer hands the pass its work one piece at a time, and notes what the pass did with the last
piece when it asks for the next. So a pass that is not watched does nothing extra.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping

from compiler.analysis.calls import CallGraph
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.printer import print_instr
from compiler.ir.values import Value
from compiler.passes.helpers.numbering import value_key
from compiler.trace.pass_steps import (
    GVN_STEPS,
    INLINE_STEPS,
    CallerSteps,
    CallSite,
    NumberingAction,
    NumberingStep,
)


class NumberingObserver:
    """The tables and the list are the pass's own, and are only read."""

    def __init__(
        self,
        function: Function,
        leaders: Mapping[Hashable, Instr],
        facts: Mapping[Hashable, tuple[Block, Value]],
        dead: list[Instr],
        ctx: Context,
    ) -> None:
        self._leaders, self._facts, self._dead = leaders, facts, dead
        self._remarks = ctx.notes.remarks
        self._entries: dict[Hashable, int] = {}
        self._steps: list[NumberingStep] = []
        ctx.attach(GVN_STEPS, function.name, self._steps)

    def instrs(self, block: Block) -> Iterator[Instr]:
        learnt = [
            f"{condition.ref} is {fact[1].ref}"
            for pred in block.preds
            for condition in pred.terminator.args[:1]
            if (fact := self._facts.get(condition)) and fact[0] is block
        ]
        self._steps.append(NumberingStep("enter", block.id, remarks=learnt))
        for instr in block.instrs:
            said = len(self._remarks)
            yield instr
            self._note(block, instr, said)

    def _note(self, block: Block, instr: Instr, said: int) -> None:
        remarks, key = self._remarks[said:], value_key(instr)
        leader, entry = self._leaders.get(key), None
        is_dead = self._dead[-1:] == [instr]
        action: NumberingAction = "simplified"
        if leader is instr:
            action = "overwritten" if key in self._entries else "new"
            entry = self._entries.setdefault(key, len(self._entries))
        elif leader and is_dead and remarks and remarks[-1].successor == leader.id:
            action, entry = "found", self._entries[key]
        elif not remarks:
            return
        expression = print_instr(instr).removeprefix(f"{instr.ref} = ")
        if instr.fact:
            expression = expression.removesuffix(instr.fact.text)
        messages = [remark.message for remark in remarks]
        self._steps.append(
            NumberingStep(action, block.id, instr.id, instr.ref, expression, entry, messages)
        )


def observed_callers(
    order: list[Function], graph: CallGraph, cost: Callable[[Function], int], ctx: Context
) -> Iterator[Function]:
    turns, remarks = [], ctx.notes.remarks
    for caller in order:
        callees = {call.id: call.callee.name for call in graph.calls[caller] if call.callee}
        before, said = cost(caller), len(remarks)
        yield caller
        calls = [
            CallSite(callees[r.id], r.span.line if r.span else None, r.kind == "done", r.message)
            for r in remarks[said:]
            if r.id is not None and r.id in callees
        ]
        recursive = caller in graph.recursive
        turns.append(CallerSteps(caller.name, recursive, before, cost(caller), calls))
    for name in ctx.explained:
        ctx.attach(INLINE_STEPS, name, turns)
