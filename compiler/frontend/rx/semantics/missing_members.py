"""What to say when a type has no method or associated item of some name."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

from compiler.frontend.rx import tree
from compiler.frontend.rx.absent import ABSENT_METHODS
from compiler.frontend.rx.definitions import Bound
from compiler.frontend.rx.semantics import advice, autoderef, built_in_impls, editions, vectors
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.semantics.impl_index import keys_for
from compiler.frontend.rx.semantics.lookup import inherent_members, is_method, receiver_layers
from compiler.frontend.rx.semantics.unify import is_unknown
from compiler.frontend.rx.types import (
    ERROR,
    STR,
    Adt,
    Lanes,
    Slice,
    Type,
    known,
)
from compiler.support.diagnostics import did_you_mean


def member_names(cx: Checker, owner: Type) -> Iterable[str]:
    impls = dict.fromkeys(cx.crate.visible_impls("", keys_for(owner)))
    members = [
        member
        for impl in impls
        if built_in_impls.may_apply(cx.solver, impl, owner)
        and (impl.marker != "Letter" or str(owner) in ("char", "u8"))
        for member in impl.members.values()
        if cx.scope.can_see(member)
        and not member.name.startswith("__")
        and not (cx.edition and member.is_library and not editions.has_member(owner, member.name))
    ]
    lanes = vectors.names_of(owner) if isinstance(owner, Lanes) else ()
    return chain((member.name for member in members), lanes)


def no_associated_item(cx: Checker, owner: Type, segment: tree.Segment) -> None:
    variants = owner.head.variants_by_name if isinstance(owner, Adt) else {}
    what = "variant or associated item" if variants else "associated item"
    help = _missing_trait(cx, [owner], segment.name)
    help = help or did_you_mean(segment.name, [*variants, *member_names(cx, owner)])
    message = f"no {what} named `{segment.name}` found for `{owner}`"
    cx.error(segment.span, message, "not found", help)


def no_method(cx: Checker, receiver: Type, method: tree.Name) -> None:
    layers = [layer for layer, _ in receiver_layers(cx, receiver)]
    if ERROR in layers:
        return
    if is_unknown(layers[-1]):
        cx.needs_annotation(method.span, "the receiver's type must be known here")
        return
    name = method.text
    own = next(layer for layer in layers if not autoderef.is_pointer(layer))
    names = [found for layer in layers for found in member_names(cx, layer)]
    inherent = [member for layer in layers for member in inherent_members(cx, layer, name)]
    trait_help = _missing_trait(cx, layers[layers.index(own) :], name)
    if inherent and not is_method(inherent[0]):
        help = f"it takes no `self`: write `{own}::{name}`"
    elif inherent and inherent[0].parent and not trait_help:
        help = f"it exists, but not for every `{inherent[0].parent.self_type}`"
    elif isinstance(own, Adt) and not own.head.is_enum and name in own.head.variants[0].positions:
        help = f"`{name}` is a field: remove the parentheses, or call it with `(….{name})(…)`"
    elif cx.edition and name == "to_string" and own is STR:
        help = "write `String::from(…)`"
    else:
        is_library = not isinstance(own, Adt) or own.head.is_library
        help = trait_help or (ABSENT_METHODS.get(name, "") if is_library else "")
        help = help or did_you_mean(name, [*names, *_trait_methods(cx, own)])
    message = f"no method named `{name}` found for {advice.shown(receiver)}"
    if name == "__begin_write":
        message = f"cannot write into {advice.shown(receiver)}"
        help = "the first argument is a formatter, a `String`, or something else that has `Write`"
    cx.error(method.span, message, "method not found", help)


def _trait_methods(cx: Checker, own: Type) -> list[str]:
    names = list(cx.crate.traits_by_member)
    if not cx.edition and cx.solver.holds(iterator := cx.bound("Iterator", own)):
        names += [name for name in iterator.trait.members if not name.startswith("__")]
    return names


def _missing_trait(cx: Checker, layers: list[Type], name: str) -> str:
    for trait in cx.crate.traits_with(name):
        if trait.lang == "Iterator" and isinstance(layers[-1], Slice):
            return "" if cx.edition else "call `.iter()` first"
        if not cx.edition or trait.lang == "Clone":
            lacking = {"ToString": "Display"}.get(trait.lang)
            own = (
                advice.innermost(layers[0]) if trait.lang in advice.DERIVABLE else known(layers[0])
            )
            wanted = cx.crate.lang_trait(lacking) if lacking else trait
            if help := advice.how_to_implement(Bound(wanted, (own,))):
                return f"`{name}` belongs to the trait `{trait.name}`: {help}"
    return ""
