"""Compiling a program, and running what came of it."""

import gc
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from compiler import llvm, pipeline
from compiler.driver.context import Context
from compiler.driver.stages import StageError, StopRequestedError
from compiler.execute.engines import execute, unused_model_notices
from compiler.execute.interpreter import interpret
from compiler.execute.result import RunResult
from compiler.execute.supervisor import Streams
from compiler.frontend.dump.modules import last_module, limits_for_stages, unreadable_stage
from compiler.frontend.front_end import FrontEnd
from compiler.frontend.languages import (
    LANGUAGES,
    LLVM_IR,
    detect_language,
    is_assembly,
    language_named,
)
from compiler.frontend.llvm_ir.restore import restore_module, uses_va_list
from compiler.frontend.source_map import IrText
from compiler.ir.nodes import Module
from compiler.link.executable import Executable
from compiler.link.objects import ObjectCode
from compiler.runtime.linking import link_program
from compiler.runtime.listing import record_runtime
from compiler.support.diagnostics import (
    START,
    CannotRunError,
    Diagnostic,
    SourceError,
    UnsupportedError,
    UsageError,
)
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import (
    DEFAULT_OPTIONS,
    DEFAULT_RUN,
    LanguageName,
    Options,
    RunOptions,
    as_llvm_sees,
    ignored_options,
)
from compiler.support.source import check_size, clean_source, is_bitcode
from compiler.targets import NATIVE_TARGET, TARGETS, beside, same_pointers, with_pointers
from compiler.trace.manifest import Failure, Manifest, Phase, Trace
from compiler.trace.recorder import Recorder

_RECURSION_LIMIT = 30_000  # the nesting limit's worth of the front end's recursion, with room

# Compiles the same program again, untraced, with other options, and with or without a back end.
_Again = Callable[[Options, bool], "Compilation"]


class Compilation:
    """What `compile` gives back, whether or not the program was right."""

    def __init__(self, manifest: Manifest, limits: Limits, again: _Again) -> None:
        self.trace = Trace(manifest, {})
        self.limits = limits
        self.module: Module | None = None  # as the last IR stage left it
        self.code: ObjectCode | None = None
        self._again = again
        self._error: Exception | None = None
        self._executable: Executable | None = None

    @property
    def ok(self) -> bool:
        return self.trace.manifest.ok

    @property
    def options(self) -> Options:
        return self.trace.manifest.options

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.trace.manifest.diagnostics

    @property
    def failure(self) -> Failure | None:
        """The stage that broke, if one did."""
        return self.trace.manifest.failure

    def check(self) -> "Compilation":
        """Raise what stopped the compilation, if anything did."""
        if self._error:
            raise self._error
        return self

    def executable(self) -> Executable:
        """The linked program. Raises CannotRunError if it lacks `main` or a symbol."""
        if self._executable is None and self.check().trace.manifest.lane == "dump":
            last = self._again(self.options, True)
            self.code, self._executable = last.code, last.executable()
        if self._executable is None:
            target = TARGETS[self.options.target]
            if self.module and self.module.layout.pointer_bytes != target.pointer_bytes:
                raise CannotRunError(
                    "this module has 32-bit pointers, so it runs only for riscv32, or on `interp`"
                )
            if self.code is None:
                raise CannotRunError("the compilation was stopped before it made machine code")
            self._executable = link_program(self.code)
        return self._executable

    def optimized_module(self) -> Module:
        """The IR before any of it was lowered for a target, or where the compilation stopped."""
        if self.check().trace.manifest.lane == "dump":
            return self._again(self.options, False).optimized_module()
        if self.trace.manifest.lane == "llvm":
            raise CannotRunError(
                "LLVM's pipeline runs only as machine code: choose `sim` or `native`"
            )
        module = self.module if self.code is None else self._again(self.options, False).module
        if module is None:
            raise CannotRunError("the compilation was stopped before it made any IR")
        return module

    def run(self, stdin: bytes | Streams = b"", options: RunOptions = DEFAULT_RUN) -> RunResult:
        """`native` runs x86-64 code, whatever the target was. A fault is a result, not an error."""
        options.check()
        limit = self.limits.stdin_bytes
        if isinstance(stdin, bytes) and len(stdin) > limit:
            raise UsageError(
                f"the input has {len(stdin)} bytes, over the input limit of {limit} bytes"
            )
        if options.engine != "sim" and is_assembly(self.trace.manifest.language):
            self.check()
            raise CannotRunError(f"RISC-V assembly runs only on `sim`, not on `{options.engine}`")
        if options.engine == "interp":
            result = interpret(self.optimized_module(), stdin, self.limits, options)
            result.notices += unused_model_notices(options, result)
            return result
        if options.engine == "native" and self.options.target != NATIVE_TARGET:
            self.check()
            if self.code and "native" in self.code.refusals:
                raise CannotRunError(self.code.refusals["native"])
            native = self._again(self.options.retargeted(NATIVE_TARGET), True)
            return native.run(stdin, options)
        return execute(self.executable(), stdin, options, self.limits)

    def _translate(
        self, program: Module | IrText, passes: tuple[pipeline.Row, ...], ctx: Context, lower: bool
    ) -> None:
        self.module = program if isinstance(program, Module) else None
        if self.trace.manifest.lane == "llvm":
            ctx.diagnostics += _ignored_by_llvm(ctx.options)
            if lower:
                self.code = llvm.compile_with_llvm(program, ctx)
        elif self.module:
            pipeline.run(passes, pipeline.Unit(self.module, ctx))
            if lower:
                self._lower(ctx)

    def _assemble(self, text: str, ctx: Context) -> None:
        manifest = self.trace.manifest
        manifest.lane, manifest.only_target = "own", True
        self.code = pipeline.assemble(LANGUAGES[manifest.language].assembler, text, ctx)
        manifest.options = ctx.options = replace(ctx.options, target=self.code.target)

    def _lower(self, ctx: Context, after: Phase = "optimize") -> None:
        assert self.module
        self.code = pipeline.generate(self.module, ctx, after)

    @contextmanager
    def _driving(self, ctx: Context) -> Iterator[None]:
        """Turn whatever ends the body into the manifest's diagnostics or failure."""
        manifest = self.trace.manifest
        ctx.diagnostics = manifest.diagnostics
        if ctx.recorder:
            self.trace = ctx.recorder.trace
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        collecting = gc.isenabled()
        gc.disable()  # the IR is one large cycle that Python would walk again and again
        try:
            yield
            ctx.check_stop_was_reached()
        except StopRequestedError:
            pass
        except SourceError as error:
            manifest.diagnostics += error.diagnostics
            manifest.invalid_input, self._error = ctx.invalid_input, error
        except StageError as error:
            manifest.failure, self._error = error.failure, error
        finally:
            if collecting:
                gc.enable()


def compile(
    source: str | bytes,
    options: Options = DEFAULT_OPTIONS,
    *,
    language: LanguageName | None = None,
    limits: Limits = DEFAULT_LIMITS,
    trace: bool = True,
    lower: bool = True,
    llvm_passes: bool = True,
    stop_after: str | None = None,
    explain: Collection[str] = (),
    on_start: Callable[[str], None] | None = None,
    on_stage: Callable[[Trace], None] | None = None,
    on_work: Callable[[str], None] | None = None,
) -> Compilation:
    """Compile a program. A fault in the text is a diagnostic; only bad options raise.

    `trace=False` records nothing, and `lower=False` stops after the optimiser. `llvm_passes=False`
    leaves LLVM's machine passes out of the trace. `explain` names the functions whose algorithms
    are recorded step by step. `on_start` hears each stage's key before it runs, and `on_stage`
    gets the trace after it. LLVM does the work of many stages at once, ahead of them all:
    `on_work` hears `llvm-optimizer` or `llvm-codegen` before that, and `clang` before clang runs.
    """
    text, unreadable = _text_of(source, limits)
    language = LLVM_IR.name if is_bitcode(source) else language
    language = language_named(language or detect_language(text)).name
    is_log = LANGUAGES[language].is_log  # whose stages are all that there is to run
    if is_log:
        options = as_llvm_sees(replace(options, lane="own", opt=options.own_level))
    passes = pipeline.choose_passes(options, limits)
    pointer_bytes = LANGUAGES[language].pointer_bytes(text)
    options, notices = _fit_target(options, pointer_bytes)
    if options.lane == "llvm":
        llvm.check_options(options, limits)
    manifest = Manifest(language=language, options=options, lane=options.lane)
    manifest.diagnostics += notices
    manifest.only_target = with_pointers(beside(options.target), pointer_bytes) == options.target
    recorder = Recorder(manifest, on_stage) if trace or is_log else None
    ctx = Context(
        options,
        limits,
        recorder,
        stop_after=stop_after,
        explain=explain,
        on_start=on_start,
        on_work=on_work,
        llvm_passes=llvm_passes,
    )
    if unreadable:
        result = Compilation(manifest, limits, lambda *_: result)
        with result._driving(ctx):
            raise unreadable
        return result
    return _replay(text, manifest, ctx) if is_log else _compile(text, manifest, passes, ctx, lower)


def _text_of(source: str | bytes, limits: Limits) -> tuple[str, SourceError | None]:
    if isinstance(source, str) or not is_bitcode(source):
        return clean_source(source), None
    try:
        return llvm.disassemble(source, limits), None
    except SourceError as error:
        return "", error


def _replay(log: str, manifest: Manifest, ctx: Context) -> Compilation:
    """Nothing is compiled until it is run. Then the last module is, with no pass of ours."""

    def again(options: Options, lower: bool) -> Compilation:
        key, text = last_module(result.trace)
        how = partial(compile, text, language=LLVM_IR.name, trace=False, lower=lower)
        limits = limits_for_stages(ctx.limits)
        last = how(replace(options, passes=()), limits=limits)
        if last.trace.manifest.lane == "llvm":  # which would optimise it further
            last = how(Options(target=options.target, lane="llvm", opt=0), limits=limits)
        if isinstance(last._error, SourceError):
            raise unreadable_stage(key, last._error)
        return last

    manifest.lane, manifest.only_target = "dump", True
    result = Compilation(manifest, ctx.limits, again)
    with result._driving(ctx):
        check_size(log, ctx.limits, LANGUAGES[manifest.language].size_limit)
        llvm.replay(log, ctx)
    return result


def _fit_target(options: Options, pointer_bytes: int | None) -> tuple[Options, list[Diagnostic]]:
    target = with_pointers(options.target, pointer_bytes)
    if target == options.target or (options.lane == "llvm" and options.triple):
        return options, []
    bits = 8 * TARGETS[target].pointer_bytes
    message = f"this module has {bits}-bit pointers, so it is compiled for {target}"
    return replace(options, target=target), [Diagnostic(message, severity="notice")]


def _compile(
    text: str, manifest: Manifest, passes: tuple[pipeline.Row, ...], ctx: Context, lower: bool
) -> Compilation:
    language, options, limits = manifest.language, ctx.options, ctx.limits

    def again(options: Options, lower: bool) -> Compilation:
        manifest = Manifest(language=language, options=options, lane=options.lane)
        return _compile(text, manifest, passes, Context(options, limits), lower)

    result = Compilation(manifest, limits, again)
    with result._driving(ctx):
        check_size(text, limits)
        ctx.diagnostics += llvm.unused_options(options)
        if LANGUAGES[language].is_llvm_ir:
            ctx.diagnostics += llvm.offers_for(text, options)
        if front_end := LANGUAGES[language].front_end:
            result._translate(_read(front_end(text, ctx), manifest), passes, ctx, lower)
        else:
            result._assemble(text, ctx)
        if options.show_runtime and result.code and ctx.recorder:
            record_runtime(result.trace, ctx)
    if result.module is None:
        result.module = ctx.module
    return result


def _read(front_end: FrontEnd, manifest: Manifest) -> Module | IrText:
    """Our own IR, or else text for LLVM's pipeline."""
    try:
        module = pipeline.read(front_end)
    except UnsupportedError as error:
        if not front_end.llvm_input:
            raise
        reason = error.diagnostics[0]
        made_by_clang = front_end.llvm_input.source_map is not None
        where = "" if made_by_clang and reason.span == START else f"line {reason.span.line}: "
        message = f"{where}{reason.message}, so this module takes LLVM's pipeline"
        front_end.ctx.diagnostics.append(Diagnostic(message, reason.span, "notice"))
        manifest.lane = "llvm"
        return front_end.llvm_input
    return (manifest.lane == "llvm" and front_end.llvm_input) or module


def _ignored_by_llvm(options: Options) -> list[Diagnostic]:
    message = "the option `{}` is ignored: LLVM's pipeline has LLVM's own passes and back end"
    names = ignored_options(options, "llvm")
    return [Diagnostic(message.format(name.replace("_", "-")), severity="notice") for name in names]


def resume(
    recorded: Trace,
    key: str,
    options: Options | None = None,
    *,
    limits: Limits = DEFAULT_LIMITS,
    trace: bool = True,
    lower: bool = True,
    stop_after: str | None = None,
    explain: Collection[str] = (),
    skip: Collection[str] = (),
    edit: Callable[[Module], None] | None = None,
    on_start: Callable[[str], None] | None = None,
    on_stage: Callable[[Trace], None] | None = None,
) -> Compilation:
    """Go on from a recorded IR stage, with the same ids, and without the optimiser's later passes.

    The new trace starts with that stage. `skip` names optional stages of the back end to leave
    out, and `edit` may change the module first. A stage of LLVM's pipeline can only be taken to
    machine code as it is, with `trace=False`.
    """
    options = options or recorded.manifest.options
    start = recorded.manifest.stage(key)
    if recorded.manifest.lane == "llvm":
        if trace or edit or options != recorded.manifest.options or not lower:
            raise UsageError("a stage of LLVM's pipeline cannot be taken up by our own")
        return _resume_in_llvm(recorded, key, limits)
    if options.target != recorded.manifest.options.target and uses_va_list(recorded, key):
        raise UsageError("this stage uses one target's `va_list`, so it cannot go on for another")
    if not same_pointers(options.target, recorded.manifest.options.target):
        raise UsageError(f"this stage's pointers have another size than {options.target}'s")

    def again(options: Options, lower: bool) -> Compilation:
        return resume(
            recorded, key, options, limits=limits, trace=False, lower=lower, skip=skip, edit=edit
        )

    manifest = Manifest(language=recorded.manifest.language, options=options)
    recorder = Recorder(manifest, on_stage) if trace else None
    ctx = Context(
        options,
        limits,
        recorder,
        stop_after=stop_after,
        explain=explain,
        on_start=on_start,
        skip=skip,
    )
    earlier = recorded.manifest.stages[: recorded.manifest.stages.index(start)]
    ctx.count_stages(stage.name for stage in earlier)
    result = Compilation(manifest, limits, again)
    with result._driving(ctx):
        result.module = module = restore_module(recorded, key)
        if edit:
            edit(module)
        with ctx.ir_stage(start.name, start.phase, module):
            pass
        if lower:
            result._lower(ctx, start.phase)
    return result


def _resume_in_llvm(recorded: Trace, key: str, limits: Limits) -> Compilation:
    def again(_options: Options, _lower: bool) -> Compilation:
        raise CannotRunError("a stage of LLVM's pipeline runs only on its own target")

    options = recorded.manifest.options
    manifest = Manifest(language=recorded.manifest.language, options=options, lane="llvm")
    result = Compilation(manifest, limits, again)
    result.code = llvm.code_at_stage(recorded, key)
    return result
