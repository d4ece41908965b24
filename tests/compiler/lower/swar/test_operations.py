"""Every vector operation, end to end, against the plain Python model."""

from functools import cache
from random import Random

import pytest

import compiler
from compiler.execute.interpreter import interpret
from compiler.frontend.llvm_ir import parse_ir
from compiler.llvm import verify_text
from compiler.support.options import Options
from tests.compiler.lower.legalize.cases import VECTOR_OPERATIONS, Program, roll

BATCHES = 8
TARGETS = ["riscv64", "x86_64"]


def lane_count(rng, width):
    """Often at the edge of a word."""
    per_word = 64 // width
    return max(1, rng.choice([1, 2, 2, 3]) * per_word + rng.choice([0, 0, 1, -1, -per_word // 2]))


@cache
def all_cases(seed=0):
    """Each operation at a narrow width and at any; together they meet every width."""
    rng = Random(seed)
    operations = rng.sample(VECTOR_OPERATIONS, len(VECTOR_OPERATIONS))
    assert len(operations) >= 64
    cases = [
        maker(rng, name, roll(rng, width, lane_count(rng, width)))
        for index, (maker, name) in enumerate(operations)
        for width in (index % 8 + 1, rng.choice([2, 3, 4, 5, 7, 8, 16, 32]), index % 64 + 1)
    ]
    return rng.sample(cases, len(cases))


def batch(number, seed=0):
    return Program(Random(number), all_cases(seed)[number::BATCHES])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("number", range(BATCHES))
def test_operations_match_the_model(number, target):
    batch(number).run(target=target, opt=2 * (number % 2))


def test_operations_on_32_bit_words():
    """Lanes that are wider than such a word are among them."""
    Program(Random(0), all_cases()[::11]).run(target="riscv32", opt=0)


@pytest.mark.parametrize("target", TARGETS)
def test_operations_without_swar(target):
    rng = Random(1)
    cases = [
        maker(rng, name, roll(rng, rng.choice([1, 3, 8, 12, 32, 64]), rng.randint(1, 5)))
        for maker, name in VECTOR_OPERATIONS
    ]
    sums = [(maker, name) for maker, name in VECTOR_OPERATIONS if name == "add"]
    cases += [m(rng, n, roll(rng, *shape)) for m, n in sums for shape in ((5, 24), (12, 6))]
    Program(rng, cases, stray_bits=target == "riscv64").run(target=target, no_swar=True, opt=0)


@pytest.mark.parametrize("target", TARGETS)
def test_the_longest_vectors(target):
    rng = Random(2)
    chosen = [(m, n) for m, n in VECTOR_OPERATIONS if n in ("sub", "extractelement", "ult")]
    cases = [m(rng, n, roll(rng, w, 4096 // w)) for m, n in chosen for w in (3, 16)]
    Program(rng, cases).run(target=target, opt=0)


@pytest.mark.parametrize("target", TARGETS)
def test_each_stage_is_valid_and_means_the_same(target):
    program = Program(Random(3), all_cases()[TARGETS.index(target) :: 12])
    options = Options(target=target, opt=0, verify=True)
    trace = compiler.compile(program.source, options, stop_after="legalize").check().trace
    for stage in ("swar-find", "swar-rewrite", "swar-legalize", "legalize"):
        text = trace.text(stage)
        assert verify_text(text) is None
        program.check(interpret(parse_ir(text), b"").stdout)
    pasted = compiler.compile(trace.text("swar-rewrite"), options, trace=False)
    program.check(pasted.check().run().stdout)
