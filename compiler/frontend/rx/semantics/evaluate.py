"""Runs a typed expression at compile time: an interpreter for constants and `const fn`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import ConstDef, Function
from compiler.frontend.rx.semantics import constant_intrinsics, folding
from compiler.frontend.rx.semantics.folding import NotConstantError, RunTimeOnlyError, refusal
from compiler.frontend.rx.types import HAS_PARAM, U8, Adt, Array, Float, Type
from compiler.frontend.rx.values import (
    Borrowed,
    FunctionAddress,
    Parts,
    Repeated,
    Value,
    parts_of,
    weight,
)

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.crate import Crate

MOST_STEPS = 500_000  # of loops and calls, for one constant
_DEEPEST_CALL = 128  # as in rustc
_LONGEST_WRITTEN_ARRAY = 1 << 20


class _Place(NamedTuple):
    """A part of a variable. It is also the value of a `&mut`, which no finished constant holds."""

    frame: dict[Any, Any]
    root: object
    path: tuple[int, ...] = ()
    weight: int = 1


class _JumpError(Exception):
    def __init__(self, label: typed.Label | None, value: Any, resumes: bool = False) -> None:
        self.label, self.value, self.resumes = label, value, resumes


_NOTHING = parts_of([])


class Evaluator:
    """Without `args`, as in an array's length, generic parameters are unknown."""

    def __init__(self, crate: Crate, args: tuple[Type, ...] | None, wraps: bool) -> None:
        self.crate, self.args, self.wraps = crate, args, wraps
        self.frame: dict[Any, Any] = {}
        self.steps = self.depth = 0

    def constant(self, expr: typed.Expr) -> Value:
        value: Value = self.value(expr)
        if isinstance(value, _Place):
            raise refusal(expr, "it holds a `&mut`")
        return value

    def type(self, at: typed.Node, type_: Type) -> Type:
        if self.args is None and type_.flags & HAS_PARAM:
            raise refusal(at, "it depends on a generic parameter")
        return self.crate.instances.concrete(type_, self.args or ())

    def value(self, expr: typed.Expr) -> Any:
        match expr:
            case typed.Constant():
                return self._literal(expr)
            case typed.Binary(op="&&" | "||"):
                left = self.value(expr.left)
                return left if left == (expr.op == "||") else self.value(expr.right)
            case typed.Binary():
                left, right = self._number(expr.left), self._number(expr.right)
                type_ = self.type(expr, expr.type)
                return folding.binary(expr, expr.op, left, right, type_, self.wraps)
            case typed.Variable() | typed.Field() | typed.Index() | typed.Deref():
                return _read(self._place(expr))
            case typed.NamedConstant() | typed.Static():
                return self._named(expr)
            case typed.ConstParam():
                return self.type(expr, expr.param).head
            case typed.FunctionValue():
                return _NOTHING
            case typed.Unary():
                number = self._number(expr.operand)
                return folding.unary(expr, number, self.type(expr, expr.type), self.wraps)
            case typed.Cast():
                return self._cast(expr)
            case typed.Coerce(kind="pointer"):
                return FunctionAddress(self.type(expr, expr.operand.type))
            case typed.Coerce():
                return self.value(expr.operand)
            case typed.Borrow():
                return self._borrow(expr)
            case typed.Construct():
                given = dict(zip(expr.indices, map(self.value, expr.values), strict=True))
                fields = dict(enumerate(self.value(expr.base).parts)) if expr.base else {}
                return parts_of(
                    [value for _, value in sorted((fields | given).items())], expr.variant
                )
            case typed.ArrayLiteral():
                return parts_of([self.value(element) for element in expr.elements])
            case typed.ArrayRepeat():
                element, length = self.value(expr.element), self.type(expr, expr.type).args[1].head
                return Repeated(element, weight(element) * length, length)
            case typed.Assign():
                return self._assign(expr)
            case typed.Call():
                return self._call(expr)
        return self._control(expr)

    def _literal(self, expr: typed.Constant) -> Value:
        if isinstance(expr.value, bytes):
            data = parts_of(list(expr.value))
            return Borrowed(data, Array(U8, len(expr.value)), expr.span, 1 + data.weight)
        type_ = self.type(expr, expr.type)
        if isinstance(type_, Float) and not isinstance(expr.value, str):
            return folding.cast(expr.value, type_)
        return expr.value

    def _number(self, expr: typed.Expr) -> folding.Number:
        value = self.value(expr)
        if not isinstance(value, int | float):
            raise refusal(expr, f"operators on `{expr.type}` run only at run time")
        return value

    def _named(self, expr: typed.NamedConstant | typed.Static) -> Value:
        if expr.definition.item.mutable:
            raise refusal(
                expr, f"`{expr.definition.name}` is a variable", "declare it with `const`"
            )
        args = tuple(self.type(expr, arg) for arg in getattr(expr, "type_args", ()))
        constant, args = self.crate.instances.member(expr.definition, args)
        assert isinstance(constant, ConstDef)
        value = self.crate.constants.value(constant, args)
        if value is None and (constant in self.crate.constants.wrong or self.crate.report.errors):
            raise NotConstantError
        if value is None:
            raise RunTimeOnlyError(
                refusal(expr, f"`{constant.name}` is built at run time").diagnostic
            )
        return value

    def _cast(self, expr: typed.Cast) -> folding.Number:
        source, target = self.type(expr, expr.operand.type), self.type(expr, expr.type)
        if isinstance(source, Adt):
            return folding.cast(source.head.discriminants[self.value(expr.operand).variant], target)
        return folding.cast(self._number(expr.operand), target)

    # Places

    def _place(self, expr: typed.Expr) -> _Place:
        if isinstance(expr, typed.Variable):
            return _Place(self.frame, expr.local)
        if isinstance(expr, typed.Field):
            return _inside(self._place(expr.base), expr.index)
        if isinstance(expr, typed.Index):
            base, index = self._place(expr.base), self.value(expr.index)
            if index >= (length := constant_intrinsics.length(_read(base))):
                raise refusal(expr, f"index {index} is out of bounds for length {length}")
            return _inside(base, index)
        if not isinstance(expr, typed.Deref):
            return _Place({None: self.value(expr)}, None)
        pointer = self.value(expr.operand)
        if isinstance(pointer, _Place):
            return pointer
        return _Place({None: pointer.referent if isinstance(pointer, Borrowed) else pointer}, None)

    def _borrow(self, expr: typed.Borrow) -> Any:
        operand = expr.operand
        if isinstance(operand, typed.Deref) and not expr.mutable:
            pointer = self.value(operand.operand)  # which knows its referent's own type
            if not isinstance(pointer, _Place):
                return pointer
            return self._shared(expr, _read(pointer))
        place = self._place(operand)
        return place if expr.mutable else self._shared(expr, _read(place))

    def _shared(self, expr: typed.Borrow, referent: Value) -> Value:
        return Borrowed(
            referent, self.type(expr, expr.operand.type), expr.span, 1 + weight(referent)
        )

    def _assign(self, expr: typed.Assign) -> Value:
        value, place = self.value(expr.value), self._place(expr.target)
        if expr.op:
            type_ = self.type(expr, expr.target.type)
            value = folding.binary(expr, expr.op, _read(place), value, type_, self.wraps)
        whole = place.frame.get(place.root)
        place.frame[place.root] = self._replaced(expr, whole, place.path, value)
        return _NOTHING

    def _replaced(self, at: typed.Node, whole: Any, path: Sequence[int], value: Any) -> Any:
        """Values are shared, so a write makes a new one."""
        if not path:
            return value
        if whole is None or constant_intrinsics.length(whole) > _LONGEST_WRITTEN_ARRAY:
            raise refusal(at, "it can only be written at run time")
        parts = [whole.element] * whole.length if isinstance(whole, Repeated) else list(whole.parts)
        self._step(at, len(parts) // 1024)
        old = parts[path[0]]
        new = parts[path[0]] = self._replaced(at, old, path[1:], value)
        total = max(whole.weight, len(parts)) + weight(new) - weight(old)
        return Parts(parts, max(total, 1), getattr(whole, "variant", 0))

    # Calls and control

    def _step(self, at: typed.Node, count: int = 1) -> None:
        self.steps += count
        if self.steps > MOST_STEPS or self.depth > _DEEPEST_CALL:
            raise refusal(at, "it takes too long", "compute it at run time")

    def _call(self, expr: typed.Call) -> Any:
        type_args = tuple(self.type(expr, arg) for arg in expr.type_args)
        function, type_args = self.crate.instances.member(expr.function, type_args)
        assert isinstance(function, Function)
        not_const = refusal(expr, f"`{function.name}` is not a `const fn`")
        if not function.is_library and not function.item.is_const:
            raise not_const
        args = [self.value(arg) for arg in expr.args]
        try:
            return self._run(expr, function, type_args, args)
        except NotConstantError as error:
            if not function.is_library or self.wraps:
                raise
            if isinstance(error, RunTimeOnlyError) and function.name == "new" and not args:
                reason = f"`{expr.type}` is built at run time"
                raise RunTimeOnlyError(
                    refusal(expr, reason, "make it a `const`").diagnostic
                ) from None
            if isinstance(error, constant_intrinsics.PanicError):
                raise refusal(expr, "it panics") from None
            raise not_const from None

    def _run(
        self, at: typed.Call, function: Function, types: tuple[Type, ...], args: list[Any]
    ) -> Any:
        home = function.outer.crate
        body = home.body(function)
        if function in home.failed:
            raise NotConstantError
        if body is None:
            values = [_read(arg) if isinstance(arg, _Place) else arg for arg in args]
            return constant_intrinsics.call(at, function, types, values, self.type(at, at.type))
        self._step(at)
        outer = self.frame, self.args, self.wraps, self.depth
        self.frame, self.args = dict(zip(body.params, args, strict=True)), types
        self.wraps, self.depth = function.is_library, self.depth + 1
        try:
            return self.value(body.value)
        except _JumpError as jump:
            return jump.value
        finally:
            self.frame, self.args, self.wraps, self.depth = outer

    def _control(self, expr: typed.Expr) -> Any:
        match expr:
            case typed.Block():
                try:
                    for statement in expr.statements:
                        self._statement(statement)
                    return self.value(expr.tail) if expr.tail else _NOTHING
                except _JumpError as jump:
                    if not expr.label or jump.label is not expr.label:
                        raise
                    return jump.value
            case typed.If():
                chosen = next(
                    (b.body for b in expr.branches if self.value(b.condition)), expr.otherwise
                )
                return self.value(chosen) if chosen else _NOTHING
            case typed.Match():
                place = self._place(expr.scrutinee)
                for arm in expr.arms:
                    if self._matches(arm.pattern, place) and (
                        not arm.guard or self.value(arm.guard)
                    ):
                        return self.value(arm.body)
                raise refusal(expr, "no pattern matches")
            case typed.While() | typed.Loop():
                return self._loop(expr)
            case typed.Break() | typed.Return():
                value = self.value(expr.value) if expr.value else _NOTHING
                raise _JumpError(getattr(expr, "label", None), value)
            case typed.Continue():
                raise _JumpError(expr.label, None, resumes=True)
        raise refusal(expr, "it is known only at run time")

    def _statement(self, statement: typed.Let | typed.Expr) -> None:
        if isinstance(statement, typed.Expr):
            self.value(statement)
        elif statement.value and not self._matches(statement.pattern, self._place(statement.value)):
            if statement.otherwise is None:
                raise refusal(statement, "the pattern does not match")
            self.value(statement.otherwise)

    def _loop(self, loop: typed.While | typed.Loop) -> Any:
        match loop:
            case typed.Loop(body=typed.Block(statements=[], tail=None)):
                self._step(loop, MOST_STEPS + 1)  # such a loop also stands in for a refused value
        while isinstance(loop, typed.Loop) or self.value(loop.condition):
            self._step(loop)
            try:
                self.value(loop.body)
            except _JumpError as jump:
                if jump.label is not loop.label:
                    raise
                if not jump.resumes:
                    return jump.value
        return _NOTHING

    def _matches(self, pattern: typed.Pattern, place: _Place) -> bool:
        value = _read(place)
        match pattern:
            case typed.Wildcard():
                return True
            case typed.Bind():
                shared = Borrowed(value, pattern.type, pattern.span, 1 + weight(value))
                reference = place if pattern.local.type.head is True else shared
                self.frame[pattern.local] = reference if pattern.by_reference else value
                return not pattern.inner or self._matches(pattern.inner, place)
            case typed.ConstantPattern():
                return bool(value == pattern.value)
            case typed.RangePattern():
                return bool(pattern.low <= value <= pattern.high)
            case typed.VariantPattern():
                fields = enumerate(pattern.fields)
                return value.variant == pattern.variant and all(
                    self._matches(field, _inside(place, at)) for at, field in fields
                )
            case typed.DerefPattern():
                inner = value if isinstance(value, _Place) else _Place({None: value.referent}, None)
                return self._matches(pattern.inner, inner)
            case typed.OrPattern():
                return any(self._matches(each, place) for each in pattern.alternatives)
        raise refusal(pattern, "a slice pattern is matched only at run time")


def _inside(place: _Place, index: int) -> _Place:
    return _Place(place.frame, place.root, (*place.path, index))


def _read(place: _Place) -> Any:
    value = place.frame.get(place.root, 0)
    for index in place.path:
        value = value.element if isinstance(value, Repeated) else value.parts[index]
    return value
