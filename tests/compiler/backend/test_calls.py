"""The calling convention, frames of every size, and the stack's guard."""

import subprocess

import pytest

from tests.compiler.backend.support import (
    ALLOCATORS,
    PRINT,
    agrees_with_interpreter,
    build,
    lines,
    messages,
    opcodes,
    output,
    run_tool,
    under_qemu,
)
from tests.support import needs

AGGREGATES = """
%big = type { i64, [40 x i32] }
define void @make(ptr sret(%big) %out, i64 %seed) {
  store %big zeroinitializer, ptr %out
  store i64 %seed, ptr %out
  ret void
}
define { i64, i32 } @spoil(ptr byval(%big) %copy, ptr byval(i64) %small) {
  %old = load i64, ptr %copy
  store i64 -1, ptr %copy
  store i64 -2, ptr %small
  %half = insertvalue { i64, i32 } undef, i64 %old, 0
  %pair = insertvalue { i64, i32 } %half, i32 -9, 1
  ret { i64, i32 } %pair
}
@table = constant [1 x ptr] [ptr @spoil]
define i32 @main() {
  %mine = alloca %big
  call void @make(ptr sret(%big) %mine, i64 77)
  %f = load volatile ptr, ptr @table
  %pair = call { i64, i32 } %f(ptr byval(%big) %mine, ptr byval(i64) %mine)
  %first = extractvalue { i64, i32 } %pair, 0
  %second = extractvalue { i64, i32 } %pair, 1
  %kept = load i64, ptr %mine
  call void @show(i64 %first)
  call void @printlnInt(i32 %second)
  call void @show(i64 %kept)
  ret i32 0
}"""

RUN_TIME_ALLOCAS = """
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
define i64 @last(i64 %0, i64 %1, i64 %2, i64 %3, i64 %4, i64 %5, i64 %6, i64 %7, i64 %a, i64 %b) {
  %sum = sub i64 %a, %b
  ret i64 %sum
}
define void @f(i32 %n) {
entry:
  %aligned = alloca i64, align 256
  %fixed = alloca i64
  store i64 5, ptr %fixed
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %mark = call ptr @llvm.stacksave.p0()
  %array = alloca i64, i32 %n
  store i64 %i, ptr %array
  %r = call i64 @last(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 50, i64 8)
  %kept = load i64, ptr %array
  %sum = add i64 %r, %kept
  store i64 %sum, ptr %aligned
  call void @llvm.stackrestore.p0(ptr %mark)
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 100
  br i1 %again, label %loop, label %done
done:
  %address = ptrtoint ptr %aligned to i64
  %low = and i64 %address, 255
  %x = load i64, ptr %aligned
  %y = load i64, ptr %fixed
  call void @show(i64 %low)
  call void @show(i64 %x)
  call void @show(i64 %y)
  ret void
}
define i32 @main() {
  call void @f(i32 1)
  call void @f(i32 100000)
  ret i32 0
}"""


@pytest.mark.parametrize("regalloc", ALLOCATORS)
def test_byval_sret_pairs_and_an_indirect_call(regalloc):
    assert output(build(PRINT + AGGREGATES, regalloc=regalloc)) == "0\n77\n-9\n0\n77\n"


@pytest.mark.parametrize("regalloc", ALLOCATORS)
def test_run_time_and_over_aligned_allocas(regalloc):
    compilation = build(PRINT + RUN_TIME_ALLOCAS, regalloc=regalloc, registers=4)
    assert output(compilation) == "0\n0\n0\n141\n0\n5\n" * 2


def test_a_copy_by_value_is_as_aligned_as_it_says():
    call = "call void @f(ptr byval([4 x i64]) align 64 @four)\n"
    source = f"""@four = global [4 x i64] [i64 1, i64 2, i64 3, i64 4], align 64
define void @f(ptr byval([4 x i64]) align 64 %copy) {{
  %address = ptrtoint ptr %copy to i32
  %low = and i32 %address, 63
  %end = getelementptr i64, ptr %copy, i32 3
  %last = load i32, ptr %end
  %sum = add i32 %low, %last
  call void @printlnInt(i32 %sum)
  ret void
}}
define i32 @main() {{\n{call * 3}ret i32 0\n}}"""
    assert output(build(PRINT + source)) == "4\n" * 3


def test_arguments_beyond_a_twelve_bit_offset():
    count = 300
    params = ", ".join(f"i32 %p{i}" for i in range(count))
    prints = "".join(f"call void @printlnInt(i32 %p{i})\n" for i in (0, 7, 8, 263, 264, 299))
    arguments = ", ".join(f"i32 {-i}" for i in range(count))
    main = f"define i32 @main() {{\ncall void @f({arguments})\nret i32 0\n}}"
    compilation = build(f"{PRINT}define void @f({params}) {{\n{prints}ret void\n}}\n{main}")
    assert output(compilation).split() == ["0", "-7", "-8", "-263", "-264", "-299"]
    assert "reuses the far frame address" in messages(compilation, "frame")


def frame_of(size):
    return f"""{PRINT}
define i32 @main() {{
  %big = alloca [{size} x i8]
  %end = getelementptr i8, ptr %big, i64 {size - 4}
  store i32 1, ptr %big
  store i32 2, ptr %end
  call void @printlnInt(i32 0)
  %first = load i32, ptr %big
  %last = load i32, ptr %end
  call void @printlnInt(i32 %first)
  call void @printlnInt(i32 %last)
  ret i32 0
}}"""


@pytest.mark.parametrize("size", [8, 2024, 2040, 2056, 4056, 4072, 40_000, 300_000, 20 << 20])
def test_frames_of_every_size(size):
    agrees_with_interpreter(frame_of(size))


@pytest.mark.parametrize("size", [70 << 20, 3 << 30, 1 << 40])
def test_a_frame_that_steps_over_the_guard_is_a_stack_overflow(size):
    result = build(frame_of(size), trace=False).run()
    assert (result.outcome != "exit", result.stdout) == (True, "")
    assert "stack" in result.message


@pytest.mark.parametrize("count", [-1, 1 << 61])
def test_a_slot_whose_size_passes_64_bits_is_a_stack_overflow(count):
    source = frame_of(8).replace("alloca [8 x i8]", f"alloca i64, i64 {count}")
    assert "stack" in build(source, trace=False).run().message


def test_a_huge_run_time_alloca_is_a_stack_overflow():
    source = PRINT + RUN_TIME_ALLOCAS.replace("i32 100000", "i32 2000000000")
    assert "stack" in build(source, trace=False).run().message


@needs("qemu-riscv64")
def test_a_probed_frame_under_qemu(tmp_path):
    assert under_qemu(build(frame_of(20 << 20)), tmp_path).stdout == b"0\n1\n2\n"


CALLEE = """
define signext i8 @ours(i8 signext %a, i16 zeroext %b, i32 signext %c, i1 zeroext %d, i64 %e,
                        i64 %f, i64 %g, i64 %h, i8 signext %i, i32 signext %j) {
  %sum = add i8 %a, %i
  %narrow = trunc i64 %e to i16
  %negative = icmp slt i32 %j, %c
  %r = call i32 @theirs(i8 signext %sum, i16 zeroext %narrow, i32 signext %j, i1 zeroext %negative,
                        i64 1, i64 2, i64 3, i64 4, i16 zeroext %b, i8 signext %sum)
  %low = trunc i32 %r to i8
  ret i8 %low
}
declare i32 @theirs(i8, i16, i32, i1, i64, i64, i64, i64, i16, i8)
"""
CALLER = """
signed char ours(signed char, unsigned short, int, _Bool, long, long, long, long, signed char, int);
int theirs(signed char a, unsigned short b, int c, _Bool d, long e, long f, long g, long h,
           unsigned short i, signed char j) {
    return 500 * (a == -56 && b == 0xfffe && c == -5 && d && e + h == 5 && i == 65000 && j == a);
}
void _start(void) {
    register long status __asm__("a0") = (long)ours(100, 65000, 3, 1, -2, 0, 0, 0, 100, -5) == -12;
    __asm__ volatile("li a7, 93; ecall" : : "r"(status));
}
"""


@needs("clang", "riscv64-linux-gnu-as", "riscv64-linux-gnu-ld", "qemu-riscv64")
def test_our_code_calls_and_is_called_by_clangs(tmp_path):
    (tmp_path / "ours.s").write_text(build(CALLEE).trace.text("asm"))
    (tmp_path / "theirs.c").write_text(CALLER)
    ours, theirs, program = tmp_path / "ours.o", tmp_path / "theirs.o", tmp_path / "program"
    flags = ("-march=rv64imfd", "-mabi=lp64d")
    run_tool("riscv64-linux-gnu-as", *flags, tmp_path / "ours.s", "-o", ours)
    run_tool("clang", "--target=riscv64", *flags, "-O2", "-c", tmp_path / "theirs.c", "-o", theirs)
    run_tool("riscv64-linux-gnu-ld", ours, theirs, "-o", program)
    assert subprocess.run(["qemu-riscv64", program], timeout=60).returncode == 1


def test_an_i32_in_a_pair_from_another_compiler_is_extended():
    source = """declare { i64, i32 } @theirs()
define i64 @f() {
  %pair = call { i64, i32 } @theirs()
  %narrow = extractvalue { i64, i32 } %pair, 1
  %wide = sext i32 %narrow to i64
  ret i64 %wide
}"""
    assert "sext.w a0, a1" in lines(build(source), "f")


def test_a_leaf_has_no_frame_even_with_a_fault_path():
    source = "fn at(a: &[i32; 4], i: usize) -> i32 { a[i] }"
    code = lines(build(source, passes=("mem2reg",)), "at")
    assert not any("sp" in line for line in code)
    assert code.index("ret") < code.index("call rx.fault.index")


def test_only_the_callee_saved_registers_in_use_are_saved():
    source = """fn f(n: i32) { let mut i: i32 = 0; while i < n { printInt(i); i += 1; } }"""
    saved = [line for line in lines(build(source, passes=("mem2reg",)), "f") if line[:2] == "sd"]
    assert saved == ["sd ra, 0(sp)", "sd s1, 8(sp)", "sd s2, 16(sp)"]


FIB = """fn fib(n: i32) -> i32 { if n < 2 { return n; } fib(n - 1) + fib(n - 2) }
fn main() { printlnInt(fib(10)); }"""


def test_the_path_without_calls_runs_without_a_frame():
    compilation = build(FIB, passes=("mem2reg", "cfg-clean"))
    assert output(compilation) == "55\n"
    listing = compilation.trace.listing("asm", "fib")
    framed = [any("sp" in row.uses for row in block.rows) for block in listing.blocks]
    assert framed.count(True) == 1 and not framed[0]


def test_a_return_that_a_calling_loop_shares_is_copied():
    source = """define i32 @f(i32 signext %n) {
entry:
  %none = icmp slt i32 %n, 1
  br i1 %none, label %done, label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  call void @printlnInt(i32 %i)
  %next = add i32 %i, -1
  %more = icmp sgt i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  %last = phi i32 [ 7, %entry ], [ %i, %loop ]
  %sum = add i32 %last, %n
  ret i32 %sum
}
define i32 @main() {
  %x = call i32 @f(i32 -5)
  %y = call i32 @f(i32 %x)
  call void @printlnInt(i32 %y)
  ret i32 0
}"""
    compilation = build(PRINT + source)
    assert output(compilation) == "2\n1\n3\n"
    counts = compilation.run().profile.functions["f"].rows
    rows = compilation.trace.listing("asm", "f").rows()
    assert [counts[row.id] for row in rows if row.text.startswith("sd ra")] == [1]


PARITY = """fn even(n: i32) -> bool { if n == 0 { true } else { odd(n - 1) } }
fn odd(n: i32) -> bool { if n == 0 { false } else { even(n - 1) } }
fn main() { printlnInt(even(5000001) as i32); }"""


def test_tail_calls_use_no_stack_except_at_o0():
    compilation = build(PARITY, passes=("mem2reg", "cfg-clean"))
    assert "j odd" in lines(compilation, "even")
    assert output(compilation) == "0\n"
    assert "jal odd" in lines(build(PARITY, passes=("mem2reg", "cfg-clean"), opt=0), "even")


@pytest.mark.parametrize("regalloc", ALLOCATORS[1:])
def test_a_value_stays_in_a_register_that_the_callee_leaves_alone(regalloc):
    source = """fn twice(x: i32) -> i32 { x + x }
    fn f(a: i32, b: i32) -> i32 { twice(a) + b }"""
    code = opcodes(build(source, passes=("mem2reg",), regalloc=regalloc), "f")
    assert code.count("sd") == 1  # of ra
