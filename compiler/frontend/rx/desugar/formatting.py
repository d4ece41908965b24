"""Turns a format string and its arguments into one call for each piece.

Nothing reads the format string at run time. `println!("{} of {n:3}", f(x))` becomes

    let $0 = &f(x);
    Display::__write($0, 1);
    fmt::put(1, " of ");
    Display::fmt(&n, &mut fmt::styled(1, 0, 3, -1));
    fmt::put(1, "\\n");

where 1 is the sink: standard output.
"""

from collections.abc import Callable

from compiler.frontend.rx import tree
from compiler.frontend.rx.desugar.build import Builder, Step
from compiler.frontend.rx.desugar.template import Argument, Placeholder, read_template
from compiler.frontend.rx.report import counted
from compiler.frontend.rx.tree import Expr
from compiler.support.diagnostics import Diagnostic, SourceError, Span

STDOUT, STDERR, SCRATCH = 1, 2, 3


class Format:
    """Raises `SourceError` if the format string and the arguments do not fit each other."""

    def __init__(
        self, span: Span, args: list[Expr], texts: list[str], before: str = "", after: str = ""
    ) -> None:
        self.new = Builder(span)
        template, *self.args = args or [self.new.text("")]
        if not isinstance(template, tree.StrLiteral):
            advice = 'put a format string first: `"{}", value`'
            message = "the format argument must be a string literal"
            raise SourceError(Diagnostic(message, template.span, help=advice))
        self.pieces = read_template(template.value, texts[0] if texts else "", template.span)
        self.pieces[0] = f"{before}{self.pieces[0]}"
        self.pieces[-1] = f"{self.pieces[-1]}{after}"
        self.positions: dict[int | str, int] = {}
        self._number_arguments()
        self._check_uses()

    @property
    def constant(self) -> Expr | None:
        """The whole text, if it has no placeholders."""
        return self.new.text(str(self.pieces[0])) if len(self.pieces) == 1 else None

    def _number_arguments(self) -> None:
        named = False
        for position, arg in enumerate(self.args):
            self.positions[position] = position
            if isinstance(arg, tree.NamedArgument):
                named, self.args[position] = True, arg.value
                if self.positions.setdefault(arg.name.text, position) != position:
                    message = f"there is an argument named `{arg.name.text}` already"
                    raise SourceError(Diagnostic(message, arg.name.span))
            elif named:
                message = "positional arguments cannot follow named arguments"
                raise SourceError(Diagnostic(message, arg.span))

    def _check_uses(self) -> None:
        used = set()
        for piece in self.pieces:
            if isinstance(piece, str):
                continue
            for part in (piece.value, piece.width, piece.precision):
                if isinstance(part, Argument) and part.key in self.positions:
                    used.add(self.positions[part.key])
                elif isinstance(part, Argument) and isinstance(part.key, int):
                    needed, given = counted(part.key + 1, "argument"), len(self.args)
                    message = f"the format string needs {needed}, but it is given {given}"
                    raise SourceError(Diagnostic(message, piece.span, label="this has no argument"))
        for position, arg in enumerate(self.args):
            if position not in used:
                advice = "add a `{}` for it to the format string"
                if any("%" in piece for piece in self.pieces if isinstance(piece, str)):
                    advice = "Rust has `{}` where `printf` has `%d` or `%s`"
                raise SourceError(Diagnostic("this argument is never used", arg.span, help=advice))

    def arguments(self) -> list[Step]:
        """Evaluates them all, which must happen before anything is written."""
        return [
            Builder(arg.span).let(f"${position}", tree.Borrow(arg.span, False, arg))
            for position, arg in enumerate(self.args)
            if not _is_inert(arg)
        ]

    def writes(self, sink: Callable[[], Expr]) -> list[Step]:
        new = self.new
        return [
            new.call("fmt::put", sink(), new.text(piece))
            if isinstance(piece, str)
            else self._write(piece, sink())
            for piece in self.pieces
            if piece
        ]

    def to_stream(self, stream: int) -> Expr:
        steps = self.arguments() + self.writes(lambda: self.new.number(stream))
        is_one_call = len(steps) == 1 and self.constant
        return steps[0] if is_one_call and isinstance(steps[0], Expr) else self.new.block(steps)

    def collected_by(self, function: str) -> Expr:
        """Writes to the scratch buffer, and gives the function the place where the text starts."""
        new = self.new
        mark = new.let("$mark", new.call("fmt::mark"))
        steps = [*self.arguments(), mark, *self.writes(lambda: new.number(SCRATCH))]
        return new.block(steps, new.call(function, new.path("$mark")))

    def _write(self, piece: Placeholder, sink: Expr) -> Expr:
        value = self._reference(piece.value, piece.span)
        new = Builder(value.span)
        if (piece.trait, piece.style, piece.width, piece.precision) == ("Display", 0, None, None):
            return new.call("fmt::Display::__write", value, sink)
        width = self._count(piece.width, 0, piece.span)
        precision = self._count(piece.precision, -1, piece.span)
        formatter = new.call("fmt::styled", sink, new.number(piece.style), width, precision)
        return new.call(f"fmt::{piece.trait}::fmt", value, new.borrow(formatter, mutable=True))

    def _count(self, count: Argument | int | None, absent: int, span: Span) -> Expr:
        if not isinstance(count, Argument):
            return Builder(span).number(absent if count is None else count)
        reference = self._reference(count, span)
        return Builder(reference.span).call("fmt::count", reference)

    def _reference(self, argument: Argument, span: Span) -> Expr:
        position = self.positions.get(argument.key)
        if position is None:  # `{name}` captures a variable
            return tree.Borrow(span, False, Builder(span).path(str(argument.key)))
        arg = self.args[position]
        new = Builder(arg.span)
        return new.borrow(arg) if _is_inert(arg) else new.path(f"${position}")


def _is_inert(expr: Expr) -> bool:
    """It does not matter when this is evaluated, or how often."""
    while isinstance(expr, tree.Field):
        expr = expr.base
    return isinstance(expr, tree.Path | tree.IntLiteral | tree.StrLiteral | tree.CharLiteral)
