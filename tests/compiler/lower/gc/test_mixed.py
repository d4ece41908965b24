"""The collector beside `malloc`, whose pages it shares, and beside generated helper functions."""

import pytest

from compiler import Options, RunOptions, compile

FACTOR = (1 << 300) + (1 << 64) - 1
SOURCE = f"""
declare ptr @rx.alloc(ptr, i64)
declare ptr @malloc(i64)
declare void @free(ptr)
@factor = global i640 {FACTOR}

define i32 @main() {{
entry:
  %kept = call ptr @rx.alloc(ptr null, i64 4)
  %block = call ptr @malloc(i64 16)
  store volatile i32 7, ptr %kept
  store volatile i32 30, ptr %block
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %other = call ptr @malloc(i64 16)
  store volatile i32 -1, ptr %other
  %junk = call ptr @rx.alloc(ptr null, i64 3000)
  store volatile i32 -1, ptr %junk
  call void @free(ptr %other)
  %x = load volatile i640, ptr @factor
  %square = mul i640 %x, %x
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  %exact = icmp eq i640 %square, {FACTOR**2}
  %one = zext i1 %exact to i32
  %a = load volatile i32, ptr %kept
  %b = load volatile i32, ptr %block
  %both = add i32 %a, %b
  %status = add i32 %both, %one
  ret i32 %status
}}"""


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_collections_leave_blocks_and_wide_products_alone(target):
    compilation = compile(SOURCE, Options(target=target, verify=True), trace=False).check()
    result = compilation.run(b"", RunOptions(gc_stress=True))
    assert (result.outcome, result.exit_code) == ("exit", 38)
    assert result.gc.collections >= 5
