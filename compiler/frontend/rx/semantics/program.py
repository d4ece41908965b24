"""The one context that the semantic passes share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.evaluate import Constant
from compiler.frontend.rx.tree import Binding, Block, ConstItem, Expr, FnItem, Node, StructItem
from compiler.frontend.rx.types import Enum, Record, Type
from compiler.support.limits import Limits

Member = FnItem | ConstItem


@dataclass(eq=False, slots=True)
class Scope:
    """The items of a file or block. Types and values are separate namespaces.

    The scopes of one function share `variables`, which holds what is visible at the point being
    checked, and `declared`, every variable so far. An item starts with its own, empty.
    """

    parent: Scope | None = None
    self_type: Type | None = None
    variables: dict[str, Binding] = field(default_factory=dict)
    declared: set[str] = field(default_factory=set)
    types: dict[str, Record | Enum] = field(default_factory=dict)
    values: dict[str, Member | Record] = field(default_factory=dict)

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def find_type(self, name: str) -> Type | None:
        return next((s.types[name] for s in self.outwards() if name in s.types), None)

    def find_value(self, name: str) -> Member | Record | None:
        scope: Scope | None = self
        while scope and name not in scope.values:
            scope = scope.parent
        return scope.values[name] if scope else None


@dataclass(eq=False)
class Program:
    report: Report
    limits: Limits
    dialect: bool
    # Types need constants (array lengths), and constants need types, so each is resolved when first
    # needed. This checks and evaluates an expression, and gives None after an error.
    evaluate: Callable[[Program, Expr, Type, Scope], Constant | None]

    root: Scope = field(default_factory=Scope)
    scopes: dict[Node, Scope] = field(default_factory=dict)  # inside each item, and some blocks
    functions: list[FnItem] = field(default_factory=list)
    constants: list[ConstItem] = field(default_factory=list)
    records: dict[Record, StructItem] = field(default_factory=dict)
    members: dict[Type, dict[str, Member]] = field(default_factory=dict)
    values: dict[ConstItem, Constant] = field(default_factory=dict)
    _progress: dict[tuple[str, Node], bool] = field(default_factory=dict)

    @property
    def main(self) -> FnItem | None:
        found = self.root.values.get("main")
        return found if isinstance(found, FnItem) else None

    def block_scope(self, block: Block, outer: Scope) -> Scope:
        return self.scopes.get(block, outer) if block.items else outer

    def once(self, what: str, item: ConstItem | StructItem, action: Callable[[], object]) -> None:
        """Do `action` unless it is done. A request for it while it runs is reported as a cycle."""
        finished = self._progress.get((what, item))
        if finished is None:
            self._progress[what, item] = False
            action()
            self._progress[what, item] = True
        elif not finished:
            message = f"cycle detected: the {what} of `{item.name.text}` depends on itself"
            self.report.error(item.name.span, message)
