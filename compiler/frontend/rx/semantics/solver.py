"""The trait solver: proves bounds, and finds out what associated types are.

To prove `Vec<?T>: Clone` it selects the one `impl` whose header unifies, `impl<T: Clone> Clone for
Vec<T>`, and goes on to that one's own bounds. `?T: Clone` cannot be decided yet, so it becomes an
obligation that waits until `?T` is bound. Inside a generic function, its bounds are assumed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from compiler.frontend.rx.definitions import (
    Alias,
    Bound,
    Equality,
    Function,
    Impl,
    Predicate,
    Trait,
)
from compiler.frontend.rx.semantics import built_in_impls
from compiler.frontend.rx.semantics.impl_index import detail_of, keys_for
from compiler.frontend.rx.semantics.signatures import elaborated
from compiler.frontend.rx.semantics.unify import Unifier, is_unknown, resolved, variables_in
from compiler.frontend.rx.types import (
    ERROR,
    HAS_ERROR,
    HAS_OPAQUE,
    HAS_PROJECTION,
    HAS_VARIABLE,
    Dyn,
    Opaque,
    Param,
    Projection,
    Type,
    Variable,
    known,
    substitute,
)

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.crate import Crate

_DEEPEST_PROOF = 400

# Called with the innermost predicate that failed, or None if one could never be decided.
OnFailure = Callable[[Predicate | None], object]


class UnsatisfiedError(Exception):
    def __init__(self, predicate: Predicate) -> None:
        self.predicate = predicate


class _EndlessProofError(Exception):
    pass


class Obligation(NamedTuple):
    predicate: Predicate
    on_failure: OnFailure
    blockers: list[Variable]


class Verdict(Enum):
    UNDECIDED = 0
    GIVEN = 1  # by an assumption, or by the language itself


class Selected(NamedTuple):
    impl: Impl
    args: list[Type]


def _ignore(_: Predicate | None) -> None:
    pass


class Solver(Unifier):
    """With `is_concrete` the program is known to be right, and opaque types are looked through."""

    def __init__(
        self, crate: Crate, assumptions: Sequence[Predicate] = (), *, is_concrete: bool = False
    ) -> None:
        super().__init__()
        self.crate, self.is_concrete = crate, is_concrete
        self._reducible = HAS_PROJECTION | (HAS_OPAQUE if is_concrete else 0)
        self._stalled: list[Obligation] = []  # since the last `solve`
        self._waiting: dict[Variable, list[Obligation]] = {}
        self.open: dict[int, Obligation] = {}
        self._proved: dict[Bound, None] = {}
        self._projected: dict[Type, Type] = {}
        self._on_failure: OnFailure = _ignore
        self._depth = 0
        self.assumptions = elaborated(assumptions)
        self.markers = built_in_impls.assumed_markers(self.assumptions)
        if self.assumptions:
            self.assumptions = [self._tidied(each) for each in self.assumptions]
            self.undo(0)

    def _tidied(self, assumption: Predicate) -> Predicate:
        """Goals are compared with assumptions in normal form."""
        if isinstance(assumption, Bound):
            return Bound(assumption.trait, tuple(map(self.normalize, assumption.args)))
        projection = assumption.projection
        args = tuple(map(self.normalize, projection.args))
        return Equality(projection.with_args(args), assumption.type)

    # What the checker asks

    def attempt(self, action: Callable[[], object], on_failure: OnFailure = _ignore) -> bool:
        """Run a proof. If it fails, it leaves no trace."""
        trail, stalled, depth = len(self.trail), len(self._stalled), self._depth
        outer, self._on_failure = self._on_failure, on_failure
        try:
            action()
        except (UnsatisfiedError, _EndlessProofError) as error:
            if depth and isinstance(error, _EndlessProofError):
                raise
            self.undo(trail)
            del self._stalled[stalled:]
            on_failure(error.predicate if isinstance(error, UnsatisfiedError) else error.args[0])
            return False
        finally:
            self._on_failure, self._depth = outer, depth
        return True

    def could(self, action: Callable[[], object]) -> bool:
        """Whether a proof may succeed. Either way it leaves no trace."""
        trail, stalled = len(self.trail), len(self._stalled)
        succeeds = self.attempt(action)
        self.undo(trail)
        del self._stalled[stalled:]
        return succeeds

    def require(self, predicate: Predicate, on_failure: OnFailure) -> bool:
        return self.attempt(lambda: self.prove(predicate), on_failure)

    def holds(self, predicate: Predicate) -> bool:
        """For types without variables this is certain, and otherwise it means "may hold"."""
        return self.could(lambda: self.prove(predicate))

    def normalize(self, type_: Type, on_failure: OnFailure = _ignore) -> Type:
        """With associated types replaced by what they are, or by variables until that is known."""
        if not type_.flags & self._reducible:
            return type_
        found: list[Type] = []
        self.attempt(lambda: found.append(self.reduce(type_)), on_failure)
        return found[0] if found else ERROR

    def solve(self) -> None:
        """Look again at the obligations whose variables have been bound."""
        while self._stalled or (self.trail and self._waiting):
            for obligation in self._stalled:
                self.open[id(obligation)] = obligation
                for variable in obligation.blockers:
                    self._waiting.setdefault(variable, []).append(obligation)
            bound = [entry for entry in self.trail if type(entry) is Variable]
            self._stalled, self.trail = [], []
            for variable in bound:
                for obligation in self._waiting.pop(variable, ()):
                    if self.open.pop(id(obligation), None):
                        self.require(obligation.predicate, obligation.on_failure)
        self.trail.clear()

    def waiting_on(self, variable: Variable) -> list[Predicate]:
        self.solve()
        waiting = self._waiting.get(variable, ())
        return [each.predicate for each in waiting if id(each) in self.open]

    def assumed(self, own: Type) -> list[Predicate]:
        """The function's assumptions, and what an opaque, associated or `dyn` type declares."""
        declared: list[Predicate]
        if isinstance(own, Projection | Opaque):
            declared = elaborated([each.substitute(own.args) for each in own.head.bounds])
        elif isinstance(own, Dyn):
            trait, args = own.head, (own, *own.args)
            values = zip(trait.object_types, args[len(trait.generics) :], strict=True)
            declared = [each.substitute(args) for each in trait.implied if isinstance(each, Bound)]
            declared += [
                Equality(Projection(name.head, [substitute(a, args) for a in name.args]), value)
                for name, value in values
            ]
        else:
            return [] if type(own) is Variable else self.assumptions
        return [*self.assumptions, *declared]

    # Proofs. These raise `UnsatisfiedError`, and so run inside `attempt` or `could`.

    def prove(self, predicate: Predicate) -> None:
        if isinstance(predicate, Equality):
            self._equate(predicate)
            return
        bound = Bound(predicate.trait, tuple([resolved(self.reduce(a)) for a in predicate.args]))
        if bound not in self._proved:
            self._proved[bound] = None
            self.trail.append((self._proved, bound))
            if self.select(bound) is Verdict.UNDECIDED:
                self._stall(bound, bound.args)

    def _equate(self, equality: Equality) -> None:
        args = tuple([resolved(self.reduce(arg)) for arg in equality.projection.args])
        projection, wanted = equality.projection.with_args(args), self.reduce(equality.type)
        found = self._project(projection)
        if found is None:
            self._stall(Equality(projection, wanted), args)
        elif not self.unify(wanted, found):
            raise UnsatisfiedError(Equality(projection, resolved(wanted)))

    def _stall(self, predicate: Predicate, args: Sequence[Type]) -> None:
        self._stalled.append(Obligation(predicate, self._on_failure, list(variables_in(args))))

    def reduce(self, type_: Type) -> Type:
        if not type_.flags & self._reducible:
            return type_
        type_ = type_.with_args(tuple([self.reduce(arg) for arg in type_.args]))
        if type(type_) is Opaque and self.is_concrete:
            return self.reduce(self._hidden(type_))
        if type(type_) is not Projection:
            return type_
        projection = type_.with_args(tuple(map(resolved, type_.args)))
        found = self._project(projection)
        if found is None:
            found = Variable()
            self._stall(Equality(projection, found), projection.args)
        return found

    def _hidden(self, opaque: Opaque) -> Type:
        """In a trait, each `impl` has a type of its own in the place of an `impl Trait` result."""
        function, args = opaque.head.function, opaque.args
        if isinstance(trait := function.parent, Trait):
            count = len(trait.generics)
            selected = self.select(Bound(trait, tuple(map(resolved, args[:count]))))
            if isinstance(selected, Selected):
                own = selected.impl.members.get(function.name)
                if isinstance(own, Function):
                    result = substitute(own.signature.result, (*selected.args, *args[count:]))
                    return next(_counterparts(opaque.head, function.signature.result, result))
        function.outer.crate.body(function)
        return substitute(opaque.head.hidden, args)

    def _project(self, projection: Projection) -> Type | None:
        found = self._projected.get(projection)
        if found is None:
            self._descend(Bound(projection.head.parent, projection.args))
            found = self._value_of(projection)
            self._depth -= 1
            if found is not None:
                self._projected[projection] = found
                self.trail.append((self._projected, projection))
        return found

    def _value_of(self, projection: Projection) -> Type | None:
        associated, args = projection.head, projection.args
        if projection.flags & HAS_ERROR:
            return ERROR
        equalities = [
            each
            for each in self.assumed(args[0])
            if isinstance(each, Equality)
            and each.projection.head is associated
            and self._fits(each.projection.args, args)
        ]
        if len({each.projection for each in equalities}) > 1 and projection.flags & HAS_VARIABLE:
            return None
        if equalities:
            self._match(equalities[0].projection.args, args)
            value = equalities[0].type
            return value if value is projection else self.reduce(value)
        if associated.parent.is_callable and (result := built_in_impls.call_result(self, args)):
            return result
        selected = self.select(Bound(associated.parent, args), is_known=self.is_concrete)
        if not isinstance(selected, Selected):
            return None if selected is Verdict.UNDECIDED else resolved(projection)
        member = selected.impl.members.get(associated.name)
        if not isinstance(member, Alias):
            return ERROR
        return self.reduce(substitute(member.type, selected.args))

    def _match(self, declared: Sequence[Type], args: Sequence[Type]) -> bool:
        return self.unify_all([declared[0], *map(self.reduce, declared[1:])], args)

    def _fits(self, declared: Sequence[Type], args: Sequence[Type]) -> bool:
        if not self.can_unify(declared[:1], args):
            return False
        fits: list[bool] = []
        return len(args) == 1 or (
            self.could(lambda: fits.append(self._match(declared, args))) and fits[0]
        )

    def _descend(self, bound: Bound) -> None:
        self._depth += 1
        if self._depth > _DEEPEST_PROOF:
            raise _EndlessProofError(bound)

    def select(self, bound: Bound, *, is_known: bool = False) -> Selected | Verdict:
        """Why the bound holds. Its arguments are in normal form.

        If it `is_known` to hold, the bounds of the only `impl` that fits need no proof.
        """
        own = known(bound.args[0])
        if any(arg.flags & HAS_ERROR for arg in bound.args):
            self.unify_all(bound.args, [ERROR] * len(bound.args))
            return Verdict.GIVEN
        if is_unknown(own):
            return Verdict.UNDECIDED
        is_open = any(arg.flags & HAS_VARIABLE for arg in bound.args)
        given = {
            each.args: None
            for each in self.assumed(own)
            if isinstance(each, Bound)
            and each.trait is bound.trait
            and self._fits(each.args, bound.args)
        }
        if len(given) > 1 and is_open:
            return Verdict.UNDECIDED
        if given:
            self._match(next(iter(given)), bound.args)
            return Verdict.GIVEN
        self._descend(bound)
        found: Selected | Verdict
        match built_in_impls.decide(self, bound) if bound.trait.is_library else "impls":
            case True:
                found = Verdict.GIVEN
            case None:
                found = Verdict.UNDECIDED
            case False:
                raise UnsatisfiedError(bound)
            case _:
                found = self._select_impl(bound, own, is_open, is_known)
        self._depth -= 1
        return found

    def _select_impl(
        self, bound: Bound, own: Type, is_open: bool, is_known: bool
    ) -> Selected | Verdict:
        impls = [
            impl
            for impl in self.crate.visible_impls(bound.trait.name, keys_for(own), detail_of(bound))
            if built_in_impls.may_apply(self, impl, own)
            and (header := impl.bound)
            and header.trait is bound.trait
            and all(map(_may_match, header.args, bound.args))
        ]
        if len(impls) > 1:
            impls = [i for i in impls if self.could(lambda: self._confirm(i, bound, True))]  # noqa: B023
        if not impls:
            raise UnsatisfiedError(bound)
        if len(impls) > 1 and is_open:
            return Verdict.UNDECIDED
        return self._confirm(impls[0], bound, not is_known)

    def _confirm(self, impl: Impl, bound: Bound, is_doubted: bool) -> Selected:
        assert impl.bound
        args: list[Type] = [Variable() for _ in impl.generics]
        header = [self.reduce(substitute(arg, args)) for arg in impl.bound.args]
        if not self.unify_all(bound.args, header):
            raise UnsatisfiedError(bound)
        if is_doubted or any(is_unknown(known(arg)) for arg in args):
            for predicate in impl.predicates:
                self.prove(predicate.substitute(args))
        return Selected(impl, args)


def _counterparts(head: object, declared: Type, actual: Type) -> Iterator[Type]:
    """The parts of `actual` that stand where `declared` has that head."""
    if declared.head is head:
        yield actual
    for pair in zip(declared.args, actual.args, strict=False):
        yield from _counterparts(head, *pair)


def _may_match(header: Type, type_: Type) -> bool:
    """A quick test that rules out most `impl`s before any variable is made."""
    type_ = known(type_)
    if header is type_ or type(type_) is Variable or type(header) in (Param, Projection):
        return True
    if type(header) is not type(type_) or header.head != type_.head:
        return header is ERROR
    return len(header.args) == len(type_.args) and all(map(_may_match, header.args, type_.args))
