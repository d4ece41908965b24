"""How the tabs run the program on show: as it is, or as one of its stages left it."""

import re

from msgspec import Struct
from msgspec.structs import replace

import compiler
from app.rendering.context import NothingToShowError, ViewContext
from app.service.jobs import job
from app.service.standard_jobs import RunRequest
from app.service.subject import Subject
from compiler.execute.result import RunResult, Stall
from compiler.frontend.dump.modules import ir_stages, why_not_whole
from compiler.frontend.languages import is_assembly
from compiler.support.options import RunOptions
from compiler.tools.call_assembly import call_assembly
from compiler.trace.manifest import Manifest, Stage

STALL_NAMES: dict[Stall, str] = {
    "l1_misses": "L1 misses",
    "l2_misses": "L2 misses",
    "mispredictions": "Mispredictions",
}

_ARGUMENT = re.compile(r"(?:<[^<>]*>|\[[^][]*\]|[^,])+")  # commas inside a vector do not count


class StageRun(Struct, frozen=True):
    """The program as a stage left it, and what to run it with."""

    stage: str
    stdin: str
    options: RunOptions
    skip: tuple[str, ...] = ()  # stages of the back end


class Call(Struct, frozen=True):
    function: str
    arguments: str
    run: RunRequest


@job("call", runs=1)
def call_function(subject: Subject, call: Call) -> RunResult:
    stdin, options = call.run.stdin.encode(), call.run.options
    arguments = [argument.strip() for argument in _ARGUMENT.findall(call.arguments.strip())]
    manifest, given = subject.trace.manifest, (call.function, arguments, stdin, options)
    if is_assembly(manifest.language):
        return call_assembly(subject.request.source, manifest, *given, subject.limits)
    return compiler.call(subject.trace, *given, subject.limits)


def has_main(manifest: Manifest) -> bool:
    return "main" in manifest.functions


def may_choose_entry(manifest: Manifest) -> bool:
    """Whether the user says if Run calls a function. In IR without `main`, it always does."""
    return manifest.lane == "own" and (has_main(manifest) or is_assembly(manifest.language))


def runs_main(ctx: ViewContext) -> bool:
    if ctx.manifest.lane == "llvm":  # whose functions cannot be called singly
        return True
    return "call" not in ctx.state if may_choose_entry(ctx.manifest) else has_main(ctx.manifest)


def called_function(ctx: ViewContext) -> str:
    """Beside `main` it is optimised afresh, so it need not have survived inlining."""
    return ctx.chosen_function if has_main(ctx.manifest) else ctx.function


def require_program(ctx: ViewContext) -> None:
    if not ctx.compiled.ok:
        raise NothingToShowError("The program did not compile, so there is nothing to run.")
    if ctx.is_log:
        require_whole_modules("Run", ir_stages(ctx.manifest)[-1:])


def require_whole_modules(tab: str, stages: list[Stage]) -> None:
    if reason := why_not_whole(stages):
        raise NothingToShowError(f"{tab} needs whole modules of IR, but {reason}.")


async def run_of(ctx: ViewContext) -> RunResult:
    if runs_main(ctx):
        return await ctx.run(ctx.run_request)
    arguments = ctx.state.get("arguments", "")
    return await ctx.job(call_function, Call(called_function(ctx), arguments, ctx.run_request))


def stage_run(ctx: ViewContext, stage: Stage) -> StageRun:
    run = ctx.run_request
    return StageRun(stage.key, run.stdin, replace(run.options, engine="sim"))
