"""The jobs that several views share. `Service` has a method for most."""

from copy import copy

from msgspec import Struct

from app.service.jobs import job
from app.service.subject import Subject
from compiler.execute.result import RunResult
from compiler.frontend.languages import language_named
from compiler.support.options import RunOptions, TargetName
from compiler.support.processor import processor_of
from compiler.targets import NATIVE_TARGET, with_pointers
from compiler.tools.debug.states import Answer, Question
from compiler.trace.manifest import Trace


class RunRequest(Struct, frozen=True, kw_only=True):
    stdin: str = ""
    options: RunOptions = RunOptions()
    target: TargetName | None = None  # None: the compilation's, or x86-64 for the native engine
    limits: dict[str, float] = {}  # those that the visitor lowered
    attempt: str = ""  # a native run is timed afresh for each value of this


class Explain(Struct, frozen=True):
    function: str
    stop_after: str | None = None
    target: TargetName | None = None


@job("run", runs=1)
def run_program(subject: Subject, run: RunRequest) -> RunResult:
    # A chosen processor's code is not swapped for x86-64's: the run is refused, with advice.
    swapped = run.options.engine == "native" and processor_of(subject.options).is_baseline
    target = NATIVE_TARGET if swapped else run.target
    if target:  # as when it is compiled, IR's own width overrules the one that was asked for
        language = language_named(subject.trace.manifest.language)
        target = with_pointers(target, language.pointer_bytes(subject.request.source))
    compilation = copy(subject.compilation(target))
    compilation.limits = subject.limits.lowered(run.limits)
    return compilation.run(run.stdin.encode(), run.options)


@job("states", runs=3)  # the runs of two stages, and a search of one
def debug(subject: Subject, question: Question) -> Answer:
    return subject.debugger.ask(question)


@job("target")
def compile_for(subject: Subject, target: TargetName) -> Trace:
    return subject.compilation(target).trace


@job("explain")
def explain_function(subject: Subject, wanted: Explain) -> Trace:
    options = subject.options.retargeted(wanted.target or subject.options.target)
    return subject.compile(options, explain=[wanted.function], stop_after=wanted.stop_after).trace
