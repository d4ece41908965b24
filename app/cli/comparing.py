"""compare."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

import msgspec
from msgspec.structs import replace
from typer import Argument, Exit, Option

from app.cli.compiling import compile_source
from app.cli.cost_flags import with_cost_model
from app.cli.flags import Choices, with_choices
from app.cli.report import (
    BAD_PROGRAM,
    Source,
    read_input,
    read_source,
    require_success,
    say,
    write_file,
)
from app.rendering.comparisons import COST_COLUMNS, own_code
from app.rendering.names import demangle, demangle_all
from compiler.frontend.languages import is_assembly
from compiler.support.diagnostics import UsageError
from compiler.support.options import RunOptions
from compiler.tools import compare as comparing
from compiler.tools.compare.report import Comparison, FunctionCost

_MOST_FUNCTIONS = 20


@with_choices
@with_cost_model
def compare(
    choices: Choices,
    model: RunOptions,
    a: Annotated[str, Argument(metavar="A", help="The reference.", show_default=False)],
    b: Annotated[str, Argument(metavar="B", help="The program to check.", show_default=False)],
    timeout: Annotated[
        float | None,
        Option(
            min=0.001,
            metavar="SECONDS",
            help="Bound each program's run.",
            show_default=f"{comparing.RUN_SECONDS:g}",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", metavar="", help="Print it all in JSON.")] = False,
) -> None:
    """Run two programs on one input: find the first call that differs, or where the cycles go."""
    if "-" in (a, b):
        raise UsageError("standard input is the programs' input, so both must be files")
    limits = replace(choices.limits, run_seconds=timeout or choices.limits.run_seconds)
    reference, checked = (read_source(file, limits, choices.language) for file in (a, b))
    second = _compile(checked, choices)
    # Cycles mean most on one machine, and B may be fit for only one.
    if not choices.target_given and not is_assembly(reference.language):
        options = replace(choices.options, target=second[1].options.target)
        choices = choices._replace(options=options)
    first = _compile(reference, choices)
    comparison = comparing.compare(
        first,
        second,
        read_input(limits),
        model,
        limits,
        search_seconds=max(comparing.SEARCH_SECONDS, 12 * (limits.run_seconds or 0)),
        readable=demangle,
    )
    if as_json:
        write_file(None, msgspec.json.format(msgspec.json.encode(comparison)) + b"\n")
    else:
        for name, run in ((a, comparison.a), (b, comparison.b)):
            for notice in run.notices:
                say(f"{name}: notice: {demangle_all(notice)}")
        print(demangle_all("\n".join(_lines(comparison, a, b))))
    raise Exit(0 if comparison.alike else BAD_PROGRAM)


def _compile(source: Source, choices: Choices) -> comparing.Compiled:
    compilation = compile_source(source, choices, llvm_passes=False)
    require_success(compilation, source)
    return comparing.Program(source.text, source.language, compilation.options), compilation


def _lines(comparison: Comparison, a: str, b: str) -> Iterator[str]:
    yield comparison.summary
    if first := comparison.first:
        yield f"First difference: {first.message}."
        for file, at in ((a, first.a), (b, first.b)):
            if at:
                yield f"  {file}:{at.line}: {at.text}" if at.line else f"  {file}: in {at.function}"
        call = (
            f", call {first.b.number:,}" if first.b and first.b.function == first.function else ""
        )
        runs = [(name, len(list(same))) for name, same in groupby(first.callers)]
        callers = (f", from {name}" + f" ({count} times)" * (count > 1) for name, count in runs)
        yield f"  in {first.function}{call}{''.join(callers)}"
    yield from comparison.notes
    if comparison.alike:
        yield from _table(comparison)


def _table(comparison: Comparison) -> Iterator[str]:
    def cell(cost: FunctionCost, column: str) -> str:
        if cost is comparison.outside and column not in ("cycles", "instructions"):
            return ""
        counts = (getattr(spent, column) if spent else None for spent in (cost.b, cost.a))
        return " / ".join("-" if count is None else f"{count:,}" for count in counts)

    a, b = comparison.a, comparison.b
    unit = "cycles" if a.cycles and b.cycles else "instructions"
    ours, theirs = getattr(a, unit), getattr(b, unit)
    yield f"B takes {theirs:,} {unit} and A {ours:,}: {theirs / ours:.2f} times as many."
    yield own_code(comparison, unit)
    yield "Each count is B's / A's, and the function where B loses most comes first."
    columns = [unit, *COST_COLUMNS]
    shown = [*comparison.costs[:_MOST_FUNCTIONS], *filter(None, [comparison.outside])]
    rows = [["function", *columns]]
    rows += [
        [demangle(cost.function), *(cell(cost, column) for column in columns)] for cost in shown
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
    if (hidden := len(comparison.costs) - _MOST_FUNCTIONS) > 0:
        yield f"--json lists {hidden} more."
