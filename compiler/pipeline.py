"""Every stage of the compiler in one table, in order, and the loop that runs it.

To add a stage, add a row to `STAGES` and, in tools/explain/, a paragraph to stages.toml and a line
to terms.toml. Stages that LLVM runs for us have no rows: LLVM chooses them, and compiler/llvm
records them from its log.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import get_args

from compiler import backend
from compiler.backend import BackEnd
from compiler.backend.machine.frequencies import estimate_frequencies
from compiler.backend.machine.hoist import hoist
from compiler.backend.machine.layout import lay_out_blocks
from compiler.backend.machine.mir import MFunction
from compiler.backend.machine.phis import eliminate_phis
from compiler.backend.machine.shrink_wrap import split_at_prologue
from compiler.driver.context import Context, FunctionPass, ModulePass, Pass
from compiler.frontend.front_end import FrontEnd
from compiler.ir.nodes import Module
from compiler.link.objects import ObjectCode
from compiler.lower.gc import insert_safepoints
from compiler.lower.legalize import legalize
from compiler.lower.swar import VectorLowering
from compiler.passes.calls import const_args, devirtualize, inline, ipsccp, tail_recursion
from compiler.passes.loops import (
    crc_table,
    licm,
    loop_delete,
    loop_idiom,
    loop_reduce,
    loop_rotate,
    peel,
    runtime_unroll,
    unroll,
    unswitch,
    vectorize,
)
from compiler.passes.memory import (
    copy_elide,
    dse,
    global_opt,
    mem2reg,
    mem_forward,
    narrow_load,
    owned_args,
    split_addresses,
    sroa,
)
from compiler.passes.scalar import (
    cfg_clean,
    cmov,
    constfold,
    dce,
    fast_remainder,
    gvn,
    if_convert,
    implied,
    jump_thread,
    local_cse,
    pre,
    ranges,
    reassociate,
    sccp,
    sink,
    strength_reduce,
    switch_table,
)
from compiler.support.diagnostics import UsageError, did_you_mean
from compiler.support.limits import Limits
from compiler.support.options import Level, Options
from compiler.targets import TARGETS
from compiler.trace.manifest import Phase
from compiler.trace.recorder import Snapshot


class Unit:
    """One program on its way down the table: what each stage leaves for the next."""

    front_end: FrontEnd

    def __init__(self, module: Module, ctx: Context) -> None:
        self.module, self.ctx = module, ctx

    @cached_property
    def vectors(self) -> VectorLowering:
        return VectorLowering(self.module, self.ctx)

    @cached_property
    def back_end(self) -> BackEnd:
        return BackEnd(self.module, self.ctx)


@dataclass(frozen=True)
class Row:
    name: str
    phase: Phase
    run: Callable[[Unit], None]
    levels: tuple[int, ...] = (0, 1, 2)  # the -O levels at which it runs
    skip_key: str | None = None  # set if the code is right without it; see `Context.skip`
    pass_: Pass | None = None  # set if `--passes` can name it


def _front_end(name: str) -> Row:
    """Runs if the language's front end has this stage."""

    def run(unit: Unit) -> None:
        unit.front_end.run(name)
        unit.module = unit.front_end.module

    return Row(name, "frontend", run)


def _optimize(pass_: Pass, levels: tuple[int, ...] = (2,), *, plugin: bool = False) -> Row:
    def run(unit: Unit) -> None:
        unit.ctx.run_pass(pass_, unit.module, distrust=plugin)

    return Row(pass_.name, "optimize", run, levels, pass_=pass_)


def _lower(name: str, phase: Phase, step: Callable[[Unit], None]) -> Row:
    def run(unit: Unit) -> None:
        with unit.ctx.ir_stage(name, phase, unit.module):
            step(unit)

    return Row(name, phase, run)


def _after_swar(pass_: Pass) -> Row:
    """Runs on the functions that had vectors, if there are any."""
    return Row(pass_.name, "swar", lambda unit: unit.vectors.clean_up(pass_))


def _conditional_moves(unit: Unit) -> None:
    if unit.ctx.target.has_conditional_move:
        unit.ctx.run_pass(FunctionPass("cmov", cmov.run_last), unit.module, "swar")


def _machine(
    key: str,
    step: Callable[[BackEnd], None],
    phase: Phase = "backend",
    levels: tuple[int, ...] = (0, 1, 2),
    optional: bool = False,
) -> Row:
    """A stage of our own back end. `peephole.2` is the key of the second `peephole`."""
    name = key.partition(".")[0]

    def run(unit: Unit) -> None:
        with unit.ctx.stage(name, phase, unit.back_end.snapshot, unit.back_end.verify):
            step(unit.back_end)

    return Row(name, phase, run, levels, key if optional else None)


def _each(transform: Callable[[MFunction], None]) -> Callable[[BackEnd], None]:
    return lambda back_end: back_end.for_each_function(transform)


def _machine_analysis(analyze: Callable[[MFunction], None]) -> Row:
    """Changes no code, so it has no name and the trace does not record it."""
    return Row("", "backend", lambda unit: unit.back_end.for_each_function(analyze))


STAGES = (
    # The front end: text to IR. Rx has `tokens` to `lower`; C and C++ have `preprocess`,
    # `typed-ast` and `input`; LLVM IR has only `input`.
    _front_end("preprocess"),
    _front_end("tokens"),
    _front_end("ast"),
    _front_end("desugar"),
    _front_end("typed-ast"),
    _front_end("monomorphisation"),
    _front_end("match"),
    _front_end("lower"),
    _front_end("input"),
    # The optimiser. A pass runs at -O2 alone, unless its row says otherwise; one with no level
    # runs only where `--passes` names it.
    # Simplify each function.
    _optimize(FunctionPass("mem2reg", mem2reg.run), levels=(1, 2)),
    _optimize(FunctionPass("sroa", sroa.run), levels=(1, 2)),
    _optimize(FunctionPass("local-cse", local_cse.run)),
    _optimize(FunctionPass("constfold", constfold.run)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run)),
    _optimize(FunctionPass("tail-recursion", tail_recursion.run)),
    # Optimise across calls.
    _optimize(ModulePass("inline", inline.run)),
    _optimize(ModulePass("global-opt", global_opt.run)),
    _optimize(ModulePass("ipsccp", ipsccp.run)),
    _optimize(ModulePass("const-args", const_args.run)),
    _optimize(ModulePass("owned-args", owned_args.run)),
    _optimize(ModulePass("copy-elide", copy_elide.run)),
    _optimize(FunctionPass("sroa", sroa.run)),
    _optimize(FunctionPass("sccp", sccp.run), levels=(1, 2)),
    _optimize(FunctionPass("constfold", constfold.run), levels=(1,)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run)),
    # Remove what is computed twice.
    _optimize(FunctionPass("jump-thread", jump_thread.run)),  # takes the `Option` out of a `for`
    _optimize(ModulePass("devirtualize", devirtualize.run)),
    _optimize(ModulePass("inline", inline.run)),
    _optimize(FunctionPass("sroa", sroa.run)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run)),
    _optimize(FunctionPass("loop-rotate", loop_rotate.run)),
    _optimize(FunctionPass("jump-thread", jump_thread.run)),
    _optimize(ModulePass("mem-forward", mem_forward.run)),
    _optimize(FunctionPass("gvn", gvn.run), levels=(1, 2)),
    _optimize(ModulePass("ranges", ranges.run)),
    _optimize(FunctionPass("switch-table", switch_table.run)),
    _optimize(FunctionPass("dce", dce.run)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run)),
    _optimize(FunctionPass("if-convert", if_convert.run)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run)),
    # Loops.
    _optimize(FunctionPass("loop-rotate", loop_rotate.run)),  # an iterator's test is plain by now
    _optimize(FunctionPass("reassociate", reassociate.run)),
    _optimize(ModulePass("licm", licm.run), levels=(1, 2)),
    _optimize(ModulePass("unswitch", unswitch.run)),
    _optimize(ModulePass("peel", peel.run)),
    _optimize(ModulePass("mem-forward", mem_forward.run)),
    _optimize(FunctionPass("gvn", gvn.run)),
    _optimize(FunctionPass("implied", implied.run)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run)),
    _optimize(FunctionPass("crc-table", crc_table.run)),
    _optimize(ModulePass("loop-idiom", loop_idiom.run)),
    _optimize(ModulePass("loop-delete", loop_delete.run)),
    _optimize(FunctionPass("fast-remainder", fast_remainder.run), levels=()),
    _optimize(ModulePass("vectorize", vectorize.run)),
    _optimize(ModulePass("unroll", unroll.run)),
    _optimize(FunctionPass("sroa", sroa.run)),  # an array whose indices have become constants
    _optimize(FunctionPass("constfold", constfold.run)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run)),
    # Memory.
    _optimize(ModulePass("mem-forward", mem_forward.run)),
    _optimize(ModulePass("dse", dse.run)),
    _optimize(ModulePass("licm", licm.run)),
    _optimize(FunctionPass("narrow-load", narrow_load.run)),
    _optimize(FunctionPass("pre", pre.run)),
    # Choose cheaper instructions.
    _optimize(ModulePass("strength-reduce", strength_reduce.run)),
    _optimize(ModulePass("runtime-unroll", runtime_unroll.run)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run)),
    _optimize(FunctionPass("loop-reduce", loop_reduce.run)),
    _optimize(FunctionPass("split-addresses", split_addresses.run)),
    # Clean up.
    _optimize(FunctionPass("gvn", gvn.run)),
    _optimize(FunctionPass("dce", dce.run), levels=(1, 2)),
    _optimize(FunctionPass("sink", sink.run)),
    _optimize(FunctionPass("cfg-clean", cfg_clean.run), levels=(1, 2)),
    _optimize(FunctionPass("cmov", cmov.run), levels=()),  # at -O2 it is part of the lowering
    # Lowering: vectors become words, other types become legal, and the collector gets its roots.
    _lower("swar-find", "swar", lambda unit: unit.vectors.find()),
    _lower("swar-rewrite", "swar", lambda unit: unit.vectors.rewrite()),
    _lower("swar-legalize", "swar", lambda unit: unit.vectors.retype()),
    _after_swar(FunctionPass("constfold", constfold.run)),
    _after_swar(FunctionPass("gvn", gvn.run)),
    _after_swar(ModulePass("licm", licm.run)),
    _after_swar(FunctionPass("dce", dce.run)),
    _after_swar(FunctionPass("cfg-clean", cfg_clean.run)),
    _lower("legalize", "swar", lambda unit: legalize(unit.module, unit.ctx)),
    Row("cmov", "swar", _conditional_moves, levels=(2,)),
    _lower("gc-safepoints", "gc", lambda unit: insert_safepoints(unit.module, unit.ctx)),
    # Our back end. For a target that has none, LLVM's code generator stands in for all these rows.
    _machine("isel", BackEnd.select_instructions),
    _machine("peephole", _each(backend.combine), optional=True),
    _machine_analysis(estimate_frequencies),  # now that each branch shows what it compares
    _machine("hoist", _each(hoist), levels=(1, 2), optional=True),
    _machine("shrink-wrap", _each(split_at_prologue), levels=(1, 2), optional=True),
    _machine("phi-elim", _each(eliminate_phis)),
    _machine("regalloc", BackEnd.allocate_registers),
    _machine("spill-cleanup", BackEnd.clean_spills, optional=True),
    _machine("frame", _each(backend.build_frame)),
    _machine("layout", _each(lay_out_blocks), optional=True),
    _machine("peephole.2", _each(backend.tidy), optional=True),
    _machine("gc-stackmaps", BackEnd.map_stacks, phase="gc"),
    _machine("asm", BackEnd.assemble),
)

_NAMES = [row.name for row in STAGES]
FRONT_END = tuple(row for row in STAGES if row.phase == "frontend")
OPTIMIZER = tuple(row for row in STAGES if row.phase == "optimize")
LOWERING = STAGES[_NAMES.index("swar-find") : _NAMES.index("isel")]
BACK_END = STAGES[_NAMES.index("isel") :]
OPTIONAL_STAGES = tuple(row.skip_key for row in STAGES if row.skip_key)

# The optimiser's part of the table by name. `register_pass` adds to these two.
PASSES = {row.name: row.pass_ for row in OPTIMIZER if row.pass_}
LEVELS = {level: tuple(row.name for row in OPTIMIZER if level in row.levels) for level in (0, 1, 2)}


def choose_passes(options: Options, limits: Limits) -> tuple[Row, ...]:
    """One compilation's own copy of the optimiser's rows: later plugins do not change it."""
    if options.opt not in get_args(Level):  # no row would run, not even the front end's
        levels = "0, 1 or 2, and in LLVM's pipeline also 3, s or z"
        raise UsageError(f"there is no level {options.opt!r}; `opt` is {levels}")
    if options.opt not in LEVELS and options.lane != "llvm":
        raise UsageError(f"only LLVM's pipeline has -O{options.opt}: set `lane` to `llvm`")
    level = options.own_level
    names = LEVELS[level] if options.passes is None else options.passes
    if options.passes is not None and len(names) > limits.passes:
        raise UsageError(f"{len(names)} passes are more than the pass limit of {limits.passes}")
    for name in names:
        if name not in PASSES:
            hint = did_you_mean(name, PASSES) or f"there are: {', '.join(PASSES)}"
            raise UsageError(f"there is no pass `{name}`; {hint}")
    own = {row.name for row in OPTIMIZER}
    return tuple(_optimize(PASSES[name], (level,), plugin=name not in own) for name in names)


def run(rows: Iterable[Row], unit: Unit) -> Unit:
    for row in rows:
        if unit.ctx.options.own_level in row.levels and row.skip_key not in unit.ctx.skip:
            row.run(unit)
    return unit


def read(front_end: FrontEnd) -> Module:
    """From text to IR."""
    unit = Unit(front_end.module, front_end.ctx)
    unit.front_end = front_end
    return run(FRONT_END, unit).module


def assemble(assembler: str, text: str, ctx: Context) -> ObjectCode:
    """From a user's assembly to relocatable code. It joins at the table's last stage."""
    last = STAGES[-1]
    step: Callable[[str, Context], tuple[ObjectCode, Snapshot]] = resolve_name(assembler)
    snapshot: Snapshot
    with ctx.stage(last.name, last.phase, lambda: snapshot):
        code, snapshot = step(text, ctx)
    return code


def generate(module: Module, ctx: Context, after: Phase = "optimize") -> ObjectCode:
    """From IR to relocatable code: all that follows the optimiser, or the phase `after`."""
    unit = Unit(module, ctx)
    if after != "gc":
        run(LOWERING, unit)
    if TARGETS[ctx.options.target].own_back_end:
        return run(BACK_END, unit).back_end.code
    from compiler import llvm  # here, so that reading the table does not load LLVM

    return llvm.generate(module, ctx)
