"""A room's pages, its stream of events, and the routes by which the presenter drives it."""

import io
from contextlib import suppress
from typing import cast
from urllib.parse import urlsplit

import segno
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.background import BackgroundTask

from app.errors import ForbiddenError, NotFoundError, RefusalError
from app.page.shell import render_page
from app.rendering.templating import render
from app.service.service import Service
from app.sharing.classroom.hub import Role
from app.sharing.classroom.rooms import Presented, Rooms
from app.sharing.links.pinning import complete_targets
from app.sharing.questions.poll import Answer
from app.web.network import is_loopback
from app.web.parts import json_response, public_url, read_json, service_of
from app.web.visit import browser_of

router = APIRouter(include_in_schema=False)

_PING_SECONDS = 15
_SEND_SECONDS = 20  # a follower who takes nothing for this long is dropped, and reconnects


def _rooms(request: Request) -> Rooms:
    return cast(Rooms, request.app.state.rooms)


def _secret(request: Request) -> str:
    """Not `Authorization`, which a proxy's own login may be using."""
    return request.headers.get("room-secret", "")


def _room_url(request: Request, code: str) -> str:
    return public_url(request, f"r/{code}", for_others=True)


@router.post("/rooms")
async def create_room(request: Request) -> Response:
    first = await read_json(request, Presented)
    code, secret = await _rooms(request).create(first)
    url = _room_url(request, code)
    local = is_loopback(urlsplit(url).hostname or "")
    response = json_response({"code": code, "secret": secret, "url": url, "local": local})
    response.background = BackgroundTask(_prepare, service_of(request), first)
    return response


@router.put("/rooms/{code}")
async def advance_room(request: Request, code: str) -> Response:
    step = await read_json(request, Presented)
    await _rooms(request).advance(code, _secret(request), step)
    return Response(status_code=204, background=BackgroundTask(_prepare, service_of(request), step))


async def _prepare(service: Service, step: Presented) -> None:
    """Followers may look at the other target's assembly, but may not have it compiled."""
    with suppress(RefusalError):
        await complete_targets(service, await service.open(step.state["c"]))


@router.delete("/rooms/{code}")
async def end_room(request: Request, code: str) -> Response:
    await _rooms(request).end(code, _secret(request))
    return Response(status_code=204)


@router.get("/rooms/{code}/events")
async def room_events(request: Request, code: str, role: Role = "follower") -> Response:
    # A browser's EventSource can send no header.
    secret = _secret(request) or request.cookies.get("room-secret", "")
    return EventSourceResponse(
        await _rooms(request).listen(code, role, secret),
        ping=_PING_SECONDS,
        ping_message_factory=lambda: ServerSentEvent("null", event="ping"),
        send_timeout=_SEND_SECONDS,
    )


@router.put("/rooms/{code}/answers/{question}")
async def answer(request: Request, code: str, question: str) -> Response:
    browser = browser_of(request)
    if not browser:
        raise ForbiddenError(
            "Answering needs this site's cookie, so that each browser counts once."
        )
    await _rooms(request).answer(code, question, browser, await read_json(request, Answer))
    return Response(status_code=204)


@router.get("/rooms/{code}/answers/{question}")
async def own_answer(request: Request, code: str, question: str) -> Response:
    """For a follower who has reloaded the page."""
    given = await _rooms(request).answer_of(code, question, browser_of(request))
    return json_response({"answer": given})


@router.get("/rooms/{code}/qr.svg")
async def room_qr(request: Request, code: str) -> Response:
    await _rooms(request).current(code)
    image = io.BytesIO()
    qr = segno.make_qr(_room_url(request, code), error="m")
    qr.save(image, kind="svg", light="#fff", omitsize=True)
    return Response(image.getvalue(), media_type="image/svg+xml")


@router.get("/r")
async def join(request: Request, code: str = "") -> Response:
    if typed := "".join(filter(str.isalnum, code)):
        return RedirectResponse(f"{request.scope['root_path']}/r/{typed.upper()}")
    return _join_page(request)


@router.get("/r/{code}")
async def follow(request: Request, code: str) -> Response:
    return await _room_page(request, code.upper(), "follower")


@router.get("/r/{code}/projector")
async def projector(request: Request, code: str) -> Response:
    return await _room_page(request, code.upper(), "projector")


async def _room_page(request: Request, code: str, role: Role) -> Response:
    try:
        frame = await _rooms(request).current(code)
    except NotFoundError as error:
        return _join_page(request, code, error.message)
    room = {"code": code, "role": role, "url": _room_url(request, code)}
    return render_page(request, frame.state, frame.source, title=f"{code} · phiscope", room=room)


def _join_page(request: Request, code: str = "", problem: str = "") -> Response:
    html = render("join.html", base=f"{request.scope['root_path']}/", code=code, problem=problem)
    return HTMLResponse(html, 404 if problem else 200)
