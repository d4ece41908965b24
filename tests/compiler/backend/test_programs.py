"""Whole programs on the simulator against the interpreter, with the allocation checker on."""

import random

import pytest

import compiler
from compiler.pipeline import OPTIONAL_STAGES
from tests.compiler.backend.pressure_ir import program
from tests.compiler.backend.support import (
    ALLOCATORS,
    PHI_STYLES,
    PRINT,
    agrees_with_interpreter,
    build,
    messages,
    output,
    under_qemu,
)
from tests.compiler.passes.random_ir import generate
from tests.support import needs


@pytest.mark.parametrize("phi", PHI_STYLES)
@pytest.mark.parametrize("regalloc", ALLOCATORS)
@pytest.mark.parametrize("registers", [3, 5, 11, None])
def test_random_programs(regalloc, phi, registers):
    rng = random.Random(f"{regalloc} {phi} {registers}")
    for opt in (0, 2):
        source = program(rng.randrange(10**6), functions=3, size=16)
        agrees_with_interpreter(source, regalloc=regalloc, phi=phi, registers=registers, opt=opt)


@pytest.mark.parametrize("regalloc", ALLOCATORS)
@pytest.mark.parametrize("phi", PHI_STYLES)
def test_random_control_flow(regalloc, phi):
    source = generate(f"{regalloc} {phi}")
    agrees_with_interpreter(source, passes=("mem2reg",), regalloc=regalloc, phi=phi, registers=4)


def test_each_optional_stage_can_be_left_out():
    whole = build(program(7, functions=2, size=16), registers=6)
    for key in OPTIONAL_STAGES:
        without = compiler.resume(whole.trace, "gc-safepoints", skip=[key]).check()
        assert len(without.trace.listings("asm")) == 4
        assert output(without) == output(whole)
        assert (
            len(without.trace.text("asm")) != len(whole.trace.text("asm")) or key == "shrink-wrap"
        )


def test_going_on_from_a_recorded_stage_gives_the_same_code_and_ids():
    whole = build(program(9, functions=2, size=16), passes=("gvn", "dce", "cfg-clean"))
    again = compiler.resume(whole.trace, "cfg-clean").check()
    assert again.trace.listings("asm") == whole.trace.listings("asm")


@needs("qemu-riscv64")
def test_qemu_prints_the_same(tmp_path):
    compilation = build(program(1, size=20), trace=False)
    assert under_qemu(compilation, tmp_path).stdout.decode() == output(compilation, "interp")


LOOP = """
define i32 @main() {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  {}
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, 4
  br i1 %again, label %loop, label %done
done:
  call void @printlnInt(i32 {})
  call void @printlnInt(i32 {})
  ret i32 0
}}
"""
SWAP = """%a = phi i32 [ 10, %entry ], [ %b, %loop ]
  %b = phi i32 [ 20, %entry ], [ %a, %loop ]"""


@pytest.mark.parametrize("phi", PHI_STYLES)
@pytest.mark.parametrize("regalloc", ALLOCATORS)
def test_the_swap_problem(regalloc, phi):
    compilation = build(PRINT + LOOP.format(SWAP, "%a", "%b"), regalloc=regalloc, phi=phi)
    assert output(compilation) == "20\n10\n"
    assert ("breaks the cycle" in messages(compilation, "phi-elim")) == (phi == "split-edges")


@pytest.mark.parametrize("phi", PHI_STYLES)
@pytest.mark.parametrize("regalloc", ALLOCATORS)
def test_the_lost_copy_problem(regalloc, phi):
    compilation = build(PRINT + LOOP.format("", "%i", "%next"), regalloc=regalloc, phi=phi)
    assert output(compilation) == "3\n4\n"
    assert ("split the edge" in messages(compilation, "phi-elim")) == (phi == "split-edges")


@pytest.mark.parametrize("regalloc", ALLOCATORS)
def test_a_cycle_with_two_entries(regalloc):
    source = """
define i32 @walk(i32 %n) {
entry:
  %odd = trunc i32 %n to i1
  br i1 %odd, label %left, label %right
left:
  %a = phi i32 [ %n, %entry ], [ %d, %right ]
  %b = add i32 %a, 100000
  call void @printlnInt(i32 %b)
  br label %right
right:
  %c = phi i32 [ 7, %entry ], [ %b, %left ]
  %d = add i32 %c, %n
  %more = icmp slt i32 %d, 300000
  br i1 %more, label %left, label %done
done:
  ret i32 %c
}
define i32 @main() {
  %x = call i32 @walk(i32 3)
  %y = call i32 @walk(i32 %x)
  %z = call i32 @walk(i32 4)
  call void @printlnInt(i32 %y)
  ret i32 0
}"""
    agrees_with_interpreter(PRINT + source, regalloc=regalloc, registers=3)


def test_a_constant_that_a_loop_defines_and_later_code_reads():
    many = "".join(f"%k{n} = sext i32 {n + 5000} to i64\n" for n in range(6))
    sums = "".join(f"%s{n + 1} = add i64 %s{n}, %k{n % 6}\n" for n in range(12))
    shows = "".join(f"call void @show(i64 %k{n})\n" for n in range(6))
    body = f"{many}%s0 = sext i32 %i to i64\n{sums}call void @show(i64 %s12)"
    source = PRINT + LOOP.format(body, "%i", "%next").replace("done:", f"done:\n{shows}")
    for regalloc in ALLOCATORS:
        agrees_with_interpreter(source, regalloc=regalloc, registers=3, opt=0)


def test_high_products():
    factors = ["%sa", "%za", "%sb", "%zb", "-3", "12297829382473034411", "5"]
    pairs = [(left, right) for left in factors[:2] for right in factors[2:]]
    body = "".join(
        f"%p{n} = mul i128 {left}, {right}\n%s{n} = lshr i128 %p{n}, 64\n"
        f"%t{n} = trunc i128 %s{n} to i64\ncall void @show(i64 %t{n})\n"
        for n, (left, right) in enumerate(pairs)
    )
    extend = "".join(f"%{k}{v} = {k}ext i64 %{v} to i128\n" for k in "sz" for v in "ab")
    source = f"""define void @f(i64 %a, i64 %b) {{\n{extend}{body}ret void\n}}
define i32 @main() {{
  call void @f(i64 -81985529216486895, i64 -7046029254386353131)
  call void @f(i64 81985529216486895, i64 -2)
  ret i32 0
}}"""
    agrees_with_interpreter(PRINT + source)
