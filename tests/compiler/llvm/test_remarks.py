"""LLVM's optimisation remarks, on our rows and the user's lines."""

import re
import subprocess

import pytest

from compiler.frontend.c.clang import target_flags
from compiler.llvm.dumps import dump_flags
from compiler.llvm.dumps.remarks import read_remarks
from compiler.toolchain import LIBRARY, ZIG
from tests.compiler.llvm.support import CASES, by_llvm, case, remarks
from tests.support import ROOT

REASON = "loop not vectorized: cannot prove it is safe to reorder floating-point operations"


def of_the_vectoriser(compilation, function):
    return [r for stage, r in remarks(compilation, function) if stage.name == "LoopVectorize"]


@pytest.mark.parametrize("pipeline", ["", "default<O2>"], ids=["llvmlite", "lld"])
def test_it_says_why_a_sum_is_not_vectorised(pipeline):
    compilation = by_llvm(case("saxpy.c"), llvm_pipeline=pipeline)
    why, _ = of_the_vectoriser(compilation, "sum")
    assert (why.kind, why.message, why.span.line) == ("declined", REASON, 8)
    rows = compilation.trace.listing("LoopVectorize", "sum").rows()
    assert [row.opcode for row in rows if row.id == why.id] == ["fadd"]
    (done,) = of_the_vectoriser(compilation, "saxpy")
    assert (done.kind, done.span.line, done.message[:15]) == ("done", 2, "vectorized loop")


def test_fast_math_changes_that():
    (done,) = of_the_vectoriser(by_llvm(case("saxpy.c"), cflags="-ffast-math"), "sum")
    assert (done.kind, done.span.line) == ("done", 7)


@pytest.mark.parametrize("large", [False, True])
def test_a_pass_that_only_declined_is_listed(large, monkeypatch):
    if large:
        monkeypatch.setattr(dump_flags, "_LARGE_ROWS", 10)
    source = """__attribute__((noinline)) int f(int x) { return x * x; }
    int g(int x) { return f(x) + 1; }"""
    ((stage, remark),) = [pair for pair in remarks(by_llvm(source)) if pair[1].kind != "note"]
    assert (stage.name, stage.changed) == ("Inliner", {})
    assert (remark.function, remark.kind, remark.span.line) == ("g", "declined", 2)
    assert remark.message.startswith("`f` not inlined into `g`")


def test_the_allocator_reports_its_spills():
    calls = "".join(f"int v{n} = g({n});" for n in range(12))
    uses = " * ".join(f"g(v{n})" for n in range(12))
    source = f"int g(int);\nint f() {{ {calls} return {uses}; }}"
    said = [r for _, r in remarks(by_llvm(source, passes=True)) if r.kind == "declined"]
    assert any(re.match(r"\d+ spills .*generated in function", r.message) for r in said)


def test_the_kind_that_the_wording_gives_is_llvms_own():
    """clang's flag after each remark names its kind."""
    kinds = {"pass": set(), "pass-missed": set()}
    flags = ["-O3", "-S", "-o-", "-Rpass=.", "-Rpass-missed=.", "-fno-caret-diagnostics"]
    for path in (CASES / "mixed.cpp", CASES / "saxpy.c", ROOT / "benchmarks/twins/scores.c"):
        headers = target_flags("c++" if path.suffix == ".cpp" else "c", "x86_64", str(LIBRARY))
        command = [ZIG, "clang", *flags, *headers, path]
        log = subprocess.run(command, capture_output=True, text=True, check=True)
        for message, kind in re.findall(r"remark: (.*) \[-R([\w-]+)=", log.stderr):
            for remark in read_remarks(f"\nremark: row:1:0: {message}"):
                kinds[kind].add((remark.kind, remark.message))
    advice = "advising against unrolling"  # LLVM files it as passed, though nothing was done
    assert [m for kind, m in kinds["pass"] if kind != "done" and advice not in m] == []
    assert [m for kind, m in kinds["pass-missed"] if kind != "declined"] == []
    assert min(map(len, kinds.values())) > 8


@pytest.mark.parametrize("options", [{}, {"opt": "s"}, {"features": "+v"}, {"opt": 1}])
def test_a_processor_without_vectors_is_named_as_the_reason(options):
    source = case("saxpy.c")
    found = remarks(by_llvm(source, target="riscv64", **options))
    ours = {
        (s.name, r.function, r.kind, r.span.line) for s, r in found if "no vector reg" in r.message
    }
    loops = [n for n, line in enumerate(source.split("\n"), 1) if "for (" in line]
    wanted = {
        ("LoopVectorize", f, "declined", n) for f, n in zip(("saxpy", "sum"), loops, strict=True)
    }
    assert ours == (wanted if options in ({}, {"opt": "s"}) else set())
