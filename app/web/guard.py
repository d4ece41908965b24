"""Keeps other web sites from driving this server through a visitor's browser.

A foreign page could send requests across sites, or point a name of its own at this address (DNS
rebinding). Browsers reveal both in headers that pages cannot set. Programs such as curl send
neither `Origin` nor `Sec-Fetch-Site`, and pass.
"""

import secrets
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import ForbiddenError
from app.settings import Settings
from app.web.refusals import refusal_response

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; "
    "img-src 'self' data:; font-src 'self'; connect-src 'self'; base-uri 'self'; "
    "form-action 'self'; frame-src 'self'"
)
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    """A route may set `request.state.embeddable` to let other sites frame its page."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._public = urlsplit(settings.public_url)
        machine = socket.gethostname()
        names = {"localhost", machine, f"{machine}.local", settings.host, *settings.allowed_hosts}
        self._names = {name.lower() for name in (*names, self._public.hostname) if name}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        state = scope.setdefault("state", {})
        state["nonce"] = secrets.token_urlsafe(16)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                framing = "" if state.get("embeddable") else "; frame-ancestors 'self'"
                policy = _POLICY.format(nonce=state["nonce"]) + framing
                for name, value in {"Content-Security-Policy": policy, **_HEADERS}.items():
                    headers.setdefault(name, value)
            await send(message)

        objection = self._objection(scope["method"], Headers(scope=scope))
        respond = refusal_response(objection) if objection else self._app
        return await respond(scope, receive, send_with_policy)

    def _objection(self, method: str, headers: Headers) -> ForbiddenError | None:
        host = headers.get("host", "localhost")
        if not self._is_ours(host):
            return ForbiddenError(
                "This server does not answer to that host name. "
                "Its operator can add the name to the setting `allowed_hosts`.",
                "allowed_hosts",
            )
        if self._is_cross_site(host, headers) and not (
            method in ("GET", "HEAD") and headers.get("sec-fetch-mode") == "navigate"
        ):
            return ForbiddenError(
                "Other web sites may link to this server, but not send it requests."
            )
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = (urlsplit(f"//{host}").hostname or "").rstrip(".")
            if not ("*" in self._names or name in self._names or name.endswith(".localhost")):
                ip_address(name)  # an address cannot be rebound
        except ValueError:
            return False
        return True

    def _is_cross_site(self, host: str, headers: Headers) -> bool:
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return True
        # Over plain HTTP, browsers send only this one.
        origin = headers.get("origin")
        ours = (
            f"http://{host}",
            f"https://{host}",
            f"{self._public.scheme}://{self._public.netloc}",
        )
        return origin is not None and origin not in ours
