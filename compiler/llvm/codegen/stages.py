"""LLVM's code generator as stages: its machine passes if they are wanted, then the assembly."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from compiler.driver.context import Context
from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import run
from compiler.llvm.codegen import machine_dumps
from compiler.llvm.codegen.asm_rows import list_assembly
from compiler.llvm.codegen.asm_text import Assembly
from compiler.llvm.dumps.dump_flags import LARGE_ROWS, machine_flags
from compiler.llvm.dumps.identities import Identities
from compiler.llvm.dumps.origins import Sources
from compiler.llvm.dumps.timeline import Step, steps
from compiler.trace.manifest import Phase
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import Listing

if TYPE_CHECKING:
    from compiler.llvm.codegen.object_file import ObjectFile


class Generated(NamedTuple):
    file: "ObjectFile"
    assembly: Snapshot
    machine_passes: list[tuple[Step, Snapshot]]
    coarse: bool  # only the main machine passes were dumped


def generate_code(
    text: str, sources: Sources, ctx: Context, flags: Sequence[str] = ()
) -> Generated:
    """LLVM cannot give the assembly and its bytes from one run, so it runs twice, side by side."""
    # pyelftools takes some 40 ms to load, which a compilation by our own back end need not pay.
    from compiler.llvm.codegen.object_file import ObjectFile

    dumps = bool(ctx.recorder) and ctx.llvm_passes
    ctx.begin_work("llvm-codegen")
    printed, encoded = run(
        tasks.emit_assembly(text, ctx.options, flags),
        tasks.emit_object(
            text, ctx.options, [*flags, *(machine_flags(sources.rows()) if dumps else ())]
        ),
    )
    file = ObjectFile(encoded.result, ctx.options.target)
    assembly = Assembly(printed.result.decode(errors="replace"))
    # Listed first, so that the assembly's ids do not depend on whether passes were dumped.
    listings = list_assembly(assembly, file.code, sources)
    snapshot = Snapshot("asm", assembly.preamble, listings)
    passes = _machine_passes(encoded.log, sources) if dumps else []
    return Generated(file, snapshot, passes, sources.rows() > LARGE_ROWS)


def _machine_passes(log: str, sources: Sources) -> list[tuple[Step, Snapshot]]:
    """Those that changed something which our rows show."""
    identities = Identities(sources)
    state: dict[str, Listing] = {}
    passes = []
    for step in steps(log, machine_dumps.split_functions):
        before = dict(state)
        for symbol, text in step.functions.items():
            name = sources.real_name(symbol)
            listing = identities.listing(machine_dumps.read_function(name, text))
            if listing != state.get(name):
                state[name] = listing
        if any(listing is not before.get(name) for name, listing in state.items()):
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
