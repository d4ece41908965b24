"""Questions: in a room with three followers, as a link's exercise, and in a file."""

from playwright.sync_api import expect

from tests.browser.support import PHONE

CLASSIFY = {"example": "dominators", "stage": "mem2reg", "function": "classify"}


def ask(explorer, kind, about=None, text=""):
    page = explorer.page
    page.locator("#ask").click()
    page.locator(f"#ask-offers [type=radio][value={kind}]").check()
    if about is not None:
        page.locator(f"[name=about-{kind}]").select_option(about)
    page.get_by_label("Your own sentence").fill(text)
    page.locator("#ask-submit").click()
    expect(page.locator(".question.unrevealed")).to_be_visible()


def block(explorer, name):
    title = explorer.page.get_by_text(name, exact=True)
    return explorer.page.locator(".question .block").filter(has=title)


def answer(follower, *names):
    for name in names:
        block(follower, name).locator(".name").click()
    follower.page.locator("#question-send").click()
    expect(verdict(follower)).to_contain_text("Sent.")


def verdict(explorer):
    return explorer.page.locator("#question-verdict")


def open_room(presenter):
    presenter.page.locator("#present").click()
    presenter.page.locator("#open-room").click()
    code = presenter.page.locator("#room-code")
    expect(code).not_to_be_empty()
    presenter.press("Escape")
    return f"{presenter.url}r/{code.text_content()}"


def test_three_followers_answer_and_one_reloads(visitor):
    presenter = visitor().open(**CLASSIFY)
    room = open_room(presenter)
    ada, ben, cy = followers = [visitor(viewport=PHONE), visitor(), visitor(viewport=PHONE)]
    for follower in followers:
        follower.page.goto(room)
        expect(follower.page.locator("#follow-status")).to_have_text("Live")
    ben.tab("CFG")  # a question reaches one who is looking around

    ask(presenter, "phi", "score", "Where do the <phis> go?")
    for follower in followers:
        expect(follower.page.locator("#question-sentence")).to_have_text("Where do the <phis> go?")
        assert "phi i32" not in follower.page.content()
        assert follower.page.locator(".right, [data-stage]:not(#shown)").count() == 0
    answer(ada, "if.end.13", "if.end")
    answer(ben, "if.end", "else")
    answer(cy, "if.end")
    count = presenter.page.locator("#question-count")
    expect(count).to_have_text("3 answered")
    expect(block(presenter, "if.end").locator(".ballot")).to_have_text("3")
    assert ada.page.locator(".votes:not(:empty)").count() == 0
    assert ada.serious_violations() == presenter.serious_violations() == []

    cy.page.reload()
    expect(verdict(cy)).to_contain_text("Sent.")
    expect(cy.page.get_by_label("if.end", exact=True)).to_be_checked()
    answer(cy, "if.end.13")
    expect(block(presenter, "if.end.13").locator(".ballot")).to_have_text("2")
    expect(count).to_have_text("3 answered")

    presenter.page.locator("#question-reveal").click()
    expect(count).to_have_text("3 answered, 2 right")
    expect(verdict(ada)).to_have_text("Right.")
    expect(verdict(ben)).to_have_text("Not quite: 1 missed, 1 too many.")
    expect(verdict(cy)).to_have_text("Right.")
    expect(block(ben, "if.end").locator(".ballot")).to_have_text("answer · 3")
    expect(block(ben, "if.end.13").locator(".ballot")).to_have_text("missed · 2")
    assert presenter.page.locator(".missed").count() == ada.page.locator(".missed").count() == 0
    expect(ben.view).to_contain_text("%if.end is on the frontier of %if.end.13")
    assert ben.serious_violations() == []

    presenter.page.locator("#question-ask-again").click()
    expect(count).to_have_text("0 answered")
    expect(ada.page.locator(".question.unrevealed")).to_be_visible()
    assert ada.page.locator(".question :checked").count() == 0


def hoist(student):
    """Gives three of the five rows, and one that stays."""
    for row in ("%factor = ", "%v24 = ", "%offset = ", "%v29 = "):
        student.page.locator(".choice-row", has_text=row).click()
    student.page.locator("#question-check").click()
    expect(verdict(student)).to_have_text("Not quite: 2 missed, 1 too many.")
    expect(student.page.locator(".choice-row", has_text="missed")).to_have_count(2)
    expect(student.view).to_contain_text("hoisted %v28: it is the same in every iteration")


def test_a_question_with_one_answer_takes_one(explorer):
    page = explorer.open(example="precedence").page
    ask(explorer, "next")
    for choice in page.locator(".question .choice").all():
        choice.click()
    assert page.locator(".question .choice").count() > 1
    expect(page.locator(".question :checked")).to_have_count(1)
    page.locator("#question-check").click()
    right = page.locator(".question .right input")
    expect(verdict(explorer)).to_have_text("Right." if right.is_checked() else "Not quite.")


def test_a_link_and_a_file_are_exercises_even_after_the_reveal(visitor, save, tmp_path):
    lecturer = visitor().open(example="invariants")
    ask(lecturer, "hoisted")
    lecturer.page.locator("#question-show").click()
    expect(lecturer.page.locator(".question.revealed")).to_be_visible()
    lecturer.page.locator("#share").click()
    expect(lecturer.page.locator("#share-url")).not_to_be_empty()
    student = visitor()
    student.page.goto(lecturer.page.locator("#share-url").input_value())
    expect(student.page.locator(".question.unrevealed")).to_be_visible()
    assert "every iteration" not in student.page.content()
    hoist(student)
    assert student.serious_violations() == []
    student.page.reload()
    expect(verdict(student)).to_contain_text("2 missed")
    student.page.go_back()
    expect(student.page.locator(".question.unrevealed :checked")).to_have_count(4)

    lecturer.press("Escape")
    lecturer.page.locator("#export").click()
    expect(lecturer.page.locator("#export-functions :checked")).to_have_count(1)
    text = save(lecturer.page.get_by_role("button", name="Download"))
    assert "every iteration" not in text
    (tmp_path / "exercise.html").write_text(text, "utf-8")
    student.page.goto((tmp_path / "exercise.html").as_uri())
    hoist(student)
    student.page.locator("#question-leave").click()
    expect(student.page.locator("#view .diff")).to_be_visible()


def test_a_lectures_question_stays_closed_once_it_is_revealed(visitor):
    presenter, follower = visitor().open(**CLASSIFY), visitor()
    ask(presenter, "phi", "score")
    place = presenter.page.locator("#lecture-place")
    presenter.press("m")
    expect(place).to_have_text("1 of 1")
    presenter.set(tab="cfg")
    presenter.press("m")
    expect(place).to_have_text("2 of 2")
    presenter.press("ArrowLeft")
    expect(place).to_have_text("1 of 2")
    follower.page.goto(open_room(presenter))
    answer(follower, "if.end.13", "if.end")
    presenter.press("ArrowRight")
    expect(verdict(follower)).to_have_text("Right.")
    follower.page.evaluate(
        """() => new MutationObserver(() => window.saw ||= !!document.querySelector(".unrevealed"))
            .observe(document.body, {childList: true, subtree: true})"""
    )
    for back in (lambda: presenter.press("ArrowLeft"), presenter.page.go_back):
        presenter.press("ArrowRight")
        expect(follower.page.locator(".question")).to_have_count(0)
        back()
        expect(verdict(follower)).to_have_text("Right.")
        expect(presenter.page.locator("#question-count")).to_have_text("1 answered, 1 right")
    assert not follower.page.evaluate("window.saw")
