"""Resuming from a stage, calling a function, plugins and bisection."""

import pytest

import compiler
from compiler import CannotRunError, Op, Options, RunOptions, UsageError, const
from tests.plugins import plugins_forgotten_afterwards
from tests.support import ROOT

SUM = """
fn triple(n: i32) -> i32 { n * 3 }
fn total(n: i32) -> i32 {
    let mut sum: i32 = 0;
    let mut i: i32 = 0;
    while i < n { sum += triple(i); i += 1; }
    sum
}
fn main() { printlnInt(total(getInt())); }
"""


def test_every_public_name_loads():
    assert all(getattr(compiler, name).__name__ == name for name in compiler.__all__)


def test_a_resumed_compilation_has_the_same_rows_and_code():
    whole = compiler.compile(SUM, Options(verify=True))
    key = [stage.key for stage in whole.trace.manifest.stages if stage.phase == "optimize"][-1]
    resumed = compiler.resume(whole.trace, key).check()
    assert resumed.trace.listings(key) == whole.trace.listings(key)
    assert (
        compiler.resume(whole.trace, "lower").run(b"5").stdout == resumed.run(b"5").stdout == "30\n"
    )


@pytest.mark.parametrize("name", ["gc-strings.rx", "pasted.ll", "cost.rx"])
def test_resuming_numbers_later_rows_as_the_whole_compilation_did(name):
    whole = compiler.compile((ROOT / "examples" / name).read_bytes()).trace
    key = [stage.key for stage in whole.manifest.stages if stage.phase == "optimize"][-1]
    assert compiler.resume(whole, key).trace.listings("asm") == whole.listings("asm")


FUNCTIONS = """
define <3 x i4> @add(<3 x i4> %a, <3 x i4> %b) { %s = add <3 x i4> %a, %b  ret <3 x i4> %s }
define i128 @wide(i128 %a) { call void @printInt(i32 10)
  %s = mul i128 %a, %a  ret i128 %s }
define i1 @first(ptr %p) { ret i1 true }
"""


@pytest.mark.parametrize("engine", ["sim", "native", "interp"])
def test_calling_a_function(engine):
    trace = compiler.compile(FUNCTIONS, Options(verify=True)).trace

    def call(name, *args):
        return compiler.call(trace, name, args, options=RunOptions(engine=engine)).stdout

    assert call("add", "<i4 1, i4 2, i4 15>", "2") == "<3, 4, 1>\n"
    assert call("add", "7 0 0", "1,1,1") == "<-8, 1, 1> (unsigned: <8, 1, 1>)\n"
    assert call("wide", str(10**18)) == f"10\n{10**36}\n"


@pytest.mark.parametrize(
    ("name", "args", "error", "words"),
    [
        ("add", ["1"], UsageError, "takes 2 arguments"),
        ("add", ["1 2", "1"], UsageError, "needs 3 numbers"),
        ("add", ["16", "1"], UsageError, "does not fit"),
        ("add", ["x", "1"], UsageError, "not an integer"),
        ("first", ["0"], CannotRunError, "only numbers and vectors"),
        ("other", [], UsageError, "no function `other`"),
    ],
)
def test_bad_calls_say_why(name, args, error, words):
    with pytest.raises(error, match=words):
        compiler.call(compiler.compile(FUNCTIONS).trace, name, args)


@pytest.fixture
def register():
    """Registers a pass for one test."""
    with plugins_forgotten_afterwards():
        yield compiler.register_pass("mine", after="mem2reg")


def multiplications(function):
    return [instr for instr in function.instrs() if instr.op is Op.MUL]


@pytest.mark.parametrize("count", [5, 20_000])
def test_bisect_names_the_pass_and_function_that_change_the_output(register, count):
    @register
    def wrong(function, ctx):
        for instr in multiplications(function):
            instr.set_arg(1, const(instr.type, 4))
        for instr in function.instrs():  # harmless, but makes every function a suspect
            if instr.op is Op.ADD:
                instr.set_args(reversed(instr.args))

    verdict = compiler.bisect(SUM, stdin=b"%d" % count)
    assert (verdict.culprit, verdict.stage, verdict.function) == ("stage", "mine", "triple")


def test_bisect_survives_a_pass_that_makes_a_loop_endless(register):
    @register
    def stall(function, ctx):
        for instr in function.instrs():
            if instr.op is Op.ADD and instr.args[1] is const(instr.type, 1):
                instr.replace_with(instr.args[0])

    assert compiler.bisect(SUM, stdin=b"5").stage == "mine"


def test_an_invalid_result_is_caught_without_verify_and_stays_viewable(register):
    register(lambda function, ctx: function.erase_all(multiplications(function)))
    compilation = compiler.compile(SUM)
    assert (compilation.failure.stage, compilation.failure.function) == ("mine", "triple")
    assert "mul" not in compilation.trace.text("mine")
    assert "not defined" in compiler.bisect(SUM, stdin=b"5").message


def test_a_pass_that_raises_is_named_and_the_stages_before_it_stay(register):
    register(lambda function, ctx: 1 // 0)
    compilation = compiler.compile(SUM)
    assert compilation.failure.stage == "mine"
    assert "ZeroDivisionError" in compilation.failure.message
    assert compilation.trace.manifest.stages[-1].key == "mem2reg"


def test_bisect_blames_the_program_first():
    source = "fn main() {\n    let a: [i32; 2] = [1, 2];\n    printlnInt(a[getInt() as usize]);\n}"
    verdict = compiler.bisect(source, Options(unchecked=True), b"2")
    assert (verdict.culprit, verdict.line) == ("program", 3)
    assert "out-of-bounds" in verdict.message
    assert compiler.bisect(source, stdin=b"2").culprit == "nothing"


@pytest.mark.parametrize(
    ("before", "shown", "cells"),
    [
        ("/* 漢字 */", "/* 漢字 */", 10),
        ("/* e\u0301 */", "/* e\u0301 */", 7),
        ("/*\x1b*/", "/*\ufffd*/", 5),
    ],
)
def test_the_caret_stands_under_the_fault_in_a_terminal(before, shown, cells):
    source = f"{before}oops"
    error = compiler.compile(source, language="rx").diagnostics[0]
    _, line, carets, *_ = error.render(source, "a.rx").split("\n")
    assert line == f" 1 | {shown}oops"
    assert carets.startswith(f"   | {' ' * cells}^^^^")
