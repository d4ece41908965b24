"""Rewrites the convenient forms of the syntax tree into the few that the later stages know."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.desugar.rewriter import Remark, desugar
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.syntax.lexer import tokenize
from compiler.frontend.rx.syntax.outline import owners_of
from compiler.frontend.rx.syntax.parser import Parser
from compiler.support.limits import DEFAULT_LIMITS

__all__ = ["Remark", "desugar", "parse_library"]


def parse_library(text: str, first_line: int = 1) -> list[tree.Item]:
    """Some items of the standard library, desugared."""
    report = Report(None)
    tokens = tokenize(text, report, first_line)
    items = Parser(tokens, owners_of(tokens), report, DEFAULT_LIMITS.nesting, True).program()
    desugar(items, report)
    report.stop_on_errors()
    return items
