from itertools import pairwise

import pytest

from compiler.support.options import RunOptions
from tests.compiler.lower.gc.support import build, printed, watch
from tests.support import ROOT

TARGETS = ["riscv64", "x86_64"]
KIB, MIB = 1 << 10, 1 << 20
STRINGS = (ROOT / "benchmarks" / "gc_programs" / "strings.rx").read_text()

LIST = """
struct Link { next: Box<Link>, value: i32 }
fn main() {
    let count = getInt();
    let mut head: Box<Link>;
    let mut i = 0;
    while i < count {
        head = Box::<Link>::new(Link { next: head, value: i % 10 });
        let litter = Box::<Link>::new(Link { next: head, value: -1 });
        i += 1;
    }
    let mut sum = 0;
    while i > 0 {
        sum += head.value;
        head = head.next;
        i -= 1;
    }
    printlnInt(sum);
}
"""


def test_a_million_node_list_is_marked_without_recursion():
    result = build(LIST, opt=1, target="x86_64").run(b"1000000", RunOptions(engine="native"))
    assert printed(result) == "4500000\n"
    assert result.gc.collections > 5
    assert result.gc.peak_heap_bytes <= 2.1 * 24 * 1_000_000


@pytest.mark.parametrize("target", TARGETS)
def test_freed_memory_is_used_again(target):
    result = build(STRINGS, target=target).run(b"60000")
    assert printed(result) == "288890\n59999\n"
    assert result.gc.peak_heap_bytes < 160 * KIB


def test_the_heap_follows_the_live_data():
    report = watch(build(LIST, opt=0), RunOptions(), detailed=(), stdin=b"50000")
    growing = [sample for sample in report.samples if sample.after]
    assert 5 <= len(growing) <= 15
    assert all(sample.reason == "poll" for sample in growing)
    for last, sample in pairwise(growing):
        assert last.after < sample.after
        assert sample.before <= last.after + max(last.after, 32 * KIB) + 12 * KIB
    assert report.allocated == 2 * 50_000 * 24


def test_only_the_limit_collects_on_the_spot():
    compilation = build(STRINGS, gc_loop_interval=1 << 30)
    unlimited = compilation.run(b"20000")
    assert unlimited.gc.collections == 1  # at the exit from main
    report = watch(compilation, RunOptions(heap_limit=128 * KIB), detailed=(), stdin=b"20000")
    assert {sample.reason for sample in report.samples[:-1]} == {"allocation"}
    assert max(sample.heap for sample in report.samples) <= 128 * KIB


def test_large_objects_of_changing_sizes_share_their_pages():
    source = """fn main() {
        let mut round = 0;
        let mut sum = 0;
        while round < 60 {
            let mut values = Vec::<[i32; 64]>::new();
            while (values.len() as i32) < 1 + round * 37 % 500 { values.push([round; 64]); }
            sum += values[values.len() - 1][63] + values[0][0];
            round += 1;
        }
        printlnInt(sum);
    }"""
    result = build(source).run(b"", RunOptions(heap_limit=400 * KIB))
    assert printed(result) == f"{2 * sum(range(60))}\n"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("limit", [1, 100 * KIB])
def test_out_of_memory_is_a_clean_fault(target, limit):
    result = build(LIST, target=target).run(b"100000", RunOptions(heap_limit=limit))
    assert (result.outcome, result.exit_code) == ("fault", 101)
    assert f"out of memory: the heap limit is {limit} bytes" in result.stderr
    assert result.line in (8, 9)
    assert result.gc.peak_heap_bytes <= limit


def test_a_heap_that_is_nearly_all_live_still_works():
    result = build(LIST, opt=0).run(b"4000", RunOptions(heap_limit=100 * KIB))
    assert printed(result) == "18000\n"


@pytest.mark.parametrize("target", TARGETS)
def test_roots_survive_under_a_deep_stack(target):
    source = """
    fn down(depth: i32) -> i32 {
        if depth == 0 { return 0; }
        let mine = Box::<i32>::new(depth);
        litter(depth);
        down(depth - 1) ^ *mine
    }
    fn litter(n: i32) { n.to_string(); }
    fn main() { printlnInt(down(getInt())); }
    """
    result = build(source, opt=0, target=target).run(b"20000")
    assert printed(result) == "20000\n"
    assert 3 <= result.gc.collections <= 20


@pytest.mark.parametrize("target", TARGETS)
def test_llvms_pipeline_allocates_but_never_collects(target):
    result = build(STRINGS, target=target, lane="llvm").run(b"9000", RunOptions(gc_stress=True))
    assert printed(result) == "34890\n8999\n"
    assert result.gc.collections == 0


def test_a_long_runs_report_is_bounded():
    compilation = build(STRINGS.replace("1000", "300").replace("999", "299"))
    report = watch(compilation, RunOptions(gc_stress=True), [700], b"400")
    assert report.collections > 700
    assert 256 <= len(report.samples) < 512
    (detail,) = report.details
    strings = next(group for group in detail.groups if group.type == "String")
    assert strings.live == 300
    assert len(detail.live_strings) == 200
    assert len(detail.reachable) <= 40
    assert sum(group.live_bytes for group in detail.groups) == detail.sample.after
    assert sum(g.live_bytes + g.garbage_bytes for g in detail.groups) == detail.sample.before


def test_a_frame_too_large_for_a_map_overflows_the_stack():
    source = """
    fn main() {
        let a = [1; 500000000];
        let text = [getString(), getString()];
        let b = [2; 500000000];
        println(text[(a[0] - b[0] + 1) as usize].as_str());
    }
    """
    result = build(source, opt=0).run(b"")
    assert result.outcome == "fault"
    assert "stack overflow" in result.message
