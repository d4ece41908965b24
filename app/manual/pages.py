"""Each Markdown file of docs/ as HTML, with the anchors that GitHub would give its headings."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from pygments.lexers import find_lexer_class_by_name
from pygments.util import ClassNotFound

from app.rendering.source import highlighted_lines
from app.resources import DOCS


@dataclass
class Section:
    title: str
    anchor: str
    level: int
    words: list[str] = field(default_factory=list)  # its text, in pieces

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.words).split())


@dataclass(frozen=True)
class Page:
    name: str  # such as `guide/rx`
    html: Markup
    sections: list[Section]

    @property
    def title(self) -> str:
        return self.sections[0].title


def _highlight(code: str, language: str, _attributes: str) -> str:
    try:
        lexer = find_lexer_class_by_name(language)
    except ClassNotFound:
        return ""  # the library then leaves it plain
    return "\n".join(highlighted_lines(code, lexer(stripnl=False)))


_MARKDOWN = MarkdownIt("commonmark", {"highlight": _highlight}).enable("table")


@cache
def pages() -> dict[str, Page]:
    names = sorted(p.relative_to(DOCS).with_suffix("").as_posix() for p in DOCS.glob("*/*.md"))
    return {name: _read(name) for name in names}


def _read(name: str) -> Page:
    tokens = _MARKDOWN.parse((DOCS / f"{name}.md").read_text("utf-8"))
    sections: list[Section] = []
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = _plain(tokens[index + 1])
            sections.append(Section(title, _anchor(title, sections), int(token.tag[1])))
            token.attrSet("id", sections[-1].anchor)
        elif token.type in ("inline", "fence") and tokens[index - 1].type != "heading_open":
            sections[-1].words.append(_plain(token))
        if style := token.attrs.pop("style", None):  # the security policy forbids the attribute
            token.attrSet("class", str(style).removeprefix("text-align:"))
        for child in token.children or ():
            if child.type == "link_open":
                _point_into_manual(child, name)
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    # What may scroll sideways must be within the keyboard's reach.
    return Page(name, Markup(re.sub("<(pre|table)>", r'<\1 tabindex="0">', html)), sections)


def _plain(token: Token) -> str:
    parts = [child for child in token.children or [token] if child.type != "html_inline"]
    return "".join(" " if part.type == "softbreak" else part.content for part in parts)


def _anchor(title: str, earlier: list[Section]) -> str:
    repeats = sum(section.title == title for section in earlier)
    anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
    return f"{anchor}-{repeats}" if repeats else anchor


def _point_into_manual(link: Token, name: str) -> None:
    """A link to another file of the repository becomes plain text, as a wheel has no such file."""
    path, mark, anchor = str(link.attrs["href"]).partition("#")
    if "://" in path:
        return
    target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path)) if path else name
    if path and (target.startswith("..") or not target.endswith(".md")):
        del link.attrs["href"]
    else:
        link.attrSet("href", f"manual/{target.removesuffix('.md')}{mark}{anchor}")
