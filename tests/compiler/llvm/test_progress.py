"""What a compilation says that it is doing, and how much of LLVM's work it asks to see."""

import pytest

from benchmarks.scaling import call_chain
from compiler import Options, compile
from compiler.llvm.dumps import dump_flags
from compiler.llvm.dumps.dump_flags import is_of_every_pass, optimiser_flags
from tests.compiler.llvm.support import by_llvm, case


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (Options(lane="llvm"), ["llvm-optimizer", "llvm-codegen"]),
        (Options(target="x86_64"), ["llvm-codegen"]),
        (Options(), []),
    ],
)
def test_llvms_work_is_announced_apart_from_the_stages(options, expected):
    stages, work = [], []
    compilation = compile("fn main() {}", options, on_start=stages.append, on_work=work.append)
    assert work == expected
    assert stages == [stage.key for stage in compilation.trace.manifest.stages]


def shows_every_pass(source):
    trace = compile(source, stop_after="lower").trace
    functions = {f: trace.listing("lower", f) for f in trace.manifest.stage("lower").functions}
    return is_of_every_pass(optimiser_flags(functions))


def test_a_chain_of_calls_counts_as_large_as_inlining_makes_it():
    assert shows_every_pass(call_chain(15))
    assert not shows_every_pass(call_chain(60))
    assert shows_every_pass(call_chain(60).replace("} f", "} // f").replace(") }\n", "\na }\n"))


def test_deeply_inlined_code_still_knows_its_line():
    compilation = compile(call_chain(14), Options(lane="llvm")).check()
    calls = [r for r in compilation.trace.listing("asm", "main").rows() if "rintln" in r.text]
    assert {row.span.line for row in calls} == set(range(2, 16))


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_the_machine_passes_that_are_not_printed_change_no_stage(target, monkeypatch):
    def stages():
        manifest = by_llvm(case("saxpy.c"), target=target, opt=1, passes=True).trace.manifest
        return [(stage.key, stage.functions, stage.remarks) for stage in manifest.stages]

    filtered = stages()
    flags = dump_flags.machine_flags
    monkeypatch.setattr("compiler.llvm.codegen.stages.machine_flags", lambda *a: flags(*a)[:-1])
    assert stages() == filtered


def test_a_functions_name_does_not_change_its_stages():
    def keys(name):
        body = "{\n %r = add i32 %x, 0\n ret i32 %r\n}\n"
        source = f'define i32 @"{name}"(i32 %x) {body}define i32 @g(i32 %x) {body}'
        return [stage.key for stage in by_llvm(source, passes=True).trace.manifest.stages]

    assert keys("(*T).f") == keys("f")
