"""LLVM's own optimiser and code generator, with a stage for each pass that acted."""

import re

from compiler.analysis.heap import ALLOCATES
from compiler.driver.context import Context
from compiler.frontend.source_map import IrText
from compiler.ir.nodes import Module
from compiler.link.objects import ObjectCode
from compiler.llvm.bridge.process import LlvmError
from compiler.llvm.codegen.stages import generate_code, record_machine_passes, recording
from compiler.llvm.dumps.dump_flags import Dumps, optimiser_dumps
from compiler.llvm.dumps.origins import FILE, Sources, shorten_inlining
from compiler.llvm.optimizer import pipeline_input, pipelines
from compiler.llvm.optimizer.follower import WORK, Follower
from compiler.llvm.optimizer.wide_products import WIDEST_INLINE, with_product_loops
from compiler.llvm.processors import check_processor, refusals
from compiler.support.diagnostics import START, Diagnostic, SourceError
from compiler.support.limits import Limits
from compiler.support.options import Options, as_llvm_sees
from compiler.support.processor import Processor, processor_of

_CALL_GRAPH_WALK = "inliner-ml-advisor-release"  # as LLVM misnames what runs most of a level
_PRODUCT_LOOPS = (
    f"a product of over {WIDEST_INLINE} bits calls a loop of ours in the machine code, because LLVM"
    " would write out every partial product"
)
_NEVER_COLLECTS = (
    "in LLVM's pipeline the program allocates but never collects, because LLVM's passes do not keep"
    " our rules for roots"
)


def check_options(options: Options, limits: Limits) -> None:
    """Raises UsageError, before any front end has worked with them."""
    pipelines.check_pipeline(options, limits)
    check_processor(processor_of(options))


def compile_with_llvm(source: IrText | Module, ctx: Context) -> ObjectCode:
    """`source` is IR text, which becomes the stage `input`, or what the Rx front end made."""
    if isinstance(source, Module):
        given = pipeline_input.from_module(source, ctx)
    else:
        with ctx.stage("input", "frontend", lambda: given.snapshot):
            given = pipeline_input.from_text(source, ctx)
    if any(f"@{name}(" in given.snapshot.preamble for name in ALLOCATES):
        ctx.diagnostics.append(Diagnostic(_NEVER_COLLECTS, severity="notice"))
    options = as_llvm_sees(ctx.options)
    processor = processor_of(options)
    gate = pipelines.gate_flags(options, listed=bool(ctx.recorder))
    dumps = optimiser_dumps(given.text, given.sources.latest, options) if ctx.recorder else Dumps()
    try:
        ctx.begin_work(WORK)
        with pipelines.optimizing(given.text, options, dumps, ctx.limits) as run:
            # The stages are recorded while the optimiser works, and then the code generator.
            follower = Follower(given, run.log, dumps, ctx)
            follower.follow(until=run.has_succeeded)
            optimized = run.result().decode(errors="replace")
            text = _for_code_generator(optimized, processor, ctx)
            generated = generate_code(
                text, given.sources, ctx, gate, lambda: follower.finish(optimized)
            )
    except LlvmError as error:
        name = options.target if processor.is_baseline else processor.title
        raise SourceError(_diagnosed(error, name, given.sources)) from error
    optimisers, code_generators = map(
        pipelines.optional_passes, ("".join(follower.said), generated.log)
    )
    optional = list(dict.fromkeys(optimisers + code_generators))
    ctx.diagnostics += pipelines.check_disabled(options, optional)
    code = generated.code
    code.refusals = refusals(processor)
    foreign = "" if processor.target else code.refusals["sim"]
    code.unrunnable = foreign or given.unrunnable or code.unrunnable
    if ctx.recorder:
        manifest = ctx.recorder.manifest
        idle = {*optimisers} - {*dumps.active, *options.llvm_disable} if dumps.active else set()
        unlisted = idle | {_CALL_GRAPH_WALK}
        manifest.optional_passes = [name for name in optional if name not in unlisted]
        manifest.refusals = (
            dict.fromkeys(("sim", "native"), code.unrunnable) if code.unrunnable else code.refusals
        )
    record_machine_passes(generated, ctx)
    with recording(ctx, "asm", "backend", generated.assembly):
        return code


def _for_code_generator(optimized: str, processor: Processor, ctx: Context) -> str:
    text = shorten_inlining(optimized)
    if (looped := with_product_loops(text, processor)) != text:
        ctx.diagnostics.append(Diagnostic(_PRODUCT_LOOPS, severity="notice"))
    return looped


def _diagnosed(error: LlvmError, processor: str, sources: Sources) -> Diagnostic:
    reason, span = " ".join(str(error).split()), None
    if place := re.match(rf"error: (?:{FILE}|<unknown>):(\d+)(?::\d+)?: ", reason):
        source = sources[int(place[1])]
        reason, span = reason[place.end() :], source.row.span if source else None
    return Diagnostic(f"LLVM cannot compile this for {processor}: {reason[:300]}", span or START)
