"""Computes the value of a typed expression at compile time. Unlike at run time, overflow fails."""

import operator
from collections.abc import Callable

from msgspec import Struct

from compiler.frontend.rx import tree
from compiler.frontend.rx.types import BOOL, Array, Enum, Int, Record
from compiler.support.diagnostics import Diagnostic, Span

# Each `weight` says how many values it takes to spell the constant out. It is kept, not computed
# when asked, because constants share their parts: 30 short lines can describe 2**30 values.


class Parts(Struct, frozen=True, eq=False):
    """The fields of a struct, or the elements of an array."""

    parts: list["Constant"]
    weight: int


class Repeated(Struct, frozen=True, eq=False):
    """`[element; N]`, which may be far too long to spell out."""

    element: "Constant"
    weight: int


class Borrowed(Struct, frozen=True, eq=False):
    """`&referent`. A `const` may not hold one, but lowering keeps `&[&1, &2]` in static data."""

    referent: "Constant"
    span: Span
    weight: int


Constant = int | str | Parts | Repeated | Borrowed  # booleans, characters and variants are ints


def weight(value: Constant) -> int:
    """How many values it takes to write the constant out. Zeros count as none."""
    return int(value != 0) if isinstance(value, int | str) else value.weight


def _parts(values: list[Constant]) -> Parts:
    weights = [weight(value) for value in values]
    return Parts(values, sum(weights) + weights.count(0) if any(weights) else 0)


class NotConstantError(Exception):
    """Without a diagnostic, the cause has been reported already."""

    def __init__(self, diagnostic: Diagnostic | None = None) -> None:
        self.diagnostic = diagnostic


def _divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a - b * _divide(a, b),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _refuse(expr: tree.Expr, reason: str, help: str = "") -> NotConstantError:
    message = f"cannot evaluate this constant: {reason}"
    return NotConstantError(Diagnostic(message, expr.span, help=help))


class Evaluator:
    def __init__(self, value_of: Callable[[tree.ConstItem], Constant | None]) -> None:
        self.value_of = value_of

    def value(self, expr: tree.Expr) -> Constant:
        match expr:
            case tree.IntLiteral() | tree.BoolLiteral():
                return int(expr.value)
            case tree.Path():
                return self._path(expr)
            case tree.CharLiteral():
                return ord(expr.value)
            case tree.StrLiteral():
                return expr.value
            case tree.UnitLiteral():
                return _parts([])
            case tree.Unary():
                return self._unary(expr)
            case tree.Binary():
                return self._binary(expr)
            case tree.Cast() if isinstance(expr.type, Int):
                return expr.type.wrap(self._number(expr.operand))
            case tree.ArrayLiteral():
                return _parts([self.value(element) for element in expr.elements])
            case tree.ArrayRepeat() if isinstance(expr.type, Array):
                element = self.value(expr.element)
                return Repeated(element, weight(element) * expr.type.length)
            case tree.StructLiteral() if isinstance(expr.type, Record):
                given = {init.field.text: self.value(init.value) for init in expr.fields}
                return _parts([given[name] for name in expr.type.fields])
            case tree.Field() if isinstance(expr.base.type, Record):
                return self._part(expr.base, list(expr.base.type.fields).index(expr.field.text))
            case tree.Index() if isinstance(expr.base.type, Array):
                index, length = self._number(expr.index), expr.base.type.length
                if index >= length:
                    raise _refuse(expr, f"index {index} is out of bounds for length {length}")
                return self._part(expr.base, index)
            case tree.Borrow(mutable=False):
                referent = self.value(expr.operand)
                return Borrowed(referent, expr.span, 1 + weight(referent))
            case tree.Deref() if isinstance(pointer := self.value(expr.operand), Borrowed):
                return pointer.referent
        raise _refuse(expr, "it is known only at run time")

    def _number(self, expr: tree.Expr) -> int:
        value = self.value(expr)
        if not isinstance(value, int):
            raise _refuse(expr, f"operators on `{expr.type}` run only at run time")
        return value

    def _part(self, aggregate: tree.Expr, index: int) -> Constant:
        value = self.value(aggregate)
        assert isinstance(value, Parts | Repeated)
        return value.element if isinstance(value, Repeated) else value.parts[index]

    def _path(self, path: tree.Path) -> Constant:
        if path.target is None:
            return path.type.variants[path.name] if isinstance(path.type, Enum) else _parts([])
        if isinstance(path.target, tree.Binding) or path.target.is_static:
            raise _refuse(path, f"`{path.name}` is a variable", "declare it with `const`")
        value = self.value_of(path.target)
        if value is None:
            raise NotConstantError
        return value

    def _unary(self, expr: tree.Unary) -> int:
        value = self._number(expr.operand)
        if expr.type is BOOL:
            return 1 - value
        assert isinstance(expr.type, Int)
        return expr.type.wrap(~value) if expr.op == "!" else self._check_overflow(expr, -value)

    def _binary(self, expr: tree.Binary) -> int:
        op, left = expr.op, self._number(expr.left)
        if op in ("&&", "||"):
            return left if left == (op == "||") else self._number(expr.right)
        right = self._number(expr.right)
        if not isinstance(expr.type, Int):
            return int(_BINARY[op](left, right))
        if op in ("/", "%"):
            if not right:
                raise _refuse(expr, "division by zero")
            self._check_overflow(expr, _divide(left, right))
        if op in ("<<", ">>"):
            if not 0 <= right < expr.type.bits:
                raise _refuse(expr, f"a shift by {right} overflows `{expr.type}`")
            return expr.type.wrap(_BINARY[op](left, right))
        return self._check_overflow(expr, _BINARY[op](left, right))

    def _check_overflow(self, expr: tree.Expr, value: int) -> int:
        assert isinstance(expr.type, Int)
        if not expr.type.low <= value <= expr.type.high:
            raise _refuse(expr, f"the result, {value}, overflows `{expr.type}`")
        return value
