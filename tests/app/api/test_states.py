"""The debugger's route."""

import pytest

FACTORIAL = """\
fn factorial(n: i32) -> i32 {
    if n == 0 { return 1; }
    printlnInt(n);
    n * factorial(n - 1)
}
fn main() {
    let n = getInt();
    printlnInt(100 / (factorial(n) - 2));
}
"""


@pytest.fixture(scope="module")
def stages(server):
    compiled = server.post("compilations", source=FACTORIAL, options={"opt": 0})
    return f"compilations/{compiled['id']}/stages"


@pytest.mark.parametrize("stage", ["lower", "asm"])
def test_a_state_has_the_stack_and_the_output_so_far(server, stages, stage):
    path = f"{stages}/{stage}/states"
    first = server.post(path, stdin="3", step=0)
    assert (first["step"], first["function"], first["stdout"]) == (0, "main", "")
    assert (first["registers"] is None) == (stage == "lower")
    move = {"kind": "call", "function": "factorial", "number": 3}
    inside = server.post(path, stdin="3", step=0, move=move)
    assert [each["function"] for each in inside["frames"]] == [*["factorial"] * 3, "main"]
    assert [each["line"] for each in inside["frames"][1:]] == [4, 4, 8]
    assert inside["stdout"] == "3\n2\n"
    assert stage == "lower" or inside["registers"]["a0"] == 1
    assert server.post(path, stdin="3", step=inside["step"]) == inside
    last = server.post(path, stdin="3", step=10**30)
    assert (last["step"], last["stdout"]) == (first["steps"] - 1, "3\n2\n1\n25\n")


def test_without_a_step_a_run_opens_at_its_fault(server, stages):
    state = server.post(f"{stages}/lower/states", stdin="2")
    assert (state["line"], state["ending"]["outcome"]) == (8, "fault")
    assert "division by zero" in state["ending"]["message"]
    assert server.post(f"{stages}/lower/states", stdin="3")["step"] == 0


def test_a_stage_that_cannot_run_has_the_nearest_that_can(server, stages):
    ran = [server.post(f"{stages}/{key}/states", step=0)["stage"] for key in ("ast", "regalloc")]
    assert ran == ["lower", "asm"]


def test_a_window_has_consecutive_states(server, stages):
    window = server.post(f"{stages}/asm/states", stdin="3", step=2, before=5, after=3)
    assert [each["step"] for each in window["states"]] == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("stage", "body", "status", "cause"),
    [
        ("nowhere", {"step": 0}, 404, "no stage `nowhere`"),
        ("asm", {"move": {"kind": "stage", "stage": "nowhere"}}, 404, "no stage `nowhere`"),
        ("asm", {"step": -1}, 422, "step"),
        ("asm", {"step": 0, "stdin": "x" * (2 << 20)}, 413, "stdin_bytes"),
        ("asm", {"move": {"kind": "write", "register": "rax"}}, 422, "no register `rax`"),
        ("lower", {"move": {"kind": "write", "register": "a0"}}, 422, "no registers"),
        ("asm", {"move": {"kind": "write"}}, 422, "name a `variable`"),
        ("asm", {"address": "12"}, 422, "address"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(server, stages, stage, body, status, cause):
    response = server.http.post(f"api/v1/{stages}/{stage}/states", json=body)
    assert response.status_code == status
    assert cause in response.text


@pytest.mark.parametrize(
    ("source", "cause"),
    [("fn main() { x }", "did not compile"), ("define void @f() { ret void }", "`main`")],
)
def test_a_program_that_cannot_run_is_refused(server, source, cause):
    compiled = server.post("compilations", source=source)
    for stage in (compiled["stages"][0], compiled["stages"][-1]):
        path = f"api/v1/compilations/{compiled['id']}/stages/{stage['key']}/states"
        response = server.http.post(path, json={"step": 0})
        assert response.status_code == 422
        assert cause in response.text
