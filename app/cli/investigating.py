"""passes and bisect."""

import sys
from difflib import unified_diff

from msgspec.structs import replace
from typer import Exit

import compiler
from app.cli.compiling import compile_source
from app.cli.flags import Choices, File, Plugins, load_plugins, with_choices
from app.cli.report import BAD_PROGRAM, Source, read_input, read_source, show_diagnostics
from app.rendering.names import demangle, demangle_all
from compiler.pipeline import LEVELS, PASSES
from compiler.tools.explain import STAGES, explain_stage


def passes(plugin: Plugins = None) -> None:
    """List the stages, and the passes of each level."""
    load_plugins(plugin)
    by_phase = {phase: list(stages) for phase, stages in STAGES.items()} | {
        "optimize": list(PASSES)
    }
    width = max(len(name) for names in by_phase.values() for name in names)
    for phase, names in by_phase.items():
        print(f"{phase}{' (for --passes)' * (phase == 'optimize')}:")
        for name in names:
            first_sentence = (explain_stage(name) or "").partition(". ")[0].removesuffix(".")
            print(f"  {name:{width}}  {first_sentence}")
    for level, listed in LEVELS.items():
        print(f"-O{level}: {','.join(listed) or 'none'}")


@with_choices
def bisect(choices: Choices, file: File) -> None:
    """Find the first stage that fails to verify or changes the output."""
    options, limits, _, language = choices
    source = read_source(file, limits, language)
    stdin = read_input(limits)
    try:
        verdict = compiler.bisect(
            source.text, options, stdin, language=source.language, limits=limits
        )
    except compiler.SourceError as error:
        show_diagnostics(error.diagnostics, source)
        raise Exit(BAD_PROGRAM) from None
    message = demangle_all(verdict.message)
    print(f"{source.name}:{verdict.line}: {message}" if verdict.line else message)
    _print_diff(verdict, source, choices)
    raise Exit(0 if verdict.culprit == "nothing" else BAD_PROGRAM)


def _print_diff(verdict: "compiler.Verdict", source: Source, choices: Choices) -> None:
    if not (verdict.stage and verdict.against and verdict.function):
        return
    verifying = choices._replace(options=replace(choices.options, verify=True))
    trace = compile_source(source, verifying, stop_after=verdict.stage).trace
    if trace.manifest.stages[-1].key != verdict.stage:  # it raised, and left nothing to show
        return
    keys = (verdict.against, verdict.stage)
    listings = (trace.listing(key, verdict.function) for key in keys)
    before, after = (
        listing.text().splitlines(keepends=True) if listing else [] for listing in listings
    )
    old, new = (f"{demangle(verdict.function)} after {key}" for key in keys)
    sys.stdout.writelines(unified_diff(before, after, old, new))
