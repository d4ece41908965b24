"""The Compare tab: a pinned compilation, A, against the one in the editor, B."""

import asyncio

from app.errors import ForbiddenError, GoneError, InvalidError, NotFoundError
from app.rendering.align import align_by_text
from app.rendering.chosen_options import differences
from app.rendering.comparisons import COST_COLUMNS, against, compare_with, own_code
from app.rendering.context import NothingToShowError, ViewContext, read_listing
from app.rendering.markup import lines_of
from app.rendering.names import demangle
from app.rendering.proofs import SECONDS_PER_ANSWER
from app.rendering.registry import TemplateData, part, tab
from app.rendering.running import STALL_NAMES, called_function, run_of, runs_main
from app.rendering.sheets import Notes, diff_sheet
from app.rendering.stages import code_stage, counterpart
from app.tabs.compare.verdicts import known_proof, verdict_table
from compiler.execute.result import RunResult
from compiler.frontend.languages import is_assembly
from compiler.support.diagnostics import UsageError
from compiler.tools.compare import first_different_line
from compiler.trace.manifest import Stage

MODES = {
    "ir": "Final IR",
    "stage": "This stage",
    "asm": "Assembly",
    "cost": "Output and cost",
    "prove": "Prove",
}


@tab(
    "compare",
    "Compare",
    order=90,
    ignores_stage=lambda ctx: _mode(ctx) != "stage",
    fixed_stage=lambda ctx: compared_stage(ctx) if _mode(ctx) == "prove" else None,
    counted_stage=lambda ctx: compared_stage(ctx) if "a" in ctx.state else None,
)
async def compare(ctx: ViewContext) -> TemplateData:
    if "a" not in ctx.state:
        return {"sides": None}
    a, mode = await _pinned(ctx), _mode(ctx)
    context: dict[str, object] = {
        "sides": [differences(a.manifest, ctx.manifest), differences(ctx.manifest, a.manifest)],
        "same_source": a.compiled.request.source == ctx.compiled.request.source,
        "modes": _modes(ctx),
        "mode": mode,
        "trouble": "",
    }
    try:
        if mode == "prove":
            context["table"] = await verdict_table(a, ctx)
        return {**context, **await (_runs if mode == "cost" else _code)(a, ctx)}
    except (NothingToShowError, InvalidError, UsageError) as error:
        return {**context, "trouble": str(error)}


@part("compare-lines", template="rendering/lines.html")
async def more_lines(ctx: ViewContext) -> TemplateData:
    return await _code(await _pinned(ctx), ctx)


@part("compare-verdicts")
async def more_verdicts(ctx: ViewContext) -> TemplateData:
    return {"table": await verdict_table(await _pinned(ctx), ctx, SECONDS_PER_ANSWER)}


@part("compare-calls")
async def calls(ctx: ViewContext) -> TemplateData:
    return await _calls(await _pinned(ctx), ctx, wait=True)


def _modes(ctx: ViewContext) -> dict[str, str]:
    """The first is the default. Assembly has no IR to show or prove."""
    if any(side and is_assembly(side.language) for side in (ctx.manifest, ctx.pinned)):
        return {mode: MODES[mode] for mode in ("cost", "asm")}
    return MODES


def _mode(ctx: ViewContext) -> str:
    return ctx.choice("compare", _modes(ctx))


async def _pinned(ctx: ViewContext) -> ViewContext:
    try:
        compiled = await ctx.service.open(ctx.state.get("a", ""))
    except (NotFoundError, GoneError):
        offers = {"Pin this one as A": {"a": ctx.compiled.id}}
        raise NothingToShowError("The compilation pinned as A has expired.", offers) from None
    state, stages = {**ctx.state, "compare": _mode(ctx)}, compiled.manifest.stages
    if stages and ctx.manifest.stages and ctx.position_in_pinned is None:
        state["stage"] = stages[counterpart(ctx.manifest.stages, ctx.position, stages)].key
    return ViewContext(ctx.service, compiled, state)


def compared_stage(side: ViewContext) -> Stage | None:
    mode, stages = _mode(side), side.manifest.stages
    if mode == "cost":
        return None
    if mode == "stage":
        return side.stage if stages else None
    if mode == "prove":
        return next((s for s in reversed(stages) if s.portable and s.phase == "frontend"), None)
    if mode == "asm":
        return code_stage(side.manifest, side.function)
    return next((s for s in reversed(stages) if s.form == "ir" and s.phase != "backend"), None)


async def _code(a: ViewContext, b: ViewContext) -> TemplateData:
    mode = _mode(b)
    old, new = compared_stage(a), compared_stage(b)
    if old is None or new is None:
        raise NothingToShowError(f"{'B' if old else 'A'} did not compile that far.")
    before, after = (read_listing(s.trace, at, b.function) for s, at in ((a, old), (b, new)))
    if before is None and after is None:
        raise NothingToShowError(f"Neither side has `{demangle(b.function)}` at this point.")
    rows = [lines_of(listing) if listing else [] for listing in (before, after)]
    pairs = await asyncio.to_thread(align_by_text, *rows)
    syntaxes = (a.syntax(old), b.syntax(new))
    proof = await known_proof(a, b) if mode == "prove" else None
    notes = Notes(counterexample=proof.counterexample if proof else None)
    return {
        "sheet": diff_sheet(b, "compare-lines", pairs, syntaxes, notes, foreign=True, compare=mode),
        "proof": proof,
        "stages": (old, new),
        "stage_of_a": b.position_in_pinned is not None,
        "sizes": [len(listing.rows()) if listing else None for listing in (before, after)],
        "lacking": a if before is None else b if after is None else None,
        "equal": all(pair.kind == "same" for pair in pairs),
    }


async def _runs(a: ViewContext, b: ViewContext) -> TemplateData:
    results: list[RunResult] = []
    for name, side in (("A", a), ("B", b)):
        if not side.compiled.ok:
            raise NothingToShowError(f"{name} did not compile, so it cannot run.")
        try:
            results.append(await run_of(side))
        except InvalidError as error:
            raise NothingToShowError(f"{name} cannot run: {error}") from None
    difference = first_different_line(*(result.stdout_bytes for result in results))
    called = not all(runs_main(side) for side in (a, b))
    return {
        "results": results,
        "stall_names": STALL_NAMES,
        "difference": difference,
        "stdin": b.run_request.stdin,
        "called": called_function(b),
        "arguments": b.state.get("arguments", "") if called else None,
        **({} if called else await _calls(a, b, wait=not b.live)),
    }


async def _calls(a: ViewContext, b: ViewContext, wait: bool) -> TemplateData:
    """The first difference, or where the cycles go. It takes many runs, so the page asks later."""
    wanted, comparison, refusal = against(a.compiled, b.run_request), None, ""
    try:
        if wait:
            comparison = await b.job(compare_with, wanted)
        else:
            comparison = await b.service.peek(b.compiled, compare_with, wanted, b.attempt)
    except (ForbiddenError, GoneError, InvalidError) as error:
        refusal = error.message
    return {
        "comparison": comparison,
        "refusal": refusal,
        "columns": COST_COLUMNS,
        "own_code": own_code,
    }
