"""Answers a refusal with a page for someone who followed a link, and with JSON otherwise."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from app.errors import InvalidError, NotFoundError, RefusalError
from app.rendering.templating import render
from app.web.refusals import refusal_headers, refusal_response


def handle_refusals(app: FastAPI) -> None:
    @app.exception_handler(RefusalError)
    async def refused(request: Request, error: RefusalError) -> Response:
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            base = f"{request.scope['root_path']}/"
            html = render("refusal.html", base=base, error=error)
            return HTMLResponse(html, error.status, refusal_headers(error))
        return refusal_response(error)

    @app.exception_handler(NotFoundError.status)
    async def no_route(request: Request, _: HTTPException) -> Response:
        return await refused(request, NotFoundError("There is nothing at this address."))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
        return refusal_response(InvalidError("; ".join(problems)))
