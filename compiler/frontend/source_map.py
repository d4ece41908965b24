"""Ties IR text that another compiler made to the text that it was made from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from compiler.ir.nodes import Function
from compiler.support.diagnostics import START, Diagnostic, Span
from compiler.trace.rows import Listing, Row


@dataclass
class SourceMap:
    """All its keys are line numbers of the IR; a function's is that of its `define`."""

    spans: dict[int, Span] = field(default_factory=dict)
    variables: dict[int, str] = field(default_factory=dict)
    parameters: dict[int, dict[str, str]] = field(default_factory=dict)  # each `%ref`'s variable
    library: set[int] = field(default_factory=set)

    def is_library(self, function: Function | Listing) -> bool:
        return _line(function.span) in self.library

    def diagnostic(self, about_ir: Diagnostic) -> Diagnostic:
        return replace(about_ir, span=self.spans.get(about_ir.span.line, START))

    def move_function(self, function: Function) -> None:
        """Change the spans that the IR's reader gave into spans of the source."""
        spans, variables, header = self.spans, self.variables, _line(function.span)
        function.library = function.span is None or self.is_library(function)
        function.span = spans.get(header)
        names = self.parameters.get(header, {})
        for param in function.params:
            param.span, param.variable = function.span, names.get(param.ref, "")
        for block in function.blocks:
            block.span = spans.get(_line(block.span))
            for instr in block.instrs:
                line = instr.span.line if instr.span else 0
                instr.span, instr.variable = spans.get(line), variables.get(line, "")

    def moved_listing(self, listing: Listing) -> Listing:
        """The same, for a function that only LLVM reads."""
        header = _line(listing.span)
        names, span = self.parameters.get(header, {}), self.spans.get(header)
        params = [replace(p, span=span, variable=names.get(p.defs[0], "")) for p in listing.params]
        blocks = [
            replace(b, rows=[*map(self._moved_row, b.rows)], span=self.spans.get(_line(b.span)))
            for b in listing.blocks
        ]
        return replace(listing, blocks=blocks, params=params, span=span)

    def _moved_row(self, row: Row) -> Row:
        line = _line(row.span)
        return replace(row, span=self.spans.get(line), variable=self.variables.get(line, ""))


class IrText(NamedTuple):
    """What a front end has for LLVM's pipeline. Without a map, the text is the user's own."""

    text: str
    source_map: SourceMap | None = None


def _line(span: Span | None) -> int:
    return span.line if span else 0
