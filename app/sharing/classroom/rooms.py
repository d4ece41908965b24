"""Opens, drives and closes rooms. Only the hash of a room's secret is kept."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from functools import partial
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from app.errors import ForbiddenError, NotFoundError
from app.page.compiling import outcome
from app.page.frame import render_frame
from app.page.render import render_part, render_view
from app.page.verdicts import known_verdicts
from app.rendering.context import ViewContext
from app.rendering.registry import chosen_tab
from app.service.service import Service
from app.settings import Settings
from app.sharing.classroom.ballots import BallotBox
from app.sharing.classroom.frame import Frame, Panes, Scroll
from app.sharing.classroom.hub import Hub, Role
from app.sharing.links.document import Shown
from app.sharing.links.pinning import capture
from app.sharing.questions.poll import Answer, poll_of
from app.store.answers import AnswerStore
from app.store.results import Pins, Results
from app.store.rooms import RoomStore, StoredFrame

_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # without look-alikes such as O and 0
_CODE_LENGTH = 6
_LONGEST_ID = 64
_COUNTS_SECONDS = 0.15


class Presented(Shown, kw_only=True):
    scroll: Scroll = Scroll()
    faulty: bool = False  # the source has errors, so the views are of an earlier text


class Rooms:
    def __init__(self, service: Service, results: Results, settings: Settings) -> None:
        self._service, self._results = service, results
        self._store = RoomStore(results, settings.rooms)
        answers = AnswerStore(results.database, settings.answer_store_bytes)
        self._ballots = BallotBox(answers)
        self.hub = Hub(self._store, answers, settings.followers)

    async def create(self, first: Presented) -> tuple[str, str]:
        """The new room's code and its secret."""
        frame, pins = await self._render(first, counts=False)
        secret = secrets.token_urlsafe(24)
        while True:
            code = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LENGTH))
            if await asyncio.to_thread(self._store.add, code, _hash(secret), frame, pins):
                return code, secret

    async def advance(self, code: str, secret: str, step: Presented) -> None:
        await self._check_secret(code, secret)
        whole = asyncio.ensure_future(self._render(step, counts=True))
        try:
            # Execution counts may take a run of this stage, which the step does not wait for.
            await asyncio.wait([whole], timeout=_COUNTS_SECONDS)
            if "ran" in step.state and not whole.done():
                await self._publish(code, *await self._render(step, counts=False))
            await self._publish(code, *await whole)
        finally:
            whole.cancel()

    async def end(self, code: str, secret: str) -> None:
        await self._check_secret(code, secret)
        await asyncio.to_thread(self._store.delete, code)
        self.hub.show(code, None)

    async def listen(self, code: str, role: Role, secret: str) -> AsyncIterator[bytes]:
        """A room that does not exist has ended. Only the live tally needs the secret."""
        _check_code(code)
        self.hub.check_room_for_one_more()
        known = await asyncio.to_thread(self._store.secret_hash, code) if secret else None
        return self.hub.listen(code, role, secrets.compare_digest(known or "", _hash(secret)))

    async def answer(self, code: str, question: str, browser: str, answer: Answer) -> None:
        _check_code(code)
        await self._ballots.cast(code, question, browser, answer)

    async def answer_of(self, code: str, question: str, browser: str) -> str | None:
        _check_code(code)
        is_id = question.isalnum() and len(question) <= _LONGEST_ID
        return await self._ballots.answer_of(code, question, browser) if is_id else None

    async def current(self, code: str) -> Frame:
        _check_code(code)
        stored = await asyncio.to_thread(self._store.frame, code)
        if stored is None:
            raise _no_room()
        return Frame.decode(stored.frame)

    async def _check_secret(self, code: str, secret: str) -> None:
        _check_code(code)
        known = await asyncio.to_thread(self._store.secret_hash, code)
        if known is None:
            raise _no_room()
        if not secrets.compare_digest(known, _hash(secret)):
            raise ForbiddenError("Only the presenter can drive this room.")

    async def _publish(self, code: str, frame: bytes, pins: Pins) -> None:
        sequence = await asyncio.to_thread(self._store.advance, code, frame, pins)
        self.hub.show(code, StoredFrame(sequence, frame) if sequence else None)

    async def _render(self, presented: Presented, *, counts: bool) -> tuple[bytes, Pins]:
        """The pins let followers look around, on any replica, with no compilation."""
        look = partial(_frame, presented=presented, counts=counts)
        frame, pins = await capture(self._service, self._results, presented.step(), look)
        return frame.encode(), pins


async def _frame(ctx: ViewContext, presented: Presented, *, counts: bool) -> Frame:
    service, state, latest = ctx.service, ctx.state, ctx.compiled
    if presented.faulty and presented.source is not None:
        latest = await service.compile(replace(latest.request, source=presented.source))
    tells_all = not chosen_tab(ctx).conceals(ctx)
    history = await render_part(service, "history", state) if "sel" in state and tells_all else ""
    heat = await render_part(service, "heat", state) if counts and tells_all else ""
    panes = Panes(
        frame=render_frame(ctx),
        view=await render_view(service, state),
        history=history.strip() if isinstance(history, str) else "",
        heat={} if isinstance(heat, str) else msgspec.json.decode(heat.body),
        outcome=outcome(latest),
        verdicts=msgspec.to_builtins(await known_verdicts(ctx)),
    )
    return Frame(
        source=presented.source or "",
        source_of=ctx.compiled.id if presented.source is None else "",
        panes=panes,
        state=dict(state),
        caption=presented.caption,
        scroll=presented.scroll,
        faulty=presented.faulty,
        poll=await poll_of(ctx),
    )


def _hash(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def _check_code(code: str) -> None:
    """Checked before any query, since PostgreSQL refuses a NUL or a very long key."""
    if len(code) != _CODE_LENGTH or not code.isalnum():
        raise _no_room()


def _no_room() -> NotFoundError:
    return NotFoundError("There is no room with that code. It may be mistyped, or have ended.")
