"""Carries each room's current step to the listeners on this replica.

A listener has no backlog, only the latest step, so a slow phone costs no memory and a late or
reconnecting one needs nothing special. Changes come by NOTIFY; a poll of the store every second
counts the followers, and catches what NOTIFY missed or SQLite cannot say. While a question is open
and its tally is being watched, the answers of all replicas are counted several times a second.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Literal

from app.errors import UnavailableError
from app.sharing.classroom.frame import Events, event
from app.sharing.questions.poll import Tally
from app.store.answers import AnswerStore
from app.store.rooms import AUDIENCE_SECONDS, RoomStore, StoredFrame

Role = Literal["follower", "projector", "presenter"]

_POLL_SECONDS = 1
_TALLY_SECONDS = 0.1


class _Channel:
    def __init__(self) -> None:
        self.events: Events | None = None
        self.ended = False
        self.listeners = 0
        self.followers = 0  # on this replica; the presenter and a projector are not counted
        self.audience = 0  # on all replicas
        self.tally: Tally | None = None
        self.tallied = 0  # the step at which it was counted
        self.changed = asyncio.Event()

    def tally_for(self, role: Role, has_secret: bool) -> Tally | None:
        """Until the reveal the class is not swayed: without the secret, only how many answered."""
        poll, tally = self.events and self.events.poll, self.tally
        if not poll or not tally or tally.question != poll.id:
            return None
        if not poll.is_open:  # the last answers are counted after the reveal
            return None if tally.right is None else tally
        if role == "follower":
            return None
        return tally if role == "presenter" and has_secret else Tally(poll.id, tally.answered, {})

    def wake(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()


class Hub:
    def __init__(self, store: RoomStore, answers: AnswerStore, capacity: int) -> None:
        self._store, self._answers, self._capacity = store, answers, capacity
        self._replica = secrets.token_hex(8)
        self._channels: dict[str, _Channel] = {}
        self._look = asyncio.Event()
        self._counted: tuple[dict[str, int], int] = ({}, 0)

    def check_room_for_one_more(self) -> None:
        if sum(channel.listeners for channel in self._channels.values()) >= self._capacity:
            message = f"This server has {self._capacity:,} followers, the limit `followers`."
            raise UnavailableError(message, "followers")

    async def listen(self, code: str, role: Role, has_secret: bool) -> AsyncIterator[bytes]:
        """The events for one connection. Those who are not counted are told the count."""
        steps, counted = role != "presenter", role == "follower"
        channel = self._channels.setdefault(code, _Channel())
        channel.listeners += 1
        channel.followers += counted
        if channel.events is None:
            self._look.set()
        sent: Events | None = None
        told = tally = None
        try:
            while not channel.ended:
                changed, events, news = channel.changed, channel.events, []
                if steps and events and events is not sent:
                    news.append(events.since(sent))
                    sent = events
                if not counted and events and told != channel.audience:
                    told = channel.audience
                    news.append(event("audience", told))
                if (latest := channel.tally_for(role, has_secret)) and latest != tally:
                    news.append(event("tally", latest))
                tally = latest
                for item in news:
                    yield item
                await changed.wait()
            yield event("ended", None)
        finally:
            channel.listeners -= 1
            channel.followers -= counted
            if not channel.listeners:
                del self._channels[code]

    def show(self, code: str, stored: StoredFrame | None) -> None:
        """None ends the room."""
        channel = self._channels.get(code)
        if channel is None:
            return
        if stored is None:
            channel.ended = True
        elif channel.events is None or channel.events.sequence < stored.sequence:
            channel.events = Events(stored)
        channel.wake()

    async def relay(self) -> None:
        async for code in self._store.announcements():
            if code in self._channels:
                self._look.set()

    async def keep_polling(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._look.wait()
            self._look.clear()
            for chore in (self._report_followers, self._catch_up):
                with suppress(UnavailableError):  # a store that is full can still be read
                    await chore()

    async def keep_tallying(self) -> None:
        while True:
            await asyncio.sleep(_TALLY_SECONDS)
            for code, channel in list(self._channels.items()):
                with suppress(UnavailableError):
                    await self._tally(code, channel)

    async def _tally(self, code: str, channel: _Channel) -> None:
        events, watched = channel.events, channel.listeners > channel.followers
        if not events or not (poll := events.poll):
            return
        if watched if poll.is_open else channel.tallied != events.sequence:
            tally = poll.tally(await asyncio.to_thread(self._answers.counts, code, poll.id))
            channel.tallied = events.sequence
            if tally != channel.tally:
                channel.tally = tally
                channel.wake()

    async def _report_followers(self) -> None:
        counts = {code: it.followers for code, it in self._channels.items() if it.followers}
        period = int(time.time() // (AUDIENCE_SECONDS / 3)) if counts else 0
        if (counts, period) != self._counted:
            await asyncio.to_thread(self._store.count_followers, self._replica, counts)
            self._counted = (counts, period)

    async def _catch_up(self) -> None:
        channels = dict(self._channels)
        statuses = await asyncio.to_thread(self._store.statuses, list(channels)) if channels else {}
        for code, channel in channels.items():
            status = statuses.get(code)
            if status and status.followers != channel.audience:
                channel.audience = status.followers
                channel.wake()
            if not status or not channel.events or channel.events.sequence < status.sequence:
                self.show(code, await asyncio.to_thread(self._store.frame, code))
