"""Works out the facts that definitions.py offers, each from its item's syntax."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import (
    AdtDef,
    Alias,
    Bound,
    ConstDef,
    Definition,
    FieldDef,
    Function,
    Impl,
    Predicate,
    Signature,
    Trait,
    Variant,
)
from compiler.frontend.rx.semantics.collect import define
from compiler.frontend.rx.semantics.scopes import Scope
from compiler.frontend.rx.semantics.written_types import TypeReader, impl_name
from compiler.frontend.rx.types import (
    BOOL,
    CHAR,
    ERROR,
    HAS_OPAQUE,
    I64,
    INTEGERS,
    UNIT,
    Int,
    Opaque,
    Param,
    Type,
    Variable,
)
from compiler.support.diagnostics import Span

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.crate import Crate


class Signatures:
    def __init__(self, crate: Crate) -> None:
        self.crate, self.report = crate, crate.report
        self.objects: dict[Trait, Span] = {}  # each trait that a `dyn` names, and where

    def generics(self, definition: Definition) -> tuple[Param, ...]:
        item = definition.item
        params = list(definition.parent.generics) if definition.parent else []
        if isinstance(definition, Trait):
            params.append(Param("Self", 0))
        names = dict.fromkeys(param.name for param in params)
        for written in item.generics.params if item.generics else ():
            name = tree.Name(written.span, written.name)
            define(self.report, names, name, None, "generic parameter")
            params.append(Param(written.name, len(params), self._value_type(definition, written)))
        for param in item.params if isinstance(item, tree.FnItem) else ():
            for syntax in _impl_types(param.annotation):
                params.append(Param(impl_name(syntax), len(params)))
                definition.scope.impl_params[syntax] = params[-1]
        return tuple(params)

    def _value_type(self, definition: Definition, param: tree.GenericParam) -> Type | None:
        if param.const_type is None:
            return None
        type_ = TypeReader(definition.outer).type(param.const_type)
        if not isinstance(type_, Int) and type_ not in (BOOL, CHAR, ERROR):
            self.report.error(param.span, "a constant parameter is an integer, `bool` or `char`")
        return type_

    def predicates(self, definition: Definition) -> list[Predicate]:
        found = list(definition.parent.predicates) if definition.parent else []
        generics, reader = definition.generics, TypeReader(definition.scope)
        if isinstance(definition, Trait):
            found.append(Bound(definition, generics))
        for written in definition.item.generics.predicates if definition.item.generics else ():
            found += reader.bounds(reader.type(written.type), written.bounds)
        for syntax, param in definition.scope.impl_params.items():
            found += reader.bounds(param, syntax.bounds)
        return found

    def bounds(self, owner: Type, written: Sequence[tree.Path], scope: Scope) -> list[Predicate]:
        return TypeReader(scope).bounds(owner, written)

    def implied(self, trait: Trait) -> list[Predicate]:
        def read(trait: Trait) -> list[Predicate]:
            found: dict[Predicate, None] = {Bound(trait, trait.generics): None}
            for above in self.bounds(trait.self_type, trait.item.supertraits, trait.scope):
                found |= dict.fromkeys(elaborated([above]))
            return list(found)

        return self.crate.acyclic("supertraits", trait, read, [Bound(trait, trait.generics)])

    def implemented(self, impl: Impl) -> Bound | None:
        def read(impl: Impl) -> Bound | None:
            path = impl.item.trait
            return TypeReader(impl.scope).trait(impl.self_type, path) if path else None

        return self.crate.acyclic("trait", impl, read, None)

    def signature(self, function: Function) -> Signature:
        def read(function: Function) -> Signature:
            item, reader = function.item, TypeReader(function.scope)
            assert function.generics is not None  # reading them names the `impl Trait` parameters
            params = [reader.sized(p.annotation) if p.annotation else ERROR for p in item.params]
            reader.result_of = function
            return Signature(tuple(params), reader.sized(item.returns) if item.returns else UNIT)

        item = function.item
        failed = Signature((ERROR,) * len(item.params), ERROR)
        if item.receiver and function.parent is None:
            self.report.error(item.params[0].span, "only a function in an `impl` can take `self`")
            return failed
        return self.crate.acyclic("signature", function, read, failed)

    def declared_type(self, definition: ConstDef | Alias | Impl) -> Type:
        def read(definition: ConstDef | Alias | Impl) -> Type:
            reader = TypeReader(definition.scope)
            if isinstance(definition, ConstDef):
                return reader.sized(definition.item.annotation)
            syntax = (
                definition.item.value if isinstance(definition, Alias) else definition.item.owner
            )
            type_, limit = reader.type(syntax) if syntax else ERROR, self.crate.limits.nesting
            if type_.depth > limit:  # a generic alias may double the depth of the one before
                self.report.too_deep(definition.span, limit)
            return type_

        return self.crate.acyclic("type", definition, read, ERROR)

    def fields(self, variant: Variant) -> list[FieldDef]:
        adt, items = variant.adt, variant.item.fields

        def read(adt: AdtDef) -> list[FieldDef]:
            reader, names = TypeReader(adt.scope), {}  # type: ignore[var-annotated]
            for field in items:
                define(self.report, names, field.name, None, "field")
            return [
                FieldDef(f.name.text, reader.sized(f.annotation), f.public or adt.is_enum)
                for f in items
            ]

        failed = [FieldDef(field.name.text, ERROR, True) for field in items]
        return self.crate.acyclic("layout", adt, read, failed)

    def discriminants(self, adt: AdtDef) -> list[int]:
        def read(adt: AdtDef) -> list[int]:
            type_ = INTEGERS.get(dict(adt.item.attributes).get("repr", ""), INTEGERS["isize"])
            owners: dict[int, Variant] = {}
            values, value = [], -1
            for variant in adt.variants:
                written = getattr(variant.item, "discriminant", None)
                given = written and self.crate.constants.integer(written, type_, adt.scope)
                value = value + 1 if given is None else given
                span = variant.item.name.span
                if owners.setdefault(value, variant) is not variant:
                    message = f"discriminant value `{value}` is assigned more than once"
                    self.report.error(span, message, f"`{owners[value]}` has it too")
                elif value > min(type_.high, I64.high):
                    self.report.error(span, f"the discriminant overflows `{type_}`")
                values.append(value)
            return values

        return self.crate.acyclic("discriminants", adt, read, [0] * len(adt.variants))

    def constructor(self, variant: Variant) -> Function:
        adt, span = variant.adt, variant.item.span
        symbol = str(variant).replace("::", ".")
        result = adt.self_type
        params = [typed.Local(span, field.type, f"field{field.name}") for field in variant.fields]
        values: list[typed.Expr] = [typed.Variable(span, param.type, param) for param in params]
        value = typed.Construct(span, result, variant.index, list(range(len(values))), values)
        return synthetic_function(
            adt, variant.name, symbol, typed.Body(span, params, value), result
        )


def synthetic_function(
    owner: Definition, name: str, symbol: str, body: typed.Body, result: Type
) -> Function:
    """A function that nobody wrote, with the generic parameters of `owner`."""
    span = body.span
    item = tree.FnItem(
        span,
        name=tree.Name(span, name),
        symbol=symbol,
        receiver="",
        params=[],
        returns=None,
        body=tree.TupleLiteral(span, []),
    )
    function = Function(name, lambda: item, owner.outer, public=True)
    function.generics, function.predicates, function.body = owner.generics, owner.predicates, body
    function.signature = Signature(tuple(param.type for param in body.params), result)
    return function


def elaborated(predicates: Sequence[Predicate]) -> list[Predicate]:
    """With what each bound's supertraits add."""
    found: dict[Predicate, None] = {}
    for predicate in predicates:
        if isinstance(predicate, Bound):
            for implied in predicate.trait.implied:
                found[implied.substitute(predicate.args)] = None
        else:
            found[predicate] = None
    return list(found)


def opened(result: Type) -> tuple[Type, dict[Opaque, Type], list[Predicate]]:
    """A result with a variable for each `impl Trait` in it, and the bounds that those must meet."""
    hidden: dict[Opaque, Type] = {}
    promised: list[Predicate] = []

    def replaced(type_: Type) -> Type:
        if not type_.flags & HAS_OPAQUE:
            return type_
        if not isinstance(type_, Opaque):
            return type_.with_args(tuple(map(replaced, type_.args)))
        if type_ not in hidden:
            hidden[type_] = Variable()
            bounds = [each.substitute(type_.args).mapped(replaced) for each in type_.head.bounds]
            promised.extend(bounds)
        return hidden[type_]

    return replaced(result), hidden, promised


def _impl_types(syntax: tree.Node | None) -> Iterator[tree.ImplType]:
    inner: Sequence[tree.Node | None] = ()
    match syntax:
        case tree.PathType():
            inner = [syntax.path]
        case tree.Path():
            last = syntax.segments[-1]
            inner = [*last.arguments, *[constraint.type for constraint in last.constraints]]
        case tree.RefType() | tree.ArrayType() | tree.SliceType():
            inner = [syntax.inner]
        case tree.TupleType():
            inner = syntax.elements
        case tree.ImplType():
            yield syntax
            inner = syntax.bounds
    for part in inner:
        yield from _impl_types(part)
