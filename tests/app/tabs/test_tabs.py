"""What the pipeline and the tabs say, without a browser."""

import re

import pytest

import compiler
from compiler.support.options import Options
from tests.app.page.support import COLLATZ, compiled, text_of

VECTORS = """define <4 x i8> @f(<4 x i8> %v) {
  %s = add <4 x i8> %v, %v
  ret <4 x i8> %s
}"""


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_a_stage_that_starts_a_form_gives_the_functions_size(client, target):
    state = compiled(client, COLLATZ, function="collatz", passes="mem2reg", target=target)
    pipeline = text_of(client, "frame", state)
    trace = compiler.compile(COLLATZ, Options(passes=("mem2reg",), target=target)).trace
    for key in ("tokens", "ast", "lower", "asm"):
        assert f" {key} {len(trace.listing(key, 'collatz').rows())} " in pipeline
    assert pipeline.count("Back end") == pipeline.count("Collector") == 1


def test_an_endless_program_is_not_run_for_every_pass(client):
    """This Collatz never ends from 0, which is what an empty input reads as."""
    state = compiled(
        client, COLLATZ.replace("n > 1", "n != 1"), ran="1", **{"limit-run_seconds": "0.2"}
    )
    while "after each pass" in (chart := text_of(client, "parts/cost-chart", state)):
        assert re.search(r"after each pass: 2 of", chart)
    assert "Even fully optimised, the program does not finish" in chart
    heat = client.post("/page/parts/heat", data=state).json()
    assert heat["lines"]
    assert heat["rows"] == {}


@pytest.mark.parametrize("key", ["lanes.seed", "lanes.word", "lanes.row"])
def test_a_number_too_large_for_a_worker_breaks_nothing(client, key):
    state = compiled(client, VECTORS, tab="lanes", **{key: "9" * 30})
    assert "Word sequence" in text_of(client, "view", state)


def test_the_frame_can_be_reached_when_no_value_needs_a_register(client):
    state = compiled(client, "fn main() { printlnInt(1); printlnInt(2); }", tab="registers")
    assert re.search("Frame Allocators .* No value", text_of(client, "view", state))


def test_a_function_of_the_runtime_leads_to_the_stage_that_lists_it(client):
    state = compiled(client, COLLATZ, show_runtime="1", function="getInt", stage="mem2reg")
    assert re.search("not part of mem2reg .* Go to runtime", text_of(client, "view", state))


def test_compare_follows_a_function_that_was_inlined(client):
    state = compiled(client, COLLATZ, tab="compare", function="collatz", stage="mem2reg")
    state["a"] = state["c"]
    assert "@main" in text_of(client, "view", state)
    assert "@collatz" in text_of(client, "view", {**state, "compare": "stage"})


LONG_DOUBLE = """target triple = "x86_64-apple-macosx"
define fp128 @f(fp128 %x) noinline optnone {
  ret fp128 %x
}"""


@pytest.mark.parametrize("tab", ["registers", "heap"])
def test_our_pipeline_is_offered_only_to_a_program_that_can_take_it(client, tab):
    assert "Use our" in text_of(client, "view", compiled(client, VECTORS, lane="llvm", tab=tab))
    assert "Use our" not in text_of(client, "view", compiled(client, LONG_DOUBLE, tab=tab))


def test_notices_fold_under_the_first(client):
    frame = text_of(client, "frame", compiled(client, LONG_DOUBLE))
    assert re.search(r"LLVM's pipeline and 2 more notices The triple", frame)


def test_a_call_links_only_to_functions_that_the_program_has(client):
    view = text_of(
        client, "view", compiled(client, VECTORS, tab="run", ran="1", arguments="<1,2,3,4>")
    )
    assert "the call and its printing" in view
    assert "main" not in view.partition("Function")[2]


def test_a_stage_without_a_tree_leaves_the_tree_tab(client):
    frame = client.post("/page/frame", data=compiled(client, COLLATZ, tab="tree", stage="ast")).text
    changes = dict(
        re.findall(r'data-stage="([\w-]+)" (data-set=\S+ [^>]*?) (?:tabindex|aria)', frame)
    )
    assert "diff" in changes["mem2reg"]
    assert "diff" not in changes["typed-ast"]
