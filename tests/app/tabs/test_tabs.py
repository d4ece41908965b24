"""What the pipeline and the tabs say, without a browser."""

import re

import pytest

import compiler
from app.rendering.selection import Selection
from app.rendering.templating import change
from app.tabs.compare.view import first_difference
from compiler.support.options import Options
from compiler.trace.rows import Row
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


def test_a_selection_keeps_only_its_line_in_another_function_or_compilation():
    text = "c0ffee/a%2Fb%40c/7,3@4:9:4:14@%x"
    made = Selection("a/b@c", (7, 3), 4, "%x")
    assert Selection.parse(text, "main", "c0ffee12") == made == made.seen_in("a/b@c")
    assert Selection.parse(text, "main", "decade12") == Selection("main", line=4)
    assert made.seen_in("main") == Selection("main", line=4)
    assert Selection.parse("7,3@4:9:4:14@%x", "a/b@c", "decade12") == made


def test_a_selection_does_not_take_another_functions_ids_for_its_own():
    selection = Selection.parse("7@@", "main", "c0ffee")
    assert selection.covers(Row(20, "", origins=(("main", 7),)))
    assert not selection.covers(Row(20, "", origins=(("inlined", 7),)))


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


@pytest.mark.parametrize(
    ("a", "b", "difference"),
    [
        (b"1\n2\n", b"1\n2\n", None),
        (b"1\n2\n", b"1\n", (2, "2\n", None)),
        (b"1\r\x0c\n2", b"1\r\x0c\n2\n", (2, "2", "2\n")),
        (b"\xfe", b"\xff", (1, "\\xfe", "\\xff")),
    ],
)
def test_outputs_are_compared_by_their_bytes(a, b, difference):
    assert first_difference(a, b) == difference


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


@pytest.mark.parametrize(
    ("now", "before", "shown"),
    [
        (50, 200, "−75.0%"),
        (5014, 5013, "+1"),
        (1234567, 0, "+1,234,567"),
        (0, 0, ""),
        (1, None, ""),
    ],
)
def test_a_change_is_a_percentage_where_it_can_be(now, before, shown):
    assert change(now, before) == shown


FLOATS = """target triple = "x86_64-apple-macosx"
define double @f(double %x) noinline optnone {
  ret double %x
}"""


@pytest.mark.parametrize("tab", ["registers", "heap"])
def test_our_pipeline_is_offered_only_to_a_program_that_can_take_it(client, tab):
    assert "Use our" in text_of(client, "view", compiled(client, VECTORS, lane="llvm", tab=tab))
    assert "Use our" not in text_of(client, "view", compiled(client, FLOATS, tab=tab))


def test_notices_fold_under_the_first(client):
    frame = text_of(client, "frame", compiled(client, FLOATS))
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
