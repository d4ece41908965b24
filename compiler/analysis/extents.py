"""How many bytes at a pointer are dereferenceable: sure to exist, so that no access can fault.

A pass asks this before it makes a load or store run where the program would not have run it.
"""

from compiler.analysis.calls import CallGraph
from compiler.analysis.locations import Path, path_of
from compiler.ir.layout import Layout
from compiler.ir.nodes import Instr, Param
from compiler.ir.ops import Op
from compiler.ir.types import PTR
from compiler.ir.values import Global, Value


class Extents:
    """A parameter has the fewest bytes that any call gives it, if all its calls are known."""

    def __init__(self, graph: CallGraph, layout: Layout) -> None:
        self._layout = layout
        self._params: dict[Value, int] = {}
        for function in reversed(graph.bottom_up):
            sites = graph.sites[function] if graph.is_closed(function) else []
            for position, param in enumerate(function.params, 1):
                if param.type is PTR:
                    self._params[param] = self._fewest(param, [s.args[position] for s in sites])

    def _fewest(self, param: Param, passed: list[Value]) -> int:
        if promised := param.attrs.byval or param.attrs.sret:
            return self._layout.size(promised)
        paths = [path_of(arg, self._layout) for arg in passed if arg is not param]
        return min(map(self.dereferenceable, paths), default=0)

    def dereferenceable(self, path: Path) -> int:
        base = path.base
        if path.terms or path.offset < 0:  # it may lie outside the object
            return 0
        if type(base) is Instr and base.op is Op.ALLOCA and not base.args:
            return self._layout.size(base.element) - path.offset
        if type(base) is Global and base.init:
            return self._layout.size(base.value_type) - path.offset
        return self._params.get(base, 0) - path.offset
