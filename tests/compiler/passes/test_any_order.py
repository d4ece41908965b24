"""Any list of passes, in any order, keeps what a program does."""

import random
import subprocess

import pytest

from compiler import Options, compile
from compiler.pipeline import LEVELS, OPTIMIZER
from tests.compiler.passes import random_c
from tests.compiler.passes.random_ir import generate
from tests.compiler.passes.support import behaviour
from tests.support import ROOT, needs

C_PROGRAMS = sorted(ROOT.glob("tests/programs/c/*.c"))
assert C_PROGRAMS  # pytest would skip an empty list


def shuffled(seed):
    rng = random.Random(seed)
    return ["mem2reg"] * (rng.random() < 0.85) + rng.choices([r.name for r in OPTIMIZER], k=20)


@pytest.mark.parametrize("seed", range(32))
def test_random_ir(seed):
    source = generate(seed)
    expected = behaviour(source, ())
    assert expected[0] == "exit"
    for passes in (LEVELS[2], shuffled(seed)):
        assert behaviour(source, passes) == expected, passes


@pytest.mark.parametrize("seed", range(12))
def test_random_c(seed):
    trace = (
        compile(random_c.generate(seed), Options(opt=0), language="c", lower=False).check().trace
    )
    source = trace.text("input")  # with its facts, as if pasted
    expected = behaviour(source, ())
    assert expected[0] == "exit"
    for passes in (LEVELS[2], [*LEVELS[2][:24], *shuffled(seed)]):
        assert behaviour(source, passes) == expected, passes


@needs("clang")
@pytest.mark.parametrize("flags", ["-O0", "-O2"])
@pytest.mark.parametrize("path", C_PROGRAMS, ids=lambda p: p.stem)
def test_clang_output(path, flags):
    command = ["clang", "-w", flags, "-S", "-emit-llvm", "-o", "-", path]
    source = subprocess.run(command, check=True, capture_output=True).stdout
    stdin = b"7 hello\nmore text\n"
    expected = behaviour(source, (), stdin)
    assert expected[2]
    for seed in range(2):
        assert behaviour(source, shuffled(seed), stdin) == expected, shuffled(seed)
