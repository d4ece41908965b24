"""Tokens and syntax trees as rows for the trace: one listing per function, the rest as preamble."""

import itertools
from collections.abc import Callable
from typing import Any

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.lexer import KEYWORDS, Token
from compiler.frontend.rx.syntax.spelling import spelled, spelled_generics
from compiler.trace.manifest import Form
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import INDENT, BlockRows, Listing, Row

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
        elif kind in ("string", "bytes"):
            text = _short(text)
        rows[owner].append(Row(id_, f"{kind:<10}{text}", kind, (), (), token.span))
    return _snapshot("tokens", rows)


def _declared(name: str, annotation: tree.TypeSyntax | None) -> str:
    return f"{name}: {spelled(annotation)}" if annotation else name


def _named(item: tree.Item) -> str:
    return item.name.text + spelled_generics(item.generics)


def _labelled(node: Any) -> str:
    return node.label.text if node.label else ""


def _impl(node: tree.ImplItem) -> str:
    trait = f"{spelled(node.trait)} for " if node.trait else ""
    return f"{spelled_generics(node.generics)} {trait}{spelled(node.owner)}".lstrip()


def _range_pattern(node: tree.RangePattern) -> str:
    low, high = (spelled(end) if end else "" for end in (node.low, node.high))
    return f"{low}..{'=' * node.inclusive}{high}"


# What follows the name of a node's kind.
_DETAILS: dict[type[tree.Node], Callable[[Any], str]] = {
    **dict.fromkeys(
        (tree.IntLiteral, tree.FloatLiteral, tree.BoolLiteral, tree.CharLiteral, tree.Path), spelled
    ),
    **dict.fromkeys((tree.StrLiteral, tree.ByteStrLiteral), lambda n: _short(spelled(n))),
    **dict.fromkeys((tree.Unary, tree.Binary), lambda n: n.op),
    tree.Assign: lambda n: f"{n.op}=",
    tree.Deref: lambda n: "*",
    **dict.fromkeys((tree.Borrow, tree.RefPattern), lambda n: f"&{'mut' * n.mutable}"),
    tree.Cast: lambda n: f"as {spelled(n.to)}",
    tree.MethodCall: lambda n: f".{n.method.text}",
    tree.Field: lambda n: f".{n.field.text}",
    **dict.fromkeys((tree.FieldInit, tree.FieldPattern), lambda n: n.field.text),
    **dict.fromkeys(
        (tree.StructLiteral, tree.PathPattern, tree.TupleStructPattern, tree.StructPattern),
        lambda n: spelled(n.path),
    ),
    tree.NamePattern: lambda n: f"{'ref ' * n.by_ref}{'mut ' * n.mutable}{n.name}",
    tree.LiteralPattern: lambda n: _short(spelled(n.value)),
    tree.RangePattern: _range_pattern,
    tree.Range: lambda n: f"..{'=' * n.inclusive}",
    tree.Closure: lambda n: "move" * n.is_move,
    tree.Macro: lambda n: f"{n.name.text}!",
    tree.Match: lambda n: "" if n.origin == "match" else f"(from `{n.origin}`)",
    **dict.fromkeys(
        (tree.Let, tree.Param), lambda n: spelled(n.annotation) if n.annotation else ""
    ),
    **dict.fromkeys(
        (tree.Block, tree.While, tree.Loop, tree.For, tree.Break, tree.Continue), _labelled
    ),
    tree.FnItem: lambda n: f"{_named(n)} -> {spelled(n.returns) if n.returns else '()'}",
    **dict.fromkeys(
        (tree.ConstItem, tree.FieldItem), lambda n: _declared(n.name.text, n.annotation)
    ),
    tree.AliasItem: lambda n: f"{_named(n)} = {spelled(n.value)}" if n.value else _named(n),
    **dict.fromkeys(
        (tree.StructItem, tree.EnumItem, tree.VariantItem, tree.TraitItem, tree.ModItem), _named
    ),
    tree.NamedArgument: lambda n: n.name.text,
    tree.ImplItem: _impl,
    tree.UseItem: lambda n: "::".join(
        [name.text for name in n.path] + ["*"] * (n.name.text == "*")
    ),
}


class TreeLister:
    """A node keeps its id from `ast` to `desugar`, so their diff shows what was rewritten."""

    def __init__(self, items: list[tree.Item]) -> None:
        self.items = items
        self._ids: dict[tree.Node, int] = {}
        self._numbers = itertools.count(1)
        self._last: Snapshot | None = None
        self._rows: dict[str, list[Row]] = {}
        self._listed: set[tree.Node] = set()

    def changed(self, node: tree.Node) -> int:
        """Notes that the tree has this new node, and gives its id."""
        self._last = None
        if node not in self._ids:
            self._ids[node] = next(self._numbers)
        return self._ids[node]

    def snapshot(self) -> Snapshot:
        if self._last is None:
            self._rows, self._listed = {"": []}, set()
            for item in self.items:
                self._list(item, 0, self._rows[""])
            self._last = _snapshot("tree", self._rows)
        return self._last

    def _list(self, node: tree.Node, depth: int, rows: list[Row]) -> None:
        if type(node) is tree.Statement:  # it would only add a level to every line
            node = node.expr
        kind = type(node).__name__
        if type(node) is tree.FnItem:
            depth, rows = 0, self._rows.setdefault(node.symbol, [])
        elif type(node) is tree.ImplItem and ("implicit", "") in node.attributes:
            return
        id_ = self._ids.get(node)
        if id_ is None or node in self._listed:  # a node that stands twice needs a second id
            id_ = next(self._numbers)
            self._ids.setdefault(node, id_)
        self._listed.add(node)
        describe = _DETAILS.get(type(node))
        details = describe(node) if describe else ""
        text = f"{_INDENTS[depth]}{kind} {details}" if details else _INDENTS[depth] + kind
        rows.append(Row(id_, text, kind, (), (), node.span))
        depth += depth < _DEEPEST
        for child in tree.children(node):
            self._list(child, depth, rows)
