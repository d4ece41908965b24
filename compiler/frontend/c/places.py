"""Turns clang's positions into spans. It counts columns in bytes, and obeys `#line`."""

import re
from bisect import bisect_left
from functools import cache
from itertools import accumulate

from compiler.frontend.c.clang import HEADERS
from compiler.support.diagnostics import Span

_TOKEN = re.compile(
    r"""[a-zA-Z_]\w*+(?!["'])|\w*"(?:\\.|[^"\\])*"|\w*'(?:\\.|[^'\\])*'|\.?\d[\w.]*|\w+"""
    r"|<<=?|>>=?|->|\+\+|--|&&|\|\||::|[-+*/%&|^<>=!]=|.|$"
)
_LINE_DIRECTIVE = re.compile(r'[ \t]*#[ \t]*(?:line[ \t]+)?(\d{1,10})\b(?:[ \t]+"([^"]*)")?')
_COMMENT_OR_TEXT = re.compile(
    r"""//.*|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\])'|/\*(?s:.*?)(?:\*/|\Z)"""
)
_NOT_THE_USERS = (HEADERS, "/source/extra", "extra/", "<")


class Places:
    def __init__(self, source: str, file: str) -> None:
        self.file = file
        self._lines = source.split("\n")
        self._character_ends: dict[int, list[int]] = {}  # in bytes, for lines that are not ASCII
        self.token = cache(self._find_token)
        # Empty, unless there is a `#line`: then the real line for each file and line of clang's.
        self.renumbered: dict[tuple[str, int], int] = {}
        if any(map(_LINE_DIRECTIVE.match, self._lines)):
            self._follow_directives(source)

    def _follow_directives(self, source: str) -> None:
        """A line of a comment may look like one, as `# 1. Read the input` does."""
        code = _COMMENT_OR_TEXT.sub(lambda m: "\n" * m[0].count("\n") or m[0], source)
        file, claimed = self.file, 1
        for real, text in enumerate(code.split("\n"), 1):
            if directive := _LINE_DIRECTIVE.match(text):
                file, claimed = directive[2] or file, int(directive[1])
            else:
                self.renumbered[file, claimed] = real
                claimed += 1

    def is_users(self, file: str) -> bool:
        return not file.startswith(_NOT_THE_USERS)

    def line(self, file: str, line: int) -> int:
        """The line in the user's text, or 0 for a place outside it."""
        if file.startswith(_NOT_THE_USERS):
            return 0
        if self.renumbered:
            return self.renumbered.get((file, line), 0)
        return line if line <= len(self._lines) else 0

    def column(self, line: int, byte_column: int) -> int:
        text = self._lines[line - 1]
        if text.isascii():
            return min(byte_column, len(text) + 1) or 1
        if line not in self._character_ends:
            self._character_ends[line] = list(accumulate(len(each.encode()) for each in text))
        return bisect_left(self._character_ends[line], byte_column) + 1

    def _find_token(self, line: int, byte_column: int) -> Span:
        """The token that starts there."""
        text = self._lines[line - 1]
        is_plain = text.isascii() and 0 < byte_column <= len(text)
        column = byte_column if is_plain else self.column(line, byte_column)
        token = _TOKEN.match(text, column - 1)
        assert token
        return Span(line, column, line, token.end() + 1)

    def whole_line(self, line: int) -> Span:
        text = self._lines[line - 1]
        return Span(line, len(text) - len(text.lstrip()) + 1, line, len(text) + 1)
