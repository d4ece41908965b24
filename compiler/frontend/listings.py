"""Tokens and syntax trees as rows for the trace: one listing per function, the rest as preamble."""

from collections.abc import Callable
from typing import Any

from compiler.frontend import tree
from compiler.frontend.syntax.lexer import KEYWORDS, Token
from compiler.frontend.types import ERROR
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import BlockRows, Listing, Row

INDENT = "  "
# A chain of 5,000 operators is a tree that deep, and its indentation would fill megabytes.
_INDENTS = [INDENT * depth for depth in range(65)]
_SHOWN_CHARACTERS = 60


def _short(text: str) -> str:
    text = text.replace("\n", "\\n")
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"


def _listing(name: str, rows: list[Row]) -> Listing:
    first, last = rows[0].span, rows[-1].span
    assert first and last
    span = first if first[2:] >= last[2:] else first.to(last)
    return Listing(name, f"fn {name}", [BlockRows(0, "", rows)], span=span)


def _snapshot_parts(rows: dict[str, list[Row]]) -> tuple[str, list[Listing]]:
    preamble = "".join([f"{row.text}\n" for row in rows.pop("", [])])
    return preamble, [_listing(name, own) for name, own in rows.items()]


def token_snapshot(tokens: list[Token], owners: list[str]) -> Snapshot:
    rows: dict[str, list[Row]] = {owner: [] for owner in owners}
    for id_, (token, owner) in enumerate(zip(tokens[:-1], owners, strict=False), 1):
        kind, text = token.kind, token.text
        if kind == text:
            kind = "keyword" if kind in KEYWORDS else "symbol" if not kind.isalpha() else kind
        elif kind == "string":
            text = _short(text)
        rows[owner].append(Row(id_, f"{kind:<10}{text}", kind, (), (), token.span))
    return Snapshot("tokens", *_snapshot_parts(rows))


def _written(syntax: tree.Node | None) -> str:
    """A type as the program wrote it."""
    match syntax:
        case tree.NamedType(arguments=[]) | tree.Path():
            return syntax.name
        case tree.NamedType():
            return f"{syntax.name}<{', '.join([_written(a) for a in syntax.arguments])}>"
        case tree.RefType():
            return f"&{'mut ' if syntax.mutable else ''}{_written(syntax.inner)}"
        case tree.ArrayType():
            return f"[{_written(syntax.inner)}; {_written(syntax.length)}]"
        case tree.IntLiteral():
            return str(syntax.value)
        case tree.Expr():
            return "…"
    return "()"


def _binding(binding: tree.Binding) -> str:
    annotation = f" as {_written(binding.annotation)}" if binding.annotation else ""
    return (
        f"{'mut ' if binding.mutable else ''}{binding.name}{annotation * (binding.type is ERROR)}"
    )


# What follows the name of a node's kind.
_DETAILS: dict[type[tree.Node], Callable[[Any], str]] = {
    tree.IntLiteral: lambda n: f"{n.value}{n.suffix}",
    tree.BoolLiteral: lambda n: str(n.value).lower(),
    tree.CharLiteral: lambda n: repr(n.value),
    tree.StrLiteral: lambda n: f'"{_short(repr(n.value)[1:-1])}"',
    tree.Path: lambda n: f"{_written(n.owner)}::{n.name}" if n.owner else n.name,
    tree.Unary: lambda n: n.op,
    tree.Binary: lambda n: n.op,
    tree.Assign: lambda n: f"{n.op}=",
    tree.Deref: lambda n: "* (implicit)" if n.implicit else "*",
    tree.Borrow: lambda n: f"&{'mut' * n.mutable}{' (implicit)' * n.implicit}",
    tree.Cast: lambda n: f"as {_written(n.to)}",
    tree.MethodCall: lambda n: f".{n.method.text}",
    tree.Field: lambda n: f".{n.field.text}",
    tree.FieldInit: lambda n: n.field.text,
    tree.StructLiteral: lambda n: n.name.name,
    tree.Binding: _binding,
    tree.Name: lambda n: n.text,
    tree.FnItem: lambda n: f"{n.name.text} -> {_written(n.returns)}",
    **dict.fromkeys(
        (tree.ConstItem, tree.FieldItem), lambda n: f"{n.name.text} as {_written(n.annotation)}"
    ),
    **dict.fromkeys((tree.StructItem, tree.EnumItem, tree.ImplItem), lambda n: n.name.text),
}


def _typing(node: tree.Node) -> str:
    """What semantic analysis found, after ` : `."""
    if not isinstance(node, tree.Expr | tree.Binding) or node.type is ERROR:
        return ""
    if not isinstance(node, tree.Expr) or not node.is_place:
        return f" : {node.type}"
    return f" : {node.type}, {'mutable place' if node.access == 'mutable' else 'place'}"


class TreeLister:
    """A node keeps its id from `ast` to `typed-ast`, so their diff shows what typing added."""

    def __init__(self, items: list[tree.Item]) -> None:
        self.items = items
        self.known: dict[tree.Node, int] = {}

    def snapshot(self) -> Snapshot:
        rows: dict[str, list[Row]] = {"": []}
        ids, deepest = self.known, len(_INDENTS) - 1
        work: list[tuple[tree.Node, int, list[Row]]] = [(n, 0, rows[""]) for n in self.items[::-1]]
        while work:
            node, depth, own = work.pop()
            kind = type(node)
            if isinstance(node, tree.FnItem):
                depth, own = 0, rows.setdefault(node.symbol, [])
            details = _DETAILS.get(kind)
            label = f"{kind.__name__} {details(node)}" if details else kind.__name__
            text = f"{_INDENTS[depth]}{label}{_typing(node)}"
            own.append(
                Row(ids.setdefault(node, len(ids) + 1), text, kind.__name__, (), (), node.span)
            )
            below = min(depth + 1, deepest)
            for child in reversed(tree.children(node)):
                work.append((child, below, own))
        return Snapshot("tree", *_snapshot_parts(rows))
