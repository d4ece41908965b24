"""SIMD within a register: vectors that the target lacks become words that hold many lanes.

find.py marks them, rewrite.py turns their operations into those of formulas.py, and retype.py and
storage.py change the types that are left. docs/internals/swar.md shows an example at each stage.
"""

from collections.abc import Callable
from functools import partial

from compiler.driver.context import Context, FunctionPass, ModulePass, Pass
from compiler.ir.nodes import Function, Module
from compiler.ir.types import VectorType
from compiler.lower.legalize.rewriter import drop_unused_intrinsics, types_in
from compiler.lower.legalize.shapes import Shapes
from compiler.lower.legalize.splitter import split_module
from compiler.lower.swar.find import Marks
from compiler.lower.swar.glue import Glue
from compiler.lower.swar.retype import VectorSplitter
from compiler.lower.swar.rewrite import rewrite_function
from compiler.lower.swar.storage import Storage
from compiler.lower.swar.target import VectorTarget
from compiler.passes.loops import licm
from compiler.passes.scalar import cfg_clean, constfold, dce, gvn


def lower_vectors(module: Module, ctx: Context) -> None:
    with ctx.ir_stage("swar-find", "swar", module):
        types = {function: types_in(function) for function in module.functions.values()}
        all_types = set().union(*types.values())
        target = VectorTarget(ctx.options, all_types)
        affected = [f for f in module.definitions() if any(map(target.lacks_within, types[f]))]
        for function in module.definitions():
            if any(isinstance(t, VectorType) or target.lacks_within(t) for t in types[function]):
                Marks(function, target).report(ctx)

    with ctx.ir_stage("swar-rewrite", "swar", module):
        glue = {function: rewrite_function(function, ctx, target).glue for function in affected}

    with ctx.ir_stage("swar-legalize", "swar", module):
        if any(map(target.lacks_within, all_types)):
            shapes = Shapes(module.layout, target.parts)
            split_module(
                module,
                shapes,
                lambda f: VectorSplitter(f, ctx, shapes, target, glue.get(f, Glue())),
            )
            drop_unused_intrinsics(module)
        Storage(module, target).retype(ctx)

    for pass_ in _clean_ups(set(affected)) if affected else ():
        ctx.run_pass(pass_, module, "swar")


def _clean_ups(functions: set[Function]) -> list[Pass]:
    """Code without vectors stays as the optimiser, or the lack of one, left it."""

    def limited(name: str, run: Callable[[Function, Context], object]) -> Pass:
        return FunctionPass(
            name, lambda function, ctx: function in functions and run(function, ctx)
        )

    return [
        limited("constfold", constfold.run),
        limited("gvn", gvn.run),
        ModulePass("licm", partial(licm.run, only=functions)),
        limited("dce", dce.run),
        limited("cfg-clean", cfg_clean.run),
    ]
