"""What each macro stands for. Its arguments are desugared already."""

from collections.abc import Callable

from compiler.frontend.rx import tree
from compiler.frontend.rx.desugar.build import Builder
from compiler.frontend.rx.desugar.formatting import STDERR, STDOUT, Format
from compiler.frontend.rx.report import counted
from compiler.frontend.rx.tree import Expr, Macro
from compiler.support.diagnostics import Diagnostic, SourceError

_PANICS = {
    "panic": "explicit panic",
    "unreachable": "internal error: entered unreachable code",
    "todo": "not yet implemented",
    "unimplemented": "not implemented",
}


def expand(macro: Macro) -> tuple[Expr, str]:
    """The expansion, and what it is in words. Raises `SourceError` if the arguments are wrong."""
    expander, words = _EXPANDERS[macro.name.text.removeprefix("debug_")]
    return expander(macro, Builder(macro.span)), words


def _format_of(macro: Macro, first: int, before: str = "") -> Format:
    after = "\n" * macro.name.text.endswith("ln")
    if not after:
        _operands(macro, first + 1, before_format=False)
    return Format(macro.span, macro.args[first:], macro.texts[first:], before, after)


def _operands(macro: Macro, count: int, *, before_format: bool = True) -> list[Expr]:
    if len(macro.args) < count:
        message = f"`{macro.name.text}!` needs at least {counted(count, 'argument')}"
        raise SourceError(Diagnostic(message, macro.span))
    return [_unnamed(arg) for arg in macro.args[:count]] if before_format else []


def _unnamed(arg: Expr) -> Expr:
    if isinstance(arg, tree.NamedArgument):
        message = "only the arguments of a format string can have names"
        raise SourceError(Diagnostic(message, arg.span, help="`==` compares"))
    return arg


def _print(macro: Macro, new: Builder) -> Expr:
    return _format_of(macro, 0).to_stream(STDERR if macro.name.text[0] == "e" else STDOUT)


def _format(macro: Macro, new: Builder) -> Expr:
    text = _string(_format_of(macro, 0))
    return text if macro.name.text == "format" else new.call("fmt::arguments", text)


def _string(text: Format) -> Expr:
    if constant := text.constant:
        return text.new.call("intrinsics::string_from", constant)
    return text.collected_by("intrinsics::string_take")


def _write(macro: Macro, new: Builder) -> Expr:
    [target] = _operands(macro, 1)
    text = _format_of(macro, 1)
    steps = [
        new.let("$out", Builder(target.span).method(target, "__begin_write")),
        *text.arguments(),
        new.let("$sink", new.method(new.path("$out"), "__sink")),
        *text.writes(lambda: new.path("$sink")),
    ]
    return new.block(steps, new.method(new.path("$out"), "__end_write"))


def _panic(macro: Macro, new: Builder) -> Expr:
    usual = _PANICS[macro.name.text]
    if not macro.args:
        return new.call("intrinsics::panic_str", new.text(usual))
    return _panic_with(_format_of(macro, 0, "" if macro.name.text == "panic" else f"{usual}: "))


def _panic_with(text: Format) -> Expr:
    if constant := text.constant:
        return text.new.call("intrinsics::panic_str", constant)
    return text.collected_by("intrinsics::panic")


def _assert(macro: Macro, new: Builder) -> Expr:
    [condition] = _operands(macro, 1)
    if len(macro.args) > 1:
        return new.unless(condition, _panic_with(_format_of(macro, 1)))
    message = new.text(f"assertion failed: {macro.texts[0]}")
    return new.unless(condition, new.call("intrinsics::panic_str", message))


def _assert_comparison(macro: Macro, new: Builder) -> Expr:
    left, right = _operands(macro, 2)
    op = "==" if macro.name.text.endswith("eq") else "!="
    message = f"assertion `left {op} right` failed"
    heading: Expr = new.text(message)
    if len(macro.args) > 2:
        heading = new.borrow(_string(_format_of(macro, 2, f"{message}: ")))
    first, second = Builder(left.span), Builder(right.span)
    holds = tree.Binary(
        macro.span,
        op,
        tree.Deref(left.span, first.path("$left")),
        tree.Deref(right.span, second.path("$right")),
    )
    failure = new.call("fmt::assertion_failed", heading, first.path("$left"), second.path("$right"))
    steps = [first.let("$left", first.borrow(left)), second.let("$right", second.borrow(right))]
    return new.block([*steps], new.unless(holds, failure))


def _dbg(macro: Macro, new: Builder) -> Expr:
    place = f"[{macro.span.line}:{macro.span.column}]"
    if not macro.args:
        return new.call("fmt::put", new.number(STDERR), new.text(f"{place}\n"))
    shown: list[Expr] = [
        Builder(arg.span).call("fmt::dbg", new.text(f"{place} {text} = "), _unnamed(arg))
        for arg, text in zip(macro.args, macro.texts, strict=True)
    ]
    return shown[0] if len(shown) == 1 else tree.TupleLiteral(macro.span, shown)


def _vec(macro: Macro, new: Builder) -> Expr:
    match array := macro.args[0]:
        case tree.ArrayRepeat():
            return new.call("vec::from_elem", array.element, array.length)
        case tree.ArrayLiteral(elements=[]):
            return new.call("vec::Vec::new")
    return new.call("vec::from_array", array)


def _matches(macro: Macro, new: Builder) -> Expr:
    [test] = macro.args
    assert isinstance(test, tree.Match)
    otherwise = tree.MatchArm(macro.span, new.wild(), None, tree.BoolLiteral(macro.span, False))
    return tree.Match(macro.span, test.scrutinee, [*test.arms, otherwise], test.origin)


def _concat(macro: Macro, new: Builder) -> Expr:
    parts = []
    for arg in macro.args:
        match arg:
            case tree.StrLiteral() | tree.CharLiteral() | tree.IntLiteral():
                parts.append(str(arg.value))
            case tree.BoolLiteral():
                parts.append(str(arg.value).lower())
            case tree.FloatLiteral():
                parts.append(arg.digits)
            case _:
                raise SourceError(Diagnostic("`concat!` takes only literals", arg.span))
    return new.text("".join(parts))


def _position(macro: Macro, new: Builder) -> Expr:
    line, column, _, _ = macro.span
    return tree.IntLiteral(macro.span, line if macro.name.text == "line" else column, "u32")


_PIECES = "a call for each piece of its format string, which is read now and not at run time"
_EXPANDERS: dict[str, tuple[Callable[[Macro, Builder], Expr], str]] = {
    **dict.fromkeys(("print", "println", "eprint", "eprintln"), (_print, _PIECES)),
    **dict.fromkeys(("format", "format_args"), (_format, f"a `String`, made by {_PIECES}")),
    **dict.fromkeys(("write", "writeln"), (_write, _PIECES)),
    **dict.fromkeys(_PANICS, (_panic, "a call that stops the program with a message")),
    "assert": (_assert, "an `if` that panics when the condition is false"),
    **dict.fromkeys(
        ("assert_eq", "assert_ne"),
        (_assert_comparison, "an `if` that compares both values, and may panic showing them"),
    ),
    "dbg": (_dbg, "a call that prints the value to standard error, and returns it"),
    "vec": (_vec, "a call that makes a `Vec`"),
    "matches": (_matches, "a `match` whose arms give `true` and `false`"),
    **dict.fromkeys(("concat", "stringify"), (_concat, "a string literal")),
    **dict.fromkeys(("line", "column"), (_position, "a number")),
}
