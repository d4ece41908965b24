"""Prove, on the pipeline and in Compare, and what links, rooms and exports keep of it."""

import pytest
from playwright.sync_api import expect

from tests.app.support import HALVES, SHIFTS
from tests.browser.support import live_server
from tests.browser.test_classroom import start_room
from tests.browser.test_export import export
from tests.browser.test_sharing import share, visit

PASSES = "mem2reg,shifts,dce"
SHIFTED = "define i32 @half(i32 %n) {\n  %h = ashr i32 %n, 1\n  ret i32 %h\n}\n"


@pytest.fixture(scope="module")
def with_shifts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shifts")
    with live_server(folder, plugins=[SHIFTS]) as url:
        yield url


def mark(explorer, stage):
    return explorer.page.locator(f'#stages [data-stage="{stage}"] .proof-mark')


def find_the_fault(explorer):
    explorer.open(HALVES, passes=PASSES, function="half", stage="mem2reg")
    explorer.page.get_by_role("button", name="Prove").click()
    expect(explorer.view.locator("#proof")).to_contain_text("Proved")
    explorer.page.get_by_role("button", name="Show the first that differs").click()
    expect_the_fault(explorer)
    expect(explorer.page.locator("#verdicts progress")).to_have_count(0)
    return explorer


def expect_the_fault(explorer):
    expect(mark(explorer, "mem2reg")).to_have_accessible_name("proved")
    expect(mark(explorer, "shifts")).to_have_accessible_name("differs")
    expect(explorer.view.locator("#proof")).to_contain_text("%n = -")
    wrong = explorer.view.locator(".row:has(.witness.wrong)")
    expect(wrong).to_contain_text(["sdiv", "ashr"])


def test_prove_finds_a_wrong_pass_and_follows_the_history(visitor, with_shifts):
    explorer = find_the_fault(visitor(with_shifts))
    page = explorer.page
    assert explorer.serious_violations() == []
    page.reload()
    expect_the_fault(explorer)
    explorer.set(against="lower")
    expect(page.locator("#proof, .witness")).to_have_count(0)
    page.go_back()
    expect_the_fault(explorer)
    explorer.paste(HALVES.replace("/ 2", "+ 2"))
    expect(page.locator(".proof-mark, #proof")).to_have_count(0)
    explorer.set(lane="llvm", passes=None)
    expect(page.get_by_role("button", name="Prove")).to_have_count(0)


def test_links_rooms_and_exports_keep_verdicts(visitor, with_shifts, save, tmp_path):
    sender, follower = visitor(with_shifts).open(), visitor(with_shifts)
    follower.page.goto(f"{with_shifts}r/{start_room(sender)}")
    find_the_fault(sender)
    expect_the_fault(follower)
    expect_the_fault(visit(visitor(with_shifts), share(sender)))
    sender.press("Escape")
    export(sender, save, tmp_path / "export.html")
    expect_the_fault(sender)


def test_compare_proves_b_against_a(explorer):
    page = explorer.open(HALVES, tab="compare", function="half").page
    page.get_by_role("button", name="Pin as A").click()
    explorer.view.get_by_role("button", name="Prove").click()
    expect(page.locator("#proof")).to_contain_text("Proved")
    expect(page.locator("#context")).to_contain_text("half")
    explorer.paste(SHIFTED)
    expect(page.locator("#proof")).to_contain_text("%n = -")
    expect(page.locator("#compare-verdicts .proof-mark")).to_have_accessible_name("differs")
    expect(explorer.view.locator(".row.after:has(.witness)", has_text="ashr")).to_be_visible()
    assert explorer.serious_violations() == []
