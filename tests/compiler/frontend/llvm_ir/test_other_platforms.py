"""Pasted IR that leans on another platform's ABI runs as it would there, or is refused by name."""

import re

import pytest

from compiler import RunOptions
from compiler.support.diagnostics import CannotRunError
from tests.compiler.frontend.llvm_ir.checks import (
    build,
    case,
    in_main,
    outcomes,
)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [("varargs_x86", "x86_64", "riscv64"), ("varargs_apple", "riscv64", "x86_64")],
)
def test_a_va_list_runs_on_the_target_that_shares_it(name, right, wrong):
    assert outcomes(case(name), "own", targets=[right]) == {(0, "60")}
    for text in (case(name), re.sub(r"(?m)^target .*", "", case(name))):
        with pytest.raises(CannotRunError, match=f"`sum` uses the `va_list` .* target {right}"):
            build(text, target=wrong).run()


def test_the_va_arg_instruction_runs_anywhere_if_the_list_has_room():
    text = re.sub(r"(?m)^target .*", "", case("varargs_apple"))
    assert outcomes(text.replace("alloca ptr", "alloca [4 x ptr]"), "own") == {(0, "60")}


BYVAL = """
define i32 @spoil(ptr %p) {
  %old = load i32, ptr %p
  store i32 100, ptr %p
  ret i32 %old
}
@n = global i32 4
""" + in_main(
    "%a = call i32 @spoil(ptr byval(i32) @n)\n%b = load i32, ptr @n\n"
    "%c = add i32 %a, %b\nret i32 %c"
)


def test_byval_on_the_call_alone_makes_a_copy():
    assert outcomes(BYVAL, "own") == {(8, "")}
    assert outcomes(BYVAL, "llvm", targets=["riscv64"]) == {(8, "")}


def test_the_interpreter_faults_on_such_a_call_through_a_pointer():
    text = BYVAL.replace("%a = call i32 @spoil", "%f = load volatile ptr, ptr @f\n%a = call i32 %f")
    result = build(f"@f = global ptr @spoil\n{text}").run(b"", RunOptions(engine="interp"))
    assert "@spoil disagree on what is `byval`" in result.message


SECTION_START = '@a = global i32 7, section "mine"\n@__start_mine = extern_weak global i32\n'
SECTION_START += in_main("%r = load i32, ptr @__start_mine\nret i32 %r")
RETURNS = in_main("%r = call i32 @f()\nret i32 %r")


@pytest.mark.parametrize(
    ("text", "lane", "words"),
    [
        (BYVAL, "llvm", "`spoil` has a `byval`"),
        (
            "@f = ifunc i32 (), ptr @pick\ndefine ptr @pick() {\nret ptr @main\n}\n" + RETURNS,
            "own",
            "`ifunc` `f`",
        ),
        ('define i32 @f() section ".init" {\nret i32 0\n}\n' + RETURNS, "own", r"`\.init`"),
        (
            'target triple = "x86_64-pc-windows-msvc"\ndeclare i32 @wcslen(ptr)\n'
            + RETURNS.replace("@f()", "@wcslen(ptr @main)"),
            "own",
            "16-bit characters",
        ),
        (SECTION_START, "own", "`__start_mine`"),
    ],
    ids=["byval", "ifunc", "init", "wcslen", "bounds"],
)
def test_what_would_run_wrongly_is_refused_by_name(text, lane, words):
    with pytest.raises(CannotRunError, match=words):
        build(text, lane=lane, target="x86_64").run()


def test_llvms_pipeline_has_the_bounds_of_a_section():
    assert build(SECTION_START, lane="llvm", target="x86_64").run().exit_code == 7
