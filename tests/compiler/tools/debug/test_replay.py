"""A state is the same however it is reached, the stack is right, and limits are kept."""

import os
import random
import signal

import pytest

from compiler.execute.replay import checkpoints, interpreted, simulated
from compiler.support.limits import Limits
from compiler.tools.debug import replayer
from compiler.tools.debug.states import Continue, Step
from tests.compiler.tools.debug.sessions import FIBONACCI, compiled, debugging, recorded

CHURN = """\
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
unsigned walk(unsigned *cells, int depth, unsigned seed) {
    for (int i = 0; i < 40; i++) cells[(seed = seed * 69069 + 1) % 90000] += seed;
    return depth ? walk(cells, depth - 1, seed) + cells[depth] : seed;
}
int main(void) {
    unsigned seed = time(0);
    for (int letter; (letter = getchar()) != EOF;) {
        unsigned *cells = calloc(90000, sizeof *cells);
        printf("%u %.1f\\n", seed = walk(cells, letter % 32, seed + clock()), seed / 3.0);
        fflush(stdout);
        free(cells);
    }
}
"""


@pytest.mark.parametrize("target", ["riscv64", "riscv32", "x86_64"])
def test_jumps_reach_the_states_of_a_straight_run_after_checkpoints_are_merged(monkeypatch, target):
    def state(run, step):
        moment, machine = run.moment(step, 50), run.recording
        regions = [(first, last) for first, last, _ in machine._cpu.mem_regions()]
        memory = [hash(machine.read(max(a, b - 400_000), min(b - a, 400_000))) for a, b in regions]
        stack = [(each.site, each.step) for each in moment.activations]
        return moment.registers, moment.printed, moment.written, stack, memory

    straight = recorded(CHURN, "asm", "debugging", opt=0, target=target)
    monkeypatch.setattr(checkpoints, "BUDGET_BYTES", 1 << 20)
    thinned = recorded(CHURN, "asm", "debugging", opt=0, target=target)
    assert 1 < len(thinned.recording._checkpoints.all) < len(straight.recording._checkpoints.all)
    assert thinned.recording.result.stdout == straight.recording.result.stdout
    steps = [16384, 32768, *random.Random(3).sample(range(straight.recording.length), 12)]
    expected = {step: state(straight, step) for step in sorted(steps)}
    assert {step: state(thinned, step) for step in steps} == expected


def test_pausing_at_every_instruction_keeps_the_flags():
    source = """int main(void) {
        long a = 1, b = 9; for (int i = 0; i < 9; i++) a += (a < b) + (i > 3); return a; }"""
    paused, unpaused = (recorded(source, "asm", opt=0, target="x86_64") for _ in range(2))
    last = paused.recording.length - 1
    stepped = [paused.moment(step, 1).registers for step in range(last + 1)]
    assert stepped[-1] == unpaused.moment(last, 1).registers


LEAPS = """\
#include <setjmp.h>
#include <stdlib.h>
jmp_buf start;

int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }

void dive(int n) {
    if (n) dive(n - 1);
    longjmp(start, 1);
}
int main(void) {
    int cells[] = {3, 1, 2};
    qsort(cells, 3, sizeof *cells, order);
    if (!setjmp(start)) dive(2);
    return cells[0];
}
"""


def stacks(ask, stage, lines):
    found, answer = [], ask(stage, step=0, move=Continue(lines))
    while answer.step < answer.steps - 1:
        found.append([frame.line for frame in answer.state.frames])
        answer = ask(stage, step=answer.step, move=Continue(lines))
    return found


@pytest.mark.parametrize(
    ("stage", "target"), [("input", "riscv64"), ("asm", "riscv64"), ("asm", "x86_64")]
)
def test_the_stack_through_callbacks_and_longjmp(stage, target):
    with debugging(LEAPS, opt=0, target=target) as ask:
        *comparisons, deepest, landed = stacks(ask, stage, (5, 9, 15))
    assert len(comparisons) > 1
    assert all(each == [5, 13] for each in comparisons)
    assert (deepest, landed) == ([9, 8, 8, 14], [15])


THROWS = """\
void dive(int n) {
    if (n) dive(n - 1);
    throw n;
}
int main() {
    try { dive(2); } catch (int) {
        return 3;
    }
}
"""


def test_an_exception_ends_calls_and_ir_that_cannot_run_has_machine_code_stand_in():
    with debugging(THROWS, opt=0, language="c++") as ask:
        assert stacks(ask, "asm", (3, 7)) == [[3, 2, 2, 6], [7]]
        answer = ask("input", step=0)
    assert (answer.stage, answer.ending.exit_code) == ("asm", 3)
    assert "the interpreter cannot run `input`" in answer.notice


def test_ir_is_followed_until_it_needs_what_the_interpreter_lacks():
    source = '#include <stdio.h>\nint main(void) {\nputs("a");\nreturn !tmpfile();\n}'
    with debugging(source) as ask:
        last = ask("input", step=10**9)
    assert (last.state.line, last.stdout, last.ending.outcome) == (4, "a\n", "limit")
    assert "`tmpfile`" in last.ending.message


@pytest.mark.parametrize("stage", ["lower", "asm"])
def test_a_fault_is_the_last_state(stage):
    source = "fn at(i: usize) -> i32 {\n[1, 2][i]\n}\n"
    source += "fn main() {\nprintlnInt(1);\nat(getInt() as usize);\n}"
    with debugging(source, "5", opt=0) as ask:
        answer = ask(stage)
        assert (answer.step, answer.stdout) == (answer.steps - 1, "1\n")
        assert [frame.line for frame in answer.state.frames] == [2, 6]
        assert "index 5 is out of bounds" in answer.ending.message
        assert ask(stage, move=Step("line", "out", back=True)).state.line == 6


def test_an_endless_recursion_shows_the_innermost_calls():
    source = "fn f(n: i32) -> i32 { f(n + 1) + 1 }\nfn main() { f(0); }"
    with debugging(source, limits=Limits(stack_bytes=1 << 20), opt=0) as ask:
        answer = ask("asm")
    assert "stack overflow" in answer.ending.message
    assert len(answer.state.frames) + answer.state.more_frames == answer.state.depth + 1 > 20_000


@pytest.mark.parametrize(("stage", "engine"), [("lower", interpreted), ("asm", simulated)])
def test_past_the_limit_on_steps_the_ending_says_so(monkeypatch, stage, engine):
    monkeypatch.setattr(engine, "MOST_STEPS", 20_000)
    with debugging("fn main() { printlnInt(1); loop {} }") as ask:
        last = ask(stage, step=10**9)
    assert (last.steps, last.stdout, last.ending.outcome) == (20_000, "1\n", "limit")
    assert "at most 20,000 steps" in last.ending.message


@pytest.mark.parametrize("stage", ["lower", "asm"])
def test_the_limit_on_output_ends_the_run(stage):
    with debugging("fn main() { loop { printlnInt(7); } }", limits=Limits(output_bytes=100)) as ask:
        last = ask(stage, step=10**9)
    assert (last.stdout, last.ending.outcome) == ("7\n" * 50, "limit")


def test_the_limit_on_time_ends_a_call_of_the_library():
    source = '#include <stdio.h>\nint main(void) { for (;;) snprintf(0, 0, "%.9000f", 1e300); }'
    with debugging(source, limits=Limits(run_seconds=1), opt=0) as ask:
        last = ask("asm", step=10**9)
    assert "run_seconds" in last.ending.message


def test_a_replayer_is_confined_and_a_lost_one_is_made_again(monkeypatch):
    started, make = [], replayer.Child
    monkeypatch.setattr(replayer, "Child", lambda *a: started.append(make(*a)) or started[-1])
    with debugging(FIBONACCI, "9") as ask:
        before = ask("asm", step=200, before=3)
        pid = started[0]._pid
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/status") as status:
                assert "Seccomp:\t2\n" in status.read()
        started[0].send(signal.SIGKILL)
        assert ask("asm", step=200, before=3) == before
    assert [child.wait() for child in started] == [-signal.SIGKILL] * 2


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_the_steps_are_the_rows_that_the_simulator_counts(target):
    profile = compiled(FIBONACCI, target=target).run(b"9").profile
    rows = sum(sum(each.rows.values()) for each in profile.functions.values())
    assert recorded(FIBONACCI, "asm", "9", target=target).recording.length == rows
