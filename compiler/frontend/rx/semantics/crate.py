"""A crate: the program or the library, with its items and the passes that answer for them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import TypeVar

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import ConstDef, Definition, Function, Impl, Module, Trait
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.bodies import check_body
from compiler.frontend.rx.semantics.constants import Constants
from compiler.frontend.rx.semantics.impl_index import ImplIndex
from compiler.frontend.rx.semantics.instances import Instances
from compiler.frontend.rx.semantics.scopes import Named, Namespace, Scope
from compiler.frontend.rx.semantics.signatures import Signatures
from compiler.frontend.rx.types import PRIMITIVES, Mask, Simd
from compiler.support.diagnostics import START
from compiler.support.limits import Limits
from compiler.trace.syntax_steps import ScopeSteps

_T = TypeVar("_T")
_D = TypeVar("_D", bound=Definition)

_BUILT_IN_TYPES: dict[str, Named] = {**PRIMITIVES, "Simd": Simd, "Mask": Mask}
_SHORTEN = "each of these definitions needs the next: shorten the chain"


class Crate:
    """Without `library`, it is the library. `dialect` is for the runtime's text."""

    def __init__(
        self, report: Report, limits: Limits, library: Crate | None = None, dialect: bool = False
    ) -> None:
        self.report, self.limits, self.dialect = report, limits, dialect
        self.library, self.is_library = library or self, library is None
        scope = Scope(self, None)
        name = "std" if self.is_library else "crate"
        self.root = Module(name, lambda: tree.Item(START, name=tree.Name(START, name)), scope, True)
        self.root.contents, scope.module = scope, self.root
        self.definitions: list[Definition] = []  # of the program, in the order of its text
        self.block_scopes: dict[tree.Block, Scope] = {}  # of the blocks that have items
        self.closures: list[Function] = []
        self.impls = ImplIndex()
        self.traits: dict[str, Trait] = {}  # of the library
        self.traits_by_member: dict[str, list[Trait]] = {}
        self.everything = Scope(self, None, self.root)  # what any of the library's modules defines
        self.failed: set[Definition] = set()  # their bodies have errors
        self.tried_imports: set[tuple[tree.UseItem, Namespace]] = set()  # while following one
        self.explained: Collection[str] = ()  # the functions whose `scope_steps` are wanted
        self.scope_steps: dict[str, ScopeSteps] = {}
        self.signatures = Signatures(self)
        self.constants = Constants(self)
        self._working: set[tuple[str, Definition, object]] = set()
        self._depth = 0
        self._prelude: dict[tuple[str, Namespace], Named] = {}

    @cached_property
    def instances(self) -> Instances:
        return Instances(self)

    @property
    def main(self) -> Function | None:
        found = self.root.contents.tables["values"].get("main")
        return found if isinstance(found, Function) else None

    def all(self, kind: type[_D]) -> list[_D]:
        return [definition for definition in self.definitions if isinstance(definition, kind)]

    def body(self, definition: Function | ConstDef) -> typed.Body | None:
        if definition.body is None:
            definition.body = self.acyclic("value", definition, check_body, None)
        return definition.body

    def acyclic(
        self, what: str, definition: _D, work: Callable[[_D], _T], otherwise: _T, at: object = None
    ) -> _T:
        """The result of `work`. Asking for it again while it runs is reported as a cycle."""
        key = what, definition, at
        if key in self._working:
            message = f"cycle detected: the {what} of `{definition.name}` depends on itself"
            self.report.error(definition.span, message)
            return otherwise
        # All but values are asked for through cached properties, each of which takes C stack.
        nests = what != "value"
        if self._depth + nests > self.limits.nesting:
            self.report.too_deep(definition.span, self.limits.nesting, _SHORTEN)
        self._working.add(key)
        self._depth += nests
        try:
            return work(definition)
        finally:
            self._working.discard(key)
            self._depth -= nests

    def prelude(self, name: str, namespace: Namespace) -> Named | None:
        """What a name means if the program does not define it."""
        if namespace == "types":
            if name in _BUILT_IN_TYPES:
                return _BUILT_IN_TYPES[name]
            if name in ("std", "core", "alloc"):
                return self.library.root
        found = self.library._standard(name, namespace)
        if found is None and self.is_library:
            return self.root.contents.tables[namespace].get(name) or self.everything.tables[
                namespace
            ].get(name)
        if found is None and namespace == "values":
            built_in = self.library.module("dialect" if self.dialect else "rx")
            found = built_in.tables[namespace].get(name)
            return found if found and found.public else None
        return found

    def _standard(self, name: str, namespace: Namespace) -> Named | None:
        found = self._prelude.get((name, namespace))
        if found is None:
            prelude = self.module("prelude")
            if found := prelude.member(name, namespace, prelude):
                self._prelude[name, namespace] = found
        return found

    def module(self, name: str) -> Scope:
        found = self.root.contents.tables["types"][name]
        assert isinstance(found, Module)
        return found.contents

    def library_item(self, path: str) -> Named:
        module, name = path.split("::")
        scope = self.library.module(module)
        found = scope.member(name, "types", scope) or scope.member(name, "values", scope)
        assert found, f"the library has no `{path}`"
        return found

    def lang_trait(self, name: str) -> Trait:
        """A trait that the language's own rules speak of, such as `Add`."""
        return self.library.traits[name]

    def visible_impls(self, trait: str, keys: tuple[str, ...], detail: str = "") -> Iterator[Impl]:
        """The program's first. An empty `trait` asks for inherent ones."""
        if not self.is_library:
            yield from self.impls.find(trait, keys, detail)
        yield from self.library.impls.find(trait, keys, detail)

    def traits_with(self, member: str) -> list[Trait]:
        own = [] if self.is_library else self.traits_by_member.get(member, [])
        return own + self.library.traits_by_member.get(member, [])
