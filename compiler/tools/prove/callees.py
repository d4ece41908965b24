"""Which callees to inline, and for two programs, whether those that stay calls are alike."""

from collections import Counter
from contextlib import suppress

from compiler.analysis.calls import CallGraph, symbols_in
from compiler.ir.nodes import Function
from compiler.tools.prove.formulas.solver import OutOfTimeError
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.symbolic.attempt import Attempt
from compiler.tools.prove.symbolic.graph import Graph
from compiler.tools.prove.symbolic.sides import Strategy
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
        return bool(a and b and (a.signature is b.signature or pair.kept_arguments(a) is not None))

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


def gap_between_programs(attempt: Attempt) -> str | None:
    """Where functions or variables of one name may differ, which the proof took to be alike."""
    pair = attempt.world.pair
    ours, theirs = pair.before.module, pair.after.module
    if pair.is_whole_program and (gap := _gap_at_start(pair)):
        return gap
    variables = (*ours.globals.values(), *theirs.globals.values())
    pending = [s for variable in variables if variable.init for s in symbols_in(variable.init)]
    pending += attempt.world.constants.symbols.values()
    done = {pair.before.name}  # by induction on the depth of its recursion
    while pending:
        symbol = pending.pop()
        a, b = ours.functions.get(symbol.name), theirs.functions.get(symbol.name)
        if symbol.name in done or not any(function and function.blocks for function in (a, b)):
            continue
        done.add(symbol.name)
        if not (a and b and a.blocks and b.blocks):
            return f"only one of the programs defines `{symbol.name}`"
        inner = _proof(a, b, attempt)
        if not inner:
            return f"no proof that the two functions `{symbol.name}` are alike"
        pending += inner.world.constants.symbols.values()
        attempt.world.assumed |= inner.world.assumed
    return None


def _gap_at_start(pair: Pair) -> str | None:
    ours, theirs = pair.before.module.globals, pair.after.module.globals
    if any(name.startswith("llvm.global_") for name in (*ours, *theirs)):
        return "not modelled: constructors and destructors"
    for a, b in ((ours[name], theirs[name]) for name in ours if name in theirs):
        if not a.constant and pair.pages.fingerprint(a) != pair.pages.fingerprint(b):
            return f"{a.ref} starts with different values in the two programs"
    return None


def _proof(a: Function, b: Function, outer: Attempt) -> Attempt | None:
    with suppress(OutOfTimeError, UnmodelledError):
        pair = Pair(a, b)
        pair.prepare()
        attempt = Attempt(pair, Strategy(must_inline(pair), is_thorough=True), outer.solver)
        return attempt if not attempt.failure and attempt.bound is None else None
    return None
