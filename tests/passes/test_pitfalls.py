"""Programs that tempt a pass into a wrong answer, each with the right one."""

import pytest

from compiler import Options, RunOptions, compile
from compiler.passes import LEVELS
from tests.passes.support import behaviour


def check(source, passes, stdout, stdin=b"", status=0):
    for listed in ((), passes.split(), LEVELS[1], LEVELS[2]):
        assert behaviour(source, listed, stdin)[1:3] == (status, stdout), listed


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


def test_mem_forward_repeats_a_call_after_a_store_through_its_result():
    source = """fn least(a: &mut [i32; 2]) -> &mut i32 {
        if a[0] < a[1] { &mut a[0] } else { &mut a[1] }
    }
    fn main() {
        let mut a = [1, 2];
        *least(&mut a) = 5;
        printlnInt(*least(&mut a));
    }"""
    check(source, "mem2reg mem-forward", "2\n")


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


def test_copy_elide_keeps_the_elements_of_earlier_trips():
    source = """fn main() {
        let mut rows = [[0; 40]; 4];
        let row = [getInt(); 40];
        let mut i: usize = 0;
        loop {
            rows[i] = row;
            if i == 3 { break; }
            let mut copy = rows[i];
            copy[i] += 1;
            printlnInt(copy[0]);
            i += 1;
        }
        printlnInt(rows[0][0]);
    }"""
    check(source, "mem2reg copy-elide", "6\n5\n5\n5\n", b"5")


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


@pytest.mark.parametrize("name", ["%struct.S", "%S"])
@pytest.mark.parametrize("index", ["i64 %wide", "i32 %i"])
def test_an_index_in_pasted_ir_may_leave_its_field(name, index):
    source = f"""declare i32 @getInt()
    {name} = type {{ [2 x i32], i32, i32 }}
    define i32 @main() {{
      %s = alloca {name}
      %i = call i32 @getInt()
      %wide = sext i32 %i to i64
      %field = getelementptr {name}, ptr %s, i32 0, i32 1
      store i32 1, ptr %field
      %word = getelementptr {name}, ptr %s, i32 0, i32 0, {index}
      store i32 2, ptr %word
      %result = load i32, ptr %field
      ret i32 %result
    }}"""
    check(source, "mem-forward", "", b"2", 2)


def test_loop_idiom_sees_an_index_that_moves_by_no_bytes():
    source = """define i32 @main() {
    entry:
      %a = alloca [16 x i32]
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %latch ]
      %odd = trunc i32 %i to i1
      br i1 %odd, label %other, label %latch
    other:
      br label %latch
    latch:
      %row = phi i32 [ 0, %loop ], [ 1, %other ]
      %at = getelementptr [0 x i32], ptr %a, i32 %row, i32 %i
      store i32 0, ptr %at
      %next = add i32 %i, 1
      %more = icmp slt i32 %next, 16
      br i1 %more, label %loop, label %out
    out:
      %first = load i32, ptr %a
      ret i32 %first
    }"""
    check(source, "loop-idiom", "")


def test_copy_elide_keeps_apart_what_one_call_writes():
    source = """fn fill(p: &mut [i32; 40], q: &mut [i32; 40], i: usize) {
        let mut t = [0; 40];
        t[i] = 1;
        q[i] = 9;
        printlnInt(t[i]);
        *p = t;
    }
    fn main() {
        let mut x = [getInt(); 40];
        let mut y = x;
        fill(&mut x, &mut y, getInt() as usize);
    }"""
    check(source, "mem2reg copy-elide", "1\n", b"5 3")


def test_copy_elide_sees_an_address_kept_from_the_last_trip():
    source = """declare void @printlnInt(i32)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    @rows = global [2 x [2 x i32]] [[2 x i32] [i32 1, i32 2], [2 x i32] [i32 3, i32 4]]
    define i32 @main() {
    entry:
      %copy = alloca [2 x i32]
      %seven = alloca i32
      store i32 7, ptr %seven
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %kept = phi ptr [ %seven, %entry ], [ %second, %loop ]
      %row = getelementptr [2 x i32], ptr @rows, i32 %i
      call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %row, i64 8, i1 false)
      %x = load i32, ptr %kept
      call void @printlnInt(i32 %x)
      %second = getelementptr i32, ptr %copy, i32 1
      %next = add i32 %i, 1
      %more = icmp slt i32 %next, 2
      br i1 %more, label %loop, label %out
    out:
      ret i32 0
    }"""
    check(source, "copy-elide", "7\n4\n")


@pytest.mark.parametrize("passes", [(), ("copy-elide",)])
def test_copy_elide_keeps_pointers_where_the_collector_looks(passes):
    source = """declare ptr @rx.alloc(ptr, i64)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    define i32 @main() {
      %holder = alloca { ptr }
      %bytes = alloca [16 x i8], align 8
      %object = call ptr @rx.alloc(ptr null, i64 4)
      store i32 7, ptr %object
      store ptr %object, ptr %holder
      %another = call ptr @rx.alloc(ptr null, i64 4)
      store i32 9, ptr %another
      call void @llvm.memcpy.p0.p0.i64(ptr %bytes, ptr %holder, i64 8, i1 false)
      %again = load ptr, ptr %bytes
      %result = load i32, ptr %again
      ret i32 %result
    }"""
    compilation = compile(source, Options(passes=passes, verify=True), trace=False).check()
    assert compilation.run(b"", RunOptions(gc_stress=True)).exit_code == 7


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
