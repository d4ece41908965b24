"""The source as highlighted lines, for a place that has no editor."""

from markupsafe import Markup, escape
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String

from compiler.frontend.languages import LANGUAGES
from compiler.support.options import LanguageName

_LONGEST_LOG = 1 << 18  # characters; its stages are all there, however long it is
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
    known = LANGUAGES.get(language)  # a link can outlive a plugin's language
    lexer = get_lexer_by_name(known.highlighting.lexer if known else "text", stripnl=False)
    if known and known.size_limit == "dump_bytes" and len(source) > _LONGEST_LOG:
        shown = source[:_LONGEST_LOG].rpartition("\n")[0]
        left_out = source.count("\n", len(shown) + 1)
        source = f"{shown}\n; The log has {left_out:,} more lines, which this file leaves out.\n"
    lines: list[list[str]] = [[]]
    for kind, text in lexer.get_tokens(source):
        name = next((name for family, name in _CLASSES if kind in family), None)
        for number, piece in enumerate(text.split("\n")):
            if number:
                lines.append([])
            lines[-1].append(f"<i class={name}>{escape(piece)}</i>" if name else escape(piece))
    return [Markup("".join(line)) for line in lines[:-1]]
