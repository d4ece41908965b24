"""The Run tab: the program's output for an input, and what it cost."""

import asyncio
from collections import Counter
from copy import copy
from typing import NamedTuple

from app.errors import ForbiddenError, InvalidError, TooLargeError
from app.rendering.context import ViewContext, read_listing
from app.rendering.controls import RUN_CONTROLS, foreign_options
from app.rendering.registry import TABS, TemplateData, tab
from app.rendering.running import (
    STALL_NAMES,
    called_function,
    may_choose_entry,
    require_program,
    run_of,
    runs_main,
)
from compiler.execute.result import PartCost, Profile, RunResult
from compiler.support.diagnostics import UsageError
from compiler.tools.deleted_loops import deleted_loop_notices

_LONGEST_OUTPUT = 100_000  # characters shown; a megabyte of text would stall the page
_HOTTEST = 8


class Breakdown(NamedTuple):
    """Where a run's instructions went. The lists have the hottest functions first."""

    parts: dict[str, PartCost]  # empty if no library's code ran
    own: list[tuple[str, int]]
    library: list[tuple[str, int]]
    elsewhere: int  # outside the user's functions


@tab("run", "Run", order=40, ignores_stage=lambda _: True)
async def run(ctx: ViewContext) -> TemplateData:
    require_program(ctx)
    result, refusal, foreign = None, "", foreign_options(ctx.manifest.language)
    if "gc_stress" not in ctx.state and not TABS["heap"].when(ctx):
        foreign.append("gc_stress")  # nothing is collected
    if ctx.attempt:
        try:
            result = await run_of(ctx)
        except (ForbiddenError, InvalidError, TooLargeError) as error:
            refusal = error.message  # the form stays, so that the cause can be put right
        except UsageError as error:
            refusal = f"{error}."
    return {
        "run_controls": [each for each in RUN_CONTROLS if each.key not in foreign],
        "parameters": None if runs_main(ctx) else _parameters(ctx),
        "called": called_function(ctx),
        "may_choose": may_choose_entry(ctx.manifest),
        "result": result,
        "notices": [*result.notices, *await _deleted_loops(ctx)] if result else [],
        "refusal": refusal,
        "stderr": _own_stderr(result) if result else "",
        "breakdown": _breakdown(result, set(ctx.manifest.library)) if result else None,
        "stall_names": STALL_NAMES,
        "longest": _LONGEST_OUTPUT,
    }


def _own_stderr(result: RunResult) -> str:
    """What the program wrote there. The runtime's last words have a place of their own."""
    if result.outcome == "exit" or not result.message:
        return result.stderr
    before, found, after = result.stderr.rpartition(result.message)
    return before + after.lstrip("\n") if found else result.stderr


def _breakdown(result: RunResult, compiled_library: set[str]) -> Breakdown:
    """Functions of headers and of Rx's library are compiled with the program, so `result.costs`
    counts them there. To the user they are the library's."""
    profile = result.profile or Profile()
    own, library = Counter[str](), Counter(profile.library)
    instructions = cycles = 0
    for name, share in profile.functions.items():
        if name in compiled_library:
            library[name] += share.instructions
            instructions, cycles = instructions + share.instructions, cycles + (share.cycles or 0)
        else:
            own[name] = share.instructions
    parts = {}
    if result.costs and library.total():
        yours, theirs = copy(result.costs["program"]), copy(result.costs["library"])
        yours.add(-instructions, -cycles)
        theirs.add(instructions, cycles)
        runtime = result.costs["runtime"]
        parts = {"your program": yours, "the library": theirs, "the runtime": runtime}
    elsewhere = profile.runtime_instructions + instructions
    return Breakdown(parts, (+own).most_common(_HOTTEST), library.most_common(_HOTTEST), elsewhere)


async def _deleted_loops(ctx: ViewContext) -> list[str]:
    return await asyncio.to_thread(deleted_loop_notices, ctx.trace)


def _parameters(ctx: ViewContext) -> list[str]:
    first = next((stage for stage in ctx.manifest.stages if stage.form == "ir"), None)
    listing = read_listing(ctx.trace, first, called_function(ctx)) if first else None
    return [param.text for param in listing.params] if listing else []
