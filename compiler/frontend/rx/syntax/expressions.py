"""Expressions and types: a Pratt parser, with one loop for all postfix forms.

`expression(power)` reads an operand, then every operator that binds tighter than `power`.
"""

from abc import ABC, abstractmethod

from compiler.frontend.rx import tree
from compiler.frontend.rx.absent import absent_macro
from compiler.frontend.rx.syntax.cursor import Cursor
from compiler.frontend.rx.tree import Expr, TypeSyntax
from compiler.frontend.rx.types import DIALECT_INTEGERS, INTEGERS
from compiler.support.diagnostics import Diagnostic

_LEVELS = (
    "= += -= *= /= %= &= |= ^= <<= >>=",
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
_POWER = {op: power for power, level in enumerate(_LEVELS, 1) for op in level.split()}
_ASSIGNMENT, _COMPARISON = _POWER["="], _POWER["=="]
_PRIMITIVES = frozenset({*INTEGERS, *DIALECT_INTEGERS, "bool", "char"})
_ENDS_OPERAND = frozenset({";", "}", ")", "]", ",", "end", "as"})
_ABSENT_OPERAND_STARTERS = {"|": "closures", "||": "closures", "lifetime": "loop labels"}
_ABSENT_TYPE_STARTERS = {
    "fn": "function values",
    "impl": "traits",
    "*": "raw pointers",
    "_": "`_` in types",
    "!": "`!` type",
}


class ExpressionParser(Cursor, ABC):
    # In `if x { … }` the brace opens the body, so a bare struct literal cannot stand there.
    allows_struct = True

    @abstractmethod
    def block_like(self) -> Expr:
        """A block, `if`, `while` or `loop`."""

    def expression(self, power: int = 0, left: Expr | None = None) -> Expr:
        start = left.span if left else self.token.span
        left = left or self._prefix()
        compared = False
        while (binds := _POWER.get(self.token.kind, 0)) > power:
            op = self.advance()
            if op.kind == "as":
                to = self._cast_type()
                left = tree.Cast(self.since(start), left, to)
            elif binds == _ASSIGNMENT:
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

    def nested(self, level: str, allows_struct: bool = True) -> Expr:
        outer, self.allows_struct = self.allows_struct, allows_struct
        expr = self.inside(level, self.expression)
        self.allows_struct = outer
        return expr

    def _argument(self) -> Expr:
        return self.nested("call")

    def _prefix(self) -> Expr:
        kind, start = self.token.kind, self.token.span
        if kind not in ("-", "!", "*", "&", "&&"):
            return self.postfix(self._primary())
        self.accept_first(kind[0])
        mutable = kind[0] == "&" and self.accept("mut")
        operand = self.inside("prefix", self._prefix)
        span = self.since(start)
        if kind == "*":
            return tree.Deref(span, operand)
        if kind[0] == "&":
            return tree.Borrow(span, mutable, operand)
        if kind == "-" and isinstance(operand, tree.IntLiteral) and not operand.negated:
            return tree.IntLiteral(span, -operand.value, operand.suffix, negated=True)
        return tree.Unary(span, kind, operand)

    def postfix(self, expr: Expr) -> Expr:
        start = expr.span
        while (kind := self.token.kind) in (".", "(", "["):
            opener = self.advance()
            if kind == "(":
                args = self.separated(opener, self._argument)
                expr = tree.Call(self.since(start), expr, args)
            elif kind == "[":
                index = self.nested("[")
                self.close(opener)
                expr = tree.Index(self.since(start), expr, index)
            else:
                expr = self._member(expr)
        return expr

    def _member(self, base: Expr) -> Expr:
        if self.token.kind == "integer":
            self.refuse("tuples")
        name = self.name("a field or method name")
        if self.token.kind not in ("(", "::"):
            return tree.Field(self.since(base.span), base, name)
        arguments = self._type_arguments() if self.accept("::") else []
        args = self.separated(self.expect("("), self._argument)
        return tree.MethodCall(self.since(base.span), base, name, arguments, args)

    def _primary(self) -> Expr:
        token = self.token
        match token.kind:
            case "name" | "self" | "Self":
                return self._path_or_struct()
            case "integer":
                return tree.IntLiteral(self.advance().span, token.number, token.content)
            case "(":
                return self._parenthesized()
            case "true" | "false":
                return tree.BoolLiteral(self.advance().span, token.kind == "true")
            case "string":
                return tree.StrLiteral(self.advance().span, token.content)
            case "character":
                return tree.CharLiteral(self.advance().span, token.content[:1] or " ")
            case "[":
                return self._array()
            case "{" | "if" | "while" | "loop":
                return self.block_like()
            case "break" | "continue" | "return":
                return self._jump()
            case "_":
                self.fail(Diagnostic("`_` is not a value", token.span))
            case kind if kind in _ABSENT_OPERAND_STARTERS:
                self.refuse(_ABSENT_OPERAND_STARTERS[kind])
        self.unexpected("an expression")

    def _parenthesized(self) -> Expr:
        opener = self.advance()
        if self.accept(")"):
            return tree.UnitLiteral(self.since(opener.span))
        expr = self.nested("(")
        if self.token.kind == ",":
            self.refuse("tuples", opener.span.to(self.token.span))
        self.close(opener)
        expr.span, expr.parenthesized = self.since(opener.span), True
        return expr

    def _array(self) -> Expr:
        opener = self.advance()
        elements = [] if self.token.kind == "]" else [self.nested("[")]
        if elements and self.accept(";"):
            length = self.nested("[")
            self.close(opener)
            return tree.ArrayRepeat(self.since(opener.span), elements[0], length)
        if not self.accept(",") and self.token.kind != "]":
            self.unclosed(opener, "`,`, `;` or `]`")
        elements += self.separated(opener, lambda: self.nested("["))
        return tree.ArrayLiteral(self.since(opener.span), elements)

    def _jump(self) -> Expr:
        keyword = self.advance()
        if self.token.kind == "lifetime":
            self.refuse("loop labels")
        if keyword.kind == "continue":
            return tree.Continue(keyword.span)
        kind = self.token.kind
        is_bare = kind in _ENDS_OPERAND or (kind == "{" and not self.allows_struct)
        value = None if is_bare else self.nested("jump", self.allows_struct)
        node = tree.Break if keyword.kind == "break" else tree.Return
        return node(self.since(keyword.span), value)

    def _path_or_struct(self) -> Expr:
        first = self.advance()
        path = tree.Path(first.span, None, first.text)
        while self.accept("::"):
            if self.token.kind == "<" and not path.arguments:
                path.arguments = self._type_arguments()
            elif path.owner:
                self.refuse("modules", self.since(first.span))
            else:
                owner = tree.NamedType(path.span, path.name, path.arguments)
                path = tree.Path(first.span, owner, self.name().text)
            path.span = self.since(first.span)
        if self.token.kind == "!" and self.peek().kind in ("(", "[", "{"):
            self.fail(absent_macro(path.name, first.span.to(self.token.span)))
        if self.token.kind != "{" or not self._opens_fields():
            return path
        if path.owner:
            self.refuse("enum variants with data or explicit values", path.span)
        if not self.allows_struct:
            message = "a struct literal in a condition needs parentheses around it"
            self.report.error(path.span, message)
        fields = self.separated(self.advance(), self._field_init)
        name = tree.NamedType(path.span, path.name, path.arguments)
        return tree.StructLiteral(self.since(first.span), name, fields)

    def _opens_fields(self) -> bool:
        """False for `x { let …`, so that the error names what is missing before the block."""
        if self.allows_struct:
            return self.peek().kind in ("name", "}", "..", "integer")
        # No block starts with `name:`, so that is a struct literal even where none may stand.
        return self.peek().kind == "name" and self.peek(2).kind == ":"

    def _field_init(self) -> tree.FieldInit:
        if self.token.kind == "..":
            self.refuse("struct update syntax")
        name = self.name("a field name")
        if self.token.kind in (",", "}"):
            self.report.not_in(2026, name.span, "field shorthand", f"write `{name.text}: …`")
            return tree.FieldInit(name.span, name, tree.Path(name.span, None, name.text))
        self.expect(":")
        value = self.nested("field")
        return tree.FieldInit(self.since(name.span), name, value)

    def type(self) -> TypeSyntax:
        token = self.token
        if token.kind in ("name", "Self"):
            return self._named_type()
        if token.kind in _ABSENT_TYPE_STARTERS:
            self.refuse(_ABSENT_TYPE_STARTERS[token.kind])
        if self.accept_first("&"):
            self.accept("lifetime")
            mutable = self.accept("mut")
            inner = self._inner_type()
            return tree.RefType(self.since(token.span), mutable, inner)
        if self.accept("["):
            inner = self._inner_type()
            if self.token.kind == "]":
                self.refuse("slices", token.span.to(self.token.span))
            self.expect(";", "an array type is written `[T; N]`")
            length = self.nested("[")
            self.close(token)
            return tree.ArrayType(self.since(token.span), inner, length)
        if not self.accept("("):
            self.unexpected("a type")
        if self.accept(")"):
            return tree.UnitType(self.since(token.span))
        inner = self._inner_type()
        if self.token.kind == ",":
            self.refuse("tuples", token.span.to(self.token.span))
        self.close(token)
        return inner

    def _inner_type(self) -> TypeSyntax:
        return self.inside("type", self.type)

    def _named_type(self) -> TypeSyntax:
        name = self.advance()
        if self.accept("::") and self.token.kind != "<":
            self.refuse("modules", self.since(name.span))
        arguments = self._type_arguments() if self.token.kind == "<" else []
        return tree.NamedType(self.since(name.span), name.text, arguments)

    def _cast_type(self) -> TypeSyntax:
        if self.token.text not in _PRIMITIVES:
            return self.type()
        name = self.advance()
        if self.token.kind in ("<", "<<"):
            what = f"`{self.token.kind}` right after a cast"
            self.report.not_in(2026, self.token.span, what, "put the cast in parentheses")
        return tree.NamedType(name.span, name.text)

    def _type_arguments(self) -> list[TypeSyntax | Expr]:
        """`<…>`, without its lifetimes. A number or `{ … }` is a constant; a name may be one."""
        self.expect("<")
        arguments: list[TypeSyntax | Expr] = []
        while not self.accept_first(">"):
            if self.token.kind == "integer":
                arguments.append(self._primary())
            elif self.token.kind == "{":
                opener = self.advance()
                arguments.append(self.nested("["))
                self.close(opener)
            elif not self.accept("lifetime"):
                arguments.append(self._inner_type())
            if not self.accept(",") and self.token.kind[0] != ">":
                self.unexpected("`,` or `>`")
        return arguments
