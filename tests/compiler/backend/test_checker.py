"""The checker must reject what a faulty allocator would leave."""

import pytest

from compiler import StageError
from compiler.backend.regalloc import linear_scan, spill_cleanup
from compiler.backend.regalloc.intervals import Timeline
from compiler.backend.regalloc.rewrite import Rewriter
from compiler.backend.regalloc.splitting import Splitter
from tests.compiler.backend.support import ALLOCATORS, build

BUSY = """fn f(a: i32, b: i32, c: i32, n: i32) -> i32 {
    let mut sum: i32 = a * b;
    let mut i: i32 = 0;
    while i < n { sum += (a ^ i) * (i + 3); i += 1; }
    printlnInt(sum);
    let mut j: i32 = 0;
    while j < n { sum += b * j; j += 1; }
    sum + c + i
}"""
STRINGS = """fn main() {
    let kept: String = 1.to_string();
    let other: String = 2.to_string();
    println(kept.as_str());
    println(other.as_str());
}"""


def assert_rejected(source=BUSY, stage="regalloc", **options):
    with pytest.raises(StageError, match=r"AllocationError.*may not hold") as caught:
        build(source, passes=("mem2reg", "cfg-clean"), **{"registers": 4, **options})
    assert caught.value.failure.stage == stage


@pytest.mark.parametrize("regalloc", ALLOCATORS)
@pytest.mark.parametrize("source", [BUSY, STRINGS])
def test_the_unbroken_allocators_pass(source, regalloc):
    assert build(source, passes=("mem2reg", "cfg-clean"), registers=4, regalloc=regalloc).ok


def test_two_values_in_one_register(monkeypatch):
    monkeypatch.setattr(linear_scan, "overlap", lambda *_: False)
    assert_rejected()


@pytest.mark.parametrize("regalloc", ALLOCATORS[1:])
def test_a_value_left_where_a_call_overwrites_it(monkeypatch, regalloc):
    monkeypatch.setattr(Timeline, "clobbered", lambda *_: 0)
    monkeypatch.setattr(Rewriter, "_find_caller_saved", lambda _: None)
    assert_rejected(regalloc=regalloc, registers=None)


def test_coalescing_values_that_overlap(monkeypatch):
    def any_two(_, first, second):
        return first is not second

    source = "fn f(n: i32) -> i32 { let mut a: i32 = n; while a < 99 { a += 2; } a ^ n }"
    monkeypatch.setattr(Timeline, "can_join", any_two)
    assert_rejected(source)


@pytest.mark.parametrize("regalloc", ALLOCATORS)
@pytest.mark.parametrize("missing", ["load_point", "store_point"])
def test_a_missing_reload_or_spill(monkeypatch, regalloc, missing):
    monkeypatch.setattr(Splitter, missing, lambda *_: None)
    assert_rejected(regalloc=regalloc)


def test_a_stale_slot_after_a_loop(monkeypatch):
    monkeypatch.setattr(Splitter, "stores_on_edges", lambda *_: [])
    assert_rejected()


def test_a_cleanup_that_removes_too_much(monkeypatch):
    def nothing_is_live(blocks, *_):
        return dict.fromkeys(blocks, 0), dict.fromkeys(blocks, 0)

    monkeypatch.setattr(spill_cleanup, "solve_backward", nothing_is_live)
    assert_rejected(stage="spill-cleanup")


@pytest.mark.parametrize("regalloc", ALLOCATORS)
def test_a_pointer_that_no_root_lists(monkeypatch, regalloc):
    monkeypatch.setattr(Rewriter, "_list_roots", lambda _: None)
    assert_rejected(STRINGS, regalloc=regalloc)
