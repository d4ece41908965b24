"""Macros, repetitions and conditions: from the statements as written to those to assemble."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from compiler.frontend.assembly.data import DATA_DIRECTIVES
from compiler.frontend.assembly.statements import (
    LITERAL,
    STRING,
    AssemblyError,
    Statement,
    quoted,
    split_labels,
    split_operands,
)
from compiler.support.diagnostics import Span

MOST_STATEMENTS = 200_000  # that macros and repetitions may make, all together
_MOST_CHARACTERS = 50 * MOST_STATEMENTS
_DEEPEST = 100

_REPETITIONS = (".rept", ".rep", ".irp", ".irpc")
_COMPARISONS: dict[str, Callable[[int], bool]] = {
    **dict.fromkeys((".if", ".ifne", ".elseif"), bool),
    ".ifeq": lambda n: n == 0,
    ".iflt": lambda n: n < 0,
    ".ifle": lambda n: n <= 0,
    ".ifgt": lambda n: n > 0,
    ".ifge": lambda n: n >= 0,
}
_OTHER_CONDITIONS = (".ifdef", ".ifndef", ".ifb", ".ifnb", ".ifc", ".ifnc")
_CONDITIONS = (_COMPARISONS.keys() - {".elseif"}).union(_OTHER_CONDITIONS)
_OPENERS = {
    ".endm": ".macro",
    ".endr": ".rept",
    **dict.fromkeys((".else", ".elseif", ".endif"), ".if"),
}
_PARAMETER = re.compile(rf"(\w+)(?::(req|vararg))?(?:\s*=\s*({STRING}|[^\s,]*))?")
_REFERENCE = re.compile(r"\\(\w+|@|\(\))")
_SIGNS = r"[-+*/|&^<>=]++"
_ARGUMENT = re.compile(rf"(?:{LITERAL}|(?<!\s)\s*+{_SIGNS}\s++|{_SIGNS}|\([^()]*+\)|\S)++")
_LOCATION = re.compile(r"(?<![\w.$])\.(?![\w.$])")


class Repetition(NamedTuple):
    """A `.rept` of nothing but data, which is assembled once and then copied."""

    statement: Statement
    copies: int
    body: list[Statement]


class _Macro(NamedTuple):
    defaults: dict[str, str]
    kinds: dict[str, str]  # "req", "vararg" or nothing
    body: list[Statement]


class _Frame(NamedTuple):
    statements: Iterator[Statement]
    is_macro: bool = False


class Expander:
    """It is lazy, since a condition may ask about what the statements before it defined."""

    def __init__(self, number: Callable[[str], int], defined: Callable[[str], bool]) -> None:
        self._number, self._defined = number, defined
        self._macros: dict[str, _Macro] = {}
        self._frames: list[_Frame] = []
        self._statements = self._characters = self._calls = 0

    def expand(self, statements: list[Statement]) -> Iterator[Statement | Repetition]:
        self._frames = [_Frame(iter(statements))]
        while self._frames:
            statement = next(self._frames[-1].statements, None)
            if statement is None:
                self._frames.pop()
                continue
            try:
                result = statement if statement.is_label else self._obey(statement)
            except AssemblyError as error:
                raise error.at(statement.span) from None
            if result:
                yield result

    def _obey(self, statement: Statement) -> Statement | Repetition | None:
        name = statement.name.lower()
        if name in self._macros:
            self._call(self._macros[name], statement)
        elif name[0] != ".":
            return statement
        elif name in _CONDITIONS:
            self._choose(statement)
        elif name in _REPETITIONS:
            return self._repeat(statement, self._body(statement, _REPETITIONS, ".endr"))
        elif name == ".macro":
            self._define(statement.operands, self._body(statement, (".macro",), ".endm"))
        elif name == ".purgem":
            self._macros.pop(statement.operands.lower(), None)
        elif name == ".exitm" and any(frame.is_macro for frame in self._frames):
            while not self._frames.pop().is_macro:
                pass
        elif name == ".end":
            self._frames.clear()
        elif name in _OPENERS:
            raise AssemblyError(f"this `{name}` has no `{_OPENERS[name]}`")
        else:
            return statement
        return None

    def _push(self, statements: Iterable[Statement], is_macro: bool = False) -> None:
        if len(self._frames) > _DEEPEST:
            raise AssemblyError(f"macros and blocks nest deeper than the limit of {_DEEPEST}")
        self._frames.append(_Frame(iter(statements), is_macro))

    def _charge(self, statements: int, characters: int) -> None:
        self._statements += statements
        self._characters += characters
        if self._statements > MOST_STATEMENTS or self._characters > _MOST_CHARACTERS:
            raise AssemblyError(
                f"macros and repetitions make more than the limit of {MOST_STATEMENTS:,}"
                f" statements or {_MOST_CHARACTERS:,} characters"
            )

    def _body(self, opener: Statement, openers: Iterable[str], closer: str) -> list[Statement]:
        body: list[Statement] = []
        depth = 1
        for statement in self._frames[-1].statements:
            name = "" if statement.is_label else statement.name.lower()
            depth += (name in openers) - (name == closer)
            if not depth:
                return body
            body.append(statement)
        raise AssemblyError(f"this `{opener.name}` has no `{closer}`")

    def _choose(self, condition: Statement) -> None:
        arms: list[tuple[Statement, list[Statement]]] = [(condition, [])]
        depth = 0
        for statement in self._body(condition, _CONDITIONS, ".endif"):
            name = "" if statement.is_label else statement.name.lower()
            depth += (name in _CONDITIONS) - (name == ".endif")
            if not depth and name in (".else", ".elseif"):
                arms.append((statement, []))
            else:
                arms[-1][1].append(statement)
        self._push(next((body for test, body in arms if self._holds(test)), ()))

    def _holds(self, condition: Statement) -> bool:
        name, text = condition.name.lower(), condition.operands
        if name in _COMPARISONS:
            return _COMPARISONS[name](self._number(text))
        if name in (".ifdef", ".ifndef"):
            return self._defined(text) == (name == ".ifdef")
        if name in (".ifc", ".ifnc"):
            return (len(set(split_operands(text))) == 1) == (name == ".ifc")
        return name == ".else" or bool(text) == (name == ".ifnb")

    def _repeat(self, statement: Statement, body: list[Statement]) -> Repetition | None:
        name = statement.name.lower()
        if name in (".irp", ".irpc"):
            parameter, *values = _arguments(statement.operands) or [""]
            values = list("".join(values)) if name == ".irpc" else values
            copies = [self._substitute(body, {parameter: value}) for value in values or [""]]
            self._push(each for copy in copies for each in copy)
            return None
        count = self._number(statement.operands)
        if count < 0:
            raise AssemblyError(f"`{name}` cannot repeat {count} times")
        if not (count and body):
            return None
        if all(s.name in DATA_DIRECTIVES and not _LOCATION.search(s.operands) for s in body):
            return Repetition(statement, count, body)
        self._charge(count * len(body), count * sum(len(each.text) for each in body))
        self._push(body * count)
        return None

    def _define(self, header: str, body: list[Statement]) -> None:
        found = re.match(r"([\w.$]+)(.*)", header)
        if not found:
            raise AssemblyError("`.macro` needs a name")
        if found[1].lower() in self._macros:
            raise AssemblyError(f"there is a macro {quoted(found[1])} already")
        parameters = _PARAMETER.findall(found[2])
        defaults = {name: _unquoted(default) for name, _, default in parameters}
        kinds = {name: kind for name, kind, _ in parameters}
        self._macros[found[1].lower()] = _Macro(defaults, kinds, body)

    def _call(self, macro: _Macro, call: Statement) -> None:
        values, unnamed = dict(macro.defaults), iter(macro.defaults)
        arguments = _arguments(call.operands)
        for index, argument in enumerate(arguments):
            name, equals, value = argument.partition("=")
            if not (equals and name.strip() in values):
                name, value = next(unnamed, ""), argument
            name = name.strip()
            if not name:
                raise AssemblyError(f"too many arguments: {quoted(call.name)} takes {len(values)}")
            if macro.kinds[name] == "vararg":
                values[name] = ", ".join(arguments[index:])
                break
            values[name] = _unquoted(value.strip()) or values[name]
        for name, kind in macro.kinds.items():
            if kind == "req" and not values[name]:
                raise AssemblyError(f"{quoted(call.name)} needs a value for {quoted(name)}")
        values["@"] = str(self._calls)
        self._calls += 1
        self._push(self._substitute(macro.body, values, call.span), is_macro=True)

    def _substitute(
        self, body: list[Statement], values: dict[str, str], span: Span | None = None
    ) -> list[Statement]:
        """A macro's statements take the `span` of its call, so that each call has its counts."""

        def value(found: re.Match[str]) -> str:
            text = "" if found[1] == "()" else values.get(found[1], found[0])
            self._charge(0, len(text))
            return text

        self._charge(len(body) or 1, len(values) + sum(len(each.text) for each in body))
        return [
            new._replace(span=span or old.span)
            for old in body
            for new in split_labels(_REFERENCE.sub(value, old.text).strip(), old.span)
        ]


def _arguments(text: str) -> list[str]:
    """They are separated by commas or by spaces."""
    return [each for part in split_operands(text) for each in _ARGUMENT.findall(part) or [""]]


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(STRING, text) else text
