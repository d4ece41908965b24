"""One version of one function, in the same shape for syntax trees, IR and machine code.

Links store these for good, as arrays: add a field only at the end, and with a default.
"""

from collections.abc import Iterable

from msgspec import Struct

from compiler.support.diagnostics import Span

Origin = tuple[str, int]  # a function's name and an id in it

# In any language's syntax tree, a row is an INDENT for each level, its `opcode` and any details.
INDENT = "  "
TYPE_MARK = " : "  # in a row of `typed-ast`, what analysis found follows the last of these


class Row(Struct, frozen=True, array_like=True, gc=False):
    """A line. Its id is the same at every stage, and no other row or block of the function has it.

    `defs` and `uses` name values or registers as `text` spells them. `origins` lists what the row
    was made from, nearest first. `variable` is the source's name for the value, if it has one.
    """

    id: int
    text: str
    opcode: str = ""
    defs: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    span: Span | None = None
    origins: tuple[Origin, ...] = ()
    variable: str = ""


class Edge(Struct, frozen=True, array_like=True, gc=False):
    target: int  # a block's id
    label: str = ""


class BlockRows(Struct, frozen=True, array_like=True, gc=False):
    """Tokens and syntax trees are one block without a label, a tree's depth shown by indenting."""

    id: int
    label: str
    rows: list[Row]
    edges: list[Edge] = []
    span: Span | None = None
    origins: tuple[Origin, ...] = ()


class Listing(Struct, frozen=True, array_like=True, gc=False):
    name: str
    header: str
    blocks: list[BlockRows]
    footer: str = ""
    params: list[Row] = []  # values that the header defines
    span: Span | None = None

    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]

    def text(self) -> str:
        lines = [self.header] if self.header else []
        for block in self.blocks:
            if block.label:
                lines.append(f"{block.label}:")
            lines += [f"  {row.text}" for row in block.rows]
        if self.footer:
            lines.append(self.footer)
        return "\n".join(lines) + "\n"


def module_text(preamble: str, listings: Iterable[Listing]) -> str:
    return "\n".join(filter(None, [preamble, *(listing.text() for listing in listings)]))
