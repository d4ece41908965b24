"""What the student's page does not show of `compare` and `--call`. Its own commands run too."""

import json

import pytest

from tests.app.cli.support import phiscope
from tests.support import ROOT

STUDENT = ROOT / "examples" / "student"


def test_json_and_the_status():
    status, out, _ = phiscope(
        "compare", "digest.rx", "digest.s", "--json", stdin=b"10", cwd=STUDENT
    )
    first = json.loads(out)["first"]
    assert (status, first["function"], first["a"]["line"], first["b"]["line"]) == (
        1,
        "digest",
        13,
        21,
    )


def test_assembly_keeps_its_own_width(tmp_path):
    (tmp_path / "a.s").write_text(".globl main\nmain: addiw a0, zero, 0\nret\n")
    (tmp_path / "b.s").write_text(".globl main\nmain: li a0, 0\nret\n")
    status, out, _ = phiscope("compare", "a.s", "b.s", cwd=tmp_path)
    assert status == 0
    assert "A's code is for riscv64, and B's for riscv32." in out


@pytest.mark.parametrize("file", ["digest.rx", "digest.ll"])
def test_a_function_is_called_although_it_was_inlined_into_main(file):
    assert phiscope("run", STUDENT / file, "--call", "fib", "--arg", "11")[:2] == (0, "89\n")


@pytest.mark.parametrize("xlen", [32, 64])
def test_a_call_in_assembly_keeps_its_lines_and_strings(xlen, tmp_path):
    (tmp_path / "f.s").write_text(
        "main: ret\n.globl f\nf: li s1, 1\nla t0, text; lb t0, 4(t0)\n"
        'sub a0, a0, a1; add a0, a0, t0; ret\n.data\ntext: .asciz "main"'
    )
    call = ["run", tmp_path / "f.s", "--xlen", xlen, "--call", "f", "--arg", "2", "--arg"]
    status, out, errors = phiscope(*call, "0x10")
    assert (status, out) == (0, "-14\n")
    assert "line 5: `f` returns without restoring the callee-saved register `s1`" in errors
    assert errors.count("notice") == 1
