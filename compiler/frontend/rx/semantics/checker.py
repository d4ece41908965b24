"""The state of checking one body, and the two ways to check an expression.

`infer` makes an expression's typed tree, taking the expected type only as a hint. `expect` demands
the type, and adds whatever borrows, dereferences and conversions the coercion needs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import Bound, Definition, Function, Predicate
from compiler.frontend.rx.semantics import advice, built_in_impls, coercion
from compiler.frontend.rx.semantics.scopes import Scope
from compiler.frontend.rx.semantics.solver import OnFailure, Solver
from compiler.frontend.rx.semantics.unify import is_unknown, resolved
from compiler.frontend.rx.semantics.written_types import TypeReader, find_projection, needs_pointer
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    ERROR,
    HAS_ERROR,
    HAS_PROJECTION,
    NEVER,
    UNIT,
    Type,
    Variable,
    is_unsized,
    known,
    substitute,
)
from compiler.support.diagnostics import Span

# A rule gets a node and the type that its context expects, if any, and returns the typed node.
Rule = Callable[["Checker", Any, Type | None], Expr]
Rules = Mapping[type[tree.Expr], Rule]


@dataclass(slots=True)
class JumpTarget:
    """A loop, or a block with a label."""

    label: typed.Label
    kind: str  # "loop", "while", "for", "while let" or "block"
    expected: Type | None = None
    breaks: list[typed.Break] = field(default_factory=list)
    in_condition: bool = False


class Checker:
    def __init__(self, scope: Scope, rules: Rules, assumptions: Sequence[Predicate] = ()) -> None:
        self.scope, self.rules = scope, rules
        self.crate = scope.crate
        self.report, self.edition = self.crate.report, self.crate.report.edition
        self.solver = Solver(self.crate, assumptions)
        self.unify = self.solver.unify
        self.result: Type | None = (
            None  # what `return` gives; a constant has nothing to return from
        )
        self.final_exit: tree.Expr | None = None  # the one call of `exit` that edition 2025 allows
        self.targets: list[JumpTarget] = []
        self.diverges = False  # what has been checked of this block never runs to its end
        self.has_failed = False
        self.hidden: list[tuple[str, typed.Local | None]] = []  # what each declaration shadowed
        self.overloaded: set[typed.Call] = set()  # of `deref` and `index`, which may become `_mut`
        self.closures: list[tuple[typed.Construct, typed.Body]] = []
        self.unassigned: list[typed.Local] = []  # must be assigned before they are read
        # Left for the end, when nothing more can be inferred:
        self.literals: list[Variable] = []  # these default to `i32` and `f64`
        self.never_variables: list[Variable] = []  # and these to `()`
        self.last_checks: list[Callable[[], object]] = []

    # Expressions

    def infer(self, syntax: tree.Expr, expected: Type | None = None) -> Expr:
        expr = self.rules[type(syntax)](self, syntax, expected and known(expected))
        if type(expr.type) is Variable:
            expr.type = self.settled(expr.type)
        if expr.type is NEVER:
            self.diverges = True
        return expr

    def expect(self, syntax: tree.Expr, target: Type) -> Expr:
        expr = self.infer(syntax, target)
        return expr if expr.type is target else self.coerce(expr, target)

    def coerce(self, expr: Expr, target: Type) -> Expr:
        coerced = coercion.coerce(self, expr, target)
        if coerced is None:
            self.mismatch(expr.span, target, expr.type, advice.conversion(self, expr, target))
            return self.failed(expr.span)
        return coerced

    def infer_value(self, syntax: tree.Expr, expected: Type | None = None) -> Expr:
        """For what is about to be stored or wrapped, and so needs a size and a real type."""
        expr = self.infer(syntax, expected)
        return self.coerce(expr, Variable()) if expr.type is NEVER else self.sized(expr)

    def sized(self, expr: Expr) -> Expr:
        if is_unsized(type_ := known(expr.type)):
            message, help = needs_pointer(resolved(type_))
            return self.fail(expr.span, message, help=help)
        return expr

    # Types

    def reader(self) -> TypeReader:
        return TypeReader(self.scope, infers=True)

    def written(self, syntax: tree.TypeSyntax) -> Type:
        return self.normalize(self.reader().sized(syntax), syntax.span)

    def settled(self, type_: Type) -> Type:
        """Its outermost layer, after using all that is known so far."""
        if type(type_ := known(type_)) is Variable:
            self.solver.solve()
            return known(type_)
        return type_

    def certain(self, expr: Expr) -> Type:
        """For a rule that cannot go on without knowing what kind of type it has."""
        type_ = expr.type = self.settled(expr.type)
        if is_unknown(type_):
            self.needs_annotation(expr.span, "the type of this must be known here")
            self.unify(type_, ERROR)
            return ERROR
        return type_

    def literal(self, kind: str) -> Variable:
        self.literals.append(Variable(kind))
        return self.literals[-1]

    def markers(self, type_: Type) -> frozenset[str]:
        return built_in_impls.markers(self.solver, known(type_))

    def normalize(self, type_: Type, span: Span) -> Type:
        if not type_.flags & HAS_PROJECTION:
            return type_
        return self.solver.normalize(type_, self.blame(span))

    def instantiated(self, type_: Type, args: Sequence[Type], span: Span) -> Type:
        return self.normalize(substitute(type_, args), span)

    def bound(self, trait: str, *args: Type) -> Bound:
        return Bound(self.crate.lang_trait(trait), args)

    def output(self, bound: Bound, name: str = "Output") -> Type:
        """An associated type of a bound that is required anyway, so that a failure is not news."""
        projection = find_projection(bound, name)
        assert projection
        return self.solver.normalize(projection)

    def require_bounds(self, definition: Definition, args: Sequence[Type], span: Span) -> None:
        for general in definition.predicates:
            predicate = general.substitute(args)
            if not self.solver.require(predicate, self.blame(span, predicate, definition)):
                self.unify_errors(args)

    def unify_errors(self, types: Sequence[Type]) -> None:
        """What a failed bound would have told us is unknown for good, and no further error."""
        for type_ in types:
            if is_unknown(known(type_)):
                self.unify(type_, ERROR)

    def lang_call(
        self, span: Span, bound: Bound, name: str, args: list[Expr], result: Type
    ) -> typed.Call:
        function = bound.trait.members[name]
        assert isinstance(function, Function)
        return typed.Call(span, result, function, bound.args, args)

    # Variables

    def open_scope(self, kind: str, syntax: tree.Node) -> int:
        """The mark to `forget` when the scope ends. The arguments are for `ObservedChecker`."""
        return len(self.hidden)

    def declare(self, local: typed.Local) -> None:
        variables = self.scope.variables
        self.hidden.append((local.name, variables.get(local.name)))
        variables[local.name] = local
        self.scope.declared.add(local.name)

    def forget(self, mark: int) -> None:
        """End the scope of the variables declared since `open_scope` gave this mark."""
        variables = self.scope.variables
        while len(self.hidden) > mark:
            name, outer = self.hidden.pop()
            if outer:
                variables[name] = outer
            else:
                variables.pop(name, None)

    # Errors

    def error(self, span: Span, message: str, label: str = "", help: str = "") -> None:
        self.has_failed = True
        self.report.error(span, message, label, help)

    def failed(self, span: Span, unchecked: Sequence[tree.Expr] = ()) -> Expr:
        """Stands for an expression that has been reported. Its parts may have errors too."""
        self.has_failed = True
        for syntax in unchecked:
            self.expect(syntax, ERROR)
        return typed.Constant(span, ERROR, 0)

    def fail(self, span: Span, message: str, label: str = "", help: str = "") -> Expr:
        self.error(span, message, label, help)
        return self.failed(span)

    def mismatch(self, span: Span, expected: Type, found: Type, help: str = "") -> None:
        self.has_failed = True
        if not (resolved(expected).flags | resolved(found).flags) & HAS_ERROR:
            label = f"expected {advice.shown(expected)}, found {advice.shown(found)}"
            self.error(span, f"mismatched types: {label}", label, help)

    def needs_annotation(self, span: Span, label: str, help: str = "") -> None:
        """Unless an earlier error may be the cause."""
        self.has_failed = True
        if not self.report.errors:
            self.error(span, "type annotations needed", label, help or "give a variable its type")

    def blame(
        self, span: Span, goal: Predicate | None = None, by: Definition | None = None
    ) -> OnFailure:
        def report(failed: Predicate | None) -> None:
            if failed is None:
                self.needs_annotation(span, "cannot infer a type", advice.turbofish(by))
            else:
                self.error(span, *advice.unsatisfied(failed, goal, by))

        return report


def unit(span: Span) -> Expr:
    return typed.Construct(span, UNIT, 0, [], [])


def firm(expected: Type | None) -> Type | None:
    """The expected type, if each branch of an `if` or `match` can be held to it."""
    if expected is None or is_unknown(expected) or is_unsized(expected):
        return None
    return expected
