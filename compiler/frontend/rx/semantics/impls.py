"""Checks an `impl`: that it is the only one, and that it gives what its trait asks for."""

from collections.abc import Sequence

from compiler.frontend.rx.definitions import (
    Alias,
    AssociatedType,
    Bound,
    ConstDef,
    Definition,
    Function,
    Impl,
    Predicate,
)
from compiler.frontend.rx.report import listed
from compiler.frontend.rx.semantics import advice
from compiler.frontend.rx.semantics.adts import check_fields
from compiler.frontend.rx.semantics.collect import is_implicit
from compiler.frontend.rx.semantics.crate import Crate
from compiler.frontend.rx.semantics.impl_index import detail_of, key_of, keys_for
from compiler.frontend.rx.semantics.signatures import opened
from compiler.frontend.rx.semantics.solver import Solver, UnsatisfiedError
from compiler.frontend.rx.types import (
    HAS_ERROR,
    Adt,
    Dyn,
    FnPointer,
    Param,
    Type,
    Variable,
    parts,
    substitute,
)
from compiler.support.diagnostics import Span, did_you_mean

_BUILT_IN = ("Fn", "FnMut", "FnOnce", "Sized")


def check_impls(crate: Crate) -> None:
    earlier: dict[tuple[str, str], list[Definition]] = {}
    for impl in crate.all(Impl):
        if impl.self_type.flags & HAS_ERROR or is_implicit(impl):
            continue
        _check_parameters(crate, impl)
        if impl.item.trait is None:
            _check_inherent(crate, impl, earlier)
        elif (bound := impl.bound) and _is_coherent(crate, impl, bound):
            solver = Solver(crate, impl.predicates)
            if impl.is_derived or bound.trait.lang == "Copy":
                check_fields(impl, bound, solver)
            if not impl.is_derived:
                _check_members(crate, impl, bound)
            _check_supertraits(crate, impl, bound, solver)


def _check_parameters(crate: Crate, impl: Impl) -> None:
    types = [impl.self_type, *(impl.bound.args if impl.bound else ())]
    types += [each.type for each in impl.predicates if not isinstance(each, Bound)]
    used = {part for type_ in types for part in parts(type_)}
    for param in impl.generics:
        if param not in used and not any(type_.flags & HAS_ERROR for type_ in types):
            message = f"the parameter `{param}` is not constrained by the `impl`'s type or trait"
            crate.report.error(impl.span, message)


def _is_local(type_: Type) -> bool:
    return isinstance(type_, Adt | Dyn) and not type_.head.is_library


def _check_inherent(
    crate: Crate, impl: Impl, earlier: dict[tuple[str, str], list[Definition]]
) -> None:
    own = impl.self_type
    if not _is_local(own):
        message = f"`impl` needs a struct or enum of this program, and `{own}` is none"
        help = "" if crate.report.edition else "declare a trait, and implement that for it"
        crate.report.error(impl.span, message, help=help)
        return
    for name, member in impl.members.items():
        namesakes = earlier.setdefault((key_of(own), name), [])
        if isinstance(member, Alias):
            crate.report.error(member.span, "only the `impl` of a trait can hold a type")
        elif any(isinstance(m.parent, Impl) and _overlap(crate, m.parent, impl) for m in namesakes):
            message = f"the associated name `{name}` is defined more than once"
            crate.report.error(member.span, message, "defined again here", "rename or remove one")
        namesakes.append(member)


def _overlap(crate: Crate, first: Impl, second: Impl) -> bool:
    """Whether some types may match both."""
    solver = Solver(crate)

    def attempt() -> None:
        headers, predicates = [], []
        for impl in (first, second):
            args = [Variable() for _ in impl.generics]
            header = impl.bound.args if impl.bound else [impl.self_type]
            headers.append([solver.reduce(substitute(type_, args)) for type_ in header])
            predicates += [predicate.substitute(args) for predicate in impl.predicates]
        if not solver.unify_all(*headers):
            raise UnsatisfiedError(Bound(crate.lang_trait("Sized"), ()))
        for predicate in predicates:
            solver.prove(predicate)

    return solver.could(attempt)


def _is_coherent(crate: Crate, impl: Impl, bound: Bound) -> bool:
    trait, own, report = bound.trait, bound.args[0], crate.report
    if any(arg.flags & HAS_ERROR for arg in bound.args):
        return False
    if trait.lang in _BUILT_IN:
        report.error(impl.span, f"`{trait.name}` cannot be implemented by hand")
        return False
    if trait.is_library and not any(_is_local(p) for arg in bound.args for p in parts(arg)):
        message = f"cannot implement `{trait.name}` for `{own}`: neither is this program's"
        report.error(impl.span, message, help=f"wrap it in a struct: `struct Wrapper({own});`")
        return False
    others = list(crate.visible_impls(trait.name, keys_for(own), detail_of(bound)))
    if isinstance(own, Param):
        others += crate.impls.all()
    for other in others:
        is_first = other.is_library or other.item.span < impl.item.span
        if (
            is_first
            and not (impl.is_derived and other.is_library)
            and other.bound
            and other.bound.trait is trait
            and _overlap(crate, other, impl)
        ):
            message = f"conflicting implementations of trait `{trait.name}` for type `{own}`"
            where = "the library" if other.is_library else f"line {other.span.line}"
            report.error(impl.span, message, f"there is one in {where} already")
            return False
    return True


def _check_supertraits(crate: Crate, impl: Impl, bound: Bound, solver: Solver) -> None:
    for general in bound.trait.implied[1:] + bound.trait.predicates[1:]:
        predicate = general.substitute(bound.args)
        if impl.is_derived and isinstance(predicate, Bound) and not solver.holds(predicate):
            needed = predicate.trait.name
            message = f"deriving `{bound.trait.name}` needs `{needed}` too"
            crate.report.error(impl.span, message, help=f"add `{needed}` to the list")
        elif not impl.is_derived:
            _require(crate, solver, predicate, impl.span, bound.trait)


def _require(crate: Crate, solver: Solver, goal: Predicate, span: Span, by: Definition) -> None:
    def report(failed: Predicate | None) -> None:
        crate.report.error(span, *advice.unsatisfied(failed or goal, goal, by))

    solver.require(goal, report)
    solver.solve()


def _check_members(crate: Crate, impl: Impl, bound: Bound) -> None:
    trait, report = bound.trait, crate.report
    missing = [
        name
        for name, member in trait.members.items()
        if name not in impl.members and _is_required(member)
    ]
    if missing:
        message = f"not all items of `{trait.name}` are implemented: missing {listed(missing)}"
        report.error(impl.span, message)
    for name, member in impl.members.items():
        declared = trait.members.get(name)
        if type(member) is not (Alias if isinstance(declared, AssociatedType) else type(declared)):
            message = f"{member.KIND} `{name}` is not a member of trait `{trait.name}`"
            report.error(member.span, message, help=did_you_mean(name, trait.members))
        elif missing:
            continue
        elif isinstance(declared, AssociatedType):
            solver = Solver(crate, impl.predicates)
            for predicate in declared.bounds:
                _require(crate, solver, predicate.substitute(bound.args), member.span, declared)
        elif isinstance(member, ConstDef) and isinstance(declared, ConstDef):
            _check_type(member, member.type, substitute(declared.type, bound.args), impl.predicates)
        elif isinstance(member, Function) and isinstance(declared, Function):
            _check_method(crate, member, declared, bound)


def _is_required(member: Definition) -> bool:
    if isinstance(member, Function):
        return member.is_required
    return member.item.value is None


def _check_method(crate: Crate, method: Function, declared: Function, bound: Bound) -> None:
    if len(method.own_generics) != len(declared.own_generics):
        count = len(declared.own_generics)
        message = (
            f"`{method.name}` has other generic parameters than in its trait, which has {count}"
        )
        crate.report.error(method.span, message)
        return
    assert method.parent
    args = (*bound.args, *method.own_generics)
    promised = [
        each.substitute(args) for each in declared.predicates[len(bound.trait.predicates) :]
    ]
    assumptions = [*method.parent.predicates, *promised]
    wanted = substitute(FnPointer(*declared.signature), args)
    _check_type(method, FnPointer(*method.signature), wanted, assumptions)
    for predicate in method.predicates[len(method.parent.predicates) :]:
        if not Solver(crate, assumptions).holds(predicate):
            message = f"`{method.name}` has stricter bounds than in its trait"
            crate.report.error(method.span, message)


def _check_type(
    member: Definition, found: Type, wanted: Type, assumed: Sequence[Predicate]
) -> None:
    solver = Solver(member.outer.crate, assumed)
    open_, _, promised = opened(wanted)
    found, open_ = solver.normalize(found), solver.normalize(open_)
    solver.solve()
    if not solver.unify(found, open_) or not all(map(solver.holds, promised)):
        label = f"expected `{wanted}`, found `{found}`"
        message = f"`{member.name}` has an incompatible type for its trait: {label}"
        member.outer.crate.report.error(member.span, message, label)
