"""`--call` on assembly."""

import pytest

from compiler.tools.call_assembly import call_assembly
from tests.assembly.references import assemble


def called(text, function, *arguments, bits=32):
    return call_assembly(text, assemble(text, bits).trace.manifest, function, arguments)


@pytest.mark.parametrize("bits", [32, 64])
def test_it_keeps_its_lines_and_strings(bits):
    text = (
        "main: ret\n.globl f\nf: li s1, 1\nla t0, text; lb t0, 4(t0)\n"
        'sub a0, a0, a1; add a0, a0, t0; ret\n.data\ntext: .asciz "main"'
    )
    result = called(text, "f", "2", "0x10", bits=bits)
    assert (result.exit_code, result.stdout) == (0, "-14\n")
    (notice,) = result.notices
    assert "line 5: `f` returns without restoring the callee-saved register `s1`" in notice


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("f: beqz a0, exit\n addi a0, a0, 1\nexit: ret", "f"),
        ("f: addi a0, a0, 1\r ret; .end\rnot assembly", "f"),
        ('"a; b, #c": addi a0, a0, 1; ret', "a; b, #c"),
        ("f1$: addi a0, a0, 1; ret", "f1"),
        ("f$3c$i32$3e$: addi a0, a0, 1; ret", "f<i32>"),
    ],
)
def test_whatever_the_text_calls_things(text, function):
    result = called(text, function, "4")
    assert (result.outcome, result.stdout, result.notices) == ("exit", "5\n", [])


def test_what_it_prints_comes_before_its_result():
    assert called("f: tail printInt", "f", "4").stdout.startswith("4\n")
    text = 'f: la a0, 1f; tail puts; .data; 1: .asciz "hi"; .text; tail qsort'
    assert called(text, "f", bits=64).stdout.startswith("hi\n")


def test_running_off_the_end_is_a_fault():
    assert called("f: nop", "f").outcome == "fault"
