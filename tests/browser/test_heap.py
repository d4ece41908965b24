from playwright.sync_api import expect

from tests.browser.support import PHONE


def texts(explorer, selector):
    return explorer.view.locator(selector).all_text_contents()


def test_the_example_opens_on_a_collection_and_leads_to_its_stack_map(explorer):
    explorer.open(example="gc-strings")
    view = explorer.view
    assert view.locator(".heap-chart .mark").count() >= 4
    expect(view.locator("#heap-summary")).to_contain_text("Collection 2 started at a poll")
    assert sorted(texts(explorer, "#heap-live-strings li")) == ['"0"', '"1000"', '"2000"']
    garbage = texts(explorer, "#heap-garbage-strings li:not(.more)")
    assert len(garbage) == 200
    assert all(1000 < int(text.strip('"')) < 3000 for text in garbage)
    titles = texts(explorer, ".heap-graph .node text:not(.note)")
    assert titles == ["kept", "Vec<String>", "[String]", '"0"', '"1000"', '"2000"']
    expect(view.locator("#heap-frames")).to_contain_text("kept in s")
    expect(view.locator("#heap-types tr", has_text="Vec<String>")).to_contain_text("line 2")
    assert explorer.serious_violations() == []

    view.locator(".heap-chart .mark rect").nth(3).click()
    expect(view.locator("#heap-summary")).to_contain_text("Collection 4")
    assert '"5000"' in texts(explorer, "#heap-live-strings li")
    assert explorer.state["collection"] == "4"

    view.get_by_role("button", name="Safepoints").click()
    view.locator(".heap-safepoint", has_text="rx.vec.grow").get_by_role("button").click()
    expect(view.locator("#heap-frame")).to_contain_text("line 6")
    assert sorted(texts(explorer, "#heap-frame dd.root")) == ["kept root", "text root"]
    view.get_by_role("button", name="x86-64").click()
    expect(view.locator("#heap-frame")).to_contain_text("The frame on x86-64")
    expect(view.locator('.heap-safepoint:has([aria-pressed="true"])')).to_contain_text("vec.grow")
    assert sorted(texts(explorer, "#heap-frame dd.root")) == ["kept root", "text root"]
    assert explorer.serious_violations() == []


def test_gcroot_is_on_the_stack_and_a_plain_pointer_in_a_register(visitor):
    explorer = visitor(viewport=PHONE, color_scheme="dark").open(example="gc-root")
    places = dict(
        zip(texts(explorer, "#heap-frame dd"), texts(explorer, "#heap-frame dt"), strict=True)
    )
    assert places["%pinned root"].endswith("(sp)")
    assert places["%plain root"].startswith("s")
    assert explorer.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
