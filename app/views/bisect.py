"""The search for the pass that broke a program."""

import compiler
from app.errors import InvalidError, TooLargeError
from app.service.jobs import job
from app.service.subject import Subject
from app.views.registry import Context, part
from app.views.scene import Scene
from compiler.bisection import Verdict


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


@part("bisect")
async def bisect(scene: Scene) -> Context:
    try:
        verdict = await scene.job(find_culprit, scene.run_request.stdin)
    except (InvalidError, TooLargeError) as error:
        return {"culprit": "unknown", "message": error.message, "place": None}
    place = None
    if verdict.stage:
        place = {
            "tab": "diff",
            "stage": verdict.stage,
            "against": None,
            "function": verdict.function or scene.function,
            "sel": f"{verdict.ids[0]}@@" if verdict.ids else None,
        }
    elif verdict.line:
        place = {"sel": f"@{verdict.line}@"}
    return {"culprit": verdict.culprit, "message": verdict.message, "place": place}
