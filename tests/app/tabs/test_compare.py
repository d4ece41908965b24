"""Compare sets like against like, and says what differs and what it ran."""

import html
import json
import re

import pytest

from compiler.pipeline import LEVELS
from tests.app.page.support import COLLATZ, compiled, text_of
from tests.support import ROOT

STUDENT = ROOT / "examples" / "student"


def without(name):
    passes = list(LEVELS[2])
    passes.remove(name)
    return ",".join(passes)


def pair(client, a, b, source=COLLATZ, **view):
    pinned = compiled(client, source, **a)["c"]
    return compiled(client, source, a=pinned, tab="compare", **b, **view)


@pytest.mark.parametrize("lacking", ["A", "B"])
def test_the_side_that_lacks_a_pass_is_shown_as_it_stood_there(client, lacking):
    sides = [{}, {"passes": without("strength-reduce")}][:: 1 if lacking == "B" else -1]
    state = pair(client, *sides, compare="stage", stage="strength-reduce")
    view, frame = text_of(client, "view", state), text_of(client, "frame", state)
    before = LEVELS[2][LEVELS[2].index("strength-reduce") - 1]
    assert f"{lacking} without strength-reduce" in view
    assert f"{lacking} does not run strength-reduce at this point" in view
    assert f"so it is shown after {before}" in view
    assert all(opcode in view for opcode in ("udiv", "lshr"))
    assert "after strength-reduce" in frame


def test_runs_of_one_pass_are_paired_by_their_place(client):
    a, b = {"passes": "dce,mem2reg,sccp,dce"}, {"passes": "mem2reg,sccp,dce"}
    view = text_of(client, "view", pair(client, a, b, compare="stage", stage="dce"))
    assert "rows at dce.2 B without 1 run of dce" in view
    assert "A and B are the same here" in view


def test_the_sides_are_labelled_in_the_words_of_the_controls(client):
    view = text_of(client, "view", pair(client, {"opt": "0"}, {"unchecked": "1"}))
    assert "A -O0; Unchecked: off" in view
    assert "B -O2; Unchecked " in view


def test_the_input_of_both_runs_is_shown(client):
    state = pair(client, {"opt": "0"}, {}, compare="cost")
    assert "same output without any input" in text_of(client, "view", state)
    view = text_of(client, "view", {**state, "stdin": "27 <b>"})
    assert "same output for this input" in view
    assert "27 <b>" in view


def test_equal_output_does_not_hide_a_different_end(client):
    source = "fn main() { let a = [1, 2]; printlnInt(1); let x = a[getInt() as usize]; }"
    state = pair(client, {}, {"unchecked": "1"}, source, compare="cost", stdin="2")
    assert "but they end differently" in text_of(client, "view", state)


def test_the_first_difference_leads_into_the_debugger(client):
    source = "fn f(x: i32) -> i32 { x / 4 }\nfn main() { for i in 0..9 { printlnInt(f(2 - i)); } }"
    pinned = compiled(client, source)["c"]
    state = compiled(client, source.replace("/ 4", ">> 2"), a=pinned, tab="compare", compare="cost")
    assert "Comparing the calls" in text_of(client, "view", state)
    found = client.post("/page/parts/compare-calls", data=state).text
    assert "<code>f(-1)</code> returned -1, expected 0" in found
    assert "f(-1) returned -1" in text_of(client, "view", state)

    patch = json.loads(html.unescape(re.search(r'id="debug-difference".*?=.(\{.*?\})', found)[1]))
    view = client.post("/page/view", data={**state, **{k: v for k, v in patch.items() if v}}).text
    step = int(re.search(r'"opening": ?(\d+)', html.unescape(view))[1])
    route = f"/api/v1/compilations/{state['c']}/stages/{patch['stage']}/states"
    there = client.post(route, json={"step": step}).json()
    assert (there["function"], there["stdout"]) == ("f", "0\n0\n0\n")


def test_the_api_compares_under_a_cost_model(client):
    a, b = (compiled(client, COLLATZ, opt=opt)["c"] for opt in "20")
    body = {"a": a, "stdin": "27", "cost_model": "reimu"}
    found = client.post(f"/api/v1/compilations/{b}/comparisons", json=body).json()
    del body["a"]
    run = client.post(f"/api/v1/compilations/{b}/runs", json=body).json()
    assert found["alike"]
    assert sum(c["b"]["cycles"] for c in [*found["costs"], found["outside"]]) == run["cycles"]


def test_one_function_of_each_is_called_although_both_have_main(client):
    pinned = compiled(client, (STUDENT / "digest.rx").read_text())["c"]
    view = {"a": pinned, "call": "1", "function": "digest", "arguments": "7", "ran": "1"}
    state = compiled(client, (STUDENT / "digest.s").read_text(), **view)
    assert "exit 0 for the earlier input 2" in text_of(client, "view", {**state, "tab": "run"})
    both = text_of(client, "view", {**state, "tab": "compare", "compare": "cost"})
    assert "Both print the same output" in both
    assert "digest(7)" in both
