"""Compiles the editor's text, and tells the page how that goes: one line of JSON per event."""

import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import aclosing

import msgspec

from app.errors import RefusalError, UnavailableError
from app.page.render import has_chosen_stage
from app.rendering.context import ViewContext
from app.rendering.state import State, compile_request
from app.rendering.templating import counted, render
from app.service.compiled import Compiled
from app.service.service import Service
from compiler.frontend.languages import LANGUAGES
from compiler.support.diagnostics import UsageError
from compiler.trace.manifest import Manifest

_MOST_PROBLEMS = 100
_OPTIONS = "cli#options-of-every-compiling-command"
_PARTS = (("`cflags`", "c#flags"), (r"\blimit `\w+`", "deployment#limits"))


async def compile_events(service: Service, state: State) -> AsyncIterator[bytes]:
    """A full queue raises before the first event, so that it can still be answered with 503."""
    started = False
    try:
        async with aclosing(service.stream(compile_request(state))) as updates:
            async for compiled in updates:
                started = True
                yield _line(_event(ViewContext(service, compiled, state)))
    except (RefusalError, UsageError) as error:
        if isinstance(error, UnavailableError) and not started:
            raise
        yield _line({"kind": "refused", "message": str(error), "manual": manual_part(str(error))})


def _line(event: dict[str, object]) -> bytes:
    return msgspec.json.encode(event) + b"\n"


def _event(ctx: ViewContext) -> dict[str, object]:
    compiled, stages = ctx.compiled, ctx.manifest.stages
    if compiled.done:
        return outcome(compiled)
    if compiled.ahead is not None:
        place = f"{compiled.ahead} ahead of you" if compiled.ahead else "you are next"
        return {"kind": "waiting", "message": f"Waiting for the compiler: {place}."}
    stage = stages[-1].key if stages else ""
    return {"kind": "progress", "id": compiled.id, "stage": stage, "ready": has_chosen_stage(ctx)}


def is_viewable(manifest: Manifest) -> bool:
    """Whether to replace the last good result: not with tokens alone, but with invalid IR."""
    return bool(manifest.failure) or any(
        stage.form in ("ir", "machine", "asm") for stage in manifest.stages
    )


def outcome(compiled: Compiled) -> dict[str, object]:
    manifest = compiled.manifest
    problems = [d for d in manifest.diagnostics if d.severity != "notice"][:_MOST_PROBLEMS]
    parts = [manual_part(problem.message, manifest.language) for problem in problems]
    return {
        "kind": "finished",
        "id": compiled.id,
        "ok": compiled.ok,
        "viewable": is_viewable(manifest),
        "language": manifest.language,
        "diagnostics": problems,
        "problems": render("page/problems.html", problems=problems, parts=parts),
        "message": _summary(compiled),
    }


def manual_part(message: str, language: str | None = None) -> str:
    """Where docs/guide says more of an error: in a program of this language, or else an option."""
    known = LANGUAGES.get(language or "")
    parts = (
        *_PARTS,
        *(known.manual if known else ()),
        ("", "tour#source" if language else _OPTIONS),
    )
    return next(part for pattern, part in parts if re.search(pattern, message))


def _summary(compiled: Compiled) -> str:
    manifest = compiled.manifest
    counts = Counter(d.severity for d in manifest.diagnostics if d.severity != "notice")
    told = [counted(count, severity) for severity, count in sorted(counts.items())]
    if manifest.failure:
        told.insert(0, f"{manifest.failure.stage} failed")
    elif compiled.ok:
        milliseconds = 1000 * sum(stage.seconds for stage in manifest.stages)
        # LLVM's passes are not timed one by one.
        timed = f", {milliseconds:,.0f} ms in passes" if manifest.lane == "own" else ""
        told.insert(0, f"Compiled: {counted(len(manifest.stages), 'stage')}{timed}")
    return ", ".join(told)
