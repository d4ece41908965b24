"""The editor is highlighted by the rules in each language's record."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.support import live_server

PLUGIN = Path(__file__).parents[1] / "app" / "tally.py"
PROGRAMS = {  # each with its keywords and its comment
    "Tally marks": ("# sums\ntally 12\n", ["tally"], "# sums"),
    "Rx": ("/* a /* b */ c */ fn main() { let a = 12; }", ["fn", "let"], "/* a /* b */ c */"),
    "C": ("/* a /* b */ int f() { if (12) return; }", ["if", "return"], "/* a /* b */"),
    "C++": ("// c\nclass A { int a = 12; };", ["class"], "// c"),
    "LLVM IR": ("; f\ndefine i32 @f() { ret i32 12 }", ["define", "ret"], "; f"),
}


def test_the_editor_follows_the_language(visitor, tmp_path):
    with live_server(tmp_path, plugins=(PLUGIN,)) as url:
        explorer = visitor(url).open()
        page = explorer.page
        for title, (source, keywords, comment) in PROGRAMS.items():
            explorer.paste(source)
            expect(page.locator("#language")).to_have_text(title)
            expect(page.locator(".cm-content .k")).to_have_text(keywords)
            # A warning's underline may cut a comment into pieces.
            assert "".join(page.locator(".cm-content .c").all_inner_texts()) == comment
            expect(page.locator(".cm-content .n")).to_have_text("12")
        page.goto("about:blank")  # or the page would report that its server has gone
