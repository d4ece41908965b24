import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from compiler.driver.context import FunctionPass
from compiler.ir.ops import Op
from compiler.pipeline import PASSES
from compiler.support.options import Options, RunOptions
from tests.generator import csmith
from tests.generator.programs import generate
from tests.generator.rust import disagreements
from tests.generator.shrink import shrink
from tests.generator.trials import (
    Setup,
    as_case,
    behaviour,
    discrepancy,
    random_setup,
    reference,
    replay,
)
from tests.support import needs, needs_shared

REGRESSIONS = sorted((Path(__file__).parent / "regressions").glob("*.rx"))


@pytest.mark.parametrize("seed", range(50))
def test_a_random_program_runs_as_it_does_unoptimised(seed):
    source = generate(seed)
    expected = reference(source)
    assert expected.outcome == "exit" or expected.stderr.startswith("fault: line")
    setup = random_setup(seed, may_fault=expected.outcome != "exit")
    assert behaviour(source, setup) == expected, setup.text()


@needs_shared
@needs("rustc")
def test_rustc_agrees_with_the_interpreter(tmp_path):
    assert disagreements(range(40), tmp_path) == []


@needs("csmith", "clang")
@pytest.mark.parametrize("seed", range(1, 9))
def test_random_c_runs_as_clang_builds_it(seed, tmp_path):
    assert csmith.compare(seed, tmp_path, patience=60) is None


def test_both_spellings_of_a_seed_are_one_program():
    variables = re.compile(r"\bv\d+").findall
    for seed in (*range(100), 5019, 5186, 5236, 5467):
        rx, rust = (generate(seed, portable=True, as_rust=as_rust) for as_rust in (False, True))
        assert variables(rx) == variables(rust), seed


def test_a_seed_always_gives_the_same_program():
    assert generate(7) == generate(7) != generate(15)


def test_a_broken_pass_is_found_and_shrunk(monkeypatch):
    def swap_subtractions(function, _):
        for instr in function.instrs():
            if instr.op is Op.SUB:
                instr.set_args(instr.args[::-1])

    monkeypatch.setitem(PASSES, "broken", FunctionPass("broken", swap_subtractions))
    setup = Setup(Options(passes=("mem2reg", "broken", "dce")), RunOptions(engine="interp"))
    source = """
        fn twice(n: i32) -> i32 { n * 2 }
        fn main() {
            let mut a: [i32; 3] = [1, 2, 3];
            if (a[1] > 0) { a[0] = twice(a[2]) - a[1]; printlnInt(a[2] - twice(7)); }
            printlnInt(a[1]);
        }"""
    kind, _ = discrepancy(source, setup, reference(source))
    small, smaller_setup = shrink(source, setup, kind)
    assert smaller_setup == replace(setup, options=Options(passes=("broken",)))
    assert "twice" not in small
    assert replay(as_case(small, smaller_setup))[0] == "wrong result"


def test_a_case_can_be_saved_and_replayed():
    assert replay(as_case(generate(0), random_setup(0, may_fault=True))) is None


def test_saved_cases_run_right():
    assert REGRESSIONS
    for path in REGRESSIONS:
        assert replay(path.read_text()) is None, path.name
