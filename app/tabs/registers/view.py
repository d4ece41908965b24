"""The Registers tab: live intervals, interference, the frame, and the allocators side by side."""

import asyncio
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

import compiler
from app.rendering.context import NothingToShowError, ViewContext, offers_to_show
from app.rendering.graphs.walkthrough import listed
from app.rendering.registry import TemplateData, part, tab
from app.rendering.running import StageRun, has_main, stage_run
from app.service.jobs import job
from app.service.subject import Subject, last_portable_stage
from app.tabs.registers.bars import Window, by_register, by_value
from app.tabs.registers.interference import interference_graph
from app.tabs.registers.replay import Replay, label_of, names_of
from app.tabs.registers.slots import kept_slots
from compiler.frontend.languages import is_assembly
from compiler.support.diagnostics import CannotRunError
from compiler.support.options import Allocator
from compiler.targets import DEFAULT_TARGET, TARGETS
from compiler.trace.allocation import ALLOCATION, FRAME, SPILLS, Allocation, Frame, Spills
from compiler.trace.manifest import Manifest, Stage
from compiler.trace.rows import Listing

MODES = {"bars": "Intervals", "graph": "Interference", "frame": "Frame", "table": "Allocators"}
_LINES_AT_ONCE = 80
_MOST_LISTED = 200


class Trial(Struct, frozen=True):
    allocator: Allocator
    run: StageRun


class Outcome(Struct):
    spills: dict[str, Spills]  # by function
    cycles: int | None = None
    memory_accesses: int | None = None
    trouble: str = ""  # why the program did not reach its exit


def _is_ours(manifest: Manifest) -> bool:
    is_compiled = manifest.lane == "own" and not is_assembly(manifest.language)
    return is_compiled and TARGETS[manifest.options.target].own_back_end


def _allocated_stage(ctx: ViewContext) -> Stage | None:
    return next((stage for stage in ctx.manifest.stages if stage.key == "phi-elim"), None)


@tab(
    "registers",
    "Registers",
    order=50,
    group="Assembly",
    ignores_stage=lambda _: True,
    counted_stage=_allocated_stage,
    when=lambda ctx: _is_ours(ctx.manifest),
)
async def registers(ctx: ViewContext) -> TemplateData:
    manifest = ctx.manifest
    if not _is_ours(manifest):
        message = "LLVM allocates these registers. Our own allocators work on RISC-V."
        offer = ctx.offer_of_our_pipeline("Use ours", target=DEFAULT_TARGET)
        raise NothingToShowError(message, offer)
    if not any(stage.key == "frame" for stage in manifest.stages):
        raise NothingToShowError("The compilation stopped before it had allocated registers.")
    listing = ctx.listing(manifest.stage("phi-elim"))
    mode = ctx.choice("show", MODES)
    common = {"mode": mode, "modes": MODES}
    if mode == "frame":
        frame = ctx.trace.attachment("frame", FRAME, ctx.function, Frame)
        return {**common, "frame": frame, "most": _MOST_LISTED}
    if mode == "table":
        return common if ctx.live else {**common, **await _outcomes(ctx)}
    return {**common, **await _allocation(ctx, listing, mode)}


async def _allocation(ctx: ViewContext, listing: Listing, mode: str) -> TemplateData:
    trace = await ctx.service.explain(ctx.compiled, ctx.function, "regalloc")
    allocation = trace.attachment("regalloc", ALLOCATION, ctx.function, Allocation)
    if not allocation or not allocation.steps:
        sizes = ctx.manifest.stage("isel").changed
        largest = max(trace.manifest.stage("regalloc").functions, key=lambda name: sizes[name])
        # Not raised, since the toolbar must stay: the frame and the table are still worth seeing.
        return {
            "message": "No value of this function needs to be allocated a register.",
            "offers": offers_to_show({largest} - {ctx.function}),
        }
    last, intervals = len(allocation.steps), allocation.intervals
    count = max(0, min(ctx.number("registers.step", last), last))
    replay = Replay(allocation, count, kept_slots(ctx.trace, ctx.function))
    picked = ctx.number("registers.value", -1)
    chosen = picked if 0 <= picked < len(intervals) else None
    focus = replay.step.interval if chosen is None and replay.step else chosen
    spilled = [index for index in sorted(replay.split) if intervals[index].whole == index]
    context = {
        "replay": replay,
        "last": last,
        "chosen": chosen,
        "spilled": spilled,
        "most": _MOST_LISTED,
        "names_of": names_of,
        "label_of": label_of,
        "listed": listed,
    }
    if mode == "graph":
        return {**context, "graph": interference_graph(replay, listing, focus)}
    first = ctx.number("registers.line", -1)
    around = intervals[focus].ranges[0] if focus is not None and first < 0 else None
    window = Window(listing, around, first, _LINES_AT_ONCE)
    packed = ctx.state.get("columns", "value" if window.total <= 60 else "register") != "value"
    columns = (by_register if packed else by_value)(replay, window)
    return {**context, "window": window, "columns": columns, "packed": packed}


@job("allocator-trial", runs=1, background=True)
def try_allocator(subject: Subject, trial: Trial) -> Outcome:
    options = replace(subject.options, regalloc=trial.allocator)
    compilation = compiler.resume(subject.trace, trial.run.stage, options, limits=subject.limits)
    trace = compilation.check().trace
    counted = {
        function: trace.attachment("regalloc", SPILLS, function, Spills)
        for function in trace.manifest.stage("regalloc").functions
    }
    spills = {function: counts for function, counts in counted.items() if counts}
    if not has_main(trace.manifest):
        return Outcome(spills)
    try:
        result = compilation.run(trial.run.stdin.encode(), trial.run.options)
    except CannotRunError as error:
        return Outcome(spills, trouble=str(error))
    return Outcome(spills, result.cycles, result.memory_accesses, result.message)


@part("registers-table")
async def table(ctx: ViewContext) -> TemplateData:
    return await _outcomes(ctx)


async def _outcomes(ctx: ViewContext) -> TemplateData:
    key = last_portable_stage(ctx.manifest)
    if key is None or not _is_ours(ctx.manifest):
        raise NothingToShowError("This compilation did not use our own allocators.")
    run, names = stage_run(ctx, ctx.manifest.stage(key)), get_args(Allocator)
    outcomes = await asyncio.gather(*(ctx.job(try_allocator, Trial(name, run)) for name in names))
    return {"outcomes": dict(zip(names, outcomes, strict=True))}
