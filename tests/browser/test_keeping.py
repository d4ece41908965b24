"""No action loses a program, an input or a lecture's steps."""

import copy
import json

from playwright.sync_api import expect

from tests.app.support import SUM
from tests.browser.support import PHONE
from tests.browser.test_classroom import start_room
from tests.browser.test_sharing import editor, share, visit

SEVEN = "fn seven() -> i32 { 7 }\nfn main() { printlnInt(seven()); }\n"
FILL_STORAGE = """() => {
    for (let size = 1 << 22, n = 0; size > 100; )
        try { localStorage[n++] = "x".repeat(size) } catch { size >>= 1 }
}"""


def second_tab(explorer, url=None):
    other = copy.copy(explorer)
    other.page = explorer.context.new_page()
    other.view = other.page.locator("#view")
    other.page.on("pageerror", lambda error: explorer.errors.append(str(error)))
    return visit(other, url or explorer.url)


def append(explorer, text):
    editor(explorer).press("Control+End")
    explorer.page.keyboard.type(text)


def recent(explorer):
    explorer.page.get_by_role("button", name="Recent", exact=True).click()
    titles = explorer.page.locator("[data-program] .mono").all_inner_texts()
    explorer.press("Escape")
    return titles


def mark(explorer, stage):
    explorer.stage(stage)
    with explorer.page.expect_response("**/page/share"):
        explorer.press("m")
    expect(explorer.page.locator("#lecture-caption")).to_contain_text(f"after {stage}")


def steps(explorer):
    return explorer.page.locator("#lecture-steps [data-do=show]")


def test_back_changes_the_view_and_keeps_the_text_and_the_input(explorer):
    page = explorer.open(SEVEN, stage="lower").page
    append(explorer, "fn typo() { 1 +")
    explorer.tab("Run")
    page.locator("#stdin").fill("12")
    explorer.paste(SEVEN.replace("7", "8"))
    append(explorer, "// the last keys")
    page.go_back()
    explorer.settle()
    expect(page.locator("#tab-diff")).to_have_attribute("aria-selected", "true")
    expect(editor(explorer)).to_contain_text("// the last keys")
    explorer.function("seven")
    expect(explorer.view).to_contain_text("ret i32 8")
    assert explorer.state["stdin"] == "12"

    append(explorer, ", and more")
    page.goto(f"{explorer.url}r")
    page.go_back()
    expect(editor(explorer)).to_contain_text("// the last keys, and more")
    page.reload()
    editor(explorer).press("Control+z")
    expect(editor(explorer)).to_contain_text("fn seven")


def test_recent_has_each_program_that_was_replaced_in_any_tab(explorer, tmp_path):
    page = explorer.open(SEVEN).page
    explorer.paste(SUM)
    explorer.run("3")
    other = second_tab(explorer)
    append(other, "fn there() {}")
    append(explorer, "fn here() {}")
    file = tmp_path / "opened.rx"
    file.write_text("fn opened() {}\nfn main() {}\n")
    page.locator("#file").set_input_files(file)
    expect(editor(explorer)).to_contain_text("fn opened")
    assert explorer.state["stdin"] == "3"
    assert recent(other) == [
        "opened, main",
        "square, main, here",
        "square, main, there",
        "seven, main",
    ]

    page.get_by_role("button", name="Recent", exact=True).click()
    assert explorer.serious_violations("#recent-list") == []
    page.get_by_role("button", name="seven, main").click()
    explorer.settle()
    expect(editor(second_tab(explorer))).to_contain_text("fn seven")


def test_the_drafts_of_format_1_open_and_the_oldest_of_twenty_makes_room(visitor):
    explorer = visitor(viewport=PHONE)
    page = explorer.page
    page.goto(f"{explorer.url}r")
    kept = {
        f"program.{n}": {"slot": str(n), "source": f"fn f{n}() {{}}", "state": {}, "time": n}
        for n in range(1, 21)
    }
    kept["draft"] = {"source": SUM, "state": {"tab": "run", "stdin": "3", "ran": "1"}}
    for name, value in kept.items():
        page.evaluate("([k, v]) => localStorage[k] = v", [f"phiscope.{name}:/", json.dumps(value)])
    for _ in range(2):
        visit(explorer, explorer.url)
        expect(page.locator("#stdout")).to_have_text("14")
    page.get_by_role("button", name="Source").click()
    assert recent(explorer) == ["square, main", *(f"f{n}" for n in range(20, 1, -1))]


def test_a_fork_leaves_the_followers_own_work_and_can_present(visitor):
    teacher, student = visitor().open(SUM), visitor().open(SEVEN, function="main")
    mark(student, "lower")
    visit(student, f"{teacher.url}r/{start_room(teacher)}")
    expect(student.page.locator("#lecture-bar")).to_be_hidden()
    option = student.page.locator("#chosen-options").get_by_role("button", name="Verify")
    expect(option).to_be_disabled()
    student.page.get_by_role("button", name="Fork").click()
    expect(option).to_be_enabled()
    editor(student).press("Control+z")
    student.settle()
    expect(editor(student)).to_contain_text("fn square")
    assert recent(student) == ["square, main", "seven, main"]
    mark(student, "mem2reg")
    expect(steps(student)).to_have_count(2)

    visit(teacher, f"{teacher.url}r/{start_room(student)}")
    expect(teacher.page.locator("#context h2")).to_have_text("mem2reg")
    expect(editor(second_tab(student))).to_contain_text("fn seven")


def test_steps_survive_two_tabs_a_lecture_and_a_closed_tab(explorer):
    page = explorer.open(SUM, function="main").page
    other = second_tab(explorer)
    mark(explorer, "lower")
    mark(other, "mem2reg")
    mark(explorer, "asm")
    labels = [f"main after {stage}" for stage in ("lower", "mem2reg", "asm")]
    expect(steps(other)).to_have_text(labels)
    page.get_by_role("button", name="Present").click()
    page.get_by_role("button", name="Save as a link").click()
    expect(page.locator("#lecture-url")).to_be_visible()
    lecture = page.input_value("#lecture-url")
    page.get_by_role("button", name="Remove", exact=True).first.click()

    visit(other, lecture).page.get_by_role("button", name="Steps", exact=True).click()
    other.page.get_by_label("Caption of step 1").fill("Not saved yet")
    mark(visit(other, other.url), "dce")
    expect(steps(explorer)).to_have_text([*labels[1:], "main after dce"])
    other.page.close()

    visit(explorer, explorer.url).page.get_by_role("button", name="Present").click()
    page.locator("#unsaved-lectures a").click()
    expect(page.locator("#lecture-caption")).to_have_text("Not saved yet")
    page.get_by_role("button", name="Steps", exact=True).click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Discard the changes").click()
    expect(page.locator("#lecture-caption")).to_have_text(labels[0])


def test_steps_that_format_1_kept_in_a_tab_alone_join_the_others(explorer):
    page = explorer.page
    page.goto(f"{explorer.url}r")
    for storage, names in (("localStorage", "ab"), ("sessionStorage", "acc")):
        marked = [{"link": name, "step": 0, "label": name, "caption": ""} for name in names]
        marked[0]["caption"] = "Typed here" * (storage == "sessionStorage")
        lecture = json.dumps({"title": "Week 1", "steps": marked, "index": 1})
        page.evaluate(f"text => {storage}['phiscope.lecture:/'] = text", lecture)
    expect(steps(visit(explorer, explorer.url))).to_have_text(["a", "b", "c", "c"])
    expect(page.get_by_label("Caption of step 1")).to_have_value("Typed here")


def test_removing_all_steps_leaves_the_saved_lecture_as_it_is(explorer):
    page = explorer.open(SUM, function="main").page
    marked = {"link": share(explorer).rpartition("/")[2], "caption": "Saved"}
    lecture = page.request.post(f"{explorer.url}api/v1/lectures", data={"steps": [marked]})
    visit(explorer, lecture.json()["url"])
    page.get_by_role("button", name="Steps", exact=True).click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("#clear-lecture").click()
    expect(steps(explorer)).to_have_count(0)
    expect(second_tab(explorer, page.url).page.locator("#lecture-caption")).to_have_text("Saved")
    page.reload()
    expect(page.locator("#lecture-caption")).to_have_text("Saved")


def test_a_paste_that_fills_the_storage_costs_no_other_program(explorer):
    explorer.open(SEVEN).paste(SUM)
    explorer.page.evaluate(FILL_STORAGE)
    explorer.paste("// more than all the others together\n" * 200)
    expect(explorer.page.locator("#toast")).to_contain_text("no room to keep your program")
    assert recent(explorer) == ["square, main", "seven, main"]
    explorer.page.reload()
    expect(editor(explorer)).to_contain_text("more than all the others")


def store_programs(explorer, sources):
    """In Recent, the oldest first."""
    explorer.page.goto(f"{explorer.url}r")
    for n, source in enumerate(sources, 1):
        draft = {"slot": str(n), "edited": True, "source": source, "state": {}, "time": n}
        key = f"phiscope.program.{n}:/"
        explorer.page.evaluate("([k, v]) => localStorage[k] = v", [key, json.dumps(draft)])


def test_inputs_for_examples_make_room_before_the_users_own_programs(explorer):
    store_programs(explorer, [f"fn f{n}() {{}}" for n in range(19)])
    for example in ("fields", "division"):
        explorer.open(example=example, tab="run").page.locator("#stdin").fill("1 2")
    newest, *others = recent(explorer)
    assert "parts" in newest
    assert others == [f"f{n}" for n in range(18, -1, -1)]


def test_a_link_to_ones_own_program_leaves_it_ones_own(explorer):
    url = share(explorer.open(SEVEN, tab="run"))
    field = visit(explorer, url).page.locator("#stdin")
    field.fill("1")
    field.fill("")
    expect(editor(second_tab(explorer))).to_contain_text("fn seven")


def test_a_large_program_that_makes_room_takes_no_small_one_along(explorer):
    store_programs(explorer, ["fn small() {}", "fn large() {}" + " " * 20_000])
    explorer.open().page.evaluate(FILL_STORAGE)
    explorer.paste(SEVEN + "// more than the small one\n" * 200)
    assert recent(explorer) == ["seven, main", "small"]


def test_a_reload_keeps_the_edits_beside_an_input_that_no_storage_can_hold(explorer):
    explorer.open(SEVEN).page.evaluate(FILL_STORAGE.replace("localStorage", "sessionStorage"))
    explorer.tab("Run")
    explorer.page.locator("#stdin").fill("1 " * 500)
    append(explorer, "// later")
    explorer.settle()
    explorer.page.reload()
    expect(editor(explorer)).to_contain_text("// later")
    expect(explorer.page.locator("#stdin")).to_have_value("1 " * 500)


def test_recent_opens_what_another_tab_made_of_this_tabs_program(explorer):
    page = explorer.open(SEVEN).page
    append(second_tab(explorer), "fn there() {}")
    assert recent(explorer) == ["seven, main, there", "seven, main"]
    page.get_by_role("button", name="Recent", exact=True).click()
    page.get_by_role("button", name="seven, main, there").click()
    expect(editor(explorer)).to_contain_text("fn there")


def test_share_keeps_a_typed_title(explorer):
    page = explorer.open(SUM).page
    share(explorer)
    page.get_by_text("Title and description").click()
    page.get_by_role("textbox", name="Title", exact=True).fill("Week 3")
    explorer.press("Escape")
    explorer.stage("lower")
    with page.expect_response("**/page/share") as answer:
        share(explorer)
    assert answer.value.json()["title"] == "Week 3"


def test_a_reload_that_drops_the_history_entrys_data_keeps_the_text(explorer):
    """Chromium does that if a compilation changes the address just then."""
    page = explorer.open("fn main() { printInt(41); }", opt=0).page
    page.evaluate("history.replaceState(null, '', '?example=collatz')")
    page.reload()
    expect(page.locator(".cm-content")).to_have_text("fn main() { printInt(41); }")
