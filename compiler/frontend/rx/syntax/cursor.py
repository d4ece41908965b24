"""The parser's position in the tokens: lookahead, consuming, errors and error recovery."""

from collections.abc import Callable
from typing import NoReturn, TypeVar

from compiler.frontend.rx.absent import BY_TOKEN, HABITS, absent, not_in_edition
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.syntax.lexer import KEYWORDS, Token
from compiler.frontend.rx.tree import Name
from compiler.support.diagnostics import Diagnostic, Span

_T = TypeVar("_T")

CLOSERS = {"(": ")", "[": "]", "{": "}"}


class ParseError(Exception):
    """Unwinds to the enclosing statement or item. The error itself is already in the report."""


class Cursor:
    def __init__(self, tokens: list[Token], report: Report, nesting: int, dialect: bool) -> None:
        self.tokens = tokens
        self.report = report
        self.dialect = dialect
        self.position = 0
        self.token = tokens[0]
        self.last = tokens[0].span  # of the token before
        self.levels: list[str] = []  # what each open level is, such as `(` or `{`
        self.nesting = nesting
        # The lexer has dropped something on these lines, so parse errors there are not reported.
        self._quiet_lines = {error.span.line for error in report.errors if not report.is_whole}

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.token
        if token.kind != "end":
            self.position += 1
            self.token = self.tokens[self.position]
            self.last = token.span
        return token

    def accept(self, kind: str) -> bool:
        if self.token.kind != kind:
            return False
        self.advance()
        return True

    def accept_first(self, character: str) -> bool:
        """Take one character off a token such as `>>` or `&&`."""
        token = self.token
        if len(token.kind) == 1 or token.kind[0] != character:
            return self.accept(character)
        line, column, _, end = token.span
        self.last = Span(line, column, line, column + 1)
        self.token = Token(token.kind[1:], token.kind[1:], Span(line, column + 1, line, end))
        return True

    def accept_beyond_editions(self, kind: str, construct: str) -> bool:
        if self.token.kind != kind:
            return False
        self.beyond_editions(construct)
        self.advance()
        return True

    def expect(self, kind: str, help: str = "") -> Token:
        if self.token.kind != kind:
            self.unexpected(f"`{kind}`", help)
        return self.advance()

    def name(self, what: str = "a name") -> Name:
        if self.token.kind != "name":
            self.unexpected(what)
        token = self.advance()
        return Name(token.span, token.text)

    def since(self, start: Span) -> Span:
        last = self.last
        return Span(start[0], start[1], last[2], last[3])

    def inside(self, level: str, parse: Callable[[], _T]) -> _T:
        """Parse one level further in. Each sort of level has the whole nesting limit to itself."""
        if len(self.levels) >= self.nesting and self.levels.count(level) >= self.nesting:
            self.report.too_deep(self.last, self.nesting)
        self.levels.append(level)
        try:
            return parse()
        finally:
            self.levels.pop()

    def separated(self, opener: Token, element: Callable[[], _T]) -> list[_T]:
        """Elements with commas between them, and the bracket that closes `opener`."""
        closer = CLOSERS[opener.kind]
        elements = []
        while not self.accept(closer):
            elements.append(element())
            if not self.accept(",") and self.token.kind != closer:
                self.unclosed(opener, f"`,` or `{closer}`")
        return elements

    def skip_brackets(self) -> None:
        """Pass over the bracket that opens here, and all that it holds."""
        opener = self.advance()
        depth = 1
        while depth:
            if self.token.kind == "end":
                self.close(opener)
            kind = self.advance().kind
            depth += (kind == opener.kind) - (kind == CLOSERS[opener.kind])

    def text_since(self, start: int) -> str:
        """The tokens from that position on, with a space wherever the text has any."""
        parts, end = [], self.tokens[start].span[:2]
        for token in self.tokens[start : self.position]:
            parts.append(token.text if token.span[:2] == end else f" {token.text}")
            end = token.span[2:]
        return "".join(parts)

    def close(self, opener: Token) -> None:
        if not self.accept(CLOSERS[opener.kind]):
            self.unclosed(opener, f"`{CLOSERS[opener.kind]}`")

    def unclosed(self, opener: Token, expected: str) -> NoReturn:
        line, column, _, _ = opener.span
        self.unexpected(expected, f"the `{opener.kind}` at {line}:{column} is still open")

    def unexpected(self, expected: str, help: str = "") -> NoReturn:
        if self.token.kind in BY_TOKEN and expected != "a name":
            self.refuse(BY_TOKEN[self.token.kind])
        before = self.tokens[self.position - 1]
        habit = HABITS.get(self.token.text) or HABITS.get(before.text)
        self.fail(self.expected_here(expected, habit or help))

    def expected_here(self, expected: str, help: str = "") -> Diagnostic:
        token, span = self.token, self.token.span
        found = f"`{token.text.splitlines()[0][:40]}`" if token.text else "the end of the file"
        if token.kind in KEYWORDS and token.kind != "_":
            found = f"keyword {found}"
        if span.line > self.last.end_line and expected[0] == "`":
            # Missing punctuation belongs at the end of the line before.
            span = Span(*self.last[2:], *self.last[2:])
        message = f"expected {expected}, found {found}"
        return Diagnostic(message, span, label=f"expected {expected}", help=help)

    def refuse(self, construct: str, span: Span | None = None) -> NoReturn:
        self.fail(absent(construct, span or self.token.span))

    def beyond_editions(self, construct: str, span: Span | None = None) -> None:
        """The course's editions lack this construct."""
        self.report.is_course = False
        if edition := self.report.edition:
            self.fail(not_in_edition(edition, construct, span or self.token.span))

    def fail(self, error: Diagnostic) -> NoReturn:
        if error.span.line not in self._quiet_lines:
            self.report.add(error)
        self.report.is_whole = False
        raise ParseError

    def skip_from(self, start: int, starters: frozenset[str]) -> None:
        """After an error in what began at token `start`: skip to where the next thing begins.

        Only braces are counted, because the error may well be a missing `)` or `]`.
        """
        passed = [token.kind for token in self.tokens[start : self.position]]
        braces = passed.count("{") - passed.count("}")
        brackets = 0
        while (kind := self.token.kind) != "end":
            is_fresh_line = self.token.span.line > self.last.end_line and self.position > start
            if braces <= 0 and (kind == "}" or (kind in starters and is_fresh_line)):
                return
            self.advance()
            braces += (kind == "{") - (kind == "}")
            brackets += (kind == "[") - (kind == "]")
            goes_on = self.token.kind in ("else", ";", ")", ",", ".", "=")
            if braces <= 0 and ((kind == ";" and brackets <= 0) or (kind == "}" and not goes_on)):
                return
