"""Which calls can be left out when nothing uses what they give or write."""

from functools import cached_property

from compiler.analysis.aliasing import Aliasing
from compiler.analysis.cfg import block_order, reverse_postorder
from compiler.analysis.induction import always_ends
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op


class Purity:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._returns: dict[Function, bool] = {}

    @cached_property
    def aliasing(self) -> Aliasing:
        return Aliasing(self._module)

    def is_removable(self, instr: Instr, needed: int = -1) -> bool:
        """Whether it is a call that always returns, does no I/O and writes no `needed` object."""
        callee = instr.callee
        if callee is None or not callee.blocks:
            return False
        aliasing = self.aliasing
        if aliasing.does_io(instr) or aliasing.access(instr).writes & needed:
            return False
        return self._always_returns(callee)

    def _always_returns(self, root: Function) -> bool:
        """No exit, fault, recursion or endless loop, in it or in anything that it calls."""
        graph, known = self.aliasing.graph, self._returns
        callers_first = reverse_postorder(root, lambda f: () if f in known else graph.callees(f))
        for function in reversed(callers_first):
            if function not in known:
                order = block_order(function)
                known[function] = (
                    function not in graph.recursive
                    and all(known[callee] for callee in graph.callees(function))
                    and not any(_stops(instr) for block in order for instr in block.instrs)
                    and always_ends(function, order)
                )
        return known[root]


def _stops(instr: Instr) -> bool:
    callee = instr.callee
    return "noreturn" in callee.attrs if callee else instr.op is Op.UNREACHABLE
