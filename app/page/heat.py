"""The counts that shade the source and the open tab's rows after a run."""

from contextlib import suppress

from msgspec import Struct
from starlette.responses import Response

from app.errors import ForbiddenError, GoneError
from app.rendering.context import ViewContext
from app.rendering.counts import Counts, block_counts, executed_rows, has_run, run_profile
from app.rendering.registry import chosen_tab, part
from app.rendering.running import STALL_NAMES
from app.web.parts import json_response
from compiler.execute.result import Stall, StallProfile
from compiler.support.options import TargetName


class Heat(Struct):
    lines: Counts = {}
    rows: dict[str, Counts] = {}  # "" for the compilation's own ids, else by target
    shades: dict[str, str] = {}  # what else could be counted, if the cost model has misses
    shade: str = ""  # which of those this is


@part("heat")
async def heat(ctx: ViewContext) -> Response:
    if not has_run(ctx):
        return json_response(Heat())
    own, stall = ctx.manifest.options.target, _chosen_stall(ctx)
    found = Heat((await (_stalls(ctx, own, stall) if stall else run_profile(ctx, own))).lines)
    if ctx.state.get("cost_model") == "caches":
        found.shades, found.shade = dict([("", "Executed"), *STALL_NAMES.items()]), stall or ""
    with suppress(ForbiddenError, GoneError):  # a room or an old link may hold only the run
        found.rows = await _row_counts(ctx)
    return json_response(found)


def _chosen_stall(ctx: ViewContext) -> Stall | None:
    wanted = ctx.state.get("shade") if ctx.state.get("cost_model") == "caches" else None
    return next((stall for stall in STALL_NAMES if stall == wanted), None)


async def _stalls(ctx: ViewContext, target: TargetName, stall: Stall) -> StallProfile:
    return (await run_profile(ctx, target)).stalls.get(stall, StallProfile())


async def _assembly_counts(ctx: ViewContext, target: TargetName) -> Counts:
    if stall := _chosen_stall(ctx):
        return (await _stalls(ctx, target, stall)).rows.get(ctx.function, {})
    return await executed_rows(ctx, target)


async def _row_counts(ctx: ViewContext) -> dict[str, Counts]:
    own = ctx.manifest.options.target
    if chosen_tab(ctx).name == "assembly":
        return {"" if t == own else t: await _assembly_counts(ctx, t) for t in ctx.targets}
    stage = chosen_tab(ctx).counted_stage(ctx)
    if stage and stage.form == "asm":
        return {"": await _assembly_counts(ctx, own)}
    # Only machine code has misses: an earlier stage would have others, with its other spills.
    if stage and not _chosen_stall(ctx) and (counts := await block_counts(ctx, stage)):
        blocks = ctx.listing(stage).blocks
        return {"": {row.id: counts.get(b.id, 0) for b in blocks for row in b.rows}}
    return {}
