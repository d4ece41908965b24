"""Splits IR text into tokens and walks along them. A token's first character tells its kind."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, compress, count, islice
from typing import NoReturn

from compiler.frontend.lookalikes import stray_character
from compiler.support.diagnostics import Diagnostic, Offer, SourceError, Span, UnsupportedError
from compiler.support.limits import Limits

_NAME = r'(?:[-\w$.]++|"[^"\n]*+")'
_TOKEN = re.compile(
    rf"""((?:\s+|;[^\n]*|/\*(?s:.*?)\*/)*+)(
        [,=] | \w++(?![-$.:"])               # the commonest, first for speed
      | [%@]{_NAME}
      | (?<![-\w$.]){_NAME}:                 # a label
      | ^![\w.]+\ =\ [^\n;]*[)}}]$           # a whole line of metadata, which we never read
      | c?"[^"]*"
      | [!#$]{_NAME}
      | -?\d+\.\d*(?:[eE][-+]?\d+)?
      | /\*(?s:.*)                           # a comment that never ends
      | \.\.\. | -?\w[\w.]* | . | \Z
    )""",
    re.VERBOSE | re.MULTILINE | re.ASCII,
)
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_ODD_CHARACTER = re.compile(r"[^\s!-~]", re.ASCII)
_TOP_LEVEL_WORDS = ("define", "declare", "attributes", "module", "source_filename")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_INTEGER = re.compile(r"-[0-9]{1,1299}|[0-9]{1,1300}")  # enough for the widest

END = ""
LLVMS_PIPELINE = Offer.of("Use LLVM's pipeline", lane="llvm")
Name = str | int  # `%"1"` has a name, and `%1` only a number


def outside_the_subset(construct: str, span: Span) -> UnsupportedError:
    message = f"{construct} is outside the IR that phiscope's own passes handle"
    return UnsupportedError(Diagnostic(message, span))


def unescape(quoted: str) -> bytes:
    """The bytes between the quotes."""
    return _ESCAPE.sub(
        lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), quoted[1:-1].encode()
    )


def bare_name(spelled: str) -> str:
    """A name without its quotes. Clang's `\\01` prefix only says "do not mangle"."""
    if spelled.startswith('"'):
        return unescape(spelled).decode(errors="backslashreplace").removeprefix("\x01")
    return spelled


def read_name(spelled: str) -> Name:
    if spelled.isdigit() and spelled.isascii() and len(spelled) < 20:
        return int(spelled)
    return bare_name(spelled) if '"' in spelled else spelled


class _Nesting:
    """A `with` block for each level of brackets that is being read."""

    def __init__(self, cursor: "Cursor") -> None:
        self._cursor, self._depth = cursor, 0

    def __enter__(self) -> None:
        if self._depth >= self._cursor.limits.nesting:
            self._cursor.too_deep()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1


class Cursor:
    def __init__(self, text: str, limits: Limits) -> None:
        self.limits = limits
        self.notices: list[Diagnostic] = []
        self._topics: set[str] = set()
        pieces = _TOKEN.split(text)  # for each token: nothing, the gap before it, and itself
        self.tokens: list[str] = pieces[2::3] + [END] * 4
        self._starts = [*islice(accumulate(map(len, pieces)), 1, None, 3), *[len(text)] * 4]
        self._line_starts = [0, *accumulate([len(line) + 1 for line in text.split("\n")[:-1]])]
        self.distinct = dict.fromkeys(self.tokens)  # in order of their first use
        self.position = 0
        self._nesting = _Nesting(self)
        for at in self.find(_ODD_CHARACTER.fullmatch):
            raise SourceError(stray_character(self.tokens[at], self.span(at)))

    def find(self, is_wanted: Callable[[str], object]) -> Iterator[int]:
        """The positions of such tokens in the whole text. Each spelling is tested only once."""
        wanted = set(filter(is_wanted, self.distinct))
        return compress(count(), map(wanted.__contains__, self.tokens if wanted else ()))

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.position + ahead]

    def take(self) -> str:
        token = self.tokens[self.position]
        if token == END:
            self.fail("the text ends too early", self.position - 1)
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        if self.tokens[self.position] != token:
            return False
        self.position += 1
        return True

    def expect(self, token: str) -> None:
        if self.tokens[self.position] != token:
            self.expected(f"`{token}`")
        self.position += 1

    def integer(self) -> int:
        token = self.tokens[self.position]
        if not _INTEGER.fullmatch(token):
            self.expected("an integer")
        self.position += 1
        return int(token)

    def items(self, closer: str) -> Iterator[None]:
        """Yields at each item of a comma-separated list, then consumes the closing bracket."""
        first = True
        while not self.accept(closer):
            if not first and not self.accept(","):
                self.expected(f"`,` or `{closer}`")
            first = False
            yield

    def skip_repeats(self, start: int) -> int:
        """Skip each further copy of the list's item that was read from `start`, and count them."""
        tokens, copies = self.tokens, 0
        item = [",", *tokens[start : self.position]]
        end = self.position + len(item)
        while tokens[self.position : end] == item and tokens[end] == ",":
            self.position, end, copies = end, end + len(item), copies + 1
        return copies

    def skip_group(self) -> None:
        """Skip one token, or from an opening bracket to the one that closes it."""
        start = self.position
        opener = self.take()
        closer = _CLOSERS.get(opener)
        depth = 1 if closer else 0
        while depth:  # from closer to closer, since most of a module is skipped in this way
            try:
                end = self.tokens.index(closer or END, self.position)
            except ValueError:
                self.fail(f"this `{opener}` is never closed", start)
            depth += self.tokens[self.position : end].count(opener) - 1
            self.position = end + 1

    def on_same_line(self) -> bool:
        """Whether the next token stands on the line of the last one."""
        return self.peek() != END and self.line(self.position) == self.line(self.position - 1)

    def at_definition(self) -> bool:
        """Whether the next token starts to define something: `@g =`, `%x =`, `declare`, …"""
        token, after = self.peek(), self.peek(1)
        if token.startswith(("@", "%", "$", "!")):
            return after == "="
        return token in _TOP_LEVEL_WORDS or after in ("triple", "datalayout")

    def statement_goes_on(self) -> bool:
        """Whether skipped text continues: it ends with its line, or at the next definition."""
        return self.on_same_line() and not self.at_definition()

    def skip_statement(self) -> None:
        while self.statement_goes_on():
            self.skip_group()

    def nested(self) -> _Nesting:
        return self._nesting

    def too_deep(self, at: int | None = None) -> NoReturn:
        self.fail(f"this is nested deeper than the nesting limit of {self.limits.nesting}", at)

    def check_vector_bits(self, bits: int, at: int) -> None:
        if bits > (limit := self.limits.vector_bits):
            self.fail(f"this vector has {bits} bits, over the vector limit of {limit}", at)

    def offsets(self, position: int) -> tuple[int, int]:
        """Where a token starts and ends in the text."""
        return self._starts[position], self._starts[position] + len(self.tokens[position])

    def line(self, position: int) -> int:
        return bisect_right(self._line_starts, self._starts[position])

    def span(self, first: int, last: int | None = None) -> Span:
        last = first if last is None else last
        start, end = self._starts[first], self._starts[last] + len(self.tokens[last])
        lines = self._line_starts
        line = end_line = bisect_right(lines, start)
        if line < len(lines) and end >= lines[line]:
            end_line = bisect_right(lines, end)
        return Span(line, start - lines[line - 1] + 1, end_line, end - lines[end_line - 1] + 1)

    def _span_at(self, at: int | None) -> Span:
        return self.span(self.position if at is None else max(at, 0))

    def fail(self, message: str, at: int | None = None, help: str = "") -> NoReturn:
        raise SourceError(Diagnostic(message, self._span_at(at), help=help))

    def expected(self, wanted: str) -> NoReturn:
        if self.peek() == END:
            self.fail(f"expected {wanted}, but the text ends here", self.position - 1)
        found = self.peek()[:40].partition("\n")[0]
        self.fail(f"expected {wanted}, found `{found}`")

    def unsupported(self, construct: str, at: int | None = None) -> NoReturn:
        raise outside_the_subset(construct, self._span_at(at))

    def notice(self, topic: str, message: str, at: int, offer: Offer | None = None) -> None:
        """Say once for each topic what was done to the input."""
        if topic not in self._topics:
            self._topics.add(topic)
            self.notices.append(Diagnostic(message, self.span(at), "notice", offer=offer))
