"""LLVM's code generator as stages: its machine passes if they are wanted, then the assembly."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from compiler.driver.context import Context
from compiler.link.objects import ObjectCode
from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import running
from compiler.llvm.codegen import machine_dumps
from compiler.llvm.codegen.asm_rows import list_assembly
from compiler.llvm.codegen.asm_text import Assembly
from compiler.llvm.dumps.dump_flags import FINAL_CODE, Dumps, code_generator_dumps
from compiler.llvm.dumps.events import Event
from compiler.llvm.dumps.identities import Identities, sharing_blocks
from compiler.llvm.dumps.origins import Sources
from compiler.llvm.dumps.remarks import place_remarks
from compiler.llvm.dumps.timeline import Step, Timeline
from compiler.support.processor import processor_of
from compiler.trace.manifest import Phase
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import Listing

if TYPE_CHECKING:
    from compiler.llvm.codegen.object_file import ObjectFile


class Generated(NamedTuple):
    file: "ObjectFile | None"  # only for the processor of one of our targets
    code: ObjectCode
    assembly: Snapshot
    machine_passes: list[tuple[Step, Snapshot]]
    sources: Sources
    log: str  # of the run that made the assembly
    coarse: bool  # only the main machine passes were dumped


def generate_code(
    text: str,
    sources: Sources,
    ctx: Context,
    flags: Sequence[str] = (),
    meanwhile: Callable[[], object] = lambda: None,
) -> Generated:
    """LLVM cannot give the assembly and its bytes from one run, so it runs twice, side by side."""
    # pyelftools takes some 40 ms to load, which a compilation by our own back end need not pay.
    from compiler.llvm.codegen.object_file import ObjectFile

    options, processor = ctx.options, processor_of(ctx.options)
    level, wanted = options.code_level, ctx.recorder and ctx.llvm_passes
    dumps = code_generator_dumps(text, processor, level) if wanted else Dumps()
    printing = [*flags, f"-x86-asm-syntax={options.syntax}"]
    if processor.target:
        work = [
            tasks.emit_assembly(text, processor, level, printing),
            dumps.asked_of(tasks.emit_object(text, processor, level, flags)),
        ]
    else:
        work = [
            dumps.asked_of(tasks.emit_assembly(text, processor, level, [*printing, *FINAL_CODE]))
        ]
    with running(*work) as started:
        meanwhile()
        if ctx.on_codegen:
            ctx.on_codegen(text, sources, flags)
        ctx.begin_work("llvm-codegen")
        printer, encoder, successors = started[0], started[-1], None
        if processor.target:
            log: Iterable[str] = encoder.follow_log()
        else:
            whole, successors = machine_dumps.split_off_final_code(printer.output().log)
            log = [whole]
        try:
            passes = _machine_passes(dumps.events(log), sources) if dumps.flags else []
        finally:  # if both fail, this log has lost nothing of the reason in a buffer
            printed = printer.output()
        file = ObjectFile(encoder.result(), options.target) if processor.target else None
        code = file.code if file else ObjectCode(options.target, {}, {}, [])
        assembly = Assembly(printed.result.decode(errors="replace"), foreign=not file)
        listings = list_assembly(assembly, code, sources, successors)
    snapshot = Snapshot("asm", assembly.preamble, listings)
    return Generated(file, code, snapshot, passes, sources, printed.log, dumps.coarse)


def _machine_passes(log: Iterable[Event], sources: Sources) -> list[tuple[Step, Snapshot]]:
    """Those that changed something which our rows show."""
    identities = Identities(sources.for_machine_passes())
    latest: dict[str, Listing] = {}

    def read(symbol: str, text: str) -> Listing:
        name = sources.real_name(symbol)
        listing = identities.listing(machine_dumps.read_function(name, text))
        latest[name] = sharing_blocks(listing, latest.get(name))
        return latest[name]

    timeline, passes = Timeline(machine_dumps.split_functions, read), []
    for event in log:
        timeline.read(event)  # no step is complete until the last function is
    state: dict[str, Listing] = {}
    for step in timeline.finish():
        state |= step.functions
        if state:
            passes.append((step, Snapshot("machine", "", [*state.values()])))
    return passes


def recording(
    ctx: Context, name: str, phase: Phase, snapshot: Snapshot
) -> AbstractContextManager[None]:
    """A stage whose work LLVM has done already: the body only makes the remarks."""
    return ctx.stage(name, phase, lambda: snapshot)


def record_machine_passes(generated: Generated, ctx: Context) -> None:
    for step, snapshot in generated.machine_passes:
        with recording(ctx, step.name, "backend", snapshot):
            note = step.note or f"LLVM's {step.name}"
            note += ", with the minor passes before it: the module is large" * generated.coarse
            for function in step.functions:
                ctx.remark_row(function, None, note, kind="note")
            if step.remarks:
                after = {listing.name: listing for listing in snapshot.listings}
                place_remarks(step.remarks, [after], generated.sources, ctx)
