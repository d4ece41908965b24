"""Our own back end: from legalised IR to RV64IM machine code. See docs/internals/backend.md."""

from collections.abc import Callable

from compiler.analysis.heap import Collecting
from compiler.backend.machine.frequencies import estimate_frequencies
from compiler.backend.machine.hoist import hoist
from compiler.backend.machine.layout import lay_out_blocks
from compiler.backend.machine.mir import MFunction, MInstr
from compiler.backend.machine.phis import eliminate_phis
from compiler.backend.machine.shrink_wrap import split_at_prologue
from compiler.backend.machine.stackmaps import map_stack
from compiler.backend.regalloc import allocate_registers
from compiler.backend.regalloc.checker import Checker
from compiler.backend.regalloc.spill_cleanup import clean_spills
from compiler.backend.riscv import peephole
from compiler.backend.riscv.assemble import assemble
from compiler.backend.riscv.frame import build_frame
from compiler.backend.riscv.isel import select_instructions
from compiler.backend.riscv.printer import list_function
from compiler.driver.context import Context
from compiler.ir.nodes import Module
from compiler.link.objects import ObjectCode, Safepoint
from compiler.trace.recorder import Snapshot

# The code is right without any of these, so each can be left out to see what it is worth.
OPTIONAL_STAGES = ("peephole", "hoist", "shrink-wrap", "spill-cleanup", "layout", "peephole.2")


def generate(module: Module, ctx: Context) -> ObjectCode:
    functions: list[MFunction] = []
    checkers: list[Checker] = []

    def snapshot() -> Snapshot:
        return Snapshot("machine", "", map(list_function, functions))

    def check_allocation() -> None:
        for checker in checkers:
            checker.check()

    def run(key: str, transform: Callable[[MFunction], None], check: bool = False) -> None:
        if key in ctx.skip:
            return
        with ctx.stage(
            key.partition(".")[0], "backend", snapshot, check_allocation if check else None
        ):
            for function in functions:
                transform(function)

    with ctx.stage("isel", "backend", snapshot):
        collecting = Collecting(module)
        for number, definition in enumerate(module.definitions()):
            functions.append(select_instructions(definition, number, collecting, ctx))
    run("peephole", peephole.combine)
    for function in functions:
        estimate_frequencies(function)  # now that each branch shows what it compares
    if ctx.options.opt:
        run("hoist", hoist)
        run("shrink-wrap", split_at_prologue)
    run("phi-elim", eliminate_phis)
    with ctx.stage("regalloc", "backend", snapshot, check_allocation):
        checkers += map(Checker, functions if ctx.options.verify else ())
        allocate_registers(functions, ctx)
    checkers[:] = [checker for checker in checkers if checker.function.spill_slots]
    run("spill-cleanup", clean_spills, check=True)
    run("frame", build_frame)
    run("layout", lay_out_blocks)
    run("peephole.2", peephole.tidy)
    safepoints: dict[MInstr, Safepoint] = {}
    with ctx.stage("gc-stackmaps", "gc", snapshot):
        for function in functions if collecting else ():
            safepoints |= map_stack(function, module.layout)

    def assembly() -> Snapshot:
        return Snapshot("asm", directives, [list_function(f, True) for f in functions])

    with ctx.stage("asm", "backend", assembly):
        code, directives = assemble(functions, module, safepoints, ctx)
    return code
