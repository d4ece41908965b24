"""Blocks and what they hold. After an error the parser goes on with the next statement."""

from abc import abstractmethod

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.cursor import ParseError
from compiler.frontend.rx.syntax.expressions import ExpressionParser
from compiler.frontend.rx.tree import Expr
from compiler.support.diagnostics import Diagnostic

ITEM_STARTERS = frozenset({"fn", "struct", "enum", "const", "impl", "use", "#", "pub", "static"})
_STATEMENT_STARTERS = ITEM_STARTERS | {"let", "if", "while", "loop", "for", "return"}
_BLOCK_STARTERS = frozenset({"{", "if", "while", "loop"})
_PATTERN_STARTERS = frozenset({"(", "[", "&", "&&", "ref", "integer", "-", "true", "false"})
_PATTERNS = "patterns other than a name or `_`"


class StatementParser(ExpressionParser):
    @abstractmethod
    def item(self) -> tree.Item | None:
        """None for a `use`, which is dropped."""

    def block_like(self) -> Expr:
        if self.token.kind == "{":
            return self._inner_block()
        keyword = self.advance()
        if keyword.kind == "loop":
            body = self._inner_block()
            return tree.Loop(self.since(keyword.span), body)
        arms = [self._arm()]
        if keyword.kind == "while":
            return tree.While(self.since(keyword.span), arms[0].condition, arms[0].body)
        otherwise = None
        while otherwise is None and self.accept("else"):
            if self.accept("if"):
                arms.append(self._arm())
            else:
                otherwise = self._inner_block()
        return tree.If(self.since(keyword.span), arms, otherwise)

    def _arm(self) -> tree.Arm:
        start = self.last
        if self.token.kind == "let":
            self.refuse("`if let` or `while let`")
        condition = self.nested("condition", allows_struct=False)
        body = self._inner_block()
        if not condition.parenthesized and not isinstance(condition, tree.UnitLiteral):
            what = "a condition without parentheses around it"
            self.report.not_in(2025, condition.span, what, "write `if (…)` and `while (…)`")
        return tree.Arm(self.since(start), condition, body)

    def _inner_block(self) -> tree.Block:
        return self.inside("{", self.block)

    def block(self) -> tree.Block:
        opener = self.expect("{", "a body always has braces, even around one statement")
        block = tree.Block(opener.span, [], [], None)
        outer = self.allows_struct
        while not self.accept("}"):
            if self.token.kind == "end":
                message = "expected `}`, found the end of the file"
                self.fail(Diagnostic(message, opener.span, label="this `{` is never closed"))
            start, self.allows_struct = self.position, True
            try:
                self._statement(block)
            except ParseError:
                self.skip_from(start, _STATEMENT_STARTERS)
                if self.token.kind == "end":
                    raise
        self.allows_struct = outer
        block.span = self.since(opener.span)
        return block

    def _statement(self, block: tree.Block) -> None:
        kind = self.token.kind
        if kind == "let":
            block.statements.append(self._let())
        elif kind in ITEM_STARTERS:
            self.report.not_in(2026, self.token.span, "items inside blocks")
            if item := self.inside("item", self.item):
                block.items.append(item)
        elif not self.accept(";"):
            self._expression_statement(block)

    def _expression_statement(self, block: tree.Block) -> None:
        ends_itself = self.token.kind in _BLOCK_STARTERS
        expr = self.block_like() if ends_itself else self.expression()
        if ends_itself and self.token.kind == ".":
            expr, ends_itself = self.expression(left=self.postfix(expr)), False
        if self.token.kind == "}":
            block.tail = expr
            return
        has_semicolon = not ends_itself or self.token.kind == ";"
        if has_semicolon:
            self._semicolon()
        block.statements.append(tree.Statement(self.since(expr.span), expr, has_semicolon))

    def _semicolon(self) -> None:
        """One that is missing at the end of a line is reported, and parsing goes on as if it were
        there.
        """
        if self.accept(";"):
            return
        starts_statement = self.token.kind in _STATEMENT_STARTERS or self.token.kind == "name"
        if self.token.span.line == self.last.end_line or not starts_statement:
            self.unexpected("`;`")
        self.report.add(self.expected_here("`;`", "end the statement with `;`"))

    def _let(self) -> tree.Let:
        start = self.advance().span
        binding = self.binding()
        if self.accept(":"):
            binding.annotation = self.type()
        else:
            advice = f"write `let {binding.name}: T`"
            self.report.not_in(2025, binding.span, "`let` without a type", advice)
        value = self.expression() if self.accept("=") else None
        self._semicolon()
        if value is None:
            self.report.not_in(2026, self.since(start), "`let` without an initialiser")
        return tree.Let(self.since(start), binding, value)

    def binding(self) -> tree.Binding:
        start = self.token.span
        if self.token.kind in _PATTERN_STARTERS:
            self.refuse("tuples" if self.token.kind == "(" else _PATTERNS)
        if self.accept("_"):
            self.report.not_in(2026, start, "`_` as a pattern")
            return tree.Binding(start, "_", False, None)
        mutable = self.accept("mut")
        name = self.name()
        if self.token.kind in ("(", "{", "::", "@", "|"):
            self.refuse(_PATTERNS, self.since(start))
        return tree.Binding(self.since(start), name.text, mutable, None)
