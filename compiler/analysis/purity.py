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
        """Whether it is a call that comes back, says nothing and writes no `needed` object."""
        callee = instr.callee
        if callee is None or not callee.blocks:
            return False
        aliasing = self.aliasing
        if aliasing.talks(instr) or aliasing.access(instr).writes & needed:
            return False
        return all(map(self._comes_back, reverse_postorder(callee, aliasing.graph.callees)))

    def _comes_back(self, function: Function) -> bool:
        """No exit, fault, recursion or endless loop, leaving the defined callees aside."""
        if function not in self._returns:
            order = block_order(function)
            self._returns[function] = (
                function not in self.aliasing.graph.recursive
                and not any(_stops(instr) for block in order for instr in block.instrs)
                and always_ends(function, order)
            )
        return self._returns[function]


def _stops(instr: Instr) -> bool:
    callee = instr.callee
    return "noreturn" in callee.attrs if callee else instr.op is Op.UNREACHABLE
