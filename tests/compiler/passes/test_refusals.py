"""A pass that declines names the guard that stopped it, and not one beside it."""

import pytest

from tests.compiler.passes.support import optimized

ALLOCA_IN_A_TEST = """define void @f(i1 %c) {
entry:
  br label %test
test:
  %slot = alloca i32
  br i1 %c, label %body, label %done
body:
  br label %test
done:
  ret void
}"""
ALLOCA_IN_A_JOIN = """define void @f(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %slot = alloca i32
  br i1 %c, label %yes, label %no
yes:
  ret void
no:
  ret void
}"""
TWO_BACK_EDGES = """define void @f(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ], [ %next, %side ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 3
  br i1 %more, label %body, label %done
body:
  br i1 %c, label %loop, label %side
side:
  br label %loop
done:
  ret void
}"""
SKIPPED_ADDRESS = """declare void @rx.gc.collect()
define void @f(ptr %p, i32 %k, i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %body, label %done
body:
  %cell = getelementptr i32, ptr %p, i32 %k
  store i32 1, ptr %cell
  call void @rx.gc.collect()
  br label %loop
done:
  ret void
}"""

ALLOCA_IN_A_BODY = """define void @f(i1 %c, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %slot = alloca i32
  br i1 %c, label %side, label %latch
side:
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}"""
MANY_CASES = f"""define i32 @f(i32 %x) {{
entry:
  switch i32 %x, label %join [ {" ".join(f"i32 {case}, label %listed" for case in range(600))} ]
listed:
  br label %join
join:
  %found = phi i32 [ 0, %entry ], [ 1, %listed ]
  ret i32 %found
}}"""


@pytest.mark.parametrize(
    ("name", "source", "reason"),
    [
        ("loop-rotate", ALLOCA_IN_A_TEST, "copying the alloca"),
        ("jump-thread", ALLOCA_IN_A_JOIN, "copying the alloca"),
        ("unroll", TWO_BACK_EDGES, "several back edges"),
        ("licm", SKIPPED_ADDRESS, "%cell stays in the loop: it may show the collector"),
        ("unswitch", ALLOCA_IN_A_BODY, "copying its alloca"),
        ("runtime-unroll", ALLOCA_IN_A_BODY, "copying its alloca"),
        ("switch-table", MANY_CASES, "600 entries is too long"),
    ],
    ids=["loop-rotate", "jump-thread", "unroll", "licm", "unswitch", "runtime-unroll", "table"],
)
def test_the_remark_gives_the_real_reason(name, source, reason):
    remarks = optimized(source, [name]).trace.remarks(name)
    assert any(reason in remark.message for remark in remarks if remark.kind == "declined")
