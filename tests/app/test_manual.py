"""The manual as the application serves it, and the links into it."""

import re
from html import unescape

import pytest

from app.manual.pages import pages
from app.rendering.registry import TABS
from compiler.frontend.languages import LANGUAGES
from tests.app.page.support import last_event
from tests.support import ROOT


def leads_somewhere(address):
    name, _, anchor = address.removeprefix("manual/").partition("#")
    return name in pages() and (not anchor or f' id="{anchor}"' in pages()[name].html)


def test_every_page_is_served_and_its_links_lead_somewhere(client):
    assert len(pages()) == len(list(ROOT.glob("docs/**/*.md")))
    contents = client.get("/manual/").text
    for name, page in pages().items():
        assert f'href="manual/{name}"' in contents
        assert page.html in client.get(f"/manual/{name}").text
        assert not re.search(r"<(img|script)|<\w+ style=", page.html), name
        for address in re.findall(r'<a href="(?!https://)([^"]*)"', page.html):
            assert leads_somewhere(address), (name, address)


def test_each_tab_language_and_template_names_a_part_that_exists():
    parts = [tab.manual for tab in TABS.values()]
    parts += [part for language in LANGUAGES.values() for _, part in language.manual]
    for path in ROOT.glob("templates/**/*.html"):
        parts += re.findall(r'ui\.manual\("([^"]+)"', path.read_text("utf-8"))
    assert [part for part in parts if not leads_somewhere(f"guide/{part}")] == []
    assert len({tab.group for tab in TABS.values()}) <= 7


@pytest.mark.parametrize(
    ("source", "state", "part"),
    [
        ("fn main() { let x: i32 = true; }", {}, "rx#the-language"),
        ("fn main() { std::thread::yield_now(); }", {}, "rx#what-is-absent"),
        ("fn main() { let f = || 1; }", {"edition": "2025"}, "rx#editions"),
        ("define i32 @f() { ret i32 %x }", {}, "ir#errors"),
        ("main:\n  frob a0\n", {"language": "asm"}, "assembly#what-it-takes"),
        ("fn main() {}", {"passes": "mem2rag"}, "cli#options-of-every-compiling-command"),
        ("fn main() {}", {"limit-source_bytes": "4"}, "deployment#limits"),
    ],
)
def test_an_error_links_to_its_part(client, source, state, part):
    event = last_event(client, source, **state)
    linked = event.get("manual") or re.search(r'manual/guide/([^"]+)', event["problems"])[1]
    assert linked == part
    assert leads_somewhere(f"guide/{part}")


def test_the_search_puts_headings_first_and_keeps_the_query_as_text(client):
    found = client.get("/manual/", params={"q": "Editions"}).text
    assert re.search(r'class="found"><a href="([^"]+)', found)[1] == "manual/guide/rx#editions"
    nothing = client.get("/manual/", params={"q": '"><b>nowhere'}).text
    assert "<b>" not in nothing
    assert 'No section has “"><b>nowhere”' in unescape(nothing)
    assert client.get("/manual/guide/nothing").status_code == 404
