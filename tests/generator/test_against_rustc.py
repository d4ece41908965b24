import json

from compiler.driver.context import FunctionPass
from compiler.ir.ops import Op
from compiler.pipeline import PASSES
from tests.generator import against_rustc
from tests.generator.programs import generate
from tests.generator.trials import replay
from tests.support import needs, needs_shared


@needs_shared
@needs("rustc")
def test_random_programs_print_what_rustc_builds_do():
    seeds = range(14)  # each back end twice
    assert dict(against_rustc.failures(seeds)) == dict.fromkeys(seeds)


@needs_shared
@needs("rustc")
def test_failures_are_logged_and_saved_and_a_second_run_goes_on(monkeypatch, tmp_path):
    def swap_subtractions(function, _):
        for instr in function.instrs():
            if instr.op is Op.SUB:
                instr.set_args(instr.args[::-1])

    programs = {
        1: 'fn main() { println!("{}", 3 - getInt()); }',
        2: "fn main() { let a = vec![1]; let b = a; a.len(); }",
        3: "fn main() { printInt(1); None::<u8>.unwrap(); }",
    }
    log = tmp_path / "log.jsonl"
    log.write_text('[0, "agrees"]\n')
    monkeypatch.setattr(against_rustc, "generate", lambda seed, full: programs[seed])
    with monkeypatch.context() as broken:
        broken.setitem(PASSES, "dce", FunctionPass("dce", swap_subtractions))
        assert against_rustc.main(["--count", "4", "--log", str(log)]) == 1
        case = (tmp_path / "full_1.rx").read_text()
        assert replay(case)[0] == "wrong result"
    assert replay(case) is None
    verdicts = [verdict for _, verdict in map(json.loads, log.read_text().splitlines())]
    assert verdicts == ["agrees", "wrong result", "rustc refuses", "agrees"]


def test_a_seed_always_gives_the_same_program():
    assert generate(7, full=True) == generate(7, full=True) != generate(8, full=True)
