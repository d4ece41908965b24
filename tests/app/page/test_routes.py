"""The page's routes without a browser: every example, every stage, and hand-edited addresses."""

import re

import pytest
from markupsafe import escape

from app.examples import examples
from app.rendering.registry import PARTS, TABS
from app.rendering.state import opening_state
from compiler.execute.interpreter import interpret
from compiler.frontend.llvm_ir import parse_ir
from tests.app.page.support import COLLATZ, compiled, last_event, text_of
from tests.support import ROOT


def stage_keys(client, state):
    frame = client.post("/page/frame", data=state).text
    return list(dict.fromkeys(re.findall(r'data-stage="([^"]+)"', frame.split("</div>", 1)[1])))


@pytest.mark.parametrize("name", examples())
def test_an_example_opens_on_something_to_see(client, name):
    example = examples()[name]
    state = compiled(client, example.source, **opening_state(example))
    frame = client.post("/page/frame", data=state).text
    for key in ("stage", "function", "tab"):
        assert key not in state or f'data-{key}="{escape(state[key])}"' in frame.split("</div>")[0]
    view = client.post("/page/view", data=state).text
    assert not view.startswith('<div class="empty">')
    assert "</code> as it was" not in view or "remark" in view


@pytest.mark.parametrize("options", [{}, {"target": "x86_64"}, {"lane": "llvm"}], ids=str)
def test_every_stage_has_a_diff_an_account_and_a_history(client, options):
    state = compiled(client, COLLATZ, function="main", **options)
    keys = stage_keys(client, state)
    assert {"lower", "asm"} <= set(keys)
    for key in keys:
        view = client.post("/page/view", data={**state, "stage": key}).text
        assert re.search(r'class="gist">\w', view), key
        assert 'class="gist">One of LLVM' not in view, key
        assert 'class="row' in view, key
        if key in ("lower", "asm"):
            row = re.findall(r"data-id=(\d+)", view)[-1]
            here = {**state, "stage": key, "sel": f"{row}@@"}
            assert "born" in client.post("/page/parts/history", data=here).text


@pytest.mark.parametrize(
    ("target", "stages"),
    [("riscv64", "lower inline gc-safepoints isel regalloc"), ("x86_64", "mem2reg legalize")],
)
def test_counts_at_a_stage_are_that_stages_own(client, target, stages):
    """From 27, Collatz takes 70 even steps and 41 odd ones, and tests for the end 112 times."""
    state = compiled(client, COLLATZ, target=target, passes="mem2reg,inline", stdin="27", ran="1")
    for key in stages.split():
        here = {**state, "stage": key, "function": "main" if key == "inline" else "collatz"}
        heat = client.post("/page/parts/heat", data=here).json()
        assert set(heat["rows"][""].values()) == {1, 41, 70, 111, 112}, key


def test_counts_are_of_the_rows_on_show_whichever_stage_is_chosen(client):
    source = """fn main() {
        let k = getInt();
        let mut i = 0;
        while i < 9 { printlnInt(i ^ (k * k)); i += 1; }
    }"""
    state = compiled(client, source, passes="mem2reg,licm", stage="mem2reg", ran="1")
    state["a"] = state["c"]

    def count_of_the_product(**shown):
        view = client.post("/page/view", data=state | shown).text
        row = re.findall(r"data-id=(\d+)[^>]*>(?:(?!</div>).)*>mulw?<", view)[-1]
        return client.post("/page/parts/heat", data=state | shown).json()["rows"][""][row]

    assert count_of_the_product(tab="diff", whole="1") == 9
    assert count_of_the_product(tab="compare", compare="stage") == 9
    assert count_of_the_product(tab="compare") == 1
    assert count_of_the_product(tab="compare", compare="asm") == 1
    assert count_of_the_product(tab="registers") == 1


def test_a_stage_opened_as_input_is_the_same_program(client):
    state = compiled(client, COLLATZ, stage="inline")
    source = client.post("/page/stage-text", data=state).json()["source"]
    assert interpret(parse_ir(source), b"27").stdout == "111\n"


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"registers": "1"}, "The option `registers`"),
        ({"passes": "dce,gvm"}, "did you mean `gvn`"),
        ({"limit-source_bytes": "20"}, "the limit `source_bytes` is 20"),
        ({"limit-run_seconds": "9999"}, "never raised"),
        ({"language": "cobol"}, "language"),
    ],
)
def test_a_refused_compilation_says_why(client, state, message):
    event = last_event(client, COLLATZ, **state)
    assert event["kind"] == "refused"
    assert message in event["message"]


@pytest.mark.parametrize("source", ["", "$", "fn f() {}", "declare i32 @g()", COLLATZ], ids=len)
def test_no_address_breaks_a_tab_or_a_part(client, source):
    odd = "<script>@,-1:²"
    keys = "stage against function sel a compare metric column lines-from lines-to arguments"
    base = compiled(client, source, passes="mem2reg", stdin="27")
    for state in (base, {**base, "ran": "1", **dict.fromkeys(keys.split(), odd)}):
        paths = ["frame", "functions", "locate", "outcome", *(f"parts/{name}" for name in PARTS)]
        answers = [client.post(f"/page/{path}", data=state) for path in paths]
        answers += [client.post("/page/view", data={**state, "tab": tab}) for tab in TABS]
        assert [answer.url for answer in answers if answer.status_code != 200] == []
        assert not any("<script>" in answer.text for answer in answers)


def test_source_and_output_stay_text(client):
    source = 'fn main() { println("</script></pre><img src=x>"); }'
    state = compiled(client, source, tab="run", ran="1")
    assert "&lt;/pre&gt;&lt;img src=x&gt;" in client.post("/page/view", data=state).text
    assert "<img src=x" not in client.get("/", params=state).text
    assert "<img src=x" not in client.post("/page/parts/preamble", data=state).text


def test_an_address_whose_program_is_forgotten_says_so(client):
    page = client.get("/", params={"c": "0" * 32, "stage": "gvn"})
    assert "has expired" in page.text
    assert "fn collatz" in page.text


def test_a_wrong_address_gets_a_page_or_a_refusal(client):
    page = client.get("/nowhere", headers={"Accept": "text/html"})
    assert (page.status_code, "<h1>Not found</h1>" in page.text) == (404, True)
    assert client.get("/api/v1/nowhere").json().keys() == {"detail", "limit"}
    assert client.head("/").status_code == 200


def test_instances_of_one_generic_function_have_names_of_their_own(client):
    source = (ROOT / "tests/compiler/frontend/llvm_ir/cases/generic_instances.ll").read_text(
        "utf-8"
    )
    state = compiled(client, source, function="_ZN4a_rs2id17hadc135cb3834d784E")
    listed = text_of(client, "functions", state)
    assert re.findall(r"a_rs::id(?: #\d)?", listed) == ["a_rs::id #1", "a_rs::id #2"]
    assert "a_rs::größe #" not in listed
    assert "a_rs::id #2" in text_of(client, "frame", state)
