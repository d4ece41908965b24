"""Typed trees as rows for the trace, and the remarks that say what checking found out."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import Definition, Function, Trait
from compiler.frontend.rx.types import BOOL, CHAR, Adt, Closure, Type
from compiler.support.diagnostics import Span
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import INDENT, TYPE_MARK, BlockRows, Listing, Row

# A chain of 5,000 operators is a tree that deep, and its indentation would fill megabytes.
_DEEPEST = 64
_INDENTS = [INDENT * depth for depth in range(_DEEPEST + 1)]
_SHOWN_CHARACTERS = 60

Labeller = Callable[[typed.Node], str]


def _value(value: object, type_: Type) -> str:
    if type_ is BOOL:
        return "true" if value else "false"
    if type_ is CHAR and isinstance(value, int):
        return repr(chr(value))
    if not isinstance(value, str | bytes):
        return str(value)
    text = repr(value)[1 + isinstance(value, bytes) : -1]
    return f'"{text}"' if len(text) <= _SHOWN_CHARACTERS else f'"{text[:_SHOWN_CHARACTERS]}…"'


def _variant(node: typed.Construct | typed.VariantPattern) -> str:
    return str(node.type.head.variants[node.variant]) if isinstance(node.type, Adt) else ""


def _instance(definition: Definition, args: tuple[Type, ...]) -> str:
    name = definition.qualified_name
    return f"{name}<{', '.join(map(str, args))}>" if args else name


def _local(local: typed.Local) -> str:
    return f"{'mut ' * local.mutable}{local.name}"


# What follows the name of a node's kind.
_DETAILS: dict[type[typed.Node], Callable[[Any], str]] = {
    **dict.fromkeys((typed.Constant, typed.ConstantPattern), lambda n: _value(n.value, n.type)),
    typed.RangePattern: lambda n: f"{_value(n.low, n.type)}..={_value(n.high, n.type)}",
    typed.Local: _local,
    typed.Bind: lambda n: f"{'ref ' * n.by_reference}{_local(n.local)}",
    **dict.fromkeys((typed.Construct, typed.VariantPattern), _variant),
    typed.Variable: lambda n: n.local.name,
    typed.Static: lambda n: n.definition.name,
    typed.NamedConstant: lambda n: _instance(n.definition, n.type_args),
    typed.ConstParam: lambda n: str(n.param),
    typed.Field: lambda n: f".{n.name}",
    typed.Deref: lambda n: "* (implicit)" if n.implicit else "*",
    typed.Borrow: lambda n: f"&{'mut' * n.mutable}{' (implicit)' * n.implicit}",
    typed.Coerce: lambda n: n.kind,
    **dict.fromkeys((typed.Unary, typed.Binary), lambda n: n.op),
    typed.Assign: lambda n: f"{n.op}=",
    typed.Call: lambda n: _instance(n.function, n.type_args),
    typed.LaneCall: lambda n: n.name,
    typed.Match: lambda n: "" if n.origin == "match" else f"(from `{n.origin}`)",
    **dict.fromkeys(
        (typed.Block, typed.While, typed.Loop, typed.Break, typed.Continue),
        lambda n: n.label.name if n.label else "",
    ),
}


def _is_mutable(place: typed.Expr) -> bool:
    for _ in range(_DEEPEST):
        if isinstance(place, typed.Field | typed.Index):
            place = place.base
        elif not isinstance(place, typed.Deref):
            break
        elif isinstance(place.operand.type.head, bool):
            return place.operand.type.head
        else:
            place = place.operand
    if isinstance(place, typed.Static):
        return place.definition.item.mutable
    return not isinstance(place, typed.Variable) or place.local.mutable


def label(node: typed.Node) -> str:
    """A node's row: its kind, its details, and after `TYPE_MARK` its type."""
    describe = _DETAILS.get(type(node))
    details = describe(node) if describe else ""
    text = f"{type(node).__name__} {details}" if details else type(node).__name__
    if isinstance(node, typed.PLACES):
        place = ", mutable place" if _is_mutable(node) else ", place"
        return f"{text}{TYPE_MARK}{node.type}{place}"
    type_ = getattr(node, "type", None)
    return f"{text}{TYPE_MARK}{type_}" if type_ else text


def as_written(node: typed.Node) -> list[typed.Node]:
    """Its children. The right side of `=` is evaluated first, and listed second."""
    found = typed.children(node)
    if type(node) in (typed.Let, typed.Assign):
        found[:2] = reversed(found[:2])
    return found


class TypedLister:
    """A node takes the id of the syntax that it came from, so that views can follow it."""

    def __init__(self, syntax: Snapshot | None = None) -> None:
        self.ids: dict[typed.Node, int] = {}
        self._listings: dict[tuple[str, typed.Body], Listing] = {}
        self._by_span: dict[tuple[str, Span | None], list[int]] = {}
        highest = 0
        for listing in syntax.listings if syntax else ():
            for row in reversed(listing.rows()):
                self._by_span.setdefault((listing.name, row.span), []).append(row.id or 0)
                highest = max(highest, row.id or 0)
        self._numbers = itertools.count(highest + 1)

    def id_of(self, name: str, node: typed.Node) -> int:
        if node not in self.ids:
            is_added = type(node) is typed.Coerce or getattr(node, "implicit", False)
            same = None if is_added else self._by_span.get((name, node.span))
            self.ids[node] = same.pop() if same else next(self._numbers)
        return self.ids[node]

    def note_copy(self, original: typed.Body, copy: typed.Body) -> None:
        """Each node of the copy takes the id of the one that it was made from."""
        if copy not in self.ids and original in self.ids:
            for old, new in zip(typed.walk(original), typed.walk(copy), strict=True):
                if old in self.ids:
                    self.ids[new] = self.ids[old]

    def new_id(self) -> int:
        return next(self._numbers)

    def listing(
        self, name: str, body: typed.Body, label: Labeller = label, generic: str = ""
    ) -> Listing:
        """A body that a later stage leaves as it is keeps its listing. An instance's rows have
        their origins in its `generic` function, so that views can follow that into it."""
        if (name, body) not in self._listings:
            self._listings[name, body] = self._list(name, body, label, generic)
        return self._listings[name, body]

    def _list(self, name: str, body: typed.Body, label: Labeller, generic: str) -> Listing:
        rows: list[Row] = []
        work: list[tuple[typed.Node, int]] = [(body, 0)]
        while work:
            node, depth = work.pop()
            id_, text = self.id_of(name, node), _INDENTS[depth] + label(node)
            origins = ((generic, id_),) if generic else ()
            rows.append(Row(id_, text, type(node).__name__, (), (), node.span, origins))
            if type(node) in typed.CHILD_FIELDS:
                depth += depth < _DEEPEST
                work += [(child, depth) for child in reversed(as_written(node))]
        return Listing(name, f"fn {name}", [BlockRows(0, "", rows)], span=body.span)

    def snapshot(self, bodies: Iterable[tuple[str, typed.Body]], preamble: str = "") -> Snapshot:
        return Snapshot("tree", preamble, [self.listing(name, body) for name, body in bodies])


def remarks(body: typed.Body) -> Iterator[tuple[typed.Node, str]]:
    """What the text does not say itself."""
    for node in typed.walk(body):
        if type(node) is typed.Let:
            pattern = node.pattern
            if (
                node.is_inferred
                and isinstance(pattern, typed.Bind)
                and not pattern.local.name.startswith("$")
            ):
                yield node, f"inferred that `{pattern.local.name}` is `{pattern.local.type}`"
        elif type(node) is typed.Call:
            if node.type_args and not node.function.name.startswith("__"):
                yield node, _generic_call(node.function, node.type_args)
        elif type(node) is typed.Coerce and node.kind != "never":
            how = "a pointer with a length or a vtable" if node.kind == "unsize" else "an address"
            yield node, f"coerced `{node.operand.type}` to `{node.type}`, which is {how}"
        elif type(node) is typed.Construct and isinstance(node.type, Closure):
            yield node, _captures(node)


def _generic_call(function: Function, args: tuple[Type, ...]) -> str:
    pairs = zip(function.generics, args, strict=True)
    given = ", ".join(f"`{param}` = `{arg}`" for param, arg in pairs)
    kind = "the trait method " if isinstance(function.parent, Trait) else ""
    return f"calls {kind}`{function.qualified_name}` with {given}"


def _captures(closure: typed.Construct) -> str:
    found = [
        f"`{field.name}` by {'reference' if isinstance(value, typed.Borrow) else 'value'}"
        for field, value in zip(closure.type.head.captures, closure.values, strict=True)
    ]
    return f"this closure captures {', '.join(found) or 'nothing'}"
