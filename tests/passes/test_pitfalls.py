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


TWO_FIELDS = """struct S { a: [i32; 4], b: [i32; 4] }
fn main() {
    let mut s = S { a: [0; 4], b: [0; 4] };
    let i = getInt() as usize;
    let j = getInt() as usize;
    BODY
}"""


@pytest.mark.parametrize(("place", "stdin"), [("s.a[i]", b"1 1"), ("s.b[i - 4]", b"5 1")])
def test_mem_forward_joins_one_address_in_two_fields(place, stdin):
    body = f"""if i < 4 {{ s.a[i] = 1; }} else {{ s.b[i - 4] = 2; }}
        {place[:3]}[j] = 7;
        printlnInt({place});"""
    check(TWO_FIELDS.replace("BODY", body), "mem2reg constfold mem-forward", "7\n", stdin)


def test_dse_does_not_trust_the_field_of_a_store_that_never_runs():
    body = "s.b[i - 4] = 2; printlnInt(s.b[j]); s.a[i] = 1; printlnInt(s.a[j]);"
    check(TWO_FIELDS.replace("BODY", body), "mem2reg constfold dse", "2\n", b"5 1", 101)


def test_loop_reduce_keeps_one_address_in_two_fields_apart():
    source = """declare i32 @getInt()
    %rx.S = type { [4 x i32], [4 x i32] }
    @s = global %rx.S zeroinitializer
    define i32 @main() {
    entry:
      %i = call i32 @getInt()
      %j = call i32 @getInt()
      %low = icmp ult i32 %i, 4
      %other = getelementptr %rx.S, ptr @s, i32 0, i32 1, i32 %j
      br label %loop
    loop:
      %n = phi i32 [ 0, %entry ], [ %next, %latch ]
      %moving = add i32 %n, %i
      %less = add i32 %moving, -4
      %a = getelementptr %rx.S, ptr @s, i32 0, i32 0, i32 %moving
      %b = getelementptr %rx.S, ptr @s, i32 0, i32 1, i32 %less
      store i32 1, ptr %other
      br i1 %low, label %first, label %second
    first:
      store i32 2, ptr %a
      br label %second
    second:
      br i1 %low, label %latch, label %third
    third:
      store i32 3, ptr %b
      br label %latch
    latch:
      %seen = load i32, ptr %other
      %next = add i32 %n, 1
      %more = icmp slt i32 %next, 1
      br i1 %more, label %loop, label %out
    out:
      ret i32 %seen
    }"""
    check(source, "loop-reduce unroll cfg-clean mem-forward", "", b"5 1", 3)


def test_licm_keeps_one_address_in_two_fields_in_memory():
    source = """declare i32 @getInt()
    %rx.S = type { [4 x i32], [4 x i32] }
    @s = global %rx.S zeroinitializer
    define i32 @main() {
    entry:
      %i = call i32 @getInt()
      %j = call i32 @getInt()
      %low = icmp ult i32 %i, 4
      %less = add i32 %i, -4
      %a = getelementptr %rx.S, ptr @s, i32 0, i32 0, i32 %i
      %b = getelementptr %rx.S, ptr @s, i32 0, i32 1, i32 %less
      %other = getelementptr %rx.S, ptr @s, i32 0, i32 1, i32 %j
      br label %loop
    loop:
      br i1 %low, label %first, label %latch
    first:
      store i32 2, ptr %a
      br label %latch
    latch:
      store i32 3, ptr %b
      %seen = load i32, ptr %other
      br i1 %low, label %loop, label %out
    out:
      ret i32 %seen
    }"""
    check(source, "licm", "", b"5 1", 3)


@pytest.mark.parametrize(
    ("held", "loaded"),
    [
        ("[4 x i4]", None),
        ("{ i13, i13 }", None),
        ("<3 x i9>", None),
        ("i32", "i29"),
        ("i32", "{ i8, i16 }"),
    ],
)
def test_sroa_copies_spare_bits(held, loaded):
    source = f"""declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare void @printlnInt(i32)
    @from = global i32 -1
    @to = global i32 0
    define i32 @main() {{
      %slot = alloca {held}
      call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @from, i64 4, i1 false)
      {f"%part = load {loaded}, ptr %slot" if loaded else ""}
      call void @llvm.memcpy.p0.p0.i64(ptr @to, ptr %slot, i64 4, i1 false)
      %copied = load i32, ptr @to
      call void @printlnInt(i32 %copied)
      ret i32 0
    }}"""
    check(source, "sroa", "-1\n")


@pytest.mark.parametrize(
    ("argument", "early", "ends"),
    [
        ("null", "", "ptr %slot, ptr %p"),
        ("@fixed", "store i32 1, ptr %at", "ptr %p, ptr %slot"),
    ],
    ids=["an unwritten slot is read", "the target is a constant"],
)
def test_copy_elide_leaves_alone_what_a_skipped_copy_would_touch(argument, early, ends):
    source = f"""declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare i32 @getInt()
    declare void @exit(i32)
    @fixed = constant [40 x i32] zeroinitializer
    define internal void @f(ptr %p) noinline {{
    entry:
      %slot = alloca [40 x i32]
      %i = call i32 @getInt()
      %at = getelementptr i32, ptr %slot, i32 %i
      {early}
      %wanted = icmp eq i32 %i, 0
      br i1 %wanted, label %copy, label %join
    copy:
      call void @llvm.memcpy.p0.p0.i64({ends}, i64 160, i1 false)
      ret void
    join:
      %read = load i32, ptr %at
      %status = select i1 %wanted, i32 %read, i32 5
      call void @exit(i32 %status)
      unreachable
    }}
    define i32 @main() {{
      call void @f(ptr {argument})
      ret i32 0
    }}"""
    check(source, "copy-elide", "", b"1", 5)


@pytest.mark.parametrize(("stored", "value"), [("i29", "1"), ("{ i8, i16 }", "zeroinitializer")])
def test_licm_writes_back_no_spare_bits_that_the_loop_left_alone(stored, value):
    source = f"""declare i32 @getInt()
    declare void @printlnInt(i32)
    @word = internal global i32 -1
    define i32 @main() {{
    entry:
      br label %loop
    loop:
      %n = call i32 @getInt()
      %wanted = icmp eq i32 %n, 1
      br i1 %wanted, label %write, label %out
    write:
      store {stored} {value}, ptr @word
      br label %loop
    out:
      %whole = load i32, ptr @word
      call void @printlnInt(i32 %whole)
      ret i32 0
    }}"""
    check(source, "licm", "-1\n", b"0")
