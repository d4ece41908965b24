"""Blocks and what they hold. After an error the parser goes on with the next statement."""

from abc import abstractmethod

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.attributes import Annotations, AttributeParser
from compiler.frontend.rx.syntax.cursor import ParseError
from compiler.frontend.rx.syntax.expressions import BLOCK_STARTERS
from compiler.frontend.rx.tree import Expr
from compiler.support.diagnostics import Diagnostic

ITEM_STARTERS = frozenset(
    {"fn", "struct", "enum", "const", "impl", "use", "#", "pub", "static", "trait", "mod", "type"}
)
_STATEMENT_STARTERS = ITEM_STARTERS | {"let", "if", "while", "loop", "for", "match", "return"}


class StatementParser(AttributeParser):
    @abstractmethod
    def item(self, annotations: Annotations) -> list[tree.Item]:
        """A `use` may be several."""

    def block_like(self) -> Expr:
        start = self.token.span
        if label := self.label():
            self.expect(":", "a label is written `'name: loop { … }`")
            if self.token.kind not in ("{", "loop", "while", "for"):
                self.unexpected("a loop or a block")
        if self.token.kind == "{":
            block = self._inner_block()
            block.span, block.label = self.since(start), label
            return block
        keyword = self.advance()
        match keyword.kind:
            case "if":
                return self._if()
            case "match":
                return self._match()
            case "loop":
                body = self._inner_block()
                return tree.Loop(self.since(start), body, label)
            case "while":
                arm = self._arm()
                return tree.While(self.since(start), arm.condition, arm.body, label)
        self.beyond_editions("`for` loops", keyword.span)
        if self.token.kind == "(" and self.peek().text in ("let", "int"):
            span = self.token.span
            self.skip_brackets()
            advice = "write `for i in 0..n { … }`, or a `while` loop"
            self.fail(Diagnostic("`for` goes over an iterator, unlike C's", span, help=advice))
        pattern = self.pattern()
        self.expect("in")
        iterable = self.nested("condition", allows_struct=False)
        body = self._inner_block()
        return tree.For(self.since(start), pattern, iterable, body, label)

    def _if(self) -> tree.If:
        start = self.last
        arms = [self._arm()]
        otherwise = None
        while otherwise is None and self.accept("else"):
            if self.accept("if"):
                arms.append(self._arm())
            else:
                otherwise = self._inner_block()
        return tree.If(self.since(start), arms, otherwise)

    def _arm(self) -> tree.Arm:
        start = self.last
        condition = self.nested("condition", allows_struct=False)
        body = self._inner_block()
        if not condition.parenthesized and not isinstance(condition, tree.TupleLiteral):
            what = "a condition without parentheses around it"
            self.report.not_in(2025, condition.span, what, "write `if (…)` and `while (…)`")
        return tree.Arm(self.since(start), condition, body)

    def _match(self) -> tree.Match:
        start = self.last
        self.beyond_editions("`match`", start)
        scrutinee = self.nested("condition", allows_struct=False)
        opener = self.expect("{")
        outer, self.allows_struct = self.allows_struct, True
        arms = []
        while not self.accept("}"):
            is_compiled = self.annotations().is_compiled
            pattern = self.pattern()
            guard = self.nested("condition") if self.accept("if") else None
            self.expect("=>", "an arm is written `pattern => value,`")
            body, ends_itself = self.inside("arm", self._statement_expression)
            if is_compiled:
                arms.append(tree.MatchArm(self.since(pattern.span), pattern, guard, body))
            if not self.accept(",") and not ends_itself and self.token.kind != "}":
                self.unclosed(opener, "`,` or `}`")
        self.allows_struct = outer
        return tree.Match(self.since(start), scrutinee, arms)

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
        if self.token.kind in ITEM_STARTERS:
            self.report.not_in(2026, self.token.span, "items inside blocks")
            annotations = self.annotations(of_item=True)
            if self.token.kind in ITEM_STARTERS or annotations.derives:
                block.items += self.inside("item", lambda: self.item(annotations))
                return
            if not annotations.is_compiled:
                block = tree.Block(block.span, [], [], None)
        if self.token.kind == "let":
            block.statements.append(self._let())
        elif self.token.kind != "}" and not self.accept(";"):
            self._expression_statement(block)

    def _statement_expression(self) -> tuple[Expr, bool]:
        """An expression, and whether it is a block that needs nothing after it."""
        if self.token.kind not in BLOCK_STARTERS:
            return self.expression(), False
        expr = self.block_like()
        if self.token.kind in (".", "?"):
            return self.expression(left=self.postfix(expr)), False
        return expr, True

    def _expression_statement(self, block: tree.Block) -> None:
        expr, ends_itself = self._statement_expression()
        if self.token.kind == "}":
            block.tail = expr
            return
        if type(expr) is tree.Macro and self.tokens[self.position - 1].kind == "}":
            ends_itself = True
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
        pattern = self.pattern()
        annotation = self.type() if self.accept(":") else None
        if annotation is None and self.report.edition:
            name = pattern.name if isinstance(pattern, tree.NamePattern) else "_"
            self.report.not_in(2025, pattern.span, "`let` without a type", f"write `let {name}: T`")
        value = self.expression() if self.accept("=") else None
        otherwise = None
        if value and self.accept_beyond_editions("else", "`let … else`"):
            otherwise = self._inner_block()
        self._semicolon()
        if value is None:
            self.report.not_in(2026, self.since(start), "`let` without an initialiser")
        return tree.Let(self.since(start), pattern, annotation, value, otherwise)
