"""LLVM's code generator as stages: its machine passes if they are wanted, then the assembly."""

from collections.abc import Callable, Sequence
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
    dumps, coarse, _ = code_generator_dumps(text, processor, level) if wanted else Dumps()
    printing = [*flags, f"-x86-asm-syntax={options.syntax}"]
    if processor.target:
        work = [
            tasks.emit_assembly(text, processor, level, printing),
            tasks.emit_object(text, processor, level, [*flags, *dumps]),
        ]
    else:
        work = [tasks.emit_assembly(text, processor, level, [*printing, *dumps, *FINAL_CODE])]
    with running(*work) as started:
        meanwhile()
        if ctx.on_codegen:
            ctx.on_codegen(text, sources, flags)
        ctx.begin_work("llvm-codegen")
        printed, *encoded = (each.output() for each in started)
    file, successors = None, None
    if encoded:
        file, log = ObjectFile(encoded[0].result, options.target), encoded[0].log
    else:
        log, successors = machine_dumps.split_off_final_code(printed.log)
    code = file.code if file else ObjectCode(options.target, {}, {}, [])
    assembly = Assembly(printed.result.decode(errors="replace"), foreign=not file)
    # Listed first, so that the assembly's ids do not depend on whether passes were dumped.
    snapshot = Snapshot(
        "asm", assembly.preamble, list_assembly(assembly, code, sources, successors)
    )
    passes = _machine_passes(log, sources) if dumps else []
    return Generated(file, code, snapshot, passes, sources, printed.log, coarse)


def _machine_passes(log: str, sources: Sources) -> list[tuple[Step, Snapshot]]:
    """Those that changed something which our rows show."""
    identities = Identities(sources)
    state: dict[str, Listing] = {}
    passes = []
    for step in Timeline(machine_dumps.split_functions).finish(log):
        before = dict(state)
        for symbol, text in step.functions.items():
            name = sources.real_name(symbol)
            listing = identities.listing(machine_dumps.read_function(name, text))
            state[name] = sharing_blocks(listing, state.get(name))
        changed = any(listing is not before.get(name) for name, listing in state.items())
        if changed or (state and step.remarks):
            passes.append((step, Snapshot("machine", "", list(state.values()))))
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
