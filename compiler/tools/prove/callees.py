"""Which callees to inline."""

from collections import Counter
from contextlib import suppress

from compiler.analysis.calls import CallGraph
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.shapes import is_same
from compiler.tools.prove.symbolic.graph import Graph
from compiler.tools.prove.verdicts import UnmodelledError


def all_callees(pair: Pair) -> frozenset[str]:
    return frozenset(
        f.name for side in (pair.before, pair.after) for f in side.module.definitions()
    )


def must_inline(pair: Pair) -> frozenset[str]:
    """Those whose calls cannot be matched, and of two programs all that are not recursive."""
    if not pair.stage:
        graphs = [CallGraph(function.module) for function in (pair.before, pair.after)]
        return all_callees(pair) - {
            function.name for graph in graphs for function in graph.recursive
        }

    def is_matched(name: str) -> bool:
        a, b = (side.module.functions.get(name) for side in (pair.before, pair.after))
        if not (a and b):
            return False
        return is_same(a.signature, b.signature) or pair.kept_arguments(a) is not None

    inline = frozenset(name for name in all_callees(pair) if not is_matched(name))
    return with_unmatched(pair, inline) if pair.stage == "inline" else inline


def with_unmatched(pair: Pair, inline: frozenset[str]) -> frozenset[str]:
    """Adds those that one side calls in more places than the other, until there are none."""
    with suppress(UnmodelledError):
        while True:
            a, b = (_calls(Graph(function, inline)) for function in (pair.before, pair.after))
            names = inline | {name for name in a | b if a[name] != b[name]}
            if names == inline:
                break
            inline = names
    return inline


def is_recursive(pair: Pair, inline: frozenset[str]) -> bool:
    with suppress(UnmodelledError):
        return any(inline.intersection(_calls(Graph(f, inline))) for f in (pair.before, pair.after))
    return False


def _calls(graph: Graph) -> Counter[str]:
    callees = (step.instr.callee for step in graph.steps() if step.kind == "event")
    return Counter(callee.name for callee in callees if callee and callee.blocks)
