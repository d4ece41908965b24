"""Expressions: a Pratt parser, with one loop for all postfix forms.

`expression(power)` reads an operand, then every operator that binds tighter than `power`.
"""

from abc import abstractmethod

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.cursor import CLOSERS
from compiler.frontend.rx.syntax.patterns import LITERAL_STARTERS, PatternParser, negated
from compiler.frontend.rx.syntax.types import PATH_STARTERS
from compiler.frontend.rx.tree import Expr
from compiler.support.diagnostics import Diagnostic

_LEVELS = (
    "= += -= *= /= %= &= |= ^= <<= >>=",
    ".. ..=",
    "||",
    "&&",
    "== != < > <= >=",
    "|",
    "^",
    "&",
    "<< >>",
    "+ -",
    "* / %",
    "as",
)
POWER = {op: power for power, level in enumerate(_LEVELS, 1) for op in level.split()}
_ASSIGNMENT, _RANGE, _COMPARISON = POWER["="], POWER[".."], POWER["=="]
_ENDS_OPERAND = frozenset({";", "}", ")", "]", ",", "end", "as", "=>", "="})
_PREFIXES = frozenset({"-", "!", "*", "&", "&&"})
_POSTFIXES = frozenset({".", "(", "[", "?"})
BLOCK_STARTERS = frozenset({"{", "if", "while", "loop", "for", "match", "lifetime"})


class ExpressionParser(PatternParser):
    # In `if x { … }` the brace opens the body, so a bare struct literal cannot stand there.
    allows_struct = True

    @abstractmethod
    def block_like(self) -> Expr:
        """A block, `if`, `match` or a loop."""

    @abstractmethod
    def macro(self, path: tree.Path) -> Expr:
        """At the `!` after its name."""

    def expression(self, power: int = 0, left: Expr | None = None) -> Expr:
        start = left.span if left else self.token.span
        left = left or self._prefix()
        compared = False
        while (binds := POWER.get(self.token.kind, 0)) > power:
            if binds == _RANGE:
                left = self._range(left)
                continue
            op = self.advance()
            if op.kind == "as":
                to = self.cast_type()
                left = tree.Cast(self.since(start), left, to)
            elif binds == _ASSIGNMENT:
                if isinstance(left, tree.ArrayLiteral | tree.TupleLiteral | tree.StructLiteral):
                    self.beyond_editions("assignment to several places", left.span)
                value = self.expression()
                left = tree.Assign(self.since(start), op.kind[:-1], left, value)
            else:
                if binds == _COMPARISON and compared:
                    advice = "write `a < b && b < c`; type arguments need `::`, as in `Vec::<T>`"
                    self.fail(Diagnostic("comparisons cannot be chained", op.span, help=advice))
                if op.kind == self.token.kind and self._is_increment():
                    self.refuse("`++` or `--`", op.span.to(self.token.span))
                right = self.expression(binds)
                left = tree.Binary(self.since(start), op.kind, left, right)
            compared = binds == _COMPARISON
        return left

    def _is_increment(self) -> bool:
        """At the second of two like operators: `a++` or `a--`, but not `a - -b`."""
        kind = self.token.kind
        return kind == "+" or (kind == "-" and self.peek().kind in _ENDS_OPERAND)

    def _lacks_operand(self) -> bool:
        kind = self.token.kind
        return kind in _ENDS_OPERAND or (kind == "{" and not self.allows_struct)

    def _range(self, low: Expr | None) -> Expr:
        self.beyond_editions("ranges")
        op = self.advance()
        inclusive = op.kind == "..="
        high = None
        if inclusive or not self._lacks_operand():
            high = self.inside("prefix", lambda: self.expression(_RANGE))
        return tree.Range(self.since(low.span if low else op.span), low, high, inclusive)

    def nested(self, level: str, allows_struct: bool = True) -> Expr:
        outer, self.allows_struct = self.allows_struct, allows_struct
        expr = self.inside(level, self.expression)
        self.allows_struct = outer
        return expr

    def argument(self) -> Expr:
        return self.nested("call")

    def _prefix(self) -> Expr:
        kind, start = self.token.kind, self.token.span
        if kind not in _PREFIXES:
            operand = self._primary()
            return self.postfix(operand) if self.token.kind in _POSTFIXES else operand
        self.accept_first(kind[0])
        mutable = kind[0] == "&" and self.accept("mut")
        operand = self.inside("prefix", self._prefix)
        span = self.since(start)
        if kind == "*":
            return tree.Deref(span, operand)
        if kind[0] == "&":
            return tree.Borrow(span, mutable, operand)
        return (kind == "-" and negated(operand, span)) or tree.Unary(span, kind, operand)

    def postfix(self, expr: Expr) -> Expr:
        start = expr.span
        while (kind := self.token.kind) in _POSTFIXES:
            opener = self.advance()
            if kind == ".":
                expr = self._member(expr)
            elif kind == "(":
                args = self.separated(opener, self.argument)
                expr = tree.Call(self.since(start), expr, args)
            elif kind == "[":
                index = self.nested("[")
                self.close(opener)
                expr = tree.Index(self.since(start), expr, index)
            else:
                self.beyond_editions("the `?` operator", opener.span)
                expr = tree.Try(self.since(start), expr)
        return expr

    def _member(self, base: Expr) -> Expr:
        if self.token.kind in ("integer", "float"):  # the lexer reads `0.1` in `a.0.1` as one
            self.beyond_editions("tuples")
            token = self.advance()
            for number in token.text.split("."):
                base = tree.Field(self.since(base.span), base, tree.Name(token.span, number))
            return base
        name = self.name("a field or method name")
        if self.token.kind not in ("(", "::"):
            return tree.Field(self.since(base.span), base, name)
        arguments = self.type_arguments()[0] if self.accept("::") else []
        args = self.separated(self.expect("("), self.argument)
        return tree.MethodCall(self.since(base.span), base, name, arguments, args)

    def _primary(self) -> Expr:
        token = self.token
        kind = token.kind
        if kind == "name" and self.tokens[self.position + 1].kind not in ("::", "!", "{"):
            self.advance()  # a lone name is by far the most usual operand
            return tree.Path(token.span, [tree.Segment(token.span, token.text)])
        if kind in LITERAL_STARTERS:
            return self.literal()
        if kind in PATH_STARTERS:
            return self._after_path(self.path(in_type=False))
        if kind in BLOCK_STARTERS:
            return self.block_like()
        match kind:
            case "(":
                return self._parenthesized()
            case "[":
                return self.array()
            case "break" | "continue" | "return":
                return self._jump()
            case "|" | "||" | "move":
                return self._closure()
            case ".." | "..=":
                return self._range(None)
            case "let" if not self.allows_struct:
                return self._let_condition()
            case "_" if self.report.edition:
                self.fail(Diagnostic("`_` is not a value", token.span))
            case "_":
                return tree.Underscore(self.advance().span)
        self.unexpected("an expression")

    def _parenthesized(self) -> Expr:
        opener = self.advance()
        if self.accept(")"):
            return tree.TupleLiteral(self.since(opener.span), [])
        expr = self.nested("(")
        if self.accept(","):
            self.beyond_editions("tuples", self.since(opener.span))
            rest = self.separated(opener, lambda: self.nested("("))
            return tree.TupleLiteral(self.since(opener.span), [expr, *rest])
        self.close(opener)
        expr.span, expr.parenthesized = self.since(opener.span), True
        return expr

    def array(self) -> Expr:
        """Also what `vec!` holds, in brackets of any sort."""
        opener = self.advance()
        closer = CLOSERS[opener.kind]
        elements = [] if self.token.kind == closer else [self.nested("[")]
        if elements and self.accept(";"):
            length = self.nested("[")
            self.close(opener)
            return tree.ArrayRepeat(self.since(opener.span), elements[0], length)
        if not self.accept(",") and self.token.kind != closer:
            self.unclosed(opener, f"`,`, `;` or `{closer}`")
        elements += self.separated(opener, lambda: self.nested("["))
        return tree.ArrayLiteral(self.since(opener.span), elements)

    def _jump(self) -> Expr:
        keyword = self.advance()
        label = self.label() if keyword.kind != "return" else None
        if keyword.kind == "continue":
            return tree.Continue(self.since(keyword.span), label)
        value = None if self._lacks_operand() else self.nested("jump", self.allows_struct)
        if keyword.kind == "break":
            return tree.Break(self.since(keyword.span), value, label)
        return tree.Return(self.since(keyword.span), value)

    def label(self) -> tree.Name | None:
        token = self.token
        if self.accept_beyond_editions("lifetime", "loop labels"):
            return tree.Name(token.span, token.text)
        return None

    def _closure(self) -> Expr:
        self.beyond_editions("closures")
        start = self.token.span
        is_move = self.accept("move")
        params = []
        if not self.accept("||"):
            self.expect("|")
            while not self.accept_first("|"):
                pattern = self.single_pattern()
                annotation = self.type() if self.accept(":") else None
                params.append(tree.Param(self.since(pattern.span), pattern, annotation))
                if not self.accept(",") and self.token.kind[0] != "|":
                    self.unexpected("`,` or `|`")
        returns = self.type() if self.accept("->") else None
        if returns and self.token.kind != "{":
            self.unexpected("`{`", "with a result type, the body of a closure is a block")
        body = self.block_like() if returns else self.nested("closure", self.allows_struct)
        return tree.Closure(self.since(start), params, returns, body, is_move)

    def _let_condition(self) -> Expr:
        self.beyond_editions("`if let` or `while let`")
        start = self.advance().span
        pattern = self.pattern()
        self.expect("=")
        value = self.inside("prefix", lambda: self.expression(POWER["&&"]))
        return tree.LetCondition(self.since(start), pattern, value)

    def _after_path(self, path: tree.Path) -> Expr:
        kind = self.token.kind
        if kind == "!" and (self.peek().kind in CLOSERS or path.name == "macro_rules"):
            return self.macro(path)
        if kind != "{" or not self._opens_fields():
            return path
        if len(path.segments) > 1:
            self.beyond_editions("enum variants with data or explicit values", path.span)
        if not self.allows_struct:
            message = "a struct literal in a condition needs parentheses around it"
            self.report.error(path.span, message)
        return self._struct_literal(path)

    def _opens_fields(self) -> bool:
        """False for `x { let …`, so that the error names what is missing before the block."""
        if self.allows_struct:
            return self.peek().kind in ("name", "}", "..", "integer")
        # No block starts with `name:`, so that is a struct literal even where none may stand.
        return self.peek().kind == "name" and self.peek(2).kind == ":"

    def _struct_literal(self, path: tree.Path) -> Expr:
        opener = self.advance()
        fields, base = [], None
        while self.token.kind not in ("}", ".."):
            fields.append(self._field_init())
            if not self.accept(",") and self.token.kind != "}":
                self.unclosed(opener, "`,` or `}`")
        if self.accept_beyond_editions("..", "struct update syntax"):
            base = tree.Underscore(self.last) if self.token.kind == "}" else self.nested("field")
        self.close(opener)
        return tree.StructLiteral(self.since(path.span), path, fields, base)

    def _field_init(self) -> tree.FieldInit:
        name = self.field_name()
        if self.token.kind in (",", "}"):
            self.report.not_in(2026, name.span, "field shorthand", f"write `{name.text}: …`")
            value: Expr = tree.Path(name.span, [tree.Segment(name.span, name.text)])
        else:
            self.expect(":")
            value = self.nested("field")
        return tree.FieldInit(self.since(name.span), name, value)
