import pytest

import compiler
from benchmarks.swar import benchmark_source, expected_output
from compiler.support.options import Options
from tests.support import ROOT


def dna_output(seed):
    bases = []
    for _ in range(64):
        seed = seed % 65537 * 75 + 74
        bases.append(seed // 16 % 4)
    return ["2", str(sum(a != b for a, b in zip(bases[:32], bases[32:], strict=True)))]


GLIDER = [line.ljust(32, ".") for line in ("", "...#.#", "....##", "....#")]
DOT = [str(sum(weight * min(15, weight + 3) for weight in range(16)))]


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize(
    ("name", "stdin", "lines"),
    [("dna", b"2026", dna_output(2026)), ("life", b"", GLIDER), ("dot", b"3", DOT)],
)
def test_the_rx_examples(name, stdin, lines, target):
    source = (ROOT / "examples" / f"swar-{name}.rx").read_text()
    compilation = compiler.compile(source, Options(target=target, verify=True), trace=False)
    assert compilation.check().run(stdin).stdout.split() == lines


@pytest.mark.parametrize("width", [1, 2, 4])
def test_the_benchmark_computes_its_sum(width):
    compilation = compiler.compile(benchmark_source(width, 1006), Options(verify=True), trace=False)
    assert compilation.check().run().stdout == expected_output(width, 1006) != "0\n"
