"""What items mean: their generic parameters, bounds, fields and signatures.

Each fact is worked out when first asked for. So the order of declarations does not matter, and of
the library only what a program uses is ever read. The library's definitions last for the process.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from compiler.frontend.rx import tree
from compiler.frontend.rx.types import ERROR, Adt, Param, Projection, Type, substitute
from compiler.support.diagnostics import Span

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.scopes import Scope
    from compiler.frontend.rx.typed import Body


class Bound(NamedTuple):
    """`args[0]: Trait<args[1:]>`"""

    trait: Trait
    args: tuple[Type, ...]

    def substitute(self, args: Sequence[Type]) -> Bound:
        return Bound(self.trait, tuple([substitute(arg, args) for arg in self.args]))

    def mapped(self, change: Callable[[Type], Type]) -> Bound:
        return Bound(self.trait, tuple(map(change, self.args)))

    @property
    def spelled_trait(self) -> str:
        own, *rest = self.args
        if self.trait.is_callable:
            return f"{self.trait.name}{str(rest[0]).replace(',)', ')')}"
        if all(str(arg) in (str(own), "_") for arg in rest):
            return self.trait.name
        return f"{self.trait.name}<{', '.join(map(str, rest))}>"


class Equality(NamedTuple):
    """What `I: Iterator<Item = T>` says beyond the bound: `I::Item` is `T`."""

    projection: Projection
    type: Type

    def substitute(self, args: Sequence[Type]) -> Equality:
        inner = [substitute(arg, args) for arg in self.projection.args]
        return Equality(Projection(self.projection.head, inner), substitute(self.type, args))

    def mapped(self, change: Callable[[Type], Type]) -> Equality:
        inner = tuple(map(change, self.projection.args))
        return Equality(self.projection.with_args(inner), change(self.type))


Predicate = Bound | Equality


class Signature(NamedTuple):
    params: tuple[Type, ...]  # `self` among them
    result: Type


class Definition:
    """`read` gives its syntax, which for the library means parsing it."""

    KIND = "item"
    item: Any

    def __init__(
        self,
        name: str,
        read: Callable[[], tree.Item],
        outer: Scope,
        public: bool,
        parent: Impl | Trait | None = None,
    ) -> None:
        self.name, self.read, self.outer = name, read, outer
        self.public, self.parent = public, parent
        self.is_library = outer.crate.is_library

    @cached_property  # type: ignore[no-redef]
    def item(self) -> Any:
        return self.read()

    @property
    def span(self) -> Span:
        return Span(*self.item.name.span)

    @cached_property
    def scope(self) -> Scope:
        """Where its own generic parameters and `Self` can be named."""
        return self.outer.inside(self)

    @cached_property
    def generics(self) -> tuple[Param, ...]:
        """Those of its `impl` or trait, then its own. A trait's start with `Self`."""
        return self.outer.crate.signatures.generics(self)

    @cached_property
    def predicates(self) -> list[Predicate]:
        """What its generic arguments must satisfy, its parent's demands included."""
        return self.outer.crate.signatures.predicates(self)

    @property
    def qualified_name(self) -> str:
        """`swap`, `Vec::push` or `Iterator::map`."""
        if not isinstance(self.parent, Impl):
            return f"{self.parent.name}::{self.name}" if self.parent else self.name
        owner = self.parent.self_type
        return f"{owner.head.name if isinstance(owner, Adt) else owner}::{self.name}"

    @property
    def own_generics(self) -> tuple[Param, ...]:
        return self.generics[len(self.parent.generics) :] if self.parent else self.generics

    @property
    def self_type(self) -> Type | None:
        return self.parent.self_type if self.parent else None

    @property
    def is_derived(self) -> bool:
        return self.parent is not None and self.parent.is_derived

    def __repr__(self) -> str:
        return f"<{self.KIND} {self.name}>"


class Function(Definition):
    KIND = "function"
    item: tree.FnItem
    body: Body | None = None  # once checked: ask `Program.body`
    closure: ClosureDef | None = None  # if it is the body of one

    @cached_property
    def signature(self) -> Signature:
        """As declared. `Program.concrete` removes its projections and opaque types."""
        return self.outer.crate.signatures.signature(self)

    @cached_property
    def is_required(self) -> bool:
        """For a trait's function: it has no default body."""
        return self.item.body is None and not self.intrinsic

    @property
    def symbol(self) -> str:
        return self.item.symbol

    @property
    def attributes(self) -> tree.Attributes:
        return self.item.attributes

    @property
    def intrinsic(self) -> str:
        """For a library function that lowering provides: its attribute's text, or else its name."""
        if not self.is_library or self.item.body:
            return ""
        attributes = dict(self.attributes)
        if named := attributes.get("intrinsic"):
            return named
        if "import" in attributes or isinstance(self.parent, Trait):
            return ""
        return self.qualified_name


class ConstDef(Definition):
    """A `const` or a `static`."""

    KIND = "constant"
    item: tree.ConstItem
    body: Body | None = None

    @cached_property
    def type(self) -> Type:
        return self.outer.crate.signatures.declared_type(self)


class FieldDef(NamedTuple):
    name: str
    type: Type
    public: bool


class Variant:
    """A struct has one, of its own name."""

    KIND = "variant"
    public = True

    def __init__(self, adt: AdtDef, index: int, item: tree.StructItem | tree.VariantItem) -> None:
        self.adt, self.index, self.item = adt, index, item
        self.name, self.shape = item.name.text, item.shape
        self.positions = {field.name.text: at for at, field in enumerate(item.fields)}

    @cached_property
    def fields(self) -> list[FieldDef]:
        return self.adt.outer.crate.signatures.fields(self)

    @cached_property
    def constructor(self) -> Function:
        """The function that `Some` or `Meters` names when it is passed as a value."""
        return self.adt.outer.crate.signatures.constructor(self)

    @property
    def discriminant(self) -> int:
        return self.adt.discriminants[self.index]

    def __str__(self) -> str:
        return f"{self.adt.name}::{self.name}" if self.adt.is_enum else self.name


class AdtDef(Definition):
    KIND = "type"
    item: tree.StructItem | tree.EnumItem

    @cached_property
    def handle(self) -> str:
        """Its name, if it is one of the types that the runtime lays out."""
        return self.name if self.is_library and self.name in ("Box", "Vec", "String") else ""

    @cached_property
    def is_enum(self) -> bool:
        return isinstance(self.item, tree.EnumItem)

    @cached_property
    def is_fieldless_enum(self) -> bool:
        return self.is_enum and not any(variant.item.fields for variant in self.variants)

    @cached_property
    def variants(self) -> list[Variant]:
        if not isinstance(self.item, tree.EnumItem):
            return [Variant(self, 0, self.item)]
        return [Variant(self, index, variant) for index, variant in enumerate(self.item.variants)]

    @cached_property
    def variants_by_name(self) -> dict[str, Variant]:
        return {variant.name: variant for variant in self.variants} if self.is_enum else {}

    @cached_property
    def discriminants(self) -> list[int]:
        """What `as` gives for each variant."""
        return self.outer.crate.signatures.discriminants(self)

    @property
    def self_type(self) -> Type:
        return Adt(self, self.generics)


class Alias(Definition):
    """`type A = B;`, also in an `impl`."""

    KIND = "type alias"
    item: tree.AliasItem

    @cached_property
    def type(self) -> Type:
        return self.outer.crate.signatures.declared_type(self)


class AssociatedType(Definition):
    """`type Item;` in a trait."""

    KIND = "associated type"
    item: tree.AliasItem
    parent: Trait

    @cached_property
    def bounds(self) -> list[Predicate]:
        return self.outer.crate.signatures.bounds(
            Projection(self, self.parent.generics), self.item.bounds, self.scope
        )


class Trait(Definition):
    KIND = "trait"
    item: tree.TraitItem
    members: dict[str, Definition]

    @cached_property
    def lang(self) -> str:
        """Its name if it is the library's, by which the checker knows `Copy` or `Add`."""
        return self.name if self.is_library else ""

    @property
    def is_callable(self) -> bool:
        return self.lang in ("Fn", "FnMut", "FnOnce")

    @property
    def self_type(self) -> Type:
        return self.generics[0]

    @cached_property
    def implied(self) -> list[Predicate]:
        """The trait itself, then all that its supertraits say, however remote."""
        return self.outer.crate.signatures.implied(self)

    @cached_property
    def object_types(self) -> list[Projection]:
        """The associated types that a `dyn` of it has to name."""
        return [
            Projection(member, bound.args)
            for bound in self.implied
            if isinstance(bound, Bound)
            for member in bound.trait.members.values()
            if isinstance(member, AssociatedType)
        ]


class Impl(Definition):
    KIND = "impl"
    item: tree.ImplItem
    members: dict[str, Definition]
    marker = ""  # in the library, `Number` for `impl<T: Number> … for T`: known without parsing

    @cached_property
    def self_type(self) -> Type:
        return self.outer.crate.signatures.declared_type(self)

    @cached_property
    def bound(self) -> Bound | None:
        """What it proves, unless it is an inherent `impl`."""
        return self.outer.crate.signatures.implemented(self)

    @cached_property
    def is_derived(self) -> bool:
        return any(name == "derived" for name, _ in self.item.attributes)


class Module(Definition):
    KIND = "module"
    contents: Scope


class ClosureDef:
    """Its types are in terms of the generic parameters of the function that it is written in.

    `function` takes a `&mut` to the closure, whose fields are the captures, and then the arguments.
    """

    def __init__(self, span: Span, signature: Signature, is_move: bool) -> None:
        self.span, self.signature, self.is_move = span, signature, is_move
        self.captures: list[FieldDef] = []
        self.is_once = False  # it moves out of a capture, so a call uses it up
        self.function: Function


class OpaqueDef:
    """One `impl Trait` in a function's result. Checking that function's body sets `hidden`."""

    def __init__(self, name: str, function: Function) -> None:
        self.name, self.function = name, function
        self.bounds: list[Predicate] = []
        self.hidden: Type = ERROR
