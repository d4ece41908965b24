"""The Debug tab, and the cost model's shading, alone and shared."""

import json
import random

import pytest
from playwright.sync_api import expect

from tests.browser.support import PHONE
from tests.browser.test_classroom import start_room
from tests.browser.test_export import export
from tests.browser.test_sharing import share, visit

FACTORIAL = """fn factorial(n: i32) -> i32 {
    if n < 2 {
        return 1;
    }
    let rest = factorial(n - 1);
    n * rest
}
fn main() {
    let start = getInt();
    let result = factorial(start);
    printlnInt(result);
    printlnInt(100 / (result - 6));
}
"""


def debugging(explorer, stdin="4", stage="lower", opt="0"):
    return explorer.open(FACTORIAL, opt=opt, tab="debug", stage=stage, stdin=stdin)


def expect_place(explorer, text, calls):
    expect(explorer.page.locator(".line-running")).to_contain_text(text)
    expect(explorer.page.locator("#debug-calls .call-heading b")).to_have_count(calls)


def variable(explorer, name):
    named = explorer.page.get_by_text(name, exact=True)
    return explorer.page.locator("#debug-calls .variable", has=named).first.locator(".held")


def break_at(explorer, line):
    explorer.page.locator(".cm-lineNumbers").get_by_text(str(line), exact=True).click()


def step_of(explorer):
    return explorer.page.locator("#debug-step").inner_text()


def requests_of(explorer):
    asked = []
    explorer.page.on("request", lambda r: "/page/" in r.url and asked.append(r.url))
    return asked


@pytest.mark.firefox
def test_a_recursion_is_stepped_both_ways_with_a_follower_watching(visitor, server):
    teacher, follower = debugging(visitor()), visitor()
    follower.page.goto(f"{server}r/{start_room(teacher)}")
    expect(follower.page.locator("#debug-step")).to_have_text("0")
    asked = requests_of(follower)

    def press(keys, text, calls, n=None):
        teacher.press(*keys.split())
        for screen in teacher, follower:
            expect_place(screen, text, calls)
            expect(screen.page.locator("#debug-step")).to_have_text(step_of(teacher))
            expect(screen.page.locator("#debug-rows .row.current")).to_be_in_viewport()
            expect(screen.page.locator("#debug-graph .block.current")).to_be_in_viewport()
            if n:
                expect(variable(screen, "n")).to_have_text(n)

    break_at(teacher, 5)
    press("c", "let rest", 2, n="4")
    press("s s s", "let rest", 3, n="3")
    press("c", "let rest", 4, n="2")
    press("n", "n * rest", 4, n="2")
    for screen in teacher, follower:
        expect(variable(screen, "rest")).to_have_class("held changed")
    press("o", "let rest", 3, n="3")
    press("Shift+S", "", 4, n="2")
    press("Shift+O", "let rest", 3, n="3")
    press("Shift+C", "let rest", 3, n="3")  # from the call, to the start of its line
    press("Shift+C", "let rest", 2, n="4")
    press("Shift+G", "", 1)
    expect(follower.page.locator("#debug-output")).to_have_text("24\n5\n")
    assert asked == []

    follower.press("Shift+N")  # among the steps that it was sent
    assert step_of(follower) != step_of(teacher)
    assert teacher.serious_violations() == []


@pytest.mark.parametrize(("stage", "opt"), [("lower", "0"), ("asm", "2")])
def test_the_page_steps_as_the_server_would_without_asking_it(explorer, stage, opt):
    page, choose = debugging(explorer, stage=stage, opt=opt).page, random.Random(1).choice
    asked, by_row, local = requests_of(explorer), False, 0
    for _ in range(40):
        key = choose("sssssnnoSSNOu")
        if key == "u":
            by_row = not by_row
            explorer.press(key)
            continue
        calls = {"s": "into", "n": "over", "o": "out"}[key.lower()]
        move = {"kind": "step", "calls": calls, "back": key.isupper()}
        move["unit"] = "row" if by_row else "line"
        form = explorer.state | {"from": step_of(explorer), "move": json.dumps(move)}
        wanted = page.request.post(f"{explorer.url}page/parts/debug-move", form=form).json()["step"]
        asked.clear()
        explorer.press(key)
        assert step_of(explorer) == str(wanted), form
        local += not any(url.endswith(("debug-move", "view")) for url in asked)
    assert local > 25


def test_the_position_survives_back_reload_a_stage_and_a_link(explorer, visitor):
    page = debugging(explorer).page
    break_at(explorer, 6)
    explorer.press("c", "c")
    expect(variable(explorer, "n")).to_have_text("3")
    page.go_back()
    expect(variable(explorer, "n")).to_have_text("2")
    page.reload()
    explorer.settle()
    before = step_of(explorer)
    explorer.stage("asm")
    for screen in explorer, visit(visitor(), share(explorer)):
        expect_place(screen, "n * rest", 4)
        expect(screen.page.locator("#debug-registers")).to_contain_text("sp")
        expect(variable(screen, "n")).to_have_text("2")
        expect(screen.page.locator(".number-breakpoints")).to_have_text("6")
    explorer.press("Escape")
    explorer.stage("lower")
    assert step_of(explorer) == before
    explorer.paste(FACTORIAL.replace("100", "200"))
    expect(page.locator("#debug-step")).to_have_text("0")


def test_a_lecture_replays_its_positions(explorer):
    page = debugging(explorer).page
    break_at(explorer, 5)
    for number in 1, 2:
        explorer.press("c", "m")
        expect(page.locator("#lecture-place")).to_have_text(f"{number} of {number}")
    second = step_of(explorer)
    page.get_by_role("button", name="Present").click()
    page.get_by_role("button", name="Save as a link").click()
    expect(page.locator("#lecture-url")).to_be_visible()
    visit(explorer, page.input_value("#lecture-url"))
    expect_place(explorer, "let rest", 2)
    explorer.press("ArrowRight")
    expect_place(explorer, "let rest", 3)
    expect(page.locator("#lecture-caption")).to_contain_text(f"after lower, step {second}")
    explorer.press("c")
    expect(variable(explorer, "n")).to_have_text("2")


def test_from_a_fault_back_to_its_cause_on_a_phone(visitor):
    explorer = debugging(visitor(), stdin="3", stage="asm")
    page = explorer.page
    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="View", exact=True).click()
    expect(page.locator("#debug-ending")).to_contain_text("faults here: division by zero")
    expect(page.locator("#debug-where")).to_contain_text("line 12")
    variable(explorer, "result").click()
    expect(page.locator("#debug-where")).to_contain_text("line 10")
    expect(page.locator("#debug-output")).to_have_text("")
    page.locator("#debug-registers").get_by_role("button", name="sp", exact=True).click()
    expect(page.locator(".bytes")).to_have_count(8)
    page.locator("#debug-slider").fill("0")
    expect(page.locator("#debug-step")).to_have_text("0")
    page.locator("#debug-rows .row", has_text="factorial").click()
    page.get_by_role("button", name="Run to here").click()
    expect(page.locator("#debug-rows .current")).to_contain_text("factorial")
    assert explorer.view.evaluate("view => view.scrollWidth <= view.clientWidth")


def test_an_export_steps_around_its_position(explorer, save, tmp_path):
    debugging(explorer)
    break_at(explorer, 6)
    explorer.press("c")
    export(explorer, save, tmp_path / "debug.html")
    expect_place(explorer, "n * rest", 4)
    explorer.press("Shift+O")
    expect_place(explorer, "let rest", 3)
    expect(variable(explorer, "n")).to_have_text("3")


def test_misses_shade_the_source_in_a_link_and_an_export(explorer, visitor, save, tmp_path):
    page = explorer.open(example="cache-rows").page
    expect(page.locator('.cm-line[data-heat="5"]')).to_have_attribute("data-count", "65.5K")
    page.get_by_label("Line bytes").fill("32")
    page.keyboard.press("Tab")
    rows = '[data-count="8.19K"]'
    expect(page.locator(rows).first).to_contain_text("sum +=")
    other = visit(visitor(), share(explorer))
    expect(other.page.locator(rows).first).to_contain_text("sum +=")
    other.tab("Assembly")
    expect(other.view.locator('.row[data-heat="5"]', has_text="lw").first).to_be_visible()
    explorer.press("Escape")
    export(explorer, save, tmp_path / "run.html")
    expect(page.get_by_label("Line bytes")).to_have_value("32")
    expect(page.locator("#stalls")).to_contain_text("L1 misses")
    expect(page.locator(rows).first).to_contain_text("sum +=")
