"""The Rx front end's stages."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from compiler.driver.context import Context
from compiler.frontend.front_end import FrontEnd
from compiler.frontend.lookalikes import foreign_language
from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.desugar import desugar
from compiler.frontend.rx.listings import TreeLister, token_snapshot
from compiler.frontend.rx.lowering.debug_info import declarations
from compiler.frontend.rx.lowering.functions import lower
from compiler.frontend.rx.matching import compile_matches
from compiler.frontend.rx.matching.listing import decided_snapshot
from compiler.frontend.rx.mono import monomorphise
from compiler.frontend.rx.mono.listing import InstanceLister
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.analyze import analyze
from compiler.frontend.rx.syntax.lexer import Token, tokenize
from compiler.frontend.rx.syntax.observer import ObservedParser
from compiler.frontend.rx.syntax.outline import owners_of
from compiler.frontend.rx.syntax.parser import Parser
from compiler.frontend.rx.typed_listing import TypedLister, remarks
from compiler.frontend.variables import Declarations
from compiler.support.diagnostics import SourceError
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import Listing
from compiler.trace.syntax_steps import PARSE_STEPS, SCOPE_STEPS

_FRAMES_PER_TOKEN = 12
_FRAMES_FOR_PROOFS = 8000  # for the trait solver and `const fn`, which limit their own depth

# The library's definitions are worked out on demand, and shared by all threads.
_LIBRARY_LOCK = threading.RLock()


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
        kind = ObservedParser if self.ctx.explained else Parser
        parser = kind(self._tokens, self._owners, report, nesting, self._dialect)
        self._trees = TreeLister(parser.program())
        if not report.is_whole:  # with a part of the text missing, type errors would be guesses
            report.stop_on_errors()
        if isinstance(parser, ObservedParser):
            for name, expressions in parser.steps(self.ctx.explained).items():
                self.ctx.attach(PARSE_STEPS, name, expressions)

    def desugar(self) -> None:
        def remark(function: str, node: tree.Node, text: str) -> None:
            self.ctx.remark_row(function, self._trees.changed(node), text, node.span)

        desugar(self._trees.items, self._report, remark)

    def typed_ast(self) -> None:
        items, ctx = self._trees.items, self.ctx
        self._program = analyze(items, self._report, ctx.limits, self._dialect, ctx.explained)
        for name, steps in self._program.scope_steps.items():
            ctx.attach(SCOPE_STEPS, name, steps)
        for name, body in self._bodies() if self.ctx.recorder else ():
            for node, text in remarks(body):
                self.ctx.remark_row(name, self._typed.id_of(name, node), text, node.span, "note")

    def monomorphisation(self) -> None:
        self._instances = monomorphise(self._program, self.ctx)

    def match(self) -> None:
        self._decisions = compile_matches(self._instances, self._report, self.ctx)

    def lower(self) -> None:
        self._unit = lower(self._instances, self._decisions, self.module, self.ctx)

    def declarations(self, listings: Iterable[Listing] | None = None) -> Declarations:
        return declarations(self._unit)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        recording = (
            self.ctx.ir_stage(name, "frontend", self.module)
            if name == "lower"
            else self.ctx.stage(name, "frontend", lambda: self._snapshot(name))
        )
        try:
            with _LIBRARY_LOCK, _room_to_recurse(len(self._tokens)), recording:
                yield
        except SourceError as error:
            if diagnostic := foreign_language(self.source):
                raise SourceError(diagnostic) from error
            raise

    def _bodies(self) -> list[tuple[str, typed.Body]]:
        functions = sorted(
            [*self._program.functions, *self._program.closures], key=lambda f: f.span
        )
        return [(function.symbol, function.body) for function in functions if function.body]

    @cached_property
    def _typed(self) -> TypedLister:
        return TypedLister(self._trees.snapshot())

    @cached_property
    def _instance_lister(self) -> InstanceLister:
        return InstanceLister(self._typed, self._instances)

    def _snapshot(self, name: str) -> Snapshot:
        if name == "tokens":
            return token_snapshot(self._tokens, self._owners)
        if name in ("ast", "desugar"):
            return self._trees.snapshot()
        if name == "typed-ast":
            return self._typed.snapshot(self._bodies(), self._trees.snapshot().preamble)
        if name == "monomorphisation":
            return self._instance_lister.snapshot()
        return decided_snapshot(self._instance_lister, self._decisions)


@contextmanager
def _room_to_recurse(tokens: int) -> Iterator[None]:
    """`a + b + …` is a tree as deep as it is long, and the passes recurse over trees.

    They go no deeper than the text has tokens, and Python's own frames need no C stack.
    """
    frames = _FRAMES_PER_TOKEN * tokens + _FRAMES_FOR_PROOFS
    sys.setrecursionlimit(sys.getrecursionlimit() + frames)
    try:
        yield
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - frames)
