"""The Cost tab: what each pass was worth.

Each point is the program as one stage left it, taken through the back end without the passes that
follow, and run in the simulator on the user's input. The back end's own optional stages are then
measured the same way, from the optimiser's result.
"""

import asyncio
from collections.abc import Iterator
from hashlib import sha256
from itertools import zip_longest
from time import monotonic
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

import compiler
from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.controls import PROCESSORS
from app.rendering.registry import TemplateData, part, tab
from app.rendering.running import (
    STALL_NAMES,
    StageRun,
    has_main,
    require_program,
    require_whole_modules,
    stage_run,
)
from app.service.jobs import job
from app.service.subject import Subject
from compiler.frontend.languages import is_assembly
from compiler.pipeline import OPTIONAL_STAGES
from compiler.support.diagnostics import CannotRunError, UsageError
from compiler.support.processor import processor_of
from compiler.targets import TARGETS
from compiler.trace.manifest import Stage

METRICS = {
    "cycles": "Cycles",
    "instructions": "Instructions",
    "memory": "Memory accesses",
    "bytes": "Code bytes",
}
_SECONDS_PER_ANSWER = 0.25
_AT_ONCE = 2
_BARE_BACK_END = "isel"


class Point(Struct):
    figures: dict[str, int | None]  # by the keys of METRICS, and with caches of STALL_NAMES
    trouble: str  # why the run did not reach its exit
    behaviour: str  # a hash of the output and the status
    stopped: bool = False  # by a limit
    whole: bool = True  # False if the stage could not be compiled, and so has no figures


class Bar(NamedTuple):
    stage: Stage
    point: Point | None  # None until it is measured
    before: Point | None  # the last with figures; None for the first of a group


def _plan(ctx: ViewContext) -> list[tuple[Stage, StageRun]]:
    manifest = ctx.manifest
    plan = [(stage, stage_run(ctx, stage)) for stage in manifest.successive_programs]
    optional = [s for s in manifest.stages if s.key in OPTIONAL_STAGES and s.changed]
    if optional and manifest.lane == "own" and TARGETS[manifest.options.target].own_back_end:
        optimized = plan[-1][1]
        for index, stage in enumerate([manifest.stage(_BARE_BACK_END), *optional]):
            plan.append((stage, replace(optimized, skip=tuple(s.key for s in optional[index:]))))
    return plan


@job("cost-point", runs=1, background=True)
def measure(subject: Subject, wanted: StageRun) -> Point:
    try:
        compilation = compiler.resume(
            subject.trace, wanted.stage, limits=subject.limits, trace=False, skip=wanted.skip
        )
    except CannotRunError as error:
        return Point({}, str(error), "", whole=False)
    result = compilation.run(wanted.stdin.encode(), wanted.options)
    totals = (result.cycles, result.instructions, result.memory_accesses, result.code_bytes)
    figures = dict(zip(METRICS, totals, strict=True))
    if wanted.options.cost_model == "caches":
        figures.update((stall, getattr(result.model, stall, None)) for stall in STALL_NAMES)
    behaviour = sha256(b"%d %b" % (result.exit_code, result.stdout_bytes)).hexdigest()[:16]
    stopped = result.outcome == "limit"
    return Point(figures, result.message, behaviour, stopped)


@tab("cost", "Cost", order=45, group="Run", when=lambda ctx: not is_assembly(ctx.manifest.language))
async def cost(ctx: ViewContext) -> TemplateData:
    _require_measurable(ctx)
    try:
        return await _chart(ctx, 0 if ctx.live else float("inf"))
    except UsageError as error:  # the cost model's settings stay, to be put right
        return {"refusal": f"{error}."}


def _require_measurable(ctx: ViewContext) -> None:
    if ctx.is_log and ctx.compiled.ok:
        require_whole_modules("Cost", ctx.manifest.portable_stages)
    require_program(ctx)
    if is_assembly(ctx.manifest.language):
        message = "Assembly goes through no pass, so there is none to measure."
        raise NothingToShowError(message, {"See what a run costs": {"tab": "run"}})
    if refusal := ctx.manifest.refusals.get("sim"):
        offers = (
            {}
            if processor_of(ctx.manifest.options).is_baseline
            else {"Use the baseline processor": PROCESSORS["Baseline"]}
        )
        reason = refusal.partition(": choose the engine")[0]
        raise NothingToShowError(f"Each pass is measured in the simulator, but {reason}.", offers)
    if not has_main(ctx.manifest):
        raise NothingToShowError(
            "Each pass is measured by running `main`, which this program lacks."
        )


@part("cost-chart")
async def more_points(ctx: ViewContext) -> TemplateData:
    return await _chart(ctx, _SECONDS_PER_ANSWER)


async def _points(ctx: ViewContext, plan: list[StageRun], seconds: float) -> list[Point]:
    """The cached points, and then as many more as can be started within `seconds`."""
    points: list[Point] = []
    for wanted in plan:
        known = await ctx.service.peek(ctx.compiled, measure, wanted, ctx.attempt)
        if known is None:
            break
        points.append(known)
    deadline = monotonic() + seconds
    while seconds and len(points) < len(plan):
        if points and points[0].stopped:
            await _require_an_end(ctx, plan[-1])
        batch = plan[len(points) : len(points) + _AT_ONCE]
        points += await asyncio.gather(*(ctx.job(measure, wanted) for wanted in batch))
        if monotonic() > deadline:
            break
    return points


async def _require_an_end(ctx: ViewContext, best: StageRun) -> None:
    """If the program never ends, each bar would take the whole time limit and show nothing."""
    point = await ctx.job(measure, best)
    if point.stopped:
        message = f"Even fully optimised, the program does not finish: {point.trouble}"
        raise NothingToShowError(message, {"Change the input": {"tab": "run"}})


def _bars(stages: list[Stage], points: list[Point]) -> Iterator[Bar]:
    before = None
    for stage, point in zip_longest(stages, points):
        yield Bar(stage, point, None if stage.key == _BARE_BACK_END else before)
        if point and point.whole:
            before = point


async def _chart(ctx: ViewContext, seconds: float) -> TemplateData:
    _require_measurable(ctx)
    plan = _plan(ctx)
    points = await _points(ctx, [wanted for _, wanted in plan], seconds)
    measured = [point for point in points if point.whole]
    if not measured and len(points) == len(plan):
        raise NothingToShowError(f"Nothing could be measured: {points[0].trouble}.")
    bars = list(_bars([stage for stage, _ in plan], points))
    if ctx.manifest.lane == "llvm":  # its stages may catch a change to several functions half done
        bars = [bar for bar in bars if not bar.point or bar.point.whole]
    metrics = dict(METRICS)
    if not TARGETS[ctx.manifest.options.target].counts_cycles:
        del metrics["cycles"]
    columns = list(metrics)
    if ctx.run_request.options.cost_model == "caches":
        metrics.update(STALL_NAMES.items())
        columns = [columns[0], *STALL_NAMES]
    metric = ctx.choice("metric", metrics)
    return {
        "bars": bars,
        "done": sum(bar.point is not None for bar in bars),
        "measured": measured,
        "merged": len(plan) - len(bars),
        "metrics": metrics,
        "metric": metric,
        "others": [key for key in columns if key != metric],
        "highest": max([point.figures[metric] or 1 for point in measured], default=1),
    }
