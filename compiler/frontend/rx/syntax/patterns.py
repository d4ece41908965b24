"""Patterns, and the literals that they share with expressions."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.lexer import LITERALS
from compiler.frontend.rx.syntax.types import PATH_STARTERS, TypeParser
from compiler.frontend.rx.tree import Expr, Pattern
from compiler.support.diagnostics import Span

LITERAL_STARTERS = LITERALS | {"true", "false"}
_RANGE_OPERATORS = ("..", "..=", "...")
_AFTER_PATH = frozenset({"(", "{", "::", *_RANGE_OPERATORS})
_PATTERNS = "patterns other than a name or `_`"


def negated(literal: Expr, span: Span) -> Expr | None:
    """The number with a minus applied directly, if it is a number that has none yet."""
    if isinstance(literal, tree.IntLiteral) and not literal.negated:
        return tree.IntLiteral(span, -literal.value, literal.suffix, negated=True)
    if isinstance(literal, tree.FloatLiteral) and literal.digits[0] != "-":
        return tree.FloatLiteral(span, f"-{literal.digits}", literal.suffix)
    return None


class PatternParser(TypeParser):
    def literal(self) -> Expr:
        token = self.token
        if token.kind == "-" and self.peek().kind in ("integer", "float"):
            self.advance()
            number = self.literal()
            return negated(number, self.since(token.span)) or number
        if token.kind not in LITERAL_STARTERS:
            self.unexpected("a literal")
        span = self.advance().span
        match token.kind:
            case "integer":
                return tree.IntLiteral(span, token.number, token.content)
            case "string":
                return tree.StrLiteral(span, token.content)
            case "character":
                return tree.CharLiteral(span, token.content[:1] or " ")
            case "float":
                digits = token.text.removesuffix(token.content).replace("_", "")
                return tree.FloatLiteral(span, digits.removesuffix("."), token.content)
            case "bytes":
                return tree.ByteStrLiteral(span, token.content.encode("latin-1", "replace"))
        return tree.BoolLiteral(span, token.kind == "true")

    def pattern(self) -> Pattern:
        self.accept_beyond_editions("|", _PATTERNS)
        alternatives = [self.single_pattern()]
        while self.accept_beyond_editions("|", _PATTERNS):
            alternatives.append(self.single_pattern())
        if len(alternatives) == 1:
            return alternatives[0]
        return tree.OrPattern(self.since(alternatives[0].span), alternatives)

    def single_pattern(self) -> Pattern:
        """One without alternatives, as a parameter has."""
        kind, start = self.token.kind, self.token.span
        if kind in ("mut", "ref") or (kind == "name" and self.peek().kind not in _AFTER_PATH):
            return self._name_pattern()
        if self.accept("_"):
            self.report.not_in(2026, start, "`_` as a pattern")
            return tree.WildPattern(start)
        if kind in PATH_STARTERS:
            self.beyond_editions(_PATTERNS)
            return self._path_pattern()
        if kind in LITERAL_STARTERS or kind == "-":
            self.beyond_editions(_PATTERNS)
            value = self.literal()
            return self._range_from(value) or tree.LiteralPattern(value.span, value)
        if kind not in ("(", "[", "&", "&&", *_RANGE_OPERATORS):
            self.unexpected("a name" if self.report.edition else "a pattern")
        self.beyond_editions("tuples" if kind == "(" else _PATTERNS)
        if kind == "(":
            return self._tuple_pattern()
        if kind == "[":
            elements = self.separated(self.advance(), self._inner_pattern)
            return tree.SlicePattern(self.since(start), elements)
        if self.accept_first("&"):
            mutable = self.accept("mut")
            inner = self.inside("pattern", self.single_pattern)
            return tree.RefPattern(self.since(start), mutable, inner)
        self.advance()
        if high := self._range_end(kind != ".."):
            return tree.RangePattern(self.since(start), None, high, kind != "..")
        return tree.RestPattern(start)

    def _inner_pattern(self) -> Pattern:
        return self.inside("pattern", self.pattern)

    def _name_pattern(self) -> tree.NamePattern:
        start = self.token.span
        by_ref = self.accept_beyond_editions("ref", _PATTERNS)
        mutable = self.accept("mut")
        name = self.name()
        inner = None
        if self.accept_beyond_editions("@", _PATTERNS):
            inner = self.inside("pattern", self.single_pattern)
        return tree.NamePattern(self.since(start), name.text, mutable, by_ref, inner)

    def _tuple_pattern(self) -> Pattern:
        opener = self.advance()
        elements = self.separated(opener, self._inner_pattern)
        has_comma = self.tokens[self.position - 2].kind == ","
        if len(elements) == 1 and not has_comma and type(elements[0]) is not tree.RestPattern:
            return elements[0]
        return tree.TuplePattern(self.since(opener.span), elements)

    def _path_pattern(self) -> Pattern:
        path = self.path(in_type=False)
        if self.token.kind == "(":
            elements = self.separated(self.advance(), self._inner_pattern)
            return tree.TupleStructPattern(self.since(path.span), path, elements)
        if self.token.kind != "{":
            return self._range_from(path) or tree.PathPattern(path.span, path)
        opener = self.advance()
        fields = []
        while self.token.kind not in ("}", ".."):
            fields.append(self._field_pattern())
            if not self.accept(",") and self.token.kind != "}":
                self.unclosed(opener, "`,` or `}`")
        has_rest = self.accept("..")
        self.close(opener)
        return tree.StructPattern(self.since(path.span), path, fields, has_rest)

    def _field_pattern(self) -> tree.FieldPattern:
        if self.peek().kind != ":":
            binding = self._name_pattern()
            return tree.FieldPattern(binding.span, tree.Name(self.last, binding.name), binding)
        name = self.field_name()
        self.advance()
        pattern = self._inner_pattern()
        return tree.FieldPattern(self.since(name.span), name, pattern)

    def field_name(self) -> tree.Name:
        if self.token.kind != "integer":
            return self.name("a field name")
        self.beyond_editions("tuples")
        token = self.advance()
        return tree.Name(token.span, token.text)

    def _range_from(self, low: Expr) -> tree.RangePattern | None:
        if self.token.kind not in _RANGE_OPERATORS:
            return None
        inclusive = self.advance().kind != ".."
        high = self._range_end(inclusive)
        return tree.RangePattern(self.since(low.span), low, high, inclusive)

    def _range_end(self, is_needed: bool) -> Expr | None:
        kind = self.token.kind
        if kind in PATH_STARTERS:
            return self.path(in_type=False)
        return self.literal() if is_needed or kind in LITERALS or kind == "-" else None
