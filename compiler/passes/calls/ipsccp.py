"""Interprocedural constant propagation: sccp over all the functions at once.

Before:
    define internal i32 @pick(i32 %mode, i32 %x) {
    ...
    %result = phi i32 [ 8, %entry ], [ %x, %slow ]        <- %slow runs only if %mode is not 0
    ...
    %mode = and i32 %width, 1        <- 0, if %width is 8
    %again = call i32 @pick(i32 %mode, i32 %x)
    ret i32 %again
After:
    %is.fast = icmp eq i32 0, 0
    ...
    ret i32 8

A parameter is like a phi of what its calls pass, and a call's result like a phi of what the callee
returns. Both start as unknown, and only code that can run moves them down the lattice. So constants
flow into functions and out again, through recursion too. This pass replaces only parameters and
results, and leaves what follows from them to sccp. Parameters need all the calls to be known.
"""

from collections.abc import Iterable

from compiler.analysis.calls import CallGraph
from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr, Module, Param
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.lattice import VARYING, Solver, State


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    graph = CallGraph(module)
    if not any(graph.sites.values()):
        return
    for source, constant in constants_across(graph)[0].items():
        if isinstance(source, Param) and source.users:
            ctx.remark(source, f"{source.ref} is {constant.ref} in every call that can run")
            source.replace_uses(constant)
        for call in graph.sites[source] if isinstance(source, Function) else ():
            if call.users:
                ctx.remark(call, f"{call.ref} is {constant.ref}: {source.ref} returns nothing else")
                call.replace_uses(constant)


def constants_across(graph: CallGraph) -> tuple[dict[Value, Value], set[Function]]:
    """The parameters and functions' results that are constant, and the functions that can run."""
    solver = _ModuleSolver(graph)
    solver.solve()
    constants = {source: state for source, state in solver.across.items() if state is not VARYING}
    return constants, {f for f in graph.functions if f.entry in solver.taken_from}


class _ModuleSolver(Solver):
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._closed = {f for f in graph.functions if graph.is_closed(f)}
        self.across: dict[Value, Value] = {}  # the states of parameters, and of functions' results
        super().__init__([f for f in graph.functions if f not in self._closed])

    def _state(self, value: Value) -> State:
        if type(value) is Param and value.function in self._closed and not value.attrs.byval:
            return self.across.get(value)
        return super()._state(value)

    def _visit(self, instr: Instr) -> None:
        if instr.op is Op.RET and instr.args:
            self._lower(instr.function, instr.args[0], self._graph.sites[instr.function])
        elif instr.op is Op.CALL and (callee := instr.callee) in self._closed:
            assert callee
            if callee.entry not in self.taken_from:
                self.taken_from[callee.entry] = set()
                self._new_blocks.append(callee.entry)
            for param, arg in zip(callee.params, instr.args[1:], strict=False):
                if not param.attrs.byval:
                    self._lower(param, arg, param.users)
        super()._visit(instr)

    def _evaluate(self, instr: Instr) -> State:
        callee = instr.callee
        return self.across.get(callee) if callee and callee.blocks else super()._evaluate(instr)

    def _lower(self, receiver: Value, value: Value, users: Iterable[Instr]) -> None:
        before, state = self.across.get(receiver), self._state(value)
        if state and state is not before and before is not VARYING:
            self.across[receiver] = VARYING if before else state
            self._stale += filter(self._visited.__contains__, users)
