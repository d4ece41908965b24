"""The page by keyboard, on a phone, and under axe-core."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import LAPTOP, PHONE


def test_the_keyboard_alone_reaches_everything(explorer):
    page = explorer.open(passes="mem2reg,dce,cfg-clean", stages="all").page
    explorer.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_contain_text("Find a function")
    explorer.press("Escape", "J")
    expect(page.locator("#context h2")).to_have_text("isel")
    explorer.press("K", "v", "ArrowDown", "ArrowDown")
    expect(page.locator("#inspector")).to_contain_text("History of %start.addr")
    explorer.press("Escape", "f", "m", "a", "Enter")
    expect(page.locator("#function")).to_have_text("main")
    expect(page.locator("#inspector")).to_be_hidden()
    explorer.press("r")
    expect(page.locator("#stdout")).to_have_text("111")
    explorer.press("1", "e", "j")  # in the editor a letter is a letter
    expect(page.locator(".cm-line").first).to_contain_text("j//")
    explorer.press("Backspace", "Escape", "j")
    expect(page.locator("#context h2")).to_have_text("dce")


def test_panes_resize_and_stay_so(explorer):
    page = explorer.open().page
    splitter = page.get_by_role("separator", name="Width of the source")
    splitter.hover()
    page.mouse.down()
    page.mouse.move(500, 400)
    page.mouse.up()
    splitter.press("ArrowRight")
    page.reload()
    explorer.settle()
    assert page.locator("#source-pane").bounding_box()["width"] == 524


@pytest.mark.parametrize(("viewport", "scheme"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_every_tab_fits_and_passes_axe(visitor, viewport, scheme):
    explorer = visitor(viewport=viewport, color_scheme=scheme)
    page = explorer.open(passes="mem2reg", ran=1).page
    explorer.set(a=explorer.state["c"], regalloc="spill-all", compare="asm")
    explorer.view.locator(".row.after.plus").first.click()
    expect(page.locator("#inspector")).to_be_visible()
    assert explorer.serious_violations() == []
    for title in explorer.tabs:
        explorer.tab(title)
        assert explorer.serious_violations("#view") == [], title
        assert explorer.view.evaluate("view => view.scrollWidth <= view.clientWidth"), title
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    last = page.locator("#actions > :visible").last.bounding_box()
    assert last["x"] + last["width"] <= viewport["width"] - 4
    for opener in ("Examples", "Options"):
        page.get_by_role("button", name=opener).click()
        assert explorer.serious_violations("dialog[open], :popover-open") == [], opener
        explorer.press("Escape")


def test_the_header_fits_the_narrowest_phone(visitor):
    page = visitor(viewport={"width": 320, "height": 568}).open().page
    for name in ("Examples", "Options", "Ask", "Present", "Export", "Share", "light and dark"):
        expect(page.locator("#header").get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
    earlier, later = (step.bounding_box() for step in page.locator("#context [data-step]").all())
    assert earlier["y"] == later["y"]


def test_a_phone_shows_one_pane_at_a_time(visitor):
    explorer = visitor(viewport=PHONE, has_touch=True)
    page = explorer.open().page
    expect(page.locator("#editor")).to_be_hidden()
    page.get_by_role("button", name="Pipeline").tap()
    page.locator('[data-stage="lower"]').tap()
    expect(explorer.view.locator(".row", has_text="alloca").first).to_be_in_viewport()
    page.get_by_role("button", name="Source", exact=True).tap()
    expect(page.locator(".cm-line", has_text="fn collatz")).to_be_in_viewport()

    explorer.set(passes="mem2rag")
    page.get_by_role("button", name="View", exact=True).tap()
    expect(page.locator("#status")).to_be_in_viewport()
    expect(page.locator("#editor")).to_be_hidden()
    page.get_by_role("button", name="Options").tap()
    page.locator("#options [data-state=opt]").select_option("1")
    expect(page.locator("#status")).to_be_hidden()
    assert "passes" not in explorer.state
