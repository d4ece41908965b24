"""The manual's pages, its contents and its search."""

from typing import NamedTuple

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, Response

from app.errors import NotFoundError
from app.manual.pages import Page, Section, pages
from app.rendering.templating import render
from app.web.parts import settings_of

router = APIRouter(include_in_schema=False)

_OPENING = "guide/tour"
# The other pages follow these, by folder.
_CHAPTERS = {
    "The page": ("tour", "tabs", "debugger", "teaching"),
    "Languages": ("rx", "c", "ir", "assembly", "dumps"),
}
_FOLDERS = {"guide": "Tools and reference", "internals": "Internals"}
_MOST_WORDS = 20
_MOST_FOUND = 40
_EXCERPT = 200  # characters


class _Found(NamedTuple):
    page: Page
    section: Section
    excerpt: str


@router.get("/manual")
@router.get("/manual/{name:path}")
def manual(request: Request, name: str = "", q: str = "") -> Response:
    page = pages().get(name or _OPENING)
    if page is None:
        raise NotFoundError("The manual has no such page.")
    words = q.lower().split()[:_MOST_WORDS]
    html = render(
        "manual.html",
        base=f"{settings_of(request).root_path}/",
        chapters=_chapters(),
        page=None if words else page,
        query=q,
        found=_search(words) if words else [],
    )
    return HTMLResponse(html)


def _chapters() -> dict[str, list[Page]]:
    left = dict(pages())
    chapters = {
        title: [left.pop(f"guide/{name}") for name in names] for title, names in _CHAPTERS.items()
    }
    for page in left.values():
        chapters.setdefault(_FOLDERS[page.name.partition("/")[0]], []).append(page)
    return chapters


def _search(words: list[str]) -> list[_Found]:
    """The sections that have every word; first those with the most of them in their heading."""
    found = []
    for page in pages().values():
        for section in page.sections:
            text = section.text
            if all(word in f"{page.title} {section.title} {text}".lower() for word in words):
                start = text.rfind(" ", 0, max(text.lower().find(words[0]) - _EXCERPT // 4, 0)) + 1
                end = start + _EXCERPT
                excerpt = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
                found.append(_Found(page, section, excerpt))
    found.sort(key=lambda each: -sum(word in each.section.title.lower() for word in words))
    return found[:_MOST_FOUND]
