"""Whether a logged pass refines a function, as LLVM defines it: poison may become any value.

The first question is asked of the runs in which the earlier function makes no use of poison at
all, so a difference there is real. Only if there is none, the second takes in the other runs.
"""

import re
from collections.abc import Callable

from msgspec.structs import replace

from compiler.ir.nodes import Function
from compiler.ir.ops import Op
from compiler.ir.values import Constant
from compiler.support.diagnostics import CannotRunError
from compiler.tools.logs import promises
from compiler.tools.logs.marked import Marked, marker
from compiler.tools.logs.poison import Rules, Trap, spell_out
from compiler.tools.prove import assumptions
from compiler.tools.prove.verdicts import Counterexample, Proof, ProofLimits
from compiler.trace.manifest import Stage, Trace

Prover = Callable[[Callable[[], tuple[Function, Function]], ProofLimits], Proof]

_IN_MEMORY = "No poison travels through memory, a vector or a call"
_BY_ZERO = "is undefined: division by zero"
_FIRST_SHARE = 0.6  # of the time
_SAME_WITHOUT_POISON = "the same wherever the earlier function meets no poison"
# These look at all of a function's callers, or at all that is stored in a variable.
_INTERPROCEDURAL = re.compile(
    r"ipsccp|ip-?const|ipcp|global-?opt|dead-?arg|arg(?:ument)?-?promot|attributor|speciali[sz]",
    re.IGNORECASE,
)


def prove_logged(
    trace: Trace, earlier: Stage, later: Stage, name: str, limits: ProofLimits, prover: Prover
) -> Proof:
    def unknown(detail: str, seconds: float = 0) -> Proof:
        return Proof(stage="", function=name, verdict="unknown", detail=detail, seconds=seconds)

    def sides() -> tuple[Marked, Marked]:
        return Marked(trace, earlier.key), Marked(trace, later.key)

    try:
        before, after = sides()
    except CannotRunError as error:
        return unknown(f"not modelled: {error}")
    if not all((f := side.module.functions.get(name)) and f.blocks for side in (before, after)):
        return unknown("not modelled: a shared function that nothing in the module uses")
    strict, plain = Rules(True, traps_legal_uses=True), Rules(False, result_of=name)
    first, _ = _ask(sides(), name, strict, plain, _share(limits, _FIRST_SHARE), prover)
    if example := first.counterexample:
        if promise := promises.in_doubt(before, name, example):
            return unknown(f"{first.detail}; but that input may break `{promise}`", first.seconds)
        if _may_rely_on_callers(before, after, name, later, example):
            return unknown(f"{first.detail}; but its callers may rule that out", first.seconds)
    if first.verdict in ("differs", "unknown"):
        return first
    if promise := promises.gained(before, after, name):
        detail = f"not modelled: `{promise}`, which the pass adds; apart from that, {first.detail}"
        return unknown(detail, first.seconds)
    distrusts = _barriers(after, name) < _barriers(before, name)
    old, new = (Rules(undef, True, name, True, distrusts) for undef in (False, True))
    left = replace(limits, seconds=max(limits.seconds - first.seconds, 0.1))
    second, trap = _ask((before, after), name, old, new, left, prover)
    seconds = round(first.seconds + second.seconds, 3)
    if second.verdict == "differs":
        what = f"it {trap.what.replace('is undefined: it ', '')}" if trap else "the values differ"
        return unknown(f"{_SAME_WITHOUT_POISON}; but with poison or `undef`, {what}", seconds)
    if second.verdict == "unknown":
        return unknown(f"{_SAME_WITHOUT_POISON}; no proof for the runs in which it does", seconds)
    weaker = first if first.verdict == "bounded" else second
    listed = dict.fromkeys([*first.assumptions, *second.assumptions, _IN_MEMORY])
    return replace(weaker, seconds=seconds, assumptions=[*listed])


def _share(limits: ProofLimits, share: float) -> ProofLimits:
    return replace(limits, seconds=share * limits.seconds)


def _ask(
    sides: tuple[Marked, Marked],
    name: str,
    old: Rules,
    new: Rules,
    limits: ProofLimits,
    prover: Prover,
) -> tuple[Proof, Trap | None]:
    """Also gives the trap that the later side met, if that is how it differs."""
    before, after = (side.module for side in sides)
    functions = [*before.definitions(), *after.definitions()]
    first_id = max(function.next_id for function in functions)
    divides = any(i.op.name.endswith(("div", "rem")) for f in functions for i in f.instrs())
    spell_out(sides[0], old, first_id)
    traps = spell_out(sides[1], new, first_id)
    for ours, theirs in ((before, after), (after, before)):
        for variable in [*ours.globals.values()]:
            if variable.name.startswith("poison.") and variable.name not in theirs.globals:
                theirs.add_global(
                    type(variable)(variable.name, variable.value_type, None, internal=False)
                )
    proof = prover(lambda: (before.functions[name], after.functions[name]), limits)
    proof.assumptions = [a for a in proof.assumptions if divides or a != assumptions.DIVISION]
    if not (example := proof.counterexample):
        return proof, None
    values = example.after.values
    sprung = (t for (f, _), t in traps.items() if f == name and values.get(t.divisor) == "0")
    trap = next(sprung, None) or traps.get((name, example.after.wrong_row or 0))
    if example.after.result.startswith(_BY_ZERO) and traps:
        unplaced = "uses poison or divides by zero" if divides else "uses poison"
        said = trap.what if trap else unplaced
        proof.detail = proof.detail.replace(example.after.result, said)
        example.after.result = said
    for outcome in (example.before, example.after):
        outcome.values = {id_: text for id_, text in outcome.values.items() if id_ < first_id}
        if outcome.wrong_row and outcome.wrong_row >= first_id:
            outcome.wrong_row = None
    if trap and not example.after.wrong_row:
        example.after.wrong_row = trap.row
    return proof, trap


def _barriers(side: Marked, name: str) -> int:
    """How many instructions can stop poison: a `select`, a `freeze`, or a branch around a use."""
    instrs = side.module.functions[name].instrs()
    return sum(instr.op is Op.SELECT and not marker(instr) for instr in instrs)


def _may_rely_on_callers(
    before: Marked, after: Marked, name: str, stage: Stage, example: Counterexample
) -> bool:
    """An internal function has to be right only for the calls that the module makes."""
    function = before.module.functions[name]
    if _INTERPROCEDURAL.search(stage.name):
        has_state = any(v.internal and not v.constant for v in before.module.globals.values())
        if function.internal or (has_state and example.memory):
            return True
    if not function.internal:
        return False
    old, new = (
        [
            c
            for f in side.module.definitions()
            for c in f.calls()
            if c.callee and c.callee.name == name
        ]
        for side in (before, after)
    )
    given = [{call.args[at] for call in old} for at in range(1, len(function.params) + 1) if old]
    later = after.module.functions[name]
    used = {param.id for param in later.params if param.users}
    for param, values in zip(function.params, given, strict=False):
        if len(values) == 1 and isinstance(values.pop(), Constant) and param.id not in used:
            return True
    return example.after.result == "returns poison" and not any(call.users for call in new)
