"""The Export button. A worker makes the file, since it lays out every stage's graphs."""

from contextlib import suppress
from dataclasses import replace

from fastapi import APIRouter, Request, Response
from msgspec import Struct

from app.errors import GoneError, JobFailedError
from app.export.document import other_target, render_export
from app.links.document import Title
from app.service.client import acting_for, current_client
from app.service.compiled import bundle, unbundle
from app.service.jobs import job
from app.service.subject import Subject
from app.views.names import demangle
from app.web.parts import json_response, read_json, service_of

router = APIRouter(include_in_schema=False)


class Choice(Struct, frozen=True):
    functions: list[str]
    title: Title = ""


@job("export", compiles=False)
def export_job(subject: Subject, wanted: tuple[Choice, bytes | None]) -> str:
    choice, other = wanted
    trace = unbundle(other) if other else None
    return render_export(subject.request, subject.trace, trace, choice.functions, choice.title)


@router.get("/page/export/{id}/functions")
async def functions(request: Request, id: str) -> Response:
    names = (await service_of(request).open(id)).manifest.functions
    return json_response([(name, demangle(name)) for name in names])


@router.post("/page/export/{id}")
async def export(request: Request, id: str) -> Response:
    choice, service = await read_json(request, Choice), service_of(request)
    compiled, other = await service.open(id), None
    with suppress(GoneError, JobFailedError):
        other = bundle(await service.for_target(compiled, other_target(compiled.request.options)))
    with acting_for(replace(current_client(), browser=False)):  # no link needs to pin the file
        try:
            html = await service.job(compiled, export_job, (choice, other))
        except JobFailedError as error:
            hint = " Choose fewer functions, or use `phiscope export`." if error.limit else ""
            raise JobFailedError(error.message + hint, error.limit) from None
    return Response(html, media_type="text/html", headers={"Content-Disposition": "attachment"})
