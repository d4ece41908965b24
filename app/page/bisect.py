"""The search for the pass that broke a program."""

import compiler
from app.errors import InvalidError, TooLargeError
from app.rendering.context import ViewContext
from app.rendering.registry import TemplateData, part
from app.service.jobs import job
from app.service.subject import Subject
from compiler.tools.bisect import Verdict


@job("bisect", runs=4)
def find_culprit(subject: Subject, stdin: str) -> Verdict:
    request = subject.request
    return compiler.bisect(
        request.source,
        request.options,
        stdin.encode(),
        language=request.language,
        limits=subject.limits,
    )


@part("bisect", template="page/bisect.html")
async def bisect(ctx: ViewContext) -> TemplateData:
    try:
        verdict = await ctx.job(find_culprit, ctx.run_request.stdin)
    except (InvalidError, TooLargeError) as error:
        return {"culprit": "unknown", "message": error.message, "place": None}
    place = None
    if verdict.stage:
        place = {
            "tab": "diff",
            "stage": verdict.stage,
            "against": None,
            "function": verdict.function or ctx.function,
            "sel": f"{verdict.ids[0]}@@" if verdict.ids else None,
        }
    elif verdict.line:
        place = {"sel": f"@{verdict.line}@"}
    return {"culprit": verdict.culprit, "message": verdict.message, "place": place}
