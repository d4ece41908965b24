"""Finds source positions for LLVM's errors and printed instructions, which come without them."""

import re
from collections.abc import Iterator, Sequence

from compiler.llvm.bridge.syntax import NAME, unquote
from compiler.llvm.dumps.dumped import Line
from compiler.support.diagnostics import START, Diagnostic, Span

_PARSE_ERROR = re.compile(r"<string>:(\d+):(\d+): error: (.*)")
_DEFINE = re.compile(rf"\s*define\b[^@]*@({NAME})")
_STATEMENT = re.compile(
    rf"\s*(?:{NAME}:\s*)?((?:%{NAME}\s*=\s*)?(?:(?:must|no)?tail\s+)?(\w+))(?!\w*:)"
)
_LOOKAHEAD = 300  # statements; a long `switch` has many lines that look like one


def find(source: str, pattern: str) -> Span:
    """The first match's place, or the start of the text."""
    match = re.search(pattern, source)
    if not match:
        return START
    start = match.start() + len(match[0]) - len(match[0].lstrip())
    line, column = source.count("\n", 0, start) + 1, start - source.rfind("\n", 0, start)
    return Span(line, column, line, column + len(match[0].lstrip().partition("\n")[0]))


def diagnose(complaint: str, source: str) -> Diagnostic:
    """LLVM's parser gives a position in bytes; its verifier only quotes what is wrong."""
    if error := _PARSE_ERROR.search(complaint):
        line, lines = int(error[1]), source.split("\n")
        text = lines[line - 1] if line <= len(lines) else ""
        column = len(text.encode()[: int(error[2]) - 1].decode(errors="ignore")) + 1
        word = re.match(rf"[%@!#]?{NAME}|", text[column - 1 :])
        assert word
        return Diagnostic(error[3], Span(line, column, line, column + word.end()))
    message, *quoted = [line.strip() for line in complaint.splitlines()]
    for quote in reversed(quoted[:2]):
        start = re.match(rf"%{NAME} = \w+|[^,]+", quote.removeprefix("ptr "))
        span = find(source, re.escape(start[0]).replace(r"\ ", r"\s+")) if start else START
        if span != START:
            return Diagnostic(f"LLVM's verifier refuses this: {message}", span)
    return Diagnostic(f"LLVM refuses this module: {message}", help="; ".join(quoted))


class Positions:
    """The lines of each function in the user's text that could be instructions."""

    def __init__(self, source: str) -> None:
        self.headers: dict[str, Span] = {}
        self._statements: dict[str, list[tuple[str, Span]]] = {}
        statements: list[tuple[str, Span]] = []
        for number, line in enumerate(source.split("\n"), 1):
            if define := _DEFINE.match(line):
                statements = self._statements[unquote(define[1])] = []
                self.headers[unquote(define[1])] = Span(number, 1, number, len(line) + 1)
            elif (statement := _STATEMENT.match(line)) and "@llvm.dbg." not in line:
                end = len(line.rstrip()) + 1
                statements.append((statement[2], Span(number, statement.start(1) + 1, number, end)))

    def spans(self, function: str, lines: Sequence[Line]) -> Iterator[Span | None]:
        """LLVM prints instructions in the order that it read them, so the opcodes line up."""
        statements, at = self._statements.get(function, []), 0
        for line in lines:
            ahead = range(at, min(at + _LOOKAHEAD, len(statements)))
            found = next((index for index in ahead if statements[index][0] == line.opcode), None)
            yield self.headers.get(function) if found is None else statements[found][1]
            at = at if found is None else found + 1
