"""Refusals as responses: a page for someone who followed a link, JSON for everything else."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from msgspec import Struct

from app.errors import InvalidError, RefusalError, UnavailableError


class Refusal(Struct):
    """Why the server said no. `limit` names the setting that was reached, if one was."""

    detail: str
    limit: str | None = None


def refusal_response(error: RefusalError) -> Response:
    body = {"detail": error.message, "limit": error.limit}
    response = JSONResponse(body, error.status)
    if isinstance(error, UnavailableError):
        response.headers["Retry-After"] = str(error.retry_after)
    return response


def handle_refusals(app: FastAPI) -> None:
    @app.exception_handler(RefusalError)
    async def refused(_: Request, error: RefusalError) -> Response:
        return refusal_response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
        return refusal_response(InvalidError("; ".join(problems)))
