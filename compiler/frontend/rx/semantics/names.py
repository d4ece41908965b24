"""The rule for paths in expressions: variables, functions, constants, variants, `Type::member`."""

from typing import NamedTuple

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import (
    AdtDef,
    ConstDef,
    Definition,
    Function,
    Trait,
    Variant,
)
from compiler.frontend.rx.semantics import editions, lookup, missing_members, paths, vectors
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.scopes import Named
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import ERROR, Adt, FnItem, Lanes, Param, Type, Variable
from compiler.support.diagnostics import did_you_mean


class Resolved(NamedTuple):
    target: Function | ConstDef | Variant | Param | vectors.LaneFunction
    args: tuple[Type, ...] = ()


def variable(cx: Checker, path: tree.Path) -> typed.Local | None:
    if len(path.segments) > 1 or path.owner:
        return None
    local = cx.scope.variables.get(path.name)
    if local and path.segments[0].arguments:
        cx.error(path.span, f"`{path.name}` takes no type arguments")
    return local


def resolve(
    cx: Checker, path: tree.Path, what: str, expected: Type | None = None
) -> Resolved | None:
    """What a path other than a variable names, with its bounds required. None after an error."""
    found = _resolve(cx, path, what, expected)
    if found is None:
        cx.has_failed = True
    elif found.args:
        owner = found.target.adt if isinstance(found.target, Variant) else found.target
        assert isinstance(owner, Definition)
        found = Resolved(found.target, tuple([cx.normalize(a, path.span) for a in found.args]))
        cx.require_bounds(owner, found.args, path.span)
    return found


def _resolve(cx: Checker, path: tree.Path, what: str, expected: Type | None) -> Resolved | None:
    reader, segments = cx.reader(), path.segments
    last = segments[-1]
    if path.owner and path.trait and len(segments) == 1:
        bound = reader.trait(reader.type(path.owner), path.trait)
        return bound and _trait_member(cx, bound.trait, bound.args, last)
    if path.owner:
        prefix = tree.Path(path.span, segments[:-1], path.owner, path.trait)
        return _associated(cx, reader.path(prefix), last)
    followed = paths.follow(path, cx.scope, "values", what)
    if followed is None:
        return None
    named, at = followed
    if at == len(segments) - 1:
        return _plain(cx, named, last)
    segment = segments[at]
    if isinstance(named, Trait) and at == len(segments) - 2:
        args = reader.arguments(named, segment.arguments, segment.span, [Variable()], may_omit=True)
        return _trait_member(cx, named, args, last)
    if isinstance(expected, Lanes) and type(expected) is named and not segment.arguments:
        return _associated(cx, expected, last)  # `Simd::splat(1)` takes its lanes from its context
    owner = reader.named(named, segment, may_omit=True)
    return _associated(cx, reader.associated(owner, segments[at + 1 : -1]), last)


def _plain(cx: Checker, named: Named, segment: tree.Segment) -> Resolved | None:
    if isinstance(named, Param) and named.value_type:
        return Resolved(named)
    if isinstance(named, Adt) and not named.head.is_enum:  # `Self`
        return Resolved(named.head.variants[0], named.args)
    if isinstance(named, AdtDef):
        named = named.variants[0]
    if not isinstance(named, Function | ConstDef | Variant):
        cx.error(segment.span, f"expected a value, but `{segment.name}` is a type")
        return None
    owner = named.adt if isinstance(named, Variant) else named
    return Resolved(named, _arguments(cx, owner, segment, ()))


def _arguments(
    cx: Checker, definition: Definition, segment: tree.Segment, given: tuple[Type, ...]
) -> tuple[Type, ...]:
    if not segment.arguments:
        return (*given, *[Variable() for _ in definition.generics[len(given) :]])
    return cx.reader().arguments(definition, segment.arguments, segment.span, given)


def _trait_member(
    cx: Checker, trait: Trait, args: tuple[Type, ...], segment: tree.Segment
) -> Resolved | None:
    member = trait.members.get(segment.name)
    if not isinstance(member, Function | ConstDef):
        message = f"cannot find function or constant `{segment.name}` in trait `{trait.name}`"
        cx.error(segment.span, message, "not found", did_you_mean(segment.name, trait.members))
        return None
    if not paths.is_usable(cx.scope, member, segment.span):
        return None
    return Resolved(member, _arguments(cx, member, segment, args))


def _associated(cx: Checker, owner: Type, segment: tree.Segment) -> Resolved | None:
    owner, name = cx.settled(cx.normalize(owner, segment.span)), segment.name
    if owner is ERROR:
        return None
    if isinstance(owner, Adt) and (variant := owner.head.variants_by_name.get(name)):
        if segment.arguments:
            cx.solver.unify_all(owner.args, _arguments(cx, owner.head, segment, ()))
        return Resolved(variant, owner.args)
    if isinstance(owner, Lanes) and (function := vectors.member(owner, name)):
        return Resolved(function)
    found = lookup.associated_item(cx, owner, segment)
    if found is None:
        missing_members.no_associated_item(cx, owner, segment)
    if found is None or not paths.is_usable(cx.scope, found[0], segment.span):
        return None
    member, given = found
    editions.check_member(cx.report, member, segment.span)
    return Resolved(member, _arguments(cx, member, segment, given))


def variant_of(cx: Checker, path: tree.Path) -> tuple[Variant, Type] | None:
    """For `Path { … }`, as a literal or a pattern."""
    reader, segments = cx.reader(), path.segments
    followed = paths.follow(path, cx.scope, "types", "type") if not path.owner else None
    variant, type_ = None, reader.path(path) if path.owner else ERROR
    if followed and isinstance(followed[0], Variant):
        variant = followed[0]
        type_ = Adt(variant.adt, _arguments(cx, variant.adt, segments[-1], ()))
    elif followed:
        named, at = followed
        type_, rest = reader.named(named, segments[at], may_omit=True), segments[at + 1 :]
        if rest and isinstance(type_, Adt) and type_.head.is_enum:
            if rest[0].arguments:
                cx.solver.unify_all(type_.args, _arguments(cx, type_.head, rest[0], ()))
            variant = type_.head.variants_by_name.get(rest[0].name)
            if variant is None:
                missing_members.no_associated_item(cx, type_, rest[0])
                return None
        else:
            type_ = reader.associated(type_, rest)
    type_ = cx.normalize(type_, path.span)
    if isinstance(type_, Adt) and not type_.head.handle and (variant or not type_.head.is_enum):
        cx.require_bounds(type_.head, type_.args, path.span)
        return variant or type_.head.variants[0], type_
    cx.has_failed = True
    if type_ is not ERROR:
        cx.error(path.span, f"`{type_}` is no struct")
    return None


def check_constructor(cx: Checker, variant: Variant, path: tree.Path) -> None:
    if (
        path.segments[0].name != tree.STD
        and not cx.scope.is_within(variant.adt.outer.module)
        and not all(field.public for field in variant.fields)
    ):
        cx.error(path.span, f"`{variant}` has private fields, so it cannot be built here")


def _path(cx: Checker, path: tree.Path, _: Type | None) -> Expr:
    if local := variable(cx, path):
        return typed.Variable(path.span, local.type, local)
    found = resolve(cx, path, "value")
    return value_of(cx, found, path) if found else cx.failed(path.span)


def value_of(cx: Checker, found: Resolved, path: tree.Path) -> Expr:
    (target, args), span = found, path.span
    if isinstance(target, ConstDef):
        type_ = cx.instantiated(target.type, args, span)
        if target.item.is_static:
            return typed.Static(span, type_, target)
        return typed.NamedConstant(span, type_, target, args)
    if isinstance(target, Param):
        return typed.ConstParam(span, target.value_type or ERROR, target)
    if isinstance(target, Variant):
        if target.shape == "unit":
            return typed.Construct(span, Adt(target.adt, args), target.index, [], [])
        if target.shape == "named":
            message = f"expected a value, but `{target}` has named fields"
            return cx.fail(span, message, help=f"write `{target} {{ … }}`")
        check_constructor(cx, target, path)
        target = target.constructor
    advice = f"write `{path.name}(…)` to call it"
    if isinstance(target, vectors.LaneFunction):
        return cx.fail(span, "Rx has no function values for the methods of vectors", help=advice)
    if cx.edition:
        cx.report.not_in(cx.edition, span, "function values", advice)
        return cx.failed(span)
    return typed.FunctionValue(span, FnItem(target, args))


RULES: Rules = {tree.Path: _path}
