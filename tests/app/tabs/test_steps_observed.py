"""The walks that watch the compiler at work, and every walk as the page serves it."""

import random
import re

import pytest

import compiler
from app.examples import examples
from app.rendering.graphs.layout import lay_out, sketch
from app.rendering.state import opening_state
from app.tabs.steps.calls import CallWalk
from app.tabs.steps.parsing import ParseWalk
from app.tabs.steps.scopes import ScopeWalk
from app.tabs.steps.walks import ALGORITHMS
from compiler.support.options import Options
from compiler.trace.pass_steps import GVN_STEPS, INLINE_STEPS, CallerSteps, NumberingStep
from compiler.trace.syntax_steps import PARSE_STEPS, SCOPE_STEPS, ExpressionSteps, ScopeSteps
from tests.app.page.support import compiled, text_of

GALLERY = [each for each in examples().values() if "steps.algorithm" in each.view]


def explained(source, stage, name, type_, function="f", options=None):
    compilation = compiler.compile(
        source, options or Options(), explain=[function], stop_after=stage
    )
    return compilation.trace.attachment(stage, name, function, type_)


def parsed(expression):
    return explained(f"fn f() {{ {expression}; }}", "ast", PARSE_STEPS, list[ExpressionSteps])


@pytest.mark.parametrize(
    ("expression", "shapes"),
    [
        ("a - b * c - d", ["(a - (b * c)) - d"]),
        ("a = b += c | d", ["a = (b += (c | d))"]),
        ("-a as u8 as Vec<Vec<T>> + 1", ["((-a as u8) as Vec<Vec<T>>) + 1"]),
        ("(a as u8) * -(b + c)", ["(a as u8) * -(b + c)"]),
        ("g(a + b * c, [1; 2]).h(x) < 3", ["g(a + (b * c), [1; 2]).h(x) < 3"]),
        ("x = a + 1..", ["x = ((a + 1) ..)"]),
        ("if a < b { c * 2 } else { 0 }", ["a < b", "c * 2"]),
        ("x = &&y && |z| z + 1", ["x = (&&y && |z| z + 1)"]),
    ],
)
def test_the_parsers_steps_end_in_its_tree(expression, shapes):
    assert [ParseWalk(each).text() for each in parsed(expression)] == shapes


def test_an_operator_is_taken_just_when_its_power_is_above_the_calls():
    rng = random.Random(1)
    for _ in range(20):
        operators = rng.choices(["+", "-", "*", "%", "<<", "&", "^", "|"], k=6)
        text = "7" + "".join(f" {op} {rng.randrange(1, 4)}" for op in operators)
        (expression,) = parsed(text)
        stack = []
        for step in expression.steps:
            if step.action == "call":
                stack.append(step.power)
            elif step.action == "operator":
                assert step.power > stack[-1]
            elif step.action == "return":
                assert step.power <= stack.pop()
        walk = ParseWalk(expression)
        diagram = walk.frame(len(walk) - 1).diagram
        lefts = [x for x, _ in lay_out(sketch(diagram)).corners]
        for node in expression.nodes:  # a left operand is drawn on the left
            assert sorted(node.children, key=lefts.__getitem__) == node.children


SHADOWS = """const N: i32 = 1;
fn g() -> i32 { 0 }
fn f(x: i32, g: i32) -> i32 {
    let x = x + N + g;
    for x in 0..x { printlnInt(x); }
    { fn g() -> i32 { 2 } g(); }
    let add = |x: i32| x + g;
    match Some(x) { Some(g) => add(g), None => g }
}
fn main() { f(1, 2); }"""


def test_each_name_finds_the_innermost_binding_on_the_stack_shown():
    log = explained(SHADOWS, "typed-ast", SCOPE_STEPS, ScopeSteps)
    walk, found = ScopeWalk(log, SHADOWS.split("\n")), []
    for number, step in enumerate(log.steps, 1):
        assert walk.frame(number).caption
        if step.action == "lookup":
            binding = log.bindings[step.subject]
            visible = [each for held in walk.stack(number).values() for each in held]
            assert [n for n in visible if log.bindings[n].name == binding.name][-1] == step.subject
            found.append(f"{step.span.line}:{binding.name}={binding.span and binding.span.line}")
    assert " ".join(found) == (
        "4:x=3 4:N=1 4:g=3 5:x=4 5:printlnInt=None 5:x=5 6:g=6 7:x=7 7:g=3"
        " 8:Some=None 8:x=4 8:add=7 8:g=8 8:g=3"
    )
    assert list(walk.stack(len(log.steps))) == list(range(log.outer))


def test_the_value_table_accounts_for_what_gvn_removed():
    example = examples()["value-numbers"]
    trace = compiler.compile(example.source, example.options, explain=["f"], lower=False).trace
    steps = trace.attachment("gvn", GVN_STEPS, "f", list[NumberingStep])
    before, after = ({row.id for row in trace.listing(k, "f").rows()} for k in ("mem2reg", "gvn"))
    assert {step.instr for step in steps if step.action == "found"} == before - after
    assert [step.action for step in steps if "xor" in step.expression] == ["new", "overwritten"]


def test_the_call_graph_is_walked_callees_first_and_ends_with_the_calls_that_stay():
    example = examples()["call-graph"]
    trace = compiler.compile(example.source, example.options, explain=["main"], lower=False).trace
    turns = trace.attachment("inline", INLINE_STEPS, "main", list[CallerSteps])
    assert [turn.name for turn in turns] == ["square", "norm", "squares", "main"]
    for turn in turns[2:]:
        left = re.findall(r"call i32 @(\w+)", trace.listing("inline", turn.name).text())
        assert left == [call.callee for call in turn.calls if not call.inlined] == ["squares"]
    walk = CallWalk(turns, (), trace.manifest.stage("inline").removed)
    assert "removed: `square` and `norm`" in walk.frame(len(walk) - 1).caption
    assert len({repr(sketch(walk.frame(n).diagram)) for n in range(len(walk))}) == 1


@pytest.mark.parametrize("name", ["closures", "matching", "sugar"])
def test_watching_changes_nothing_and_is_off_unless_asked_for(name):
    source = examples()[name].source
    plain = compiler.compile(source, lower=False).trace.manifest
    watched = compiler.compile(source, explain=plain.own_functions, lower=False).trace.manifest
    assert [s.functions for s in watched.stages] == [s.functions for s in plain.stages]
    steps = {PARSE_STEPS, SCOPE_STEPS, GVN_STEPS, INLINE_STEPS}
    assert not any(steps & stage.attachments.keys() for stage in plain.stages)
    assert steps <= {name for stage in watched.stages for name in stage.attachments}


def test_each_new_algorithm_has_an_example():
    shown = {each.view["steps.algorithm"] for each in GALLERY}
    assert ALGORITHMS.keys() - shown == {"mem2reg", "sccp", "liveness"}


@pytest.mark.parametrize("example", GALLERY, ids=lambda example: example.name)
def test_every_step_of_an_example_is_served_in_one_layout(client, example):
    state = compiled(client, example.source, **opening_state(example))
    last = int(re.search(r"0 of (\d+)", text_of(client, "view", state))[1])
    pages = [
        client.post("/page/view", data={**state, "steps.step": n}).text for n in range(last + 1)
    ]
    captions = [re.search(r'role="status"[^>]*>\s*<p>(.+?)</p>', page)[1] for page in pages]
    assert 4 <= last < 35
    assert len(set(captions)) > last * 0.7
    assert len({shape for page in pages for shape in re.findall(r'data-shape="\d+', page)}) <= 1


def test_a_released_links_key_still_chooses_liveness(client):
    state = compiled(client, examples()["collatz"].source, tab="steps", stage="mem2reg")
    state["function"] = next(iter(re.findall(r"fn (\w+)", examples()["collatz"].source)))
    assert "A value is live" not in text_of(client, "view", state)
    assert "A value is live" in text_of(client, "view", {**state, "steps.liveness": "1"})
