"""Short ways to write syntax. All of it gets the span of the text that it stands for."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.tree import Expr, Pattern
from compiler.support.diagnostics import Span

Step = tree.Let | Expr


class Builder:
    def __init__(self, span: Span) -> None:
        self.span = span

    def name(self, text: str) -> tree.Name:
        return tree.Name(self.span, text)

    def path(self, *names: str) -> tree.Path:
        return tree.Path(self.span, [tree.Segment(self.span, name) for name in names])

    def std(self, path: str) -> tree.Path:
        return self.path(tree.STD, *path.split("::"))

    def type(self, path: tree.Path) -> tree.PathType:
        return tree.PathType(self.span, path)

    def call(self, function: str, *args: Expr) -> tree.Call:
        """Of a function in the library."""
        return tree.Call(self.span, self.std(function), list(args))

    def method(self, receiver: Expr, name: str, *args: Expr) -> tree.MethodCall:
        return tree.MethodCall(self.span, receiver, self.name(name), [], list(args))

    def struct(self, path: str, **fields: Expr) -> tree.StructLiteral:
        """Of a struct in the library."""
        inits = [tree.FieldInit(self.span, self.name(name), fields[name]) for name in fields]
        return tree.StructLiteral(self.span, self.std(path), inits)

    def borrow(self, place: Expr, mutable: bool = False) -> tree.Borrow:
        return tree.Borrow(self.span, mutable, place)

    def text(self, value: str) -> tree.StrLiteral:
        return tree.StrLiteral(self.span, value)

    def number(self, value: int) -> tree.IntLiteral:
        return tree.IntLiteral(self.span, value, "", value < 0)

    def unit(self) -> tree.TupleLiteral:
        return tree.TupleLiteral(self.span, [])

    def never(self) -> Expr:
        """Stands in for what was refused. It has any type, so no further error follows from it."""
        return tree.Loop(self.span, self.block([]))

    def bind(self, name: str, mutable: bool = False) -> tree.NamePattern:
        return tree.NamePattern(self.span, name, mutable)

    def wild(self) -> tree.WildPattern:
        return tree.WildPattern(self.span)

    def variant(self, path: str, *elements: Pattern) -> Pattern:
        """Of an enum in the library."""
        if not elements:
            return tree.PathPattern(self.span, self.std(path))
        return tree.TupleStructPattern(self.span, self.std(path), list(elements))

    def let(self, name: str, value: Expr, mutable: bool = False) -> tree.Let:
        return tree.Let(self.span, self.bind(name, mutable), None, value)

    def block(self, steps: list[Step], tail: Expr | None = None) -> tree.Block:
        statements = [
            step if isinstance(step, tree.Let) else tree.Statement(step.span, step, True)
            for step in steps
        ]
        return tree.Block(self.span, [], statements, tail)

    def unless(self, condition: Expr, body: Expr) -> tree.If:
        fails = tree.Unary(condition.span, "!", condition)
        return tree.If(self.span, [tree.Arm(self.span, fails, self.block([body]))], None)

    def match(self, scrutinee: Expr, origin: str, *arms: tuple[Pattern, Expr]) -> tree.Match:
        built = [tree.MatchArm(pattern.span, pattern, None, body) for pattern, body in arms]
        return tree.Match(self.span, scrutinee, built, origin)
