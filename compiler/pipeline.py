"""The order of the phases, from text to relocatable code."""

from compiler import backend, llvm
from compiler.analysis.verifier import InvalidIRError, verify
from compiler.driver.context import Context
from compiler.driver.plugins import is_plugin
from compiler.driver.stages import StageError
from compiler.frontend.llvm_ir import invalid_input, read_module
from compiler.frontend.rx import compile_rx
from compiler.ir.nodes import Module
from compiler.link.objects import ObjectCode
from compiler.lower.gc import insert_safepoints
from compiler.lower.legalize import legalize
from compiler.lower.swar import lower_vectors
from compiler.passes import LEVELS, PASSES
from compiler.support.diagnostics import SourceError, UsageError, did_you_mean
from compiler.support.limits import Limits
from compiler.support.options import LanguageName, Options
from compiler.trace.manifest import Phase


def pass_names(options: Options, limits: Limits) -> tuple[str, ...]:
    """The `optimize` phase that these options ask for."""
    names = LEVELS[options.opt] if options.passes is None else options.passes
    if options.passes is not None and len(names) > limits.passes:
        raise UsageError(f"{len(names)} passes are more than the pass limit of {limits.passes}")
    for name in names:
        if name not in PASSES:
            hint = did_you_mean(name, PASSES) or f"there are: {', '.join(PASSES)}"
            raise UsageError(f"there is no pass `{name}`; {hint}")
    return names


def front_end(source: str, language: LanguageName, ctx: Context) -> Module:
    if language == "rx":
        return compile_rx(source, ctx)
    module = Module()
    try:
        with ctx.stage(
            "input", "frontend", lambda: ctx.snapshot(module), lambda: verify(module), distrust=True
        ):
            module, notices = read_module(source, ctx.limits, ctx.options.target)
            ctx.diagnostics += notices
            ctx.module = module
    except StageError as error:
        if not isinstance(error.__cause__, InvalidIRError):
            raise
        ctx.invalid_input = error.failure
        raise SourceError(invalid_input(error.__cause__)) from None
    return module


def optimize(module: Module, ctx: Context) -> None:
    for name in pass_names(ctx.options, ctx.limits):
        ctx.run_pass(PASSES[name], module, distrust=is_plugin(name))


def generate(module: Module, ctx: Context, after: Phase = "optimize") -> ObjectCode:
    """All that follows the optimiser, or the phase `after`."""
    if after != "gc":
        lower_vectors(module, ctx)
        legalize(module, ctx)
        insert_safepoints(module, ctx)
    code_generator = backend if ctx.options.target == "riscv64" else llvm
    code: ObjectCode = code_generator.generate(module, ctx)
    return code
