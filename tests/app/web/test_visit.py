"""How a request ends when its sender has gone."""

import asyncio

from sse_starlette import EventSourceResponse

from app.settings import Settings
from app.web.visit import Visit


def test_a_follower_who_takes_nothing_is_dropped_quietly():
    async def scenario():
        unread, sent = [{"type": "http.request"}], []

        async def receive():
            return unread.pop() if unread else await asyncio.Future()

        async def send(message):
            sent.append(message["type"])
            if "body" in message:
                await asyncio.Future()

        events = EventSourceResponse(["step"], send_timeout=0.01)
        scope = {"type": "http", "method": "GET", "path": "/", "headers": []}
        await Visit(events, Settings())(scope, receive, send)
        return sent

    assert asyncio.run(scenario()) == ["http.response.start", "http.response.body"]
