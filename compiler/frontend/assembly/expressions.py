"""Expressions, with GNU as's operators and precedence: `|`, `&` and `^` bind tighter than `+`.

A value is a number plus multiples of addresses that only the linker will know.
"""

import operator
import re
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import NamedTuple

from compiler.frontend.assembly.statements import (
    LITERAL,
    NAME,
    STRING,
    AssemblyError,
    quoted,
    symbol_name,
    unescape,
)
from compiler.ir.arith import signed

_TOKEN = re.compile(rf"\s*+({NAME}(?:@plt)?|\d\w*+|{LITERAL}|<<|>>|[<>=!]=|<>|&&|\|\||\S)")
_NUMBER = re.compile(r"(?:0x([0-9a-f]+)|0b([01]+)|(0[0-7]*)|([1-9][0-9]*))u?l{0,2}", re.IGNORECASE)
_MOST_TOKENS, _MOST_DIGITS = 500, 140
_MASK = (1 << 64) - 1


def _divide(a: int, b: int) -> int:
    if not b:
        raise AssemblyError("this expression divides by zero")
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Each with its precedence. A true comparison is -1.
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda a, b: a - b * _divide(a, b)),
    "<<": (6, lambda a, b: a << b if 0 <= b < 64 else 0),
    ">>": (6, lambda a, b: (a & _MASK) >> b if 0 <= b < 64 else 0),
    "|": (5, operator.or_),
    "&": (5, operator.and_),
    "^": (5, operator.xor),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "==": (3, lambda a, b: -(a == b)),
    "!=": (3, lambda a, b: -(a != b)),
    "<>": (3, lambda a, b: -(a != b)),
    "<": (3, lambda a, b: -(a < b)),
    "<=": (3, lambda a, b: -(a <= b)),
    ">": (3, lambda a, b: -(a > b)),
    ">=": (3, lambda a, b: -(a >= b)),
    "&&": (2, lambda a, b: int(bool(a and b))),
    "||": (1, lambda a, b: int(bool(a or b))),
}
# As binary operations on a constant: `~x` is `-1 ^ x`.
_UNARY = {"-": ("-", 0), "+": ("+", 0), "~": ("^", -1)}


class Operation(NamedTuple):
    operator: str
    left: "Expression"
    right: "Expression"


Expression = int | str | Operation  # a string is a symbol's name


class Value(NamedTuple):
    number: int
    # How many times each unknown address is added: a section's, or that of a symbol from elsewhere.
    addresses: dict[Hashable, int] = {}  # noqa: RUF012


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    tokens = _TOKEN.findall(text)[::-1]
    if len(tokens) > _MOST_TOKENS:
        raise AssemblyError(f"this expression is longer than the limit of {_MOST_TOKENS} tokens")
    expression = _binary(tokens, 0)
    if tokens:
        raise AssemblyError(f"unexpected {quoted(tokens[-1])} in {quoted(text)}", _hint(tokens[-1]))
    return expression


def _hint(token: str) -> str:
    return "operands are separated by commas" if re.match(r"[\w.]", token) else ""


def _binary(tokens: list[str], above: int) -> Expression:
    left = _primary(tokens)
    while tokens and tokens[-1] in _BINARY and _BINARY[tokens[-1]][0] > above:
        sign = tokens.pop()
        left = _operation(sign, left, _binary(tokens, _BINARY[sign][0]))
    return left


def _operation(sign: str, left: Expression, right: Expression) -> Expression:
    if isinstance(left, int) and isinstance(right, int):
        return _fold(sign, left, right)
    return Operation(sign, left, right)


def _fold(sign: str, left: int, right: int) -> int:
    return signed(_BINARY[sign][1](signed(left & _MASK, 64), signed(right & _MASK, 64)) & _MASK, 64)


def _primary(tokens: list[str]) -> Expression:
    if not tokens:
        raise AssemblyError("a number or a symbol is missing")
    token = tokens.pop()
    if token in _UNARY:
        return _operation(*_UNARY[token], _primary(tokens))
    if token == "!":
        return _operation("-", 0, _operation("==", 0, _primary(tokens)))
    if token == "(":
        inner = _binary(tokens, 0)
        if not tokens or tokens.pop() != ")":
            raise AssemblyError("a `)` is missing")
        return inner
    if token[0].isdigit():
        return _number(token)
    if token[0] == "'" and len(token) > 1:
        return unescape(token[1:-1] if len(token) > 2 and token[-1] == "'" else token[1:])[0]
    if re.match(rf"{NAME}|{STRING}", token):
        return symbol_name(token.removesuffix("@plt"))
    if token[0] == '"':
        raise AssemblyError("this string has no closing quote")
    raise AssemblyError(f"expected a number or a symbol, found {quoted(token)}")


def _number(token: str) -> int:
    found = _NUMBER.fullmatch(token)
    if not found or not found.lastindex or len(token) > _MOST_DIGITS:
        hint = "a number that starts with 0 is octal" if re.fullmatch(r"0\d{1,20}", token) else ""
        raise AssemblyError(f"{quoted(token)} is not an integer", hint)
    return int(found[found.lastindex], (16, 2, 8, 10)[found.lastindex - 1])


def symbols_in(expression: Expression) -> list[str]:
    if isinstance(expression, Operation):
        return symbols_in(expression.left) + symbols_in(expression.right)
    return [expression] if isinstance(expression, str) else []


def evaluate(expression: Expression, value_of: Callable[[str], Value]) -> Value:
    if isinstance(expression, int):
        return Value(expression)
    if isinstance(expression, str):
        return value_of(expression)
    sign = expression.operator
    left, right = evaluate(expression.left, value_of), evaluate(expression.right, value_of)
    addresses = dict(left.addresses)
    if sign in ("+", "-"):
        for address, times in right.addresses.items():
            addresses[address] = addresses.get(address, 0) + (times if sign == "+" else -times)
    elif left.addresses or right.addresses:
        name = next(each for each in symbols_in(expression) if value_of(each).addresses)
        raise AssemblyError(f"`{sign}` needs numbers, but {quoted(name)} is not a known number")
    remaining = {address: times for address, times in addresses.items() if times}
    return Value(_fold(sign, left.number, right.number), remaining)
