"""SIMD within a register: vectors that the target lacks become words that hold many lanes.

find.py marks them, rewrite.py turns their operations into those of formulas.py, and retype.py and
storage.py change the types that are left. docs/internals/swar.md describes the stages.
"""

from collections.abc import Callable
from functools import partial

from compiler.driver.context import Context, FunctionPass, ModulePass, Pass
from compiler.ir.nodes import Function, Module
from compiler.ir.types import VectorType
from compiler.lower.legalize.breakdown import TypeBreakdown
from compiler.lower.legalize.rewriter import drop_unused_intrinsics, types_in
from compiler.lower.legalize.splitter import split_module
from compiler.lower.swar.find import Marks
from compiler.lower.swar.float_vectors import has_float_lanes, lower_float_vectors
from compiler.lower.swar.glue import Glue
from compiler.lower.swar.retype import VectorSplitter
from compiler.lower.swar.rewrite import rewrite_function
from compiler.lower.swar.storage import Storage
from compiler.lower.swar.target import VectorTarget


class VectorLowering:
    """The SWAR stages of one module, and what they hand on. pipeline.py gives their order."""

    def __init__(self, module: Module, ctx: Context) -> None:
        self.module, self.ctx = module, ctx
        self.glue: dict[Function, Glue] = {}
        self._survey()

    def _survey(self) -> None:
        module, ctx = self.module, self.ctx
        self.types = {function: types_in(function) for function in module.functions.values()}
        self.all_types = set().union(*self.types.values())
        self.target = VectorTarget(ctx.options, self.all_types)
        self.affected = [
            f for f in module.definitions() if any(map(self.target.lacks_within, self.types[f]))
        ]

    def find(self) -> None:
        for function in self.module.definitions():
            types = self.types[function]
            if any(isinstance(t, VectorType) or self.target.lacks_within(t) for t in types):
                Marks(function, self.target).report(self.ctx)

    def rewrite(self) -> None:
        with_floats = [f for f in self.module.definitions() if has_float_lanes(f, self.types[f])]
        if with_floats:
            lower_float_vectors(self.module, with_floats, self.ctx, self.target)
            self._survey()
        self.glue = {f: rewrite_function(f, self.ctx, self.target).glue for f in self.affected}
        self.affected += with_floats

    def retype(self) -> None:
        module, ctx, target = self.module, self.ctx, self.target
        if any(map(target.lacks_within, self.all_types)):
            breakdown = TypeBreakdown(module.layout, target.word_bits, target.parts)
            split_module(
                module,
                breakdown,
                lambda f: VectorSplitter(f, ctx, breakdown, target, self.glue.get(f, Glue())),
            )
            drop_unused_intrinsics(module)
        Storage(module, target).retype(ctx)

    def clean_up(self, pass_: Pass) -> None:
        """Run a pass on the functions that had vectors. Others stay as the optimiser left them."""
        only = set(self.affected)
        if not only:
            return
        run: Callable[..., object] = pass_.run
        limited = (
            ModulePass(pass_.name, partial(run, only=only))
            if isinstance(pass_, ModulePass)
            else FunctionPass(pass_.name, lambda f, ctx: f in only and run(f, ctx))
        )
        self.ctx.run_pass(limited, self.module, "swar")
