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


FLOATS = """
@int.type = internal constant { i64, i64 } { i64 4, i64 0 }
declare ptr @rx.alloc(ptr, i64)
define internal { double, ptr } @boxed(double %x, ptr %old) noinline {
entry:
  br label %loop
loop:
  %sum = phi double [ %x, %entry ], [ %more, %loop ]
  %last = phi ptr [ %old, %entry ], [ %new, %loop ]
  %new = call ptr @rx.alloc(ptr @int.type, i64 4)
  %count = load i32, ptr %last
  %next = add i32 %count, 1
  store i32 %next, ptr %new
  %more = fadd double %sum, %x
  %again = fcmp olt double %more, 10.0
  br i1 %again, label %loop, label %done
done:
  %first = insertvalue { double, ptr } poison, double %more, 0
  %both = insertvalue { double, ptr } %first, ptr %new, 1
  ret { double, ptr } %both
}
define i32 @main() {
  %kept = call ptr @rx.alloc(ptr @int.type, i64 4)
  store volatile i32 2, ptr %kept
  %two = load volatile i32, ptr %kept
  %x = sitofp i32 %two to double
  %pair = call { double, ptr } @boxed(double %x, ptr %kept)
  %ten = extractvalue { double, ptr } %pair, 0
  %box = extractvalue { double, ptr } %pair, 1
  %other = call { double, ptr } @boxed(double %ten, ptr %kept)
  %twenty = fmul double %ten, %x
  %whole = fptosi double %twenty to i32
  %six = load i32, ptr %box
  %status = add i32 %whole, %six
  ret i32 %status
}"""


@pytest.mark.parametrize("regalloc", ["linear-scan", "graph-coloring"])
@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_floats_live_through_collections_and_are_no_roots(target, regalloc):
    options = Options(target=target, regalloc=regalloc, verify=True)
    compilation = compile(FLOATS, options).check()
    result = compilation.run(b"", RunOptions(gc_stress=True))
    assert (result.outcome, result.exit_code) == ("exit", 26)
    assert result.gc.collections >= 5
    assert all(register < 32 for each in compilation.code.safepoints for register in each.saved)
    if (target, regalloc) == ("riscv64", "graph-coloring"):
        assert "fsd fs0" in compilation.trace.text("asm")
