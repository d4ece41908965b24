"""Make and read permalinks and lectures."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from app.api.openapi import described
from app.errors import InvalidError
from app.sharing.links.document import Step, Text, Title, View
from app.sharing.links.library import StepOfLink
from app.sharing.links.routes import library_of, link_url
from app.web.parts import json_response, read_json, service_of
from compiler.support.options import LanguageName, Options
from compiler.trace.manifest import Manifest

router = APIRouter(tags=["links"])


class NewLink(Struct, forbid_unknown_fields=True):
    """`view` holds `stage`, `against`, `function`, `tab`, and any other key of the page's URL."""

    compilation: str
    view: View | None = None
    title: Title = ""
    description: Text = ""


class NewLecture(Struct, forbid_unknown_fields=True):
    steps: Annotated[list[StepOfLink], Meta(min_length=1, max_length=200)]
    title: Title = ""
    description: Text = ""


class Created(Struct):
    id: str
    url: str


class LinkBody(Struct):
    """The first five fields are the first step's. `outdated`: another compiler version made it."""

    source: str
    language: LanguageName
    options: Options
    view: View
    compilation: str
    title: str
    description: str
    outdated: bool
    steps: list[Step]


@router.post("/links", **described(Created, 404, 410, 413, body=NewLink))
async def create_link(request: Request) -> Response:
    """Makes both targets' assembly and what the view shows, and keeps them for good."""
    new = await read_json(request, NewLink)
    step = Step(compilation=new.compilation, view=new.view or {})
    _check_view((await service_of(request).open(step.compilation)).manifest, step.view)
    id_, _ = await library_of(request).share(step, new.title, new.description)
    return json_response(Created(id_, link_url(request, id_)))


@router.post("/lectures", **described(Created, 404, body=NewLecture))
async def create_lecture(request: Request) -> Response:
    """One link that replays steps of other links, in this order."""
    new = await read_json(request, NewLecture)
    id_ = await library_of(request).compose(new.title, new.description, new.steps)
    return json_response(Created(id_, link_url(request, id_)))


@router.get("/links/{id}", **described(LinkBody, 404))
async def get_link(request: Request, id: str) -> Response:
    link = await library_of(request).open(id)
    service, first = service_of(request), link.steps[0]
    compiled = await service.open(first.compilation)
    return json_response(
        LinkBody(
            source=compiled.request.source,
            language=compiled.manifest.language,
            options=compiled.request.options,
            view=first.view,
            compilation=compiled.id,
            title=link.title,
            description=link.description,
            outdated=compiled.version != service.version,
            steps=link.steps,
        )
    )


def _check_view(manifest: Manifest, view: View) -> None:
    keys = [stage.key for stage in manifest.stages]
    for field, known in (("stage", keys), ("against", keys), ("function", manifest.functions)):
        if view.get(field) not in (None, "", *known):
            raise InvalidError(f"`view.{field}` names nothing that this compilation has.")
