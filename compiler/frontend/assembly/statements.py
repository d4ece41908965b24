"""Splits the text into statements: labels, and names with their operands."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compiler.support.diagnostics import Diagnostic, SourceError, Span

STRING = r'"(?:\\.|[^"\\\n])*+"'
CHARACTER = r"'(?:\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)|[^\\\n])'?"  # the last quote is optional
# To skip over. Were an unclosed string not taken too, each `\"` in it would start another search.
LITERAL = rf"{STRING}?|{CHARACTER}"
NAME = r"(?:[^\W\d]|[.$])[\w.$]*+"

_COMMENT = re.compile(rf"({LITERAL})|(?:#|//).*|/\*(?s:.*?)(?:\*/|\Z)")
_STATEMENT = re.compile(rf"(?=[^\s;])(?:{LITERAL}|[^;])++")
# In a macro's body, a name may be made of `\argument`, `\@` and `\()`.
_LABEL = re.compile(rf"({STRING}|(?:[\w.$]|\\(?:@|\(\))?)++)\s*+:\s*+")
_ASSIGNMENT = re.compile(rf"({NAME}|{STRING})\s*+==?\s*+(.*)")
_HEAD = re.compile(r"([\w.$]++(?![^\s(\"'-])|\S++)\s*+(.*)")
_OPERAND = re.compile(rf"{LITERAL}|(,)")


class Statement(NamedTuple):
    name: str  # a mnemonic, a directive with its dot, a macro or a label
    operands: str
    span: Span
    is_label: bool = False

    @property
    def text(self) -> str:
        return f"{self.name}:" if self.is_label else f"{self.name} {self.operands}".rstrip()


class AssemblyError(Exception):
    """What is wrong with a statement. Whoever knows the statement calls `at`."""

    def __init__(self, message: str, help: str = "") -> None:
        super().__init__(message)
        self.help = help

    def at(self, span: Span) -> SourceError:
        return SourceError(Diagnostic(str(self), span, help=self.help))


def quoted(text: str) -> str:
    """Some of the user's text, for a message."""
    return f"`{text if len(text) <= 60 else text[:57] + '…'}`"


def read_statements(source: str) -> list[Statement]:
    statements: list[Statement] = []
    for number, line in enumerate(_COMMENT.sub(_blank, source).split("\n"), 1):
        for found in _STATEMENT.finditer(line):
            text, column = found[0].rstrip(), found.start() + 1
            statements += split_labels(text, Span(number, column, number, column + len(text)))
    return statements


def _blank(found: re.Match[str]) -> str:
    """A comment becomes spaces, so that what follows it keeps its line and column."""
    text = found[0]
    if not text.startswith("/*"):
        return found[1] or ""
    if len(text) < 4 or not text.endswith("*/"):
        line = found.string.count("\n", 0, found.start()) + 1
        column = found.start() - found.string.rfind("\n", 0, found.start())
        raise AssemblyError("this comment has no `*/`").at(Span(line, column, line, column + 2))
    return re.sub(r"[^\n]", " ", text)


def split_labels(text: str, span: Span) -> Iterator[Statement]:
    """The labels that `text` starts with, and then the statement, if there is one."""
    at = 0
    while label := _LABEL.match(text, at):
        place = Span(span.line, span.column + at, span.line, span.column + label.end(1))
        yield Statement(label[1], "", place, is_label=True)
        at = label.end()
    if at:
        span = span._replace(column=span.column + at)
    if assignment := _ASSIGNMENT.match(text, at):
        yield Statement(".set", f"{assignment[1]}, {assignment[2]}", span)
    elif head := _HEAD.match(text, at):
        yield Statement(head[1], head[2], span)


def split_operands(text: str) -> list[str]:
    if '"' not in text and "'" not in text:
        return [operand.strip() for operand in text.split(",")] if text else []
    commas = [found.start() for found in _OPERAND.finditer(text) if found[1]]
    bounds = zip([-1, *commas], [*commas, len(text)], strict=True)
    return [text[start + 1 : end].strip() for start, end in bounds]


_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|(.))", re.DOTALL)
_ESCAPED = {
    b"a": b"\a",
    b"b": b"\b",
    b"f": b"\f",
    b"n": b"\n",
    b"r": b"\r",
    b"t": b"\t",
    b"v": b"\v",
}


def unescape(text: str) -> bytes:
    """The bytes of what stands between a string's quotes."""

    def byte(found: re.Match[bytes]) -> bytes:
        if found[3]:
            return _ESCAPED.get(found[3], found[3])
        return bytes([(int(found[1], 8) if found[1] else int(found[2][-2:], 16)) & 0xFF])

    return _ESCAPE.sub(byte, text.encode())


def symbol_name(text: str) -> str:
    """A name in quotes may have any character."""
    if re.fullmatch(NAME, text):
        return text
    if len(text) > 2 and re.fullmatch(STRING, text):
        name = unescape(text[1:-1]).decode(errors="replace")
        if "\0" not in name:
            return name
    raise AssemblyError(f"expected a symbol's name, found {quoted(text) if text else 'nothing'}")
