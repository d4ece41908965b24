"""Sets a request up: its path prefix, who sent it, and a body of bounded size.

The route is cancelled if the sender hangs up, and with it any work that only it was waiting for.
That is how a newer request from the page cancels an older one.
"""

import asyncio
import re
import secrets

from sse_starlette.sse import SendTimeoutError
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import TooLargeError, UnavailableError
from app.service.client import Client, acting_for
from app.settings import Settings
from app.web.refusals import refusal_response
from compiler.frontend.dump.text import may_be_a_log

_COOKIE = "phiscope"
_FOLLOWER_SECONDS = 86400  # a phone may restart its browser in class, and must not answer twice
_ESCAPED_BYTE = len(r"\u0000")  # the most that JSON or a form makes of one byte
_ESCAPED_LOG_BYTE = 3  # on average, and with room: a log is nearly all plain letters
_OTHER_FIELDS_BYTES = 1 << 16


class Visit:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        texts = settings.source_bytes + settings.stdin_bytes
        self._largest_body = _ESCAPED_BYTE * texts + _OTHER_FIELDS_BYTES
        self._largest_with_a_log = self._largest_body + _ESCAPED_LOG_BYTE * settings.dump_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        prefix = scope["root_path"] = self._settings.root_path
        if not f"{scope['path']}/".startswith(f"{prefix}/"):  # the proxy took it off
            scope["path"] = prefix + scope["path"]
        try:
            body = await self._read_body(receive)
        except TooLargeError as error:
            return await refusal_response(error)(scope, receive, send)
        if body is None:
            return None
        client, send = _identify(scope, send)
        with acting_for(client):
            return await self._serve_until_hang_up(scope, body, receive, send)

    async def _read_body(self, receive: Receive) -> bytes | None:
        body, has_log = bytearray(), False
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            has_log = has_log or (len(body) > self._largest_body and may_be_a_log(body))
            if has_log and len(body) > self._largest_with_a_log:
                limit = f"the limit `dump_bytes` is {self._settings.dump_bytes:,}"
                raise TooLargeError(f"The log is too large: {limit}.", "dump_bytes")
            if len(body) > self._largest_body and not has_log:
                raise TooLargeError(
                    f"The request is too large: the limit `source_bytes` is "
                    f"{self._settings.source_bytes:,} and the limit `stdin_bytes` is "
                    f"{self._settings.stdin_bytes:,}.",
                    "source_bytes",
                )
            if not message.get("more_body"):
                return bytes(body)
        return None

    async def _serve_until_hang_up(
        self, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        unread: list[Message] = [{"type": "http.request", "body": body}]
        began = answered = False

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.shield(hang_up)

        async def watch(message: Message) -> None:
            nonlocal began, answered
            began = True
            answered = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        hang_up = asyncio.ensure_future(receive())
        route = asyncio.ensure_future(self._app(scope, replay, watch))
        try:
            await asyncio.wait([route, hang_up], return_when=asyncio.FIRST_COMPLETED)
            if answered or route.done():
                await route
        except SendTimeoutError:  # a follower's phone has gone away without hanging up
            pass
        except asyncio.CancelledError:  # the server is stopping, and has waited long enough
            route.cancel()
            if not began:
                stopping = UnavailableError("The server is stopping. Try again in a few seconds.")
                await refusal_response(stopping)(scope, replay, send)
        finally:
            hang_up.cancel()
            route.cancel()


def browser_of(connection: HTTPConnection) -> str:
    """The cookie that the request came with, or nothing."""
    cookie = connection.cookies.get(_COOKIE, "")
    return cookie if re.fullmatch(r"[0-9a-f]{32}", cookie) else ""


def _identify(scope: Scope, send: Send) -> tuple[Client, Send]:
    """A class shares one address, so a cookie tells its browsers apart in the queue."""
    connection = HTTPConnection(scope)
    # A follower's page is the playground's, and asks the same routes: only its address differs.
    room_page = re.escape(scope["root_path"]) + r"/r/\w+"
    follows = bool(re.match(rf"\w+://[^/]+{room_page}", connection.headers.get("referer", "")))
    joins = re.search(r"/r/\w+$", scope["path"])  # a proxy may or may not strip the root path
    cookie = browser_of(connection)

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            attributes = f"Path={scope['root_path'] or '/'}; HttpOnly; SameSite=Lax"
            attributes += f"; Max-Age={_FOLLOWER_SECONDS}" if joins else ""
            MutableHeaders(scope=message).append("Set-Cookie", f"{_COOKIE}={name}; {attributes}")
        await send(message)

    name = cookie or secrets.token_hex(16)
    if cookie:
        client = Client(cookie, browser=not follows, may_compile=not follows)
        return client, send_with_cookie if joins else send
    if "text/html" in connection.headers.get("accept", ""):
        return Client(name, browser=True), send_with_cookie
    address = connection.client.host if connection.client else "local"
    return Client(address, may_compile=not follows), send_with_cookie
