"""C and C++ on the page."""

from playwright.sync_api import expect

from tests.browser.test_sharing import share, visit

CPP = """\
#include <cstdlib>
long distance(long a, long b) {
    return std::labs(a - b) + std::div(a, b).quot;
}
"""


def test_the_language_and_flags_are_chosen_and_a_link_keeps_them(visitor):
    sender = visitor().open("int answer(int x) {\n    return x + N;\n}\n")
    page = sender.page
    expect(page.locator("#language")).to_have_text("C")
    expect(page.locator("#problems")).to_contain_text("2:16 use of undeclared identifier 'N'")
    page.get_by_role("button", name="Options", exact=True).click()
    expect(page.get_by_label("Rx edition")).to_be_hidden()
    page.get_by_label("C and C++ flags").fill("-DN=42")
    sender.press("Enter", "Escape")
    page.get_by_title("Choose the language").click()
    page.get_by_role("button", name="C++", exact=True).click()
    sender.settle()
    expect(page.locator("#function")).to_have_text("answer(int)")
    assert sender.serious_violations() == []

    reader = visit(visitor(), share(sender))
    expect(reader.page.locator("#language")).to_have_text("C++")
    expect(reader.page.locator('[data-state="cflags"]')).to_have_value("-DN=42")
    expect(reader.view).to_contain_text("add i32 %x, 42")


def test_a_files_suffix_tells_its_language(visitor):
    explorer = visitor().open()
    file = {"name": "one.cpp", "mimeType": "text/plain", "buffer": b"int one() { return 1; }"}
    explorer.page.locator("#file").set_input_files(file)
    expect(explorer.page.locator("#function")).to_have_text("one()")


def test_the_librarys_functions_are_folded_away_and_names_copy_as_symbols(visitor):
    explorer = visitor().open(CPP, stage="input")
    page = explorer.page
    expect(page.locator("#function")).to_have_text("distance(long, long)")
    call = explorer.view.locator(".row", has_text="@_Z3div")
    expect(call.locator(".demangled")).to_have_text("div(long, long)")
    copied = call.evaluate("row => (getSelection().selectAllChildren(row), `${getSelection()}`)")
    assert "@_Z3div" in copied
    assert "long" not in copied

    page.locator("#function").click()
    listed = page.locator("#picker-list li:visible .mono")
    expect(listed).to_have_text(["distance(long, long)"])
    page.get_by_role("button", name="Show 1 library function").click()
    expect(listed).to_have_text(["distance(long, long)", "div(long, long)"])


def test_the_two_targets_code_is_related_by_its_place_in_the_source(visitor):
    source = "long f(char c, long a, long b) {\n    long x = c + a;\n    return x / b;\n}"
    explorer = visitor().open(source, tab="assembly")
    ours, theirs = explorer.view.locator("section").all()
    expect(theirs).to_contain_text("idiv")
    ours.locator(".row", has_text="div").locator(".o").click()
    related = theirs.locator(".row.is-related")
    expect(related.filter(has_text="idiv")).to_have_count(1)
    assert {row.get_attribute("data-span") for row in related.all()} == {"3:14:3:15"}
