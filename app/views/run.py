"""The Run tab: the program's output for an input, and what it cost."""

import asyncio

from app.errors import ForbiddenError, InvalidError, TooLargeError
from app.views.controls import RUN_CONTROLS
from app.views.registry import Context, tab
from app.views.running import has_main, require_program, run_of
from app.views.scene import Scene, read_listing
from compiler.swar.deleted_loops import deleted_loop_notices

_LONGEST_OUTPUT = 100_000  # characters shown; a megabyte of text would stall the page
_HOTTEST = 8


@tab("run", "Run", order=40)
async def run(scene: Scene) -> Context:
    require_program(scene)
    result, refusal = None, ""
    if scene.attempt:
        try:
            result = await run_of(scene)
        except (ForbiddenError, InvalidError, TooLargeError) as error:
            refusal = error.message  # the form stays, so that the cause can be put right
    functions = result.profile.functions if result and result.profile else {}
    hottest = sorted(functions.items(), key=lambda item: -item[1].instructions)[:_HOTTEST]
    return {
        "run_controls": RUN_CONTROLS,
        "parameters": None if has_main(scene.manifest) else _parameters(scene),
        "result": result,
        "notices": [*result.notices, *await _deleted_loops(scene)] if result else [],
        "refusal": refusal,
        "hottest": [(name, share) for name, share in hottest if share.instructions],
        "longest": _LONGEST_OUTPUT,
    }


async def _deleted_loops(scene: Scene) -> list[str]:
    return await asyncio.to_thread(deleted_loop_notices, scene.trace)


def _parameters(scene: Scene) -> list[str]:
    first = next(stage for stage in scene.manifest.stages if stage.form == "ir")
    listing = read_listing(scene.trace, first, scene.function)
    return [param.text for param in listing.params] if listing else []
