"""Runs an executable of any target on Unicorn, in a throw-away child, and counts exactly."""

import os
import signal
import threading
from collections.abc import Callable

import msgspec

from compiler.execute.caches.model import compile_hooks
from compiler.execute.convention import Checker, checker_object
from compiler.execute.convention.notices import Breach, add_breaches
from compiler.execute.counter import Counter, Counts, hook_code
from compiler.execute.ending import Fault, conclude
from compiler.execute.machine import SimulatedMachine
from compiler.execute.processors import Processor, processor_of
from compiler.execute.result import RunResult
from compiler.execute.supervisor import Streams, supervise
from compiler.execute.watch import Watcher
from compiler.link.executable import Executable
from compiler.link.host import Host
from compiler.link.objects import CodeRow
from compiler.support.isolation import seccomp
from compiler.support.isolation.child import RAISED, lift_memory_limit, write_all
from compiler.support.limits import Limits
from compiler.support.options import DEFAULT_RUN, RunOptions


class _Report(msgspec.Struct):
    ending: Fault | int
    host: Host
    counts: Counts
    watched: bytes | None
    last_call: CodeRow | None
    read_clock: bool
    breaches: list[Breach] = []


def simulate(
    executable: Executable,
    stdin: bytes | Streams,
    host: Host,
    limits: Limits,
    watcher: Watcher | None = None,
    options: RunOptions = DEFAULT_RUN,
) -> RunResult:
    executable.check_engine("sim")
    # The parent loads and makes these, so that it is done once and not in every child.
    processor = processor_of(executable.target)
    confinement = seccomp.compute_filter()
    hook_code()
    if options.cost_model == "caches":
        compile_hooks()
    if executable.convention:
        checker_object()
    transcript = supervise(
        lambda: _run(executable, processor, host, watcher, options, confinement), stdin, limits
    )
    if transcript.status == RAISED:
        raise RuntimeError(f"the simulator failed: {transcript.stderr.decode(errors='replace')}")
    if transcript.status:
        lost = Fault(cause="killed", number=-transcript.status)
        return conclude(executable, "sim", transcript, None, lost)
    report = msgspec.msgpack.decode(transcript.report, type=_Report)
    result = conclude(executable, "sim", transcript, report.host, report.ending, report.last_call)
    add_breaches(result, report.breaches, executable)
    figures = msgspec.structs.asdict(report.counts)
    return msgspec.structs.replace(
        result, watched=report.watched, read_clock=report.read_clock, **figures
    )


def _run(
    executable: Executable,
    processor: Processor,
    host: Host,
    watcher: Watcher | None,
    options: RunOptions,
    confinement: bytes | None,
) -> None:
    """In the child."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    os.nice(5)  # an endless loop must not slow other people's compilations
    lift_memory_limit()
    counter = Counter(executable, processor, options)
    machine = SimulatedMachine(executable, processor, host)
    counter.attach(machine)
    checker = Checker(executable, host.stack_bytes) if executable.convention else None
    if checker:
        machine.on_instruction(checker.hook, checker.state)
    for address, callback in watcher.breakpoints().items() if watcher else ():
        machine.on_reaching(address, callback)
    confine = seccomp.installer(confinement) if confinement else lambda: False
    on_alarm(machine.stop, confine)
    confine()
    ending = machine.run()
    if isinstance(ending, Fault):
        counter.cut_short(ending.pc)
    final = machine.host()
    write_all(1, machine.pending_output(final))
    watched = watcher.report(machine) if watcher else None
    report = _Report(
        ending, final, counter.counts(), watched, counter.last_call(), machine.kernel.read_clock
    )
    report.breaches = checker.breaches() if checker else []
    write_all(3, msgspec.msgpack.encode(report))


def on_alarm(action: Callable[[], None], confine: Callable[[], object]) -> None:
    """Python runs no signal handler while Unicorn has the main thread, so another thread waits.

    It shares the program's memory, so it is confined before this returns.
    """
    confined = threading.Event()

    def wait() -> None:
        confine()
        confined.set()
        while True:
            signal.sigwait([signal.SIGALRM])
            action()

    threading.stack_size(1 << 18)
    threading.Thread(target=wait, daemon=True).start()
    confined.wait()
