"""Variables by their source names: as they read, and at -O2 against -O0."""

from collections import Counter

import pytest

from compiler import Options, pipeline
from compiler.tools.debug.states import Continue, LastWrite
from compiler.tools.debug.variables.effects import TRUST
from tests.compiler.tools.debug.agreement import Reference, Stage, compare
from tests.compiler.tools.debug.sessions import FIBONACCI, debugging
from tests.generator.programs import generate


def shown(frame):
    return {each.name: each.text for each in frame.variables}


def at_line(source, line, stage, **options):
    with debugging(source, **options) as ask:
        return shown(ask(stage, step=0, move=Continue((line,))).state.frames[0])


RX = """\
struct Point { x: i32, y: f64 }
fn main() {
    let point = Point { x: -3, y: 0.5 };
    let cells = [1u8, 2, 3];
    let mut list = Vec::new();
    list.push(Some(7));
    list.push(None);
    let name = String::from("a<b>");
    printlnInt(1);
    printlnInt(point.x + cells[1] as i32 + list.len() as i32 + name.len() as i32);
}
"""


@pytest.mark.parametrize(
    ("stage", "options"),
    [
        ("lower", {}),
        ("asm", {"target": "riscv32"}),
        ("asm", {"target": "x86_64"}),
        ("lower", {"lane": "llvm"}),
        ("asm", {"lane": "llvm"}),
    ],
)
def test_rx_values_read_as_in_the_source(stage, options):
    assert at_line(RX, 10, stage, opt=0, **options) == {
        "point": "Point { x: -3, y: 0.5 }",
        "cells": "[1, 2, 3]",
        "list": "[Some(7), None]",
        "name": '"a<b>"',
    }


THROWS = """\
struct Pair { int a; char text[4]; };
void note(int) {}
void check(int n) { if (n > 1) throw n; }
int main() {
    Pair pair = {4, "hi"};
    try { check(pair.a); } catch (int code) {
        note(code);
        note(0);
    }
}
"""


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_cpp_that_takes_llvms_pipeline_has_variables_at_o0(target):
    found = at_line(THROWS, 8, "asm", language="c++", opt=0, target=target)
    assert found == {"pair": '{a: 4, text: "hi"}', "code": "4"}


def test_a_static_hides_an_outer_variable_from_its_declaration_on():
    source = """int putchar(int);
    int main(void) {
        int x = 1;
        {
            putchar(x);
            static int x = 2;
            putchar(x);
            { int x = 3;
              putchar(x); }
        }
    }"""
    with debugging(source, language="c", opt=0) as ask:
        states = [ask("asm", step=0, move=Continue((line,))).state for line in (5, 7, 9)]
    assert [shown(state.frames[0]) for state in states] == [{"x": x} for x in "123"]


def test_after_llvms_optimiser_a_variable_says_why_it_has_no_value():
    found = at_line(FIBONACCI, 12, "asm", stdin="5", lane="llvm")
    assert found == dict.fromkeys(("total", "n"), "unavailable after LLVM's optimiser: choose -O0")


def test_a_variable_that_is_gone_names_the_pass():
    source = "fn f(p: &i32) {\nlet unused = *p;\nprintlnInt(1);\n}\nfn main() { f(&4); }"
    found = at_line(source, 3, "dce", passes=("mem2reg", "dce"))
    assert found == {"p": "&4", "unused": "optimised away by dce"}


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_a_register_names_its_variable_which_leads_back_to_its_write(target):
    with debugging(FIBONACCI, "9", opt=1, target=target) as ask:
        state = ask("asm", step=0, move=Continue((5,))).state
        assert shown(state.frames[0])["b"] == "0"
        assert {each.text for each in state.registers if "b" in each.holds.split(", ")} == {"0"}
        write = ask("asm", step=state.step, move=LastWrite(variable="b"))
    assert (write.notice, write.step < state.step) == ("", True)


PUSHES = """\
fn main() {
    let n = getInt();
    let mut sum = 0;
    let mut list = vec![1, 2];
    for i in 0..n {
        sum += i * (n + 7);
        list.push(sum);
    }
    println!("{:?} {:?}", list, "a");
}
"""


@pytest.mark.parametrize("stage", ["licm", "gc-safepoints", "asm"])
def test_a_breakpoint_stops_where_its_line_runs_and_not_at_what_was_hoisted(stage):
    with debugging(PUSHES, "3") as ask:
        step, sums = 0, []
        while (answer := ask(stage, step=step, move=Continue((7,)))).step < answer.steps - 1:
            step = answer.step
            sums.append(shown(answer.state.frames[0])["sum"])
        first = ask(stage, step=0, move=Continue((6,))).state
    assert (sums, answer.stdout) == (["0", "10", "30"], '[1, 2, 0, 10, 30] "a"\n')
    assert shown(first.frames[0])["i"] == "0"


SWAPS = """\
fn swap(n: i32, a: i32, b: i32) {
    if n == 0 { return; }
    printlnInt(a * 10 + b);
    swap(n - 1, b, a);
}
fn main() { swap(getInt(), getInt(), getInt()); }
"""


def test_the_line_of_a_tail_call_never_has_the_next_calls_arguments():
    passes = ("mem2reg", "tail-recursion", "cfg-clean", "loop-rotate")
    with debugging(SWAPS, "2 1 7", passes=passes) as ask:
        states = ask("asm", step=0, after=199).states
    seen = {(s.stdout, shown(s.frames[0])["a"]) for s in states if s.line == 4 and s.stdout}
    assert {each for each in seen if each[1].isdigit()} == {(3, "1"), (6, "7")}


def test_a_slot_of_ir_has_no_contents_until_it_is_written():
    with debugging(FIBONACCI, "3", opt=0) as ask:
        slots = ask("lower", step=0, move=Continue((9,))).state.frames[0].slots
    assert [slot.text for slot in slots[:2]] == ["0", "not written yet"]


KERNEL = """\
int getchar(void), putchar(int);
struct Sum { int low, high; } total;
static int clamp(int x, int most) { int y = x; if (y > most) y = most; return y; }
int main(void) {
    int cells[12] = {0}, n = getchar() - '0', steps = 0;
    struct Sum own = {1, 2};
    for (int i = 0; i < n; i++) cells[i] = 7;
    for (int i = 0; i < n; i++) {
        int cell = clamp(cells[i] * i, 30);
        total.low += cell;
        own.high = own.low;
        own.low = cell + steps++;
    }
    putchar(own.low + own.high + total.low);
    return steps;
}
"""


@pytest.mark.parametrize(
    ("target", "stage", "seed"),
    [("riscv64", "gc-safepoints", 1), ("riscv32", "asm", 2), ("x86_64", "asm", 3)],
)
def test_at_o2_a_value_is_right_or_unavailable_and_most_have_one(target, stage, seed):
    options, counts = Options(target=target), Counter()
    for source, language in ((KERNEL, "c"), (generate(seed), "rx")):
        reference = Reference(source, options, language, b"9")
        wrong, more = compare(reference, Stage(source, options, stage, language, b"9"), 80)
        assert wrong == []
        counts += more
    assert counts["live with a value"] >= 0.7 * counts["live"] > 100


LOOPS = """\
unsigned char a[20], b[20], c[20] = {1, 5, 10, 2, 7, 11, 3, 8, 12, 4};
__attribute__((noinline)) int mark(int n, int k) {
    int seen = 0, mode = 0, sum = 0;
    for (int i = 0; i < n; i++) {
        mode = k;
        a[i] = c[i] + 1;
        seen = 1;
        if (c[i] < 9) b[i] = c[i] ^ 3;
        sum += c[i];
    }
    return sum;
}
int getchar(void);
int main(void) { return mark(getchar() - 38, getchar()); }
"""


def test_a_vector_loop_shows_nothing_that_its_line_has_not_seen():
    options = Options(target="x86_64")
    stage = Stage(LOOPS, options, "vectorize", "c", b"9!")
    assert any("<16 x i8>" in site.row.text for site in stage.sites())
    assert compare(Reference(LOOPS, options, "c", b"9!"), stage, 0)[0] == []


def test_an_unrolled_loop_keeps_its_counter():
    source = "fn main() {\nlet mut i = 0;\nwhile i < 3 {\nprintlnInt(7);\ni += 1;\n}\n}"
    stage = Stage(source, Options(), "asm")
    assert not any(site.row.opcode.startswith("b") for site in stage.sites())
    calls = [at for at, site in enumerate(stage.sites()) if "println" in site.row.text]
    assert [shown(stage.at(at).frames[0][0])["i"] for at in calls[:3]] == ["0", "1", "2"]


def test_an_integer_in_a_pair_of_registers_has_its_value():
    source = """fn main() {
        let wide = getInt() as i64 * -5_000_000_000;
        printlnInt(1);
        printlnInt((wide / 1000) as i32);
    }"""
    with debugging(source, "3", target="riscv32") as ask:
        state = ask("asm", step=0, move=Continue((3,))).state
    assert shown(state.frames[0]) == {"wide": "-15000000000"}
    assert len([each for each in state.registers if each.holds == "wide"]) == 2


def test_a_pointer_into_a_global_that_is_no_longer_written_leads_to_no_value():
    source = """int getchar(void); static int cells[2];
    int main(void) {
        int *cell = &cells[getchar() & 1];
        *cell = 5;
        getchar();
    }"""
    found = at_line(source, 5, "global-opt", language="c", passes=("mem2reg", "global-opt"))
    assert found["cell"].endswith("<optimised away by global-opt>")


UNREAD = """\
int getchar(void);
static int calls;
static int first(int *cells, int depth) {
    int cell = depth ? first((int[]){depth, 1}, depth - 1) : cells[0];
    cells[0] = 99;
    calls = 5;
    return cell;
}
struct Big { int cells[9]; } source;
int main(void) {
    struct Big copy = source;
    int own[2] = {getchar(), 2};
    int found = first(own, copy.cells[0]);
    getchar();
    return found;
}
"""


def test_what_a_callee_no_longer_writes_has_no_value_in_its_caller():
    passes = ("mem2reg", "constfold", "global-opt", "owned-args")
    with debugging(UNREAD, "A", passes=passes) as ask:
        state = ask("owned-args", step=0, move=Continue((14,))).state
    assert "optimised away by owned-args" in shown(state.frames[0])["own"]
    assert shown(state.frames[0])["found"] == "65"
    assert {each.name: each.text for each in state.globals}["calls"].endswith("by global-opt")


def test_the_comparison_notices_a_pass_that_is_trusted_wrongly(monkeypatch):
    monkeypatch.setitem(TRUST, "licm", TRUST["gvn"])
    reference = Reference(KERNEL, Options(), "c", b"9")
    assert compare(reference, Stage(KERNEL, Options(), "licm", "c", b"9"))[0]


def test_the_comparison_notices_machine_code_with_the_values_of_another_line(monkeypatch):
    source = "fn main() {\nlet mut n = 1;\nprintlnInt(n);\nn = 2;\nprintlnInt(getInt() * n);\n}"
    reference = Reference(source, Options(), stdin=b"3")
    stage = Stage(source, Options(), "asm", stdin=b"3")
    assert compare(reference, stage)[0] == []
    first = next(step for step, site in enumerate(stage.sites()) if site.line == 3)
    late = {step for step, site in enumerate(stage.sites()) if site.row.opcode != "call"}
    monkeypatch.setattr(stage, "at", lambda step: stage._describe(first if step in late else step))
    assert "line 5" in compare(reference, stage)[0][0]


def test_what_each_of_our_passes_does_to_variables_is_known():
    assert {row.name for row in (*pipeline.OPTIMIZER, *pipeline.LOWERING)} <= set(TRUST)
