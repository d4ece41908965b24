"""LLVM's pipeline for any processor."""

import re
import subprocess

import llvmlite.binding as llvm
import pytest

import compiler
from compiler import CannotRunError, RunOptions, UsageError
from compiler.targets import TARGETS
from compiler.toolchain import ZIG
from tests.compiler.execute.support import needs_native
from tests.compiler.llvm.support import by_llvm, case, few_stages
from tests.compiler.tools.debug.sessions import debugging
from tests.support import needs

NATIVE = RunOptions(engine="native")
SWITCH = """int g(int);
int f(int x) {
    switch (x) { case 0: return g(4); case 1: return g(9) + 1; case 2: return g(x) * 3;
                 case 3: return g(1) - 2; case 4: return g(7) ^ 5; }
    return 123456789;
}"""


@pytest.mark.parametrize(
    ("options", "sign"),
    [
        ({"cpu": "x86-64-v3"}, "vmulps ymm"),
        ({"cpu": "x86-64-v4", "features": "-prefer-256-bit"}, "vmulps zmm"),
        ({"triple": "aarch64"}, r"fmul v\d+\.4s"),
        ({"triple": "arm64-apple-macos", "cpu": "apple-m1"}, r"fmul\.4s"),
        ({"target": "riscv64", "features": "a,c,v"}, "vfmul.vf"),
        ({"triple": "armv7-linux-gnueabihf", "opt": "s"}, "vmla.f32"),
        ({"triple": "loongarch64"}, "vfmul.s"),
        ({"triple": "wasm32-unknown-unknown", "features": "+simd128"}, "f32x4.mul"),
    ],
    ids=lambda each: "-".join(each.values()) if isinstance(each, dict) else "",
)
def test_a_processor_has_stages_assembly_edges_and_origins(options, sign):
    trace = by_llvm(case("saxpy.c"), passes=True, **options).check().trace
    assert sum(stage.form == "machine" for stage in trace.manifest.stages) > 3
    listing = trace.listing("asm", "saxpy")
    row = next(row for row in listing.rows() if re.search(sign, row.text))
    assert row.span.line in (2, 3)
    (total,) = [r for r in trace.listing("input", "saxpy").rows() if r.opcode == "fadd"]
    assert any(("saxpy", total.id) in row.origins for row in listing.rows())
    reached = {edge.target for block in listing.blocks for edge in block.edges}
    assert reached >= {block.id for block in listing.blocks[1:-1]}
    assert any(edge.target == block.id for block in listing.blocks for edge in block.edges)


@few_stages()
def test_aarch64s_assembly_assembles_and_its_jump_table_has_edges(tmp_path):
    trace = by_llvm(SWITCH, triple="aarch64-linux-gnu", opt="z").trace
    assert max(len(block.edges) for block in trace.listing("asm", "f").blocks) == 5
    command = [ZIG, "clang", "--target=aarch64-linux", "-c", "-xassembler", "-", "-o", "a.o"]
    subprocess.run(command, input=trace.text("asm"), text=True, cwd=tmp_path, check=True)


@few_stages()
def test_c_sees_the_processors_macros_and_headers():
    source = """#include <immintrin.h>
    __m256i f(__m256i a, __m256i b) { return _mm256_shuffle_epi8(a, b); }"""
    assert "vpshufb ymm0" in by_llvm(source, cpu="haswell").check().trace.text("asm")
    source = "#include <stdio.h>\nint f(void) { return __aarch64__ + (char)-1 + EOF; }"
    assert "#255" in by_llvm(source, triple="aarch64").check().trace.text("asm")


def test_a_targets_own_triple_chooses_it():
    options = {"target": "riscv64", "triple": "x86_64-pc-linux-gnu"}
    compilation = by_llvm(case("mixed.cpp"), trace=False, **options)
    assert compilation.options.target == "x86_64"
    assert compilation.run(b"5").stdout.startswith("156\n")


@few_stages()
def test_the_simulator_runs_what_it_has_the_instructions_for():
    compilation = by_llvm(case("mixed.cpp"), cpu="x86-64-v2")
    assert "pmulld" in compilation.trace.text("asm")
    usual = by_llvm(case("mixed.cpp"), trace=False)
    assert compilation.run(b"500").stdout == usual.run(b"500").stdout


def test_the_debugger_does_not_step_through_what_the_simulator_would_misread():
    with (
        debugging("fn main() {}", lane="llvm", target="x86_64", cpu="x86-64-v3") as ask,
        pytest.raises(CannotRunError, match="the simulator lacks `avx`"),
    ):
        ask("asm")


@needs_native
def test_avx_runs_only_natively_and_only_on_a_machine_that_has_it():
    compilation = by_llvm(case("mixed.cpp"), features="+avx2", trace=False)
    with pytest.raises(CannotRunError, match=r"the simulator lacks `avx`, `avx2`.*`x86-64-v2`"):
        compilation.run(b"5")
    if llvm.get_host_cpu_features()["avx2"]:
        assert compilation.run(b"5", NATIVE).stdout == "156\n157\n161\n"
    with pytest.raises(CannotRunError, match=r"this machine lacks .*`(xop|fma4)`"):
        by_llvm("fn main() {}", features="+xop").run(b"", NATIVE)


@pytest.mark.parametrize("engine", ["sim", "native"])
@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"triple": "aarch64"}, "no engine runs: clear `triple`"),
        ({"triple": "x86_64-pc-windows-msvc"}, "no engine runs"),
        ({"target": "riscv64", "features": "+v"}, "clear `cpu` and `features`"),
        ({"features": "+soft-float"}, "built without `soft-float`"),
        ({"features": "-sse2"}, "libraries need `sse2`"),
    ],
)
def test_a_run_that_cannot_be_says_which_settings_would(options, advice, engine):
    with pytest.raises(CannotRunError, match=advice):
        by_llvm("fn main() {}", trace=False, **options).run(b"", RunOptions(engine=engine))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"triple": "vax-dec-ultrix"}, "no code generator for `vax-dec-ultrix`"),
        ({"triple": "x86_64 -mllvm"}, "no code generator"),
        ({"triple": "spirv64"}, "SPIR-V"),
        ({"cpu": "skylak"}, "no cpu `skylak`; did you mean `skylake`"),
        ({"cpu": "help"}, "no cpu `help`"),
        ({"target": "riscv64", "cpu": "x86-64-v3"}, "x86_64 has it: choose that target"),
        ({"features": "+avx3000"}, "no feature `avx3000`"),
        ({"features": "+"}, "no feature ``"),
        ({"cpu": "i386"}, "cannot compile for x86-64 .i386.: 64-bit code requested"),
    ],
)
def test_a_bad_name_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        by_llvm(case("saxpy.c"), **options)


def test_rx_is_not_shown_with_pointers_of_the_wrong_size():
    (error,) = by_llvm("fn main() {}", triple="armv7-linux-gnueabihf").diagnostics
    assert "laid out for 64-bit pointers" in error.message
    assert by_llvm("fn main() {}", triple="armv7-linux-gnueabihf", **dict(error.offer.options)).ok


@pytest.mark.parametrize(
    ("source", "sign"),
    [
        (case("saxpy_avx2.ll"), r"vfmadd\w+ ymm"),
        (case("saxpy_aarch64.ll"), r"fmla v\d+\.4s"),
        (case("saxpy_rvv.ll"), "vfmacc.vf"),
        (case("avx_intrinsic.ll"), "vpshufb"),
        (re.sub(r"(?m)^(target|attributes) .*| #\d", "", case("avx_intrinsic.ll")), "vpshufb"),
    ],
    ids=["avx2", "aarch64", "rvv", "intrinsic", "bare intrinsic"],
)
@few_stages()
def test_ir_offers_its_own_processor(source, sign):
    (offer,) = [
        d.offer for d in compiler.compile(source, lower=False, trace=False).diagnostics if d.offer
    ]
    taken = by_llvm(source, **{"target": "riscv64", **dict(offer.options)}).check()
    assert re.search(sign, taken.trace.text("asm"))
    assert taken.diagnostics == []


def test_bare_metal_risc_v_is_one_of_our_targets():
    source = 'target triple = "riscv64-unknown-elf"\ndefine void @f() { ret void }'
    assert not any(d.offer for d in compiler.compile(source, lower=False).diagnostics)
    offers = [d.offer.flags for d in by_llvm(source).diagnostics if d.offer]
    assert [flags.split()[:2] for flags in offers] == [["--target", "riscv64"]]


@needs("llvm-mc-22", "llvm-nm-22")
def test_assembly_for_macos_defines_its_functions_and_constants(tmp_path):
    source = """int a[100];
    __attribute__((noinline)) static void fill(int n) { for (int i = 0; i < 99; i++) a[i] = i*n; }
    __attribute__((section("__TEXT,__mine"))) int main(int n, char **_) { fill(n); }"""
    trace = by_llvm(source, language="c", triple="arm64-apple-macos").check().trace
    assert {*trace.manifest.stage("asm").functions} == {"fill", "main"}
    assert "lCPI" in trace.listing("asm", "fill").text()
    (tmp_path / "a.s").write_text(trace.text("asm"))
    flags = ["-triple=arm64-apple-macos", "-filetype=obj", "-o", tmp_path / "a.o"]
    subprocess.run(["llvm-mc-22", *flags, tmp_path / "a.s"], check=True)
    assert not subprocess.check_output(["llvm-nm-22", "--undefined-only", tmp_path / "a.o"])


@pytest.mark.parametrize(("layout", "is_noticed"), [("E", True), (None, False)])
def test_a_data_layout_is_not_replaced_in_silence(layout, is_noticed):
    layout = layout or TARGETS["x86_64"].data_layout
    source = f'target datalayout = "{layout}"\ndefine void @f() {{\n ret void\n}}\n'
    said = [each.message for each in by_llvm(source).check().diagnostics]
    assert any("data layout was replaced" in each for each in said) == is_noticed
