"""The values of constants and array lengths. Types need them, so each is computed on demand."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import ConstDef
from compiler.frontend.rx.semantics.bodies import check_constant
from compiler.frontend.rx.semantics.evaluate import Evaluator
from compiler.frontend.rx.semantics.folding import NotConstantError, RunTimeOnlyError, refusal
from compiler.frontend.rx.semantics.scopes import Scope
from compiler.frontend.rx.types import Int, Type
from compiler.frontend.rx.values import Value

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.crate import Crate

_PROMOTABLE = (
    *(typed.Constant, typed.NamedConstant, typed.ConstParam, typed.FunctionValue),
    *(typed.Unary, typed.Binary, typed.Cast, typed.Coerce, typed.Field, typed.Index, typed.Deref),
    *(typed.Borrow, typed.Construct, typed.ArrayLiteral, typed.ArrayRepeat),
)


class Constants:
    def __init__(self, crate: Crate) -> None:
        self.crate = crate
        self._values: dict[tuple[ConstDef, tuple[Type, ...]], Value | None] = {}
        self.wrong: set[ConstDef] = set()  # these have been reported

    def value(self, constant: ConstDef, args: tuple[Type, ...]) -> Value | None:
        """None after an error, and for a `const` that can only be built at run time."""

        def compute(constant: ConstDef) -> Value | None:
            home = constant.outer.crate
            body = home.body(constant)
            try:
                if body is None or constant in home.failed:
                    raise NotConstantError
                return self._run(body, args, constant.is_library)
            except NotConstantError as error:
                if isinstance(error, RunTimeOnlyError) and not constant.item.is_static:
                    return None
                self.wrong.add(constant)
                self._report(error)
                return None

        key = constant, args
        if key not in self._values:
            self._values[key] = self.crate.acyclic("value", constant, compute, None, args)
        return self._values[key]

    def integer(self, syntax: tree.Expr, type_: Type, scope: Scope) -> int | None:
        """None after an error."""
        if (
            type(syntax) is tree.IntLiteral
            and not syntax.suffix
            and not syntax.negated
            and isinstance(type_, Int)
            and syntax.value <= type_.high
        ):
            return syntax.value
        body = check_constant(syntax, type_, scope)
        try:
            value = body and self._run(body, None, self.crate.is_library)
        except NotConstantError as error:
            self._report(error)
            return None
        return value if isinstance(value, int) else None

    def promoted(self, expr: typed.Expr, args: tuple[Type, ...]) -> Value | None:
        for node in typed.walk(expr):
            if not isinstance(node, _PROMOTABLE) or (
                isinstance(node, typed.Borrow) and node.mutable
            ):
                return None
        try:
            return Evaluator(self.crate, args, wraps=False).constant(expr)
        except NotConstantError:
            return None

    def _run(self, body: typed.Body, args: tuple[Type, ...] | None, wraps: bool) -> Value:
        evaluator = Evaluator(self.crate, args, wraps)
        own: set[typed.Local] = set()
        for node in typed.walk(body):  # a variable or a cycle is an error even where `&&` skips it
            if isinstance(node, typed.Bind):
                own.add(node.local)
            elif isinstance(node, typed.Variable) and node.local not in own:
                raise refusal(node, f"`{node.local.name}` is a variable", "declare it with `const`")
            elif isinstance(node, typed.NamedConstant) and not node.type_args:
                self.value(node.definition, ())
        return evaluator.constant(body.value)

    def _report(self, error: NotConstantError) -> None:
        if error.diagnostic:
            self.crate.report.add(error.diagnostic)
