"""Writes the `impl` that each name in `#[derive(…)]` stands for."""

from collections.abc import Iterator

from compiler.frontend.rx import tree
from compiler.frontend.rx.desugar.build import Builder, Step
from compiler.frontend.rx.report import Report, listed
from compiler.frontend.rx.tree import Expr, Pattern, TypeSyntax
from compiler.support.diagnostics import did_you_mean

Data = tree.StructItem | tree.EnumItem
_Variant = tree.StructItem | tree.VariantItem

# Each trait, and its module.
_COURSE_TRAITS = {"Copy": "marker", "Clone": "clone", "PartialEq": "cmp", "Eq": "cmp"}
_TRAITS = _COURSE_TRAITS | {
    "PartialOrd": "cmp",
    "Ord": "cmp",
    "Debug": "fmt",
    "Default": "default",
    "Hash": "hash",
}


def derived_impls(item: Data, report: Report) -> Iterator[tree.ImplItem]:
    """An enum without fields has the course's four traits even if it does not derive them."""
    known = _COURSE_TRAITS if report.edition else _TRAITS
    derived = set()
    for name in item.derives:
        if name.text not in known:
            advice = did_you_mean(name.text, known) or f"you can derive {listed(known)}"
            report.error(name.span, f"cannot derive `{name.text}`", help=advice)
        elif name.text in derived:
            report.error(name.span, f"`{name.text}` is derived more than once")
        else:
            derived.add(name.text)
            yield _Deriver(item, name, report).impl([("derived", "")])
    if report.edition:
        _check_supertraits(item.derives, report)
    if isinstance(item, tree.EnumItem) and not any(variant.fields for variant in item.variants):
        for trait in _COURSE_TRAITS:
            if trait not in derived:
                deriver = _Deriver(item, tree.Name(item.name.span, trait), report)
                yield deriver.impl([("derived", ""), ("implicit", "")])


def _check_supertraits(derives: list[tree.Name], report: Report) -> None:
    """An edition cannot write the missing `impl` by hand."""
    names = {name.text: name for name in derives}
    for trait, needed in (("Copy", "Clone"), ("Eq", "PartialEq")):
        if trait in names and needed not in names:
            message = f"deriving `{trait}` needs `{needed}` too"
            report.error(names[trait].span, message, help=f"add `{needed}` to the list")


class _Deriver(Builder):
    def __init__(self, item: Data, trait: tree.Name, report: Report) -> None:
        super().__init__(trait.span)
        self.item, self.trait, self.report = item, trait.text, report
        self.variants: list[_Variant] = (
            list(item.variants) if isinstance(item, tree.EnumItem) else [item]
        )

    def impl(self, attributes: tree.Attributes) -> tree.ImplItem:
        span, generics = self.span, self.item.generics
        trait = self.std(f"{_TRAITS[self.trait]}::{self.trait}")
        arguments: list[TypeSyntax | Expr] = []
        if generics:
            params, predicates = [], list(generics.predicates)
            for param in generics.params:
                params.append(tree.GenericParam(param.span, param.name, param.const_type))
                arguments.append(named := self.type(self.path(param.name)))
                if not param.const_type:
                    predicates.append(tree.Predicate(span, named, [trait]))
            generics = tree.Generics(span, params, predicates)
        owner = tree.Path(span, [tree.Segment(span, self.item.name.text, arguments)])
        return tree.ImplItem(
            span,
            name=self.name(self.item.name.text),
            attributes=attributes,
            generics=generics,
            trait=trait,
            owner=self.type(owner),
            items=[method] if (method := self._method()) else [],
        )

    def _method(self) -> tree.FnItem | None:
        own = self.type(self.path("Self"))
        other: dict[str, TypeSyntax] = {"$other": tree.RefType(self.span, False, own)}
        this = self.path("self")
        ordering = self.type(self.std("cmp::Ordering"))
        match self.trait:
            case "Clone":
                copy = self.call("intrinsics::structural_clone", this)
                return self._function("clone", {}, own, copy)
            case "PartialEq":
                same = self.call("intrinsics::structural_eq", this, self.path("$other"))
                return self._function("eq", other, self.type(self.std("primitive::Bool")), same)
            case "PartialOrd":
                optional = self.std("option::Option")
                optional.segments[-1].arguments = [ordering]
                body = self._comparison("cmp::PartialOrd::partial_cmp")
                return self._function("partial_cmp", other, self.type(optional), body)
            case "Ord":
                return self._function("cmp", other, ordering, self._comparison("cmp::Ord::cmp"))
            case "Debug":
                formatter = tree.RefType(self.span, True, self.type(self.std("fmt::Formatter")))
                body = self._by_variant([self._debug(variant) for variant in self.variants])
                result = self.type(self.std("fmt::Result"))
                return self._function("fmt", {"$f": formatter}, result, body)
            case "Default":
                return self._function("default", {}, own, self._default(), receiver="")
            case "Hash":
                return self._hash()
        return None

    def _function(
        self,
        name: str,
        params: dict[str, TypeSyntax],
        returns: TypeSyntax | None,
        body: Expr,
        receiver: tree.Receiver = "&self",
    ) -> tree.FnItem:
        if receiver:
            params = {"self": tree.RefType(self.span, False, self.type(self.path("Self")))} | params
        return tree.FnItem(
            self.span,
            name=self.name(name),
            symbol=f"{self.item.name.text}.{self.trait}.{name}",
            receiver=receiver,
            params=[tree.Param(self.span, self.bind(key), params[key]) for key in params],
            returns=returns,
            body=body if isinstance(body, tree.Block) else self.block([], body),
        )

    def _path_of(self, variant: _Variant) -> tree.Path:
        return self.path("Self") if variant is self.item else self.path("Self", variant.name.text)

    def _pattern(self, variant: _Variant, prefix: str = "$self.") -> Pattern:
        """Binds each field to its name after the prefix."""
        fields = [
            tree.FieldPattern(field.span, field.name, self.bind(prefix + field.name.text))
            for field in variant.fields
        ]
        return tree.StructPattern(self.span, self._path_of(variant), fields, False)

    def _by_variant(self, bodies: list[Expr]) -> Expr:
        this: Expr = self.path("self") if bodies else tree.Deref(self.span, self.path("self"))
        patterns = [self._pattern(variant) for variant in self.variants]
        return self.match(this, "derive", *zip(patterns, bodies, strict=True))

    def _debug(self, variant: _Variant) -> Expr:
        name, is_named = self.text(variant.name.text), variant.shape == "named"
        if not variant.fields:
            return self.method(self.path("$f"), "write_str", name)
        result = self.method(self.path("$f"), "debug_struct" if is_named else "debug_tuple", name)
        for field in variant.fields:
            new = Builder(field.span)
            label = [new.text(field.name.text)] if is_named else []
            result = new.method(result, "field", *label, new.path(f"$self.{field.name.text}"))
        return self.method(result, "finish")

    def _comparison(self, compare: str) -> Expr:
        """The variants decide, then the first pair of fields that differ."""
        arms: list[tuple[Pattern, Expr]] = []
        for variant in self.variants:
            if variant.fields:
                both = [self._pattern(variant), self._pattern(variant, "$other.")]
                arms.append((tree.TuplePattern(self.span, both), self._in_turn(variant, compare)))
        sides: list[Expr] = [self.path("self"), self.path("$other")]
        if len(arms) < len(self.variants) or len(arms) != 1:
            if isinstance(self.item, tree.StructItem):
                return self.call(compare, self.borrow(self.unit()), self.borrow(self.unit()))
            tags = [self.borrow(self.call("intrinsics::discriminant", side)) for side in sides]
            if not arms:
                return self.call(compare, *tags)
            arms.append((self.wild(), self.call(compare, *tags)))
        return self.match(tree.TupleLiteral(self.span, sides), "derive", *arms)

    def _in_turn(self, variant: _Variant, compare: str) -> Expr:
        equal = self.variant("cmp::Ordering::Equal")
        if self.trait == "PartialOrd":
            equal = self.variant("option::Option::Some", equal)
        orders = []
        for field in variant.fields:
            new, name = Builder(field.span), field.name.text
            orders.append(new.call(compare, new.path(f"$self.{name}"), new.path(f"$other.{name}")))
        decided = (self.bind("$order"), tree.Return(self.span, self.path("$order")))
        steps: list[Step] = [
            self.match(order, "derive", (equal, self.unit()), decided) for order in orders[:-1]
        ]
        return self.block(steps, orders[-1])

    def _default(self) -> Expr:
        chosen = [v for v in self.variants if v is self.item or ("default", "") in v.attributes]
        if len(chosen) != 1 or (chosen[0] is not self.item and chosen[0].fields):
            advice = "put `#[default]` before one variant that has no fields"
            self.report.error(self.span, "this enum has no default variant", help=advice)
            return self.never()
        fields = [
            tree.FieldInit(f.span, f.name, Builder(f.span).call("default::Default::default"))
            for f in chosen[0].fields
        ]
        return tree.StructLiteral(self.span, self._path_of(chosen[0]), fields)

    def _hash(self) -> tree.FnItem:
        def feed(value: Expr) -> Expr:
            return Builder(value.span).call("hash::Hash::hash", value, self.path("$state"))

        steps: list[Step] = []
        if isinstance(self.item, tree.EnumItem):
            steps.append(
                feed(self.borrow(self.call("intrinsics::discriminant", self.path("self"))))
            )
        if any(variant.fields for variant in self.variants):
            bodies: list[Expr] = [
                self.block(
                    [feed(Builder(f.span).path(f"$self.{f.name.text}")) for f in variant.fields]
                )
                for variant in self.variants
            ]
            steps.append(self._by_variant(bodies))
        hasher = self.type(self.path("$H"))
        state: dict[str, TypeSyntax] = {"$state": tree.RefType(self.span, True, hasher)}
        method = self._function("hash", state, None, self.block(steps))
        bound = tree.Predicate(self.span, hasher, [self.std("hash::Hasher")])
        method.generics = tree.Generics(self.span, [tree.GenericParam(self.span, "$H")], [bound])
        return method
