"""What surrounds the open tab: the pipeline, the function picker, the tab bar and notices."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from app.rendering.chosen_options import chosen_options, options_without_effect
from app.rendering.context import ViewContext, read_listing
from app.rendering.registry import chosen_tab, offered_groups
from app.rendering.stages import did_nothing
from app.rendering.summaries import summary
from app.rendering.templating import render
from compiler.support.diagnostics import Diagnostic
from compiler.tools.explain import TERMS, account_of
from compiler.trace.chunks import unpack
from compiler.trace.manifest import Manifest, Phase, Remark, Stage

_PHASES: dict[Phase, str] = {
    "frontend": "Front end",
    "optimize": "Optimise",
    "swar": "Legalise",
    "gc": "Collector",
    "backend": "Back end",
}
_MOST_SOURCE_REMARKS = 200


class _Entry(NamedTuple):
    """A line of the pipeline."""

    key: str
    gist: str  # what the stage is for
    terms: str  # the textbook's names for it; the search reads both
    seconds: float
    change: tuple[int, int] | None  # to the chosen function
    functions_changed: int
    findings: int  # of a stage that changes no code: its remarks on the chosen function
    declined: int  # of LLVM's, which is listed for that alone
    size: int | None  # in rows, at a stage that starts a new form, where a change says little
    failed: bool
    idle: bool  # so it is folded away
    current: bool
    opens_diff: bool  # since the open tab would look the same at that stage


def render_frame(ctx: ViewContext) -> str:
    stages = ctx.manifest.stages
    tells_all = bool(stages) and not chosen_tab(ctx).conceals(ctx)
    return render(
        "page/frame.html",
        ctx=ctx,
        phases=_phases(ctx) if tells_all else [],
        groups=offered_groups(ctx) if tells_all else {},
        tab=chosen_tab(ctx),
        line=_first_line(ctx) if stages else None,
        remarks=_source_remarks(ctx) if tells_all else [],
        notices=_notices(ctx.manifest),
        chosen=chosen_options(ctx),
        without_effect=options_without_effect(ctx),
    )


def _phases(ctx: ViewContext) -> list[tuple[str, Markup]]:
    """A phase that comes back, as the collector's does for its stack maps, gets no new heading."""
    lines: dict[Phase, list[str]] = {}
    for stage, entry in zip(ctx.manifest.stages, _entries(ctx), strict=True):
        lines.setdefault(stage.phase, [])
        next(reversed(lines.values())).append(_entry_html(entry))
    return [(_PHASES[phase], Markup("".join(html))) for phase, html in lines.items()]


def _entries(ctx: ViewContext) -> Iterator[_Entry]:
    stages, failure = ctx.manifest.stages, ctx.manifest.failure
    on_tree = chosen_tab(ctx).name == "tree"
    for index, stage in enumerate(stages):
        function = ctx.hosts[index]
        new_form = index == 0 or stages[index - 1].form != stage.form
        reports = None if stage.changed else stage.remarks
        findings = _findings(ctx.trace, reports) if reports else Counter()
        is_llvms = ctx.manifest.lane == "llvm"
        yield _Entry(
            stage.key,
            account_of(stage, ctx.manifest).partition(". ")[0].rstrip("."),
            TERMS.get(stage.name.lower(), ""),  # LLVM has `LICM` for our `licm`
            0 if ctx.is_log else stage.seconds,
            stage.changed.get(function),
            len(stage.changed),
            findings=findings[function],
            declined=_declined(ctx.trace, stage.remarks)[function]
            if stage.remarks and is_llvms and function not in stage.changed
            else 0,
            size=_size(stages[: index + 1], function) if new_form else None,
            failed=failure is not None and failure.stage == stage.key,
            idle=did_nothing(ctx.manifest, index) and not (findings or (is_llvms and reports)),
            current=stage is ctx.stage,
            opens_diff=stage.form != "tree" if on_tree else ctx.ignores_stage,
        )


def _size(stages: list[Stage], function: str) -> int | None:
    """The function's rows after the last of these stages: all that were added and not removed."""
    having = takewhile(lambda stage: function in stage.functions, reversed(stages))
    changes = [stage.changed.get(function, (0, 0)) for stage in having]
    return sum(added - removed for added, removed in changes) if changes else None


@summary
def _findings(remarks: bytes) -> Counter[str]:
    return Counter(r.function for r in unpack(remarks, list[Remark]) if r.kind != "declined")


@summary
def _declined(remarks: bytes) -> Counter[str]:
    return Counter(r.function for r in unpack(remarks, list[Remark]) if r.kind == "declined")


@lru_cache(maxsize=4096)
def _entry_html(entry: _Entry) -> str:
    """Cached, since a step to the next stage changes only two lines of the pipeline."""
    return render("page/stage.html", entry=entry)


def _first_line(ctx: ViewContext) -> int | None:
    """Where the function starts in the source."""
    if ctx.function != ctx.chosen_function:
        return ctx.inlined_line(ctx.chosen_function)
    listing = read_listing(ctx.trace, ctx.stage, ctx.function)
    return listing.span.line if listing and listing.span else None


def _source_remarks(ctx: ViewContext) -> Sequence[tuple[int, str, str]]:
    """LLVM's few remarks mark their source lines. Ours would mark nearly every line."""
    if ctx.manifest.lane != "llvm" or ctx.stage.phase == "frontend":
        return []
    remarks = ctx.trace.remarks(ctx.stage.key)
    return [(r.span.line, r.kind, r.message) for r in remarks if r.span][:_MOST_SOURCE_REMARKS]


def _notices(manifest: Manifest) -> list[Diagnostic]:
    return [
        replace(d, message=d.message[:1].upper() + d.message[1:])
        for d in manifest.diagnostics
        if d.severity == "notice"
    ]


def function_at_line(ctx: ViewContext, line: int) -> str | None:
    """A function with code from this source line at the chosen stage; the chosen one if it has."""
    for name in dict.fromkeys([ctx.function, *ctx.stage.functions]):
        listing = read_listing(ctx.trace, ctx.stage, name)
        if listing and any(row.span and row.span.line == line for row in listing.rows()):
            return name
    return None
