"""A link's reader and a room's follower see what the sender sees."""

from playwright.sync_api import expect

from tests.app.support import SUM
from tests.browser.support import PHONE
from tests.browser.test_classroom import start_room
from tests.browser.test_keeping import mark, second_tab
from tests.browser.test_sharing import share, visit

SHARE_SCROLLED = "e => e.scrollTop / (e.scrollHeight - e.clientHeight)"


def follower_of(teacher, visitor, **context):
    follower = visit(visitor(**context), f"{teacher.url}r/{start_room(teacher)}")
    expect(follower.page.locator("#follow-status")).to_have_text("Live")
    return follower


def reader_of(sender, visitor):
    url = share(sender)
    sender.press("Escape")
    return visit(visitor(), url)


def select(explorer, row):
    row.click(position={"x": 12, "y": 3})
    expect(explorer.page.locator("#inspector h3")).to_be_visible()


def test_a_selection_is_of_one_function_and_one_compilation(visitor):
    sender = visitor().open(example="collatz", function="collatz", stage="mem2reg")
    follower = follower_of(sender, visitor)
    select(sender, sender.view.locator(".row.after", has_text="udiv").first)
    name = sender.page.locator("#inspector h3").inner_text()
    owned = sender.state["sel"]
    sender.stage("loop-rotate")
    lit = sender.view.locator(".is-selected, .is-related").all_inner_texts()
    assert lit and not any("mul" in row for row in lit)
    old_link = visitor().open(**sender.state | {"sel": owned.rpartition("/")[2]})
    for each in (follower, reader_of(sender, visitor), old_link):
        expect(each.page.locator("#following")).to_contain_text("collatz was inlined")
        expect(each.page.locator("#inspector h3")).to_have_text(name)
        assert each.view.locator(".is-selected, .is-related").all_inner_texts() == lit

    # A row of the function that now holds the code has that function's ids.
    select(old_link, old_link.view.locator(".row.after", has_text="getInt").first)
    expect(old_link.page.locator("#inspector")).to_contain_text("getInt")
    old_link.open(**sender.state | {"sel": owned.rpartition("/")[2]})

    for each in (sender, old_link):
        each.set(lane="llvm")
        expect(each.page.locator("#inspector")).to_be_hidden()
        expect(each.view.locator(".is-selected")).to_have_count(0)
    sender.set(lane=None, stage="mem2reg")
    expect(sender.view.locator(".row.after.is-selected")).to_contain_text("udiv")


def test_a_stage_that_only_a_has_reaches_readers_and_followers(visitor):
    sender = visitor().open(example="collatz", stage="strength-reduce", tab="compare")
    follower = follower_of(sender, visitor)
    sender.page.get_by_role("button", name="Pin as A").click()
    sender.settle()
    sender.press("p")
    sender.page.get_by_role("checkbox", name="strength-reduce").first.uncheck()
    sender.settle()
    sender.set(compare="stage")
    for each in (sender, follower, reader_of(sender, visitor)):
        expect(each.view).to_contain_text("B does not run strength-reduce")


def test_a_follower_sees_the_level_and_the_other_targets_history(visitor):
    teacher = visitor().open(SUM, opt=1, tab="assembly", function="square")
    follower = follower_of(teacher, visitor)
    expect(follower.page.locator("#chosen-options").get_by_text("-O1")).to_be_visible()
    expect(teacher.page.locator("#chosen-options").get_by_text("-O1")).to_be_hidden()

    select(teacher, teacher.view.locator("[data-syntax=x86_64] .row", has_text="imul").first)
    last = "#inspector .history button >> nth=-1"
    expect(follower.page.locator(last)).to_contain_text("imul")
    expect(follower.page.locator(last)).to_be_disabled()  # it would need the compiler
    teacher.page.locator(last).click()
    expect(follower.page.locator("#chosen-options").get_by_text("x86")).to_be_visible()


def test_an_output_is_marked_once_its_input_has_changed(visitor):
    sender = visitor().open(SUM)
    follower = follower_of(sender, visitor)
    sender.run("3")
    expect(sender.page.locator("#earlier-input")).to_be_hidden()
    sender.page.locator("#stdin").fill("100")
    for each in (sender, follower, reader_of(sender, visitor)):
        expect(each.page.locator("#stdin")).to_have_value("100")
        expect(each.page.locator("#stdout")).to_have_text("14")
        expect(each.page.locator("#earlier-input")).to_be_visible()
    sender.page.locator("#run").click()
    expect(follower.page.locator("#stdout")).to_have_text("338350")
    expect(follower.page.locator("#earlier-input")).to_be_hidden()

    sender.page.locator("#stdin").fill("")
    sender.tab("Cost")
    assert not {"stdin", "ran", "typed"} & set(sender.state)

    sender.paste(SUM.replace("x * x", "x * y"))
    expect(follower.page.locator("#stale")).to_be_visible()
    sender.paste(SUM)
    expect(follower.page.locator("#stale")).to_be_hidden()


def test_scrolling_zoom_and_folds_reach_followers_and_readers(visitor):
    teacher = visitor(viewport={"width": 1366, "height": 480}).open(SUM, opt=0, tab="assembly")
    follower = follower_of(teacher, visitor, viewport={"width": 1366, "height": 480})
    phone = visit(visitor(viewport=PHONE), follower.page.url)
    column = ".code[data-syntax=riscv64]"
    expect(teacher.view.locator(".code[data-syntax=x86_64]")).to_be_visible()
    teacher.view.locator(column).evaluate("e => e.scrollTop = e.scrollHeight")
    for each in (follower, reader_of(teacher, visitor)):
        scrolled = f"css => ({SHARE_SCROLLED})(document.querySelector(css)) > 0.99"
        each.page.wait_for_function(scrolled, arg=column)
    select(teacher, teacher.view.locator(f"{column} .row[data-id]").last)
    expect(phone.view.locator(".row.is-selected")).to_be_in_viewport()

    teacher.set(tab="cfg", stage="lower", sel=None)
    for _ in range(4):
        teacher.page.get_by_role("button", name="Zoom in").click()
    teacher.view.locator(".canvas").press("ArrowDown")
    scale = "document.querySelector('.scene')?.style.transform.match(/scale.(.{4})/)?.[1]"
    follower.page.wait_for_function(f"s => {scale} === s", arg=teacher.page.evaluate(scale))

    teacher.paste(f"fn main() {{ let x = 1; printlnInt(x); {'printlnInt(getInt());' * 40} }}")
    teacher.set(tab="diff", opt=None, stage="mem2reg")
    folds = teacher.view.locator(".fold").count()
    teacher.view.locator(".fold").first.click()
    expect(teacher.view.locator(".fold")).to_have_count(folds - 1)
    expect(follower.view.locator(".pair")).to_have_count(teacher.view.locator(".pair").count())


def test_a_caption_belongs_to_its_step(visitor):
    teacher = visitor().open(SUM, function="main")
    page = teacher.page
    for stage in ("lower", "mem2reg"):
        mark(teacher, stage)
    page.get_by_role("button", name="Steps", exact=True).click()
    for number in (1, 2):
        page.get_by_label(f"Caption of step {number}").fill(f"Caption {number}")
    teacher.press("Escape")
    caption = follower_of(teacher, visitor).page.locator("#follow-caption")
    expect(caption).to_have_text("Caption 2")

    page.route("**/steps/*", lambda route: route.fulfill(status=404), times=1)
    teacher.press("ArrowLeft")
    expect(page.locator("#toast")).to_contain_text("404")
    assert "404" in teacher.errors.pop()
    expect(page.locator("#lecture-caption")).to_have_text("Caption 2")
    teacher.press("ArrowLeft")
    expect(caption).to_have_text("Caption 1")

    teacher.tab("CFG")
    expect(caption).to_be_hidden()
    page.get_by_role("button", name="Return to the step").click()
    expect(caption).to_have_text("Caption 1")
    teacher.tab("CFG")
    teacher.press("ArrowRight")
    expect(caption).to_have_text("Caption 2")


def test_one_tab_drives_a_room_and_keeps_its_projector_mode(visitor):
    first = visitor().open(SUM)
    follower = follower_of(first, visitor)
    first.page.get_by_role("button", name="Projector mode").click()
    first.page.reload()
    expect(first.page.locator("html")).to_have_attribute("data-projector", "")

    second = second_tab(first)
    second.page.get_by_role("button", name="Present").click()
    second.page.get_by_role("button", name="Resume").click()
    second.press("Escape")
    expect(first.page.locator("#present-bar")).to_be_hidden()
    second.stage("lower")
    expect(follower.page.locator("#context h2")).to_have_text("lower")
    first.page.reload()
    first.settle()
    expect(first.page.locator("#present-bar")).to_be_hidden()
    expect(second.page.locator("#present-bar")).to_be_visible()
