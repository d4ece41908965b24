"""Where the fuzzers find their seeds, and what must hold of any compilation."""

import ast
import re

from tests.support import ROOT


def files(*patterns):
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return [path.read_text(errors="replace") for path in paths if path.is_file()]


def strings(*patterns):
    """The string literals of these tests."""
    nodes = (node for text in files(*patterns) for node in ast.walk(ast.parse(text)))
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    texts = (value.encode(errors="replace").decode() for value in values if isinstance(value, str))
    return list(dict.fromkeys(texts))


class FaultError(AssertionError):
    """`kind` tells faults apart that one check finds."""

    def __init__(self, problem, message):
        super().__init__(f"{problem}: {message}")
        self.kind = f"{problem}: {re.sub(r'`.*?`|[0-9]+|[%@][^ ]+', '_', message)[:50]}"


def check_diagnostics(diagnostics, source):
    lines = source.split("\n")
    for diagnostic in diagnostics:
        start, end = diagnostic.span[:2], diagnostic.span[2:]
        inside = all(
            1 <= line <= len(lines) and 1 <= column <= len(lines[line - 1]) + 2
            for line, column in (start, end)
        )
        if not inside or end < start:
            raise FaultError("outside the text", f"{diagnostic.message} at {diagnostic.span}")
        if not diagnostic.message or "internal error" in diagnostic.message:
            raise FaultError("no cause", diagnostic.message)
        diagnostic.render(source, "file").encode()


def check_listing(listing):
    ids = [each.id for each in (*listing.params, *listing.blocks, *listing.rows())]
    assert len(ids) == len(set(ids))
    blocks = {block.id for block in listing.blocks}
    assert all(edge.target in blocks for block in listing.blocks for edge in block.edges)


def check_outcome(compilation, source):
    """A result, or errors that point into the text."""
    if failure := compilation.failure:
        try:
            compilation.check()
        except Exception as error:
            cause = error.__cause__ or error
            cause.kind = FaultError(failure.stage, failure.message).kind * bool(failure.function)
            raise
    check_diagnostics(compilation.diagnostics, source)
