"""Reads clang's errors and warnings, and puts each at a line of the user's."""

import re
from typing import NamedTuple

from compiler.frontend.c.clang import HEADERS
from compiler.frontend.c.places import Places
from compiler.support.diagnostics import START, Diagnostic, Span
from compiler.toolchain.runner import Finished

_MESSAGE = re.compile(
    r"In file included from (?P<includer>.*):(?P<included_at>\d+):"
    r"|(?:(?P<file>.*?):(?P<line>\d+):(?P<column>\d+):(?P<ranges>(?:\{[-\d:]+\})*):? |\w+: )?"
    r"(?:fatal )?(?P<kind>error|warning|note): (?P<text>.*)"
)
_RANGE = re.compile(r"(\d+):(\d+)-(\d+):(\d+)")
_CRASH = "clang frontend command failed"
_MOST_MESSAGES = 100
_MOST_NOTES = 3
_LONGEST = 1000


class _Message(NamedTuple):
    kind: str
    text: str
    span: Span | None
    header: str  # its name, if the message is about one


def diagnostics(finished: Finished, places: Places) -> list[Diagnostic]:
    """If clang failed, at least one is an error."""
    groups: list[list[_Message]] = []  # a message, then its notes
    include = None
    for line in finished.log.split("\n"):
        if not (found := _MESSAGE.fullmatch(line[:_LONGEST])):
            continue
        if found["includer"]:
            if number := places.line(found["includer"], int(found["included_at"])):
                include = _Message("include", "", places.whole_line(number), "")
        elif found["kind"] == "note":
            groups[-1:] = [[*group, _read(found, places)] for group in groups[-1:]]
        elif found["kind"] == "error" or len(groups) < _MOST_MESSAGES:
            groups.append([_read(found, places), *filter(None, [include])])
    told = [_diagnostic(*group) for group in groups if _CRASH not in group[0].text]
    crashed = finished.status < 0 or _CRASH in finished.log
    if finished.status and (crashed or all(each.severity != "error" for each in told)):
        advice = "code that is nested or expands very deeply can cause that"
        told.append(Diagnostic("clang crashed on this program", help=advice))
    return told


def _read(found: re.Match[str], places: Places) -> _Message:
    file = found["file"] or ""
    line = places.line(file, int(found["line"])) if file else 0
    span = _span(found, line, places) if line else None
    header = file.rpartition("/")[2] if file.startswith(HEADERS) else ""
    return _Message(found["kind"], found["text"].replace("std::__1::", "std::"), span, header)


def _span(found: re.Match[str], line: int, places: Places) -> Span:
    """The token at the caret, and the rest of a range that starts with it."""
    span = places.token(line, int(found["column"]))
    for start_line, start, end_line, end in _RANGE.findall(found["ranges"]):
        if start_line == end_line == found["line"] and start == found["column"]:
            return span._replace(end_column=places.column(line, int(end)))
    return span


def _diagnostic(message: _Message, *notes: _Message) -> Diagnostic:
    """An error in a header stands where the user's code asked for the template, or the header."""
    placed = sorted((message, *notes), key=lambda each: each.kind == "include")
    span = next((each.span for each in placed if each.span), START)
    said = [note for note in notes if note.text and note.span][:_MOST_NOTES]
    said = said or [note for note in notes if note.text and "candidate" not in note.text][:1]
    help_ = "; ".join(f"line {n.span.line}: {n.text}" if n.span else n.text for n in said)
    if message.text.endswith("file not found"):
        help_ = "a program is one file, which can include only the standard headers"
    text = f"in <{message.header}>: {message.text}" if message.header else message.text
    return Diagnostic(text, span, "error" if message.kind == "error" else "warning", help=help_)
