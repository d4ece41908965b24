"""Answers about concrete types: what a generic type becomes, and which `impl` a call means."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from compiler.frontend.rx.definitions import Bound, Definition, Trait
from compiler.frontend.rx.semantics.solver import Selected, Solver
from compiler.frontend.rx.semantics.unify import resolved
from compiler.frontend.rx.types import HAS_OPAQUE, HAS_PROJECTION, Type, substitute

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.crate import Crate


class Instances:
    def __init__(self, crate: Crate) -> None:
        self.solver = Solver(crate, is_concrete=True)
        self._reduced: dict[Type, Type] = {}
        self._selected: dict[Bound, Selected | None] = {}

    def concrete(self, type_: Type, args: Sequence[Type]) -> Type:
        type_ = substitute(type_, args)
        if not type_.flags & (HAS_PROJECTION | HAS_OPAQUE):
            return type_
        found = self._reduced.get(type_)
        if found is None:
            found = self.solver.normalize(type_)
            self.solver.solve()
            found = self._reduced[type_] = resolved(found)
        return found

    def member(
        self, member: Definition, args: tuple[Type, ...]
    ) -> tuple[Definition, tuple[Type, ...]]:
        """For a trait's function or constant, the `impl`'s own if it has one."""
        trait = member.parent
        if not isinstance(trait, Trait):
            return member, args
        count = len(trait.generics)
        selected = self.select(Bound(trait, args[:count]))
        own = selected and selected.impl.members.get(member.name)
        return (own, (*selected.args, *args[count:])) if selected and own else (member, args)

    def select(self, bound: Bound) -> Selected | None:
        """None where no `impl` is needed, as for a `dyn` and its trait."""
        if bound not in self._selected:
            found: list[object] = []
            self.solver.attempt(lambda: found.append(self.solver.select(bound, is_known=True)))
            self.solver.solve()
            selected = found[0] if found and isinstance(found[0], Selected) else None
            if selected:
                selected.args[:] = map(resolved, selected.args)
            self._selected[bound] = selected
        return self._selected[bound]
