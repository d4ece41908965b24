"""Compares two programs on one input: the first call that differs, or else where the cycles go.

docs/internals/compare.md describes the method.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import zip_longest
from time import monotonic

from msgspec.structs import replace

from compiler.compilation import Compilation
from compiler.execute.result import RunResult
from compiler.support.diagnostics import CannotRunError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import DEFAULT_RUN, RunOptions
from compiler.support.source import clean_source
from compiler.targets import DEFAULT_TARGET
from compiler.tools.compare import builds, costs
from compiler.tools.compare.builds import Build, Program
from compiler.tools.compare.code import Code
from compiler.tools.compare.findings import describe, ending, quoted
from compiler.tools.compare.pairing import Pairing, Readable, Side
from compiler.tools.compare.recording import NEVER
from compiler.tools.compare.report import Comparison, Finding, OutputDifference, Run
from compiler.tools.compare.search import NoBlameError, RebuiltError, Search, common_length

__all__ = ["Program", "compare", "first_different_line"]

Compiled = tuple[Program, Compilation]

RUN_SECONDS = 10.0  # for each program, unless the limits say otherwise: either may never end
SEARCH_SECONDS = 120.0


def compare(
    a: Compiled,
    b: Compiled,
    stdin: bytes = b"",
    options: RunOptions = DEFAULT_RUN,
    limits: Limits = DEFAULT_LIMITS,
    *,
    search_seconds: float = SEARCH_SECONDS,
    readable: Readable = str,
) -> Comparison:
    """A is the reference. Both run on the simulator. `readable` demangles a function's name."""
    options = replace(options, engine="sim")
    limits = replace(limits, run_seconds=limits.run_seconds or RUN_SECONDS)
    programs = {"A": a, "B": b}
    results = {label: _run(label, c, stdin, options, limits) for label, (_, c) in programs.items()}
    first, second = results.values()
    output = first_different_line(first.stdout_bytes, second.stdout_bytes)
    endless = [label for label, result in results.items() if result.outcome == "limit"]
    same_ending = (first.outcome, first.exit_code) == (second.outcome, second.exit_code)
    alike = same_ending and not output and not endless
    comparison = Comparison(
        alike=alike,
        summary=_summary(first, second, output),
        a=_brief(first),
        b=_brief(second),
        output=output,
    )
    if alike:
        comparison.costs = costs.by_function((a[1], first), (b[1], second), options, readable)
        comparison.outside = costs.outside(first, second)
        if first.target != second.target:
            comparison.notes = [f"A's code is for {first.target}, and B's for {second.target}."]
        return comparison
    try:
        if clocked := [label for label, result in results.items() if result.read_clock]:
            raise NoBlameError(f"{clocked[0]} reads the clock, so no two of its runs are the same")
        if len(endless) == 2 and _is_prefix(first, second):
            raise NoBlameError("both were stopped, and until then they printed the same")
        run = (stdin, replace(options, cost_model=DEFAULT_RUN.cost_model), limits)
        tracer = _Tracer(programs, results, run, monotonic() + search_seconds, readable)
        comparison.first = tracer.trace(output)
        comparison.notes = _breach_in(comparison.first, b[1], second) + tracer.notes
    except NoBlameError as reason:
        comparison.notes = [f"No call can be blamed: {reason}."]
    return comparison


def first_different_line(a: bytes, b: bytes) -> OutputDifference | None:
    """Compares bytes: two different invalid UTF-8 sequences would decode to the same text."""
    for number, lines in enumerate(zip_longest(BytesIO(a), BytesIO(b)), 1):
        if lines[0] != lines[1]:
            texts = (line.decode(errors="backslashreplace") if line else None for line in lines)
            return OutputDifference(number, *texts)
    return None


def _run(
    label: str, compiled: Compilation, stdin: bytes, options: RunOptions, limits: Limits
) -> RunResult:
    before, compiled.limits = compiled.limits, limits
    try:
        return compiled.run(stdin, options)
    except CannotRunError as error:
        raise CannotRunError(f"{label} cannot run: {error}") from None
    finally:
        compiled.limits = before


def _brief(result: RunResult) -> Run:
    return Run(**{name: getattr(result, name) for name in Run.__struct_fields__})


def _is_prefix(a: RunResult, b: RunResult) -> bool:
    return a.stdout_bytes.startswith(b.stdout_bytes) or b.stdout_bytes.startswith(a.stdout_bytes)


def _summary(a: RunResult, b: RunResult, output: OutputDifference | None) -> str:
    endings = f"B {ending(b)}, and A {ending(a)}"
    if a.outcome == b.outcome == "limit" and _is_prefix(a, b):
        return f"Neither ran to its end: {endings}."
    same_ending = (a.outcome, a.exit_code) == (b.outcome, b.exit_code)
    if output:
        lines = f"B has {quoted(output.b)}, and A {quoted(output.a)}"
        return f"The outputs first differ at line {output.line}: {lines}." + f" {endings}." * (
            not same_ending
        )
    if not same_ending:
        return f"They print the same, but {endings}."
    how = "fault" if a.outcome == "fault" else f"exit with status {a.exit_code}"
    return f"A and B behave alike: they print the same, and {how}."


class _Tracer:
    """Chooses the builds to follow. One without optimisation shows every call, but it will only do
    if it behaves as the program did: the fault may be an optimiser's."""

    def __init__(
        self,
        programs: dict[str, Compiled],
        results: dict[str, RunResult],
        run: tuple[bytes, RunOptions, Limits],
        deadline: float,
        readable: Readable,
    ) -> None:
        self._programs, self._results = programs, results
        self._run, self._deadline, self._readable = run, deadline, readable
        self.notes: list[str] = []

    def trace(self, output: OutputDifference | None) -> Finding:
        remaining = {"A": self._builds("A"), "B": self._builds("B")}
        a, b = (next(builds_, None) for builds_ in remaining.values())
        while a and b:
            try:
                if b.signatures and not a.signatures:
                    return self._search(("B", b), ("A", a), output)
                return self._search(("A", a), ("B", b), output)
            except RebuiltError as error:
                following = next(remaining[error.side.label], None)
                a, b = (following, b) if error.side.label == "A" else (a, following)
        raise NoBlameError(
            "calls are followed in RISC-V code, and there the difference does not show"
        )

    def _builds(self, label: str) -> Iterator[Build]:
        """The one that tells most comes first: for B's target, so that their types agree."""
        program, given = self._programs[label]
        targets = [self._programs["B"][1].options.target, given.options.target, DEFAULT_TARGET]
        for target in dict.fromkeys(filter(builds.can_follow, targets)):
            if build := builds.unoptimised(program, given, target, fill=True):
                yield build
                yield from filter(None, [builds.unoptimised(program, given, target, fill=False)])
        yield from filter(None, [builds.as_given(given, self._results[label])])

    def _search(
        self, ours: tuple[str, Build], theirs: tuple[str, Build], output: OutputDifference | None
    ) -> Finding:
        sides = [
            Side(
                label,
                clean_source(self._programs[label][0].source),
                build,
                Code(build.executable, ours[1].declared),
            )
            for label, build in (ours, theirs)
        ]
        pairing = Pairing(sides[0], sides[1], self._readable)
        printed = [result.stdout_bytes for result in self._results.values()]
        wrong_byte = common_length(*printed) if output else NEVER
        search = Search(pairing, self._results, wrong_byte, self._run, self._deadline)
        finding = describe(search.run(), self._results, output)
        if not finding:
            raise NoBlameError("they part outside their own functions")
        self.notes = _limits_of(pairing, finding, search.quiet)
        return finding


def _breach_in(finding: Finding, compiled: Compilation, result: RunResult) -> list[str]:
    """The search sees registers only at calls and returns, and so not a read of a destroyed one."""
    if finding.kind == "register":
        return []
    lines = [int(found[1]) for each in result.notices if (found := re.match(r"line (\d+)", each))]
    rows = compiled.executable().rows if compiled.executable().convention else []
    functions = {row.line: row.function for row in rows}
    lines.sort(key=lambda line: functions.get(line) != finding.function)
    return [
        f"B breaks the calling convention at line {line}, in `{functions[line]}`:"
        " that may be the cause."
        for line in lines[:1]
        if line in functions
    ]


def _limits_of(pairing: Pairing, finding: Finding, quiet: set[int]) -> list[str]:
    """What the reader must know before trusting the finding."""
    ours, theirs, notes = pairing.ours, pairing.theirs, []

    def listed(names: list[str]) -> str:
        return ", ".join(f"`{name}`" for name in names[:6]) + f" and {len(names) - 6} more" * (
            len(names) > 6
        )

    if not ours.build.signatures:
        notes.append("Neither program gives signatures, so only calls and output were compared.")
    if finding.kind != "register" and finding.function in theirs.names[: pairing.rules.common]:
        name = ours.names[theirs.names.index(finding.function)]
        callees = ours.build.signatures.get(name, builds.UNKNOWN).callees
        made = theirs.code.callees(finding.function)
        in_theirs = dict(zip(ours.names, theirs.names, strict=False))
        if absent := [each for each in callees if each != name and in_theirs.get(each) not in made]:
            notes.append(
                f"In {theirs.label}, `{finding.function}` has no call of {listed(absent)}:"
                " the fault may be in code that was inlined from there."
            )
    if unfound := [theirs.names[n] for n in range(pairing.rules.common) if pairing.unfound(n)]:
        notes.append(
            f"Not all arguments of {listed(unfound)} were found in {theirs.label}, or compared."
        )
    if types := sorted(type_.text for type_ in pairing.laid_out_otherwise):
        notes.append(
            f"{theirs.label} lays out {listed(types)} in its own way, so these were not compared."
        )
    if quiet:
        names = [theirs.names[number] for number in sorted(quiet)]
        notes.append(f"There were too many calls of {listed(names)} to compare them all.")
    return notes
