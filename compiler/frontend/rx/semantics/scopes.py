"""Scopes, imports and privacy: what a name means at one place in the program."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from compiler.frontend.rx import tree
from compiler.frontend.rx.definitions import AdtDef, Definition, Module, Trait, Variant
from compiler.frontend.rx.types import PRIMITIVES, Lanes, Param, Type

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.crate import Crate
    from compiler.frontend.rx.typed import Local

Namespace = Literal["types", "values"]
# A struct without named fields is a value too. `Simd` and `Mask` are named by their classes.
Named = Definition | Variant | Type | type[Lanes]


class Scope:
    """The items of a module or block, or the inside of the item `owner`.

    The scopes of one function share `variables`, which holds what is visible at the point being
    checked, and `declared`, every variable so far.
    """

    def __init__(self, crate: Crate, parent: Scope | None, module: Module | None = None) -> None:
        self.crate, self.parent = crate, parent
        self.module: Module = module or (parent.module if parent else None)  # type: ignore[assignment]
        self.owner: Definition | None = None
        self.tables: dict[Namespace, dict[str, Definition]] = {"types": {}, "values": {}}
        self.imports: dict[str, list[tree.UseItem]] = {}  # globs are under `*`
        self.variables: dict[str, Local] = {}
        self.declared: set[str] = set()
        self.impl_params: dict[tree.ImplType, Param] = {}  # for each `impl Trait` parameter
        self._followed: dict[tuple[tree.UseItem, Namespace], Named] = {}

    def inside(self, owner: Definition) -> Scope:
        scope = Scope(self.crate, self)
        scope.owner = owner
        return scope

    def block(self) -> Scope:
        scope = Scope(self.crate, self)
        scope.owner, scope.variables, scope.declared = self.owner, self.variables, self.declared
        return scope

    def outwards(self) -> Iterator[Scope]:
        """Up to the module, since a module does not see the names of the one around it."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def parameter(self, name: str) -> Param | None:
        for param in reversed(self.owner.generics) if self.owner else ():
            if param.name == name:
                return param
        return None

    def find(self, name: str, namespace: Namespace) -> Named | None:
        """The program's names hide the library's."""
        scope: Scope | None = self
        while scope:
            if found := scope.tables[namespace].get(name):
                return found
            if scope.imports and (imported := scope._imported(name, namespace, self)):
                return scope._despite(imported, name, namespace) or imported
            scope = scope.parent
        return self.crate.prelude(name, namespace)

    def _despite(self, imported: Named, name: str, namespace: Namespace) -> Named | None:
        """In the course a `use` does nothing, so it hides no item and replaces no built-in."""
        crate = self.crate
        if crate.is_library or not crate.report.is_course:
            return None
        for scope in self.outwards():
            if own := scope.tables[namespace].get(name):
                return own
        is_renamed = getattr(imported, "name", name) != name
        return crate.prelude(name, namespace) if is_renamed else None

    def member(self, name: str, namespace: Namespace, asker: Scope) -> Named | None:
        return self.tables[namespace].get(name) or self._imported(name, namespace, asker)

    def _imported(self, name: str, namespace: Namespace, asker: Scope) -> Named | None:
        """A `use` is followed only when its name is needed, and one that leads nowhere is idle."""
        seen, work = {self}, [(self, asker)]  # globs may lead in circles
        for scope, importer in work:
            sees_all = importer.is_within(scope.module)
            found: Named | None = scope.tables[namespace].get(name)
            if found and importer.can_see(found):
                return found
            for use in scope.imports.get(name, ()):
                if (use.public or sees_all) and (found := scope.follow(use, namespace)):
                    return found
            for use in scope.imports.get("*", ()):
                source = scope.follow(use, "types") if use.public or sees_all else None
                if isinstance(source, AdtDef) and name in source.variants_by_name:
                    return source.variants_by_name[name]
                if isinstance(source, Module) and source.contents not in seen:
                    seen.add(source.contents)
                    work.append((source.contents, scope))
        return None

    def follow(self, use: tree.UseItem, namespace: Namespace) -> Named | None:
        key = use, namespace
        tried = self.crate.tried_imports
        if key in self._followed or key in tried:
            return self._followed.get(key)
        is_outermost = not tried
        tried.add(key)
        try:
            steps = self.steps([name.text for name in use.path], namespace)
        finally:
            if is_outermost:  # an inner one may have failed only because this one was not known
                tried.clear()
        if len(steps) < len(use.path) or not all(map(self.can_see, steps)):
            return None
        self._followed[key] = steps[-1]
        return steps[-1]

    def steps(self, names: Sequence[str], namespace: Namespace) -> list[Named]:
        """What each segment of an import names, as far as they can be found."""
        found: list[Named] = []
        for at, name in enumerate(names, 1):
            space = namespace if at == len(names) else "types"
            step = member_of(found[-1], name, space, self) if found else self.start(name, space)
            if step is None:
                break
            found.append(step)
        return found

    def start(self, name: str, namespace: Namespace) -> Named | None:
        """The first segment of a path."""
        if namespace == "types":
            if name == tree.STD:
                return self.crate.library.root
            if name == "crate":
                return self.crate.root
            if name == "self":
                return self.module
            if name == "super":
                return self.module.outer.module if self.module is not self.crate.root else None
        return self.find(name, namespace)

    def is_within(self, module: Module) -> bool:
        """Whether it may use what is private to `module`. The library keeps nothing from itself."""
        inner = self.module
        while inner is not module and inner is not self.crate.root:
            inner = inner.outer.module
        return inner is module or self.crate.is_library

    def can_see(self, named: Named) -> bool:
        if not isinstance(named, Definition) or named.public:
            return True
        return self.is_within(named.outer.module)

    def has_trait(self, trait: Trait) -> bool:
        """Whether the trait's methods are in scope."""
        if self.find(trait.name, "types") is trait:
            return True
        return any(
            scope.follow(use, "types") is trait
            for scope in self.outwards()
            for uses in scope.imports.values()
            for use in uses
            if use.path[-1].text == trait.name
        )

    def names(self, namespace: Namespace) -> list[str]:
        return [name for s in self.outwards() for name in (*s.tables[namespace], *s.imports)]


def member_of(owner: Named, name: str, namespace: Namespace, asker: Scope) -> Named | None:
    """An item of a module, or a variant of an enum."""
    if isinstance(owner, AdtDef):
        return owner.variants_by_name.get(name)
    if not isinstance(owner, Module):
        return None
    crate = owner.outer.crate
    if name == "super":
        return owner.outer.module if owner is not crate.root else None
    found = owner.contents.member(name, namespace, asker)
    if found is None and owner is asker.crate.library.root and namespace == "types":
        return PRIMITIVES.get(name)  # `std::i32::MAX` is `i32::MAX`
    return found
