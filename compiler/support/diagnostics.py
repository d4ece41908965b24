"""Positions in the user's text, and what the compiler says about it."""

import re
import shlex
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct
from rich.cells import cell_len

Severity = Literal["error", "warning", "notice"]

_EXCERPT_WIDTH = 120
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Span(NamedTuple):
    """Lines and columns count from 1, columns in code points; the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int

    def to(self, last: "Span") -> "Span":
        return Span(self.line, self.column, last.end_line, last.end_column)


START = Span(1, 1, 1, 1)


class Offer(Struct, frozen=True):
    """Options that would serve better: a button on the page, and flags on the command line."""

    label: str
    options: tuple[tuple[str, str], ...]  # by field name; an empty value means the default

    @classmethod
    def of(cls, label: str, **options: str) -> "Offer":
        return cls(label, tuple(options.items()))

    @property
    def flags(self) -> str:
        """Those to add to the command."""
        words = []
        for name, value in self.options:
            flag = "-O" if name == "opt" else f"--{name.replace('_', '-')} "
            words += [flag + shlex.quote(value)] if value else []
        return " ".join(words)


class Diagnostic(Struct, frozen=True):
    message: str
    span: Span = START
    severity: Severity = "error"
    label: str = ""  # stands beside the caret: "expected `i32`, found `bool`"
    help: str = ""  # what to write instead
    offer: Offer | None = None

    @property
    def advice(self) -> str:
        """The offer, for the terminal."""
        flags = self.offer.flags if self.offer else ""
        return f"{self.offer.label}: {_for_terminal(flags)}" if self.offer and flags else ""

    def render(self, source: str, filename: str) -> str:
        """The terminal form: position and message, the source line, a caret, then help."""
        line, column, end_line, end_column = self.span
        lines = source.split("\n", line)
        text = lines[line - 1] if line <= len(lines) else ""
        end = end_column - 1 if end_line == line else len(text)
        # A generated program may be one enormous line: show the part around the caret.
        skip = max(0, column - 1 - _EXCERPT_WIDTH // 2) if len(text) > _EXCERPT_WIDTH else 0
        shown = text[skip : skip + _EXCERPT_WIDTH]
        indent = _cells(shown[: column - 1 - skip])
        carets = "^" * max(1, _cells(shown[: end - skip]) - indent)
        gutter = " " * len(str(line))
        parts = [
            f"{filename}:{line}:{column}: {self.severity}: {self.message}",
            f" {line} | {_for_terminal(shown)}",
            f" {gutter} | {' ' * indent}{carets} {self.label}".rstrip(),
        ]
        parts += [f" {gutter} = help: {each}" for each in (self.help, self.advice) if each]
        return "\n".join(parts)


def _for_terminal(text: str) -> str:
    """Control characters are shown rather than obeyed."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text.expandtabs(4))


def _cells(text: str) -> int:
    return cell_len(_for_terminal(text))


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """Advice on a misspelt name, or nothing. Matching is slow, so both sides are cut short."""
    folded = {known.lower(): known for known in islice(candidates, 5000) if known != name}
    close = get_close_matches(name.lower()[:64], folded, n=1, cutoff=0.66)
    return f"did you mean `{folded[close[0]]}`?" if close else ""


class SourceError(Exception):
    """The program's text is at fault. Any other exception is a bug of ours."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("; ".join(d.message for d in diagnostics))
        self.diagnostics = list(diagnostics)


class UnsupportedError(SourceError):
    """LLVM IR that may be valid but lies outside our subset: LLVM's pipeline can take it."""


class UsageError(ValueError):
    """An option, a pass name or a stage key that does not exist."""


class CannotRunError(Exception):
    """The program compiles and has every view, but something that a run needs is missing."""

    @classmethod
    def without_main(cls) -> "CannotRunError":
        return cls("there is no `main` function to start from")

    @classmethod
    def beyond_interp(cls, what: str) -> "CannotRunError":
        return cls(
            f"the program uses {what}, which the interpreter lacks:"
            " `sim` and `native` have the whole C and C++ libraries"
        )

    @classmethod
    def without_symbols(cls, names: list[str], lines: Mapping[str, int] = {}) -> "CannotRunError":
        listed = ", ".join(
            f"`{name}` (line {lines[name]})" if name in lines else f"`{name}`"
            for name in sorted(names)
        )
        return cls(f"the program uses {listed}, which neither it nor a library defines")
