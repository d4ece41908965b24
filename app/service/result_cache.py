"""Caches requests and jobs' results in two levels: this process's memory, then the database.

Compiling and running work without the database. Only sharing needs it.
"""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec
from cachetools import LRUCache

from app.errors import NotFoundError, UnavailableError
from app.service.cache import byte_cache
from app.service.client import current_client
from app.service.compiled import CompileRequest
from app.store.results import Result, Results, StoredRequest

_STORE_TIMEOUT_SECONDS = 2
_RENEWAL_SECONDS = 600  # writing a thing again puts off its expiry


class ResultCache:
    def __init__(self, store: Results, capacity: int) -> None:
        self._store = store
        self._requests: LRUCache[str, StoredRequest] = byte_cache(
            capacity // 4, lambda stored: len(stored.request)
        )
        self._results: LRUCache[str, Result] = byte_cache(
            capacity * 2 // 3, lambda result: len(result.data)
        )
        self._written: LRUCache[str, bool] = byte_cache(capacity // 12, lambda _: 0)

    async def keep_request(self, id_: str, version: str, request: CompileRequest) -> None:
        stored = StoredRequest(id_, version, msgspec.json.encode(request))
        self._requests[id_] = stored
        await self._write_once(id_, lambda: self._store.remember(stored))

    async def find_request(self, id_: str) -> StoredRequest:
        return self._requests.get(id_) or (await self.find_pinned(id_))[0]

    async def find_pinned(self, id_: str) -> tuple[StoredRequest, bytes | None]:
        """A request, and its trace if a link or a room holds that."""
        cached, stored, trace = self._requests.get(id_), None, None
        try:
            if re.fullmatch(r"[0-9a-f]{32}", id_):
                stored, trace = await asyncio.to_thread(self._store.load, id_)
        except UnavailableError:
            if cached is None:
                raise
        if found := stored or cached:
            return found, trace
        raise NotFoundError("There is no such compilation, or it has expired. Compile again.")

    def keep_result(self, result: Result) -> None:
        self._results[result.key] = result

    async def find_result(self, keys: Sequence[str], *, in_store: bool = True) -> Result | None:
        """The result stored under the first of these keys that has one."""

        def first(look_up: Callable[[str], Result | None]) -> Result | None:
            return next(filter(None, map(look_up, keys)), None)

        if in_store and first(self._results.get) is None:
            with suppress(UnavailableError, TimeoutError):
                async with asyncio.timeout(_STORE_TIMEOUT_SECONDS):
                    if stored := await asyncio.to_thread(first, self._store.result):
                        self.keep_result(stored)
        return first(self._results.get)  # a worker may have finished it meanwhile

    async def note_shown(self, result: Result) -> None:
        """What a browser has seen stays in the store a while, so that any replica can pin it."""
        client = current_client()
        if client.usage:
            client.usage.results[result.key] = result
        elif client.browser:
            await self._write_once(
                client.id + result.key, lambda: self._store.keep_for_browser(client.id, result)
            )

    async def _write_once(self, key: str, write: Callable[[], None]) -> None:
        key = f"{key}{time.time() // _RENEWAL_SECONDS}"
        if not self._written.get(key):
            with suppress(UnavailableError, TimeoutError):
                async with asyncio.timeout(_STORE_TIMEOUT_SECONDS):
                    await asyncio.to_thread(write)
                self._written[key] = True
