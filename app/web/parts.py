"""How a route reaches the parts of the running server, and reads and writes JSON."""

from typing import TypeVar, cast

import msgspec
from fastapi import Request, Response

from app.errors import InvalidError
from app.service.service import Service
from app.settings import Settings
from app.web.hints import with_choices
from app.web.network import is_loopback, network_addresses

_T = TypeVar("_T")


def service_of(request: Request) -> Service:
    return cast(Service, request.app.state.service)


def settings_of(request: Request) -> Settings:
    return cast(Settings, request.app.state.settings)


async def read_json(request: Request, type_: type[_T]) -> _T:
    """An empty body stands for `{}`."""
    try:
        return msgspec.json.decode(await request.body() or b"{}", type=type_)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        complaint = with_choices(str(error), type_)
        raise InvalidError(f"The request is not valid: {complaint}.") from None


def json_response(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


def public_url(request: Request, path: str, *, for_others: bool = False) -> str:
    """`for_others`: if the visitor came by `localhost`, give the address on the network instead."""
    settings = settings_of(request)
    if settings.public_url:
        return f"{settings.public_url}/{path}"
    url = request.url
    if for_others and is_loopback(url.hostname or ""):
        url = url.replace(hostname=next(iter(network_addresses(settings.host)), url.hostname))
    return f"{url.scheme}://{url.netloc}{settings.root_path}/{path}"
