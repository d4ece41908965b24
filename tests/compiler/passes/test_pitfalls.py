"""Loops, exits and calls that tempt a pass into a wrong answer, each with the right one."""

import pytest

from tests.compiler.passes.support import check


@pytest.mark.parametrize(
    ("body", "stdout", "status"),
    [("printlnInt(j);", "0\n1\n2\n", 101), ("if d == j { return; }", "", 0)],
)
def test_licm_waits_for_an_inner_loop(body, stdout, status):
    source = """fn share(d: i32) -> i32 { 100 / d }
    fn main() {
        let d = getInt();
        let mut sum = 0;
        loop {
            let mut j = 0;
            while j < 3 { BODY j += 1; }
            sum += share(d);
            if sum > 500 { break; }
        }
        printlnInt(sum);
    }"""
    check(source.replace("BODY", body), "mem2reg licm", stdout, b"0", status)


def test_licm_waits_for_a_cycle_with_two_ways_in():
    source = """declare i32 @getInt()
    define i32 @main() {
    entry:
      %d = call i32 @getInt()
      %zero = icmp eq i32 %d, 0
      br label %loop
    loop:
      br i1 %zero, label %a, label %b
    a:
      br i1 %zero, label %b, label %latch
    b:
      br i1 %zero, label %out, label %a
    latch:
      %q = sdiv i32 100, %d
      %more = icmp eq i32 %q, 0
      br i1 %more, label %loop, label %out
    out:
      ret i32 7
    }"""
    check(source, "licm", "", b"0", 7)


@pytest.mark.parametrize("name", ["dse", "loop-delete"])
def test_an_exit_stays_though_no_unreachable_follows_it(name):
    source = """declare void @exit(i32) noreturn
    define internal void @stop() noinline {
      call void @exit(i32 3)
      ret void
    }
    define i32 @main() {
    entry:
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      call void @stop()
      %next = add i32 %i, 1
      %more = icmp slt i32 %next, 4
      br i1 %more, label %loop, label %out
    out:
      ret i32 0
    }"""
    check(source, name, "", status=3)


def test_ranges_knows_that_a_test_for_equality_can_be_jumped_over():
    source = """fn main() {
        let mut i = 0;
        while i + (i & 1) != 5 {
            if i > 20 { break; }
            i += 1;
        }
        printlnInt(i);
    }"""
    check(source, "mem2reg ranges", "21\n")


def test_loop_reduce_keeps_a_counter_that_may_wrap():
    source = """declare i32 @getInt()
    @a = global [8 x i32] [i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 0, i32 0]
    define i32 @main() {
    entry:
      %start = call i32 @getInt()
      %last = call i32 @getInt()
      %some = icmp slt i32 %start, %last
      br i1 %some, label %loop, label %out
    loop:
      %i = phi i32 [ %start, %entry ], [ %next, %latch ]
      %j = phi i32 [ 0, %entry ], [ %k, %latch ]
      %at = getelementptr i32, ptr @a, i32 %j
      %x = load i32, ptr %at
      %end = icmp eq i32 %x, 0
      br i1 %end, label %found, label %latch
    latch:
      %k = add i32 %j, 1
      %next = add i32 %i, 1
      %more = icmp sle i32 %next, %last
      br i1 %more, label %loop, label %out
    found:
      ret i32 1
    out:
      ret i32 2
    }"""
    check(source, "loop-reduce", "", b"2147483645 2147483647", 1)


def test_inline_passes_a_receiver_down_a_chain():
    source = """struct Sum { total: i32 }
    impl Sum { fn add(&mut self, n: i32) -> &mut Sum { self.total = self.total * 10 + n; self } }
    fn main() {
        let mut sum = Sum { total: 0 };
        let first = sum.add(1).add(2);
        while first.add(3).add(4).total < 2000 {}
        printlnInt(first.add(5).total);
    }"""
    check(source, "mem2reg inline", "1234345\n")


@pytest.mark.parametrize(("stdin", "status"), [(b"0", 7), (b"1", 9), (b"2", 8), (b"3", 9)])
def test_switch_table_for_every_value_of_a_type(stdin, status):
    source = """declare i32 @getInt()
    define i32 @main() {
    entry:
      %n = call i32 @getInt()
      %low = trunc i32 %n to i2
      switch i2 %low, label %join [ i2 0, label %a  i2 1, label %c  i2 2, label %b  i2 3, label %c ]
    a:
      br label %join
    b:
      br label %join
    c:
      br label %join
    join:
      %chosen = phi i32 [ 1, %entry ], [ 7, %a ], [ 8, %b ], [ 9, %c ]
      ret i32 %chosen
    }"""
    check(source, "switch-table", "", stdin, status)
