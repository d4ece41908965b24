"""Rewrite rules as data, and the matcher that applies them. The rules are in algebra.py.

    Rule((Op.SUB, (Op.ADD, x, y), y), x, "(a + b) - b is a")

| Pattern | Matches |
|---|---|
| `(opcode, operands…)` | An instruction. A predicate such as `"ult"` stands for its `icmp` |
| `Var("x")` | Any value; the same one wherever the name comes again |
| `Const("c")` | An integer constant, or a vector with one in every lane |
| `-1` | That constant, wrapped to the operand's width |

A result is written in the same way, and is a matched value, a number or one instruction. It may be
a function that gives one. That function and the guard `when` ask for what they need by the names
of their parameters. They compute on abstract words, as the opcodes' meanings do, so that the tests
can run them on Z3's terms.

| Parameter | Is |
|---|---|
| `c` | The constant, as an unsigned number |
| `bits`, `x_bits` | The width of the result, or of `x`; in a vector, of one lane |
| `x_ones` | The bits of `x` that may be set |
| `scalar` | Whether the result is not a vector |
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from inspect import signature
from typing import Any

from compiler.analysis.known_bits import possible_ones
from compiler.ir.meanings import Word
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType, VectorType
from compiler.ir.typing_rules import lane_type
from compiler.ir.values import ConstAggregate, Constant, ConstInt, Value, splat


@dataclass(frozen=True)
class Var:
    name: str
    constant: bool | None = None  # if set, whether the value must be a constant or must not


@dataclass(frozen=True)
class Const:
    name: str


Pattern = Var | Const | int | tuple[Any, ...]
Simpler = tuple[Value, str] | None  # the value, which may be the instruction rewritten, and why


@dataclass(frozen=True)
class Rule:
    match: tuple[Any, ...]
    result: Pattern | Callable[..., Pattern]
    why: str  # a format: the matched values by name, and `right` as the last operand is printed
    when: Callable[..., Word] | None = None
    only_use: bool = False  # nothing else may use the first operand
    keeps_fact: bool = False  # the result wraps only where the instruction did


@cache
def parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    """What a guard or a result asks for."""
    return tuple(name for name, p in signature(function).parameters.items() if p.default is p.empty)


def rewrite(instr: Instr, op: Op, *args: Value, predicate: str = "") -> Instr:
    instr.op, instr.predicate = op, predicate
    instr.set_args(args)
    return instr


class Matcher:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_head: defaultdict[object, list[Rule]] = defaultdict(list)
        for rule in rules:
            self._by_head[rule.match[0]].append(rule)
        # Most instructions match nothing, so the rules are indexed by the shapes that they can fit.
        self._by_shape: dict[tuple[object, ...], list[Rule]] = {}

    def apply(self, instr: Instr) -> Simpler:
        shape = (_shape(instr), *map(_shape, instr.args))
        if (rules := self._by_shape.get(shape)) is None:
            candidates = self._by_head[shape[0]]
            rules = self._by_shape[shape] = [r for r in candidates if _fits(r.match, shape)]
        for rule in rules:
            bound: dict[str, Value] = {}
            if not _match(rule.match, instr, bound):
                continue
            if rule.only_use and type(first := instr.args[0]) is Instr and len(first.users) > 1:
                continue
            if rule.when is None or _call(rule.when, instr, bound):
                why = rule.why.format(right=_last_operand(instr), **bound)
                result = _call(rule.result, instr, bound) if callable(rule.result) else rule.result
                fact = instr.fact
                built = _build(result, instr, bound)
                instr.fact = fact if rule.keeps_fact else instr.fact
                return built, why
        return None


def _shape(value: Value) -> object:
    """An instruction's opcode or predicate; of any other value, whether it is a constant."""
    if type(value) is Instr:
        return value.predicate if value.op is Op.ICMP else value.op
    return isinstance(value, Constant)


def _fits(match: tuple[Any, ...], shape: tuple[object, ...]) -> bool:
    def fits(pattern: Pattern, operand: object) -> bool:
        if isinstance(pattern, Var):
            return pattern.constant in (None, operand is True)
        return bool(pattern[0] == operand) if isinstance(pattern, tuple) else operand is True

    return all(map(fits, match[1:], shape[1:]))


def _lane_constant(value: Value) -> ConstInt | None:
    """An integer constant, or the one that fills a vector."""
    if type(value) is ConstInt:
        return value
    if type(value) is ConstAggregate and isinstance(value.type, VectorType):
        return _lane_constant(value.elements[0]) if len(set(value.elements)) == 1 else None
    return None


def _match(pattern: Pattern, value: Value, bound: dict[str, Value]) -> bool:
    if isinstance(pattern, Var):
        if pattern.constant is not None and pattern.constant != isinstance(value, Constant):
            return False
        return bound.setdefault(pattern.name, value) is value
    if isinstance(pattern, tuple):
        if type(value) is not Instr or _shape(value) != pattern[0]:
            return False
        for position, operand in enumerate(value.args, 1):
            if not _match(pattern[position], operand, bound):
                return False
        return True
    number = _lane_constant(value)
    if number is None:
        return False
    if isinstance(pattern, int):
        return number.value == pattern & number.type.mask
    return bound.setdefault(pattern.name, number) is number


def _call(function: Callable[..., Any], instr: Instr, bound: dict[str, Value]) -> Any:
    return function(*[_argument(name, instr, bound) for name in parameters(function)])


def _argument(parameter: str, instr: Instr, bound: dict[str, Value]) -> int:
    if type(number := bound.get(parameter)) is ConstInt:
        return number.value
    name, _, wanted = parameter.rpartition("_")
    value = bound[name] if name else instr
    if wanted == "ones":
        return possible_ones(value)
    lane = lane_type(value.type)
    assert isinstance(lane, IntType), parameter
    return {"bits": lane.bits, "scalar": lane is value.type}[wanted]


def _last_operand(instr: Instr) -> str:
    return (_lane_constant(instr.args[-1]) or instr.args[-1]).ref


def _build(result: Pattern, instr: Instr, bound: dict[str, Value]) -> Value:
    if isinstance(result, int):
        return splat(instr.type, result)
    if not isinstance(result, tuple):
        return bound[result.name]
    head, *operands = result
    type_ = next(bound[each.name].type for each in operands if not isinstance(each, int))
    args = [splat(type_, a) if isinstance(a, int) else bound[a.name] for a in operands]
    if isinstance(head, str):
        return rewrite(instr, Op.ICMP, *args, predicate=head)
    return rewrite(instr, head, *args)
