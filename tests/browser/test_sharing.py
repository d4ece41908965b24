"""Share, lectures and embeds."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.support import SUM
from tests.browser.support import live_server


def share(explorer):
    explorer.page.get_by_role("button", name="Share").click()
    field = explorer.page.get_by_role("textbox", name="Link", exact=True)
    expect(field).to_be_visible()
    return field.input_value()


def visit(explorer, url):
    explorer.page.goto(url)
    explorer.settle()
    return explorer


def editor(explorer):
    return explorer.page.locator(".cm-content")


@pytest.mark.firefox
def test_a_link_opens_what_the_sender_saw_and_editing_leaves_it_so(visitor):
    sender = visitor().open(SUM, regalloc="spill-all")
    sender.run("10")
    sender.set(tab="diff", stage="dce", against="lower", function="main")
    sender.view.locator(".row.after", has_text="phi").first.click(position={"x": 3, "y": 3})
    url = share(sender)
    assert sender.serious_violations() == []
    # As over plain HTTP.
    sender.page.evaluate("delete Navigator.prototype.clipboard")
    sender.page.get_by_role("button", name="Copy", exact=True).first.click()
    expect(sender.page.get_by_role("button", name="Copied")).to_be_visible()

    reader = visitor()
    asked = []
    reader.page.on("request", lambda request: asked.append(request.url))
    visit(reader, url)
    assert reader.state == sender.state
    assert reader.view.inner_text() == sender.view.inner_text()
    expect(reader.view.locator(".row.is-selected")).to_contain_text("phi")
    reader.tab("Run")
    expect(reader.view).to_contain_text("385")
    assert not [address for address in asked if address.endswith("page/compile")]

    reader.paste("fn main() { printlnInt(1); }")
    reader.page.reload()
    expect(editor(reader)).to_have_text("fn main() { printlnInt(1); }")
    expect(editor(visit(reader, url))).to_contain_text("fn square")

    embedded = visit(reader, f"{url}/embed")
    assert embedded.view.locator(".diff").inner_text() == sender.view.locator(".diff").inner_text()
    expect(editor(embedded)).to_be_hidden()


def test_a_link_to_an_error_shows_the_error(visitor):
    sender = visitor().open(SUM, opt=0)
    sender.paste(SUM.replace("sum += square(i)", "sum += sqare(i)"))
    sender.page.get_by_role("radio", name="-O2").check()
    sender.settle()
    last_good = sender.state["c"]
    reader = visit(sender, share(sender))
    expect(reader.page.locator("#problems")).to_contain_text("sqare")
    assert reader.state["c"] == last_good
    expect(reader.page.get_by_role("radio", name="-O2")).to_be_checked()


@pytest.mark.firefox
def test_a_lecture_is_marked_captioned_reordered_and_replayed(visitor):
    teacher = visitor().open(SUM, function="main")
    page = teacher.page
    for number, stage in enumerate(["lower", "mem2reg", "asm"], 1):
        teacher.stage(stage)
        teacher.press("m")
        expect(page.locator("#lecture-place")).to_have_text(f"{number} of {number}")
    page.reload()
    page.get_by_role("button", name="Present").click()
    page.get_by_label("Caption of step 3").fill("Where we are going")
    for position in (2, 1):
        page.get_by_role("button", name="Move up").nth(position).click()
    page.get_by_label("Title of the lecture").fill("Week 1")
    page.get_by_role("button", name="Save as a link").click()
    expect(page.locator("#lecture-url")).to_be_visible()
    assert teacher.serious_violations() == []

    student = visit(teacher, page.input_value("#lecture-url"))
    expect(student.page).to_have_title(re.compile("Week 1"))
    caption, stage = student.page.locator("#lecture-caption"), student.page.locator("#context h2")
    expect(caption).to_have_text("Where we are going")
    for key, shown in (("ArrowRight", "lower"), ("ArrowRight", "mem2reg"), ("ArrowLeft", "lower")):
        student.press(key)
        expect(stage).to_have_text(shown)
    student.page.reload()
    expect(caption).to_have_text("main after lower")
    expect(stage).to_have_text("lower")


def test_a_full_store_refuses_a_link_and_keeps_the_text(visitor, tmp_path):
    with live_server(tmp_path, link_store_bytes=1) as url:
        explorer = visitor(url).open(SUM, function="main")
        page = explorer.page
        page.get_by_role("button", name="Share").click()
        expect(page.locator("#share-status")).to_contain_text("no room for more links")
        assert "503" in explorer.errors.pop()
        explorer.press("Escape")
        expect(editor(explorer)).to_contain_text("fn square")
