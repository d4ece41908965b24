"""Puts the web application together, and serves it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles

from app.api import compilations
from app.api.openapi import description
from app.resources import STATIC
from app.service.service import Service
from app.settings import Settings
from app.store.database import Database
from app.store.results import Results
from app.web.guard import Guard
from app.web.parts import json_response
from app.web.refusals import handle_refusals
from app.web.visit import Visit


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(lifespan=_lifespan, openapi_url=None)
    app.state.settings = settings
    handle_refusals(app)
    app.add_middleware(Visit, settings=settings)
    app.add_middleware(Guard, settings=settings)

    api = APIRouter(prefix="/api/v1")
    api.include_router(compilations.router)
    app.include_router(api)
    static = StaticFiles(directory=STATIC, check_dir=False)
    app.mount("/static", GZipMiddleware(static, compresslevel=4), name="static")

    @app.get("/openapi.json")
    @app.get("/api/v1/openapi.json")
    async def openapi() -> Response:
        return json_response(description(api.routes, settings.root_path))

    @app.get("/healthz")
    async def health() -> Response:
        return json_response({"status": "ok"})

    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    settings: Settings = app.state.settings
    database = Database(settings.database)
    service = app.state.service = Service(
        settings, Results(database, settings.source_expiry_hours * 3600)
    )
    try:
        await service.dispatcher.pool.ready()
        yield
    finally:
        service.dispatcher.pool.close()
        database.close()


def serve(
    host: str | None = None,
    port: int | None = None,
    database: str | None = None,
    plugins: Sequence[Path] = (),
) -> None:
    """What is not given comes from the environment, or is the default."""
    given: dict[str, Any] = {
        "host": host,
        "port": port,
        "database": database,
        "plugins": plugins or None,
    }
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    uvicorn.run(create_app(settings), host=settings.host, port=settings.port, access_log=False)
