import random
import re

import pytest

from compiler.analysis.heap import pointer_runs
from compiler.ir.layout import Layout
from compiler.ir.types import (
    I8,
    I32,
    PTR,
    ArrayType,
    array_type,
    member_count,
    member_type,
    struct_type,
)
from compiler.link.stackmaps import format_stackmaps
from compiler.llvm import verify_text
from compiler.support.options import RunOptions
from tests.compiler.lower.gc.support import build, printed, watch

PROGRAM = """
fn pure(n: i32) -> i32 {
    let mut sum = 0;
    while sum < n { sum += 3; }
    sum
}
fn always(n: i32) -> String {
    let mut last = String::from("");
    let mut i = 0;
    while i < n {
        last = i.to_string();
        i += pure(1) - 2;
    }
    last
}
fn rarely(n: i32) {
    let mut i = 0;
    while i < n {
        if i % 100 == 0 { println(i.to_string().as_str()); }
        i += 1;
    }
}
fn main() {
    let kept = always(getInt());
    rarely(getInt());
    println(kept.as_str());
}
"""
PLAIN = {"passes": ("mem2reg",)}


def polls(trace, function):
    return [r.message for r in trace.remarks("gc-safepoints", function) if r.kind == "done"]


def test_a_program_without_heap_types_is_left_as_it_is():
    compilation = build('fn main() { while getInt() > 0 { println("more"); } }', trace=True)
    assert compilation.trace.text("gc-safepoints") == compilation.trace.text("legalize")
    assert compilation.code.safepoints == []
    assert format_stackmaps(compilation.executable()).startswith("no stack maps")


def test_polls_go_only_where_an_allocation_can_have_asked():
    trace = build(PROGRAM, trace=True, gc_loop_interval=10, **PLAIN).trace
    assert verify_text(trace.text("gc-safepoints")) is None
    assert trace.listing("gc-safepoints", "pure") == trace.listing("legalize", "pure")
    in_loop, at_exit = polls(trace, "always")
    assert in_loop.startswith("poll every 10 iterations, on the back edge")
    assert at_exit.startswith("poll at the exit")
    assert "before the paths join" in polls(trace, "rarely")[0]


def test_iterations_that_do_not_allocate_pay_nothing():
    def cost(source, iterations):
        return build(source, **PLAIN).run(b"0 %d" % iterations).instructions

    no_heap = PROGRAM.replace("i.to_string().as_str()", '"0"')
    assert cost(PROGRAM, 90) - cost(PROGRAM, 10) == cost(no_heap, 90) - cost(no_heap, 10)


def test_a_call_that_does_not_allocate_passes_no_poll():
    source = """
    fn note(n: i32) { if n > 0 { if n == 7777 { println(n.to_string().as_str()); } } }
    fn main() { note(getInt()); }"""
    compilation = build(source, trace=True, **PLAIN)

    def polls_run(n):
        counts = compilation.run(b"%d" % n).profile.functions["note"].rows
        rows = compilation.trace.listing("asm", "note").rows()
        return any(counts.get(row.id) for row in rows if "rx.gc.pending" in row.text)

    assert [polls_run(n) for n in (0, 5, 7777)] == [False, False, True]


@pytest.mark.parametrize("interval", [1, 7, 5000])
def test_a_loop_polls_every_so_many_iterations(interval):
    compilation = build(PROGRAM, gc_loop_interval=interval, **PLAIN)
    report = watch(compilation, RunOptions(), range(1, 4), b"16000 0")
    for collection in report.details:
        (latest,) = collection.live_strings
        assert collection.sample.reason == "poll"
        assert int(latest.text) % interval == 0
    assert len(report.details) == 3
    assert (int(report.details[0].live_strings[0].text) < 1500) == (interval < 5000)


def test_stress_collects_at_every_allocation_and_poll():
    def collections(iterations):
        run = build(PROGRAM, **PLAIN).run(b"%d 0" % iterations, RunOptions(gc_stress=True))
        return run.gc.collections

    assert collections(30) - collections(10) == 2 * 20


def test_the_stages_output_is_a_program_with_the_same_polls():
    text = build(PROGRAM, trace=True).trace.text("gc-safepoints")
    again = build(text, trace=True, passes=())
    assert again.trace.text("gc-safepoints").count("@rx.gc.poll") == text.count("@rx.gc.poll")
    assert printed(again.run(b"20 1", RunOptions(gc_stress=True))) == "0\n19\n"


@pytest.mark.parametrize(
    ("target", "place"), [("riscv64", r"s\d+"), ("x86_64", r"\[r[bs]p[-+]\d+\]")]
)
def test_printed_maps_have_addresses_and_source_names(target, place):
    text = format_stackmaps(build(PROGRAM, target=target, **PLAIN).executable())
    assert re.search(
        rf"^0x\w+  always, line 14: \d+-byte frame\n    root  {place} +last$", text, re.M
    )
    assert "pure" not in text
    assert "rx." not in text


def random_type(rng, depth):
    kind = rng.randrange(5 if depth else 3)
    if kind == 3:
        return array_type(random_type(rng, depth - 1), rng.randrange(5))
    if kind == 4:
        return struct_type(random_type(rng, depth - 1) for _ in range(rng.randrange(5)))
    return (PTR, I8, I32)[kind]


def pointer_offsets(layout, type_):
    if type_ in (PTR, I8, I32):
        return [0] * (type_ is PTR)
    return [
        layout.offset(type_, index) + offset
        for index in range(member_count(type_))
        for offset in pointer_offsets(layout, member_type(type_, index))
    ]


def test_runs_cover_exactly_the_pointers_of_a_type():
    rng, layout = random.Random(3), Layout()
    for _ in range(3000):
        type_ = random_type(rng, 4)
        runs = pointer_runs(layout, type_)
        covered = [run.offset + i * run.step for run in runs for i in range(run.number)]
        assert sorted(covered) == pointer_offsets(layout, type_), type_
        assert all(run.number for run in runs), type_


def test_a_huge_array_is_a_few_runs():
    row = struct_type([I32, PTR, array_type(PTR, 2), I32])
    assert len(pointer_runs(Layout(), ArrayType(row, 1_000_000))) == 3


@pytest.mark.parametrize("length", [2, 40])
def test_a_slot_is_never_scanned_before_it_is_initialised(length):
    elements = ", ".join(f"{n}.to_string()" for n in range(length))
    source = f"""
    fn dirty() {{ let mut junk = [-1; 400]; junk[getInt() as usize] = 0; printInt(junk[399]); }}
    fn fill() {{ let names = [{elements}]; print(names[getInt() as usize].as_str()); }}
    fn main() {{ dirty(); fill(); }}"""
    report = watch(build(source, opt=0))
    roots = [root for c in report.details for f in c.frames if not f.in_runtime for root in f.roots]
    assert any(root.value == 0 for root in roots)
    assert all(root.value == 0 or root.target for root in roots)
