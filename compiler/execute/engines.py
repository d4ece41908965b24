"""Chooses an engine, and falls back to the simulator where native code cannot be confined."""

from msgspec.structs import replace

from compiler.execute.ending import globals_message, limit_message
from compiler.execute.native import NoSandboxError, run_native
from compiler.execute.processors import ADDRESS_SPACES
from compiler.execute.result import FAULT_STATUS, RunResult
from compiler.execute.sim import simulate
from compiler.execute.supervisor import Streams
from compiler.execute.watch import Watcher
from compiler.link.executable import Executable
from compiler.link.host import Host
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import DEFAULT_RUN, RunOptions
from compiler.targets import TARGETS


def execute(
    executable: Executable,
    stdin: bytes | Streams,
    options: RunOptions,
    limits: Limits = DEFAULT_LIMITS,
    watcher: Watcher | None = None,
) -> RunResult:
    """Run on `sim` or `native`. A watcher needs the simulator, whatever the options say."""
    limits = within_address_space(limits, executable)
    if refusal := _exceeded_limit(executable, stdin, limits):
        return RunResult(
            outcome="limit", exit_code=FAULT_STATUS, engine=options.engine, message=refusal
        )
    host = host_for(executable, options, limits)._replace(watched=watcher is not None)
    notices = _about_threads(executable)
    if options.engine == "native" and not watcher:
        executable.check_engine("native")
        try:
            result = run_native(executable, stdin, host, limits)
        except NoSandboxError as reason:
            notices.append(f"This ran on the simulator, not natively: {reason}.")
        else:
            result.notices += notices + unused_model_notices(options, result)
            return result
    result = simulate(executable, stdin, host, limits, watcher, options)
    result.notices += notices + unused_model_notices(options, result)
    return result


def within_address_space(limits: Limits, executable: Executable) -> Limits:
    largest = ADDRESS_SPACES[TARGETS[executable.target].word_bytes].largest_area
    stack, heap = min(limits.stack_bytes, largest), min(limits.heap_bytes, largest)
    return replace(limits, stack_bytes=stack, heap_bytes=heap)


def host_for(executable: Executable, options: RunOptions, limits: Limits) -> Host:
    return Host(
        gc_stress=options.gc_stress,
        heap_limit=heap_limit(options, limits, executable.global_bytes),
        stack_bytes=max(limits.stack_bytes // 16, 1) * 16,
    )


def heap_limit(options: RunOptions, limits: Limits, global_bytes: int) -> int:
    """The memory limit less the size of the globals, or the options' limit if that is lower."""
    room = limits.heap_bytes - global_bytes
    return min(options.heap_limit or room, room)


def unused_model_notices(options: RunOptions, result: RunResult) -> list[str]:
    if options.cost_model == DEFAULT_RUN.cost_model or result.model or result.cycles is not None:
        return []
    why = "only the simulator counts" if result.engine != "sim" else "only RISC-V code has cycles"
    return [f"The cost model `{options.cost_model}` was not used: {why}."]


def _about_threads(executable: Executable) -> list[str]:
    """Few programs check these results, and so they go wrong later, far from the cause."""
    linked = {name for _, _, name in executable.library.functions} if executable.library else ()
    return [
        f"A program has one thread and one process here, so `{name}` always fails."
        for name in ("pthread_create", "fork")
        if name in linked
    ]


def _exceeded_limit(executable: Executable, stdin: bytes | Streams, limits: Limits) -> str:
    if isinstance(stdin, bytes) and len(stdin) > limits.stdin_bytes:
        return limit_message("stdin_bytes", limits)
    if executable.global_bytes > limits.heap_bytes:
        return globals_message(executable.global_bytes, limits)
    return ""
