"""Takes one compile or job through the queue and a worker, and says what went wrong with it."""

import secrets
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from app.errors import InvalidError, JobFailedError, UnavailableError
from app.limits import ServerLimits
from app.service import protocol
from app.service.client import current_client
from app.service.compiled import BEFORE_STAGES, Compiled, bundle
from app.service.handle import WorkerDiedError
from app.service.jobs import Job, P, R
from app.service.library_builder import LibraryBuilder
from app.service.pool import Pool
from app.service.queue import FairQueue, Pausable
from app.settings import Settings
from compiler.frontend.c.clang import MAIN_FILES
from compiler.support.diagnostics import Diagnostic
from compiler.trace.manifest import Failure, Manifest

_RUN_GRACE_SECONDS = 2  # a run ends itself at its limit, and then has a result to send


class Dispatcher:
    def __init__(self, settings: Settings) -> None:
        self.queue = FairQueue(
            settings.workers, settings.queue, settings.queue_per_client, settings.compile_bytes
        )
        self.pool = Pool(2 * settings.workers, settings.plugins)
        self.libraries = LibraryBuilder()

    async def compile(
        self, compiled: Compiled, limits: ServerLimits, on_change: Callable[[], None]
    ) -> None:
        """Fill in `compiled`. Whatever stops the worker, the stages that it sent are kept."""
        builder = _TraceBuilder(compiled, on_change)
        task = protocol.CompileTask(compiled.request, limits)

        async def work(attach: Callable[[Pausable], None]) -> protocol.Done | protocol.Failed:
            async with self.pool.worker(compiled.id, fresh=True) as worker:
                attach(worker)
                builder.begin()
                answer = await worker.perform(task, limits.compile_seconds, builder.add)
                self.pool.rehearsal = _rehearsal_after(compiled.manifest)
                return answer

        try:
            answer = await self.queue.run(
                current_client().id, compiled.id, work, on_wait=builder.wait
            )
        except TimeoutError:
            return builder.stop_at_limit(_out_of_time(limits.compile_seconds))
        except WorkerDiedError:
            return builder.fail("its worker process died")
        if isinstance(answer, protocol.Done):
            return builder.finish()
        if answer.refused:
            raise InvalidError(answer.message)
        if answer.out_of_memory:
            return builder.stop_at_limit(_out_of_memory(limits))
        return builder.fail(answer.message)

    async def job(
        self, key: str, compiled: Compiled, limits: ServerLimits, job: Job[P, R], parameter: P
    ) -> protocol.Done:
        seconds = limits.compile_seconds + job.runs * (limits.run_seconds + _RUN_GRACE_SECONDS)
        seconds += job.proves * limits.proof_seconds

        async def work(attach: Callable[[Pausable], None]) -> protocol.Done | protocol.Failed:
            async with self.pool.worker(compiled.id) as worker:
                attach(worker)
                load = None
                if not worker.loaded:
                    load = protocol.Load(compiled.request, limits, bundle(compiled.trace))
                encoded = msgspec.msgpack.encode(parameter)
                task = protocol.JobTask(job.function.__module__, job.name, encoded, load)
                return await worker.perform(task, seconds)

        try:
            answer = await self.queue.run(current_client().id, key, work, background=job.background)
        except TimeoutError:
            reason = _out_of_time(limits.compile_seconds)
            raise JobFailedError(f"`{job.name}` {reason}.", "compile_seconds") from None
        except WorkerDiedError:
            raise UnavailableError(f"The worker died during `{job.name}`. Try again.") from None
        if isinstance(answer, protocol.Done):
            return answer
        if answer.awaits:
            await self.libraries.wait_for(answer.awaits, compiled.id)
            return await self.job(key, compiled, limits, job, parameter)
        if answer.out_of_memory:
            raise JobFailedError(f"`{job.name}` {_out_of_memory(limits)}.", "compile_bytes")
        raise JobFailedError(
            answer.message
            if answer.refused
            else f"`{job.name}` failed, which is a bug in phiscope: {answer.message}"
        )

    async def disassemble(self, bitcode: bytes, limits: ServerLimits) -> str:
        key = f"bitcode:{secrets.token_hex(8)}"

        async def work(attach: Callable[[Pausable], None]) -> protocol.Done | protocol.Failed:
            async with self.pool.worker(key, fresh=True) as worker:
                attach(worker)
                task = protocol.BitcodeTask(bitcode, limits)
                return await worker.perform(task, limits.compile_seconds)

        try:
            answer = await self.queue.run(current_client().id, key, work)
        except TimeoutError:
            reason = _out_of_time(limits.compile_seconds)
            raise InvalidError(f"Reading the bitcode {reason}.", "compile_seconds") from None
        except WorkerDiedError:
            raise UnavailableError("The worker died while reading the bitcode.") from None
        if isinstance(answer, protocol.Done):
            return answer.result.decode()
        if answer.out_of_memory:
            raise InvalidError(f"Reading the bitcode {_out_of_memory(limits)}.", "compile_bytes")
        raise InvalidError(f"{answer.message[:1].upper()}{answer.message[1:]}.")


class _TraceBuilder:
    """Builds a compilation's trace from the stages that a worker sends as it goes."""

    def __init__(self, compiled: Compiled, on_change: Callable[[], None]) -> None:
        self._compiled, self._on_change = compiled, on_change
        self._chunks: dict[str, bytes] = {}
        compiled.trace.chunks = self._chunks
        self._running = BEFORE_STAGES
        self._latest = compiled.manifest  # of this attempt
        self._shown = 0  # the stages that an earlier attempt has shown

    def begin(self) -> None:
        self._running, self._shown = BEFORE_STAGES, len(self._compiled.manifest.stages)

    def wait(self, ahead: int | None) -> None:
        if ahead != self._compiled.ahead:
            self._compiled.ahead = ahead
            self._on_change()

    def add(self, progress: protocol.Began | protocol.Recorded) -> None:
        if isinstance(progress, protocol.Began):
            self._running = progress.key
            return
        self._chunks.update(progress.chunks)
        self._latest = replace(
            progress.head, stages=self._latest.stages[: progress.kept] + progress.stages
        )
        if len(self._latest.stages) >= self._shown:  # someone may be looking at those
            self._compiled.trace.manifest = self._latest
            self._on_change()

    def finish(self) -> None:
        self._compiled.trace.manifest = self._latest
        self._compiled.interruption = self._latest.failure

    def stop_at_limit(self, reason: str) -> None:
        self._compiled.interruption = Failure(self._running, reason)
        message = f"the compilation {reason}, and was stopped in `{self._running}`"
        self._compiled.manifest.diagnostics.append(Diagnostic(message))

    def fail(self, reason: str) -> None:
        self._compiled.interruption = self._compiled.manifest.failure = Failure(
            self._running, reason
        )


def _rehearsal_after(manifest: Manifest) -> protocol.Rehearsal:
    """The next compilation is most likely an edit of the last."""
    llvm_target = manifest.options.target if manifest.lane == "llvm" else None
    return protocol.Rehearsal(manifest.language in MAIN_FILES, llvm_target)


def _out_of_time(seconds: float) -> str:
    return f"took more than {seconds:g} s, the limit `compile_seconds`"


def _out_of_memory(limits: ServerLimits) -> str:
    return f"needed more than {limits.compile_bytes:,} bytes of memory, the limit `compile_bytes`"
