"""What the table of stages asks of a language's front end."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from compiler.analysis.verifier import verify
from compiler.driver.context import Context
from compiler.frontend.source_map import IrText
from compiler.frontend.variables import Declarations
from compiler.ir.layout import Layout
from compiler.ir.nodes import Module
from compiler.trace.rows import Listing


class FrontEnd:
    """Turns one text into `self.module`.

    A subclass has a method for each of its stages, named as in pipeline.py's table: `typed_ast`
    for `typed-ast`. It leaves out those that it has no use for.

    One that has IR as text leaves it in `llvm_input`, and reads it in the stage `input`. LLVM's
    pipeline takes that text instead, if it is chosen or if our reader cannot.
    """

    llvm_input: IrText | None = None

    def __init__(self, source: str, ctx: Context) -> None:
        self.source, self.ctx = source, ctx
        self.module = Module()
        self.module.layout = Layout.for_pointers(ctx.target.pointer_bytes)

    def run(self, name: str) -> None:
        if self.llvm_input and self.ctx.options.lane == "llvm":
            return
        if step := getattr(self, name.replace("-", "_"), None):
            with self.stage(name):
                step()

    def declarations(self, listings: Iterable[Listing] | None = None) -> Declarations:
        """The source's variables, for the debugger. They name rows of `self.module`, or else of
        `listings`, which are `llvm_input` as LLVM's pipeline lists it."""
        return Declarations()

    def stage(self, name: str) -> AbstractContextManager[None]:
        """Surrounds a stage's method, and records its result: unless overridden, verified IR."""
        return self.ctx.stage(
            name,
            "frontend",
            lambda: self.ctx.snapshot(self.module),
            lambda: verify(self.module),
            distrust=True,
        )
