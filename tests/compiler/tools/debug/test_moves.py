"""Moves, against a plain reading of the whole path, and on programs whose answers are known."""

import random
from functools import cache
from itertools import accumulate, groupby, permutations

import pytest

from compiler.tools.debug.landmarks import go_to_same_place, whereabouts
from compiler.tools.debug.moves import go_to_call, run_to_breakpoint, take_step
from compiler.tools.debug.states import Call, Continue, LastWrite, SamePlace, Step
from tests.compiler.tools.debug.sessions import FIBONACCI, debugging, path_of, recorded


@cache
def fibonacci(stage):
    run = recorded(FIBONACCI, stage, "15", opt=0)
    path = path_of(run)
    assert len(run.recording.summaries) > 1
    return run, path


def visits(path):
    """The steps that begin a visit to a line, which the calls that it makes do not end."""
    lines, starts = [], []
    for step, (site, depth) in enumerate(path):
        del lines[depth + 1 :]
        lines += [0] * (depth + 1 - len(lines))
        if site.line and lines[depth] != site.line:
            lines[depth] = site.line
            starts.append(step)
    return starts


def nearest(stops, start, back, last):
    if back:
        return max((each for each in stops if each < start), default=0)
    return min((each for each in stops if each > start), default=last)


@pytest.mark.parametrize("back", [False, True])
@pytest.mark.parametrize("stage", ["lower", "asm"])
def test_steps_and_breakpoints_stop_where_the_whole_path_says(stage, back):
    run, path = fibonacci(stage)
    last, starts = len(path) - 1, visits(path)
    lined = [step for step, (site, _) in enumerate(path) if site.line]
    changes = [next(g) for _, g in groupby(lined, lambda s: (path[s][0].line, path[s][1]))]
    marked = path[20][0]
    rows = ((marked.function, marked.row.id),)
    for start in [0, 16383, 16384, last, *random.Random(2).sample(range(last), 6)]:
        depth = path[start][1]
        level = [step for step, (_, d) in enumerate(path) if d <= depth]
        outer = [step for step in level if path[step][1] < depth]
        returns = [] if back else [step for step in outer if path[step][0].line]
        expected = {
            Step("row", "into", back): range(last + 1),
            Step("row", "over", back): level,
            Step("row", "out", back): outer,
            Step("line", "into", back): changes,
            Step("line", "over", back): [s for s in starts if path[s][1] <= depth] + returns,
            Continue((3, 12), (), back): [s for s in starts if path[s][0].line in (3, 12)],
            Continue((11,), rows, back): [s for s in starts if path[s][0].line == 11]
            + [s for s, (site, _) in enumerate(path) if site is marked],
        }
        for move, stops in expected.items():
            make = take_step if isinstance(move, Step) else run_to_breakpoint
            assert make(run, start, move).step == nearest(stops, start, back, last), (start, move)


def test_ir_and_machine_code_visit_the_same_lines_at_the_same_depths():
    def lines(stage):
        path = fibonacci(stage)[1]
        visited = [(path[step][0].line, path[step][1]) for step in visits(path)]
        return [each for each in visited if each[0] in (3, 4, 11, 12)]

    assert lines("lower") == lines("asm")
    assert max(depth for _, depth in lines("asm")) == 14


@pytest.mark.parametrize("stage", ["lower", "asm"])
def test_calls_are_counted_from_one(stage):
    run, path = fibonacci(stage)
    calls = [step for step in range(1, len(path)) if path[step][0].begins]
    for number in (1, 2, 1500, len(calls)):
        assert go_to_call(run, 0, Call("fib", number)) == (calls[number - 1], "")
    assert "no call number" in go_to_call(run, 0, Call("fib", len(calls) + 1)).notice
    assert "no function `fob`" in go_to_call(run, 0, Call("fob")).notice


def test_a_loop_back_to_the_first_instruction_is_not_a_call():
    source = """
    __attribute__((noinline)) void wait(volatile int *p) { do --*p; while (*p); }
    int main(void) { int n = 5; wait(&n); n = 3; wait(&n); return n; }"""
    run = recorded(source, "asm")
    path = path_of(run)
    assert sum(site.begins and site.function == "wait" for site, _ in path) == 8
    assert path[go_to_call(run, 0, Call("wait", 2)).step - 1][0].function == "main"
    assert go_to_call(run, 0, Call("wait", 3)).notice


def test_a_breakpoint_without_code_says_so():
    run, _ = fibonacci("lower")
    assert "no code" in run_to_breakpoint(run, 0, Continue((99,))).notice


WRITES = """\
int getchar(void), cells[3000];
int main(void) {
    cells[7] = 11;
    for (int i = 0; i < 3000; i++)
        if (i != 7) cells[i] = i;
    int kept = cells[7] + getchar();
    cells[8] = 0;
    return kept;
}
"""


@pytest.mark.parametrize(
    ("stage", "target"), [("input", "riscv64"), ("asm", "riscv32"), ("asm", "x86_64")]
)
def test_going_back_to_a_write_of_memory(stage, target):
    with debugging(WRITES, opt=0, target=target) as ask:
        after = ask(stage, move=Continue((4,)), before=4)
        written = [each for state in after.states for each in state.written]
        (cell,) = (each for each in written if each.data == "0b000000")
        store = ask(
            stage,
            step=10**9,
            move=LastWrite(address=cell.address),
            after=1,
            address=cell.address,
            size=4,
        )
        assert (store.state.line, store.notice, store.steps > 20_000) == (3, "", True)
        assert [state.memory.data for state in store.states] == ["00000000", "0b000000"]
        assert (
            "no earlier step"
            in ask(stage, step=store.step, move=LastWrite(address=cell.address)).notice
        )


@pytest.mark.parametrize(("target", "result"), [("riscv64", "a0"), ("x86_64", "rax")])
def test_a_register_that_a_library_wrote_leads_to_its_call(target, result):
    run = recorded(WRITES, "asm", "A", opt=0, target=target)
    path = path_of(run)
    (call,) = (step for step, (site, _) in enumerate(path) if "getchar" in site.row.text)
    assert run.last_assignment(result, call + 1) == call
    for step in range(call - 12, call):
        for register in path[step][0].row.defs:
            assert run.last_assignment(register, step + 1) == step


def test_an_ssa_value_leads_to_its_row_in_the_same_call():
    with debugging(FIBONACCI, "9", passes=("mem2reg",)) as ask:
        adding = ask("mem2reg", step=10**9, move=Continue((5,), back=True)).state
        parameter, *_, b = adding.frames[0].values
        found = ask("mem2reg", step=adding.step, move=LastWrite(value=b.id)).state
        assert (found.row, found.line, found.depth) == (b.id, 4, adding.depth)
        caller = ask("mem2reg", step=adding.step, move=LastWrite(value=parameter.id)).state
        assert (caller.line, caller.depth) == (11, 0)


GONE = """\
fn main() {
    let mut n = getInt();
    while n > 0 {
        let unused = n * 77;
        printlnInt(n);
        n -= 1;
    }
}
"""


@pytest.mark.parametrize("options", [{}, {"target": "x86_64"}, {"lane": "llvm"}])
def test_another_stage_keeps_the_round_of_a_loop(options):
    with debugging(GONE, "9", **options) as ask:
        step = 0
        for _ in range(4):
            step = ask("lower", step=step, move=Continue((4,))).step
        printing = ask("lower", step=step, move=Continue((5,)))
        there = ask("asm", step=printing.step, move=SamePlace("lower"))
        assert (there.state.line, there.stdout, there.notice) == (5, "9\n8\n7\n", "")
        back = ask("lower", step=there.step, move=SamePlace("asm"))
        assert (back.state.line, back.stdout, back.notice) == (5, "9\n8\n7\n", "")
        gone = ask("asm", step=step, move=SamePlace("lower"))
        assert (gone.state.line, gone.stdout) == (5, "9\n8\n7\n")
        assert "line 4 is gone" in gone.notice


COPIED = """\
fn main() {
    let mut n = getInt() as u32;
    let mut steps = 0;
    while n > 1 {
        printlnInt(steps);
        if n % 2 == 0 {
            n = n / 2;
        } else {
            n = 3 * n + 1;
        }
        steps += 1;
    }
}
"""


@pytest.mark.parametrize("stages", list(permutations(["lower", "mem2reg", "asm"], 2)), ids=str)
def test_a_place_in_copied_blocks_is_exact_and_is_not_called_near(stages):
    """The loop's test and its last line are copied. How much is printed tells the round."""
    here, there = runs = [recorded(COPIED, stage, "6") for stage in stages]
    printed = [
        [0, *accumulate("printlnInt" in site.row.text for site, _ in path_of(run))] for run in runs
    ]
    checked = 0
    for step, (site, _) in enumerate(path_of(here)):
        if site.line in (4, 6, 7, 9, 11) and site.row.opcode != "phi":
            arrival = go_to_same_place(there, whereabouts(here, step))
            assert (arrival.notice, printed[1][arrival.step]) == ("", printed[0][step]), site
            checked += 1
    assert checked > 40 and printed[1][-1] == 8
