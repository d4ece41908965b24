"""Vectors of pointers in pasted IR work, and the collector sees every lane."""

from tests.compiler.frontend.llvm_ir.checks import (
    both_lanes,
    build,
    in_main,
    outcomes,
)

LANES = """
declare ptr @rx.alloc(ptr, i64)
declare void @rx.gc.collect()
@pair = global { i8, <2 x ptr> } zeroinitializer
@triple = global { [3 x ptr], i32 } { [3 x ptr] zeroinitializer, i32 100 }
@one = global i32 1
define ptr @new(i32 %n) noinline {
  %p = call ptr @rx.alloc(ptr null, i64 8)
  store i32 %n, ptr %p
  %q = getelementptr i32, ptr %p, i32 1
  %m = mul i32 %n, 10
  store i32 %m, ptr %q
  ret ptr %p
}
define void @fill() noinline {
  %i = load volatile i32, ptr @one
  %a = call ptr @new(i32 1)
  %v0 = insertelement <2 x ptr> splat (ptr @one), ptr %a, i32 0
  %b = call ptr @new(i32 2)
  %v1 = insertelement <2 x ptr> %v0, ptr %b, i32 %i
  %v2 = getelementptr i32, <2 x ptr> %v1, <2 x i64> <i64 0, i64 1>
  %same = icmp eq <2 x ptr> %v1, %v2
  %v3 = select <2 x i1> %same, <2 x ptr> %v1, <2 x ptr> %v2
  %v4 = shufflevector <2 x ptr> %v3, <2 x ptr> <ptr null, ptr @one>, <3 x i32> <i32 1, i32 3, i32 0>
  call void @rx.gc.collect()
  store <3 x ptr> %v4, ptr @triple, align 8
  %v5 = load <3 x ptr>, ptr @triple, align 8
  store [3 x ptr] zeroinitializer, ptr @triple
  %v6 = shufflevector <3 x ptr> %v5, <3 x ptr> poison, <2 x i32> <i32 2, i32 0>
  %at = getelementptr { i8, <2 x ptr> }, ptr @pair, i32 0, i32 1
  store <2 x ptr> %v6, ptr %at
  ret void
}
""" + in_main("""
  call void @fill()
  call void @rx.gc.collect()
  %v = load <2 x ptr>, ptr getelementptr (i8, ptr @pair, i64 16)
  %words = ptrtoint <2 x ptr> %v to <2 x i64>
  %w = inttoptr <2 x i64> %words to <2 x ptr>
  %i = load volatile i32, ptr @one
  %p = extractelement <2 x ptr> %w, i32 0
  %q = extractelement <2 x ptr> %w, i32 %i
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  %z = load i32, ptr getelementptr (i8, ptr @triple, i64 24)
  %xy = add i32 %x, %y
  %xyz = add i32 %xy, %z
  ret i32 %xyz""")


@both_lanes
def test_pointers_in_vectors_are_roots_through_every_operation(lane):
    assert build(LANES, lane=lane).trace.manifest.lane == lane
    assert outcomes(LANES, lane, stress=True) == {(121, "")}


def test_any_integer_may_choose_a_lane_of_pointers_in_memory():
    text = """
    @a = global i32 40
    @b = global i32 2
    @v = global {i8, [1 x <2 x ptr>]} {i8 0, [1 x <2 x ptr>] [<2 x ptr> <ptr @a, ptr @b>]}
    define i32 @main(i32 %one) {
      %at = getelementptr {i8, [1 x <2 x ptr>]}, ptr @v, i64 0, i32 1, i64 0, i32 %one
      %b = load ptr, ptr %at
      %a = load ptr, ptr getelementptr (<2 x ptr>, ptr @v, i64 0, i64 2)
      %x = load i32, ptr %a
      %y = load i32, ptr %b
      %r = add i32 %x, %y
      ret i32 %r
    }"""
    assert outcomes(text, "own") == outcomes(text, "llvm") == {(42, "")}


def test_a_wide_vector_of_pointers_in_a_stack_slot_is_a_root():
    text = in_main("""
      %slot = alloca <4 x ptr>, align 32
      %p = call ptr @rx.alloc(ptr null, i64 8)
      store i32 7, ptr %p
      %v = insertelement <4 x ptr> poison, ptr %p, i32 3
      store volatile <4 x ptr> %v, ptr %slot
      call void @rx.gc.collect()
      %w = load volatile <4 x ptr>, ptr %slot
      %q = extractelement <4 x ptr> %w, i32 3
      %r = load i32, ptr %q
      ret i32 %r""")
    assert outcomes(text, "own", stress=True) == {(7, "")}
