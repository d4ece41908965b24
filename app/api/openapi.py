"""The OpenAPI description, made from the very structs that the routes decode and encode."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import msgspec
from fastapi import Response
from fastapi.openapi.utils import get_openapi
from starlette.routing import BaseRoute

from app.web.refusals import Refusal
from compiler.frontend.languages import LANGUAGES

_REFERENCE = "#/components/schemas/{name}"
_REFUSALS = {
    403: "The request came from another web site, or names a foreign host.",
    404: "There is no such compilation, stage, function or link.",
    410: "Another version of the compiler made the compilation. Compile its source again.",
    413: "A text is larger than its limit.",
    422: "The request is malformed, asks for what cannot be done, or passes a limit.",
    503: "The server is busy or cannot reach its store. Try again after `Retry-After` seconds.",
}

_components: dict[str, Any] = {}


def described(
    returns: type | str, *statuses: int, body: type | None = None, optional_body: bool = False
) -> dict[str, Any]:
    """Keywords for a route's decorator. `returns` is a struct, or a media type."""
    success = {returns: {}} if isinstance(returns, str) else _json(returns)
    responses = {200: {"description": "Success.", "content": success}}
    for status in sorted({403, 422, 503, *statuses}):
        responses[status] = {"description": _REFUSALS[status], "content": _json(Refusal)}
    extra = {"requestBody": {"required": not optional_body, "content": _json(body)}} if body else {}
    return {"responses": responses, "openapi_extra": extra, "response_class": Response}


def description(routes: Iterable[BaseRoute], root_path: str) -> dict[str, Any]:
    document = get_openapi(
        title="phiscope",
        version="1",
        summary="Compile a program, read every stage, run it and share a link.",
        routes=list(routes),
        servers=[{"url": root_path or "/"}],
    )
    schemas = {name: _with_languages(schema) for name, schema in sorted(_components.items())}
    return {**document, "components": {"schemas": schemas}}


def _with_languages(schema: dict[str, Any]) -> dict[str, Any]:
    """A struct's type cannot list the languages, since plugins add theirs after it is made."""
    schema = deepcopy(schema)
    if field := schema.get("properties", {}).get("language"):
        for choice in field.get("anyOf", [field]):
            if choice["type"] == "string":
                choice["enum"] = sorted(LANGUAGES)
    return schema


def _json(type_: type) -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components([type_], ref_template=_REFERENCE)
    _components.update(components)
    return {"application/json": {"schema": schema}}
