"""Reads LLVM IR text, as compilers write it and as people paste it."""

from compiler.analysis.verifier import InvalidIRError, verify
from compiler.diagnostics import START, Diagnostic, SourceError
from compiler.ir.nodes import Module
from compiler.irtext.mistakes import explain_mistakes
from compiler.irtext.module import ModuleReader
from compiler.limits import DEFAULT_LIMITS, Limits
from compiler.lookalikes import foreign_language
from compiler.options import Target


def read_module(
    text: str, limits: Limits = DEFAULT_LIMITS, target: Target = "riscv64"
) -> tuple[Module, list[Diagnostic]]:
    """A module whose instructions are well typed but not yet verified, and notices about it."""
    try:
        reader = ModuleReader(text, limits, target)
        return reader.read(), reader.notices
    except SourceError as error:
        if mistakes := explain_mistakes(text, error):
            raise SourceError(*mistakes) from None
        if "define " not in text and (foreign := foreign_language(text)):
            raise SourceError(foreign) from None
        raise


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
