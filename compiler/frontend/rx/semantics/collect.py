"""First pass: enter every item in its scope, so that order of declaration does not matter."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from compiler.frontend.rx import tree
from compiler.frontend.rx.definitions import (
    AdtDef,
    Alias,
    AssociatedType,
    ConstDef,
    Definition,
    Function,
    Impl,
    Module,
    Trait,
)
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics import editions
from compiler.frontend.rx.semantics.impl_index import detail_of, key_of
from compiler.frontend.rx.semantics.scopes import Scope
from compiler.frontend.rx.types import HAS_ERROR

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.crate import Crate

_KINDS: dict[type[tree.Item], type[Definition]] = {
    tree.FnItem: Function,
    tree.ConstItem: ConstDef,
    tree.StructItem: AdtDef,
    tree.EnumItem: AdtDef,
    tree.AliasItem: Alias,
    tree.TraitItem: Trait,
    tree.ImplItem: Impl,
    tree.ModItem: Module,
}


def collect(items: list[tree.Item], scope: Scope) -> None:
    crate = scope.crate
    for item in items:
        if isinstance(item, tree.UseItem):
            if not crate.report.edition:  # the course's language drops them
                scope.imports.setdefault(item.name.text, []).append(item)
            continue
        definition = _KINDS[type(item)](item.name.text, given(item), scope, item.public)
        crate.definitions.append(definition)
        if not isinstance(definition, Impl):
            _declare(definition, scope)
        if isinstance(definition, Module):
            definition.contents = Scope(crate, None, definition)
            collect(definition.item.items, definition.contents)
        elif isinstance(definition, Impl | Trait):
            _members(definition)
        elif isinstance(definition, Function | ConstDef):
            nested_items(item, definition.scope)


def index_impls(crate: Crate) -> None:
    """Once all names are known. An enum's implicit `Clone` or `==` yields to a written one."""
    impls = [impl for impl in crate.all(Impl) if not impl.self_type.flags & HAS_ERROR]
    written = {impl.bound for impl in impls if not is_implicit(impl)}
    for impl in impls:
        if impl.item.trait is None:
            for name in impl.members:
                crate.impls.add("", key_of(impl.self_type), impl, name)
        elif impl.bound and not (is_implicit(impl) and impl.bound in written):
            crate.impls.add(
                impl.bound.trait.name, key_of(impl.self_type), impl, detail_of(impl.bound)
            )


def is_implicit(impl: Impl) -> bool:
    return ("implicit", "") in impl.item.attributes


def define(report: Report, table: dict[str, Any], name: tree.Name, value: Any, what: str) -> bool:
    if name.text in table:
        message = f"the {what} `{name.text}` is defined more than once"
        report.error(name.span, message, "defined again here", "rename or remove one")
        return False
    table[name.text] = value
    return True


def given(item: tree.Item) -> Callable[[], tree.Item]:
    return lambda: item


def _declare(definition: Definition, scope: Scope) -> None:
    report, item = scope.crate.report, definition.item
    editions.check_redefinition(report, item)
    if isinstance(definition, Function | ConstDef):
        if definition.name != "_":
            define(report, scope.tables["values"], item.name, definition, "name")
    elif (
        define(report, scope.tables["types"], item.name, definition, "type")
        and isinstance(item, tree.StructItem)
        and item.shape != "named"
    ):
        define(report, scope.tables["values"], item.name, definition, "name")


def _members(owner: Impl | Trait) -> None:
    crate = owner.outer.crate
    owner.members = {}
    is_of_trait = isinstance(owner, Trait) or owner.item.trait is not None
    for item in owner.item.items:
        kind = _KINDS[type(item)]
        if kind is Alias and isinstance(owner, Trait):
            kind = AssociatedType
        member = kind(item.name.text, given(item), owner.outer, item.public or is_of_trait, owner)
        crate.definitions.append(member)
        define(crate.report, owner.members, item.name, member, "associated name")
        if isinstance(owner, Trait):
            crate.traits_by_member.setdefault(member.name, []).append(owner)
        if not owner.is_derived:
            nested_items(item, member.scope)


def nested_items(root: tree.Node, scope: Scope) -> None:
    work = tree.children(root)[::-1]
    while work:
        node = work.pop()
        if type(node) is tree.Block and node.items:
            inner = scope.crate.block_scopes[node] = scope.block()
            collect(node.items, inner)
            nested_items(node, inner)
        elif not isinstance(node, tree.Item):
            work += reversed(tree.children(node))
