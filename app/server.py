"""Puts the web application together, and serves it."""

import asyncio
import gc
import logging
import resource
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import uvicorn
from fastapi import APIRouter, FastAPI, Response

import compiler
from app.api import compilations, links
from app.api.openapi import description
from app.errors import UnavailableError
from app.examples import lectures
from app.manual import routes as manual
from app.page import routes as page
from app.page.refusals import handle_refusals
from app.service.service import Service
from app.settings import Settings, load_settings
from app.sharing.classroom import routes as classroom
from app.sharing.classroom.rooms import Rooms
from app.sharing.export import routes as export
from app.sharing.links import routes as link_pages
from app.sharing.links.library import Library
from app.store.database import Database
from app.store.results import Results
from app.store.sweep import sweep
from app.web import status
from app.web.assets import assets
from app.web.guard import Guard
from app.web.network import network_addresses
from app.web.parts import json_response
from app.web.visit import Visit
from compiler.support.diagnostics import UsageError

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # a diff makes thousands; reference counts free them
_SWEEP_SECONDS = 60
_SHUTDOWN_SECONDS = 3
_OPEN_FILES = 16_384  # each follower has a socket


def create_app(settings: Settings) -> FastAPI:
    """Opens the database and brings its schema up to date. Raises DatabaseError."""
    for plugin in settings.plugins:
        compiler.load_plugin(plugin)
    lectures()  # every page lists them, so a faulty one is reported now
    app = FastAPI(lifespan=_lifespan, openapi_url=None)
    app.state.settings = settings
    app.state.database = Database(settings.database)
    handle_refusals(app)
    app.add_middleware(Visit, settings=settings)
    app.add_middleware(Guard, settings=settings)

    api = APIRouter(prefix="/api/v1")
    api.include_router(compilations.router)
    api.include_router(links.router)
    for router in (
        page.router,
        manual.router,
        status.router,
        api,
        link_pages.router,
        classroom.router,
        export.router,
    ):
        app.include_router(router)
    app.mount("/static", assets(), name="static")

    @app.get("/openapi.json")
    @app.get("/api/v1/openapi.json")
    async def openapi() -> Response:
        return json_response(description(api.routes, settings.root_path))

    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    settings: Settings = app.state.settings
    database: Database = app.state.database
    results = Results(database, settings)
    service = app.state.service = Service(settings, results)
    rooms = app.state.rooms = Rooms(service, results, settings)
    app.state.library = Library(service, results, settings)
    background = [_keep_sweeping(database, settings), rooms.hub.keep_polling(), rooms.hub.relay()]
    background += [rooms.hub.keep_tallying(), service.dispatcher.libraries.build_all()]
    tasks = [asyncio.create_task(chore) for chore in background]
    with closing(database), closing(service.dispatcher.pool) as pool:
        try:
            await pool.ready()
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


async def _keep_sweeping(database: Database, settings: Settings) -> None:
    while True:
        with suppress(UnavailableError):
            await asyncio.to_thread(sweep, database, settings)
        await asyncio.sleep(_SWEEP_SECONDS)


def serve(
    host: str | None = None,
    port: int | None = None,
    database: str | None = None,
    plugins: Sequence[Path] = (),
) -> None:
    """What is not given comes from the environment, or is the default. Raises UsageError."""
    settings = load_settings(host=host, port=port, database=database, plugins=plugins or None)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with _listen(settings) as listener:
        app = create_app(settings)
        _allow_many_sockets()
        gc.freeze()  # what the imports made is never garbage, so no collection need walk it
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        config = uvicorn.Config(
            app,
            access_log=False,  # addresses hold links' ids and programs' input
            log_level="warning",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            timeout_keep_alive=75,
        )
        _announce(settings, listener.getsockname()[1])
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        where = f"{settings.host} port {settings.port}"
        raise UsageError(f"cannot listen on {where}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _announce(settings: Settings, port: int) -> None:
    def url(host: str) -> str:
        return f"http://{f'[{host}]' if ':' in host else host}:{port}{settings.root_path}/"

    own = "127.0.0.1" if settings.host in ("0.0.0.0", "") else settings.host
    lines = [f"phiscope is at {url('::1' if own == '::' else own)}"]
    lines += [f"On this network: {url(address)}" for address in network_addresses(settings.host)]
    print("\n".join(lines), flush=True)
