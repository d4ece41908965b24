"""Implicit conversions, and the one type that the branches of an `if` or `match` come to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import Bound, Equality, Predicate
from compiler.frontend.rx.semantics import autoderef
from compiler.frontend.rx.semantics.built_in_impls import signature_of
from compiler.frontend.rx.semantics.mutability import require_mutable
from compiler.frontend.rx.semantics.unify import is_unknown
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    ERROR,
    NEVER,
    UNIT,
    Adt,
    Array,
    Closure,
    Dyn,
    FnItem,
    FnPointer,
    Projection,
    Ref,
    Slice,
    Type,
    Variable,
    is_unsized,
    known,
    substitute,
)

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.checker import Checker

_MOST_CANDIDATES = 64  # so many different types are a mistake, and not worth quadratic time
_OWNING_POINTERS = ("Box", "Rc")


def coerce(cx: Checker, expr: Expr, target: Type) -> Expr | None:
    """None, with nothing changed, if the expression cannot stand for that type."""
    source, target = known(expr.type), known(target)
    if source is target:
        return expr
    if source is NEVER:
        if type(target) is Variable:
            cx.never_variables.append(target)
        return expr if target is UNIT else typed.Coerce(expr.span, target, expr, "never")
    if type(source) is Ref and type(target) is Ref:
        return _reference(cx, expr, source, target)
    if type(source) is Adt and source.head is target.head and _is_owning_pointer(source):
        if _unsizes(cx, expr, source.args[0], target.args[0]):
            return typed.Coerce(expr.span, target, expr, "unsize")
    elif type(target) is FnPointer and isinstance(source, FnItem | Closure):
        return _function_pointer(cx, expr, target)
    return expr if cx.unify(source, target) else None


def _is_owning_pointer(type_: Adt) -> bool:
    return type_.head.is_library and type_.head.name in _OWNING_POINTERS


def _reference(cx: Checker, expr: Expr, source: Ref, target: Ref) -> Expr | None:
    if target.mutable and not source.mutable:
        return None
    if _unsizes(cx, expr, source.inner, target.inner):
        return typed.Coerce(expr.span, target, expr, "unsize")
    if source.mutable == target.mutable and cx.unify(source.inner, target.inner):
        return expr
    for times, layer in enumerate(autoderef.layers(cx, source.inner), 1):
        if cx.unify(layer, target.inner):
            place = autoderef.dereferenced(cx, expr, times)
            if target.mutable:
                require_mutable(cx, place)
            return autoderef.borrowed(place, target.mutable)
        if target.mutable and type(layer) is Ref and not layer.mutable:
            break
    return None


def _unsizes(cx: Checker, expr: Expr, source: Type, target: Type) -> bool:
    """Whether a pointer to the one becomes a wide pointer to the other."""
    if not is_unsized(target := known(target)):
        return False
    source = cx.settled(source)
    if isinstance(target, Adt):  # a `RefCell`
        return source.head is target.head and _unsizes(cx, expr, source.args[0], target.args[0])
    if not isinstance(target, Slice | Dyn):
        return False
    if isinstance(source, Dyn) and _is_subtrait(source, target):
        message = f"Rx has no upcasts, so a `{source}` cannot become a `{target}`"
        cx.error(expr.span, message, help="add a method to the trait that returns `self` as one")
        return True
    if isinstance(target, Slice):
        return isinstance(source, Array) and cx.unify(source.inner, target.inner)
    if is_unsized(source) or is_unknown(source) or source is ERROR:
        return False
    predicates = _object_predicates(source, target)
    if not cx.solver.holds(predicates[0]) and autoderef.target(cx, source):
        return False  # `&Box<dyn Trait>` may still get there by dereferencing
    for predicate in predicates:
        cx.solver.require(predicate, cx.blame(expr.span, predicate))
    return True


def _is_subtrait(source: Dyn, target: Type) -> bool:
    return any(isinstance(b, Bound) and b.trait is target.head for b in source.head.implied[1:])


def _object_predicates(source: Type, object_: Dyn) -> list[Predicate]:
    trait, args = object_.head, (source, *object_.args)
    count = len(trait.generics)
    return [
        Bound(trait, args[:count]),
        *[
            Equality(Projection(name.head, [substitute(arg, args) for arg in name.args]), value)
            for name, value in zip(trait.object_types, args[count:], strict=True)
        ],
    ]


def pointer_type(cx: Checker, expr: Expr) -> Type:
    signature = signature_of(known(expr.type))
    assert signature
    return cx.normalize(FnPointer(*signature), expr.span)


def _function_pointer(cx: Checker, expr: Expr, target: FnPointer) -> Expr | None:
    if not cx.unify(pointer_type(cx, expr), target):
        return None
    return typed.Coerce(expr.span, target, expr, "pointer")


def join(cx: Checker, results: list[Expr]) -> tuple[Type, list[Expr]]:
    """Bring results that have no expected type to the first of their own that all coerce to."""
    candidates: list[Expr] = []
    for result in results:
        if (
            result.type is not NEVER
            and len(candidates) <= _MOST_CANDIDATES
            and not any(cx.unify(other.type, result.type) for other in candidates)
        ):
            candidates.append(result)
    if not candidates:
        return NEVER, results
    common = known(cx.sized(candidates[0]).type)
    if len(candidates) > 1 and isinstance(common, FnItem | Closure):
        common = pointer_type(cx, candidates[0])
    elif len(candidates) > 1:
        types = [known(candidate.type) for candidate in candidates]
        common = next((t for t in types if all(_reaches(cx, each, t) for each in types)), common)
    return common, [cx.coerce(result, common) for result in results]


def _reaches(cx: Checker, source: Type, target: Type) -> bool:
    """Whether `coerce` would succeed, as far as branches need: it binds nothing."""
    fits = cx.solver.can_unify
    if fits((source,), (target,)):
        return True
    if isinstance(target, FnPointer):
        return isinstance(source, FnItem | Closure)
    if type(source) is not type(target) or not all(map(autoderef.is_pointer, (source, target))):
        return False
    wanted = known(target.args[0])
    if target.head is True and source.head is False:
        return False
    if isinstance(wanted, Dyn) or (
        isinstance(wanted, Slice) and type(known(source.args[0])) is Array
    ):
        return True
    if isinstance(source, Ref):
        for layer in autoderef.layers(cx, source.inner):
            if fits((layer,), (wanted,)):
                return True
            if target.head is True and layer.head is False:
                break
    return False
