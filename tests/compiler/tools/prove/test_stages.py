"""The prover on real compilations."""

import msgspec
import pytest

from app.examples import examples
from compiler import Options, compile
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.ir.ops import Op
from compiler.pipeline import PASSES
from compiler.support.diagnostics import UsageError
from compiler.tools.prove import (
    changed_pairs,
    common_functions,
    compared_stage,
    prove_functions,
    prove_programs,
    prove_stage,
)
from compiler.tools.prove.verdicts import Proof, ProofLimits
from compiler.trace.manifest import Manifest, Trace


def example(name):
    found = examples()[name]
    return compile(found.source, found.options, language=found.language).trace


@pytest.mark.parametrize(
    ("name", "stages"),
    [
        ("collatz", "mem2reg loop-rotate"),
        ("fields", "sroa"),
        ("aliasing", "mem-forward dse"),
        ("inlining", "inline"),
        ("invariants", "licm"),
        ("bounds", "ranges"),
        ("division", "strength-reduce"),
        ("unrolling", "unroll"),
        ("ring", "loop-delete fast-remainder"),
        ("swar-benchmark", "swar-rewrite swar-legalize"),
        ("swar-wide-integers", "legalize"),
    ],
)
def test_the_gallery_is_proved(name, stages):
    trace = example(name)
    for stage in stages.split():
        pairs = [pair for pair in changed_pairs(trace) if pair[0] == stage]
        assert {prove_stage(trace, *pair).verdict for pair in pairs} == {"proved"}, stage


def test_a_fact_from_callers_is_stated():
    source = (
        "fn scale(x: i32, by: i32) -> i32 { x * by } fn main() { printlnInt(scale(getInt(), 3)); }"
    )
    trace = compile(source, Options(passes=("mem2reg", "const-args"))).trace
    proof = prove_stage(trace, "const-args", "scale")
    assert (proof.verdict, proof.assumptions) == ("proved", ["Every caller passes 3 for %by"])
    assert prove_stage(trace, "const-args", "main").verdict == "proved"


def test_facts_from_callers_excuse_no_lost_store():
    source = """
        fn set(a: &mut i32, b: &mut i32) -> i32 { *a = 1; *b = 2; *a }
        fn main() { let mut x = 0; let mut y = 0; printlnInt(set(&mut x, &mut y) + x + y); }
    """
    trace = compile(source, Options(passes=("mem2reg", "mem-forward"))).trace
    proof = prove_stage(trace, "mem-forward", "set")
    assert proof.verdict == "proved"
    assert "Callers keep the object of %a apart from %b" in " ".join(proof.assumptions)
    both = [restore_module(trace, key).functions["set"] for key in ("mem2reg", "mem-forward")]
    assert prove_functions(both.copy, "set", "a plugin").verdict == "differs"
    next(instr for instr in both[1].instrs() if instr.op is Op.STORE).erase()
    assert prove_functions(both.copy, "set", "mem-forward").verdict == "differs"


def test_what_cannot_be_paired_is_bounded():
    # No arithmetic for the solver to regroup, so that the verdict does not hang on its luck.
    source = "fn down(n: u32, m: u32) -> u32 { if n < 2 { m } else { down(n >> 1, n) } }"
    proof = prove_stage(compile(source).trace, "tail-recursion", "down")
    assert proof.verdict == "bounded", proof.detail
    assert f"{proof.bound} trips" in proof.detail


def test_a_stored_trace_of_a_wrong_pass_shows_the_row(monkeypatch):
    def wrong(function, _):
        for instr in function.instrs():
            if instr.op is Op.SDIV:
                instr.op = Op.UDIV
                instr.touch()

    monkeypatch.setitem(PASSES, "dce", type(PASSES["dce"])("dce", wrong))
    source = "fn f(x: i32) -> i32 { (x + 1) / 3 * 2 }"
    made = compile(source, Options(passes=("mem2reg", "dce"))).trace
    monkeypatch.undo()
    stored = msgspec.json.decode(msgspec.json.encode(made.manifest), type=Manifest)
    proof = prove_stage(Trace(stored, dict(made.chunks)), "dce", "f")
    assert msgspec.json.decode(msgspec.json.encode(proof), type=Proof) == proof
    found, rows = (
        proof.counterexample,
        {row.opcode: row.id for row in made.listing("dce", "f").rows()},
    )
    x = int(found.arguments[0].value)
    assert found.before.wrong_row == found.after.wrong_row == rows["udiv"]
    assert found.before.values[rows["add"]] == found.after.values[rows["add"]] == str(x + 1)
    assert found.before.result == f"returns {int((x + 1) / 3) * 2}"
    assert found.after.values[rows["udiv"]] == str((x + 1) % 2**32 // 3)


def test_two_programs_are_alike_only_if_their_callees_are():
    source = """
        fn depth(n: i32) -> i32 {
            if n <= 0 { 0 } else if n == 70000 { LAST } else { depth(n - 1) + 1 }
        }
        fn twice(n: i32) -> i32 { depth(n) * 2 }
    """
    a, b, c = (compile(source.replace("LAST", last)).trace for last in ("4", "2 + 2", "5"))
    assert common_functions(a, b) == ["depth", "twice"]
    assert prove_programs(a, b, "twice").verdict == "proved"
    assert prove_programs(a, c, "depth").counterexample.arguments[0].value == "70000"
    assert prove_programs(a, c, "twice", ProofLimits(seconds=1)).verdict != "proved"


def test_two_programs_are_blamed_on_the_rows_that_first_differ():
    a, b = (
        compile(f"fn f(n: i32) -> i32 {{ let h = n {op}; h + 9 }}").trace for op in ("/ 2", ">> 1")
    )
    found = prove_programs(a, b, "f").counterexample
    for trace, outcome, opcode in ((a, found.before, "sdiv"), (b, found.after, "ashr")):
        rows = trace.listing(compared_stage(trace), "f").rows()
        assert [row.opcode for row in rows if row.id == outcome.wrong_row] == [opcode]


def test_limits_end_the_child():
    def endless():
        while True:
            pass

    late = prove_functions(endless, "f", limits=ProofLimits(seconds=0.01))
    assert (late.verdict, late.detail) == ("unknown", "time: no answer in 0.01 s")
    large = prove_functions(
        lambda: bytearray(1 << 28), "f", limits=ProofLimits(memory_bytes=1 << 26)
    )
    assert (large.verdict, large.detail) == ("unknown", "size: the proof needs more than 64 MiB")


def test_only_ir_stages_of_the_optimiser_and_swar_can_be_asked_for():
    trace = example("collatz")
    with pytest.raises(UsageError, match="`regalloc` cannot be proved"):
        prove_stage(trace, "regalloc", "main")
    with pytest.raises(UsageError, match="no function `mian`"):
        prove_stage(trace, "mem2reg", "mian")
