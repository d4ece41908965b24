"""The Run tab: the program's output for an input, and what it cost."""

import asyncio
import re

from msgspec import Struct

import compiler
from app.errors import InvalidError, TooLargeError
from app.service.jobs import job
from app.service.standard_jobs import RunRequest
from app.service.subject import Subject
from app.views.controls import RUN_CONTROLS
from app.views.registry import Context, tab
from app.views.scene import NothingToShowError, Scene, read_listing
from compiler.execute.result import RunResult
from compiler.swar.deleted_loops import deleted_loop_notices
from compiler.trace.manifest import Manifest

_LONGEST_OUTPUT = 100_000  # characters shown; a megabyte of text would stall the page
_HOTTEST = 8
_ARGUMENT = re.compile(r"(?:<[^<>]*>|\[[^][]*\]|[^,])+")  # commas inside a vector do not count


class Call(Struct, frozen=True):
    function: str
    arguments: str
    run: RunRequest


@job("call", runs=1)
def call_function(subject: Subject, call: Call) -> RunResult:
    stdin, options = call.run.stdin.encode(), call.run.options
    arguments = [argument.strip() for argument in _ARGUMENT.findall(call.arguments.strip())]
    return compiler.call(subject.trace, call.function, arguments, stdin, options, subject.limits)


def has_main(manifest: Manifest) -> bool:
    return "main" in manifest.functions


def require_program(scene: Scene) -> None:
    if not scene.compiled.ok:
        raise NothingToShowError("The program did not compile, so there is nothing to run.")


async def run_of(scene: Scene) -> RunResult:
    """From `main`, or without one from the chosen function."""
    if has_main(scene.manifest):
        return await scene.service.run(scene.compiled, scene.run_request)
    arguments = scene.state.get("arguments", "")
    return await scene.job(call_function, Call(scene.function, arguments, scene.run_request))


@tab("run", "Run", order=40)
async def run(scene: Scene) -> Context:
    require_program(scene)
    result, refusal = None, ""
    if scene.state.get("ran"):
        try:
            result = await run_of(scene)
        except (InvalidError, TooLargeError) as error:
            refusal = error.message  # the form stays, so that the cause can be put right
    functions = result.profile.functions if result and result.profile else {}
    hottest = sorted(functions.items(), key=lambda item: -item[1].instructions)[:_HOTTEST]
    return {
        "controls": RUN_CONTROLS,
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
