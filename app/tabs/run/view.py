"""The Run tab: the program's output for an input, and what it cost."""

import asyncio
from collections import Counter

from app.errors import ForbiddenError, InvalidError, TooLargeError
from app.rendering.context import ViewContext, read_listing
from app.rendering.controls import RUN_CONTROLS
from app.rendering.registry import TemplateData, tab
from app.rendering.running import has_main, require_program, run_of
from compiler.tools.deleted_loops import deleted_loop_notices

_LONGEST_OUTPUT = 100_000  # characters shown; a megabyte of text would stall the page
_HOTTEST = 8


@tab("run", "Run", order=40, ignores_stage=lambda _: True)
async def run(ctx: ViewContext) -> TemplateData:
    require_program(ctx)
    result, refusal = None, ""
    if ctx.attempt:
        try:
            result = await run_of(ctx)
        except (ForbiddenError, InvalidError, TooLargeError) as error:
            refusal = error.message  # the form stays, so that the cause can be put right
    functions = result.profile.functions if result and result.profile else {}
    hottest = sorted(functions.items(), key=lambda item: -item[1].instructions)[:_HOTTEST]
    library = Counter(result.profile.library if result and result.profile else {})
    return {
        "run_controls": RUN_CONTROLS,
        "parameters": None if has_main(ctx.manifest) else _parameters(ctx),
        "result": result,
        "notices": [*result.notices, *await _deleted_loops(ctx)] if result else [],
        "refusal": refusal,
        "hottest": [(name, share) for name, share in hottest if share.instructions],
        "hottest_in_library": library.most_common(_HOTTEST),
        "longest": _LONGEST_OUTPUT,
    }


async def _deleted_loops(ctx: ViewContext) -> list[str]:
    return await asyncio.to_thread(deleted_loop_notices, ctx.trace)


def _parameters(ctx: ViewContext) -> list[str]:
    first = next(stage for stage in ctx.manifest.stages if stage.form == "ir")
    listing = read_listing(ctx.trace, first, ctx.function)
    return [param.text for param in listing.params] if listing else []
