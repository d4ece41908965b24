"""Finds the method that `value.name(…)` calls, and the item that `Type::name` is.

As in Rust, a receiver is dereferenced a layer at a time. At each layer a method that takes it as it
is comes before one that borrows it, and the type's own methods come before those of traits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.frontend.rx import tree
from compiler.frontend.rx.definitions import Bound, ConstDef, Function, Impl, Trait
from compiler.frontend.rx.report import listed
from compiler.frontend.rx.semantics import autoderef, built_in_impls, editions, vectors
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.semantics.impl_index import keys_for
from compiler.frontend.rx.semantics.unify import is_unknown
from compiler.frontend.rx.types import (
    ERROR,
    STR,
    Adt,
    Array,
    Lanes,
    Ref,
    Slice,
    Type,
    Variable,
    is_unsized,
    substitute,
)
from compiler.support.diagnostics import Span

Member = Function | ConstDef


class Method(NamedTuple):
    function: Function | vectors.LaneFunction
    derefs: int
    unsizes: bool  # from an array to a slice, after the dereferences
    borrow: bool | None  # whether mutably, if the receiver is then borrowed


def find_method(cx: Checker, receiver: Type, name: tree.Name) -> Method | None:
    """Traits that are not in scope are tried last, since macros use some without a `use`."""
    traits = [t for t in cx.crate.traits_with(name.text) if is_method(t.members[name.text])]
    if traits and _hides_traits(cx, receiver, name.text):
        traits = []
    visible = [trait for trait in traits if _is_in_scope(cx, trait)]
    found = _search(cx, receiver, name, traits, visible)
    if found is None and len(visible) < len(traits):
        found = _search(cx, receiver, name, traits, traits)
    return found


def _hides_traits(cx: Checker, receiver: Type, name: str) -> bool:
    """The course has no trait's method but `clone`, so its programs name their own as they like."""
    if not cx.crate.report.is_course or name == "clone":
        return False
    layers = (layer for layer in autoderef.layers(cx, receiver) if isinstance(layer, Adt))
    return any(not m.is_library for layer in layers for m in inherent_members(cx, layer, name))


def is_method(member: object) -> bool:
    return isinstance(member, Function) and bool(member.item.receiver)


def _is_in_scope(cx: Checker, trait: Trait) -> bool:
    parent = cx.scope.owner.parent if cx.scope.owner else None
    if parent is trait or (
        isinstance(parent, Impl) and parent.bound and parent.bound.trait is trait
    ):
        return True
    if cx.crate.is_library:
        return cx.crate.module("prelude").has_trait(trait) or trait.outer.module is cx.scope.module
    return cx.scope.has_trait(trait)


def _search(
    cx: Checker, receiver: Type, name: tree.Name, traits: list[Trait], visible: list[Trait]
) -> Method | None:
    # The methods of a `&T` or a `Box<T>` are found among those of `T`, so look ahead that far.
    for derefs, (layer, unsizes) in enumerate(receiver_layers(cx, receiver)):
        if is_unknown(layer) or layer is ERROR:
            return None
        pointee = cx.settled(layer.args[0]) if _is_receiver_pointer(layer) else None
        owners = [layer, pointee] if pointee and not is_unknown(pointee) else [layer]
        if (
            isinstance(layer, Lanes) and (function := vectors.member(layer, name.text))
        ) and function.receiver:
            borrow = None if function.receiver == "self" else function.receiver == "&mut self"
            return Method(function, derefs, False, borrow)
        groups = _candidates(cx, owners, name.text, traits, visible)
        for borrow in (None, False, True) if groups else ():
            if borrow is None and is_unsized(layer):
                continue
            adjusted = layer if borrow is None else Ref(layer, borrow)
            for group in groups:
                fitting = [each for each in group if _accepts(cx, each, adjusted)]  # type: ignore[arg-type]
                if fitting:
                    _check_unique(cx, fitting, name.span)
                    return Method(fitting[0], derefs - unsizes, unsizes, borrow)  # type: ignore[arg-type]
    return None


def _is_receiver_pointer(type_: Type) -> bool:
    is_rc = type(type_) is Adt and type_.head.is_library and type_.head.name == "Rc"
    return is_rc or autoderef.is_pointer(type_)


def receiver_layers(cx: Checker, receiver: Type) -> Iterator[tuple[Type, bool]]:
    for layer in autoderef.layers(cx, receiver):
        yield layer, False
        if isinstance(layer, Array):
            yield Slice(layer.inner), True


def _candidates(
    cx: Checker, owners: list[Type], name: str, traits: list[Trait], visible: list[Trait]
) -> list[list[Member]]:
    """By priority: inherent, from a bound, from the program's traits, from the library's."""
    inherent = list(dict.fromkeys(m for owner in owners for m in inherent_members(cx, owner, name)))
    if not traits:
        return [inherent] if inherent else []
    if cx.edition and not any(editions.has_member(owner, name) for owner in owners):
        return [inherent]
    given = {
        bound.trait
        for owner in owners
        for bound in cx.solver.assumed(owner)
        if isinstance(bound, Bound) and bound.args[0] is owner
    }
    groups = (
        [trait for trait in traits if trait in given],
        [trait for trait in visible if trait not in given and not trait.is_library],
        [trait for trait in visible if trait not in given and trait.is_library],
    )
    members = [[trait.members[name] for trait in group] for group in groups]
    return [group for group in (inherent, *members) if group]  # type: ignore[misc]


def inherent_members(cx: Checker, owner: Type, name: str) -> Iterator[Member]:
    for impl in cx.crate.visible_impls("", keys_for(owner), name):
        member = impl.members.get(name)
        if not isinstance(member, Function | ConstDef):
            continue
        if not impl.is_library or (
            cx.scope.can_see(member)
            and built_in_impls.may_apply(cx.solver, impl, owner)
            and (not cx.edition or editions.has_member(owner, name))
        ):
            yield member


def _accepts(cx: Checker, function: Function, receiver: Type) -> bool:
    if not is_method(function):
        return False
    declared = function.signature.params[0]
    if declared is receiver and not function.generics:
        return True
    if type(declared) is Ref and (type(receiver) is not Ref or declared.head != receiver.head):
        return False
    return _applies(cx, function, declared, receiver)


def _applies(cx: Checker, member: Member, declared: Type, actual: Type) -> bool:
    """Whether the member's `impl` or trait may be one in which `declared` is `actual`."""
    solver, parent = cx.solver, member.parent
    assert parent
    args = [Variable() for _ in member.generics]
    fits = []

    def attempt() -> None:
        fits.append(solver.unify(solver.reduce(substitute(declared, args)), actual))
        if fits[0]:
            for predicate in parent.predicates:
                solver.prove(predicate.substitute(args))

    return solver.could(attempt) and fits[0]


def _check_unique(cx: Checker, fitting: Sequence[Member], span: Span) -> None:
    traits = [each.parent.name for each in fitting if isinstance(each.parent, Trait)]
    if len(traits) > 1 and not fitting[0].is_library:
        name = fitting[0].name
        message = f"multiple applicable items in scope: {listed(traits)} each have `{name}`"
        cx.error(span, message, help=f"write `<Type as {traits[0]}>::{name}(…)`")


def associated_item(
    cx: Checker, owner: Type, segment: tree.Segment
) -> tuple[Member, tuple[Type, ...]] | None:
    """With the arguments of its `impl` or trait."""
    name = segment.name
    traits = [t for t in cx.crate.traits_with(name) if isinstance(t.members[name], Member)]
    visible = [trait for trait in traits if _is_in_scope(cx, trait)]
    for offered in (visible, traits):
        for group in _candidates(cx, [owner], name, traits, offered):
            fitting = [m for m in group if m.self_type and _applies(cx, m, m.self_type, owner)]
            if fitting:
                _check_unique(cx, fitting, segment.span)
                member = fitting[0]
                assert member.parent and member.self_type
                args = tuple([Variable() for _ in member.parent.generics])
                cx.unify(substitute(member.self_type, args), owner)
                if cx.edition and name == "from" and len(args) == 2:
                    cx.unify(args[1], Ref(STR))
                return member, args
    return None
