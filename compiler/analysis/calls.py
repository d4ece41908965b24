"""The call graph: who calls whom, what is recursive, and whose callers are all known."""

from functools import cached_property

from compiler.analysis.cfg import reverse_postorder
from compiler.analysis.loops import loops
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.types import holds_pointer
from compiler.ir.values import ConstAddress, ConstAggregate, Symbol, Value

_MAY_NAME_SYMBOLS = frozenset({Function, ConstAddress, ConstAggregate})


def symbols_in(value: Value) -> list[Symbol]:
    """The functions and globals whose addresses a constant holds."""
    found, stack = [], [value]
    while stack:
        value = stack.pop()
        if isinstance(value, Symbol):
            found.append(value)
        elif isinstance(value, ConstAddress) and value.symbol:
            found.append(value.symbol)
        elif isinstance(value, ConstAggregate) and holds_pointer(value.type):
            stack += value.elements
    return found


def _addresses_taken(function: Function) -> list[Symbol]:
    """The symbols that it uses other than by calling them."""
    return [
        symbol
        for block in function.blocks
        for instr in block.instrs
        for arg in instr.args
        if type(arg) in _MAY_NAME_SYMBOLS and (arg is not instr.callee or arg in instr.args[1:])
        for symbol in symbols_in(arg)
    ]


class CallGraph:
    """A snapshot: make a new one after adding or removing calls."""

    def __init__(self, module: Module) -> None:
        self.functions = module.definitions()
        # The direct calls of defined functions: by caller, and by callee.
        self.calls: dict[Function, list[Instr]] = {function: [] for function in self.functions}
        self.sites: dict[Function, list[Instr]] = {function: [] for function in self.functions}
        self._address_taken: set[Symbol] = set()
        for variable in module.globals.values():
            if variable.init:
                self._address_taken.update(symbols_in(variable.init))
        for function in self.functions:
            for call in function.calls():
                if (callee := call.callee) and callee.blocks:
                    self.calls[function].append(call)
                    self.sites[callee].append(call)
            self._address_taken.update(function.analysis(_addresses_taken))
        self.bottom_up, self.recursive = self._components()

    def is_closed(self, function: Function) -> bool:
        """Whether all its calls are known: none comes from outside or through a pointer."""
        return function.internal and function.name != "main" and function not in self._address_taken

    def is_address_taken(self, function: Function) -> bool:
        return function in self._address_taken

    def callees(self, function: Function) -> list[Function]:
        return [callee for call in self.calls[function] if (callee := call.callee)]

    def callers(self, function: Function) -> list[Function]:
        return [site.function for site in self.sites[function]]

    def reached_from(self, roots: list[Function]) -> list[Function]:
        """The roots and all that they call. Callers come first, except in recursion."""
        root: Function | None = None
        order = reverse_postorder(root, lambda f: self.callees(f) if f else roots)
        return [function for function in order if function]

    def _components(self) -> tuple[list[Function], set[Function]]:
        """Callees before their callers, and the functions on cycles, by Kosaraju's method."""
        top_down: dict[Function, None] = {}
        recursive: set[Function] = set()

        def callers(function: Function) -> list[Function]:
            return [caller for caller in self.callers(function) if caller not in top_down]

        for function in self.reached_from(self.functions):
            if function not in top_down:
                component = reverse_postorder(function, callers)
                if function in callers(function) or len(component) > 1:
                    recursive.update(component)
                top_down.update(dict.fromkeys(component))
        return list(reversed(top_down)), recursive

    @cached_property
    def depths(self) -> dict[Function, int]:
        """The most loops that surround a call of each function, counted through its callers.

        Recursion counts as a loop, and so does being callable from outside.
        """
        depths: dict[Function, int] = {}
        for function in reversed(self.bottom_up):
            outside = int(not self.is_closed(function) and function.name != "main")
            inside = [
                depths.get(site.function, 0) + loops(site.function).depth(site.block)
                for site in self.sites[function]
            ]
            depths[function] = max([outside, *inside]) + (function in self.recursive)
        return depths
