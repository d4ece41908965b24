"""The pages of a link, and what the page's script calls to share and to step through a lecture."""

from typing import cast

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.errors import NotFoundError
from app.examples import lectures
from app.page.shell import render_page
from app.rendering.state import spell
from app.service.service import Service
from app.sharing.links.document import Link, Shown, Step, Text, Title
from app.sharing.links.library import Library, step_of
from app.sharing.links.pinning import page_state
from app.web.parts import json_response, public_url, read_json, service_of
from compiler.support.options import LanguageName

router = APIRouter(include_in_schema=False)


class _Share(Shown, kw_only=True):
    title: Title = ""
    description: Text = ""
    mark: bool = False


class _Opened(Shown, kw_only=True):
    source: str
    language: LanguageName
    outdated: bool
    unfinished: bool  # the editor's text is not the compilation's


def library_of(request: Request) -> Library:
    return cast(Library, request.app.state.library)


def link_url(request: Request, id_: str) -> str:
    return public_url(request, f"l/{id_}")


@router.post("/page/share")
async def share(request: Request) -> Response:
    wish = await read_json(request, _Share)
    id_, link = await library_of(request).share(
        wish.step(), wish.title, wish.description, mark=wish.mark
    )
    answer = {"id": id_, "url": link_url(request, id_)}
    return json_response(answer | {"title": link.title, "description": link.description})


@router.get("/course/{name}")
async def course_lecture(request: Request, name: str) -> Response:
    if name not in lectures():
        raise NotFoundError(f"The course has no lecture `{name}`.")
    id_ = await library_of(request).shipped(lectures()[name])
    return RedirectResponse(f"{request.scope['root_path']}/l/{id_}")


@router.api_route("/l/{id}", methods=["GET", "HEAD"])
async def link_page(request: Request, id: str) -> Response:
    """The query is where a reader has gone from there; `step` counts from 1."""
    link = await library_of(request).open(id)
    query = dict(request.query_params)
    if "c" in query and all(step.compilation != query["c"] for step in link.steps):
        return RedirectResponse(f"{request.scope['root_path']}/?{request.url.query}")
    return await _page(request, id, link, query, embedded=False)


@router.get("/l/{id}/embed")
async def embed(request: Request, id: str) -> Response:
    request.state.embeddable = True
    link = await library_of(request).open(id)
    return await _page(request, id, link, dict(request.query_params), embedded=True)


@router.get("/l/{id}/steps/{index}")
async def link_step(request: Request, id: str, index: int) -> Response:
    link = await library_of(request).open(id)
    return json_response(await _open(service_of(request), step_of(link, index)))


async def _page(
    request: Request, id_: str, link: Link, query: dict[str, str], *, embedded: bool
) -> Response:
    numbers = [str(number + 1) for number in range(len(link.steps))]
    index = numbers.index(query["step"]) if query.get("step") in numbers else 0
    opened = await _open(service_of(request), link.steps[index])
    state = opened.state
    if query.get("c") == state["c"]:
        state = {key: state[key] for key in ("stdin",) if key in state} | query
    facts = {
        "id": id_,
        "url": link_url(request, id_),
        "title": link.title,
        "description": link.description,
        "embedded": embedded,
        "index": index,
        "outdated": opened.outdated,
        "unfinished": opened.unfinished,
        "steps": [{"caption": s.caption, "label": s.label, "at": _spot(s)} for s in link.steps],
    }
    title = f"{link.title} · phiscope"
    more = {"title": title, "link": facts, "next_lecture": library_of(request).lecture_after(id_)}
    return render_page(request, state, opened.source, opened.language, **more)


def _spot(step: Step) -> dict[str, str]:
    """What the step's caption speaks of (static/src/sharing/lecture.js)."""
    spot = {key: spell(step.view.get(key)) for key in ("stage", "against", "function", "tab")}
    return spot | {"c": step.compilation}


async def _open(service: Service, step: Step) -> _Opened:
    compiled = await service.open(step.compilation)
    state = page_state(compiled, step.view)
    return _Opened(
        state=state,
        source=compiled.request.source if step.draft is None else step.draft,
        caption=step.caption,
        language=compiled.manifest.language,
        outdated=compiled.version != service.version,
        unfinished=step.draft is not None,
    )
