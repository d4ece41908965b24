"""Logs of another compiler's passes, bitcode, and the offer of LLVM's pipeline."""

import json

from tests.app.cli.support import phiscope
from tests.compiler.llvm.logs.support import bitcode, opt
from tests.support import ROOT

STUDENTS = ROOT / "examples" / "own-passes.log"


def test_a_students_passes_are_run_bisected_and_proved():
    assert phiscope("run", STUDENTS, stdin=b"-7")[:2] == (0, "-2\n")
    status, out, _ = phiscope("bisect", STUDENTS, stdin=b"-7")
    assert status == 1
    assert "after `strength-reduce`, line 1 of the output is `-2` instead of `-1`" in out
    assert "+  %result = ashr i32 %x, 2" in out
    status, out, _ = phiscope("prove", STUDENTS, "--json")
    verdicts = {proof["stage"]: proof["verdict"] for proof in json.loads(out)}
    assert verdicts == {"mem2reg": "proved", "fold": "proved", "strength-reduce": "differs"}


def test_llvms_log_has_stages_and_says_why_it_cannot_be_judged():
    log = opt("-O2", "-print-after-all", "-filter-print-funcs=sum")[1].encode()
    status, out, _ = phiscope("build", "-", "--stop-after", "SROA", stdin=log)
    assert status == 0 and "phi i32" in out and "alloca" not in out
    status, _, err = phiscope("prove", "-", stdin=log)
    assert status == 2 and "-print-module-scope" in err


def test_the_choices_for_llvms_pipeline_do_not_touch_a_log():
    flags = ("--lane", "llvm", "-O3", "--triple", "aarch64")
    assert phiscope("run", STUDENTS, *flags, stdin=b"-7") == (0, "-2\n", "")


def test_a_log_past_its_limit_is_refused_by_name(tmp_path):
    with (tmp_path / "huge.log").open("wb") as file:
        file.truncate(100 << 20)
    status, _, err = phiscope("check", tmp_path / "huge.log")
    assert status == 1 and "`dump_bytes` of 33554432" in err


def test_bitcode_runs_whatever_its_name():
    assert phiscope("run", "-", stdin=bitcode("define i32 @main() { ret i32 42 }"))[0] == 42


def test_ir_that_leans_on_a_flag_is_offered_llvms_pipeline():
    ir = b"define i1 @f(i8 %x) {\n%s = add nsw i8 %x, 1\n%c = icmp sgt i8 %s, %x\nret i1 %c\n}"
    _, _, err = phiscope("check", "-", stdin=ir)
    assert "relies on `nsw`" in err and "--lane llvm" in err
