"""Unification: making two types equal by binding the variables in them, with a way back."""

from collections.abc import Iterator, Sequence
from typing import Any

from compiler.frontend.rx.types import (
    ERROR,
    HAS_ERROR,
    HAS_VARIABLE,
    Float,
    Int,
    Type,
    Variable,
    known,
)

_OPEN = HAS_VARIABLE | HAS_ERROR


class Unifier:
    """`trail` lists the variables bound and the facts noted, so that a trial can be undone."""

    def __init__(self) -> None:
        self.trail: list[Variable | tuple[dict[Any, Any], Any]] = []
        self.markers: dict[Type, frozenset[str]] = {}  # of the library's parameters for numbers

    def undo(self, length: int) -> None:
        while len(self.trail) > length:
            entry = self.trail.pop()
            if isinstance(entry, Variable):
                entry.link = None
            else:
                entry[0].pop(entry[1], None)

    def unify(self, a: Type, b: Type) -> bool:
        """Make two types equal if they can be. A failure changes nothing."""
        return a is b or self.unify_all((a,), (b,))

    def unify_all(self, left: Sequence[Type], right: Sequence[Type]) -> bool:
        length = len(self.trail)
        if all(map(self._unify, left, right)):
            return True
        self.undo(length)
        return False

    def can_unify(self, left: Sequence[Type], right: Sequence[Type]) -> bool:
        length = len(self.trail)
        fits = all(map(self._unify, left, right))
        self.undo(length)
        return fits

    def _unify(self, a: Type, b: Type) -> bool:
        a, b = known(a), known(b)
        if a is b:
            return True
        if not (a.flags | b.flags) & _OPEN:
            return False
        if type(a) is Variable and type(b) is Variable and a.name == b.name:
            a, b = (a, b) if a.rank >= b.rank else (b, a)
            a.rank = max(a.rank, b.rank + 1)
            return self._bind(b, a)
        if type(b) is Variable and self._bind(b, a):
            return True
        if type(a) is Variable:
            return self._bind(a, b)
        if a is ERROR or b is ERROR:
            for variable in list(variables_in((a, b))):
                self._bind(variable, ERROR)
            return True
        if type(a) is not type(b) or a.head != b.head or len(a.args) != len(b.args):
            return False
        return all(map(self._unify, a.args, b.args))

    def _bind(self, variable: Variable, type_: Type) -> bool:
        if variable.name == Variable.ANY:
            if type_.args and variable in variables_in((type_,)):
                return False
        elif type(type_) is Variable:
            if type_.name != variable.name:
                return False
        elif type_ is not ERROR and not self._takes_literal(type_, variable):
            return False
        variable.link = type_
        self.trail.append(variable)
        return True

    def _takes_literal(self, type_: Type, literal: Variable) -> bool:
        if literal.name == Variable.INTEGER:
            return type(type_) is Int or "Number" in self.markers.get(type_, ())
        return type(type_) is Float or "Float" in self.markers.get(type_, ())


def is_unknown(type_: Type) -> bool:
    """Whether nothing at all is known of it, not even that it is a number."""
    return type(type_) is Variable and type_.name == Variable.ANY


def variables_in(types: Sequence[Type]) -> Iterator[Variable]:
    seen: set[Type] = set()
    work = list(types)
    while work:
        part = known(work.pop())
        if part.flags & HAS_VARIABLE and part not in seen:
            seen.add(part)
            if type(part) is Variable:
                yield part
            work += part.args


def resolved(type_: Type, done: dict[Type, Type] | None = None) -> Type:
    """With every bound variable replaced by its value."""
    type_ = known(type_)
    if not type_.flags & HAS_VARIABLE or not type_.args:
        return type_
    if done is None:
        done = {}
    found = done.get(type_)
    if found is None:
        args = tuple([resolved(arg, done) for arg in type_.args])
        found = done[type_] = type_ if args == type_.args else type_.with_args(args)
    return found
