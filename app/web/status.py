"""How the server is doing: for a load balancer, and for a page that is waiting."""

from fastapi import APIRouter, Request, Response

from app.service.client import current_client
from app.web.parts import json_response, service_of

router = APIRouter(include_in_schema=False)


@router.api_route("/healthz", methods=["GET", "HEAD"])
async def health(request: Request) -> Response:
    """It does not ask the database: without one a replica still compiles and runs."""
    service = service_of(request)
    queue = service.dispatcher.queue
    load = {"running": queue.running, "waiting": queue.waiting}
    return json_response({"status": "ok", "version": service.version, **load})


@router.get("/page/queue")
async def place_in_queue(request: Request) -> Response:
    queue = service_of(request).dispatcher.queue
    return json_response({"ahead": queue.ahead_of(current_client().id)})


@router.get("/page/library")
async def awaited_library(request: Request, c: str = "") -> Response:
    """The library, if any, whose build a run of the compilation `c` is waiting for."""
    awaited = service_of(request).dispatcher.libraries.progress(c)
    return json_response(awaited and {"title": awaited[0].title, "fraction": awaited[1]})
