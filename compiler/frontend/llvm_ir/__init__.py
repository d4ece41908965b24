"""Reads LLVM IR text, as compilers write it and as people paste it."""

from compiler.analysis.verifier import InvalidIRError, verify
from compiler.frontend.llvm_ir.mistakes import explained
from compiler.frontend.llvm_ir.module import ModuleReader
from compiler.ir.nodes import Module
from compiler.support.diagnostics import START, Diagnostic, SourceError, UnsupportedError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import TargetName


def read_module(
    text: str, limits: Limits = DEFAULT_LIMITS, target: TargetName = "riscv64"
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
