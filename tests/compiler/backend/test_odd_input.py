"""Valid IR that no front end would write still compiles, or is refused with a reason."""

import pytest

import compiler
from tests.compiler.backend.support import ALLOCATORS, PRINT, agrees_with_interpreter, build

SHAPES = """
define void @never() { unreachable }
define void @forever() {
entry:
  br label %a
a:
  br label %b
b:
  br label %a
}
define {} @nothing() { ret {} zeroinitializer }
define { i32, ptr } @constant() { ret { i32, ptr } { i32 7, ptr @nothing } }
define i32 @pointless(i1 %c, i32 %x) {
entry:
  %empty = alloca [0 x i32]
  store volatile {} zeroinitializer, ptr %empty
  br i1 %c, label %join, label %join
unreached:
  br label %join
join:
  %y = phi i32 [ %x, %entry ], [ %x, %entry ], [ 9, %unreached ]
  switch i1 %c, label %other [ i1 true, label %yes ]
other:
  switch i32 %y, label %last []
last:
  ret i32 -1
yes:
  ret i32 %y
}
define i32 @main() {
  %none = call {} @nothing()
  %pair = call { i32, ptr } @constant()
  %seven = extractvalue { i32, ptr } %pair, 0
  %x = call i32 @pointless(i1 true, i32 %seven)
  %y = call i32 @pointless(i1 false, i32 1)
  %far = getelementptr i64, ptr @main, i64 1152921504606846975
  %back = getelementptr i8, ptr %far, i64 -9223372036854775800
  %same = icmp eq ptr %back, @main
  %z = zext i1 %same to i32
  call void @printlnInt(i32 %x)
  call void @printlnInt(i32 %y)
  call void @printlnInt(i32 %z)
  ret i32 0
}"""


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("regalloc", ALLOCATORS)
def test_degenerate_shapes(regalloc, opt):
    agrees_with_interpreter(PRINT + SHAPES, regalloc=regalloc, opt=opt)


def test_a_module_with_32_bit_pointers_gets_its_views():
    source = """target datalayout = "e-m:e-p:32:32-i64:64-n32-S128"
@links = global [2 x ptr] [ptr @f, ptr inttoptr (i32 -1 to ptr)]
define ptr @f(ptr %p) {
  %next = load ptr, ptr %p
  ret ptr %next
}"""
    assert ".word f, 4294967295" in build(source).trace.text("asm")


OVER_ALIGNED = """declare void @rx.gc.collect()
define ptr @f(i32 %n) {
  %root = alloca ptr, align 64
  call void @rx.gc.collect()
  %kept = load ptr, ptr %root
  ret ptr %kept
}"""


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("@x = constant [1000000000000 x i8] zeroinitializer", "heap limit"),
        (OVER_ALIGNED, "aligned above 16"),
        (OVER_ALIGNED.replace("alloca ptr,", "alloca <{ i8, ptr }>, i32 %n,"), "packed"),
    ],
)
def test_refusals(source, reason):
    compilation = compiler.compile(source, compiler.Options(verify=True, opt=0), language="llvm")
    assert compilation.failure is None
    assert [reason in error.message for error in compilation.diagnostics] == [True]
