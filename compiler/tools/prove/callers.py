"""What a function's callers guarantee of its arguments, for the passes that rely on that.

For `const-args` a constant argument is checked here, at every call. The rest is as the compiler's
analyses give it, so a verdict that uses it states it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from math import prod

from compiler.analysis.aliasing import UNKNOWN, Aliasing
from compiler.analysis.calls import CallGraph
from compiler.analysis.cfg import block_order
from compiler.analysis.effects import is_allocation
from compiler.analysis.extents import Extents
from compiler.analysis.intervals import Interval, bits_of, full
from compiler.analysis.live_memory import owned_params
from compiler.analysis.locations import Path
from compiler.analysis.ranges import module_ranges
from compiler.ir.arith import binary
from compiler.ir.nodes import Function, Instr, Module, Param
from compiler.ir.types import PTR, IntType
from compiler.ir.values import Constant, ConstInt, Global, Value, const
from compiler.passes.calls.ipsccp import constants_across

USE_RANGES = frozenset({"ranges", "strength-reduce"})
USE_ALIASING = frozenset(
    {"copy-elide", "mem-forward", "dse", "owned-args"}
    | {"licm", "loop-idiom", "loop-delete", "vectorize"}
)
_USE_CALLERS = USE_RANGES | USE_ALIASING | {"const-args", "ipsccp", "global-opt"}
_DEEPEST_CALL = 4


@dataclass
class CallerFacts:
    constants: dict[Param, Constant] = field(default_factory=dict)
    ranges: dict[Param, Interval] = field(default_factory=dict)
    apart: list[tuple[Param, Param | Global]] = field(default_factory=list)
    hidden: list[Param] = field(default_factory=list)  # no pointer in memory reaches its object
    local: list[Param] = field(default_factory=list)  # its object is no global
    extents: dict[Param, int] = field(default_factory=dict)
    writable: list[Param] = field(default_factory=list)
    owned: list[Param] = field(default_factory=list)  # its object is dead once this returns
    results: dict[Function, Constant] = field(default_factory=dict)  # of those that it calls
    is_partial: bool = False  # the pass knew more, so an input may be one that no caller gives

    def sentences(self) -> Iterator[str]:
        for param, constant in self.constants.items():
            yield f"Every caller passes {constant.ref} for {param.ref}"
        for callee, constant in self.results.items():
            yield f"Every call of {callee.ref} returns {constant.ref}"
        for param in self.owned:
            yield f"No caller reads what is left in the object of {param.ref}"
        for param, (low, high) in self.ranges.items():
            yield f"Callers pass {param.ref} from {low} to {high}"
        others: dict[Param, list[str]] = {}
        for param, other in self.apart:
            others.setdefault(param, []).append(other.ref)
        for param in self.hidden:
            others.setdefault(param, []).append("any pointer in memory")
        for param, names in others.items():
            yield f"Callers keep the object of {param.ref} apart from {', '.join(names)}"
        for param, size in self.extents.items():
            kind = "writable bytes" if param in self.writable else "bytes"
            yield f"Callers pass at least {size} {kind} at {param.ref}"

    def __bool__(self) -> bool:
        return any(self.sentences())


def remove_dead_calls(module: Module, stage: str) -> None:
    """A call that no path reaches is no caller. The passes start by removing those, too."""
    for function in module.definitions() if stage in _USE_CALLERS else ():
        reached = set(block_order(function))
        if dead := [block for block in function.blocks if block not in reached]:
            function.remove_blocks(dead)


def caller_facts(function: Function, later: Function, stage: str) -> CallerFacts:
    facts = CallerFacts()
    if stage == "ipsccp":
        return _constants_across(function)
    if not function.params or stage not in _USE_CALLERS or stage == "global-opt":
        return facts
    graph = CallGraph(function.module)
    if not graph.is_closed(function):
        return facts
    if stage == "const-args":
        known: dict[Value, Constant | None] = {}
        found = {param: _always(param, graph, known) for param in function.params}
        facts.constants = {param: constant for param, constant in found.items() if constant}
        kept = {param.id for param in later.params}
        facts.is_partial = any(
            not isinstance(site.args[position], Constant)
            for position, param in enumerate(function.params, 1)
            if param.users and param.id not in kept and not found[param]
            for site in graph.sites[function]
        )
    elif stage in USE_RANGES:
        ranges = next(each for each in module_ranges(function.module) if each.function is function)
        for param in function.params:
            if (interval := ranges.defined.get(param)) and interval != full(bits_of(param)):
                facts.ranges[param] = interval
    else:
        aliasing = Aliasing(function.module)
        _add_aliasing(function, facts, aliasing, Extents(graph, function.module.layout))
        for param in function.params if stage == "vectorize" else ():
            if (size := _allocated(param, graph)) > facts.extents.get(param, 0):
                facts.extents[param] = size
        if stage == "owned-args":
            facts.owned = owned_params(aliasing).get(function, [])
    return facts


def _allocated(pointer: Value, graph: CallGraph, depth: int = 0) -> int:
    """The fewest bytes that were asked for, if it is always the result of an allocation."""
    if isinstance(pointer, Instr) and is_allocation(pointer):
        factors = [arg for arg in pointer.args[1:] if arg.type is not PTR]
        return prod(arg.value if isinstance(arg, ConstInt) else 0 for arg in factors or [pointer])
    if not isinstance(pointer, Param) or pointer.type is not PTR or depth > _DEEPEST_CALL:
        return 0
    function = pointer.function
    sites = graph.sites[function] if graph.is_closed(function) else []
    passed = {site.args[function.params.index(pointer) + 1] for site in sites}
    return min((_allocated(each, graph, depth + 1) for each in passed), default=0)


def _constants_across(function: Function) -> CallerFacts:
    found, running = constants_across(CallGraph(function.module))
    callees = [call.callee for call in function.calls() if call.callee and call.users]
    return CallerFacts(
        constants={p: c for p in function.params if isinstance(c := found.get(p), Constant)},
        results={f: c for f in callees if isinstance(c := found.get(f), Constant)},
        is_partial=function not in running,
    )


def _always(value: Value, graph: CallGraph, known: dict[Value, Constant | None]) -> Constant | None:
    """The constant that a value is on every run, if that is plain to see."""
    if isinstance(value, Constant):
        return value
    if value not in known:
        known[value] = None
        if isinstance(value, Param) and graph.is_closed(value.function) and not value.attrs.byval:
            position = value.function.params.index(value) + 1
            passed = [site.args[position] for site in graph.sites[value.function]]
            found = {_always(each, graph, known) for each in passed if each is not value}
            known[value] = found.pop() if len(found) == 1 else None
        elif isinstance(value, Instr) and value.op.is_binary and isinstance(value.type, IntType):
            a, b = (_always(arg, graph, known) for arg in value.args)
            if isinstance(a, ConstInt) and isinstance(b, ConstInt):
                is_defined = b.value or not value.op.may_fault
                result = binary(value.op, a.value, b.value, a.type.bits) if is_defined else 0
                known[value] = const(a.type, result)
    return known[value]


def _add_aliasing(
    function: Function, facts: CallerFacts, aliasing: Aliasing, extents: Extents
) -> None:
    pointers = [param for param in function.params if param.type is PTR and not param.attrs.byval]
    variables = [each for each in function.module.globals.values() if not each.constant]
    pairs: list[tuple[Param, Param | Global]] = list(combinations(pointers, 2))
    pairs += [(param, variable) for param in pointers for variable in variables]
    facts.apart = [(a, b) for a, b in pairs if not aliasing.objects(a) & aliasing.objects(b)]
    for param in pointers:
        if all((param, variable) in facts.apart for variable in variables):
            facts.local.append(param)
        if not aliasing.escapes(param) and not aliasing.objects(param) & UNKNOWN:
            facts.hidden.append(param)
        if (size := extents.dereferenceable(Path(param))) > 0:
            facts.extents[param] = size
            if not aliasing.objects(param) & aliasing.constants:
                facts.writable.append(param)
