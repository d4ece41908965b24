"""The arguments of the macros that Rx has. `desugar` gives them their meaning."""

import difflib

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.expressions import ExpressionParser
from compiler.frontend.rx.tree import Expr
from compiler.support.diagnostics import Diagnostic

MACROS = frozenset(
    """print println eprint eprintln format format_args write writeln dbg panic unreachable todo
    unimplemented assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne vec
    matches concat stringify line column""".split()  # noqa: SIM905
)


class MacroParser(ExpressionParser):
    def macro(self, path: tree.Path) -> Expr:
        name = tree.Name(path.span.to(self.token.span), path.name)
        self.check_macro(name)
        self.advance()
        start = self.position
        texts: list[str] = []
        args: list[Expr]
        if name.text == "vec":
            args = [self.array()]
        elif name.text == "matches":
            args = [self._matches()]
        elif name.text == "stringify":
            self.skip_brackets()
            args = [tree.StrLiteral(self.since(name.span), self.text_since(start)[1:-1].strip())]
        else:
            args = self.separated(self.advance(), lambda: self._macro_argument(texts))
        return tree.Macro(self.since(name.span), name, args, texts)

    def check_macro(self, name: tree.Name) -> None:
        if name.text == "macro_rules":
            self.refuse("`macro_rules!`", name.span)
        self.beyond_editions("macros", name.span)
        if name.text not in MACROS:
            near = difflib.get_close_matches(name.text, sorted(MACROS), 1, 0.75)
            advice = f"did you mean `{near[0]}!`?" if near else "write a function"
            self.fail(Diagnostic(f"Rx has no macro `{name.text}!`", name.span, help=advice))

    def _macro_argument(self, texts: list[str]) -> Expr:
        start = self.position
        if self.token.kind == "name" and self.peek().kind == "=":
            name = self.name()
            self.advance()
            value = self.argument()
            argument: Expr = tree.NamedArgument(self.since(name.span), name, value)
        else:
            argument = self.argument()
        texts.append(self.text_since(start))
        return argument

    def _matches(self) -> tree.Match:
        opener = self.advance()
        scrutinee = self.argument()
        self.expect(",", "write `matches!(value, pattern)`")
        pattern = self.pattern()
        guard = self.argument() if self.accept("if") else None
        span = self.since(pattern.span)
        self.accept(",")
        self.close(opener)
        arm = tree.MatchArm(span, pattern, guard, tree.BoolLiteral(span, True))
        return tree.Match(self.since(opener.span), scrutinee, [arm], "matches!")
