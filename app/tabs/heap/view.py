"""The Heap tab: what the collector did in a run, and the stack maps that it used."""

from msgspec.structs import replace

from app.rendering.context import NothingToShowError, ViewContext, offers_to_show
from app.rendering.markup import lines_of
from app.rendering.names import demangle
from app.rendering.registry import TemplateData, tab
from app.tabs.heap.chart import byte_size, heap_chart
from app.tabs.heap.frames import MappedFrame
from app.tabs.heap.graph import HEIGHT, WIDTH, object_graph, quoted
from app.tabs.heap.jobs import BATCH, MapsOf, Watch, stack_maps, watch_heap
from compiler.trace.manifest import Stage
from compiler.trace.rows import Listing, Row

_MODES = {"collections": "Collections", "safepoints": "Safepoints"}
_WHOLE_LISTING = 400  # rows; of a longer one, only those near the chosen safepoint are shown


def _safepoint_stage(ctx: ViewContext) -> Stage | None:
    """It has remarks only in a program that uses the collector."""
    stages = ctx.manifest.stages
    return next((s for s in stages if s.name == "gc-safepoints" and s.remarks), None)


@tab(
    "heap",
    "Heap",
    order=70,
    group="Run",
    ignores_stage=lambda _: True,
    when=lambda ctx: _safepoint_stage(ctx) is not None,
)
async def heap(ctx: ViewContext) -> TemplateData:
    if ctx.manifest.lane == "llvm":
        raise NothingToShowError(
            "In LLVM's pipeline a program allocates but never collects: "
            "LLVM's passes do not keep our rules for roots.",
            ctx.offer_of_our_pipeline("Use our own pipeline"),
        )
    stage = _safepoint_stage(ctx)
    if stage is None or not ctx.manifest.ok:
        raise NothingToShowError(
            "Nothing here is collected: that takes a program that compiles and uses "
            "`String`, `Box` or `Vec`, or in IR `@rx.alloc`."
        )
    mode = ctx.choice("heap", _MODES)
    shown = await (_safepoints(ctx, stage) if mode == "safepoints" else _collections(ctx))
    return {"modes": _MODES, "mode": mode, **shown}


async def _collections(ctx: ViewContext) -> TemplateData:
    request = ctx.run_request

    def watch(number: int) -> Watch:
        return Watch(
            stdin=request.stdin,
            gc_stress=request.options.gc_stress,
            heap_limit=request.options.heap_limit,
            limits=request.limits,
            batch=(number - 1) // BATCH,
        )

    number = max(1, ctx.number("collection", 1))
    run = await ctx.job(watch_heap, watch(number))
    if run.report and number > run.report.collections:
        number = max(1, run.report.collections)
        run = await ctx.job(watch_heap, watch(number))
    details = run.report.details if run.report else []
    chosen = next((c for c in details if c.sample.number == number), None)
    return {
        "run": run,
        "number": number,
        "collection": chosen,
        "chart": run.report and heap_chart(run.report, chosen.sample if chosen else None),
        "graph": chosen and object_graph(chosen),
        "node_size": (WIDTH, HEIGHT),
        "byte_size": byte_size,
        "quoted": quoted,
    }


async def _safepoints(ctx: ViewContext, stage: Stage) -> TemplateData:
    listings = dict([("ir", "IR"), *ctx.targets.items()])
    target = ctx.choice("listing", ctx.targets, ctx.manifest.options.target)
    mapped = await ctx.job(stack_maps, MapsOf(ctx.function, target))
    if mapped is None:
        raise _no_safepoints(ctx, stage)
    ir, assembly, frames = mapped.ir, mapped.assembly, mapped.frames

    # A safepoint is identified by its IR call, so the choice holds in every listing.
    calls = _ir_calls(ir, assembly, frames)
    wanted = ctx.number("heap.call", -1)
    index = calls.index(wanted) if wanted in calls else _most_telling(frames)
    in_ir = ctx.state.get("listing") != target
    rows = calls if in_ir else [frame.row for frame in frames]
    lines = lines_of(ir if in_ir else assembly)
    return {
        "target": target,
        "listings": listings,
        "shown": "ir" if in_ir else target,
        "lines": [_without_map(row) for row in _around(lines, rows[index])],
        "all_lines": len(lines),
        "marks": dict(zip(rows, zip(calls, frames, strict=True), strict=True)),
        "calls": calls,
        "index": index,
        "frame": frames[index],
    }


def _no_safepoints(ctx: ViewContext, stage: Stage) -> NothingToShowError:
    if ctx.function not in stage.functions:
        return ctx.missing(stage)
    remarks = ctx.trace.remarks(stage.key)
    offers = offers_to_show(dict.fromkeys(r.function for r in remarks if r.kind == "note"))
    return NothingToShowError(
        f"`{demangle(ctx.function)}` cannot reach an allocation, so it has no safepoints.",
        offers | {"Show the collections": {"heap": ""}},
    )


def _ir_calls(ir: Listing, assembly: Listing, frames: list[MappedFrame]) -> list[int]:
    calls = {row.id for row in ir.rows() if row.opcode == "call"}
    rows = {row.id: row for row in assembly.rows()}

    def call_of(row: Row) -> int:
        ids = [id_ for function, id_ in row.origins if function == ir.name]
        return next((id_ for id_ in (*ids, row.id) if id_ in calls), row.id)

    return [call_of(rows[frame.row]) for frame in frames]


def _most_telling(frames: list[MappedFrame]) -> int:
    return max(range(len(frames)), key=lambda index: len(frames[index].roots))


def _without_map(row: Row) -> Row:
    """The assembly's comment would only repeat the picture."""
    return replace(row, text=row.text.partition("  # safepoint")[0])


def _around(lines: list[Row], row: int) -> list[Row]:
    middle = next((index for index, line in enumerate(lines) if line.id == row), 0)
    start = max(0, min(middle - _WHOLE_LISTING // 2, len(lines) - _WHOLE_LISTING))
    return lines[start : start + _WHOLE_LISTING]
