"""Reads LLVM IR text, as compilers write it and as people paste it."""

from collections.abc import Iterator
from contextlib import contextmanager

from compiler.analysis.verifier import InvalidIRError, verify
from compiler.driver.context import Context
from compiler.driver.stages import StageError
from compiler.frontend.front_end import FrontEnd
from compiler.frontend.llvm_ir.mistakes import explained
from compiler.frontend.llvm_ir.module import ModuleReader
from compiler.frontend.llvm_ir.reliance import reliance_on_poison
from compiler.frontend.source_map import IrText
from compiler.ir.nodes import Module
from compiler.support.diagnostics import START, Diagnostic, SourceError, UnsupportedError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import TargetName


class IrFrontEnd(FrontEnd):
    def __init__(self, source: str, ctx: Context) -> None:
        super().__init__(source, ctx)
        self.llvm_input = IrText(source)

    def input(self) -> None:
        self.module, notices = read_module(self.source, self.ctx.limits, self.ctx.options.target)
        self.ctx.diagnostics += reliance_on_poison(self.module, self.source) + notices
        self.ctx.module = self.module

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """IR that does not verify is a fault in the user's text, not in the compiler."""
        try:
            with super().stage(name):
                yield
        except StageError as error:
            if not isinstance(error.__cause__, InvalidIRError):
                raise
            self.ctx.invalid_input = error.failure
            raise SourceError(invalid_input(error.__cause__)) from None


def read_module(
    text: str, limits: Limits = DEFAULT_LIMITS, target: TargetName | None = None
) -> tuple[Module, list[Diagnostic]]:
    """A module whose instructions are well typed but not yet verified, and notices about it."""
    try:
        reader = ModuleReader(text, limits, target)
        return reader.read(), reader.notices
    except UnsupportedError:
        raise  # it may well be valid, and LLVM's pipeline will say
    except SourceError as error:
        raise explained(error, text) from None


def invalid_input(error: InvalidIRError) -> Diagnostic:
    return Diagnostic(error.problem, error.span or START)


def parse_ir(text: str) -> Module:
    """A verified module. Raises SourceError for any fault in the text."""
    module, _ = read_module(text)
    try:
        verify(module)
    except InvalidIRError as error:
        raise SourceError(invalid_input(error)) from None
    return module
