"""Programs that tempt a pass on loops or calls into a wrong answer, each with the right one."""

import pytest

from compiler import Options, compile
from compiler.support.limits import Limits
from tests.compiler.passes.test_pitfalls import check

PICK = "fn pick(i: usize) -> i32 { let mut a = [0; LENGTH]; a[i] = 1; a[7] }"
MANY_CALLS = f"""{PICK.replace("LENGTH", "16000")}
fn main() {{
    let i = getInt() as usize;
    let mut sum = 0;
    {"sum += pick(i);" * 20}
    printlnInt(sum / 20);
}}"""
RECURSION = f"""{PICK.replace("LENGTH", "60")}
fn down(n: i32, i: usize) -> i32 {{
    if n == 0 {{ return 0; }}
    let mut sum = down(n - 1, i) * 0;
    {"sum += pick(i);" * 8}
    sum
}}
fn main() {{ printlnInt(down(1000, getInt() as usize) / 8); }}"""
RECURSION_THROUGH_A_POINTER = """declare i32 @getInt()
declare void @printlnInt(i32)
@next = global ptr @down
define internal i32 @pick(i32 %i) {
  %a = alloca [4000 x i32]
  %at = getelementptr i32, ptr %a, i32 %i
  store volatile i32 1, ptr %at
  %picked = load i32, ptr %at
  ret i32 %picked
}
define internal void @relay(i32 %n) noinline {
  %target = load volatile ptr, ptr @next
  %unused = call i32 %target(i32 %n)
  ret void
}
define internal i32 @down(i32 %n) {
entry:
  %last = icmp eq i32 %n, 0
  br i1 %last, label %out, label %deeper
deeper:
  %less = add i32 %n, -1
  call void @relay(i32 %less)
  br label %out
out:
  %picked = call i32 @pick(i32 %n)
  ret i32 %picked
}
define i32 @main() {
  %picked = call i32 @down(i32 100)
  call void @printlnInt(i32 %picked)
  ret i32 0
}"""


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    "source",
    [MANY_CALLS, RECURSION, RECURSION_THROUGH_A_POINTER],
    ids=["many calls", "recursion", "recursion through a pointer"],
)
def test_inline_does_not_make_the_stack_overflow(source, opt):
    limits = Limits(stack_bytes=1 << 20)
    result = compile(source, Options(opt=opt), limits=limits, trace=False).check().run(b"7")
    assert (result.outcome, result.stdout) == ("exit", "1\n")


def test_loop_reduce_knows_that_an_index_which_moves_by_no_bytes_may_wrap():
    source = """declare i32 @getInt()
    @a = global [8 x i32] [i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 0, i32 0]
    define i32 @main() {
    entry:
      %start = call i32 @getInt()
      %last = call i32 @getInt()
      br label %loop
    loop:
      %i = phi i32 [ %start, %entry ], [ %next, %latch ]
      %j = phi i32 [ 0, %entry ], [ %k, %latch ]
      %at = getelementptr [0 x i32], ptr @a, i32 %i, i32 %j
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


def test_loop_reduce_keeps_an_object_alive_before_its_pointer_is_known_to_be_inside():
    source = """declare ptr @rx.alloc(ptr, i64)
    declare void @rx.gc.collect()
    declare i32 @getInt()
    define i32 @main() {
    entry:
      %start = call i32 @getInt()
      %filler = call ptr @rx.alloc(ptr null, i64 64)
      %cells = call ptr @rx.alloc(ptr null, i64 64)
      store i32 7, ptr %cells
      br label %loop
    loop:
      %i = phi i32 [ %start, %entry ], [ %next, %latch ]
      call void @rx.gc.collect()
      %one = call ptr @rx.alloc(ptr null, i64 64)
      %two = call ptr @rx.alloc(ptr null, i64 64)
      store volatile ptr %one, ptr %two
      %is.first = icmp eq i32 %i, 0
      br i1 %is.first, label %peek, label %test
    peek:
      %here = getelementptr i32, ptr %cells, i32 %i
      %x = load i32, ptr %here
      br label %test
    test:
      %seen = phi i32 [ %x, %peek ], [ 0, %loop ]
      %found = icmp ne i32 %seen, 0
      %stop = or i1 %found, %is.first
      br i1 %stop, label %out, label %latch
    latch:
      %next = add i32 %i, -4
      %there = getelementptr i32, ptr %cells, i32 %next
      %y = load volatile i32, ptr %there
      br label %loop
    out:
      ret i32 %seen
    }"""
    options = Options(passes=("loop-reduce",), verify=True)
    assert compile(source, options, trace=False).check().run(b"8").exit_code == 7


def test_vectorize_keeps_a_constant_that_the_loop_computes():
    source = """declare i32 @getInt()
    @a = global [64 x i8] zeroinitializer
    define i32 @main() {
    entry:
      %n = call i32 @getInt()
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %at = getelementptr i8, ptr @a, i32 %i
      %x = load i8, ptr %at
      %y = xor i8 %x, 3
      store i8 %y, ptr %at
      %five = add i32 2, 3
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %n
      br i1 %more, label %loop, label %out
    out:
      ret i32 %five
    }"""
    check(source, "vectorize", "", b"32", 5)
