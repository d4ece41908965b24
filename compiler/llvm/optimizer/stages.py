"""LLVM's own optimiser and code generator, with a stage for each pass that acted."""

import re
from collections.abc import Callable, Iterable

from compiler.analysis.heap import ALLOCATES
from compiler.driver.context import Context
from compiler.frontend.source_map import IrText
from compiler.ir.nodes import Module
from compiler.link.objects import ObjectCode
from compiler.llvm.bridge.process import LlvmError
from compiler.llvm.codegen.stages import generate_code, record_machine_passes, recording
from compiler.llvm.dumps import ir_dumps
from compiler.llvm.dumps.dump_flags import Dumps, optimiser_dumps
from compiler.llvm.dumps.identities import Identities, sharing_blocks
from compiler.llvm.dumps.origins import FILE, Sources, shorten_inlining
from compiler.llvm.dumps.remarks import place_remarks
from compiler.llvm.dumps.timeline import READ, Step, Timeline
from compiler.llvm.optimizer import pipeline_input, pipelines
from compiler.llvm.optimizer.pipeline_input import PipelineInput
from compiler.llvm.optimizer.wide_products import WIDEST_INLINE, with_product_loops
from compiler.llvm.processors import check_processor, refusals
from compiler.support.diagnostics import START, Diagnostic, SourceError
from compiler.support.limits import Limits
from compiler.support.options import Options, as_llvm_sees
from compiler.support.processor import Processor, processor_of
from compiler.trace.manifest import Phase
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import Listing

_WORK = "llvm-optimizer"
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
        ctx.begin_work(_WORK)
        with pipelines.optimizing(given.text, options, dumps, ctx.limits) as run:
            # The stages are recorded while the optimiser works, and then the code generator.
            optimiser = _Optimiser(given, run.log, dumps, ctx)
            optimiser.follow(until=run.has_succeeded)
            optimized = run.result().decode(errors="replace")
            text = _for_code_generator(optimized, processor, ctx)
            generated = generate_code(
                text, given.sources, ctx, gate, lambda: optimiser.finish(optimized)
            )
    except LlvmError as error:
        name = options.target if processor.is_baseline else processor.title
        raise SourceError(_diagnosed(error, name, given.sources)) from error
    optimisers, code_generators = optimiser.optional, pipelines.optional_passes(generated.log)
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


class _Optimiser:
    """Replays LLVM's log as stages."""

    def __init__(
        self, given: PipelineInput, log: Iterable[str], dumps: Dumps, ctx: Context
    ) -> None:
        self._ctx, self._sources, self._log = ctx, given.sources, dumps.events(log)
        self._preamble = given.snapshot.preamble
        self._functions: dict[str, Listing] = dict(given.sources.latest)
        self._identities = Identities(given.sources)
        self._timeline = Timeline(ir_dumps.split_functions, self._read, coarse=dumps.coarse)
        self.optional: list[str] = []  # the passes that LLVM could have switched off
        for listing in self._functions.values():
            self._identities.start_from(listing)

    def follow(self, until: Callable[[], bool] = lambda: False) -> None:
        while not until() and (event := next(self._log, None)):
            self.optional += pipelines.optional_passes(event.said)
            if steps := self._timeline.read(event):
                for step in steps:
                    self._step(step)
                self._ctx.begin_work(_WORK)

    def finish(self, result: str) -> None:
        self.follow()
        if self._ctx.recorder:
            steps = self._timeline.finish(result)
            for step in [*steps, self._timeline.whole_module("llvm-result", result)]:
                self._step(step)
            self._sources.latest = self._functions

    def _read(self, symbol: str, text: str) -> Listing:
        name, latest = self._sources.real_name(symbol), self._sources.latest
        dumped = ir_dumps.read_function(name, text)
        listing = ir_dumps.name_by_ids(self._identities.listing(dumped), dumped)
        latest[name] = sharing_blocks(listing, latest.get(name))
        return latest[name]

    def _step(self, step: Step) -> None:
        before, preamble = self._functions, self._preamble
        after = before | step.functions
        if step.module:
            after, preamble = step.functions, ir_dumps.read_preamble(step.module)
        if step.survivors is not None:
            kept = set(map(self._sources.real_name, step.survivors))
            after = {name: listing for name, listing in before.items() if name in kept}
        if (after, preamble) == (before, self._preamble) and not self._has_news(step):
            return
        self._functions, self._preamble = after, preamble
        phase: Phase = "frontend" if step.name == READ else "optimize"
        with recording(self._ctx, step.name, phase, Snapshot("ir", preamble, after.values())):
            for name, listing in after.items() if step.note else ():
                if listing is not before.get(name):
                    self._ctx.remark_row(name, None, step.note, kind="note")
            place_remarks(step.remarks, [after, before], self._sources, self._ctx)
            for name in before.keys() - after.keys():
                self._ctx.notes.removed[name] = "deleted by LLVM, since nothing calls it any more"

    def _has_news(self, step: Step) -> bool:
        """A pass that only declined is listed, unless that was in a library's code."""
        return any(
            remark.line
            or (remark.function in self._functions and remark.printout)
            or not remark.function
            for remark in step.remarks
        )
