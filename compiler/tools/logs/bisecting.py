"""Finds the stage of a log that is at fault where a run alone cannot tell."""

from compiler.execute.interpreter import observe
from compiler.support.limits import Limits
from compiler.tools.logs.marked import Marked
from compiler.tools.logs.poison import Rules, spell_out
from compiler.trace.manifest import Trace


def line_that_uses_poison(trace: Trace, key: str, stdin: bytes, limits: Limits, steps: int) -> int:
    """Where a run of the stage first makes use of poison or `undef`, or 0. From there on a later
    pass may change what the program does."""
    marked = Marked(trace, key)
    first_id = max(function.next_id for function in marked.module.definitions())
    traps = spell_out(marked, Rules(True, traps_legal_uses=True), first_id)
    lines = {
        instr.span.line
        for function in marked.module.definitions()
        for instr in function.instrs()
        if (function.name, instr.id) in traps and instr.span
    }
    found = observe(marked.module, stdin, limits, steps).undefined if lines else None
    return found.line if found and found.line in lines and "division" in found.message else 0
