"""The source as highlighted lines, for a file that has no editor."""

from markupsafe import Markup, escape
from pygments.lexers.asm import LlvmLexer
from pygments.lexers.rust import RustLexer
from pygments.token import Comment, Keyword, Name, Number, String

from compiler.support.options import LanguageName

# The first that matches names a class of static/src/styles/code.css.
_CLASSES = (
    (Comment, "c"),
    (Keyword.Type, "t"),
    (Keyword, "k"),
    (Number, "n"),
    (String, "s"),
    (Name.Function, "g"),
    (Name.Variable.Global, "g"),
    (Name.Label, "l"),
)


def source_lines(source: str, language: LanguageName) -> list[Markup]:
    lexer = (RustLexer if language == "rx" else LlvmLexer)(stripnl=False)
    lines: list[list[str]] = [[]]
    for kind, text in lexer.get_tokens(source):
        name = next((name for family, name in _CLASSES if kind in family), None)
        for number, piece in enumerate(text.split("\n")):
            if number:
                lines.append([])
            lines[-1].append(f"<i class={name}>{escape(piece)}</i>" if name else escape(piece))
    return [Markup("".join(line)) for line in lines[:-1]]
