"""The Rx front end's four stages."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from compiler.driver.context import Context
from compiler.frontend.front_end import FrontEnd
from compiler.frontend.lookalikes import foreign_language
from compiler.frontend.rx.listings import TreeLister, token_snapshot
from compiler.frontend.rx.lowering.functions import lower
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.analyze import analyze
from compiler.frontend.rx.syntax.lexer import Token, tokenize
from compiler.frontend.rx.syntax.outline import owners_of
from compiler.frontend.rx.syntax.parser import Parser
from compiler.support.diagnostics import SourceError
from compiler.trace.recorder import Snapshot

_FRAMES_PER_TOKEN = 12


class RxFrontEnd(FrontEnd):
    """`dialect` turns on the extensions that the runtime is written in. Users never get them."""

    def __init__(self, source: str, ctx: Context, *, dialect: bool = False) -> None:
        super().__init__(source, ctx)
        self._dialect = dialect
        self._report = Report(ctx.options.edition)
        self._tokens: list[Token] = []

    def tokens(self) -> None:
        self._tokens = tokenize(self.source, self._report)
        self._owners = owners_of(self._tokens)

    def ast(self) -> None:
        report, nesting = self._report, self.ctx.limits.nesting
        parser = Parser(self._tokens, self._owners, report, nesting, self._dialect)
        self._trees = TreeLister(parser.program())
        if not report.is_whole:  # with a part of the text missing, type errors would be guesses
            report.stop_on_errors()

    def typed_ast(self) -> None:
        self._program = analyze(self._trees.items, self._report, self.ctx.limits, self._dialect)

    def lower(self) -> None:
        lower(self._program, self.module, self.ctx)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        recording = (
            self.ctx.ir_stage(name, "frontend", self.module)
            if name == "lower"
            else self.ctx.stage(name, "frontend", lambda: self._snapshot(name))
        )
        try:
            with _room_to_recurse(len(self._tokens)), recording:
                yield
        except SourceError as error:
            if diagnostic := foreign_language(self.source):
                raise SourceError(diagnostic) from error
            raise

    def _snapshot(self, name: str) -> Snapshot:
        if name == "tokens":
            return token_snapshot(self._tokens, self._owners)
        return self._trees.snapshot(typed=name == "typed-ast")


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
