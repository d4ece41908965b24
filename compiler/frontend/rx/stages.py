"""Runs the front end's four stages."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from compiler.driver.context import Context
from compiler.frontend.lookalikes import foreign_language
from compiler.frontend.rx.listings import TreeLister, token_snapshot
from compiler.frontend.rx.lowering.functions import lower
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.analyze import analyze
from compiler.frontend.rx.syntax.lexer import tokenize
from compiler.frontend.rx.syntax.outline import owners_of
from compiler.frontend.rx.syntax.parser import Parser
from compiler.ir.nodes import Module
from compiler.support.diagnostics import SourceError

_FRAMES_PER_TOKEN = 12


def compile_rx(source: str, ctx: Context, *, dialect: bool = False) -> Module:
    """`dialect` turns on what the runtime is written in, which users' text never gets."""
    try:
        return _run_stages(source, ctx, dialect)
    except SourceError as error:
        if diagnostic := foreign_language(source):
            raise SourceError(diagnostic) from error
        raise


def _run_stages(source: str, ctx: Context, dialect: bool) -> Module:
    report, module = Report(ctx.options.edition), Module()
    # A stage calls its lambda when its body is done, to record what the body made.
    with ctx.stage("tokens", "frontend", lambda: token_snapshot(tokens, owners)):
        tokens = tokenize(source, report)
        owners = owners_of(tokens)
    with _room_to_recurse(len(tokens)):
        with ctx.stage("ast", "frontend", lambda: trees.snapshot(typed=False)):
            parser = Parser(tokens, owners, report, ctx.limits.nesting, dialect)
            trees = TreeLister(parser.program())
            if not report.is_whole:  # with a part of the text missing, type errors would be guesses
                report.stop_on_errors()
        with ctx.stage("typed-ast", "frontend", lambda: trees.snapshot(typed=True)):
            program = analyze(trees.items, report, ctx.limits, dialect)
        with ctx.ir_stage("lower", "frontend", module):
            lower(program, module, ctx)
    return module


@contextmanager
def _room_to_recurse(tokens: int) -> Iterator[None]:
    """`a + b + …` is a tree as deep as it is long, and the passes recurse over trees.

    They go no deeper than the text has tokens, and Python's own frames need no C stack.
    """
    sys.setrecursionlimit(sys.getrecursionlimit() + _FRAMES_PER_TOKEN * tokens)
    try:
        yield
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - _FRAMES_PER_TOKEN * tokens)
