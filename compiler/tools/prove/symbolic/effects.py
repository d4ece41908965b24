"""Which objects a call may read and write, and whose addresses escape.

The passes have an alias analysis of their own. This one shares no code with it, so that a fault
there shows as a failed proof. Only the table of what the library does is common to both.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from compiler.analysis.calls import symbols_in
from compiler.analysis.effects import external_effect, is_allocation, only_computes, stored_types
from compiler.ir.facts import Fact
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import PTR
from compiler.ir.values import NULL, Constant, Global
from compiler.tools.prove.symbolic.graph import Graph, Operand, Slot, Step, Variable
from compiler.tools.prove.verdicts import UnmodelledError

ESCAPED, GLOBALS = "all that has escaped", "every global"
# A parameter's position, an object, the step that allocates one, or one of the two above.
Root = int | Slot | Global | Step | str


@dataclass
class Summary:
    reads: dict[Root, None] = field(default_factory=dict)  # ordered sets
    writes: dict[Root, None] = field(default_factory=dict)
    escapes: dict[Root, None] = field(default_factory=dict)
    # Slots that one variable may point into as well as into something else.
    mixed: set[Slot] = field(default_factory=set)
    types: set[Fact | None] = field(default_factory=set)  # as which it stores what outlasts it

    def size(self) -> int:
        return len(self.reads) + len(self.writes) + len(self.escapes) + len(self.types)


def derived_from(step: Step) -> list[Operand] | None:
    """The pointers that a step's result points next to. None if it may be any that has escaped."""
    if step.kind == "copy" or (step.kind == "gep" and step.args[0] is not NULL):
        return step.args[:1]
    if step.kind == "fresh":
        return []
    return step.args[1:] if step.kind == "pure" and step.instr.op is Op.SELECT else None


class Effects:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._summaries: dict[Function, Summary] = {}

    def of_event(self, instr: Instr) -> tuple[Summary, int]:
        """What a call or volatile access does, and where its arguments start among its operands."""
        callee, first = instr.callee, int(instr.op is Op.CALL)
        if callee and callee.blocks and not callee.signature.variadic:
            return self.of_function(callee), first
        count = len(instr.args) - first
        if first and not (callee and callee.blocks):
            reads, writes = external_effect(instr)
            if reads and only_computes(instr):
                return Summary(reads=dict.fromkeys(range(count))), first
            if not writes:
                return Summary(reads=_anything(count).reads if reads else {}), first
            if callee and callee.name == "free" and count == 1:
                return Summary(writes={0: None}, types={None}), first
            return replace(_anything(count), types=set(stored_types(instr))), first
        return _anything(count), first

    def stored_types(self, step: Step) -> Collection[Fact | None]:
        if step.kind == "event":
            return self.of_event(step.instr)[0].types
        if step.kind == "store":
            return (step.instr.fact,)
        return (None,) if self.touched(step)[1] else ()

    def touched(self, step: Step) -> tuple[list[Operand | str], list[Operand | str]]:
        """The pointers and the roots through which a step may read, and may write."""
        if step.kind == "load":
            return [step.args[0]], []
        if step.kind in ("store", "memset", "memcpy"):
            return list(step.args[1:2] * (step.kind == "memcpy")), [step.args[step.kind == "store"]]
        if step.kind == "fresh" and not step.target:
            return [], [step.args[0]]
        if step.kind == "unmodelled":
            return [*step.args, ESCAPED, GLOBALS], [*step.args, ESCAPED, GLOBALS]
        if step.kind != "event":
            return [], []
        summary, first = self.of_event(step.instr)
        return _at_call(summary.reads, step.args[first:]), _at_call(
            summary.writes, step.args[first:]
        )

    def of_graph(self, graph: Graph) -> Summary:
        roots, summary = _roots(graph), Summary()

        def expand(items: Iterable[Operand | Root]) -> dict[Root, None]:
            return {root: None for item in items for root in _roots_of(item, roots)}

        for step in graph.steps():
            reads, writes = self.touched(step)
            summary.reads |= expand(reads)
            summary.writes |= (written := expand(writes))
            if not all(isinstance(root, Slot | Step) for root in written):
                summary.types.update(self.stored_types(step))
            summary.escapes |= expand(self._leaked(step))
        summary.escapes |= expand([graph.result])
        for variable, found in roots.items():
            if len(found) > 1 and len(variable.definitions) > 1:
                summary.mixed.update(root for root in found if isinstance(root, Slot))
        return summary

    @cached_property
    def hidden_globals(self) -> set[str]:
        """The variables that only their own names and parameters can reach."""
        variables = self._module.globals.values()
        hidden = {v.name for v in variables if v.internal and v.init and not v.constant}
        if hidden:
            hidden -= {symbol.name for v in variables if v.init for symbol in symbols_in(v.init)}
            for function in self._module.definitions():
                escapes = self.of_function(function).escapes
                hidden -= {root.name for root in escapes if isinstance(root, Global)}
        return hidden

    def _leaked(self, step: Step) -> list[Operand | str]:
        if step.kind == "store":
            return [step.args[0]]
        if step.kind == "event":
            summary, first = self.of_event(step.instr)
            return [step.args[first + root] for root in summary.escapes if isinstance(root, int)]
        if step.kind in ("load", "memcpy", "memset", "fresh") or _is_comparison(step):
            return []
        is_followed = step.target and step.target.type is PTR and derived_from(step) is not None
        return [] if is_followed else list(step.args)

    def of_function(self, root: Function) -> Summary:
        """Starts from nothing for all that it reaches, and adds until nothing is new."""
        if root in self._summaries:
            return self._summaries[root]
        graphs: dict[Function, Graph] = {}
        pending = [root]
        while pending:
            function = pending.pop()
            if function in self._summaries:
                continue
            self._summaries[function] = Summary()
            pending += [i.callee for i in function.instrs() if i.callee and i.callee.blocks]
            try:
                graphs[function] = graph = Graph(function)
                graph.settle([slot for slot in graph.slots if slot.is_plain], ())
            except UnmodelledError:
                self._summaries[function] = summary = _anything(len(function.params))
                summary.escapes |= dict.fromkeys(self._module.globals.values())
        changed = True
        while changed:
            changed = False
            for function in reversed(graphs):
                new = self.of_graph(graphs[function])
                for roots in (new.reads, new.writes, new.escapes):
                    for own in [root for root in roots if isinstance(root, Slot | Step)]:
                        del roots[own]
                changed |= new.size() != self._summaries[function].size()
                self._summaries[function] = new
        return self._summaries[root]


def _anything(count: int) -> Summary:
    every: list[Root] = [*range(count), ESCAPED, GLOBALS]
    escapes: dict[Root, None] = dict.fromkeys(range(count))
    return Summary(dict.fromkeys(every), dict.fromkeys(every), escapes, types={None})


def _is_comparison(step: Step) -> bool:
    return step.kind == "pure" and step.instr.op is Op.ICMP and step.instr.args[0].type is PTR


def _at_call(roots: Iterable[Root], arguments: list[Operand]) -> list[Operand | str]:
    """An argument that is no pointer may still hold an address, but then of what has escaped."""
    found = (arguments[root] if isinstance(root, int) else root for root in roots)
    kept = (each for each in found if not isinstance(each, Step))  # a summary has no allocations
    return [each for each in kept if isinstance(each, str | Slot) or each.type is PTR]


def _roots_of(item: Operand | Root, roots: dict[Variable, dict[Root, None]]) -> Iterable[Root]:
    if isinstance(item, Variable):
        return roots.get(item, ())
    if not isinstance(item, Constant):
        return [item]
    symbols = symbols_in(item)
    if item.type is PTR and item is not NULL and not symbols:
        return [ESCAPED]
    return [symbol for symbol in symbols if isinstance(symbol, Global)]


def _roots(graph: Graph) -> dict[Variable, dict[Root, None]]:
    """For each pointer variable, all that it may be computed from."""
    roots: dict[Variable, dict[Root, None]] = {
        param: {position: None} for position, param in enumerate(graph.params) if param.type is PTR
    }
    steps = [
        (step.target, step) for step in graph.steps() if step.target and step.target.type is PTR
    ]
    changed = True
    while changed:
        changed = False
        for target, step in steps:
            found, sources = roots.setdefault(target, {}), derived_from(step)
            count = len(found)
            unknown = step if step.kind == "event" and is_allocation(step.instr) else ESCAPED
            for source in [unknown] if sources is None else sources:
                found.update(dict.fromkeys(_roots_of(source, roots)))
            changed |= len(found) != count
    return roots
