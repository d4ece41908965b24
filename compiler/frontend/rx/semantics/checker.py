"""The state of checking one body, and the two ways to check an expression.

`infer` finds an expression's type. `expect` demands one, and returns the expression wrapped in
whatever borrows and dereferences the coercion needs, so that the typed tree hides nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from compiler.frontend.rx import tree
from compiler.frontend.rx.semantics.inference import (
    common_type,
    derefs_to_coerce,
    final_type,
    is_integer,
)
from compiler.frontend.rx.semantics.program import Program, Scope
from compiler.frontend.rx.semantics.resolve import require_sized
from compiler.frontend.rx.tree import Expr
from compiler.frontend.rx.types import (
    BOOL,
    ERROR,
    NEVER,
    STR,
    STRING,
    UNIT,
    Box,
    Compound,
    Int,
    IntVar,
    Ref,
    Simd,
    Type,
    Unknown,
    core,
    depth,
    known,
)
from compiler.support.diagnostics import Span

_E = TypeVar("_E", bound=Expr)

# A rule gets a node and the type that its context demands, if any, and returns the node's type.
Rule = Callable[["Checker", Any, Type | None], Type]
Rules = Mapping[type[Expr], Rule]


@dataclass(slots=True)
class LoopFrame:
    node: tree.Loop | tree.While
    expected: Type | None = None
    breaks: list[tree.Break] = field(default_factory=list)
    in_condition: bool = False


class Checker:
    def __init__(self, program: Program, scope: Scope, rules: Rules) -> None:
        self.program = program
        self.report = program.report
        self.scope = scope
        self.rules = rules
        self.result: Type = UNIT
        self.final_exit: Expr | None = None  # the one call of `exit` that edition 2025 allows
        self.loops: list[LoopFrame] = []
        self.diverges = False  # what has been checked of this block never runs to its end
        self.effects = 0  # calls, assignments and jumps so far
        self.has_failed = False
        self._open: list[Expr] = []  # to look at again when their types are known

    def error(self, span: Span, message: str, label: str = "", help: str = "") -> Type:
        self.has_failed = True
        self.report.error(span, message, label, help)
        return ERROR

    def infer(self, expr: Expr, expected: Type | None = None) -> Type:
        effects = self.effects
        type_ = known(self.rules[type(expr)](self, expr, expected))
        expr.has_effects = self.effects != effects
        if type_ is NEVER:
            self.diverges = True
        return self.typed(expr, type_).type

    def typed(self, expr: _E, type_: Type) -> _E:
        expr.type = type_
        if isinstance(core(type_) if isinstance(type_, Compound) else type_, Unknown):
            self._open.append(expr)
        return expr

    def expect(self, expr: Expr, target: Type) -> Expr:
        return expr if self.infer(expr, target) is target else self.coerce(expr, target)

    def infer_value(self, expr: Expr, fallback: Type = UNIT) -> Expr:
        """For what is about to be stored or wrapped, and so needs a size and a real type."""
        type_ = self.infer(expr)
        if depth(type_) > self.program.limits.nesting:
            self.report.too_deep(expr.span, self.program.limits.nesting)
        expr.type = require_sized(self.program, type_, expr)
        return self.coerce(expr, fallback) if type_ is NEVER else expr

    def coerce(self, expr: Expr, target: Type) -> Expr:
        if expr.type is NEVER and target is not NEVER and target is not UNIT:
            return self.typed(tree.Diverge(expr.span, expr, has_effects=True), target)
        layers = derefs_to_coerce(expr.type, target)
        if layers is None:
            self.mismatch(expr.span, target, expr.type, _conversion_advice(expr, target))
        if not layers:
            return expr
        assert isinstance(target, Ref)
        for _ in range(layers):
            expr = self.dereferenced(expr)
        return self.borrowed(expr, target.mutable)

    def join(self, results: list[Expr]) -> tuple[Type, list[Expr]]:
        """Bring inferred results that have no expected type to one of their own types."""
        type_ = common_type([result.type for result in results])
        if type_ is STR:
            type_ = require_sized(self.program, type_, results[0])
        return type_, [self.coerce(result, type_) for result in results]

    def mismatch(self, span: Span, expected: Type, found: Type, help: str = "") -> Type:
        label = f"expected {shown(expected)}, found {shown(found)}"
        return self.error(span, f"mismatched types: {label}", label, help)

    def dereferenced(self, pointer: Expr) -> Expr:
        node = tree.Deref(pointer.span, pointer, implicit=True, has_effects=pointer.has_effects)
        return self.typed(node, known(follow(node)))

    def borrowed(self, place: Expr, mutable: bool) -> Expr:
        node = tree.Borrow(place.span, mutable, place, implicit=True, has_effects=place.has_effects)
        return self.typed(node, Ref(place.type, mutable))

    def finish(self) -> None:
        """Give literals their final types, and do the checks that had to wait for those."""
        for expr in self._open:
            expr.type = final_type(expr.type)
            if isinstance(expr, tree.IntLiteral):
                self.check_range(expr, expr.type)
            elif isinstance(expr, tree.Unary) and expr.op == "-":
                self.check_negation(expr, expr.type)
            elif isinstance(expr, tree.ArrayLiteral) and core(expr.type) is ERROR:
                self.unknown_elements(expr)

    def unknown_elements(self, array: Expr) -> Type:
        """Report a `[]` without an element type, unless an earlier error may be the cause."""
        if self.report.errors:
            return ERROR
        advice = "write `let name: [T; 0] = [];`"
        return self.error(array.span, "cannot tell the element type of `[]`", help=advice)

    def check_range(self, literal: tree.IntLiteral, type_: Type) -> None:
        if literal.negated and not self.check_negation(literal, type_):
            return
        if isinstance(type_, Int) and not type_.low <= literal.value <= type_.high:
            label = f"`{type_}` holds {type_.low} to {type_.high}"
            self.error(literal.span, f"literal out of range for `{type_}`", label)

    def check_negation(self, expr: Expr, type_: Type) -> bool:
        lane = type_.lane if isinstance(type_, Simd) else type_
        if isinstance(lane, Int) and not lane.signed:
            message = f"cannot apply unary operator `-` to unsigned type `{type_}`"
            self.error(expr.span, message, help="to wrap around, subtract from zero")
            return False
        return True


def follow(deref: tree.Deref) -> Type:
    """Mark `*operand` as the place that a reference or box leads to, and return its type."""
    operand = deref.operand
    pointer = operand.type
    assert isinstance(pointer, Ref | Box)
    deref.is_place = True
    if isinstance(pointer, Box):
        deref.access = operand.access
    else:
        deref.access = "mutable" if pointer.mutable and operand.access != "frozen" else "frozen"
    return pointer.inner


def shown(type_: Type) -> str:
    return "an integer" if isinstance(known(type_), IntVar) else f"`{type_}`"


def _conversion_advice(expr: Expr, target: Type) -> str:
    found = expr.type
    if isinstance(expr, tree.Assign) and not expr.op and target is BOOL:
        return "`=` assigns; `==` compares"
    if is_integer(found) and target is BOOL:
        return "compare it: `… != 0`"
    if (is_integer(found) or found is BOOL) and isinstance(target, Int):
        return f"convert it with `as {target}`"
    if target == Ref(STR) and core(found) is STRING:
        return "call `.as_str()`"
    if target is STRING and found == Ref(STR):
        return "write `String::from(…)`"
    if isinstance(target, Ref) and derefs_to_coerce(found, target.inner, bind=False) == 0:
        return f"borrow it with `{'&mut' if target.mutable else '&'}`"
    if isinstance(found, Ref | Box) and derefs_to_coerce(found.inner, target, bind=False) == 0:
        return "dereference it with `*`"
    return ""
