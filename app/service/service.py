"""The one door to the compiler for routes and views.

Anything is looked for in this process's cache, then in the store, and only then computed. So a
replica holds nothing but caches, and what a link has pinned is never computed again.
"""

import asyncio
import dataclasses
import re
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, TypeVar

import msgspec

import compiler
from app.errors import ForbiddenError, GoneError, InvalidError, NotFoundError, UnavailableError
from app.limits import ServerLimits
from app.service.cache import Cache
from app.service.client import current_client
from app.service.compiled import Compiled, CompileRequest, digest, unbundle
from app.service.dispatch import Dispatcher
from app.service.flights import Flight, Flights
from app.service.jobs import Job, P, R
from app.service.standard_jobs import (
    Explain,
    RunRequest,
    compile_for,
    explain_function,
    run_program,
)
from app.settings import Settings
from app.store.results import Result, Results, StoredRequest
from compiler.execute.result import RunResult
from compiler.options import Target
from compiler.trace.manifest import Manifest, Trace

_T = TypeVar("_T")

_STORE_PATIENCE_SECONDS = 2
_BYTES_PER_MANIFEST_ENTRY = 200


class Service:
    def __init__(self, settings: Settings, store: Results) -> None:
        self.limits = settings.limits
        self.version = compiler.version()
        self.dispatcher = Dispatcher(settings)
        self._store = store
        self._requests: Cache[CompileRequest] = Cache(settings.cache_bytes // 8)
        self._compiled: Cache[Compiled] = Cache(settings.cache_bytes // 2)
        self._results: Cache[Result] = Cache(settings.cache_bytes // 4)
        self._written: Cache[bool] = Cache(settings.cache_bytes // 64)
        self._compiling: Flights[Compiled] = Flights()
        self._loading: Flights[Compiled | CompileRequest] = Flights()
        self._working: Flights[Result] = Flights()

    async def compile(self, request: CompileRequest) -> Compiled:
        """A faulty program is no exception: see `ok` and the manifest's diagnostics."""
        async with aclosing(self.stream(request)) as updates:
            return [compiled async for compiled in updates][-1]

    async def stream(self, request: CompileRequest) -> AsyncGenerator[Compiled, None]:
        """Yields whenever its place in the queue or its stages have changed, and last when done.

        When nobody is listening any more, the work is cancelled.
        """
        limits = self._check(request)
        id_ = digest(self.version, request)
        self._requests.put(id_, request, len(request.source))
        stored = StoredRequest(id_, self.version, msgspec.json.encode(request))
        known = self._compiled.get(id_)
        if known and not known.interrupted:
            await self._write_once(id_, lambda: self._store.remember(stored))
            yield _note(known)
            return
        self._check_may_compile()
        with self._compiling.join(id_, lambda f: self._compile(f, id_, request, limits)) as flight:
            # Before its id is out, every replica must be able to answer for it.
            await self._write_once(id_, lambda: self._store.remember(stored))
            while not flight.task.done():
                changed = flight.changed
                if flight.latest and not flight.latest.done:
                    yield flight.latest
                await changed.wait()
            yield _note(flight.task.result())

    async def open(self, id_: str, *, partial: bool = False) -> Compiled:
        """With `partial`, one that is being compiled here is returned as far as it has come."""
        growing = self._compiling.latest(id_)
        if growing and partial and growing.manifest.stages:
            return growing
        found = None if growing else self._compiled.get(id_)
        if found is None:
            with self._loading.join(id_, lambda _: self._load(id_)) as flight:
                loaded = await flight.result()
            if isinstance(loaded, CompileRequest):
                return await self.compile(loaded)
            found = loaded
        return _note(found)

    async def request_of(self, id_: str) -> CompileRequest:
        """What was asked, of whichever version. It never compiles."""
        if compiled := self._compiled.get(id_):
            return compiled.request
        if request := self._requests.get(id_):
            return request
        stored, _ = await self._read(id_)
        return msgspec.json.decode(stored.request, type=CompileRequest)

    async def job(self, compiled: Compiled, job: Job[P, R], parameter: P) -> R:
        compiled = self.settle(compiled if compiled.done else await self.open(compiled.id))
        key = _result_key(compiled, job, parameter)
        result = await self._find(key)
        if result is None:
            if job.compiles:
                self._check_current(compiled.version)
            if job.compiles and key not in self._working:
                self._check_may_compile()
            with self._working.join(key, lambda _: self._work(key, compiled, job, parameter)) as f:
                result = await f.result()
        await self._hand_out(result)
        return job.decode(result.data)

    async def peek(self, compiled: Compiled, job: Job[P, R], parameter: P) -> R | None:
        """A job's result if it is there already."""
        result = await self._find(_result_key(self.settle(compiled), job, parameter))
        if result is None:
            return None
        await self._hand_out(result)
        return job.decode(result.data)

    async def run(self, compiled: Compiled, run: RunRequest) -> RunResult:
        limits = self.limits_of(compiled.request).lowered(run.limits)
        limits.check_size("stdin_bytes", "Standard input", run.stdin)
        if run.options.heap_limit:
            limits.lowered({"heap_bytes": run.options.heap_limit})
        return await self.job(compiled, run_program, run)

    async def for_target(self, compiled: Compiled, target: Target) -> Trace:
        """A trace that ends in this target's `asm`. For the other target it may start late."""
        if target == compiled.request.options.target:
            return (await self.open(compiled.id)).trace
        return await self.job(compiled, compile_for, target)

    async def explain(
        self, compiled: Compiled, function: str, stop_after: str | None = None
    ) -> Trace:
        """The trace again, with this function's step-by-step attachments."""
        return await self.job(compiled, explain_function, Explain(function, stop_after))

    def settle(self, compiled: Compiled) -> Compiled:
        """What an interrupted compile left gets an id of its own, apart from the next try."""
        if not compiled.interrupted:
            return compiled
        id_ = digest(compiled.id, compiled.manifest)
        return self._keep(dataclasses.replace(compiled, id=id_, interrupted=False))

    def limits_of(self, request: CompileRequest) -> ServerLimits:
        """The server's limits may have been lowered since a stored request was checked."""
        wishes = request.limits.items()
        return self.limits.lowered({n: min(v, getattr(self.limits, n)) for n, v in wishes})

    def _check(self, request: CompileRequest) -> ServerLimits:
        limits = self.limits.lowered(request.limits)
        limits.check_size("source_bytes", "The source", request.source)
        passes = len(request.options.passes or ())
        if passes > limits.passes:
            message = f"The pipeline has {passes} passes; the limit `passes` is {limits.passes}."
            raise InvalidError(message, "passes")
        return limits

    def _check_current(self, version: str) -> None:
        if version != self.version:
            raise GoneError(
                "Another version of the compiler made this compilation, and this part of it was "
                "not kept. Compile the source again."
            )

    def _check_may_compile(self) -> None:
        if not current_client().may_compile:
            raise ForbiddenError("The presenter has not made this view. Fork to make it yourself.")

    async def _compile(
        self, flight: Flight[Compiled], id_: str, request: CompileRequest, limits: ServerLimits
    ) -> Compiled:
        manifest = Manifest(language=request.language or "rx", options=request.options)
        compiled = Compiled(id_, request, self.version, Trace(manifest, {}))
        await self.dispatcher.compile(compiled, limits, lambda: flight.report(compiled))
        compiled.done = True
        return self._keep(compiled)

    async def _load(self, id_: str) -> Compiled | CompileRequest:
        """The pinned compilation, or else the request to compile."""
        try:
            stored, trace = await self._read(id_)
        except (NotFoundError, UnavailableError):
            if request := self._requests.get(id_):
                return request
            raise
        request = msgspec.json.decode(stored.request, type=CompileRequest)
        if trace is None:
            self._check_current(stored.version)
            return request
        return self._keep(Compiled(id_, request, stored.version, unbundle(trace), done=True))

    async def _read(self, id_: str) -> tuple[StoredRequest, bytes | None]:
        if re.fullmatch(r"[0-9a-f]{32}", id_):
            stored, trace = await asyncio.to_thread(self._store.load, id_)
            if stored:
                return stored, trace
        raise NotFoundError("There is no such compilation, or it has expired. Compile again.")

    def _keep(self, compiled: Compiled) -> Compiled:
        entries = sum(len(stage.functions) + 5 for stage in compiled.manifest.stages)
        size = sum(map(len, compiled.trace.chunks.values())) + len(compiled.request.source)
        self._compiled.put(compiled.id, compiled, size + entries * _BYTES_PER_MANIFEST_ENTRY)
        return compiled

    async def _find(self, key: str) -> Result | None:
        if self._results.get(key) is None:
            stored = await _if_possible(asyncio.to_thread(self._store.result, key))
            if stored:
                self._results.put(key, stored, len(stored.data))
        return self._results.get(key)  # a worker may have finished it meanwhile

    async def _work(
        self, key: str, compiled: Compiled, job: Job[Any, Any], parameter: object
    ) -> Result:
        data = await self.dispatcher.job(compiled, self.limits_of(compiled.request), job, parameter)
        result = Result(key, compiled.id, data)
        self._results.put(key, result, len(data))
        return result

    async def _hand_out(self, result: Result) -> None:
        """What a browser has seen stays in the store a while, so that any replica can pin it."""
        client = current_client()
        if client.usage:
            client.usage.results[result.key] = result
        elif client.browser:
            await self._write_once(
                client.id + result.key, lambda: self._store.keep_for_browser(client.id, result)
            )

    async def _write_once(self, key: str, write: Callable[[], bool]) -> None:
        """Write at most once in ten minutes, which also renews the expiry."""
        key = f"{key}{time.time() // 600}"
        if not self._written.get(key) and await _if_possible(asyncio.to_thread(write)):
            self._written.put(key, True, 0)


def _result_key(compiled: Compiled, job: Job[Any, Any], parameter: object) -> str:
    return digest(compiled.id, job.name, parameter)


def _note(compiled: Compiled) -> Compiled:
    if usage := current_client().usage:
        usage.compilations[compiled.id] = compiled
    return compiled


async def _if_possible(operation: Awaitable[_T]) -> _T | None:
    """Compiling and running go on without the store; only sharing needs it."""
    try:
        return await asyncio.wait_for(operation, _STORE_PATIENCE_SECONDS)
    except (UnavailableError, TimeoutError):
        return None
