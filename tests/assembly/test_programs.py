"""A sample of the whole programs that `python -m tests.assembly` takes through the assembler."""

import pytest

from compiler import Options, RunOptions, compile
from tests.assembly.references import difference
from tests.assembly.trials import C_PROGRAMS, c_trial, read_back
from tests.support import CORPUS, ROOT, needs, needs_shared


@needs_shared
@pytest.mark.parametrize(("bits", "opt"), [(64, 2), (32, 2), (32, 0)])
def test_our_own_assembly_read_back(bits, opt):
    assert read_back(CORPUS / "programs/comprehensive1.rx", bits, opt) == ""


SWITCH = """
int getInt(void); void printlnInt(int);
int main(void) {
    for (int n = getInt(), sum = 1; n >= 0; n--) {
        switch (n) { CASES }
        printlnInt(sum);
    }
}""".replace("CASES", " ".join(f"case {n}: sum += getInt() * {n}; break;" for n in range(16)))


@pytest.mark.parametrize("bits", [32, 64])
def test_our_own_jump_table_read_back(bits):
    first = compile(SWITCH, Options(target=f"riscv{bits}"), language="c").check()
    second = compile(first.trace.text("asm")).check()
    assert difference(second.code, first.code) == ""
    for each in (first, second):
        edges = [edge for block in each.trace.listing("asm", "main").blocks for edge in block.edges]
        assert sum(edge.label == "table" for edge in edges) == 16
    ran, expected = (each.run(b"17 " * 17) for each in (second, first))
    assert (ran.stdout, ran.notices) == (expected.stdout, [])


@needs("gcc", "riscv64-linux-gnu-gcc", "riscv64-linux-gnu-as")
@pytest.mark.parametrize(
    ("name", "compiler", "bits", "flags"),
    [
        ("structs", "gcc", 64, "-O2 -g"),
        ("structs", "clang", 32, "-O2"),
        ("library", "gcc", 32, "-O0 -fno-pic"),
        ("library", "clang", 64, "-O0"),
    ],
)
def test_a_c_compilers_assembly(name, compiler, bits, flags):
    (path,) = [each for each in C_PROGRAMS if each.stem == name]
    assert c_trial(path, compiler, bits, flags) == ""


def test_it_allocates_and_never_collects():
    source = "fn main() { let mut i = 0; while i < 50 { let b = vec![i; 9]; i += b[3] - i + 1; } }"
    first = compile(source).check()
    runs = [
        each.run(b"", RunOptions(gc_stress=True))
        for each in (first, compile(first.trace.text("asm")))
    ]
    assert [(run.exit_code, run.gc.collections > 0) for run in runs] == [(0, True), (0, False)]


def test_the_gallerys_example_is_wrong_until_it_is_mended():
    text = (ROOT / "examples/convention.s").read_text()
    broken = compile(text).run(b"5")
    assert (broken.stdout, len(broken.notices)) == ("n! = 1\n", 1)
    for op in ("sw", "lw"):
        text = text.replace(f"{op}   ra, 12(sp)", f"{op} ra, 12(sp); {op} s1, 8(sp)")
    mended = compile(text).run(b"5")
    assert (mended.stdout, mended.notices) == ("n! = 120\n", [])
