"""Questions' answers against plain searches of the graph, and answering in a room."""

import asyncio
import re
import sqlite3
from contextlib import closing

import pytest

import compiler
from app.examples import examples
from app.rendering.context import ViewContext
from app.service.compiled import Compiled, CompileRequest
from app.sharing.questions.question import KINDS
from app.sharing.questions.view import pose
from benchmarks.serving import Server
from tests.app.sharing.rooms import PHI, Presenter, answer_across, asked, browser_in
from tests.app.support import FAULTS, listening, view

NESTED = """\
fn main() {
    let n = getInt();
    let mut sum = 0;
    let mut i = 0;
    while i < n {
        let mut j = 0;
        while j < i {
            if j == 3 { break; }
            if j % 2 == 0 { j += 1; continue; }
            sum += (i - j) * n;
            j += 1;
        }
        i += 1;
    }
    printlnInt(sum);
}
"""
PRINTS = {"tab": "question", "question.kind": "prints", "stdin": "3"}


@pytest.fixture(scope="module")
def nested():
    trace = compiler.compile(NESTED, compiler.Options(passes=("mem2reg",))).trace
    return Compiled("id", CompileRequest(source=NESTED), "", trace, done=True)


def answers(compiled, kind, stage):
    """For each subject, the labels of the right choices."""
    state = {"tab": "question", "stage": stage, "question.kind": kind}
    found = {}
    for about in KINDS[kind].subjects(ViewContext(None, compiled, state)):
        question = asyncio.run(pose(ViewContext(None, compiled, state | {"question.about": about})))
        found[about] = {choice.label for choice in question.choices if choice.right}
    return found


def test_dominance_agrees_with_taking_the_block_away(nested):
    blocks = {block.id: block for block in nested.trace.listing("lower", "main").blocks}
    succs = {b.label: [blocks[edge.target].label for edge in b.edges] for b in blocks.values()}

    def reached(without):
        seen, stack = set(), ["entry"]
        while stack:
            if (block := stack.pop()) not in (*seen, without):
                seen.add(block)
                stack += succs[block]
        return seen

    below = {block: reached(None) - reached(block) for block in reached(None)}
    assert len(below) > 10
    assert answers(nested, "dominates", "lower") == {b: below[b] - {b} for b in below}
    assert answers(nested, "frontier", "lower") == {
        block: {succ for each in inside for succ in succs[each]} - (inside - {block})
        for block, inside in below.items()
    }


@pytest.mark.parametrize("stage", ["mem2reg", "phi-elim"])
def test_a_value_is_live_if_a_path_leads_to_a_use(nested, stage):
    blocks = {block.id: block for block in nested.trace.listing(stage, "main").blocks}

    def is_read(name, block, start, seen):
        for row in block.rows[start:]:
            if name in row.uses and row.opcode != "phi":
                return True
            if name in row.defs:
                return False
        for succ in (blocks[edge.target] for edge in block.edges):
            if any(f"[ {name}, %{block.label} ]" in row.text for row in succ.rows):
                return True
            if succ.id not in seen and (seen.add(succ.id) or is_read(name, succ, 0, seen)):
                return True
        return False

    rows = [(b, index, row) for b in blocks.values() for index, row in enumerate(b.rows, 1)]
    names = {name for *_, row in rows for name in row.defs if name.startswith("%")}
    places = {block.label: (block, 0) for block in blocks.values()}
    for block, index, row in reversed(rows):
        places |= dict.fromkeys((f"#{row.id}", *row.defs[:1]), (block, index))
    found = answers(nested, "live", stage)
    assert len(found) > 20
    for about, live in found.items():
        assert live & names == {n for n in names if is_read(n, *places[about], set())}, about


def test_operands_follow_precedence_and_brackets(nested):
    found = answers(nested, "operand", "ast")
    assert found["left:10:28"] == {"i", "-", "j"}
    assert found["left:9:22"] == {"j", "%", "2"}
    assert found["right:10:17"] == {"i", "-", "j", "*", "n"}


def test_the_dialog_offers_what_fits_and_starts_from_the_selection(server, compiled):
    def offered(**state):
        html = server.http.post("page/parts/ask", data={"c": compiled["id"], **state}).text
        return re.findall(r'name="kind" value="(\w+)"', html), re.findall(
            '"([^"]*)" selected', html
        )

    assert offered(stage="tokens")[0] == ["token", "operand", "prints"]
    assert offered(stage="mem2reg", tab="run")[0][0] == "prints"
    kinds, _ = offered(stage="mem2reg", tab="dominators")
    assert kinds[:2] == ["dominates", "frontier"]
    assert {"phi", "removed", "live"} < set(kinds) and not {"hoisted", "garbage"} & set(kinds)
    graph = view(server.http, c=compiled["id"], stage="mem2reg", tab="dominators")
    body = re.search(r"data-id=(\d+)(?:(?!data-id).)*>while\.body<", graph)[1]
    assert set(offered(stage="mem2reg", sel=f"{body}@@")[1]) == {"", "while.body"}


@pytest.mark.parametrize(
    ("algorithm", "stage"), [("pratt", "ast"), ("scopes", "typed-ast"), ("mem2reg", "mem2reg")]
)
def test_the_next_step_is_the_one_that_the_steps_tab_takes(server, compiled, algorithm, stage):
    state = {"c": compiled["id"], "stage": stage, "steps.algorithm": algorithm, "steps.step": "1"}
    following = view(server.http, **state | {"tab": "steps", "steps.step": "2"})
    caption = re.search(r"step-caption.*?<p>(.*?)</p>", following, re.S)[1]
    state |= {"tab": "question", "question.kind": "next"}
    revealed = view(server.http, **state, **{"question.reveal": "1"})
    (right,) = re.findall(r' right".*?<span>(.*?)</span>', revealed)
    assert right == caption or f"<code>{right}</code>" in caption
    assert "has finished" in view(server.http, **state | {"steps.step": "9999"})


@pytest.mark.parametrize(
    ("algorithm", "stage", "step", "block", "members"),
    [
        ("reaching", "lower", 1, "while.test", {"d1", "d2"}),
        ("dominators", "lower", 1, "while.test", {"entry", "while.test"}),
        ("post-dominators", "lower", 0, "while.end", {"while.end"}),
        ("available", "lower", 1, "while.test", {"e1"}),
        ("liveness", "lower", 1, "while.test", {"%n", "%i"}),
    ],
)
def test_a_dataflow_step_asks_for_the_set(server, algorithm, stage, step, block, members):
    source = "fn main() { let n = getInt(); let mut i = 0; while i < n { i += 1; } }"
    state = {"c": server.post("compilations", source=source)["id"], "stage": stage}
    state |= {"steps.algorithm": algorithm, "steps.step": str(step)}
    state |= {"tab": "question", "question.kind": "next"}
    asked, revealed = (view(server.http, **state | more) for more in ({}, {"question.reveal": "1"}))
    assert set(re.findall(r' right".*?<code>(.*?)</code>', revealed)) == members
    assert f"the next step visits <code>{block}</code>" in asked
    assert 'type="radio"' not in asked
    assert f"Round 1, <code>{block}</code>" in revealed
    assert f"Round 1, <code>{block}</code>" not in asked


def test_the_lines_of_preprocessed_c_are_not_taken_for_tokens(server):
    id_ = server.post("compilations", source="int main(void) {\n  return 1 + 2;\n}\n")["id"]
    state = {"c": id_, "stage": "preprocess", "tab": "question", "question.kind": "token"}
    assert "does not fit" in view(server.http, **state, **{"question.about": "return"})


def test_a_store_that_goes_with_its_slot_says_so(nested):
    state = {"tab": "question", "stage": "mem2reg", "question.kind": "removed"}
    question = asyncio.run(pose(ViewContext(None, nested, state)))
    stores = [choice for choice in question.choices if choice.label.startswith("store")]
    assert len(stores) == 8
    for store in stores:
        assert store.why.startswith(f"it writes to `{store.label.split()[-1]}`")


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"question.kind": "riddle"}, "No question is set"),
        ({"question.about": "nobody"}, "does not fit"),
        ({"stage": "tokens"}, "does not fit"),
    ],
)
def test_a_question_that_does_not_fit_says_so(server, compiled, state, message):
    html = view(server.http, c=compiled["id"], **PHI | state)
    assert message in html
    assert "Leave the question" in html


def test_runs_with_different_answers_give_the_same_page(server):
    source = examples()["collatz"].source
    id_ = server.post("compilations", source=source)["id"]
    pages = [view(server.http, c=id_, **PRINTS | {"stdin": n}) for n in ("27", "16")]
    blanked = {re.sub(r'data-question="\w+"|<code>\d+</code>', "", page) for page in pages}
    assert len(blanked) == 1
    assert ">111\n<" in view(server.http, c=id_, **PRINTS | {"stdin": "27", "question.reveal": "1"})


def test_typed_answers_are_tallied_and_close_at_the_reveal(server):
    presenter = Presenter(server)
    code = presenter.code
    with (
        listening(server, code) as follower,
        listening(server, code, "presenter", presenter.room["secret"]) as own,
        listening(server, code, "presenter") as without_secret,
        listening(server, code, "presenter", Presenter(server).room["secret"]) as of_another_room,
        listening(server, code, "projector") as projector,
    ):
        presenter.show(server, **PRINTS, ran="1", sel="5@@")
        poll = asked(follower)
        panes = follower.latest["panes"]
        assert (poll["solution"], panes["heat"], panes["history"]) == (None, {}, "")
        assert 'class="stage' not in panes["frame"]
        path = f"rooms/{code}/answers/{poll['id']}"
        for typed in ("14", " 14\r\n", "<b>9\0"):
            with closing(browser_in(server, code)) as browser:
                assert browser.put(path, json={"typed": typed}).status_code == 204
        assert own.until("tally", lambda t: t["answered"] == 3)["counts"] == {"14": 2, "<b>9": 1}
        for other in (projector, without_secret, of_another_room):
            assert other.until("tally", lambda t: t["answered"] == 3)["counts"] == {}

        with server.client() as browser:
            assert browser.put(path, json={"typed": "14"}).status_code == 403  # and gets a cookie
            assert browser.put(path, json={"typed": "9" * 501}).status_code == 422
            assert browser.put(path + "0", json={"typed": "14"}).status_code == 409
            assert browser.put(f"rooms/NOROOM/answers/{poll['id']}", json={}).status_code == 404
            presenter.show(server, **PRINTS, **{"question.reveal": "1"})
            assert browser.put(path, json={"typed": "14"}).status_code == 409
            assert browser.get(path).json() == {"answer": None}
        assert "tally" not in follower.names
        assert follower.until("tally")["right"] == 2


def test_a_browser_counts_once_across_replicas_and_leaves_no_name(server, tmp_path):
    """test_rooms.py does the same on PostgreSQL."""
    database = server.log.with_name("store.db")
    with Server(tmp_path, database=database, plugins=FAULTS, workers=1) as two:
        presenter, cookie = answer_across(server, two)
    with closing(sqlite3.connect(database)) as store:
        query = ("SELECT * FROM answers WHERE code = ?", [presenter.code])
        stored = store.execute(*query).fetchall()
        assert len(stored) == 2
        assert cookie not in str(stored)
        secret = {"Room-Secret": presenter.room["secret"]}
        server.http.delete(f"rooms/{presenter.code}", headers=secret)
        assert store.execute(*query).fetchall() == []


def test_a_followers_cookie_outlasts_a_restart_of_the_browser(server):
    code = Presenter(server).code
    with server.client() as browser:
        browser.get("r")
        (before,) = browser.cookies.jar
        browser.get(f"r/{code}")
        (after,) = browser.cookies.jar
    assert (before.discard, after.discard, after.value) == (True, False, before.value)


def test_a_link_made_by_the_api_opens_unrevealed(server, compiled):
    link = server.post("links", compilation=compiled["id"], view=PHI | {"question.reveal": 1})
    assert server.http.get(f"api/v1/links/{link['id']}").json()["view"] == PHI


@pytest.mark.parametrize(("rows", "offered"), [(2000, True), (2001, False)])
def test_liveness_is_asked_of_no_function_too_long_to_send(rows, offered):
    source = "define void @f(ptr %p) {\n" + "store i8 0, ptr %p\n" * (rows - 1) + "ret void\n}"
    trace = compiler.compile(source, stop_after="input").trace
    ctx = ViewContext(None, Compiled("id", CompileRequest(source=source), "", trace, done=True), {})
    assert bool(KINDS["live"].subjects(ctx)) == offered


def test_an_output_can_be_typed_and_an_input_shows_its_lines(server):
    source = 'fn main() { print("a\\0b"); }'
    presenter = Presenter(server, source)
    with listening(server, presenter.code) as follower:
        presenter.show(server, **PRINTS | {"stdin": "1 2\r\n3\n", "question.reveal": "1"})
        assert asked(follower)["solution"] == "ab"
        assert "<code>1 2 ↵ 3</code>" in follower.latest["panes"]["view"]


ALIKE = """\
fn main() {
    let mut kept = Vec::<String>::new();
    for n in 0..20000 {
        let text = (if n < 2 { 70 + n } else if n < 1000 { 5 } else { n % 3 }).to_string();
        if n == 0 || n == 1002 { kept.push(text); }
    }
    println!("{:?}", kept);
}
"""


def test_a_string_is_not_asked_about_if_any_of_its_like_has_the_other_fate(server):
    """One "0" is kept, and the others, which are garbage, come after a thousand other strings."""
    id_ = server.post("compilations", source=ALIKE)["id"]
    state = {"tab": "question", "question.kind": "garbage", "question.reveal": "1"}
    choices = re.findall(
        r'chip mono( right)?".*?<span>&#34;(\d+)', view(server.http, c=id_, **state)
    )
    assert {text: bool(right) for right, text in choices} == {
        "70": False,
        **dict.fromkeys(["71", "5", "1", "2"], True),
    }
