"""The counts that shade the source and the open tab's rows after a run."""

from contextlib import suppress

from msgspec import Struct
from starlette.responses import Response

from app.errors import ForbiddenError, GoneError
from app.rendering.context import ViewContext
from app.rendering.counts import Counts, block_counts, executed_rows, has_run, run_profile
from app.rendering.names import TARGET_NAMES
from app.rendering.registry import chosen_tab, part
from app.web.parts import json_response


class Heat(Struct):
    lines: Counts = {}
    rows: dict[str, Counts] = {}  # "" for the compilation's own ids, else by target


@part("heat")
async def heat(ctx: ViewContext) -> Response:
    if not has_run(ctx):
        return json_response(Heat())
    found = Heat((await run_profile(ctx, ctx.manifest.options.target)).lines)
    with suppress(ForbiddenError, GoneError):  # a room or an old link may hold only the run
        found.rows = await _row_counts(ctx)
    return json_response(found)


async def _row_counts(ctx: ViewContext) -> dict[str, Counts]:
    own = ctx.manifest.options.target
    if chosen_tab(ctx).name == "assembly":
        return {"" if t == own else t: await executed_rows(ctx, t) for t in TARGET_NAMES}
    stage = chosen_tab(ctx).counted_stage(ctx)
    if stage and stage.form == "asm":
        return {"": await executed_rows(ctx, own)}
    if stage and (counts := await block_counts(ctx, stage)):
        blocks = ctx.listing(stage).blocks
        return {"": {row.id: counts.get(b.id, 0) for b in blocks for row in b.rows}}
    return {}
