"""Turns types and bounds as written into types and predicates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compiler.frontend.rx import tree, types
from compiler.frontend.rx.definitions import (
    AdtDef,
    Alias,
    AssociatedType,
    Bound,
    Definition,
    Equality,
    Function,
    Impl,
    OpaqueDef,
    Predicate,
    Trait,
)
from compiler.frontend.rx.report import counted
from compiler.frontend.rx.semantics import lane_types, paths
from compiler.frontend.rx.semantics.scopes import Named, Scope
from compiler.frontend.rx.types import (
    ERROR,
    HAS_ERROR,
    UNIT,
    USIZE,
    Param,
    Projection,
    Type,
    Variable,
    is_unsized,
    substitute,
)
from compiler.support.diagnostics import Span

# What every type of a program without threads is, so a `dyn` may name these beside its trait.
_AUTO_TRAITS = ("Send", "Sync")


class TypeReader:
    """In a body (`infers`), `_` and omitted arguments become inference variables."""

    def __init__(self, scope: Scope, *, infers: bool = False, result_of: Function | None = None):
        self.scope, self.infers, self.result_of = scope, infers, result_of
        self.report = scope.crate.report

    def error(self, span: Span, message: str, help: str = "") -> Type:
        self.report.error(span, message, help=help)
        return ERROR

    def sized(self, syntax: tree.TypeSyntax) -> Type:
        type_ = self.type(syntax)
        return self.error(syntax.span, *needs_pointer(type_)) if is_unsized(type_) else type_

    def type(self, syntax: tree.TypeSyntax) -> Type:
        type_ = self._type(syntax)
        return ERROR if type_.flags & HAS_ERROR else type_

    def _type(self, syntax: tree.TypeSyntax) -> Type:
        match syntax:
            case tree.PathType():
                return self.path(syntax.path)
            case tree.RefType():
                return types.Ref(self.type(syntax.inner), syntax.mutable)
            case tree.ArrayType():
                return types.Array(self.sized(syntax.inner), self.constant(syntax.length))
            case tree.SliceType():
                return types.Slice(self.sized(syntax.inner))
            case tree.TupleType():
                return types.Tuple([self.sized(element) for element in syntax.elements])
            case tree.FnType():
                result = self.sized(syntax.returns) if syntax.returns else UNIT
                return types.FnPointer([self.sized(param) for param in syntax.params], result)
            case tree.DynType():
                return self._object(syntax)
            case tree.ImplType():
                return self._opaque(syntax)
            case tree.NeverType():
                return types.NEVER
        if self.infers:
            return Variable()
        return self.error(syntax.span, "`_` cannot stand in a signature", "write the type out")

    def constant(self, syntax: tree.Node, type_: Type = USIZE) -> Type:
        """An array's length or a constant argument, where a name is parsed as a type."""
        if isinstance(syntax, tree.InferType):
            return self.type(syntax)
        if isinstance(syntax, tree.PathType):
            syntax = syntax.path
        if isinstance(syntax, tree.Block) and syntax.tail and not syntax.statements:
            syntax = syntax if self.report.edition or syntax.items else syntax.tail
        if not isinstance(syntax, tree.Expr):
            return self.error(syntax.span, "expected a constant, found a type")
        if isinstance(syntax, tree.Path) and len(syntax.segments) == 1:
            param = self.scope.parameter(syntax.name)
            if param and param.value_type:
                return param
        value = self.scope.crate.constants.integer(syntax, type_, self.scope)
        return ERROR if value is None else types.Const(value)

    def path(self, path: tree.Path) -> Type:
        if path.owner:
            owner = self.type(path.owner)
            if path.trait is None:
                return self.associated(owner, path.segments)
            bound = self.trait(owner, path.trait)
            first = self._projection([bound], owner, path.segments[0]) if bound else ERROR
            return self.associated(first, path.segments[1:])
        found = paths.follow(path, self.scope, "types", "type")
        if found is None:
            return ERROR
        named, at = found
        return self.associated(self.named(named, path.segments[at]), path.segments[at + 1 :])

    def named(self, named: Named, segment: tree.Segment, *, may_omit: bool = False) -> Type:
        if isinstance(named, AdtDef):
            args = self.arguments(named, segment.arguments, segment.span, may_omit=may_omit)
            if named.handle == "Vec" and is_unsized(args[0]):
                return self.error(segment.span, *needs_pointer(args[0]))
            return types.Adt(named, args)
        if isinstance(named, Alias):
            args = self.arguments(named, segment.arguments, segment.span, may_omit=may_omit)
            return substitute(named.type, args)
        if isinstance(named, type):
            return lane_types.vector(self, named, segment)
        if not isinstance(named, Type):
            advice = ""
            if isinstance(named, Trait):
                advice = f"write `dyn {named.name}` behind a pointer, or `impl {named.name}`"
            message = f"expected a type, found {named.KIND} `{named.name}`"
            return self.error(segment.span, message, advice)
        if isinstance(named, Param) and named.value_type:
            return self.error(segment.span, "expected a type, found a constant")
        if segment.arguments:
            self.error(segment.span, f"`{segment.name}` takes no type arguments")
        return named

    def arguments(
        self,
        definition: Definition,
        written: Sequence[tree.Node],
        span: Span,
        given: Sequence[Type] = (),
        *,
        may_omit: bool = False,
    ) -> tuple[Type, ...]:
        """One for each of the definition's generics. `given` are its parent's, or `Self`."""
        params, args = definition.generics[len(given) :], list(given)
        if not written and (not params or (may_omit and not self.report.edition)):
            return (*given, *[Variable() for _ in params])
        declared = definition.item.generics.params if definition.item.generics else []
        if len(written) > len(declared) or not all(p.default for p in declared[len(written) :]):
            self._wrong_count(definition, declared, len(written), span)
            return (*given, *[ERROR for _ in params])
        for at, param in enumerate(params):
            if at < len(written):
                args.append(self._argument(param, written[at]))
            elif at < len(declared):
                args.append(substitute(self._default(definition, param, declared[at]), args))
            else:  # an `impl Trait` parameter
                args.append(Variable())
        return tuple(args)

    def _default(self, definition: Definition, param: Param, syntax: tree.GenericParam) -> Type:
        def read(_: Definition) -> Type:
            assert syntax.default
            type_ = TypeReader(definition.scope)._argument(param, syntax.default)
            if any(isinstance(p, Param) and p.index >= param.index for p in types.parts(type_)):
                return self.error(syntax.span, "a default can only use the parameters before it")
            return type_

        return definition.outer.crate.acyclic("default", definition, read, ERROR)

    def _argument(self, param: Param, syntax: tree.Node) -> Type:
        if param.value_type:
            return self.constant(syntax, param.value_type)
        if isinstance(syntax, tree.TypeSyntax):
            return self.type(syntax)
        return self.error(syntax.span, "expected a type, found a constant")

    def _wrong_count(
        self, definition: Definition, declared: list[tree.GenericParam], count: int, span: Span
    ) -> None:
        name = definition.name
        if not declared:
            self.error(span, f"`{name}` takes no type arguments")
            return
        spelled = f"<{', '.join(param.name for param in declared)}>"
        advice = f"write `{name}{spelled}`, or in an expression `{name}::{spelled}`"
        message = f"`{name}` takes {counted(len(declared), 'type argument')}, not {count}"
        self.error(span, message, advice)

    # Associated types

    def associated(self, owner: Type, segments: Sequence[tree.Segment]) -> Type:
        for segment in segments:
            owner = self._projection(self._bounds_on(owner, segment.name), owner, segment)
        return owner

    def _projection(
        self, bounds: Iterator[Bound] | list[Bound], owner: Type, at: tree.Segment
    ) -> Type:
        for bound in bounds:
            if found := find_projection(bound, at.name):
                return found
        if owner.flags & HAS_ERROR:
            return ERROR
        message = f"associated type `{at.name}` not found for `{owner}`"
        return self.error(at.span, message, f"name its trait: `<{owner} as Trait>::{at.name}`")

    def _bounds_on(self, owner: Type, name: str) -> Iterator[Bound]:
        """Read from the syntax, since `F: Fn(I::Item)` is itself among the item's predicates."""
        if isinstance(owner, Projection):
            found = (each.substitute(owner.args) for each in owner.head.bounds)
            yield from (each for each in found if isinstance(each, Bound))
        item = self.scope.owner
        while item:
            written = item.item.generics.predicates if item.item.generics else []
            traits = [
                path
                for predicate in written
                if isinstance(predicate.type, tree.PathType)
                and [segment.name for segment in predicate.type.path.segments] == [str(owner)]
                for path in predicate.bounds
            ]
            if isinstance(item, Trait) and owner is item.self_type:
                if name in item.members:
                    yield Bound(item, item.generics)
                traits += item.item.supertraits
            elif isinstance(item, Impl) and item.item.trait and owner is item.self_type:
                traits.append(item.item.trait)
            reader = TypeReader(item.scope)
            for path in traits:
                if reader._declares(path, name, set()) and (bound := reader.trait(owner, path)):
                    yield bound
            item = item.parent

    def _declares(self, path: tree.Path, name: str, seen: set[Trait]) -> bool:
        trait = self._trait_named(path)
        if trait is None or trait in seen:
            return False
        seen.add(trait)
        reader = TypeReader(trait.scope)
        return name in trait.members or any(
            reader._declares(above, name, seen) for above in trait.item.supertraits
        )

    # Bounds

    def _trait_named(self, path: tree.Path) -> Trait | None:
        found = paths.follow(path, self.scope, "types", "trait")
        if found and not isinstance(found[0], Trait):
            self.error(path.span, f"expected a trait, but `{path.name}` is none")
        return found[0] if found and isinstance(found[0], Trait) else None

    def trait(self, owner: Type, path: tree.Path) -> Bound | None:
        trait, last = self._trait_named(path), path.segments[-1]
        if trait is None:
            return None
        return Bound(trait, self.arguments(trait, last.arguments, last.span, [owner]))

    def bounds(self, owner: Type, written: Sequence[tree.Path]) -> list[Predicate]:
        found: list[Predicate] = []
        for path in written:
            bound = self.trait(owner, path)
            if bound is None:
                continue
            found.append(bound)
            for constraint in path.segments[-1].constraints:
                projection = find_projection(bound, constraint.name)
                if projection is None:
                    message = f"`{bound.trait.name}` has no associated type `{constraint.name}`"
                    self.error(constraint.span, message)
                elif constraint.type:
                    found.append(Equality(projection, self.type(constraint.type)))
                else:
                    found += self.bounds(projection, constraint.bounds)
        return found

    def _object(self, syntax: tree.DynType) -> Type:
        written = [path for path in syntax.bounds if path.name not in _AUTO_TRAITS]
        if len(written) > 1:
            advice = "declare a trait that has them all as supertraits"
            return self.error(written[1].span, "a `dyn` type can name only one trait", advice)
        own = types.Atom("Self")
        predicates = self.bounds(own, written or syntax.bounds[:1])
        if not predicates:
            return ERROR
        bound = predicates[0]
        assert isinstance(bound, Bound)
        predicates += [each.substitute(bound.args) for each in bound.trait.implied]
        named = {each.projection: each.type for each in predicates if isinstance(each, Equality)}
        args = list(bound.args[1:])
        for projection in bound.trait.object_types:
            value = named.get(substitute(projection, bound.args))  # type: ignore[call-overload]
            if value is None:
                name = projection.head.name
                message = f"the associated type `{name}` must be specified"
                return self.error(syntax.span, message, f"write `{bound.trait.name}<{name} = …>`")
            args.append(value)
        if any(own in types.parts(arg) for arg in args):
            return self.error(syntax.span, f"the trait `{bound.trait.name}` is not dyn compatible")
        self.scope.crate.signatures.objects.setdefault(bound.trait, syntax.span)
        return types.Dyn(bound.trait, args)

    def _opaque(self, syntax: tree.ImplType) -> Type:
        if param := self.scope.impl_params.get(syntax):
            return param
        function = self.result_of
        if function is None:
            message = "`impl Trait` is allowed only in a function's parameters and result"
            return self.error(syntax.span, message, "use `Box<dyn Trait>` or a generic parameter")
        definition = OpaqueDef(impl_name(syntax), function)
        opaque = types.Opaque(definition, function.generics)
        definition.bounds = self.bounds(opaque, syntax.bounds)
        return opaque


def find_projection(bound: Bound, name: str) -> Projection | None:
    """The associated type of this name, in the bound's trait or in one above it."""
    member = bound.trait.members.get(name)
    if isinstance(member, AssociatedType):
        return Projection(member, bound.args)
    for above in bound.trait.implied[1:]:
        if isinstance(above, Bound) and isinstance(
            member := above.trait.members.get(name), AssociatedType
        ):
            return Projection(member, above.substitute(bound.args).args)
    return None


def impl_name(syntax: tree.ImplType) -> str:
    return f"impl {' + '.join(path.name for path in syntax.bounds)}"


def needs_pointer(type_: Type) -> tuple[str, str]:
    """The message and advice for a value whose size is not known."""
    advice = f"use `&{type_}`" if type_ is types.STR else f"use `&{type_}` or `Box<{type_}>`"
    return f"`{type_}` can only stand behind a reference: its size is not known", advice
