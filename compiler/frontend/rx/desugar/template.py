"""Reads a format string, such as `"{name:>8.2} of {}"`, into text and placeholders."""

import re
from dataclasses import dataclass

from compiler.support.diagnostics import Diagnostic, SourceError, Span

_ARGUMENT = r"(?:[0-9]{1,9}|[A-Za-z_]\w*+)"
_PIECE = re.compile(r"(?P<text>[^{}]+)|(?P<brace>\{\{|\}\})|\{(?:[^{}]|(?<=:)[{}](?=[<^>]))*\}|.")
_PLACEHOLDER = re.compile(
    rf"""\{{\s*+(?P<argument>{_ARGUMENT})?\s*+
    (?::(?:(?P<fill>.)?(?P<align>[<^>]))?(?P<sign>[-+])?(?P<alternate>\#)?(?P<zeros>0(?!\$))?
        \s*+(?P<width>{_ARGUMENT}\$|[0-9]{{1,9}})?
        (?:\.(?P<precision>{_ARGUMENT}\$|[0-9]{{1,9}}|\*))?
        (?P<form>[xX]?\?|\w*+))?\s*+\}}""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_LARGEST_COUNT = 0xFFFF

# A style is one word for the runtime; docs/internals/runtime.md gives its bits.
_ALIGNMENTS = {None: 0, "<": 1, "^": 2, ">": 3}
_PLUS, _ALTERNATE, _ZEROS, _RADIX, _FILL = 4, 8, 16, 64, 2048
_FORMS = {
    "": ("Display", 0),
    "?": ("Debug", 0),
    "x?": ("Debug", 1 * _RADIX),
    "X?": ("Debug", 2 * _RADIX),
    "x": ("LowerHex", 0),
    "X": ("UpperHex", 0),
    "o": ("Octal", 0),
    "b": ("Binary", 0),
    "e": ("LowerExp", 0),
    "E": ("UpperExp", 0),
}


@dataclass(frozen=True)
class Argument:
    key: int | str  # a position or a name


@dataclass(frozen=True)
class Placeholder:
    span: Span
    value: Argument
    trait: str
    style: int
    width: Argument | int | None
    precision: Argument | int | None


def read_template(template: str, written: str, span: Span) -> list[str | Placeholder]:
    """`written` is the literal's own text, by which a placeholder finds its place in the source."""
    return _Reader(written, span).read(template)


class _Reader:
    def __init__(self, written: str, span: Span) -> None:
        self.written, self.span = written, span
        self.offset = 0  # in `written`, after the last brace
        self.position = 0  # of the argument that the next `{}` takes

    def read(self, template: str) -> list[str | Placeholder]:
        pieces: list[str | Placeholder] = []
        text: list[str] = []
        for found in _PIECE.finditer(template):
            if found["text"]:
                text.append(found[0])
                continue
            span = self._locate(found[0])
            if found["brace"]:
                text.append(found[0][0])
            else:
                pieces += ["".join(text), self._placeholder(found[0], span)]
                text = []
        return [*pieces, "".join(text)]

    def _locate(self, piece: str) -> Span:
        line, column, end_line, _ = self.span
        start = self.written.find(piece, self.offset) if line == end_line else -1
        if start < 0:  # an escape spells it, so the text no longer tells where any brace is
            self.offset = len(self.written)
            return self.span
        self.offset = start + len(piece)
        return Span(line, column + start, line, column + self.offset)

    def _placeholder(self, text: str, span: Span) -> Placeholder:
        if len(text) == 1:
            problem = "this `{` is never closed" if text == "{" else "this `}` closes nothing"
            raise _invalid(problem, span, f"to print a brace, write `{text * 2}`")
        found = _PLACEHOLDER.fullmatch(text)
        if not found:
            advice = "write `{name:>8.2}`; each part may be left out"
            if re.match(r"\{\s*[\w*&]+\s*[-+*/.(\[]", text):
                advice = "only a name can stand here: write `{}`, and pass the value after it"
            raise _invalid(f"cannot read `{text[:40]}`", span, advice)
        form = found["form"] or ""
        if form == "p":
            message = "Rx has no `{:p}`: addresses differ between targets and runs"
            raise SourceError(Diagnostic(message, span, help="compare with `std::ptr::eq`"))
        if form not in _FORMS:
            advice = "the forms are `{}`, `{:?}`, `{:x}`, `{:X}`, `{:o}`, `{:b}` and `{:e}`"
            raise _invalid(f"unknown format trait `{form}`", span, advice)
        trait, style = _FORMS[form]
        style += _ALIGNMENTS[found["align"]]
        style += _PLUS * (found["sign"] == "+") + _ZEROS * bool(found["zeros"])
        style += _ALTERNATE * bool(found["alternate"]) + _FILL * ord(found["fill"] or "\0")
        precision = self._count(found["precision"], span)  # `.*` takes its argument first
        value = self._argument(found["argument"])
        return Placeholder(span, value, trait, style, self._count(found["width"], span), precision)

    def _argument(self, text: str | None) -> Argument:
        if text:
            return Argument(int(text) if text.isdigit() else text)
        self.position += 1
        return Argument(self.position - 1)

    def _count(self, text: str | None, span: Span) -> Argument | int | None:
        if text is None:
            return None
        if not text.isdigit():
            return self._argument(text[:-1])
        if int(text) > _LARGEST_COUNT:
            raise _invalid(f"a width or precision is at most {_LARGEST_COUNT}", span, "")
        return int(text)


def _invalid(problem: str, span: Span, advice: str) -> SourceError:
    return SourceError(Diagnostic(f"invalid format string: {problem}", span, help=advice))
