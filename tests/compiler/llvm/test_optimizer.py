"""LLVM's own pipeline, as an alternative to ours."""

import subprocess

import pytest

import compiler
from compiler.llvm import verify_text
from compiler.llvm.dumps import dump_flags
from compiler.support.diagnostics import CannotRunError
from compiler.support.options import Options
from tests.compiler.execute.support import build
from tests.compiler.llvm.support import few_stages
from tests.support import needs

TARGETS = ["riscv64", "x86_64"]

SQUARES = """fn square(x: i32) -> i32 { x * x }
fn main() {
    let n: i32 = getInt();
    let k: i32 = getInt();
    let mut i: i32 = 0;
    while i < n {
        printlnInt(square(i) + k * 91);
        i += 1;
    }
    let mut j: i32 = 0;
    while j < 3 { printlnInt(j); j += 1; }
}"""

C = r"""
int printf(const char *, ...);
int scanf(const char *, ...);
struct pair { long a, b; };
static double half(int n) { return n / 2.0; }
static int pick(int n) {
    switch (n % 6) { case 0: return 3; case 1: return n; case 2: return n * n; case 3: return -n;
                     case 4: return n / 3; default: return 0; }
}
int main(void) {
    int n; long sum = 0;
    scanf("%d", &n);
    for (int i = 0; i < n; i++) sum += pick(i);
    printf("%ld %d %s\n", sum, (int)half(n), "done");
    return 3;
}"""
C_OUTPUT = "298 10 done\n"  # for 20

RUST = """#![no_std]
extern "C" { fn getInt() -> i32; fn printlnInt(n: i32); }
#[no_mangle]
pub extern "C" fn main() -> i32 {
    let n = unsafe { getInt() };
    let total: f64 = (1..=n).map(|i| core::hint::black_box(i) as f64 * 1.5).sum();
    unsafe { printlnInt(total as i32) };
    0
}"""
RUST_WITH_STD = """pub fn words(text: &str) -> Vec<String> {
    text.split(' ').map(|word| format!("<{word}>")).collect()
}"""


def compile_ir(text, target="x86_64", **options):
    chosen = Options(target=target, verify=True, **options)
    return compiler.compile(text, chosen, language="llvm", llvm_passes=False)


def clang(*flags):
    command = ["clang", "-x", "c", "-", "-S", "-emit-llvm", "-o", "-", *flags]
    return subprocess.run(command, input=C, text=True, capture_output=True, check=True).stdout


def rustc(source, *flags):
    command = ["rustc", "-", "--crate-type=lib", "--edition=2021", "--emit=llvm-ir=-", *flags]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout


def ir_stages(compilation):
    return [stage for stage in compilation.trace.manifest.stages if stage.form == "ir"]


@pytest.fixture(scope="module", params=TARGETS)
def squares(request):
    options = Options(target=request.param, lane="llvm", verify=True)
    return compiler.compile(SQUARES, options).check()


def test_it_runs_and_has_llvms_passes_in_order(squares):
    assert squares.run(b"3 1").stdout == "91\n92\n95\n0\n1\n2\n"
    names = [stage.name for stage in squares.trace.manifest.stages]
    wanted = ["lower", "SROA", "Inliner", "LICM", "LoopFullUnroll", "virtregrewriter", "asm"]
    assert sorted(wanted, key=names.index) == wanted
    assert "square" in squares.trace.manifest.stage("DeadFunctions").removed


def test_a_row_keeps_its_id_and_its_line_while_llvm_moves_it(squares):
    def place(key):
        blocks = squares.trace.listing(key, "main").blocks
        return next((b.id, r) for b in blocks for r in b.rows if r.text.endswith(", 91"))

    (home, born), (hoisted_to, hoisted) = place("lower"), place("LICM")
    assert (hoisted.id, hoisted.span) == (born.id, born.span)
    assert born.span.line == 7
    assert hoisted_to != home


def test_an_inlined_row_names_the_callees(squares):
    (original,) = [r for r in squares.trace.listing("lower", "square").rows() if r.opcode == "mul"]
    rows = squares.trace.listing("Inliner", "main").rows()
    assert [row.opcode for row in rows if ("square", original.id) in row.origins] == ["mul"]
    assembly = squares.trace.listing("asm", "main").rows()
    assert any(("square", original.id) in row.origins and "mul" in row.text for row in assembly)


def test_every_stage_has_unique_ids_and_whole_edges_and_is_valid_ir(squares):
    for stage in squares.trace.manifest.stages[3:]:
        for listing in squares.trace.listings(stage.key):
            ids = [each.id for each in (*listing.params, *listing.blocks, *listing.rows())]
            assert len(set(ids)) == len(ids)
            targets = {edge.target for block in listing.blocks for edge in block.edges}
            assert targets == {block.id for block in listing.blocks[1:]}, stage.key
    for stage in ir_stages(squares)[::3]:
        assert verify_text(squares.trace.text(stage.key)) is None


def test_a_large_module_has_coarser_stages_and_the_same_result(monkeypatch):
    fine = build(SQUARES, lane="llvm")
    monkeypatch.setattr(dump_flags, "_LARGE_ROWS", 10)
    coarse = build(SQUARES, lane="llvm")
    assert "LoopRotate" in {stage.name for stage in ir_stages(fine)} - {
        s.name for s in ir_stages(coarse)
    }
    assert coarse.code.sections == fine.code.sections
    loops = [stage.key for stage in ir_stages(coarse) if stage.name == "LoopPasses"]
    assert any("LICM" in remark.message for key in loops for remark in coarse.trace.remarks(key))
    assert "llvm-result" not in [stage.key for stage in ir_stages(coarse)]


@needs("clang")
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "flags",
    [
        ("--target=x86_64-linux-gnu", "-O0", "-g"),
        ("--target=x86_64-linux-gnu", "-O2", "-march=haswell", "-fstack-protector-all", "-fPIC"),
        ("--target=arm64-apple-macos", "-O1"),
    ],
    ids=["debug", "tuned", "apple"],
)
@few_stages()
def test_clang_output_with_floats_runs(flags, target):
    text = clang(*flags)
    compilation = compile_ir(text, target, lane="llvm").check()
    assert any("apple" in each.message for each in compilation.diagnostics) == ("apple" in flags[0])
    for row in compilation.trace.listing("input", "main").rows():
        assert row.opcode in text.splitlines()[row.span.line - 1]
    result = compilation.run(b"20")
    assert (result.stdout, result.exit_code) == (C_OUTPUT, 3)


@few_stages()
def test_a_format_may_be_chosen_as_the_program_runs():
    source = r"""@a = constant [4 x i8] c"a%d\00"
    @b = constant [4 x i8] c"b%x\00"
    @c = constant [2 x i8] c"c\00"
    declare i32 @printf(ptr, ...)
    define i32 @main() {
      br label %loop
    loop:
      %n = phi i32 [ 9, %0 ], [ %next, %loop ]
      %format = phi ptr [ @c, %0 ], [ %either, %loop ]
      call i32 (ptr, ...) @printf(ptr %format, i32 %n)
      %odd = trunc i32 %n to i1
      %either = select i1 %odd, ptr @a, ptr @b
      %next = add i32 %n, 1
      %more = icmp ult i32 %n, 12
      br i1 %more, label %loop, label %done
    done:
      ret i32 0
    }"""
    assert compile_ir(source, lane="llvm").check().run().stdout == "ca10bba12"


@needs("clang")
@few_stages()
def test_a_32_bit_module_runs_on_risc_v_and_has_only_views_on_x86_64():
    module = clang("--target=riscv32", "-O1")
    assert compile_ir(module, "riscv64", lane="llvm").run(b"20").stdout == C_OUTPUT
    compilation = compile_ir(module, "x86_64").check()
    assert compilation.trace.listing("asm", "main").rows()
    with pytest.raises(CannotRunError, match="32-bit pointers"):
        compilation.run()


@needs("rustc")
@pytest.mark.parametrize("target", TARGETS)
@few_stages()
def test_rustc_output_runs(target):
    compilation = compile_ir(rustc(RUST, "-O", "-Cpanic=abort"), target, lane="llvm").check()
    assert compilation.run(b"4").stdout == "15\n"


@needs("rustc")
@few_stages()
def test_rustc_output_that_unwinds_can_be_viewed():
    compilation = compile_ir(rustc(RUST_WITH_STD, "-O", "-g")).check()
    listings = compilation.trace.listings(ir_stages(compilation)[-1].key)
    labels = {edge.label for each in listings for block in each.blocks for edge in block.edges}
    assert {"normal", "unwind"} <= labels
    assert all(listing.rows() for listing in compilation.trace.listings("asm"))


def test_run_names_the_symbols_that_it_lacks():
    source = """declare double @cube_root(double)
    @x = global double 8.0
    define void @main() {
      %x = load double, ptr @x
      %r = call double @cube_root(double %x)
      store double %r, ptr @x
      ret void
    }"""
    with pytest.raises(CannotRunError, match="`cube_root`"):
        compile_ir(source).check().run()
    assert (
        compile_ir(source.replace("call double @cube_root(double %x)", "fneg double %x"))
        .run()
        .exit_code
        == 0
    )


def test_a_thread_local_variable_has_its_first_value():
    source = """@t = thread_local global i32 7
    define i32 @main() {
      %value = load volatile i32, ptr @t
      ret i32 %value
    }"""
    assert compile_ir(source, lane="llvm").check().run().exit_code == 7


def test_the_lane_allocates_but_never_collects():
    source = """fn main() {
        let mut n: i32 = 0;
        while n < 50000 { let s: String = n.to_string(); n += (s.len() > 0) as i32; }
        printlnInt(n);
    }"""
    compilation = build(source, lane="llvm")
    assert "never collects" in compilation.diagnostics[0].message
    result = compilation.run()
    assert (result.stdout, result.gc.collections) == ("50000\n", 0)
    starved = compilation.run(options=compiler.RunOptions(heap_limit=1 << 18))
    assert (starved.outcome, starved.gc.collections) == ("fault", 0)


@pytest.mark.parametrize(
    ("body", "words", "position"),
    [
        ('  %"é" = fadd float %x, =\n  ret float %x', "expected value", (2, 25)),
        ("  %y = fadd float %x, %nothing\n  ret float %y", "undefined value", (2, 23)),
        ("  %a = fneg float %b\n  %b = fneg float %x\n  ret float %a", "dominate", (2, 3)),
    ],
)
def test_invalid_ir_gets_a_position(body, words, position):
    compilation = compile_ir(f"define float @f(float %x) {{\n{body}\n}}\n", lane="llvm")
    (error,) = compilation.diagnostics
    assert (error.severity, compilation.failure) == ("error", None)
    assert words in error.message
    assert error.span[:2] == position


def test_when_llvm_aborts_the_earlier_stages_stay():
    source = """declare <8 x float> @llvm.x86.avx.rcp.ps.256(<8 x float>)
    define <8 x float> @f(<8 x float> %x) {
      %y = call <8 x float> @llvm.x86.avx.rcp.ps.256(<8 x float> %x)
      ret <8 x float> %y
    }"""
    compilation = compile_ir(source, "riscv64", lane="llvm")
    assert "LLVM cannot compile this for riscv64" in compilation.diagnostics[-1].message
    assert compilation.trace.listing("input", "f").rows()
