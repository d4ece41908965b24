"""Steering LLVM's pipeline from the command line."""

import shlex

from tests.app.cli.support import phiscope
from tests.compiler.llvm.support import CASES
from tests.compiler.llvm.test_pipelines import OVERFLOWS

LLVM = ("--lane", "llvm")


def offered(notices):
    return shlex.split(notices.split("= help: ")[1].split(": ", 1)[1].split("\n")[0])


def test_a_run_lines_pipeline_is_offered_as_flags():
    build = ("build", CASES / "run_line.ll", "--emit", "ir")
    _, ours, notices = phiscope(*build)
    status, theirs, notices = phiscope(*build, *offered(notices))
    assert ("ret i1 true" in ours, "ret i1 true" in theirs, status, notices) == (False, True, 0, "")
    status, _, error = phiscope(*build, *LLVM, "--llvm-pipeline", "view-cfg")
    assert (status, "`view-cfg` is refused" in error) == (2, True)


def test_remarks_follow_the_level_the_switches_and_the_flags():
    build = ("build", CASES / "saxpy.c", *LLVM, "--target", "x86_64", "--emit", "remarks")
    _, said, _ = phiscope(*build, "-O3")
    assert "saxpy.c:8: declined: LoopVectorize in sum: loop not vectorized: cannot prove" in said
    _, said, _ = phiscope(*build, "-Os", "--cflags", "-ffast-math", "--llvm-disable", "loop-unroll")
    assert "LoopUnroll" not in said
    assert "Live Variable Analysis" not in said
    assert "cannot prove" not in said


def test_a_call_is_refused_with_the_reason(tmp_path):
    (tmp_path / "f.c").write_text("int f(int x) { return x + 1; }")
    _, _, error = phiscope("run", tmp_path / "f.c", *LLVM, "--call", "f", "--arg", "1")
    assert "choose that pipeline, or write a `main`" in error


def test_bisect(tmp_path):
    (tmp_path / "a.c").write_text(OVERFLOWS)
    status, verdict, _ = phiscope("bisect", tmp_path / "a.c", *LLVM, stdin=b"2147483647")
    assert (status, "after `EarlyCSE`" in verdict) == (1, True)


def test_a_processor_is_offered_compiled_for_and_not_run():
    build = ("build", CASES / "saxpy_aarch64.ll")
    status, assembly, _ = phiscope(*build, *offered(phiscope(*build)[2]))
    assert (status, "fmla" in assembly) == (0, True)
    run = ("run", CASES / "mixed.cpp", *LLVM, "--engine", "native")
    status, _, error = phiscope(*run, "--triple", "aarch64")
    assert (status, "which no engine runs: clear `triple`" in error) == (1, True)
    status, _, error = phiscope(*run, "--cpu", "znver44")
    assert (status, "did you mean `znver4`" in error) == (2, True)
