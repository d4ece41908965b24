"""Refusals as JSON responses."""

from fastapi import Response
from fastapi.responses import JSONResponse
from msgspec import Struct

from app.errors import RefusalError, UnavailableError


class Refusal(Struct):
    """Why the request was refused. `limit` names the setting that was reached, if one was."""

    detail: str
    limit: str | None = None


def refusal_response(error: RefusalError) -> Response:
    body = {"detail": error.message, "limit": error.limit}
    return JSONResponse(body, error.status, refusal_headers(error))


def refusal_headers(error: RefusalError) -> dict[str, str]:
    return {"Retry-After": str(error.retry_after)} if isinstance(error, UnavailableError) else {}
