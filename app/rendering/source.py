"""The source as lines of HTML, for a place that has no editor."""

from collections.abc import Sequence

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String

from app.rendering.markup import is_label
from app.rendering.state import State
from app.service.compiled import Compiled
from compiler.frontend.languages import LANGUAGES, is_assembly
from compiler.support.options import LanguageName
from compiler.support.source import clean_source
from compiler.trace.rows import Row

_LONGEST_BETWEEN = 200  # characters: a generated program may be one line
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


def source_to_interleave(compiled: Compiled, state: State) -> str:
    """Empty unless the state asks for it. Assembly is its own source, so it has none."""
    wanted = state.get("interleave") == "1" and not is_assembly(compiled.manifest.language)
    return clean_source(compiled.request.source) if wanted else ""


def lines_between(rows: Sequence[Row], source: str) -> dict[int, Markup]:
    """The source line to show above a row, by the row's index, wherever the line changes."""
    lines, found, last = source.split("\n") if source else [], {}, 0
    for index, row in enumerate(rows):
        if row.span and not is_label(row) and last != row.span.line <= len(lines):
            last = row.span.line
            text = lines[last - 1].strip()
            text = text[:_LONGEST_BETWEEN] + "…" * (len(text) > _LONGEST_BETWEEN)
            found[index] = Markup("<div class=source-line><b>{}</b>{}</div>").format(last, text)
    return found


def source_lines(source: str, language: LanguageName) -> list[Markup]:
    known = LANGUAGES.get(language)  # a link can outlive a plugin's language
    lexer = get_lexer_by_name(known.highlighting.lexer if known else "text", stripnl=False)
    if known and known.size_limit == "dump_bytes" and len(source) > _LONGEST_LOG:
        shown = source[:_LONGEST_LOG].rpartition("\n")[0]
        left_out = source.count("\n", len(shown) + 1)
        source = f"{shown}\n; The log has {left_out:,} more lines, which this file leaves out.\n"
    return highlighted_lines(source, lexer)


def highlighted_lines(source: str, lexer: Lexer) -> list[Markup]:
    lines: list[list[str]] = [[]]
    for kind, text in lexer.get_tokens(source):
        name = next((name for family, name in _CLASSES if kind in family), None)
        for number, piece in enumerate(text.split("\n")):
            if number:
                lines.append([])
            lines[-1].append(f"<i class={name}>{escape(piece)}</i>" if name else escape(piece))
    return [Markup("".join(line)) for line in lines[:-1]]
