"""What each stage shows, and how vectors cross calls, phis and memory."""

import re

import pytest

import compiler
from compiler.support.options import Options, RunOptions
from compiler.tools.deleted_loops import deleted_loop_notices
from compiler.tools.lanes.code_size import instruction_count
from tests.support import ROOT

TARGETS = ["riscv64", "x86_64"]


def build(source, **options):
    return compiler.compile(source, Options(verify=True, **options)).check()


def binary(op, type_):
    body = f"  %r = {op} {type_} %a, %b\n  ret {type_} %r\n"
    return f"define {type_} @f({type_} %a, {type_} %b) {{\n{body}}}\n"


def opcodes(compilation, stage):
    return [row.opcode for row in compilation.trace.listing(stage, "f").rows() if row.opcode]


def messages(compilation, stage):
    return "\n".join(remark.message for remark in compilation.trace.remarks(stage))


def test_adding_bits_is_xor_on_riscv():
    assert opcodes(build(binary("add", "<128 x i1>")), "asm") == ["xor", "xor", "ret"]


def test_adding_bits_is_one_xor_on_x86():
    assert opcodes(build(binary("add", "<128 x i1>"), target="x86_64"), "asm") == ["xorps", "ret"]


@pytest.mark.parametrize(
    ("target", "type_", "header"),
    [
        ("riscv64", "<5 x i7>", "i64 @f(i64, i64)"),
        ("riscv64", "<16 x i8>", "{ i64, i64 } @f(i64, i64, i64, i64)"),
        ("riscv64", "<19 x i7>", "void @f(ptr sret([3 x i64]), ptr, ptr)"),
        ("x86_64", "<18 x i7>", "<2 x i64> @f(<2 x i64>, <2 x i64>)"),
        ("x86_64", "<256 x i1>", "void @f(ptr sret([2 x <2 x i64>]), ptr, ptr)"),
        ("x86_64", "<16 x i8>", "<16 x i8> @f(<16 x i8>, <16 x i8>)"),
    ],
)
def test_two_words_pass_in_registers_and_more_by_pointer(target, type_, header):
    trace = build(binary("add", type_), target=target).trace
    assert f"define {header} {{" == re.sub(
        r" %[\w.]+", "", trace.listing("swar-legalize", "f").header
    )
    assert not trace.manifest.stage("legalize").changed
    assert trace.listing("swar-rewrite", "f").header == trace.listing("input", "f").header


def test_find_marks_what_the_target_lacks():
    source = binary("add", "<16 x i8>")
    assert "marked %r: RV64IMFD has no <16 x i8>; it takes 2 words" in messages(
        build(source), "swar-find"
    )
    on_x86 = build(source, target="x86_64")
    assert {remark.kind for remark in on_x86.trace.remarks("swar-find")} == {"declined"}
    assert not any(s.changed for s in on_x86.trace.manifest.stages if s.phase == "swar")


def test_a_remark_explains_lane_by_lane_code():
    assert "lane by lane, which is cheaper" in messages(
        build(binary("mul", "<2 x i31>")), "swar-rewrite"
    )
    assert "operations for all 32 lanes" in messages(
        build(binary("mul", "<32 x i4>")), "swar-rewrite"
    )


@pytest.mark.parametrize("op", ["mul", "sdiv"])
def test_wide_lanes_are_not_even_tried_on_words(op):
    compilation = build(binary(op, "<4 x i64>"))
    assert "a round per bit" in messages(compilation, "swar-rewrite")
    assert compilation.module.functions["f"].next_id < 200


def test_no_swar_is_scalar_code_on_riscv_and_llvms_on_x86():
    source = binary("add", "<6 x i4>")
    assert opcodes(build(source, no_swar=True), "swar-legalize").count("add") == 6
    trace = build(source, no_swar=True, target="x86_64").trace
    assert trace.text("legalize") == trace.text("input")


def test_no_swar_keeps_llvm_from_recutting_a_constant():
    source = """define i8 @main() {
  %bits = bitcast <4 x i3> <i3 1, i3 2, i3 3, i3 4> to i12
  %recut = bitcast i12 %bits to <3 x i4>
  %more = add <3 x i4> %recut, splat (i4 1)
  %lane = extractelement <3 x i4> %more, i32 1
  %status = zext i4 %lane to i8
  ret i8 %status
}"""
    result = build(source, no_swar=True, target="x86_64", opt=0).run()
    assert result.exit_code == (0o4321 >> 4 & 15) + 1


@pytest.mark.parametrize("op", ["udiv", "srem"])
def test_padding_lanes_are_never_divided(op):
    assert opcodes(build(binary(op, "<3 x i16>")), "legalize").count(op) == 3


MIN_BY_MASK = """define {0} @f({0} %a, {0} %b) {{
  %less = icmp slt {0} %a, %b
  %same = icmp eq {0} %a, zeroinitializer
  %mask = or <16 x i1> %less, %same
  %r = select <16 x i1> %mask, {0} %a, {0} %b
  ret {0} %r
}}"""


def test_a_mask_stays_in_its_operands_layout():
    compilation = build(MIN_BY_MASK.format("<16 x i4>"))
    rows = compilation.trace.listing("legalize", "f").rows()
    shifts = [row.text.split()[-1] for row in rows if row.opcode in ("shl", "lshr")]
    assert sorted(shifts) == ["1", "3"]  # only those that widen each flag to its lane


def test_a_mask_of_sse_vectors_is_left_to_llvm():
    trace = build(MIN_BY_MASK.format("<16 x i8>"), target="x86_64", opt=0).trace
    assert trace.text("legalize") == trace.text("input")


IN_MEMORY = """
%pair = type { i8, <5 x i7>, [2 x <40 x i3>], i16 }
@table = global [2 x %pair] [%pair zeroinitializer,
  %pair { i8 1, <5 x i7> <i7 1, i7 2, i7 3, i7 4, i7 -1>,
          [2 x <40 x i3>] [<40 x i3> splat (i3 1), <40 x i3> splat (i3 5)], i16 999 }]
@one = global i32 1
declare void @printlnInt(i32)
define void @show(ptr byval(%pair) %p, i32 %i) noinline {
  %small.at = getelementptr %pair, ptr %p, i32 0, i32 1
  %small = load <5 x i7>, ptr %small.at
  %bits = bitcast <5 x i7> %small to i35
  %low = trunc i35 %bits to i32
  call void @printlnInt(i32 %low)
  %large.at = getelementptr %pair, ptr %p, i32 0, i32 2, i32 %i
  %large = load <40 x i3>, ptr %large.at
  %lane = extractelement <40 x i3> %large, i32 39
  %wide = zext i3 %lane to i32
  call void @printlnInt(i32 %wide)
  %last.at = getelementptr i8, ptr %p, i32 48
  %last = load i16, ptr %last.at
  %last.wide = zext i16 %last to i32
  call void @printlnInt(i32 %last.wide)
  ret void
}
define i32 @main() {
  %copy = alloca %pair
  %i = load i32, ptr @one
  %at = getelementptr [2 x %pair], ptr @table, i32 0, i32 %i
  %whole = load %pair, ptr %at
  %small = extractvalue %pair %whole, 1
  %doubled = add <5 x i7> %small, %small
  %changed = insertvalue %pair %whole, <5 x i7> %doubled, 1
  store %pair %changed, ptr %copy
  call void @show(ptr byval(%pair) %copy, i32 %i)
  ret i32 0
}
"""


@pytest.mark.parametrize("target", TARGETS)
def test_globals_and_aggregates_keep_llvms_layout(target):
    compilation = build(IN_MEMORY, target=target, opt=0)
    low = (2 | 4 << 7 | 6 << 14 | 8 << 21 | 126 << 28) % 2**32 - 2**32
    assert compilation.run().stdout.split() == [str(low), "5", "999"]
    assert not re.search(r"x i[37]>", compilation.trace.text("swar-legalize"))


def shifted_by_a_splat(op, count, width, amount):
    """Exits with the `or` of all lanes of 77 shifted, or of zeros if the amount is too large."""
    lane, vector = f"i{width}", f"<{count} x i{width}>"
    return f"""@amount = global {lane} {amount}
@lanes = global {vector} splat ({lane} 77)
define i8 @main() {{
  %amount = load {lane}, ptr @amount
  %lanes = load {vector}, ptr @lanes
  %one = insertelement {vector} poison, {lane} %amount, i32 0
  %all = shufflevector {vector} %one, {vector} poison, <{count} x i32> zeroinitializer
  %shifted = {op} {vector} %lanes, %all
  %too.far = icmp uge {vector} %all, splat ({lane} {width})
  %kept = select <{count} x i1> %too.far, {vector} zeroinitializer, {vector} %shifted
  %any = call {lane} @llvm.vector.reduce.or.v{count}{lane}({vector} %kept)
  %status = {"zext" if width < 8 else "trunc"} {lane} %any to i8
  ret i8 %status
}}"""


@pytest.mark.parametrize("op", ["shl", "lshr", "ashr"])
def test_whole_words_shift_by_zero(op):
    assert build(shifted_by_a_splat(op, 8, 64, 0), opt=0).run().exit_code == 77


def test_a_discarded_shift_leaves_nothing_in_the_padding():
    assert build(shifted_by_a_splat("shl", 10, 7, 8), target="x86_64", opt=0).run().exit_code == 0


def test_clean_ups_hoist_what_a_loop_does_not_change():
    source = """define <16 x i4> @f(<16 x i4> %step, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = phi <16 x i4> [ zeroinitializer, %entry ], [ %sum, %loop ]
  %sum = add <16 x i4> %v, %step
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret <16 x i4> %sum
}"""
    trace = build(source, passes=()).trace
    assert "and" in [row.opcode for row in trace.listing("legalize", "f").blocks[0].rows]
    loop = next(b for b in trace.listing("asm", "f").blocks if b.id in [e.target for e in b.edges])
    assert len(loop.rows) <= 8  # five for the sum, and no mask is built


def test_code_size_counts_machine_instructions():
    for target, count in zip(TARGETS, (3, 2), strict=True):
        code = build(binary("add", "<128 x i1>"), target=target).code
        assert instruction_count(code, "f") == count


def test_run_says_when_the_benchmarks_loop_is_gone():
    source = (ROOT / "examples" / "swar-benchmark.ll").read_text()
    assert deleted_loop_notices(build(source).trace) == []
    unused = build(re.sub(r"  call void @printlnInt.*\n", "", source))
    (notice,) = deleted_loop_notices(unused.trace)
    assert re.match(r"The whole loop at line \d+ in `main` was deleted", notice)
    assert unused.run(b"", RunOptions()).instructions < 1000


def test_a_mask_is_counted_without_being_packed():
    source = """define i32 @f(<32 x i2> %a, <32 x i2> %b) {
  %differ = icmp ne <32 x i2> %a, %b
  %bits = bitcast <32 x i1> %differ to i32
  %count = call i32 @llvm.ctpop.i32(i32 %bits)
  ret i32 %count
}"""
    ops = opcodes(build(source), "swar-legalize")
    assert ops == ["xor", "and", "add", "or", "and", "call", "trunc", "ret"]
