"""Checks a struct or enum once its fields are known: a finite size, and derives that they allow."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.definitions import AdtDef, Bound, Impl
from compiler.frontend.rx.report import listed
from compiler.frontend.rx.semantics import editions
from compiler.frontend.rx.semantics.collect import define
from compiler.frontend.rx.semantics.crate import Crate
from compiler.frontend.rx.semantics.solver import Solver
from compiler.frontend.rx.types import Adt, Array, Tuple, Type, substitute


def check_adts(crate: Crate) -> None:
    heights: dict[Type, int | None] = {}
    for adt in crate.all(AdtDef):
        names: dict[str, None] = {}
        for variant in adt.variants:
            define(crate.report, names, variant.item.name, None, "variant")
        assert adt.predicates is not None and adt.discriminants is not None  # for their errors
        if _height(crate, adt.self_type, heights, []) > crate.limits.nesting:
            crate.report.too_deep(adt.span, crate.limits.nesting)
        _check_edition_derives(crate, adt.item.derives)


def _check_edition_derives(crate: Crate, derives: list[tree.Name]) -> None:
    for name in derives if crate.report.edition else ():
        if name.text not in editions.DERIVES:
            advice = f"it can derive {listed(editions.DERIVES)}"
            crate.report.not_in(2026, name.span, f"deriving `{name.text}`", advice)


def _members(type_: Type) -> list[Type]:
    """The types that a value holds in its own bytes."""
    if isinstance(type_, Adt):
        fields = [field for variant in type_.head.variants for field in variant.fields]
        return [substitute(field.type, type_.args) for field in fields]
    if isinstance(type_, Array):
        return [type_.inner]
    return list(type_.args) if isinstance(type_, Tuple) else []


def _height(crate: Crate, type_: Type, heights: dict[Type, int | None], open_: list[AdtDef]) -> int:
    """How many structs and arrays lie inside one another. None marks those being measured."""
    if type_ not in heights and type_.depth <= crate.limits.nesting:
        heights[type_] = None
        is_own = isinstance(type_, Adt) and not type_.head.is_library
        open_ += [type_.head] * is_own
        inner = [_height(crate, member, heights, open_) for member in _members(type_)]
        del open_[len(open_) - is_own :]
        heights[type_] = 1 + max(inner, default=-1)
    height = heights.get(type_)
    if height is None and open_:
        adt = type_.head if type_.head in open_ else open_[-1]
        crate.report.error(
            adt.span,
            f"recursive type `{adt.name}` has infinite size",
            "it contains itself",
            f"put it behind `Box<{adt.self_type}>`, `Vec<{adt.self_type}>` or a reference",
        )
    return height or 0


def check_fields(impl: Impl, bound: Bound, solver: Solver) -> None:
    """For a derived `impl`, and one of `Copy`: every field must have the trait too."""
    own, trait = bound.args[0], bound.trait
    if not isinstance(own, Adt) or (trait.name == "Default" and own.head.is_enum):
        return
    for variant in own.head.variants:
        for field, item in zip(variant.fields, variant.item.fields, strict=True):
            type_ = substitute(field.type, own.args)
            if not solver.holds(Bound(trait, (type_,) * len(bound.args))):
                verb = "derive" if impl.is_derived else "implement"
                message = f"`{own}` cannot {verb} `{trait.name}`, which `{type_}` lacks"
                impl.outer.crate.report.error(
                    item.span, message, f"this field is not `{trait.name}`"
                )
