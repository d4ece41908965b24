"""Dereferencing a step at a time, as fields, methods, indexing and coercions do by themselves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from compiler.frontend.rx import typed
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import Adt, Opaque, Param, Projection, Ref, Type, handle_name, known

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.checker import Checker


def is_pointer(type_: Type) -> bool:
    return type(type_) is Ref or handle_name(type_) == "Box"


def target(cx: Checker, type_: Type) -> Type | None:
    """The type of `*value`, if there is one."""
    if is_pointer(type_):
        return cx.settled(type_.args[0])
    if cx.edition or not isinstance(type_, Adt | Param | Projection | Opaque):
        return None
    bound = cx.bound("Deref", type_)
    return cx.settled(cx.output(bound, "Target")) if cx.solver.holds(bound) else None


def layers(cx: Checker, type_: Type) -> Iterator[Type]:
    """The type, then that of `*value`, of `**value` and so on."""
    found: Type | None = cx.settled(type_)
    for _ in range(cx.crate.limits.nesting + 2):  # an `impl Deref` may lead back to itself
        if found is None:
            return
        yield found
        found = target(cx, found)


def dereferenced(cx: Checker, pointer: Expr, times: int = 1, *, implicit: bool = True) -> Expr:
    for _ in range(times):
        type_ = known(pointer.type)
        inner = target(cx, type_)
        assert inner
        if not is_pointer(type_):
            bound, args = cx.bound("Deref", type_), [borrowed(pointer, False)]
            pointer = cx.lang_call(pointer.span, bound, "deref", args, Ref(inner))
            cx.overloaded.add(pointer)
        pointer = typed.Deref(pointer.span, inner, pointer, implicit)
    return pointer


def borrowed(place: Expr, mutable: bool) -> Expr:
    return typed.Borrow(place.span, Ref(place.type, mutable), place, mutable, True)
