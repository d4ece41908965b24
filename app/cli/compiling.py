"""check, build and run."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace
from typer import Exit, Option

import compiler
from app.cli.cost_flags import with_cost_model
from app.cli.flags import Choices, File, with_choices
from app.cli.report import Source, read_input, read_source, require_success, say, write_file
from app.rendering.names import demangle_all, find_function
from compiler.execute.result import RunResult
from compiler.execute.supervisor import Streams
from compiler.frontend.languages import LANGUAGES, is_assembly, with_target_given
from compiler.link.stackmaps import format_stackmaps
from compiler.support.diagnostics import CannotRunError, UsageError
from compiler.support.options import Engine, RunOptions
from compiler.targets import NATIVE_TARGET, TARGETS
from compiler.tools.call_assembly import call_assembly
from compiler.tools.deleted_loops import deleted_loop_notices
from compiler.trace.chunks import unpack
from compiler.trace.manifest import Trace

Emit = Literal["ir", "asm", "elf", "trace", "stackmaps", "remarks"]

_SHORT_SOURCE = 8192


def compile_source(source: Source, choices: Choices, **how: Any) -> "compiler.Compilation":
    options = choices.options
    if choices.target_given:
        options = with_target_given(options, source.language)
    return compiler.compile(
        source.text, options, language=source.language, limits=choices.limits, **how
    )


def ir_function(name: str, trace: Trace) -> str:
    """The symbol for a name on the command line. A generic function has only its instances."""
    manifest = trace.manifest
    in_ir = {name: None for s in manifest.stages if s.form == "ir" for name in s.functions}
    return find_function(name, in_ir, manifest.library)


@with_choices
def check(choices: Choices, file: File) -> None:
    """Report the program's errors. With --verify, also take it through every stage."""
    source = read_source(file, choices.limits, choices.language)
    front_only = (
        LANGUAGES[source.language].front_end_finds_all_errors and not choices.options.verify
    )
    if front_only and not choices.options.passes:
        choices = choices._replace(options=replace(choices.options, opt=0))
    require_success(compile_source(source, choices, trace=False, lower=not front_only), source)


@with_choices
def build(
    choices: Choices,
    file: File,
    emit: Annotated[Emit, Option(help="What to write.")] = "asm",
    stop_after: Annotated[
        str | None, Option(metavar="KEY", help="Write this stage instead of the last.")
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Instead of standard output.")
    ] = None,
    demangle: Annotated[
        bool, Option("--demangle", metavar="", help="Write C++ names for reading, not as symbols.")
    ] = False,
) -> None:
    """Compile, and write IR, assembly, an executable, the trace, the stack maps or the remarks."""
    linked = emit in ("elf", "stackmaps")
    if linked and stop_after:
        raise UsageError(f"--emit {emit} needs every stage, so it cannot go with --stop-after")
    if demangle and emit in ("elf", "trace"):
        raise UsageError(f"--emit {emit} needs its symbols, so it cannot go with --demangle")
    if emit == "elf" and output is None and sys.stdout.isatty():
        raise UsageError("an executable is not for a terminal: name a file with -o")
    source = read_source(file, choices.limits, choices.language)
    all_stages = emit in ("trace", "remarks") or stop_after is not None
    compilation = compile_source(
        source, choices, trace=not linked, stop_after=stop_after, llvm_passes=all_stages
    )
    if emit == "trace":  # what came before a fault is worth having
        write_file(output, _trace_json(compilation.trace))
    require_success(compilation, source)
    if emit == "elf":
        write_file(output, compilation.executable().elf, executable=True)
    elif emit != "trace":
        if emit == "remarks":
            text = _remarks(compilation.trace, source)
        elif linked:
            text = _stackmaps(compilation)
        else:
            text = _stage_text(compilation.trace, emit, stop_after)
        write_file(output, (demangle_all(text) if demangle else text).encode())


def _stage_text(trace: Trace, form: str, key: str | None) -> str:
    keys = [key] if key else [s.key for s in trace.manifest.stages if s.form == form]
    if not keys:
        if trace.manifest.lane == "dump":
            raise UsageError(f"this log has no `{form}`: choose another --emit, or --stop-after")
        raise UsageError("assembly has no IR")
    return trace.text(keys[-1])


def _remarks(trace: Trace, source: Source) -> str:
    lines = []
    for stage in trace.manifest.stages:
        for remark in trace.remarks(stage.key):
            if stage.form == "machine" and trace.manifest.lane != "own" and remark.kind == "note":
                continue  # only the pass's title
            place = f"{source.name}:{remark.span.line}" if remark.span else source.name
            lines.append(
                f"{place}: {remark.kind}: {stage.key} in {remark.function}: {remark.message}\n"
            )
    return "".join(lines)


def _stackmaps(compilation: "compiler.Compilation") -> str:
    try:
        return format_stackmaps(compilation.executable())
    except CannotRunError:  # it has its maps even if it cannot be linked
        assert compilation.code
        return format_stackmaps(compilation.code)


def _trace_json(trace: Trace) -> bytes:
    manifest = trace.manifest
    chunks = {
        chunk: unpack(trace.chunks[chunk], msgspec.Raw) for chunk in sorted(manifest.chunk_ids())
    }
    summary = {"ok": manifest.ok, "functions": manifest.functions}
    return (
        msgspec.json.encode(msgspec.structs.asdict(manifest) | summary | {"chunks": chunks}) + b"\n"
    )


@with_choices
@with_cost_model
def run(
    choices: Choices,
    model: RunOptions,
    file: File,
    engine: Annotated[
        Engine, Option(help="The simulator, this machine, or the IR interpreter.")
    ] = "sim",
    stats: Annotated[
        Path | None, Option(metavar="OUT.json", help="Write the run's figures here.")
    ] = None,
    gc_stress: Annotated[
        bool, Option("--gc-stress", metavar="", help="Collect at every safepoint.")
    ] = False,
    heap_limit: Annotated[
        int | None, Option(min=1, metavar="BYTES", help="Bound the heap.")
    ] = None,
    timeout: Annotated[
        float | None, Option(min=0.001, metavar="SECONDS", help="Bound the run's time.")
    ] = None,
    call: Annotated[
        str | None, Option(metavar="FUNCTION", help="Run this function instead of main.")
    ] = None,
    arg: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="An argument for --call: a number, or a vector's lanes."),
    ] = None,
) -> None:
    """Compile and run, passing on standard input, the output and the status."""
    options, limits, target_given, language = choices
    source = read_source(file, limits, language)
    if engine == "native" and not is_assembly(source.language):
        if target_given and options.target != NATIVE_TARGET:
            raise UsageError(
                f"--engine native runs {TARGETS[NATIVE_TARGET].title} code,"
                f" so it cannot go with --target {options.target}"
            )
        if not options.triple:
            options = replace(options, target=NATIVE_TARGET)
    if arg and call is None:
        raise UsageError("--arg needs --call")
    heap_bytes = max(limits.heap_bytes, heap_limit or 0)  # one's own machine: it may be raised
    limits = replace(limits, run_seconds=timeout or limits.run_seconds, heap_bytes=heap_bytes)
    # A short program is traced so that a loop deleted as useless can be reported.
    traced = call is not None or len(source.text) < _SHORT_SOURCE
    lower = engine != "interp" and (call is None or is_assembly(source.language))
    compilation = compile_source(
        source, Choices(options, limits, target_given), trace=traced, lower=lower, llvm_passes=False
    )
    require_success(compilation, source)
    how = replace(model, engine=engine, gc_stress=gc_stress, heap_limit=heap_limit)
    if call is None:
        result = compilation.run(Streams(0, 1, 2), how)
    else:
        stdin = read_input(limits)
        trace, given = compilation.trace, (arg or [], stdin, how, limits)
        if is_assembly(source.language):
            symbol = find_function(call, trace.manifest.functions, ())
            result = call_assembly(source.text, trace.manifest, symbol, *given)
        else:
            is_llvms = trace.manifest.lane == "llvm"  # which `call` refuses, with the reason
            result = compiler.call(trace, call if is_llvms else ir_function(call, trace), *given)
        write_file(None, result.stdout_bytes)
        sys.stderr.buffer.write(result.stderr_bytes)
    result.notices = result.notices + deleted_loop_notices(compilation.trace)
    _report(result, stats)
    raise Exit(result.exit_code)


def _report(result: RunResult, stats: Path | None) -> None:
    for notice in result.notices:
        say(f"notice: {demangle_all(notice)}")
    if result.message and result.message not in result.stderr:
        say(f"{result.outcome}: {demangle_all(result.message)}")
    if stats:
        write_file(stats, msgspec.json.format(msgspec.json.encode(result)) + b"\n")
