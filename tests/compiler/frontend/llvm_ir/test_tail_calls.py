"""A guaranteed tail call in pasted IR takes no stack, in either pipeline."""

import pytest

from compiler import Options, RunOptions, compile
from compiler.frontend.llvm_ir import parse_ir
from compiler.support.limits import Limits
from tests.compiler.frontend.llvm_ir.checks import (
    both_lanes,
    build,
    case,
    in_main,
    outcomes,
)

THREADED = """
@code = global [3 x ptr] [ptr @count, ptr @add, ptr @stop]
define i32 @count(i64 %n, i32 %sum) {
  %room = alloca i8, i64 %n
  store volatile i8 1, ptr %room
  %done = icmp eq i32 %sum, 600000
  %index = select i1 %done, i64 2, i64 1
  %at = getelementptr ptr, ptr @code, i64 %index
  %next = load ptr, ptr %at
  %r = musttail call i32 %next(i64 %n, i32 %sum)
  ret i32 %r
}
define i32 @add(i64 %n, i32 %sum) {
  %more = add i32 %sum, 2
  %next = load ptr, ptr @code
  %r = musttail call i32 %next(i64 %n, i32 %more)
  ret i32 %r
}
define i32 @stop(i64 %n, i32 %sum) {
  %r = udiv i32 %sum, 100000
  ret i32 %r
}
""" + in_main("%r = call i32 @count(i64 4000, i32 0)\nret i32 %r")

UNLIKE_SIGNATURES = """
define tailcc i32 @down(i32 %n, i32 %a) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %go
go:
  %r = tail call tailcc i32 @swap(i8 1, i32 %a, i32 %n)
  ret i32 %r
end:
  ret i32 %a
}
define tailcc i32 @swap(i8 %step, i32 %a, i32 %n) {
  %by = zext i8 %step to i32
  %m = sub i32 %n, %by
  %b = xor i32 %a, %n
  %r = tail call tailcc i32 @down(i32 %m, i32 %b)
  ret i32 %r
}
""" + in_main("%r = call tailcc i32 @down(i32 9000002, i32 0)\nret i32 %r")


@both_lanes
@pytest.mark.parametrize(
    ("text", "status"),
    [(case("musttail"), 2), (THREADED, 6), (UNLIKE_SIGNATURES, 9000003 % 256)],
    ids=["direct", "indirect", "tailcc"],
)
def test_guaranteed_tail_calls_take_no_stack(text, status, lane):
    assert outcomes(text, lane, interpret=False) == {(status, "")}


def test_the_interpreter_takes_no_stack_for_them_either():
    text = case("musttail").replace("9000001", "5001")
    small = Limits(stack_bytes=1 << 16)
    result = compile(text, Options(opt=0), limits=small).run(b"", RunOptions(engine="interp"))
    assert result.exit_code == 2


def test_a_cycle_of_tail_calls_may_swap_byval_arguments():
    text = """
    define i32 @f(ptr byval(i32) %a, ptr byval(i32) %b, i32 %n) {
      %old = load i32, ptr %a
      %new = add i32 %old, %n
      store i32 %new, ptr %a
      %done = icmp eq i32 %n, 0
      br i1 %done, label %end, label %go
    go:
      %m = sub i32 %n, 1
      %r = musttail call i32 @f(ptr byval(i32) %b, ptr byval(i32) %a, i32 %m)
      ret i32 %r
    end:
      ret i32 %new
    }
    @x = global i32 10
    @y = global i32 20
    """ + in_main("""
      %r = call i32 @f(ptr byval(i32) @x, ptr byval(i32) @y, i32 5)
      %y = load i32, ptr @y
      %sum = add i32 %r, %y
      ret i32 %sum""")
    assert build(text).trace.manifest.lane == "own"
    assert outcomes(text, "own") == {(20 + 4 + 2 + 20, "")}


def test_a_tail_call_on_no_cycle_stays_a_call():
    text = case("musttail").replace("musttail call i64 @even", "call i64 @even")
    assert list(parse_ir(text).functions) == ["even", "odd", "main"]
