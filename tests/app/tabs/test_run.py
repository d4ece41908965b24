"""What the Run tab says of a run."""

import re

import pytest

from tests.app.page.support import compiled, text_of

SORT = """
fn main() {
    let mut v = vec![3, getInt(), 2];
    v.sort();
    printlnInt(v[0]);
}
"""


def test_what_a_program_wrote_to_standard_error_before_a_panic_is_shown(client):
    source = 'fn main() { eprintln!("so far, so good"); panic!("no further"); }'
    view = text_of(client, "view", compiled(client, source, tab="run", ran="1"))
    assert "Standard error so far, so good" in view
    assert view.count("no further") == 1


def test_the_standard_library_is_not_counted_as_the_users(client):
    view = text_of(client, "view", compiled(client, SORT, opt="0", tab="run", ran="1"))

    def count(label):
        return int(re.search(rf"{label} ([\d,]+)", view)[1].replace(",", ""))

    assert count("your program") == count("Function Executed main")
    assert "sort" in view.partition("In the library")[2]
    assert count("the library") + count("% [\\d,]+ the runtime") == count("library and the runtime")
    assert count("your program") + count("library and the runtime") == count("Instructions")


def test_a_function_that_is_gone_says_why_it_cannot_be_called(client):
    source = "fn same<T>(x: T) -> T { x } fn square(x: i32) -> i32 { same(x) * x }"
    state = {"tab": "run", "ran": "1", "function": "same", "arguments": "4"}
    view = text_of(client, "view", compiled(client, source, **state))
    assert "was inlined into @square, so it cannot be called; -O0 keeps it" in view
    assert "earlier input 4 Cycles" in text_of(
        client, "view", compiled(client, source, opt="0", **state)
    )


def test_the_cost_model_reaches_run_cost_and_compare(client):
    state = compiled(client, SORT, ran="1", cost_model="caches", l1_bytes="512", l1_ways="1")
    body = {"cost_model": "caches", "l1_bytes": 512, "l1_ways": 1}
    run = client.post(f"/api/v1/compilations/{state['c']}/runs", json=body).json()
    misses = f"{run['model']['l1_misses']:,}"
    assert f"L1 misses {misses} " in text_of(client, "view", state | {"tab": "run"})
    compared = state | {"tab": "compare", "compare": "cost", "a": state["c"]}
    assert f"L1 misses {misses} {misses} " in text_of(client, "view", compared)
    assert "After L2 misses" in text_of(
        client, "view", state | {"tab": "cost", "metric": "l2_misses"}
    )

    heat = client.post("/page/parts/heat", data=state | {"tab": "assembly", "shade": "l1_misses"})
    profile = run["profile"]["stalls"]["l1_misses"]
    assert heat.json()["lines"] == profile["lines"] != {}
    assert heat.json()["rows"][""] == profile["rows"]["main"]


def test_an_impossible_cache_is_refused_and_its_settings_stay(client):
    state = compiled(client, SORT, ran="1", cost_model="caches", l1_ways="3")
    for view in {"tab": "run"}, {"tab": "cost"}, {"tab": "compare", "compare": "cost"}:
        text = text_of(client, "view", state | view | {"a": state["c"]})
        assert "such as 24576" in text and "L1 cache bytes ways" in text
    body = {"cost_model": "caches", "l1_ways": 3}
    answer = client.post(f"/api/v1/compilations/{state['c']}/runs", json=body)
    assert answer.status_code == 422 and "such as 24576" in answer.text


@pytest.mark.parametrize("at", [0, 1, 2])
def test_cost_names_an_invalid_stage_of_a_log_and_measures_the_others(client, at):
    bodies = ["%a = add i32 0, 0\n%b = mul i32 %a, %a\nret i32 %b", "ret i32 0"]
    stages = list(zip(["irgen", "fold"], bodies, strict=True))
    stages.insert(at, ("broken", "ret i32 %y"))
    log = "".join(
        f"; *** IR Dump After {name} ***\ndefine i32 @main() {{\nentry:\n{body}\n}}\n"
        for name, body in stages
    )
    state = compiled(client, log, tab="cost")
    while "Compiling and running" in (chart := text_of(client, "parts/cost-chart", state)):
        pass
    assert re.search(r"broken Not measured: the IR after broken is invalid: line \d+: .*%y", chart)
    assert "half done" not in chart
    assert re.search(r"fold \d+ [-−]\d+", chart)  # set against `irgen`
