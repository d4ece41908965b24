"""A proof takes functions and variables of one name to be alike on both sides. This checks that."""

from contextlib import suppress

from compiler.analysis.calls import symbols_in
from compiler.ir import startup
from compiler.ir.nodes import Function, Module
from compiler.ir.runtime_names import needs_library
from compiler.ir.values import Global, Symbol, Value
from compiler.tools.prove.callees import must_inline
from compiler.tools.prove.formulas.solver import OutOfTimeError
from compiler.tools.prove.formulas.symbols import is_known_constant
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.symbolic.attempt import Attempt
from compiler.tools.prove.symbolic.sides import Strategy
from compiler.tools.prove.verdicts import UnmodelledError

_NEW_AND_DELETE = ("_Znw", "_Zna", "_Zdl", "_Zda")


def find_gap(attempt: Attempt) -> str | None:
    """Where two of them may differ, so that the attempt proves nothing."""
    pair = attempt.world.pair
    if gap := _gap_at_start(pair):
        return gap
    reached = [*_reached(pair.before), *_reached(pair.after)]
    if gap := _gap_in_variables(pair, reached):
        return gap
    return _gap_in_bodies(pair, reached) if pair.stage else _gap_in_callees(attempt, reached)


def _reached(function: Function) -> list[Symbol]:
    """All that a run of it may come to by name. The library may use any name that `main` shows."""
    module = function.module
    found: dict[Symbol, None] = {}
    pending: list[Symbol] = [function]
    if function.name == "main":
        pending += [variable for variable in module.globals.values() if not variable.internal]
    while pending:
        if (symbol := pending.pop()) in found:
            continue
        found[symbol] = None
        values: list[Value] = [symbol.init] if isinstance(symbol, Global) and symbol.init else []
        if isinstance(symbol, Function):
            values = [arg for instr in symbol.instrs() for arg in instr.args]
        pending += [each for value in values for each in symbols_in(value)]
    return list(found)


def _gap_at_start(pair: Pair) -> str | None:
    ours, theirs = (
        [name for name in startup.LISTS if name in side.module.globals]
        for side in (pair.before, pair.after)
    )
    if pair.before.name == "main" and (ours != theirs or (ours and not pair.stage)):
        return "not modelled: constructors and destructors"
    return None


def _gap_in_variables(pair: Pair, reached: list[Symbol]) -> str | None:
    def start(variable: Global) -> object:
        return pair.pages.of(variable), variable.init is None, pair.pages.fingerprint(variable)

    for name in dict.fromkeys(symbol.name for symbol in reached):
        a, b = (side.module.globals.get(name) for side in (pair.before, pair.after))
        # Of two programs, constants are paired by what they hold.
        if not (a and b) or (not pair.stage and is_known_constant(a) and is_known_constant(b)):
            continue
        if start(a) != start(b):
            return f"{a.ref} does not start the same on both sides"
    return None


def _gap_in_bodies(pair: Pair, reached: list[Symbol]) -> str | None:
    """A callee has a verdict of its own only if it has a body before the stage and after it."""
    for symbol in reached:
        a, b = (side.module.functions.get(symbol.name) for side in (pair.before, pair.after))
        if a and b and bool(a.blocks) != bool(b.blocks):
            return f"only one side defines `{symbol.name}`"
    return None


def _gap_in_callees(attempt: Attempt, reached: list[Symbol]) -> str | None:
    pair = attempt.world.pair
    ours, theirs = pair.before.module, pair.after.module
    variables = (*ours.globals.values(), *theirs.globals.values())
    pending = [s for variable in variables if variable.init for s in symbols_in(variable.init)]
    pending += attempt.world.constants.symbols.values()
    if any(isinstance(f, Function) and not f.blocks and needs_library(f.name) for f in reached):
        pending += [*_replacements(ours), *_replacements(theirs)]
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


def _replacements(module: Module) -> list[Function]:
    """The program's own `malloc` and its like, which the library calls in place of its own."""
    return [
        function
        for function in module.definitions()
        if not function.internal
        if not needs_library(function.name) or function.name.startswith(_NEW_AND_DELETE)
    ]


def _proof(a: Function, b: Function, outer: Attempt) -> Attempt | None:
    with suppress(OutOfTimeError, UnmodelledError):
        pair = Pair(a, b)
        pair.prepare()
        attempt = Attempt(pair, Strategy(must_inline(pair), is_thorough=True), outer.solver)
        return attempt if not attempt.failure and attempt.bound is None else None
    return None
