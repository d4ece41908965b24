"""Unification and coercion of types. Only integer literals and `[]` make type variables."""

from msgspec.structs import replace

from compiler.frontend.rx.types import (
    ERROR,
    I32,
    NEVER,
    Array,
    Box,
    Compound,
    Int,
    IntVar,
    Ref,
    Type,
    Unknown,
    known,
)

_MOST_CANDIDATES = 64  # so many different types are a mistake, and not worth quadratic time


def final_type(type_: Type) -> Type:
    """With all variables resolved. Unconstrained, a literal is `i32` and a `[]` an error."""
    type_ = known(type_)
    if isinstance(type_, Unknown):
        type_.link = I32 if isinstance(type_, IntVar) else ERROR
        return type_.link
    if isinstance(type_, Compound):
        inner = final_type(type_.inner)
        return type_ if inner is type_.inner else replace(type_, inner=inner)
    return type_


def is_integer(type_: Type) -> bool:
    return isinstance(type_, Int | IntVar)


def unify(a: Type, b: Type, *, bind: bool = True) -> bool:
    """Make two types equal if they can be. A failure changes nothing, nor does `bind=False`."""
    a, b = known(a), known(b)
    if a is b or a is ERROR or b is ERROR:
        return True
    if isinstance(a, Compound) and isinstance(b, Compound):
        return _same_layer(a, b) and unify(a.inner, b.inner, bind=bind)
    for unknown, other in ((b, a), (a, b)):
        if type(unknown) is Unknown or (type(unknown) is IntVar and is_integer(other)):
            if bind:
                unknown.link = other
            return True
    return a == b


def _same_layer(a: Compound, b: Compound) -> bool:
    if isinstance(a, Ref):
        return isinstance(b, Ref) and a.mutable == b.mutable
    if isinstance(a, Array):
        return isinstance(b, Array) and a.length == b.length
    return type(a) is type(b)


def derefs_to_coerce(source: Type, target: Type, *, bind: bool = True) -> int | None:
    """0 if `source` can stand for `target` as it is, None if it cannot at all.

    Otherwise both are references, and the result says how many layers to dereference before
    borrowing again: 1 for `&mut T` to `&T`, 2 for `&Box<T>` to `&T`.
    """
    if source is NEVER or unify(source, target, bind=bind):
        return 0
    if not isinstance(source, Ref) or not isinstance(target, Ref):
        return None
    layers = 0
    while isinstance(source, Ref | Box):
        if target.mutable and isinstance(source, Ref) and not source.mutable:
            return None
        source, layers = source.inner, layers + 1
        if unify(source, target.inner, bind=bind):
            return layers
    return None


def common_type(types: list[Type]) -> Type:
    """The first of these that all coerce to; failing that the first, for the error messages."""
    candidates: list[Type] = []
    for type_ in types:
        if type_ is not NEVER and not any(unify(c, type_) for c in candidates):
            candidates.append(type_)
            if len(candidates) > _MOST_CANDIDATES:
                break
    for target in candidates:
        if all(derefs_to_coerce(other, target, bind=False) is not None for other in candidates):
            return known(target)
    return known(candidates[0]) if candidates else NEVER
