"""Values that only travel: aggregates and wide integers through phis, memory and calls."""

import re

import pytest

import compiler
from compiler.execute.interpreter import interpret
from compiler.frontend.llvm_ir import parse_ir
from compiler.support.options import Options

PRINT = "declare void @printlnInt(i32)\n"


def swapping(type_, path, first, second):
    """Two values pass through a call, change places in a loop, and meet select and memory."""
    return f"""{PRINT}
@zero = global i32 0
@kept = global {type_} zeroinitializer
define {type_} @with({type_} %old, i32 %x) noinline {{
  %wide = zext i32 %x to i70
  %high = shl i70 %wide, 38
  %new = insertvalue {type_} %old, i70 %high, {path}
  ret {type_} %new
}}
define void @show({type_} %value) noinline {{
  %high = extractvalue {type_} %value, {path}
  %wide = lshr i70 %high, 38
  %x = trunc i70 %wide to i32
  call void @printlnInt(i32 %x)
  ret void
}}
define i32 @main() {{
entry:
  %a0 = call {type_} @with({type_} zeroinitializer, i32 {first})
  %b0 = call {type_} @with({type_} %a0, i32 {second})
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi {type_} [ %a0, %entry ], [ %b, %loop ]
  %b = phi {type_} [ %b0, %entry ], [ %c, %loop ]
  %c = call {type_} @with({type_} %a, i32 %i)
  call void @show({type_} %a)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  %zero = load i32, ptr @zero
  %never = icmp ne i32 %zero, 0
  %chosen = select i1 %never, {type_} %a, {type_} %b
  store {type_} %chosen, ptr @kept
  %back = load {type_}, ptr @kept
  store {type_} zeroinitializer, ptr @kept
  call void @show({type_} %back)
  ret i32 0
}}
"""


def run(source, **options):
    compilation = compiler.compile(source, Options(verify=True, opt=0, **options)).check()
    return compilation, compilation.run()


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize(
    ("type_", "path"),
    [
        ("{ i70 }", "0"),
        ("{ ptr, {}, [2 x { i1, i70 }] }", "2, 1, 1"),
        ("<{ i8, <5 x i7>, i70 }>", "2"),
        ("{ i3, [100000 x i70] }", "1, 777"),
    ],
)
def test_aggregates_travel(type_, path, target):
    _, result = run(swapping(type_, path, 11, -22), target=target)
    assert result.stdout.split() == ["11", "-22", "0", "1", "2", "3"]


def test_a_large_array_is_not_taken_apart():
    compilation, _ = run(swapping("[100000 x i70]", "5", 1, 2))
    assert len(compilation.trace.text("legalize").splitlines()) < 150


def test_odd_integers_as_switch_values_indices_and_addresses():
    source = f"""{PRINT}
@table = global [4 x i32] [i32 10, i32 11, i32 12, i32 13]
define i32 @pick(i3 %small, i100 %large) noinline {{
entry:
  %end = getelementptr i32, ptr @table, i64 4
  %sum = add i3 %small, 4
  %at = getelementptr i32, ptr %end, i3 %sum
  %address = ptrtoint ptr %at to i100
  %again = inttoptr i100 %address to ptr
  %found = load i32, ptr %again
  switch i3 %sum, label %wide [ i3 -1, label %last ]
wide:
  switch i100 %large, label %other [ i100 5, label %five  i100 18446744073709551621, label %big ]
last:
  ret i32 %found
five:
  ret i32 5
big:
  ret i32 64
other:
  ret i32 0
}}
define void @main() {{
""" + "".join(
        f"  %r{n} = call i32 @pick(i3 {small}, i100 {large})\n  call void @printlnInt(i32 %r{n})\n"
        for n, (small, large) in enumerate([(3, 5), (1, 5), (1, 2**64 + 5), (1, 2**65 + 5)])
    )
    _, result = run(source + "  ret void\n}\n")
    assert (result.stdout.split(), result.exit_code) == (["13", "5", "64", "0"], 0)


def test_an_odd_length_and_a_result_pointer_behind_a_wide_argument():
    source = f"""{PRINT}
@buffer = global [2 x i32] zeroinitializer
define void @fill(i128 %length, ptr sret(i32) %out) noinline {{
  call void @llvm.memset.p0.i128(ptr @buffer, i8 1, i128 %length, i1 false)
  %short = trunc i128 %length to i3
  %two = add i3 %short, 7
  call void @llvm.memcpy.p0.p0.i3(ptr %out, ptr @buffer, i3 %two, i1 false)
  ret void
}}
define i32 @main() {{
  %out = getelementptr i32, ptr @buffer, i32 1
  call void @fill(i128 3, ptr sret(i32) %out)
  %copied = load i32, ptr %out
  call void @printlnInt(i32 %copied)
  ret i32 0
}}"""
    assert run(source)[1].stdout == f"{0x0101}\n"


def test_a_legalised_division_can_be_pasted_beside_a_new_one():
    divide = "define i128 @f(i128 %a) {\n  %q = udiv i128 %a, 7\n  ret i128 %q\n}\n"
    legalised = compiler.compile(divide, Options(opt=0)).check().trace.text("legalize")
    main = "define i32 @main() {\n %q = call i128 @g(i128 64)\n %r = trunc i128 %q to i32\n"
    source = f"{legalised}\n{divide.replace('@f', '@g')}{main} ret i32 %r\n}}"
    assert run(source)[1].exit_code == 9


@pytest.mark.parametrize(("result", "value", "status"), [("void", "", 0), ("i8", "-2", 254)])
def test_main_returns_a_status(result, value, status):
    source = f"define {result} @main() {{\n  ret {result} {value}\n}}\n"
    compilation, ran = run(source)
    assert "define i32 @main()" in compilation.trace.text("legalize")
    assert ran.exit_code == status == interpret(parse_ir(source), b"").exit_code


@pytest.mark.parametrize(("extend", "instruction"), [("zext", "mulhu"), ("sext", "mulh")])
def test_the_high_half_of_a_product_is_one_instruction(extend, instruction):
    source = f"""define i64 @f(i64 %a, i64 %b) {{
  %x = {extend} i64 %a to i128
  %y = {extend} i64 %b to i128
  %product = mul i128 %x, %y
  %upper = lshr i128 %product, 64
  %high = trunc i128 %upper to i64
  ret i64 %high
}}"""
    trace = compiler.compile(source, Options(verify=True)).check().trace
    assert [row.opcode for row in trace.listing("asm", "f").rows()] == [instruction, "ret"]


def test_the_parts_keep_their_origin_and_a_remark_says_why():
    source = "define i128 @f(i128 %a, i128 %b) {\n  %sum = add i128 %a, %b\n  ret i128 %sum\n}\n"
    trace = compiler.compile(source, Options(verify=True)).check().trace
    add = trace.listing("input", "f").rows()[0]
    parts = [row for row in trace.listing("legalize", "f").rows() if row.opcode == "add"]
    assert len(parts) == 3
    assert all(row.origins[0] == ("f", add.id) and row.span == add.span for row in parts)
    (remark,) = [r for r in trace.remarks("legalize") if r.id == add.id]
    assert remark.message == "no register holds i128: it becomes i64, i64"


def test_a_legal_module_is_left_alone():
    trace = compiler.compile("fn main() { printlnInt(getInt() / 3); }", Options()).check().trace
    stages = [stage for stage in trace.manifest.stages if stage.phase == "swar"]
    assert [s.key for s in stages] == ["swar-find", "swar-rewrite", "swar-legalize", "legalize"]
    assert not any(stage.changed or stage.remarks for stage in stages)


@pytest.mark.parametrize(
    "type_", ["i256", "<5 x i7>", "{ ptr, i64, i64, i64 }", "{ <3 x i16>, i1 }"]
)
def test_large_results_cross_a_safepoint(type_):
    """LLVM aborts on a statepoint whose result does not fit the registers."""
    base = compiler.compile('fn main() { let s = String::from("x"); println(s.as_str()); }')
    text = base.check().trace.text("lower").replace("@main(", "@allocate(")
    source = f"""{text}
@kept = global {type_} zeroinitializer
define {type_} @make() noinline {{
  call i32 @allocate()
  %value = load {type_}, ptr @kept
  ret {type_} %value
}}
define i32 @main() {{
  %value = call {type_} @make()
  store {type_} %value, ptr @kept
  ret i32 0
}}"""
    compilation, result = run(source, target="x86_64", no_swar=True)
    assert re.search(r"define void @make\(ptr sret", compilation.trace.text("legalize"))
    assert result.stdout == "x\n"
