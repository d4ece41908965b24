"""The Debug tab. It sends a window of steps, among which its script moves without asking again.

The state's `at` is a step of the run at the stage `at_stage`. At any other stage it stands for the
same place there, so going through the pipeline and back loses nothing. Without `at`, `at_call` may
name a call by its number and function, as in `3:digest`.
"""

import re
from contextlib import suppress

import msgspec
from msgspec.structs import replace
from starlette.responses import Response

from app.errors import ForbiddenError, GoneError, InvalidError
from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.registry import TemplateData, part, tab
from app.rendering.running import has_main, require_program
from app.service.compiled import digest
from app.service.standard_jobs import debug as replay
from app.tabs.debug.window import Window, draw_window
from app.web.parts import json_response
from compiler.frontend.languages import is_assembly
from compiler.tools.debug.states import Answer, Call, Move, Question, SamePlace

# Windows start at multiples of this. So steps share them, in caches, links and a room's stream.
WINDOW_STEPS = 64
_MEMORY_BYTES = 64
_ADDRESS = re.compile("(?:0x)?([0-9a-f]{1,16})", re.IGNORECASE)
_PLACE_OF_FAULT = re.compile(r"^(fault: )?(line \d+: )?")  # the tab shows that itself
_CALL = re.compile("([1-9][0-9]{0,11}):(.+)")


@tab(
    "debug",
    "Debug",
    order=42,
    group="Run",
    manual="debugger",
    when=lambda ctx: has_main(ctx.manifest),
)
async def debug(ctx: ViewContext) -> TemplateData:
    require_program(ctx)
    if not has_main(ctx.manifest):
        raise NothingToShowError("The debugger starts at `main`, which this program lacks.")
    found = await _opening(ctx)
    answer = await _window_at(ctx, found.step if found else max(ctx.number("at"), 0))
    answers = [answer]
    if "whole" in ctx.state:  # an export, which cannot ask for more
        for step in answer.states[0].step - 1, answer.states[-1].step + 1:
            with suppress(ForbiddenError, GoneError):
                answers += [await _window_at(ctx, step)] if 0 <= step < answer.steps else []
    question = _question(ctx)
    return {
        "answer": answer,
        "cause": _PLACE_OF_FAULT.sub("", answer.ending.message),
        "notice": found.notice if found else "",
        "is_assembly": is_assembly(ctx.manifest.language),
        "memory": ctx.state.get("memory", ""),
        "address": question.address,
        "data": {
            "run": digest(ctx.compiled.id, question),
            "stage": ctx.stage.key,
            "steps": answer.steps,
            "opening": found.step if found else None,
            "windows": [msgspec.to_builtins(await draw_window(ctx, each)) for each in answers],
        },
    }


class Arrival(msgspec.Struct):
    step: int
    notice: str
    window: Window


@part("debug-move")
async def move(ctx: ViewContext) -> Response:
    """Where `move` leads from the step `from`, or without one that step, and the window there."""
    step, notice = max(ctx.number("from"), 0), ""
    try:
        if "move" in ctx.state:
            wanted = msgspec.json.decode(ctx.state["move"], type=Move)
            moved = await ctx.job(replay, replace(_question(ctx), step=step, move=wanted))
            step, notice = moved.step, moved.notice
    except msgspec.DecodeError as error:
        raise InvalidError(f"That is no move of the debugger: {error}.") from None
    answer = await _window_at(ctx, step)
    step = min(step, answer.steps - 1)
    return json_response(Arrival(step, notice, await draw_window(ctx, answer)))


def _question(ctx: ViewContext) -> Question:
    question = Question(stage=ctx.stage.key, stdin=ctx.run_request.stdin)
    if address := _ADDRESS.fullmatch(ctx.state.get("memory", "").strip()):
        return replace(question, address=f"0x{address[1]}", size=_MEMORY_BYTES)
    return question


async def _opening(ctx: ViewContext) -> Answer | None:
    """The step to show, unless the state gives it as it is."""
    step, origin = ctx.number("at", -1), ctx.state.get("at_stage", ctx.stage.key)
    question = replace(_question(ctx), address="", size=0)
    if step < 0 and (call := _CALL.fullmatch(ctx.state.get("at_call", ""))):
        question = replace(question, step=0, move=Call(call[2], int(call[1])))
    if step < 0 or all(stage.key != origin for stage in ctx.manifest.stages):
        return await ctx.job(replay, question)
    if origin == ctx.stage.key:
        return None
    return await ctx.job(replay, replace(question, step=step, move=SamePlace(origin)))


async def _window_at(ctx: ViewContext, step: int) -> Answer:
    first = step - step % WINDOW_STEPS
    answer = await ctx.job(replay, replace(_question(ctx), step=first, after=WINDOW_STEPS - 1))
    return answer if first < answer.steps else await _window_at(ctx, max(answer.steps - 1, 0))
