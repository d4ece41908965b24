"""prove."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec
from msgspec.structs import replace
from typer import Argument, Exit, Option

from app.cli.compiling import compile_source, ir_function
from app.cli.flags import Choices, File, with_choices
from app.cli.report import BAD_PROGRAM, Source, read_source, require_success, say, write_file
from app.rendering.names import demangle, demangle_all
from compiler.frontend.dump.modules import ir_stages, why_not_whole
from compiler.support.diagnostics import UsageError
from compiler.tools import prove as prover
from compiler.tools.prove.verdicts import Counterexample, Named, Proof, ProofLimits
from compiler.trace.manifest import Trace


@with_choices
def prove(
    choices: Choices,
    file: File,
    other: Annotated[
        str | None,
        Argument(metavar="[OTHER]", help="A program to prove against FILE.", show_default=False),
    ] = None,
    stage: Annotated[str | None, Option(metavar="KEY", help="Only this stage.")] = None,
    function: Annotated[str | None, Option(metavar="NAME", help="Only this function.")] = None,
    as_json: Annotated[bool, Option("--json", metavar="", help="Print a list in JSON.")] = False,
) -> None:
    """Prove that each pass kept the meaning, or that two programs' functions have the same."""
    limits = ProofLimits(seconds=choices.limits.proof_seconds)
    if other is None:
        source = read_source(file, choices.limits, choices.language)
        found = _of_stages(_trace(source, choices), stage, function, limits)
    elif stage:
        raise UsageError("--stage chooses a pass of one program, so it cannot be given with two")
    else:
        a, b = _for_one_target([file, other], choices)
        found = _of_programs(a, b, function, limits)
    proofs = []
    for proof in found:
        proofs.append(proof)
        if not as_json:
            print(demangle_all("\n".join(_lines(proof))), flush=True)
    if as_json:
        write_file(None, msgspec.json.format(msgspec.json.encode(proofs)) + b"\n")
    else:
        tally = Counter(proof.verdict for proof in proofs).most_common()
        print(", ".join(f"{count} {verdict}" for verdict, count in tally) or "nothing was changed")
    raise Exit(BAD_PROGRAM if any(proof.verdict == "differs" for proof in proofs) else 0)


def _for_one_target(files: list[str], choices: Choices) -> list[Trace]:
    """If one program's text chooses its target, the other is compiled for that too."""
    sources = [read_source(file, choices.limits, choices.language) for file in files]
    traces = [_trace(source, choices, lower=False) for source in sources]
    chosen = {trace.manifest.options.target for trace in traces} - {choices.options.target}
    if not chosen:
        return traces
    choices = choices._replace(options=replace(choices.options, target=chosen.pop()))
    return [
        trace if trace.manifest.options == choices.options else _trace(source, choices, lower=False)
        for source, trace in zip(sources, traces, strict=True)
    ]


def _trace(source: Source, choices: Choices, *, lower: bool = True) -> Trace:
    compilation = compile_source(source, choices, lower=lower)
    require_success(compilation, source)
    if compilation.trace.manifest.lane == "llvm":
        raise UsageError(f"{source.name} takes LLVM's pipeline, and only our own can be proved")
    return compilation.trace


def _of_stages(
    trace: Trace, stage: str | None, function: str | None, limits: ProofLimits
) -> Iterator[Proof]:
    if stage:
        trace.manifest.stage(stage)
    function = function and ir_function(function, trace)
    changes = [
        (key, name)
        for key, name in prover.changed_pairs(trace)
        if stage in (None, key) and function in (None, name)
    ]
    if trace.manifest.lane == "dump" and not (stage or changes):
        _require_whole_modules(trace)
    if stage and not changes:  # the prover says whether it changed nothing or cannot be proved
        names = [function] if function else trace.manifest.stage(stage).changed
        changes = [(stage, name) for name in names]
    return (prover.prove_stage(trace, key, name, limits) for key, name in changes)


def _require_whole_modules(trace: Trace) -> None:
    if reason := why_not_whole(ir_stages(trace.manifest)):
        raise UsageError(f"nothing can be proved, since {reason}")


def _of_programs(a: Trace, b: Trace, function: str | None, limits: ProofLimits) -> Iterator[Proof]:
    functions = [ir_function(function, a)] if function else prover.common_functions(a, b)
    if not functions:
        raise UsageError("functions are paired by name, and these programs have none in common")
    if not function:
        for trace, which in (a, "first"), (b, "second"):
            defined = trace.manifest.stage(prover.compared_stage(trace)).functions
            if alone := [demangle(name) for name in defined if name not in functions]:
                say(f"notice: only the {which} program has {', '.join(alone)}")
    return (prover.prove_programs(a, b, name, limits) for name in functions)


def _lines(proof: Proof) -> Iterator[str]:
    place = demangle(proof.function) + (f" after {proof.stage}" if proof.stage else "")
    yield f"{proof.verdict:8}{place}: {proof.detail}"
    notes = [("assumes", assumption) for assumption in proof.assumptions]
    if proof.counterexample:
        sides = ("before", "after") if proof.stage else ("first", "second")
        notes += _counterexample(proof.counterexample, sides)
    for label, text in notes:
        if text:
            yield f"{'':8}{label}: {text}"


def _counterexample(found: Counterexample, sides: tuple[str, str]) -> Iterator[tuple[str, str]]:
    yield "arguments", _listed(found.arguments)
    yield "memory", _listed(found.memory)
    yield "input", found.stdin and repr(found.stdin)
    for side, outcome in zip(sides, (found.before, found.after), strict=True):
        output = outcome.output and f"prints {outcome.output!r}"
        memory = outcome.memory and f"leaves {_listed(outcome.memory)}"
        yield side, "; ".join(filter(None, [outcome.result, output, memory or ""]))


def _listed(values: Iterable[Named]) -> str:
    return ", ".join(f"{each.name} = {each.value}" for each in values)
