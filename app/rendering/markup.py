"""Rows as HTML: highlighted, and with the attributes that tie them into the page's selection."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from html import escape
from typing import Literal

from markupsafe import Markup

from app.rendering.names import symbol_html, unescaped, with_readable_symbols
from compiler.support.options import Options, TargetName
from compiler.support.processor import processor_of
from compiler.targets import TARGETS
from compiler.tools.explain import OPCODES
from compiler.tools.explain.registers import UNLISTED, spellings
from compiler.trace.manifest import Form
from compiler.trace.rows import BlockRows, Listing, Row

Syntax = Literal["ir", "tree", "asm"] | TargetName  # "asm" is that of none of our targets
Token = tuple[str, str]  # a class of static/src/styles/code.css or "", and the text

HEADER_ID = -1
_LONGEST_ROW = 2000  # a switch or a constant can fill megabytes
_LONGEST_KEPT = 400  # characters: the caches count entries, so each must be small

_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_REST = r"|(?P<word>[\w.$]+)|\s+|."
_MACHINE = (
    r"(?P<c>(?:#|;|//) .*)|(?P<l>\.L[\w.$]+|%bb\.[\w.]+)|(?P<t>%(?:pcrel_)?(?:hi|lo)\b)"
    rf"|(?P<v>%{_NAME}|\$[a-z]\w*)|(?P<g>@{_NAME})|(?P<n>\$?-?(?:\d+(?:\.\d+)?e[-+]\d+|\d+\.\d+|\d\w*))"
    r"|(?P<k>\b(?:[xy]mm|[dq])?word ptr|byte ptr)"
)
_FACT = rf', !(?:{"|".join(OPCODES["facts"])}) !\{{(?:!"[^"]*"(?:, )?)*\}}'
_PATTERNS: dict[Syntax, re.Pattern[str]] = {
    "ir": re.compile(
        rf"(?P<f>{_FACT})|"
        rf'(?P<c>;.*|, align \d+|, ![\w.]+ !\d+)|(?P<s>c?"[^"]*")|(?P<g>@{_NAME})'
        rf"|(?P<l>(?<=label )%{_NAME}|(?<=, )%{_NAME}(?= \](?:,|$)))|(?P<v>%{_NAME})"
        r"|(?P<n>-?\d[\w.+]*|(?:true|false|null|undef|poison|zeroinitializer)\b)"
        r"|(?P<t>(?:i\d+|ptr|void|float|double|label)\b)" + _REST
    ),
    "tree": re.compile(r'(?P<s>"(?:\\.|[^"\\])*")|(?P<n>\d\w*)' + _REST),
}
_ASSEMBLY = re.compile(_MACHINE + _REST)  # one pattern serves every target


def syntax_of(form: Form, options: Options) -> Syntax:
    if form == "ir":
        return "ir"
    if form in ("tokens", "tree"):
        return "tree"
    return options.target if processor_of(options).target else "asm"


def label_row(block: BlockRows) -> Row:
    return Row(block.id, f"{block.label}:", ":", span=block.span, origins=block.origins)


def lines_of(listing: Listing) -> list[Row]:
    """A function's header (without the directives above it), labels and instructions, as rows."""
    lines = [Row(HEADER_ID, listing.header.rpartition("\n")[2])] if listing.header else []
    for block in listing.blocks:
        if block.label:
            lines.append(label_row(block))
        lines += block.rows
    return lines


def is_label(row: Row) -> bool:
    return row.opcode == ":" and row.text.endswith(":")


def tokens(row: Row, syntax: Syntax) -> Iterator[Token]:
    if is_label(row):
        yield "l", row.text
        return
    opcode = row.opcode
    for match in _PATTERNS.get(syntax, _ASSEMBLY).finditer(row.text, 0, _LONGEST_ROW):
        kind, text = match.lastgroup or "", match[0]
        if kind == "word" and text == opcode:
            kind, opcode = "o", ""
        elif kind == "word":
            is_value = text in row.defs or text in row.uses
            kind = "v" if is_value else "r" if _spells_register(text, row, syntax) else ""
        yield kind, text
    if len(row.text) > _LONGEST_ROW:
        yield "c", f" … {len(row.text) - _LONGEST_ROW:,} more characters"


def _spells_register(word: str, row: Row, syntax: Syntax) -> bool:
    """As `eax` does in a row that uses `rax`. In any other row it is a symbol."""
    spelling = spellings(syntax).get(word) if syntax in TARGETS else None
    return spelling is not None and spelling.register in (*row.defs, *row.uses, *UNLISTED)


def highlight(row: Row, syntax: Syntax, marked: Collection[int] = ()) -> Markup:
    """`marked` holds the positions of the tokens that a diff found changed."""
    to_html = _token_html if len(row.text) > _LONGEST_KEPT else _kept_token_html
    parts = list(map(to_html, tokens(row, syntax)))
    for position in marked:
        parts[position] = f"<mark>{parts[position]}</mark>"
    return Markup("".join(parts).replace("</mark><mark>", ""))


def _token_html(token: Token) -> str:
    kind, text = token
    # The page finds a value by its text, and a string is data.
    if kind in ("v", "s"):
        html = escape(text)
    elif kind in ("", "l") and "$" in text and (name := unescaped(text)) != text:
        html = symbol_html(text, name)
    else:
        html = with_readable_symbols(escape(text))
    return f"<i class={kind}>{html}</i>" if kind else html


_kept_token_html = lru_cache(maxsize=16384)(_token_html)


def selectable(item: Row | BlockRows, function: str, *, by_span: bool = False) -> Markup:
    """The attributes that let an element stand for a row or a block, with a space before each.

    Tokens and syntax nodes go `by_span`, since their ids are not the IR's.
    """
    text = " data-span={}:{}:{}:{}".format(*item.span) if item.span else ""
    if by_span or item.id == HEADER_ID:
        return Markup(text)
    text += f" data-id={item.id}"
    if origins := [str(id_) for name, id_ in item.origins if name == function]:
        text += f' data-from="{" ".join(origins)}"'
    if isinstance(item, Row) and item.defs:
        text += f' data-def="{escape(" ".join(item.defs))}"'
    return Markup(text)


def row_html(
    row: Row,
    function: str,
    syntax: Syntax,
    classes: str = "",
    marked: frozenset[int] = frozenset(),
    inert: bool = False,
) -> Markup:
    """One line of a listing. Put it in an element of class `code` with `data-syntax`."""
    size = sum([len(row.text), len(function), *(len(name) for name, _ in row.origins)])
    to_html = _row_html if size > _LONGEST_KEPT else _kept_row_html
    return to_html(row, function, syntax, classes, marked, inert)


def _row_html(
    row: Row, function: str, syntax: Syntax, classes: str, marked: frozenset[int], inert: bool
) -> Markup:
    shape = "header" if row.id == HEADER_ID else "label" if is_label(row) else ""
    classes = " ".join(filter(None, ["row", shape, classes]))
    attributes = "" if inert else selectable(row, function, by_span=syntax == "tree")
    badge = "<span class=badge>does not verify</span>" if "offending" in classes else ""
    text = highlight(row, syntax, marked)
    return Markup(f'<div class="{classes}"{attributes}>{text}{badge}</div>')


_kept_row_html = lru_cache(maxsize=8192)(_row_html)
