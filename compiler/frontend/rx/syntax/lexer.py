"""Cuts the text into tokens. One pattern tells what starts here; methods read the hard ones."""

import re

from msgspec import Struct

from compiler.frontend.lookalikes import stray_character
from compiler.frontend.rx.absent import absent
from compiler.frontend.rx.report import Report
from compiler.support.diagnostics import Span

KEYWORDS = frozenset(
    """_ as async await break const continue crate dyn else enum extern false fn for if impl in let
    loop match mod move mut pub ref return self Self static struct super trait true type unsafe use
    where while""".split()  # noqa: SIM905
)
LITERALS = frozenset({"integer", "float", "string", "bytes", "character"})
_RESERVED = frozenset(
    {"abstract", "become", "box", "do", "final", "macro", "override", "priv", "try", "typeof"}
    | {"unsized", "virtual", "yield"}
)

_NEXT = re.compile(
    r"""[ \t\r\f\v]*(?:
      (?P<prefixed>(?:[bc]?r\#*|[bc])"|b')
    | (?P<raw_word>r\#[A-Za-z_]\w*)
    | (?P<word>[A-Za-z_][A-Za-z0-9_]*)
    | (?P<newline>(?://[^\n]*)?(?:\n|\Z))
    | (?P<comment>/\*)
    | (?P<punctuation><<=|>>=|\.\.[.=]?|::|->|=>|&&|\|\||<<|>>|[-+*/%^&|=!<>]=?
                     |[(){}\[\],;:.\#?@$~])
    | (?P<float>[0-9][0-9_]*+(?:(?:\.[0-9][0-9_]*+)?[eE][-+]?[0-9]\w*|\.[0-9]\w*|f(?:32|64)\b
                              |\.(?![.\w]|\s+[A-Za-z_]\w*\s*\()))
    | (?P<integer>[0-9][A-Za-z0-9_]*)
    | (?P<lifetime>'[A-Za-z_][A-Za-z0-9_]*+(?!'))
    | (?P<quote>['"])
    | (?P<stray>.)
    )""",
    re.VERBOSE | re.ASCII,
)
_INTEGER = re.compile(r"(?:0x([0-9a-fA-F_]*)|0o([0-9_]*)|0b([0-9_]*)|([0-9_]+))(.*)")
_FLOAT = re.compile(r"([0-9_.]+(?:[eE][-+]?[0-9_]+)?)(.*)")
_QUOTED = {
    '"': re.compile(r'(?:[^"\\]|\\.)*+"', re.DOTALL),
    "'": re.compile(r"(?:[^'\\\n]|\\.)*+'"),
}
_COMMENT_MARK = re.compile(r"/\*|\*/")
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u\{[0-9a-fA-F_]{1,12}\}|\n[ \t\n]*|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\", "'": "'", '"': '"'}
_MAX_DIGITS = 200
_MAX_FLOAT_DIGITS = 2000


class Token(Struct, frozen=True, gc=False):
    """`kind` is name, lifetime, end or one of `LITERALS`; otherwise it is the text itself."""

    kind: str
    text: str
    span: Span
    content: str = ""  # what a quoted literal stands for; a number's suffix
    number: int = 0


def tokenize(source: str, report: Report, first_line: int = 1) -> list[Token]:
    return _Lexer(source, report, first_line).run()


class _Lexer:
    def __init__(self, source: str, report: Report, first_line: int) -> None:
        self.source = source
        self.report = report
        self.tokens: list[Token] = []
        self.line = first_line
        self.line_start = -1  # the offset of the last newline, so that columns count from 1

    def run(self) -> list[Token]:
        source, tokens, position = self.source, self.tokens, 0
        while position < len(source):
            found = _NEXT.match(source, position)
            assert found and found.lastgroup
            kind = found.lastgroup
            start, position = found.span(kind)
            if kind == "newline":
                self.line, self.line_start = self.line + 1, position - 1
                continue
            text = source[start:position]
            span = Span(self.line, start - self.line_start, self.line, position - self.line_start)
            if kind == "punctuation" or text in KEYWORDS:
                tokens.append(Token(text, text, span))
            elif kind == "word":
                tokens.append(Token("name", text, span))
            elif kind == "comment":
                position = self._comment(start, span)
            elif kind in ("quote", "prefixed"):
                position = self._quoted(start, text, span)
            else:
                self._other(kind, text, span)
        self.report.is_whole = not self.report.errors
        if self.report.edition and self.report.is_whole:
            self._check_names()
        line, column = tokens[-1].span[2:] if tokens else (1, 1)
        return [*tokens, Token("end", "", Span(line, column, line, column))]

    def _other(self, kind: str, text: str, span: Span) -> None:
        if kind == "integer":
            self.tokens.append(self._integer(text, span))
        elif kind == "lifetime":
            self.tokens.append(Token(kind, text, span))
        elif kind == "raw_word":
            self.report.beyond_editions("raw identifiers", span)
            self.tokens.append(Token("name", text[2:], span))
        elif kind == "float":
            self.tokens.append(self._float(text, span))
        else:
            self.report.add(stray_character(text, span))

    def _float(self, text: str, span: Span) -> Token:
        found = _FLOAT.fullmatch(text)
        assert found
        if not self.tokens or self.tokens[-1].kind != ".":  # `pair.0.1` is not one
            self.report.beyond_editions("floating-point numbers", span)
        if found[2] not in ("", "f32", "f64"):
            message = f"invalid suffix `{found[2]}` for a floating-point number"
            self.report.error(span, message, help="the suffixes are `f32` and `f64`")
        elif len(text) > _MAX_FLOAT_DIGITS or len(found[1].lower().partition("e")[2]) > 5:
            self.report.error(span, "floating-point literal is too long")
        return Token("float", text, span, found[2])

    def _integer(self, text: str, span: Span) -> Token:
        if text.isdigit() and len(text) <= _MAX_DIGITS:
            return Token("integer", text, span, "", int(text))
        found = _INTEGER.fullmatch(text)
        assert found
        *forms, suffix = found.groups()
        base, digits = next(p for p in zip((16, 8, 2, 10), forms, strict=True) if p[1] is not None)
        digits = digits.replace("_", "")
        significant = digits.lstrip("0")
        if not digits:
            self.report.error(span, "this number has no digits")
        elif len(significant) > _MAX_DIGITS:
            self.report.error(span, "integer literal is too large")
        elif int(max(digits), 16) >= base:
            self.report.error(span, f"`{max(digits)}` is not a digit in base {base}")
        else:
            return Token("integer", text, span, suffix, int(significant or "0", base))
        return Token("integer", text, span)

    def _comment(self, start: int, opening: Span) -> int:
        depth = 0
        for mark in _COMMENT_MARK.finditer(self.source, start):
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                self._pass_over(start, mark.end())
                return mark.end()
        return self._unterminated(opening, "block comment", "*/")

    def _quoted(self, start: int, opening: str, opening_span: Span) -> int:
        """A character or a string of any sort. `opening` is its prefix and first quote."""
        source, quote, inside = self.source, opening[-1], start + len(opening)
        kind = "string" if quote == '"' else "character"
        closing = quote + "#" * opening.count("#")
        if "r" in opening:
            close = source.find(closing, inside)
        else:
            found = _QUOTED[quote].match(source, inside)
            close = found.end() - 1 if found else -1
        if close < 0:
            return self._unterminated(opening_span, f"{kind} literal", closing)
        end = close + len(closing)
        span = self._pass_over(start, end)
        content = source[inside:close]
        is_bytes = opening[0] == "b"
        if opening[0] == "c":
            self.report.add(absent("C strings", span))
        elif is_bytes:
            self.report.beyond_editions("byte literals", span)
            if not content.isascii():
                self.report.error(span, "a byte literal holds only ASCII", help="write `\\xNN`")
        if "r" not in opening:
            content = _ESCAPE.sub(lambda found: self._unescape(found[0], span, is_bytes), content)
        if kind == "character" and len(content) != 1:
            advice = "a string takes double quotes" if content else "a quote is written `'\\''`"
            self.report.error(span, "a character literal holds exactly one character", help=advice)
        text = source[start:end]
        if is_bytes and kind == "character":
            self.tokens.append(Token("integer", text, span, "u8", ord(content[:1] or " ")))
        else:
            self.tokens.append(Token("bytes" if is_bytes else kind, text, span, content))
        return end

    def _unescape(self, escape: str, span: Span, is_bytes: bool) -> str:
        if escape[1] == "\n":
            return ""
        if digits := escape[2:].strip("{}").replace("_", ""):
            code = int(digits, 16)
            if escape[1] == "x" and (is_bytes or code < 0x80):
                return chr(code)
            is_character = code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF
            if escape[1] == "u" and is_character and not is_bytes:
                self.report.beyond_editions("Unicode escapes", span)
                return chr(code)
        if escape[1] not in _ESCAPES:
            known = r"the escapes are \n \r \t \0 \\ \' \", \x00 to \x7F and \u{…}"
            self.report.error(span, f"unknown or malformed escape `{escape}`", help=known)
        return _ESCAPES.get(escape[1], escape[1])

    def _pass_over(self, start: int, end: int) -> Span:
        """The span of text that may hold newlines, which are counted."""
        line, column = self.line, start - self.line_start
        if newlines := self.source.count("\n", start, end):
            self.line += newlines
            self.line_start = self.source.rfind("\n", start, end)
        return Span(line, column, self.line, end - self.line_start)

    def _unterminated(self, opening: Span, what: str, closing: str) -> int:
        self.report.error(opening, f"unterminated {what}", f"no `{closing}` closes this")
        return len(self.source)

    def _check_names(self) -> None:
        for token in self.tokens:
            if token.kind == "name" and token.text[0] == "_":
                self.report.not_in(2025, token.span, "names that start with `_`")
            elif token.text in _RESERVED:
                self.report.not_in(2026, token.span, f"the reserved word `{token.text}` as a name")
            elif token.kind == "lifetime":
                self.report.not_in(2025, token.span, "lifetimes")
            elif token.kind in ("string", "character"):
                self.report.not_in(2026, token.span, f"{token.kind}s")
