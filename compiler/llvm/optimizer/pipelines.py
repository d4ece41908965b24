"""Which of LLVM's passes run: a level's or the user's own, less those that are switched off."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.any_pipeline import run_pipeline
from compiler.llvm.bridge.process import LlvmError, Output, run, running
from compiler.llvm.dumps.dump_flags import Dumps
from compiler.llvm.processors import target_lines
from compiler.support.diagnostics import Diagnostic, UsageError, did_you_mean
from compiler.support.limits import Limits
from compiler.support.options import DEFAULT_OPTIONS, Options
from compiler.support.processor import baseline, processor_of
from compiler.targets import TARGETS

_LONGEST = 16_384  # `opt -print-pipeline-passes` spells -O3 out in about 5,000 characters
_PASS = re.compile(r"[\w.-]+", re.ASCII)
_PIPELINE = re.compile(r"[-\w.,;=<>()]*", re.ASCII)
_WITHOUT_COMMA = re.compile(r"[\w>)] (\w[-\w]*)")
# The confined runner would stop these too, but with an error that tells the user nothing.
_TOUCHES_FILES = re.compile(
    r"(?<![-\w])(?:dot-|view-|ctx-prof-|ir2vec|mir2vec|memprof-use|pgo-instr-use|sample-profile"
    r"|insert-gcov-profiling|function-import|extract-blocks|rewrite-symbols|dfsan"
    r"|inliner-ml-advisor|bb-sections-profile-reader|memprof-context-disambiguation)[-\w]*"
)
_UNPARSED = re.compile(r"unable to parse pass pipeline description '.*?': (.*)")
_LOOP_REDUCE = "Loop Strength Reduction"  # the code generator knows it only by this
_GATE = re.compile(rf"\nOptDisable: (?:NOT )?running pass ([\w.-]+|{_LOOP_REDUCE}) on ")
_FOR_SIZE = {"s": ["optsize"], "z": ["optsize", "minsize"]}  # clang marks every function so


def check_pipeline(options: Options, limits: Limits) -> None:
    """Raises UsageError. What only LLVM can tell is found when it runs."""
    pipeline, disabled = _pipeline(options), options.llvm_disable
    if len(pipeline) > _LONGEST:
        size = len(pipeline)
        raise UsageError(f"`llvm-pipeline` has {size} characters, over the limit of {_LONGEST}")
    if odd := _PIPELINE.sub("", pipeline):
        raise UsageError(f"`llvm-pipeline` cannot contain `{odd[0]}`")
    if apart := _WITHOUT_COMMA.search(" ".join(options.llvm_pipeline.split())):
        raise UsageError(f"`llvm-pipeline` needs a comma before `{apart[1][:80]}`")
    if refused := _TOUCHES_FILES.search(pipeline):
        raise UsageError(f"the pass `{refused[0]}` is refused: it reads or writes files")
    if len(disabled) > limits.passes:
        raise UsageError(f"{len(disabled)} passes are more than the pass limit of {limits.passes}")
    for name in disabled:
        if len(name) > 80 or not _PASS.fullmatch(name):
            raise UsageError(f"`llvm-disable` takes bare names of passes, not `{name[:80]}`")


def _pipeline(options: Options) -> str:
    """As typed, less the spaces and line breaks that `opt` would not take."""
    return "".join(options.llvm_pipeline.split())


def gate_flags(options: Options, *, listed: bool) -> list[str]:
    """LLVM names each pass that it could switch off only if it is to switch off at least one."""
    if not (listed or options.llvm_disable):
        return []
    names = ",".join(options.llvm_disable or ["no-pass"])
    names += f",{_LOOP_REDUCE}" * ("loop-reduce" in options.llvm_disable)
    return [f"-opt-disable={names}", "-opt-disable-enable-verbosity"]


def optional_passes(log: str) -> list[str]:
    """Those that `gate_flags` had LLVM name, in the order of their first runs."""
    names = _GATE.findall(f"\n{log}")
    return list(dict.fromkeys("loop-reduce" if name == _LOOP_REDUCE else name for name in names))


class Optimizing(NamedTuple):
    """The optimiser at work."""

    log: Iterable[str]  # as it is written: the dumps, and the names of the optional passes
    has_succeeded: Callable[[], bool]
    result: Callable[[], bytes]  # raises LlvmError


@contextmanager
def optimizing(text: str, options: Options, dumps: Dumps, limits: Limits) -> Iterator[Optimizing]:
    gate, level = gate_flags(options, listed=bool(dumps.flags)), options.opt
    if _pipeline(options) or not isinstance(level, int):
        output = _optimize_in_lld(text, options, [*gate, *dumps.flags], limits)
        yield Optimizing([output.log], lambda: True, lambda: output.result)
        return
    task = dumps.asked_of(tasks.optimize(text, processor_of(options), level, gate))
    with running(task) as (started,):
        yield Optimizing(started.follow_log(), started.has_succeeded, started.result)


def _optimize_in_lld(text: str, options: Options, flags: Sequence[str], limits: Limits) -> Output:
    processor, pipeline = processor_of(options), _pipeline(options)
    if not pipeline:
        pipeline = f"default<O{options.opt}>"
        flags = [*flags, *(f"-force-attribute={each}" for each in _FOR_SIZE[str(options.opt)])]
    try:
        return run_pipeline(text, pipeline, processor, flags, limits)
    except LlvmError as error:
        if "could not infer e_machine" in str(error) or "unknown file type" in str(error):
            what = f"-Os, -Oz and `llvm-pipeline` do not work for {processor.architecture}"
            raise UsageError(f"{what}: choose a level from -O0 to -O3") from None
        if needy := re.search(r"(\w+) requires MemorySSA", str(error)):
            name = needy[1].lower()
            raise UsageError(f"`{name}` needs MemorySSA: write `loop-mssa({name})`") from None
        if unparsed := _UNPARSED.search(str(error)):
            raise UsageError(f"`llvm-pipeline` cannot be read: {_explained(unparsed[1])}") from None
        raise


def _explained(complaint: str) -> str:
    unknown = re.match(r"unknown (?:\w+ )?(?:pass|pipeline)(?: name)? '([\w.-]+)", complaint)
    hint = ""
    if unknown and _is_a_pass(unknown[1]):
        hint = "it works on another unit: nest it in `module(…)`, `function(…)` or `loop(…)`"
    elif unknown:
        hint = did_you_mean(unknown[1], _usual_passes())
    return re.sub(r"'([^']*)'", r"`\1`", complaint[:300]) + f"; {hint}" * bool(hint)


def _sample() -> str:
    loop = "define void @f() {\n  br label %l\nl:\n  br label %l\n}\n"
    return target_lines(processor_of(DEFAULT_OPTIONS)) + loop


def _usual_passes() -> list[str]:
    flags = gate_flags(DEFAULT_OPTIONS, listed=True)
    (output,) = run(tasks.optimize(_sample(), processor_of(DEFAULT_OPTIONS), 3, flags))
    return optional_passes(output.log)


def _is_a_pass(name: str) -> bool:
    if _TOUCHES_FILES.match(name):
        return True
    try:
        run_pipeline(_sample(), name, processor_of(DEFAULT_OPTIONS), (), Limits())
    except LlvmError as error:
        return not _UNPARSED.search(str(error))
    return True


def check_disabled(options: Options, optional: Sequence[str]) -> list[Diagnostic]:
    """LLVM says nothing of a name that matches no pass. A misspelt one raises UsageError."""
    idle = [name for name in options.llvm_disable if name not in optional]
    for name in idle[:8]:  # each takes a run of lld
        if not _is_a_pass(name) and not _is_usual_in_code_generation(name, options):
            known = [*optional, *_usual_passes()]
            hint = did_you_mean(name, known) or f"this compilation has: {', '.join(optional)}"
            raise UsageError(f"LLVM has no pass `{name}`; {hint}")
    message = "`{}` was not switched off: it did not run here, or LLVM requires it"
    return [Diagnostic(message.format(name), severity="notice") for name in idle]


def _is_usual_in_code_generation(name: str, options: Options) -> bool:
    """For any target, since a view of another target has the same options."""
    flags = gate_flags(DEFAULT_OPTIONS, listed=True)
    processors = {processor_of(options), *map(baseline, TARGETS)}
    text = "define void @f() {\n  ret void\n}\n"
    outputs = run(*(tasks.emit_assembly(target_lines(p) + text, p, 3, flags) for p in processors))
    return any(name in optional_passes(output.log) for output in outputs)
