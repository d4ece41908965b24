"""The page's bundle. An address that names its file's version is cached for good."""

from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.responses import Response
from starlette.types import ASGIApp, Scope

from app.resources import STATIC


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if scope["query_string"].startswith(b"v=") or path.endswith(".woff2"):
            response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response


def assets() -> ASGIApp:
    return GZipMiddleware(_Assets(directory=STATIC, check_dir=False), compresslevel=4)
