"""The comparison of two programs' runs, as a job that the page, links and the API share."""

from msgspec import Struct
from msgspec.structs import replace

from app.rendering.names import demangle
from app.service.compiled import Compiled
from app.service.jobs import job
from app.service.standard_jobs import RunRequest
from app.service.subject import Subject
from compiler.support.options import RunOptions
from compiler.tools.compare import RUN_SECONDS, Program, compare
from compiler.tools.compare.report import Comparison

COST_COLUMNS = ("loads", "stores", "spills", "branches")
_SEARCH_RUNS = 4  # the search may take as long as this many runs


class Against(Struct, frozen=True):
    """The reference, A, and what to run both programs with."""

    reference: Program
    stdin: str
    options: RunOptions


def against(reference: Compiled, run: RunRequest) -> Against:
    manifest = reference.manifest
    program = Program(reference.request.source, manifest.language, manifest.options)
    return Against(program, run.stdin, replace(run.options, engine="sim"))


def own_code(comparison: Comparison, unit: str) -> str:
    """The totals hide much when both programs spend most of their time in the runtime."""
    a, b = (
        sum(
            getattr(spent, unit) or 0 for cost in comparison.costs if (spent := getattr(cost, side))
        )
        for side in "ab"
    )
    return f"In their own functions, B takes {b:,} and A {a:,}" + (
        f": {b / a:.2f} times as many." if a else "."
    )


@job("comparison", runs=2 + _SEARCH_RUNS)
def compare_with(subject: Subject, against: Against) -> Comparison:
    limits, manifest = subject.limits, subject.trace.manifest
    own = Program(subject.request.source, manifest.language, manifest.options)
    return compare(
        (against.reference, against.reference.compile(limits).check()),
        (own, subject.compilation()),
        against.stdin.encode(),
        against.options,
        limits,
        search_seconds=_SEARCH_RUNS * (limits.run_seconds or RUN_SECONDS),
        readable=demangle,
    )
