"""Tokens and syntax trees as rows for the trace: one listing per function, the rest as preamble."""

from collections.abc import Callable
from typing import Any

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.lexer import KEYWORDS, Token
from compiler.frontend.rx.types import ERROR
from compiler.trace.manifest import Form
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import INDENT, TYPE_MARK, BlockRows, Listing, Row

# A chain of 5,000 operators is a tree that deep, and its indentation would fill megabytes.
_DEEPEST = 64
_INDENTS = [INDENT * depth for depth in range(_DEEPEST + 1)]
_SHOWN_CHARACTERS = 60


def _short(text: str) -> str:
    text = text.replace("\n", "\\n")
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"


def _listing(name: str, rows: list[Row]) -> Listing:
    first, last = rows[0].span, rows[-1].span
    assert first and last
    span = first if first[2:] >= last[2:] else first.to(last)
    return Listing(name, f"fn {name}", [BlockRows(0, "", rows)], span=span)


def _snapshot(form: Form, rows: dict[str, list[Row]]) -> Snapshot:
    preamble = "".join([f"{row.text}\n" for row in rows.pop("", [])])
    return Snapshot(form, preamble, [_listing(name, own) for name, own in rows.items()])


def token_snapshot(tokens: list[Token], owners: list[str]) -> Snapshot:
    rows: dict[str, list[Row]] = {owner: [] for owner in owners}
    for id_, (token, owner) in enumerate(zip(tokens[:-1], owners, strict=False), 1):
        kind, text = token.kind, token.text
        if kind == text:
            kind = "keyword" if kind in KEYWORDS else "name" if kind == "name" else "symbol"
        elif kind == "string":
            text = _short(text)
        rows[owner].append(Row(id_, f"{kind:<10}{text}", kind, (), (), token.span))
    return _snapshot("tokens", rows)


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


def _declared(name: str, annotation: tree.TypeSyntax | None) -> str:
    return f"{name}: {_written(annotation)}" if annotation else name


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
    tree.Binding: lambda n: _declared(f"{'mut ' * n.mutable}{n.name}", n.annotation),
    tree.Name: lambda n: n.text,
    tree.FnItem: lambda n: f"{n.name.text} -> {_written(n.returns)}",
    **dict.fromkeys(
        (tree.ConstItem, tree.FieldItem), lambda n: _declared(n.name.text, n.annotation)
    ),
    **dict.fromkeys((tree.StructItem, tree.EnumItem, tree.ImplItem), lambda n: n.name.text),
}


def _with_type(label: str, node: tree.Node) -> str:
    if isinstance(node, tree.Binding):  # the resolved type takes the place of the written one
        return f"{label.partition(':')[0]}{TYPE_MARK}{node.type}"
    if not isinstance(node, tree.Expr) or node.type is ERROR:  # a function's name has no type
        return label
    place = ", mutable place" if node.access == "mutable" else ", place"
    return f"{label}{TYPE_MARK}{node.type}{place if node.is_place else ''}"


class TreeLister:
    """A node keeps its id from `ast` to `typed-ast`, so their diff shows what typing added."""

    def __init__(self, items: list[tree.Item]) -> None:
        self.items = items
        self._labels: dict[tree.Node, tuple[int, str]] = {}
        self._rows: dict[str, list[Row]] = {}
        self._typed = False

    def snapshot(self, *, typed: bool) -> Snapshot:
        self._rows, self._typed = {"": []}, typed
        for item in self.items:
            self._list(item, 0, self._rows[""])
        return _snapshot("tree", self._rows)

    def _list(self, node: tree.Node, depth: int, rows: list[Row]) -> None:
        if type(node) is tree.Statement:  # it would only add a level to every line
            node = node.expr
        kind = type(node).__name__
        if type(node) is tree.FnItem:
            depth, rows = 0, self._rows.setdefault(node.symbol, [])
        known = self._labels.get(node)
        if known is None:
            details = _DETAILS.get(type(node))
            label = f"{kind} {details(node)}" if details else kind
            known = self._labels[node] = (len(self._labels) + 1, label)
        text = _with_type(known[1], node) if self._typed else known[1]
        rows.append(Row(known[0], _INDENTS[depth] + text, kind, (), (), node.span))
        depth += depth < _DEEPEST
        for child in tree.children(node):
            self._list(child, depth, rows)
