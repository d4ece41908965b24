"""Collects the errors of a front-end stage, so that one run shows several."""

from collections.abc import Iterable
from typing import NoReturn

from compiler.frontend.rx.absent import not_in_edition
from compiler.support.diagnostics import Diagnostic, SourceError, Span

MAX_ERRORS = 50
_FLATTEN = "name the inner parts with `let`, or move them into functions or structs"


class Report:
    def __init__(self, edition: int | None) -> None:
        self.edition = edition
        self.errors: list[Diagnostic] = []
        self.is_whole = True  # the lexer and the parser have skipped nothing
        self.is_course = True  # the text has only the syntax of the course, which has no library

    def add(self, error: Diagnostic) -> None:
        """A second error at one place nearly always follows from the first, so it is dropped."""
        if all(known.span != error.span for known in self.errors):
            self.errors.append(error)
        if len(self.errors) >= MAX_ERRORS:
            self._stop()

    def error(self, span: Span, message: str, label: str = "", help: str = "") -> None:
        self.add(Diagnostic(message, span, label=label, help=help))

    def not_in(self, edition: int, span: Span, what: str, help: str = "") -> None:
        """Refuse `what` under that edition, and let it pass otherwise."""
        if self.edition == edition:
            self.error(span, f"edition {edition} does not allow {what}", help=help)

    def beyond_editions(self, construct: str, span: Span) -> None:
        """The course's editions lack this construct."""
        self.is_course = False
        if self.edition:
            self.add(not_in_edition(self.edition, construct, span))

    def too_deep(self, span: Span, limit: int, advice: str = _FLATTEN) -> NoReturn:
        self.error(span, f"nested too deeply: the nesting limit is {limit} levels", help=advice)
        self._stop()

    def stop_on_errors(self) -> None:
        if self.errors:
            self._stop()

    def _stop(self) -> NoReturn:
        raise SourceError(*sorted(self.errors, key=lambda error: error.span[:2]))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last}" if first else last
