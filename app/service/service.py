"""How routes and views reach the compiler.

Anything is looked for in this process's cache, then in the store, and only then computed. So a
replica holds nothing but caches, and what a link has pinned is never computed again.
"""

import asyncio
import dataclasses
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing

import msgspec

import compiler
from app.errors import ForbiddenError, GoneError, InvalidError, UnavailableError
from app.limits import ServerLimits
from app.service.cache import byte_cache
from app.service.client import current_client
from app.service.compiled import Compiled, CompileRequest, digest, unbundle
from app.service.dispatch import Dispatcher
from app.service.jobs import Job, P, R
from app.service.protocol import Done
from app.service.result_cache import ResultCache
from app.service.single_flight import Flight, SingleFlight
from app.service.standard_jobs import (
    Explain,
    RunRequest,
    compile_for,
    explain_function,
    run_program,
)
from app.settings import Settings
from app.store.results import Result, Results
from compiler.execute.result import RunResult
from compiler.frontend.languages import DEFAULT_LANGUAGE
from compiler.support.options import TargetName
from compiler.support.source import clean_source
from compiler.trace.manifest import Manifest, Trace

_BYTES_PER_MANIFEST_ENTRY = 200


class Service:
    def __init__(self, settings: Settings, store: Results) -> None:
        self.limits = settings.limits
        self.version = compiler.version()
        self.dispatcher = Dispatcher(settings)
        self._results = ResultCache(store, settings.cache_bytes * 3 // 8)
        self._compiled = byte_cache(settings.cache_bytes // 2, _size_in_memory)
        self._compiling: SingleFlight[Compiled] = SingleFlight()
        self._loading: SingleFlight[Compiled | CompileRequest] = SingleFlight()
        self._working: SingleFlight[Done] = SingleFlight()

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
        known = self._compiled.get(id_)
        if known and not known.interruption:
            await self._results.keep_request(id_, self.version, request)
            yield _record_use(known)
            return
        self._check_may_compile()
        with self._compiling.join(id_, lambda f: self._compile(f, id_, request, limits)) as flight:
            self._share_turn(id_)
            # Before its id is out, every replica must be able to answer for it.
            await self._results.keep_request(id_, self.version, request)
            while not flight.task.done():
                changed = flight.changed
                if flight.latest and not flight.latest.done:
                    yield flight.latest
                await changed.wait()
            yield _record_use(flight.task.result())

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
        return _record_use(found)

    async def open_for_link(self, id_: str) -> Compiled:
        """For a link. An interrupted compilation may be bad luck, so it is tried once more."""
        compiled = await self.open(id_)
        if compiled.ok or compiled.reproduced or compiled.version != self.version:
            return compiled
        if not compiled.interruption and id_ == digest(self.version, compiled.request):
            return compiled  # the program has errors
        again = await self.compile(compiled.request)
        if not again.interruption or again.reproduced:
            return again
        raise UnavailableError(
            f"No link was made, since the compilation was stopped in `{again.interruption.stage}` "
            f"and another try may get further: {again.interruption.message}."
        )

    async def request_of(self, id_: str) -> CompileRequest:
        """The request behind an id, even one of another compiler version. It never compiles."""
        if compiled := self._compiled.get(id_):
            return compiled.request
        stored = await self._results.find_request(id_)
        return msgspec.json.decode(stored.request, type=CompileRequest)

    async def job(self, compiled: Compiled, job: Job[P, R], parameter: P, attempt: str = "") -> R:
        """Equal jobs share one result, unless it is provisional, as when a run met its time limit.

        A quieter machine might do better, so such a result is only kept for its `attempt`.
        """
        compiled = self.settle(compiled if compiled.done else await self.open(compiled.id))
        key, attempt_key = _result_keys(compiled, job, parameter, attempt)
        result = await self._results.find_result([key, attempt_key])
        if result is None:
            done = await self._work(key, compiled, job, parameter)
            result = Result(attempt_key if done.provisional else key, compiled.id, done.result)
            self._results.keep_result(result)
        await self._results.note_shown(result)
        return job.decode(result.data)

    async def peek(
        self,
        compiled: Compiled,
        job: Job[P, R],
        parameter: P,
        attempt: str = "",
        *,
        in_store: bool = True,
    ) -> R | None:
        """A job's result if it is there already. Without `in_store`, only memory is searched."""
        keys = _result_keys(self.settle(compiled), job, parameter, attempt)
        result = await self._results.find_result(keys, in_store=in_store)
        if result is None:
            return None
        await self._results.note_shown(result)
        return job.decode(result.data)

    async def run(self, compiled: Compiled, run: RunRequest, attempt: str = "") -> RunResult:
        limits = self.limits_of(compiled.request).lowered(run.limits)
        limits.check_size("stdin_bytes", "Standard input", run.stdin)
        if run.options.heap_limit:
            limits.check_lowers("heap_bytes", run.options.heap_limit)
        return await self.job(compiled, run_program, run, attempt)

    async def for_target(self, compiled: Compiled, target: TargetName) -> Trace:
        """A trace that ends in this target's `asm`. For the other target it may start late."""
        if target == compiled.manifest.options.target:
            return (await self.open(compiled.id)).trace
        return await self.job(compiled, compile_for, target)

    async def explain(
        self, compiled: Compiled, function: str, stop_after: str | None = None
    ) -> Trace:
        """The trace again, with this function's step-by-step attachments."""
        return await self.job(compiled, explain_function, Explain(function, stop_after))

    async def disassemble(self, bitcode: bytes, limits: ServerLimits | None = None) -> str:
        self._check_may_compile()
        return await self.dispatcher.disassemble(bitcode, limits or self.limits)

    def settle(self, compiled: Compiled) -> Compiled:
        """Give an interrupted compilation its own id, so that a retry cannot replace it."""
        if not compiled.interruption:
            return compiled
        id_ = digest(compiled.id, compiled.manifest)
        return self._keep(dataclasses.replace(compiled, id=id_, interruption=None))

    def limits_of(self, request: CompileRequest) -> ServerLimits:
        """The server's limits may have been lowered since a stored request was checked."""
        requested = request.limits.items()
        return self.limits.lowered({n: min(v, getattr(self.limits, n)) for n, v in requested})

    def _check(self, request: CompileRequest) -> ServerLimits:
        limits = self.limits.lowered(request.limits)
        limits.check_source(clean_source(request.source), request.language)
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

    def _share_turn(self, key: str) -> None:
        # Not at once: a flight that has only just been made is not in the queue yet.
        asyncio.get_running_loop().call_soon(self.dispatcher.queue.share, current_client().id, key)

    async def _compile(
        self, flight: Flight[Compiled], id_: str, request: CompileRequest, limits: ServerLimits
    ) -> Compiled:
        manifest = Manifest(language=request.language or DEFAULT_LANGUAGE, options=request.options)
        compiled = Compiled(id_, request, self.version, Trace(manifest, {}))
        await self.dispatcher.compile(compiled, limits, lambda: flight.report(compiled))
        compiled.done = True
        compiled.reproduced = compiled.repeats(self._compiled.get(id_))
        return self._keep(compiled)

    async def _load(self, id_: str) -> Compiled | CompileRequest:
        """The pinned compilation, or else the request to compile."""
        stored, trace = await self._results.find_pinned(id_)
        request = msgspec.json.decode(stored.request, type=CompileRequest)
        if trace is None:
            self._check_current(stored.version)
            return request
        return self._keep(Compiled(id_, request, stored.version, unbundle(trace), done=True))

    async def _work(self, key: str, compiled: Compiled, job: Job[P, R], parameter: P) -> Done:
        if job.compiles:
            self._check_current(compiled.version)
        if (job.compiles or job.runs or job.proves) and key not in self._working:
            self._check_may_compile()
        limits = self.limits_of(compiled.request)
        with self._working.join(
            key, lambda _: self.dispatcher.job(key, compiled, limits, job, parameter)
        ) as flight:
            self._share_turn(key)
            return await flight.result()

    def _keep(self, compiled: Compiled) -> Compiled:
        self._compiled[compiled.id] = compiled
        return compiled


def _size_in_memory(compiled: Compiled) -> int:
    manifest = compiled.manifest
    entries = sum(len(stage.functions) + 5 for stage in manifest.stages) + len(manifest.diagnostics)
    texts = (compiled.request.source, *(each.message for each in manifest.diagnostics))
    contents = sum(map(sys.getsizeof, (*texts, *compiled.trace.chunks.values())))
    return contents + entries * _BYTES_PER_MANIFEST_ENTRY


def _result_keys(compiled: Compiled, job: Job[P, R], parameter: P, attempt: str) -> tuple[str, str]:
    """For a final result, and for a provisional one."""
    key = digest(compiled.id, job.name, parameter)
    return key, digest(key, attempt)


def _record_use(compiled: Compiled) -> Compiled:
    if usage := current_client().usage:
        usage.compilations[compiled.id] = compiled
    return compiled
