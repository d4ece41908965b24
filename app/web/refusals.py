"""Refusals as responses: a page for someone who followed a link, JSON for everything else."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from msgspec import Struct

from app.errors import InvalidError, RefusalError, UnavailableError
from app.views.templating import render


class Refusal(Struct):
    """Why the server said no. `limit` names the setting that was reached, if one was."""

    detail: str
    limit: str | None = None


def refusal_response(error: RefusalError) -> Response:
    body = {"detail": error.message, "limit": error.limit}
    return JSONResponse(body, error.status, _headers(error))


def _headers(error: RefusalError) -> dict[str, str]:
    return {"Retry-After": str(error.retry_after)} if isinstance(error, UnavailableError) else {}


def handle_refusals(app: FastAPI) -> None:
    @app.exception_handler(RefusalError)
    async def refused(request: Request, error: RefusalError) -> Response:
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            base = f"{request.scope['root_path']}/"
            html = render("refusal.html", base=base, error=error)
            return HTMLResponse(html, error.status, _headers(error))
        return refusal_response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
        return refusal_response(InvalidError("; ".join(problems)))
