"""A student's assembly against a reference: on the page, in the debugger, and as it is shared."""

from playwright.sync_api import expect

from tests.browser.test_classroom import start_room
from tests.browser.test_export import export
from tests.browser.test_sharing import share, visit
from tests.support import ROOT

STUDENT = ROOT / "examples" / "student"
REFERENCE, ASSEMBLY = ((STUDENT / name).read_text() for name in ("digest.rx", "digest.s"))


def expect_the_difference(explorer):
    found = explorer.page.locator("#first-difference")
    expect(found).to_contain_text("digest(-55) returned -13, expected -12")
    expect(found.locator("td.mono")).to_contain_text(["x / 4 + 1", "ret"])


def test_the_first_difference(visitor, server, save, tmp_path):
    student, follower = visitor().open(REFERENCE, tab="compare", stdin="10"), visitor()
    page = student.page
    follower.page.goto(f"{server}r/{start_room(student)}")
    page.get_by_role("button", name="Pin as A").click()
    student.paste(ASSEMBLY)
    expect(student.view.get_by_role("button", name="Final IR")).to_have_count(0)
    expect_the_difference(student)
    expect_the_difference(follower)
    assert student.serious_violations() == []

    page.get_by_role("button", name="Debug call 1 of digest").click()
    for explorer in (student, follower):
        expect(explorer.page.locator("#debug-rows .current")).to_contain_text("srai")
    page.go_back()
    expect_the_difference(student)

    expect_the_difference(visit(visitor(), share(student)))
    student.press("Escape")
    export(student, save, tmp_path / "export.html")
    expect_the_difference(student)
