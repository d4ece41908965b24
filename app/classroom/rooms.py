"""Opens, drives and closes rooms. Only the hash of a room's secret is kept."""

import asyncio
import secrets
from hashlib import sha256

from app.classroom.frame import Frame, Scroll
from app.classroom.hub import Hub
from app.errors import ForbiddenError, NotFoundError
from app.links.library import check_sizes
from app.links.pinning import capture
from app.links.routes import Shown
from app.page.frame import render_frame
from app.service.service import Service
from app.settings import Settings
from app.store.results import Pins, Results
from app.store.rooms import RoomStore, StoredFrame
from app.views.render import render_part
from app.views.scene import Scene

_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that can be taken for another
_CODE_LENGTH = 6


class Presented(Shown, kw_only=True):
    scroll: Scroll = Scroll()


class Rooms:
    def __init__(self, service: Service, results: Results, settings: Settings) -> None:
        self._service, self._results = service, results
        self._store = RoomStore(results, settings.rooms)
        self.hub = Hub(self._store, settings.followers)

    async def create(self, first: Presented) -> tuple[str, str]:
        """The new room's code and its secret."""
        frame, pins = await self._render(first)
        secret = secrets.token_urlsafe(24)
        while True:
            code = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LENGTH))
            if await asyncio.to_thread(self._store.add, code, _hash(secret), frame, pins):
                return code, secret

    async def advance(self, code: str, secret: str, step: Presented) -> None:
        await self._check_secret(code, secret)
        frame, pins = await self._render(step)
        sequence = await asyncio.to_thread(self._store.advance, code, frame, pins)
        self.hub.show(code, StoredFrame(sequence, frame) if sequence else None)

    async def end(self, code: str, secret: str) -> None:
        await self._check_secret(code, secret)
        await asyncio.to_thread(self._store.delete, code)
        self.hub.show(code, None)

    async def current(self, code: str) -> Frame:
        stored = await asyncio.to_thread(self._store.frame, code) if code.isalnum() else None
        if stored is None:
            raise _no_room()
        return Frame.decode(stored.frame)

    async def _check_secret(self, code: str, secret: str) -> None:
        known = await asyncio.to_thread(self._store.secret_hash, code) if code.isalnum() else None
        if known is None:
            raise _no_room()
        if not secrets.compare_digest(known, _hash(secret)):
            raise ForbiddenError("Only the presenter can drive this room.")

    async def _render(self, presented: Presented) -> tuple[bytes, Pins]:
        """The pins let followers look around, on any replica, with no compilation."""
        step = presented.step()
        check_sizes(self._service, step)
        seen = await capture(
            self._service, self._results, step.compilation, step.view, complete=False
        )
        history = (
            await render_part(self._service, "history", seen.state) if "sel" in seen.state else ""
        )
        frame = Frame(
            source=presented.source,
            state=seen.state,
            caption=presented.caption,
            scroll=presented.scroll,
            frame=render_frame(Scene(self._service, seen.compiled, seen.state)),
            view=seen.html,
            history=history.strip() if isinstance(history, str) else "",
        )
        return frame.encode(), seen.pins


def _hash(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def _no_room() -> NotFoundError:
    return NotFoundError("There is no room with that code. It may be mistyped, or have ended.")
